#include "plan/scales.h"

#include "base/numbers.h"

int scales_block(const Plan *plan, Side side) {
  return side == SIDE_A ? plan->product.a.scale.block_rows : plan->product.b.scale.block_columns;
}

int scales_group(const Plan *plan, Side side) {
  // A warpgroup multiplies the rows of one instruction at a time.
  const int extent =
      side == SIDE_A && plan_is_warp_specialized(plan) ? kWgmmaRows : side_extent(plan->warp, side);
  const int block = scales_block(plan, side);
  return block == 0 ? 0 : greatest_common_divisor(block, extent);
}

int scales_k_blocks(const Plan *plan) { return divide_up(plan->tile.k, kScaleBlock); }

bool scales_allow_tile(Planner *planner) {
  const Plan *plan = planner->plan;
  const bool spans_blocks = plan_is_warp_specialized(plan);
  if (!plan_is_scaled(plan) || kScaleBlock % plan->tile.k == 0 ||
      (spans_blocks && plan->tile.k % kScaleBlock == 0))
    return true;
  return planner_refuse(planner, KEY_TILE,
                        "the scales change every %d along K, so on %s a tile's K must divide "
                        "that%s, and %d does not",
                        kScaleBlock, plan_keyword(plan, KEY_MMA),
                        spans_blocks ? " or be a multiple" : "", plan->tile.k);
}

static int side_thread_count(const Plan *plan, Side side) {
  enum { kInstructionThreadRows = 2, kColumnsPerThreadColumn = 4 }; // of a wgmma
  const int group = scales_group(plan, side), streams = plan_side_streams(plan, side);
  if (group == 0)
    return 0;
  if (!plan_is_warp_specialized(plan))
    return streams * (group == side_extent(plan->warp, side) ? 1 : plan->ownership[side].count);
  if (side == SIDE_A)
    return group == 1 ? kInstructionThreadRows : 1;
  return plan->instruction.n / max_int(group, kColumnsPerThreadColumn);
}

int scales_thread_count(const Plan *plan) {
  return side_thread_count(plan, SIDE_A) + side_thread_count(plan, SIDE_B);
}

Region scales_region(const Plan *plan) {
  int block_bytes = 0;
  for (Side side = SIDE_A; side < SIDE_COUNT; ++side)
    if (scales_block(plan, side) != 0)
      block_bytes += round_up(
          plan_loaded_extent(plan, side) / scales_group(plan, side) * kWordBytes, kMaxVectorBytes);
  return (Region){.count = block_bytes > 0 ? plan->stages * scales_k_blocks(plan) : 0,
                  .item_bytes = block_bytes,
                  .align_bytes = kMaxVectorBytes};
}
