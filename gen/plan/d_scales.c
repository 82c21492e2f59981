#include "plan/d_scales.h"

bool d_scales_allow_tile(Planner *planner) {
  const Plan *plan = planner->plan;
  const Side side = plan_line_side(plan);
  const int width = side_extent(plan->tile, side);
  return !plan_scales_d(plan) || width == kScaleBlock ||
         planner_refuse(planner, KEY_TILE,
                        "a tile computes the scales of its part of D, so its %c must be %d, not %d",
                        side == SIDE_A ? 'M' : 'N', kScaleBlock, width);
}

int d_scales_lane_mask(const Plan *plan) {
  int mask = 0;
  for (int bit = 1; bit < kWarpThreads; bit *= 2) {
    const TileCoord first = plan->backend->accumulator(plan, bit, 0);
    mask |= (plan->product.d.row_major ? first.row : first.column) == 0 ? bit : 0;
  }
  return mask;
}

// The four warps of a warpgroup divide each instruction's rows among them.
static bool divides_instructions(const Plan *plan) {
  return plan_is_warp_specialized(plan) && plan_line_side(plan) == SIDE_A;
}

int d_scales_warps(const Plan *plan) {
  return kScaleBlock / side_extent(plan->warp, plan_line_side(plan)) *
         (divides_instructions(plan) ? kWgmmaRows / kWgmmaWarpRows : 1);
}

int d_scales_warp_span(const Plan *plan) {
  return divides_instructions(plan) ? kWgmmaWarpRows
                                    : side_extent(plan->warp, plan_line_side(plan));
}

Region d_scales_region(const Plan *plan) {
  if (!plan_scales_d(plan) || d_scales_warps(plan) == 1)
    return (Region){0};
  const int lines = plan->tile.m * plan->tile.n / kScaleBlock;
  const int tiles = plan->ping_pong ? plan->mma_threads / kWarpgroupThreads : 1;
  return (Region){.count = tiles * lines,
                  .item_bytes = d_scales_warps(plan) * kWordBytes,
                  .align_bytes = kWordBytes,
                  .reuses_stages = !plan_traits(plan)->persistent};
}
