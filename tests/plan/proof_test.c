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
  ASSERT_CAUGHT(plan.stage_bytes -= 128, "overlaps another region");
  ASSERT_CAUGHT(plan.shared_bytes -= 8, "leaves shared memory");
  ASSERT_CAUGHT(plan.operands[0].copy.load.digits[DIGIT_LANE_DOWN].step.strided = 0,
                "is stored as");
  ASSERT_CAUGHT(plan.operands[1].copy.store = plan.operands[1].copy.load, "is stored as");
  ASSERT_CAUGHT(plan.operands[0].layout.line_bytes = 496, "no place of its own");
  ASSERT_CAUGHT(plan.operands[0].layout.line_bytes -= 4, "misaligned in shared memory");
  ASSERT_CAUGHT(plan.align = 2, "misaligned in global memory");
  ASSERT_CAUGHT(plan.warp.n = 32, "two owners");
  ASSERT_CAUGHT(plan.mma_threads -= 32, "have no owner");
}

static void set_maps(Plan *plan, PitchCoord iterations, PitchCoord delta) {
  ThreadCopy *copy = &plan->operands[0].copy;
  copy->load.iterations = copy->store.iterations = iterations;
  copy->load.delta = copy->store.delta = delta;
}

// Three patches among four warps leave holes in a map that rounds its iterations down.
START_TEST(a_block_of_48_rows_is_covered) {
  const Plan sound =
      plan_one(F16, "{arch: sm_80, tile: 48x128x32, warp: 48x32x32, thread_map: warp_raked}");
  const ThreadMap *map = &sound.operands[0].copy.load;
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
  ASSERT_CAUGHT(plan.operands[0].layout.swizzle_bytes = 8, "split or misaligned");
  ASSERT_CAUGHT(++plan.operands[1].fragments.loads, "lies outside the tile");
  ASSERT_CAUGHT(plan.slice.pitch_bytes += 4, "misaligns the vectors of D");
  ASSERT_CAUGHT(plan.slice.pitch_bytes = 64, "shares its place in a slice");
  ASSERT_CAUGHT(plan.slice.pitch_bytes = 1 << 14, "buffers of D leave shared memory");
}

START_TEST(damaged_wgmma_plans) {
  const Plan sound =
      plan_one("a: {type: f16, layout: row}, b: {type: f16, layout: row}", "{tile: 128x256x64}");
  ck_assert_ptr_null(plan_prove(&arena, &sound));
  ASSERT_CAUGHT(plan.registers += 8, "the block needs");
  ASSERT_CAUGHT(plan.cluster_m = 16, "a cluster cannot");
  ASSERT_CAUGHT(plan.operands[1].offset_bytes += 128, "not aligned to 1024");
  ASSERT_CAUGHT(plan.panel.offset_bytes -= 1024, "a buffer of D");
  ASSERT_CAUGHT(plan.barriers_offset_bytes -= 8, "the barriers");
  ASSERT_CAUGHT(plan.operands[0].tma.box_lines = 48, "never copied");
  ASSERT_CAUGHT(plan.operands[0].tma.descriptor ^= 3ULL << 62, "the descriptor misses");
  ASSERT_CAUGHT(plan.operands[0].tma.descriptor += 1ULL << 32, "the descriptor misses");
  ASSERT_CAUGHT(plan.operands[1].tma.descriptor += 64ULL << 16, "the descriptor misses");
  ASSERT_CAUGHT(plan.accumulators -= 4, "have no owner");
}

void add_proof_tests(TCase *tests) {
  tcase_add_test(tests, damaged_simt_plans);
  tcase_add_test(tests, a_block_of_48_rows_is_covered);
  tcase_add_test(tests, damaged_mma_sync_plans);
  tcase_add_test(tests, damaged_wgmma_plans);
}
