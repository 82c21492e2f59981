#include "plan/defaults.h"
#include "plan/traffic.h"
#include "support.h"

// Kernels that other generators compile into wrong numbers, or into a failure at launch.
static const char *const kIllegal[][4] = {
    {BF16, "{tile: 128x128x24}", "no multiple of wgmma's smallest instruction", "tile: 128x128x32"},
    {BF16, "{tile: 128x128x64, warp: 64x48}", "warpgroups of 64x48 do not cover tile 128x128",
     "warp: 64x64"},
    {BF16, "{tile: 128x128x64, warp: 64x128x32}", "they must be equal", "warp: 64x128x64"},
    {BF16, "{tile: 256x256x64}", "has 65536 accumulators", "tile: "},
    {BF16, "{tile: 256x256x64, warp: 128x256}", "needs 256 accumulators a thread", "{"},
    {BF16, "{tile: 192x256x64, warp: 64x256}", "a wgmma 256 wide needs 154 registers",
     "warp: 192x128"},
    {BF16, "{tile: 128x128x64, cluster: 4x4}", "has 16 blocks", "cluster: "},
    {BF16, "{tile: 128x128x64, stages: 1}", "from 2 to 32 stages", "stages: 2"},
    {BF16, "{mma: wgmma, align: 1}", "needs align 8", "align: 8"},
    {BF16, "{mma: wgmma, arch: [sm_90a, sm_80]}", "wgmma needs sm_90a, not sm_80", "mma: mma_sync"},
    {BF16, "{cluster: 2x1, align: 4}", "It is mma_sync because wgmma loads through TMA",
     "align: 8"},
    {BF16, "{arch: sm_75, stages: 4}", "It is simt because mma_sync on bf16 needs sm_80",
     "stages: 2"},
    {BF16, "{arch: sm_80, align: 1, stages: 4}", "cp.async copies at least 4 aligned bytes",
     "stages: 2"},
    {BF16, "{arch: sm_80, tile: 128x128x48}", "must be a multiple of 32", "tile: "},
    {BF16, "{arch: sm_80, tile: 96x96x32, warp: 24x48}", "a multiple of 16x16", "warp: "},
    {BF16, "{mma: mma_sync, thread_map: transposed_simt}", "does not transpose A", "thread_map: "},
    {BF16, "{arch: sm_80, tile: 48x128x32, warp: 48x32, thread_map: thread_strided}",
     "128 threads cannot share 48 lines evenly", "thread_map: "},
    {BF16, "{mma: volta}", "volta multiplies f16, not bf16", "mma: wgmma"},
    {F16, "{mma: volta, tile: 64x64x32, warp: 16x32}", "a multiple of 32x32", "warp: 32x32"},
    {F16 ", accumulator: f16", "{mma: simt}", "f16 accumulators need", "mma: mma_sync"},
    {MATRICES("s8", "row", "row"), "{mma: wgmma, repack: false}", "must repack a row-major B",
     "repack: true"},
    {MATRICES("tf32", "row", "row"), "{mma: wgmma, tile: 64x64x24}", "must be a multiple of 16",
     "tile: "},
    {TF32X3, "{mma: wgmma, repack: false}", "repack A and B into parts", "repack: true"},
    {TF32X3, "{tile: 256x256x8}", "the partial sums of tf32x3", "tile: "},
    {MATRICES("e4m3", "row", "col"), "{arch: sm_80, mma: mma_sync}", "needs sm_89", "mma: simt"},
    {BF16, "{warp: 32x32}", "2:19: error: no tile suits this warp", "warp: 64x32"},
    {BF16, "{tile: 128x16x64, swap: true}", "with A and B swapped, and so M and N, tile 16x128x64",
     "tile: "},
    {BF16, "{arch: sm_80, schedule: ping_pong}", "only wgmma kernels have consumers",
     "schedule: cooperative"},
    {BF16, "{tile: 128x256x64, schedule: ping_pong}", "needs 256 accumulators a thread", "tile: "},
    {BF16, "{tile: 128x128x64, warp: 64x128, schedule: ping_pong}", "has the whole tile",
     "warp: 128x128"},
    {BF16, "{split_k: 0}", "must be from 1 to 1024", "split_k: 1"},
    {BF16, "{arch: sm_80, split_k: stream}", "needs persistent blocks", "split_k: "},
    {BF16, "{arch: sm_80, reduce: cluster}", "only wgmma kernels have clusters",
     "reduce: workspace"},
    {BF16, "{split_k: stream, reduce: cluster}", "reduces through the workspace",
     "reduce: workspace"},
    {BF16, "{cluster: 2x2, split_k: 3, reduce: cluster}", "a cluster of 12 blocks",
     "reduce: workspace"},
    {BF16, "{tile: 128x256x16, stages: 2, split_k: 2, reduce: cluster}", "have room for 24576",
     "reduce: workspace"},
    {BF16, "{tile: 384x64x64, cluster: auto}", "at most 256 lines", "cluster: "},
    {BF16, "{align: 1, repack: true}", "has nothing to repack", "align: 2"},
    {F32, "{mma: wgmma}", "wgmma does not multiply f32", "mma: simt"},
    {F32, "{tile: 128x128x8, warp: 16x16}", "needs 2048 threads", "warp: "},
    {F32, "{tile: 128x128x8, warp: 128x128}", "registers a thread", "warp: "},
    {F32, "{tile: 64x64x8, cluster: 2x1}", "only wgmma kernels have clusters", "cluster: 1x1"},
    {F32, "{tile: 64x64x8, store: tma}", "only wgmma kernels store through TMA", "store: auto"},
    {F32, "{tile: 64x64x16, warp: 32x32x6}", "does not divide the tile's", "warp: 32x32x16"},
    {F64, "{tile: 32x32x16, warp: 32x32x4}", "a warp's K must be a multiple of 8", "warp: "},
    {F16 ", accumulator: f16", "{tile: 64x64x64, warp: 32x32x32}", "with f16 accumulators",
     "warp: 32x32x64"},
    {F32, "{arch: sm_75, tile: 128x128x16, warp: 64x64x8, store: staged}", "adding up 2 slices",
     "warp: "},
    {F32, "{arch: sm_75, stages: 3}", "cp.async needs sm_80", "stages: 2"},
    {BF16, "{mma: simt, stages: 3}", "for f32 and f64 on simt", "stages: 2"},
    {F32, "{stages: 3, thread_map: transposed_warp}", "shuffles the elements", "stages: 2"},
    {F32, "{tile: 0x64x8}", "must be from 1 to 1024", "tile: "},
    {F32, "{mma: sliced, tile: 8x8x4}", "whose sums may take 192 bytes", "tile: "},
    {F32, "{mma: sliced, tile: 4x4x64}", "registers for a thread's sums and operands", "tile: "},
    {BF16, "{mma: sliced, tile: 4x4x4}", "in steps of 8 along K", "tile: 4x4x8"},
    {F32, "{mma: sliced, tile: 4x4x4, align: 4}", "takes any alignment", "align: 1"},
    {F32, "{mma: sliced, tile: 4x4x4, warp: 2x2}", "warp must equal tile", "warp: 4x4"},
    {F32, "{mma: sliced, tile: 4x4x4, stages: 2}", "has no stages", "{mma: sliced, tile: 4x4x4}"},
    {F32, "{mma: sliced, tile: 4x4x4, store: staged}", "straight from registers", "store: auto"},
    {GPTQ, "{tile: 16x64x192}", "K must be 64 or a multiple of 128, not 192", "tile: "},
    {GPTQ, "{mma: simt, tile: 16x64x8}", "K must be 16, 32 or 64, not 8", "tile: "},
    {GPTQ, "{mma: simt, tile: 16x40x16}", "come in strips of 16, not of 40", "tile: "},
    {GPTQ, "{arch: sm_80, tile: 16x64x64, warp: 16x32x32}", "K must be a multiple of 64", "warp: "},
    {GPTQ, "{tile: 64x64x64, swap: false}", "is always swapped", "swap: true"},
    {GPTQ, "{mma: sliced}", "takes no narrow weights", "mma: wgmma"},
    {NARROW("format: gptq, act_order: true"), "{repack: false}", "repacking is what reorders A",
     "repack: true"},
    {F32, "{align: 3}", "must be a power of two", "align: 4"},
    {F64, "{arch: sm_75, tile: 64x64x32, warp: 16x32}", "bytes of shared memory; sm_75 has 65536",
     "tile: "},
};

