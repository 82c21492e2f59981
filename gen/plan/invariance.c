#include "plan/invariance.h"

#include "plan/reductions.h"
#include "plan/split.h"

bool invariance_allows_keys(Planner *planner) {
  const Plan *plan = planner->plan;
  const KernelRequest *request = planner->request;
  if (!plan->product.batch_invariant)
    return true;
  if (plan_is_sliced(plan))
    return planner_refuse(planner, KEY_MMA, "with `batch_invariant`, a kernel cannot be sliced");
  if (split_is_requested(request))
    return planner_refuse(planner, request->settings[KEY_SPLIT_K].given ? KEY_SPLIT_K : KEY_REDUCE,
                          "with `batch_invariant`, a kernel does not split K");
  return request_get(request, KEY_RESIDUE, RESIDUE_LOOP) == RESIDUE_LOOP ||
         planner_refuse(
             planner, KEY_RESIDUE,
             "with `batch_invariant`, a kernel takes K in order, and so its residue last");
}

// How much of K it adds up apart, before that goes into the accumulators. 0 if it never does so.
static int partial_sum_k(const Plan *plan) {
  if (!plan->promotes && !plan->in_parts)
    return plan_is_scaled(plan) ? plan->tile.k : 0;
  const int most = plan->in_parts ? kTf32x3PromotionK : kFp8PromotionK;
  return plan->tile.k % most == 0 ? most : plan->tile.k;
}

// A swapped kernel joins a row down its cell, which for wgmma is always the same. Otherwise the
// order also follows from the subtiles, and those from the store.
static bool reduces_rows_alike(const Plan *x, const Plan *y) {
  const Cell first = reductions_cell(x), second = reductions_cell(y);
  if (plan_is_warp_specialized(x))
    return x->swapped || (first.extent.column == second.extent.column &&
                          x->epilogue.subtile_columns == y->epilogue.subtile_columns);
  return x->warp.m == y->warp.m && x->warp.n == y->warp.n && x->store == y->store &&
         first.lane_masks.row == second.lane_masks.row &&
         x->ownership[SIDE_A].vector_elements == y->ownership[SIDE_A].vector_elements &&
         x->ownership[SIDE_B].vector_elements == y->ownership[SIDE_B].vector_elements;
}

bool invariance_agrees(Planner *planner, const Plan *model) {
  static const char kRule[] = "with `batch_invariant`, all kernels must round alike";
  const Plan *plan = planner->plan;
  if (plan->backend != model->backend || plan->instruction.k != model->instruction.k)
    return planner_refuse(planner, KEY_MMA, "%s, so on %s they are %s, not %s", kRule,
                          plan->arch->name, plan_keyword(model, KEY_MMA),
                          plan_keyword(plan, KEY_MMA));
  if (plan_warp_slices(plan) > 1)
    return planner_refuse(planner, KEY_WARP, "%s, so a warp's K must be the tile's", kRule);
  if (partial_sum_k(plan) != partial_sum_k(model))
    return planner_refuse(planner, KEY_TILE, "%s, so they add up %d of K at a time, not %d", kRule,
                          partial_sum_k(model), partial_sum_k(plan));
  if (!operation_reduces_per(plan->operation, PER_ROW))
    return true;
  if (plan->swapped != model->swapped)
    return planner_refuse(planner, KEY_SWAP, "%s, so here %s swapped", kRule,
                          model->swapped ? "each is" : "none is");
  return reduces_rows_alike(plan, model) ||
         planner_refuse(planner, KEY_TILE,
                        "%s, so they reduce a row as one with tile %dx%d and warp %dx%d does",
                        kRule, model->tile.m, model->tile.n, model->warp.m, model->warp.n);
}
