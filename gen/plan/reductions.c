#include "plan/reductions.h"

bool reductions_allow_keys(Planner *planner) {
  const Operation *op = &planner->plan->product;
  const KernelRequest *request = planner->request;
  const Store store = request_get(request, KEY_STORE, STORE_AUTO);
  if (!operation_stores_d(op) && store != STORE_AUTO && store != STORE_DIRECT)
    return planner_refuse(planner, KEY_STORE, "with `d: none`, there is nothing to store");
  const Setting *split = &request->settings[KEY_SPLIT_K];
  return !operation_reduces(op) || !split->given || setting_word(split) != SPLIT_STREAM ||
         planner_refuse(planner, KEY_SPLIT_K,
                        "a reduced output needs all tiles split or none, which rules out stream-K");
}

Store reductions_requested_store(const Planner *planner) {
  return operation_stores_d(&planner->plan->product)
             ? request_get(planner->request, KEY_STORE, STORE_AUTO)
             : STORE_DIRECT;
}

// A wgmma warp's rows are apart from one instruction to the next, so each instruction has a cell.
// With `batch_invariant` so has each subtile, which makes the cells of most tiles alike.
static TileCoord cell_extent(const Plan *plan) {
  if (plan_is_sliced(plan))
    return (TileCoord){.row = plan->tile.m, .column = plan->tile.n};
  if (!plan_is_warp_specialized(plan))
    return (TileCoord){.row = plan->warp.m, .column = plan->warp.n};
  const int columns = plan->epilogue.subtile_columns;
  const bool by_subtile = plan->product.batch_invariant && plan->warp.n % columns == 0;
  return (TileCoord){.row = kWgmmaWarpRows, .column = by_subtile ? columns : plan->warp.n};
}

Cell reductions_cell(const Plan *plan) {
  Cell cell = {.extent = cell_extent(plan)};
  for (int bit = 1; bit < kWarpThreads && !plan_is_sliced(plan); bit *= 2) {
    const bool moves_down = plan->backend->accumulator(plan, bit, 0).row != 0;
    *(moves_down ? &cell.lane_masks.row : &cell.lane_masks.column) |= bit;
  }
  return cell;
}