START_TEST(an_illegal_kernel_is_refused_with_advice) {
  const Planned planned = plan_kernels(kIllegal[_i][0], kIllegal[_i][1]);
  ck_assert_int_eq(planned.error_count, 1);
  ASSERT_CONTAINS(planned.messages, kIllegal[_i][2]);
  ASSERT_CONTAINS(planned.messages, arena_format(&arena, "\n  try: %s", kIllegal[_i][3]));
}

START_TEST(the_limit_is_the_exact_architectures) {
  ck_assert_int_gt(plan_one(F64, "{arch: sm_86, tile: 64x64x32, warp: 16x32}").shared_bytes, 65536);
}

START_TEST(what_is_left_out_is_derived) {
  const Plan plan = plan_one(BF16, "{}");
  ck_assert_str_eq(request_format(&arena, &plan.resolved),
                   "{arch: sm_90a, mma: wgmma, tile: 128x256x64, warp: 64x256x64, cluster: 1x1, "
                   "stages: 4, align: 8, residue: loop, store: auto}");
  ck_assert_int_eq(plan.threads, 384);
  ck_assert_int_eq(plan.shared_bytes, 4 * (128 + 256) * 64 * 2 + 32768 + 4 * 16);
}

START_TEST(what_is_given_is_kept) {
  const char *given =
      "{arch: sm_90a, mma: wgmma, tile: 128x208x32, warp: 128x104x32, cluster: 1x3, "
      "stages: 5, align: 16, residue: loop, store: staged}";
  const Plan plan = plan_one(BF16, given);
  ck_assert_str_eq(request_format(&arena, &plan.resolved), given);
}

