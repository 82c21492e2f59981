#include "support.h"

#define F64 "a: {type: f64, layout: row}, b: {type: f64, layout: col}"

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
    {BF16, "{mma: wgmma, arch: [sm_90a, sm_80]}", "wgmma needs sm_90a, not sm_80", "mma: simt"},
    {BF16, "{tile: 128x256x64, align: 4}", "It is SIMT because wgmma loads through TMA",
     "align: 8"},
    {BF16, "{arch: sm_80, stages: 4}", "It is SIMT because wgmma needs sm_90a, not sm_80",
     "stages: 2"},
    {BF16, "{warp: 32x32}", "2:19: error: no tile suits this warp", "warp: 64x32"},
    {F32, "{mma: wgmma}", "wgmma multiplies f16 or bf16, not f32", "mma: simt"},
    {F32, "{tile: 128x128x8, warp: 16x16}", "needs 2048 threads", "warp: "},
    {F32, "{tile: 128x128x8, warp: 128x128}", "registers a thread", "warp: "},
    {F32, "{tile: 64x64x8, cluster: 2x1}", "a SIMT kernel has no clusters", "cluster: 1x1"},
    {F32, "{tile: 64x64x8, store: tma}", "stores D directly", "store: direct"},
    {F32, "{tile: 0x64x8}", "must be from 1 to 1024", "tile: "},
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

START_TEST(mma_follows_from_alignment_and_never_from_the_tile) {
  const Planned unaligned = plan_kernels(BF16, "{align: 1}");
  ck_assert_ptr_eq(unaligned.catalog.kernels[0].plan.backend, &kSimtBackend);
  ASSERT_CONTAINS(unaligned.messages, "warning: bf16 runs on SIMT");
  ck_assert_str_eq(plan_kernels(BF16, "[default, {align: 1, mma: simt}]").messages, "");
  ASSERT_CONTAINS(plan_yaml("arch: 80\noperations: {op: {" BF16 "}}").messages, "runs on SIMT");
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
  const Planned planned = plan_kernels(BF16, "{arch: [sm_80, sm_90a], sweep: {stages: [3, 4]}}");
  ck_assert_int_eq(planned.error_count, 0);
  ASSERT_CONTAINS(planned.messages, "warning: no point of this sweep is legal on sm_80");
}

START_TEST(the_default_set_takes_any_alignment_on_every_architecture) {
  static const char *const kTypeNames[] = {"f64", "f32", "f16", "bf16"}, *const kLayouts[] = {
                                                                             "row", "col"};
  const char *type = kTypeNames[_i / 8];
  const Planned planned = plan_yaml(
      arena_format(&arena,
                   "arch: [70, 75, 80, 86, 89, 90, 100, 120]\noperations: {op: {a: {type: %s, "
                   "layout: %s}, b: {type: %s, layout: %s}, d: {layout: %s}}}",
                   type, kLayouts[_i % 2], type, kLayouts[_i / 2 % 2], kLayouts[_i / 4 % 2]));
  ck_assert_msg(planned.error_count == 0, "%s", planned.messages);
  unsigned covered = 0;
  for (int i = 0; i < planned.catalog.kernel_count; ++i)
    if (planned.catalog.kernels[i].plan.align == 1)
      covered |= 1U << (planned.catalog.kernels[i].plan.arch - kArchs);
  ck_assert_uint_eq(covered, (1U << ARCH_COUNT) - 1);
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
  tcase_add_test(tests, mma_follows_from_alignment_and_never_from_the_tile);
  tcase_add_test(tests, a_sweep_skips_illegal_points_and_repeats);
  tcase_add_loop_test(tests, the_default_set_takes_any_alignment_on_every_architecture, 0, 32);
  tcase_add_test(tests, a_sweep_warns_of_an_architecture_that_it_leaves_out);
  tcase_add_test(tests, names_are_stable);
}
