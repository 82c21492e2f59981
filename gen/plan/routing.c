#include "plan/routing.h"

#include "plan/split.h"

bool routing_needs_elements(const Operation *product) {
  return operation_groups_k(product) &&
         (tensor_is_k_major(&product->a) || tensor_is_k_major(&product->b));
}

bool routing_allows_keys(Planner *planner) {
  const Plan *plan = planner->plan;
  const Operation *op = &plan->product;
  const Setting *settings = planner->request->settings;
  if (operation_is_routed(op) && plan_is_sliced(plan))
    return planner_refuse(planner, KEY_MMA, "a sliced kernel has no groups, gather or scatter");
  if (operation_is_grouped(op) && split_is_requested(planner->request))
    return planner_refuse(planner, settings[KEY_SPLIT_K].given ? KEY_SPLIT_K : KEY_REDUCE,
                          "a kernel with groups does not split K");
  if (plan_bounds_stores(plan) && request_get(planner->request, KEY_STORE, STORE_AUTO) == STORE_TMA)
    return planner_refuse(planner, KEY_STORE, "TMA alone cannot %s",
                          op->routing.scatters ? "scatter" : "stop at the end of a group");
  return !routing_needs_elements(op) || plan->align == 1 ||
         planner_refuse(planner, KEY_ALIGN,
                        "a group may start anywhere in a line that runs along K, so align must be "
                        "1, not %d",
                        plan->align);
}

bool routing_allows_wgmma(Planner *planner) {
  const Operation *op = &planner->plan->product;
  const int bits = kTypes[op->a.type].bits;
  if (operation_groups_k(op) && (routing_needs_elements(op) || bits != 16))
    return planner_refuse(planner, KEY_MMA,
                          "with `groups: k`, wgmma needs 16-bit types, a column-major A "
                          "and a row-major B");
  return !op->routing.gathers || bits != 32 ||
         planner_refuse(planner, KEY_MMA, "wgmma cannot gather %s, which TMA would have rounded",
                        kTypes[op->a.type].name);
}

int routing_index_registers(const Stream *stream) {
  const ThreadMap *map = &stream->copy.load;
  // The compiler turns each index into an address.
  return stream->gathered ? 2 * map->iterations.strided * map->footprint.strided : 0;
}

// In a swapped kernel, the rows lie within one instruction.
static bool can_skip_rows(const Plan *plan) {
  return plan_is_warp_specialized(plan) && operation_groups_rows(&plan->product) && !plan->swapped;
}

bool routing_skips_warpgroups(const Plan *plan) {
  return can_skip_rows(plan) && plan->tile.m > plan->warp.m;
}

// A branch among products that are still running would serialise them. With promotion none are.
bool routing_skips_passes(const Plan *plan) {
  return can_skip_rows(plan) && plan->promotes && plan->warp.m > kWgmmaRows;
}