START_TEST(a_thin_tile_is_swapped_and_keeps_its_terms) {
  const Plan plan = plan_one(BF16, "{tile: 16x128x64, cluster: 1x2, split_k: 2}");
  ck_assert_str_eq(
      request_format(&arena, &plan.resolved),
      "{arch: sm_90a, mma: wgmma, tile: 16x128x64, warp: 16x64x64, cluster: 1x2, stages: 8, "
      "align: 8, residue: loop, store: auto, swap: true, split_k: 2, reduce: cluster}");
  ck_assert(plan.tile.m == 128 && plan.cluster_m == 2 && !plan.product.d.row_major);
}

START_TEST(keys_that_ask_for_nothing_keep_a_kernels_name) {
  ck_assert_int_eq(
      plan_kernels(BF16, "[{}, {swap: no, schedule: cooperative, split_k: 1, repack: no}]")
          .catalog.kernel_count,
      1);
}

START_TEST(mma_follows_from_alignment_and_never_from_the_tile) {
  const Planned unaligned = plan_kernels(BF16, "{align: 1}");
  ck_assert_ptr_eq(unaligned.catalog.kernels[0].plan.backend, &kMmaSyncBackend);
  ASSERT_CONTAINS(plan_kernels(BF16, "{arch: sm_75}").messages, "warning: bf16 runs on SIMT");
  ck_assert_str_eq(plan_kernels(BF16, "[default, {align: 1, mma: simt}]").messages, "");
  ASSERT_CONTAINS(plan_yaml("arch: 75\noperations: {op: {" BF16 "}}").messages, "runs on SIMT");
  ck_assert_int_eq(plan_kernels(BF16, "{tile: 32x32x8}").error_count, 1);
}

START_TEST(a_sweep_skips_illegal_points_and_repeats) {
  const Planned planned = plan_kernels(
      BF16,
      "[{tile: 64x128x64, stages: 3}, {sweep: {tile: [64x128x64, 128x256x64], stages: [3, 5]}}]");
  ck_assert_int_eq(planned.error_count, 0);
  ck_assert_int_eq(planned.catalog.kernel_count, 3);
  ck_assert_int_eq(planned.catalog.skipped_count, 1);
  ASSERT_CONTAINS(planned.catalog.skipped[0].reason, "5 stages of tile 128x256x64");
}

START_TEST(a_sweep_warns_of_an_architecture_that_it_leaves_out) {
  const Planned planned =
      plan_kernels(BF16, "{arch: [sm_80, sm_90a], sweep: {cluster: [2x1, 1x2]}}");
  ck_assert_int_eq(planned.error_count, 0);
  ASSERT_CONTAINS(planned.messages, "warning: no point of this sweep is legal on sm_80");
}

