// The proof must notice each way in which a planner could go wrong.
#include "plan/proof.h"
#include "support.h"

#define ASSERT_CAUGHT(damage, message)                                                             \
  do {                                                                                             \
    Plan plan = sound;                                                                             \
    (damage);                                                                                      \
    const char *fault = plan_prove(&arena, &plan);                                                 \
    ck_assert_msg(fault, "%s goes unnoticed", #damage);                                            \
    ASSERT_CONTAINS(fault, message);                                                               \
  } while (0)

START_TEST(damaged_simt_plans) {
  const Plan sound = plan_one(F32, "{tile: 128x128x8, warp: 32x64, align: 4}");
  ck_assert_ptr_null(plan_prove(&arena, &sound));
  ASSERT_CAUGHT(plan.threads = 1056, "cannot have 1056 threads");
  ASSERT_CAUGHT(plan.blocks_per_sm = 4, "registers");
  ASSERT_CAUGHT(plan.shared_bytes = 232456, "do not fit sm_90a");
  ASSERT_CAUGHT(plan.regions[REGION_STAGES].item_bytes -= 128, "no place of its own in the stage");
  ASSERT_CAUGHT(plan.shared_bytes -= 8, "the stages leave shared memory");
  ASSERT_CAUGHT(++plan.stages, "no room for 3 stages");
  ASSERT_CAUGHT(plan.cluster_n = 2, "has no clusters");
  ASSERT_CAUGHT(plan.streams[SIDE_A].copy.load.digits[DIGIT_LANE_DOWN].step.strided = 0,
                "is stored as");
  ASSERT_CAUGHT(plan.streams[SIDE_B].copy.store = plan.streams[SIDE_B].copy.load, "is stored as");
  ASSERT_CAUGHT(plan.streams[SIDE_A].layout.line_bytes = 496, "no place of its own");
  ASSERT_CAUGHT(plan.streams[SIDE_A].layout.line_bytes -= 4, "misaligned in shared memory");
  ASSERT_CAUGHT(plan.streams[SIDE_B].align_elements = 2, "misaligned in global memory");
  ASSERT_CAUGHT(plan.warp.n = 32, "two owners");
  ASSERT_CAUGHT(plan.mma_threads -= 32, "have no owner");
}

static void set_maps(Plan *plan, PitchCoord iterations, PitchCoord delta) {
  ThreadCopy *copy = &plan->streams[SIDE_A].copy;
  copy->load.iterations = copy->store.iterations = iterations;
  copy->load.delta = copy->store.delta = delta;
}

// Three patches among four warps leave holes in a map that rounds its iterations down.
START_TEST(a_block_of_48_rows_is_covered) {
  const Plan sound =
      plan_one(F16, "{arch: sm_80, tile: 48x128x32, warp: 48x32x32, thread_map: warp_raked}");
  const ThreadMap *map = &sound.streams[SIDE_A].copy.load;
  ck_assert_ptr_null(plan_prove(&arena, &sound));
  ASSERT_CAUGHT(set_maps(&plan,
                         (PitchCoord){map->iterations.contiguous, map->iterations.strided - 1},
                         map->delta),
                "never copied");
  ASSERT_CAUGHT(set_maps(&plan, map->iterations, (PitchCoord){0, 0}), "copied twice");
}

START_TEST(damaged_mma_sync_plans) {
  const Plan sound = plan_one(BF16, "{arch: sm_80, tile: 128x128x64, store: staged}");
  ck_assert_ptr_null(plan_prove(&arena, &sound));
  ASSERT_CAUGHT(plan.streams[SIDE_A].layout.swizzle_bytes = 8, "split or misaligned");
  ASSERT_CAUGHT(++plan.streams[SIDE_B].fragments.loads, "lies outside the tile");
  ASSERT_CAUGHT(plan.rolls_steps = true, "not one line after");
  ASSERT_CAUGHT(plan.staged_store.pitch_bytes -= 4, "misaligns the vectors of D");
  ASSERT_CAUGHT(plan.staged_store.pitch_bytes = 64, "shares its place in a subtile");
  ASSERT_CAUGHT(plan.staged_store.pitch_bytes += 16, "does not fit its buffer");
  ASSERT_CAUGHT(plan.regions[REGION_D_BUFFERS].item_bytes = 1 << 16,
                "buffers of D leave shared memory");
  ASSERT_CAUGHT(plan.regions[REGION_D_BUFFERS].reuses_stages = false, "overlap the stages");
}

START_TEST(damaged_warp_slices) {
  const Plan sound = plan_one(F32, "{tile: 32x64x32, warp: 32x32x8, stages: 3, store: staged}");
  ck_assert_ptr_null(plan_prove(&arena, &sound));
  ASSERT_CAUGHT(plan.warp.k = 7, "do not cover a k-tile");
  ASSERT_CAUGHT(--plan.regions[REGION_WARP_SUMS].count, "have no room");
  ASSERT_CAUGHT(plan.regions[REGION_WARP_SUMS].offset_bytes = 0, "overlap the buffers of D");
}

START_TEST(damaged_scales) {
  const Plan sound = plan_one(
      "a: {type: e4m3, layout: row, scale: 1x128}, b: {type: e4m3, layout: col, scale: 128x128}",
      "{tile: 64x48x256}");
  ck_assert_ptr_null(plan_prove(&arena, &sound));
  ASSERT_CAUGHT(plan.tile.k = 192, "two blocks of K would get one scale");
  ASSERT_CAUGHT(plan.tile.n = 56, "can cross the edge of a block");
  ASSERT_CAUGHT(plan.promotes = false, "applied never");
  ASSERT_CAUGHT(plan.threads -= 32, "lacks the warps that load the scales");
  ASSERT_CAUGHT(--plan.regions[REGION_SCALES].count, "no room for the scales");
}

START_TEST(damaged_d_scales) {
  const Plan sound = plan_one(BF16 ", d: {type: e4m3, scale: 1x128}", "{tile: 16x128x64}");
  ck_assert_ptr_null(plan_prove(&arena, &sound));
  ASSERT_CAUGHT(plan.tile.m = 256, "would see 128 elements");
  ASSERT_CAUGHT(--plan.regions[REGION_MAGNITUDES].count, "no room for the magnitudes");
}

START_TEST(damaged_packed_weights) {
  const Plan sound = plan_one(GPTQ, "{tile: 16x64x256}");
  ck_assert_ptr_null(plan_prove(&arena, &sound));
  ASSERT_CAUGHT(plan.streams[SIDE_A].extent = 56, "no whole strips");
  ASSERT_CAUGHT(plan.streams[SIDE_A].planes[PLANE_FACTORS].slab_k = 192, "and end in another");
  ASSERT_CAUGHT(--plan.streams[SIDE_A].planes[PLANE_CODES].slabs, "do not cover a k-tile");
  ASSERT_CAUGHT(plan.streams[SIDE_A].planes[PLANE_FACTORS].offset_bytes += 8, "not aligned to 16");
  ASSERT_CAUGHT(plan.streams[SIDE_A].planes[PLANE_FACTORS].offset_bytes -= 16, "no place of its");
  ASSERT_CAUGHT(plan.streams[SIDE_A].planes[PLANE_FACTORS].strip_bytes -= 16, "other strips");
}

START_TEST(sums_are_scaled_only_within_a_group) {
  const Plan sound = plan_one(NARROW("format: gptq, group: 64"), "{tile: 16x64x128}");
  ck_assert_ptr_null(plan_prove(&arena, &sound));
  ASSERT_CAUGHT(plan.scales_sums = plan.clears = true, "two groups would get one scale");
}

START_TEST(damaged_groups_of_rows) {
  const Plan sound = plan_one(BF16 ", groups: m, gather: true", "{tile: 128x128x64}");
  ck_assert_ptr_null(plan_prove(&arena, &sound));
  ASSERT_CAUGHT(plan.streams[SIDE_A].gathered = false, "would not pick the lines of a");
  ASSERT_CAUGHT(plan.streams[SIDE_A].k_major = false, "at an address that is not aligned");
  ASSERT_CAUGHT(plan.threads -= 32, "gather the rows");
  ASSERT_CAUGHT(plan.store = STORE_TMA, "would cross into other rows");
  ASSERT_CAUGHT(plan.product.routing.scatters = true, "rows that are not scattered");
  ASSERT_CAUGHT(plan.split = LAUNCHER_SPLIT_WORKSPACE, "tiles that it cannot count");
}

START_TEST(damaged_groups_of_k) {
  const Plan sound = plan_one(MATRICES("f16", "col", "row") ", d: {layout: row}, groups: k", "{}");
  ck_assert_ptr_null(plan_prove(&arena, &sound));
  ASSERT_CAUGHT(plan.streams[SIDE_B].k_major = true, "at an address that is not aligned");
  ASSERT_CAUGHT(plan.clears = false, "an empty group would get the previous tile's sums");
}

START_TEST(damaged_wgmma_plans) {
  const Plan sound =
      plan_one("a: {type: f16, layout: row}, b: {type: f16, layout: row}", "{tile: 128x256x64}");
  ck_assert_ptr_null(plan_prove(&arena, &sound));
  ASSERT_CAUGHT(plan.registers += 8, "the block needs");
  ASSERT_CAUGHT(plan.cluster_m = 16, "a cluster cannot");
  ASSERT_CAUGHT(plan.streams[SIDE_B].offset_bytes += 128, "not aligned to 1024");
  ASSERT_CAUGHT(plan.regions[REGION_D_BUFFERS].offset_bytes -= 1024,
                "the buffers of D overlap the stages");
  ASSERT_CAUGHT(plan.regions[REGION_BARRIERS].offset_bytes -= 8, "the barriers overlap");
  ASSERT_CAUGHT(--plan.regions[REGION_BARRIERS].count, "no room for 8 barriers");
  ASSERT_CAUGHT(++plan.subtile_store.group_buffers, "lacks its buffers");
  ASSERT_CAUGHT(plan.subtile_store.deferred_subtiles = 4, "cannot be deferred");
  ASSERT_CAUGHT(plan.subtile_store.waits_early = true, "does not suit the epilogue's fetches");
  ASSERT_CAUGHT(plan.streams[SIDE_A].tma.box_lines = 48, "never copied");
  ASSERT_CAUGHT(plan.streams[SIDE_A].tma.descriptor ^= 3ULL << 62, "the descriptor misses");
  ASSERT_CAUGHT(plan.streams[SIDE_A].tma.descriptor += 1ULL << 32, "the descriptor misses");
  ASSERT_CAUGHT(plan.streams[SIDE_B].tma.descriptor += 64ULL << 16, "the descriptor misses");
  ASSERT_CAUGHT(plan.accumulators -= 4, "have no owner");
}

START_TEST(damaged_sliced_plans) {
  const Plan sound = plan_one("a: {type: f32, layout: row}, b: {type: f32, layout: row}",
                              "{mma: sliced, tile: 2x4x8, swap: false}");
  ck_assert_ptr_null(plan_prove(&arena, &sound));
  ASSERT_CAUGHT(plan.run_k = 2, "a load of a at");
  ASSERT_CAUGHT(plan.tile.k = 6, "is misplaced");
  ASSERT_CAUGHT(plan.streams[SIDE_B].copy.load_elements = 8, "a load of b at");
  ASSERT_CAUGHT(--plan.regions[REGION_SLICE_SUMS].count, "sums have no place of their own");
  ASSERT_CAUGHT(plan.shared_bytes -= 4, "the slices' sums leave shared memory");
  ASSERT_CAUGHT(--plan.accumulators, "have no owner");
}

START_TEST(damaged_second_b) {
  static const char *const kKernels[] = {"{tile: 128x64x128}", "{tile: 16x64x64}",
                                         "{arch: sm_80, tile: 64x64x32}"};
  const Plan sound = plan_one(BF16 ", epilogue: acc * acc2", kKernels[_i]);
  const int last = sound.stream_count - 1;
  const int first_offset_bytes = sound.streams[sound.streams[last].side].offset_bytes;
  ck_assert_ptr_null(plan_prove(&arena, &sound));
  ck_assert_int_eq(sound.stream_count, 3);
  ASSERT_CAUGHT(plan.streams[last].offset_bytes = first_offset_bytes, "no place of its own");
}

START_TEST(damaged_fused_plans) {
  const Plan sound = plan_one(BF16 ", inputs: {r: element}, outputs: {y: acc}, epilogue: acc + r",
                              "{tile: 128x64x64, split_k: 2}");
  ck_assert_ptr_null(plan_prove(&arena, &sound));
  ASSERT_CAUGHT(plan.epilogue.buffer_offsets_bytes[TENSOR_FIRST_NAMED + 1] = 0,
                "y has no buffer of its own");
  ASSERT_CAUGHT(--plan.regions[REGION_EPILOGUE_BUFFERS].count, "has no buffer of its own");
  ASSERT_CAUGHT(plan.subtile_store.waits_early = false, "does not suit the epilogue's fetches");
  ASSERT_CAUGHT(plan.epilogue.early = false, "fetches before it is set up");
  ASSERT_CAUGHT(plan.declares_cluster = true, "a cluster that calls can change");
  ASSERT_CAUGHT(--plan.regions[REGION_RECEIVED_SUMS].count, "sums have no place of their own");
  ASSERT_CAUGHT(plan.regions[REGION_RECEIVED_SUMS].offset_bytes =
                    plan.regions[REGION_D_BUFFERS].offset_bytes,
                "the other splits' sums overlap the buffers of D");
}

void add_proof_tests(TCase *tests) {
  tcase_add_loop_test(tests, damaged_second_b, 0, 3);
  tcase_add_test(tests, damaged_fused_plans);
  tcase_add_test(tests, damaged_simt_plans);
  tcase_add_test(tests, damaged_sliced_plans);
  tcase_add_test(tests, a_block_of_48_rows_is_covered);
  tcase_add_test(tests, damaged_mma_sync_plans);
  tcase_add_test(tests, damaged_warp_slices);
  tcase_add_test(tests, damaged_scales);
  tcase_add_test(tests, damaged_d_scales);
  tcase_add_test(tests, damaged_groups_of_rows);
  tcase_add_test(tests, damaged_groups_of_k);
  tcase_add_test(tests, damaged_packed_weights);
  tcase_add_test(tests, sums_are_scaled_only_within_a_group);
  tcase_add_test(tests, damaged_wgmma_plans);
}
