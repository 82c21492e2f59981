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
  ASSERT_CAUGHT(plan.operands[0].registers.map.iterations.strided = 0, "never copied");
  ASSERT_CAUGHT(plan.operands[1].registers.map.threads_contiguous = 4,
                "copied twice or lies outside");
  ASSERT_CAUGHT(plan.operands[0].registers.pitch = 124, "no place of its own");
  ASSERT_CAUGHT(--plan.operands[0].registers.pitch, "misaligns fragment loads");
  ASSERT_CAUGHT(plan.align = 2, "misaligned in global memory");
  ASSERT_CAUGHT(plan.warp.n = 32, "two owners");
  ASSERT_CAUGHT(plan.mma_threads -= 32, "have no owner");
}

// Three warps side by side leave holes in a map whose steps assume a power of two.
START_TEST(a_block_of_48_rows_is_covered) {
  const Plan sound = plan_one(F32, "{tile: 48x128x32, warp: 48x32x32}");
  ck_assert_ptr_null(plan_prove(&arena, &sound));
  ASSERT_CAUGHT(--plan.operands[0].registers.map.iterations.strided, "never copied");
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
  tcase_add_test(tests, damaged_wgmma_plans);
}