static const char *const kDerived[][3] = {
    {F16, "{arch: sm_70}", "volta"},
    {F16, "{arch: sm_75}", "mma_sync"},
    {F16, "{arch: sm_100}", "mma_sync"},
    {F16 ", accumulator: f16", "{}", "mma_sync"},
    {F32, "{}", "simt"},
    {F64, "{}", "mma_sync"},
    {MATRICES("tf32", "row", "col"), "{}", "wgmma"},
    {MATRICES("tf32", "row", "row"), "{}", "mma_sync"},
    {MATRICES("s8", "row", "row"), "{repack: true}", "mma_sync"}, // which needs no workspace
    {TF32X3, "{}", "wgmma"},
    {TF32X3, "{repack: false}", "simt"},
    {TF32X3, "{arch: sm_80}", "simt"},
    {MATRICES("e5m2", "row", "col"), "{arch: sm_89}", "mma_sync"},
    {MATRICES("e5m2", "row", "col"), "{arch: sm_86}", "simt"},
    {MATRICES("u8", "row", "col"), "{arch: sm_70}", "simt"}};

START_TEST(the_fastest_back_end_that_can_serve_is_derived) {
  const Plan plan = plan_one(kDerived[_i][0], kDerived[_i][1]);
  ck_assert_str_eq(plan_keyword(&plan, KEY_MMA), kDerived[_i][2]);
}

static const char *const kInputTypes[] = {"f64", "f32", "tf32", "f16", "bf16", "e4m3", "s8"};

START_TEST(default_sets_take_any_alignment_without_conflicts) {
  static const char *const kLayouts[] = {"row", "col"};
  const char *type = kInputTypes[_i / 8];
  const Planned planned = plan_yaml(
      arena_format(&arena,
                   "arch: [70, 75, 80, 86, 89, 90, 100, 120]\noperations: {op: {a: {type: %s, "
                   "layout: %s}, b: {type: %s, layout: %s}, d: {layout: %s}}}",
                   type, kLayouts[_i % 2], type, kLayouts[_i / 2 % 2], kLayouts[_i / 4 % 2]));
  ck_assert_msg(planned.error_count == 0, "%s", planned.messages);
  unsigned covered[2] = {0}; // the architectures with a tiled and a sliced kernel for any call
  int counts[ARCH_COUNT] = {0};
  for (int i = 0; i < planned.catalog.kernel_count; ++i) {
    const Kernel *kernel = &planned.catalog.kernels[i];
    ck_assert_int_le(++counts[kernel->plan.arch - kArchs], kMaxDefaultKernels);
    if (kernel->plan.align == 1 && kernel->plan.most_splits > 1)
      covered[plan_is_sliced(&kernel->plan)] |= 1U << (kernel->plan.arch - kArchs);
    const Traffic t = traffic_count(&kernel->plan);
    ck_assert_msg(!kernel->plan.backend->traits.tensor_cores ||
                      t.streams[SIDE_A].write_ways * t.streams[SIDE_B].write_ways *
                              t.streams[SIDE_A].read_ways * t.streams[SIDE_B].read_ways ==
                          1,
                  "%s has bank conflicts in its main loop", kernel->name);
  }
  ck_assert_uint_eq(covered[0] & covered[1], (1U << ARCH_COUNT) - 1);
}

static const char *const kScaledOperations[] = {
    GPTQ,
    "a: {type: f16, layout: col}, b: {format: pack_quantized, bits: 8, group: 32, act_order: true}",
    "a: {type: f16, layout: row}, b: {format: nvfp4}",
    NARROW("type: e4m3, layout: col, scale: 128x128"),
    "a: {type: f16, layout: row}, b: {type: s8, layout: row}",
    "a: {type: e4m3, layout: row, scale: 1x128}, b: {type: e4m3, layout: col, scale: 128x128}",
    "a: {type: u8, layout: col, scale: 1x128}, b: {type: s8, layout: row, scale: 128x1}",
    "a: {type: s8, layout: col, scale: 1x128, from: f16}, b: {type: s8, layout: col}",
    BF16,
    F32,
    F64};

// With and without a scaled D, and a second B.
START_TEST(default_sets_with_scales_take_any_alignment) {
  const Planned planned = plan_yaml(arena_format(
      &arena,
      "arch: [70, 75, 80, 86, 89, 90, 100, 120]\noperations: {op: {%s, d: {layout: row%s}%s}}",
      kScaledOperations[_i / 4], _i % 2 ? ", type: e4m3, scale: 1x128" : "",
      _i / 2 % 2 ? ", epilogue: acc * acc2" : ""));
  assert_every_arch_takes_any_alignment(&planned);
}

// No unswapped tile has the registers for two products, a scale for each column and 128 columns.
START_TEST(a_scaled_d_may_derive_a_swapped_tile) {
  const Planned planned =
      plan_yaml("arch: sm_90a\noperations: {op: {a: {type: e4m3, layout: row},"
                " b: {type: e4m3, layout: col, scale: 128x1}, d: {type: e4m3, scale: 1x128},"
                " epilogue: acc * acc2, kernels: [{mma: wgmma}]}}");
  ck_assert_msg(planned.error_count == 0, "%s", planned.messages);
  ck_assert(planned.catalog.kernels[0].plan.swapped);
}

// Each has an aligned tile for few tokens, a middling one and a large one, and the first two split
// K.
START_TEST(default_sets_have_tiles_for_every_m) {
  static const char *const kArchNames[] = {"sm_80", "sm_86", "sm_89", "sm_100", "sm_120"};
  const char *type = kInputTypes[_i / COUNT_OF(kArchNames)];
  const Planned planned = plan_yaml(arena_format(
      &arena,
      "arch: %s\noperations: {op: {a: {type: %s, layout: row}, b: {type: %s, layout: col}}}",
      kArchNames[_i % COUNT_OF(kArchNames)], type, type));
  bool thin = false, middling = false, large = false;
  for (int i = 0; i < planned.catalog.kernel_count; ++i) {
    const Plan *plan = &planned.catalog.kernels[i].plan;
    // SIMT's cp.async copies K-major operands by elements, however they are aligned.
    const bool copies_elements = plan->backend == &kSimtBackend && plan->stages > 2;
    if (plan->align * plan_input_bytes(plan) < kMaxVectorBytes && !copies_elements)
      continue;
    thin |= plan->tile.m == 16 && plan->most_splits > 1;
    middling |= plan->tile.m == 64 && plan->most_splits > 1;
    large |= plan->tile.m >= 128 && plan->tile.n >= 128;
    ck_assert(plan->mainloop != MAINLOOP_MULTISTAGE || plan->stages >= 3);
  }
  ck_assert(thin && middling && large);
}

// Programs look kernels up by name, so these must never change.
START_TEST(names_are_stable) {
  const Planned planned = plan_yaml(
      "name: gemm\noperations:\n"
      "  linear: {" BF16 ", kernels: {tile: 128x256x64, warp: 64x256, cluster: 2x1, stages: 4}}\n"
      "  f32: {" F32 ", kernels: {tile: 128x128x8, warp: 32x128, align: 4}}\n");
  ck_assert_str_eq(planned.catalog.kernels[0].name, "gemm_linear_sm90a_wgmma_128x256x64_d80fdba5");
  ck_assert_str_eq(planned.catalog.kernels[1].name, "gemm_f32_sm90a_simt_128x128x8_cb62aff1");
}

void add_planner_tests(TCase *tests) {
  ADD_TABLE_TEST(tests, an_illegal_kernel_is_refused_with_advice, kIllegal);
  tcase_add_test(tests, the_limit_is_the_exact_architectures);
  tcase_add_test(tests, what_is_left_out_is_derived);
  tcase_add_test(tests, what_is_given_is_kept);
  tcase_add_test(tests, a_thin_tile_is_swapped_and_keeps_its_terms);
  tcase_add_test(tests, keys_that_ask_for_nothing_keep_a_kernels_name);
  tcase_add_test(tests, mma_follows_from_alignment_and_never_from_the_tile);
  tcase_add_test(tests, a_sweep_skips_illegal_points_and_repeats);
  tcase_add_loop_test(tests, default_sets_take_any_alignment_without_conflicts, 0,
                      8 * COUNT_OF(kInputTypes));
  ADD_TABLE_TEST(tests, the_fastest_back_end_that_can_serve_is_derived, kDerived);
  tcase_add_test(tests, a_sweep_warns_of_an_architecture_that_it_leaves_out);
  tcase_add_loop_test(tests, default_sets_with_scales_take_any_alignment, 0,
                      4 * COUNT_OF(kScaledOperations));
  tcase_add_loop_test(tests, default_sets_have_tiles_for_every_m, 0, 5 * COUNT_OF(kInputTypes));
  tcase_add_test(tests, a_scaled_d_may_derive_a_swapped_tile);
  tcase_add_test(tests, names_are_stable);
}
