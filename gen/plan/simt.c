// The SIMT back end: one outer product per thread and step. A stage holds lines along M or N, in
// the accumulator's type, or for dp4a as words of four 8-bit integers along K.
#include "base/numbers.h"
#include "plan/block.h"

static int simt_step_k(const Operation *operation) {
  return type_is_integer(operation->a.type) ? 4 : 1;
}

static bool simt_allows(Planner *planner) {
  const Operation *op = &planner->plan->product;
  const bool words = simt_step_k(op) > 1;
  if (op->accumulator == TYPE_F16)
    return planner_refuse(planner, KEY_MMA, "f16 accumulators need volta or mma_sync, not simt");
  return block_allows_maps(planner, "simt",
                           (bool[]){op->a.row_major != words, op->b.row_major == words});
}

static void split_line(const Plan *plan, OperandPlan *operand, int lanes) {
  const int bytes = type_bytes(plan->product.accumulator);
  const int owned = operand->warp_extent / lanes;
  const int run = greatest_common_divisor(owned, kMaxVectorBytes / bytes);
  operand->fragments = (Fragments){owned, run, lanes * run, owned / run, run * bytes, false};
}

// Lays the 32 lanes over the warp's shape so that a step needs the fewest loads and registers. Of
// equals it takes the one with the most lanes along D's lines, for the sake of the stores.
static bool simt_arrange_warp(Plan *plan) {
  OperandPlan *a = &plan->operands[0], *b = &plan->operands[1];
  int best_lanes_m = 0, best_cost = 0;
  for (int turn = 0; turn < 4; ++turn) {
    const int lanes_m = plan->product.d.row_major ? 2 << turn : 16 >> turn;
    if (plan->warp.m % lanes_m != 0 || plan->warp.n % (kWarpThreads / lanes_m) != 0)
      continue;
    split_line(plan, a, lanes_m);
    split_line(plan, b, kWarpThreads / lanes_m);
    const int cost =
        4 * (a->fragments.loads + b->fragments.loads) + a->fragments.owned + b->fragments.owned;
    if (best_lanes_m == 0 || cost < best_cost) {
      best_lanes_m = lanes_m;
      best_cost = cost;
    }
  }
  if (best_lanes_m == 0)
    return false;
  split_line(plan, a, best_lanes_m);
  split_line(plan, b, kWarpThreads / best_lanes_m);
  return true;
}

static bool plan_simt(Planner *planner) {
  Plan *plan = planner->plan;
  const int sum_bytes = type_bytes(plan->product.accumulator);
  plan->instruction = (Shape){1, 1, plan->step_k};
  for (int i = 0; i < 2; ++i)
    plan->operands[i].layout =
        (StageLayout){.interleave = plan->step_k, .element_bytes = sum_bytes / plan->step_k};
  // dp4a issues at half the rate of f32.
  const int lanes = sum_bytes == 8 ? plan->arch->f64_lanes : plan->arch->f32_lanes;
  return plan_block(planner, plan->step_k > 1 ? 2 * lanes : lanes);
}

// Lanes go down M in pairs, and their runs interleave.
static int owned_position(const Plan *plan, int operand, int lane, int index) {
  const Fragments *own = &plan->operands[operand].fragments, *b = &plan->operands[1].fragments;
  const int lanes_n = b->period / b->run;
  const int place = operand == 0 ? lane / (2 * lanes_n) * 2 + lane % 2 : lane / 2 % lanes_n;
  return index / own->run * own->period + place * own->run + index % own->run;
}

static OperandCoord simt_fragment(const Plan *plan, int operand, int lane, int load) {
  return (OperandCoord){
      owned_position(plan, operand, lane, load * plan->operands[operand].fragments.run), 0};
}

static TileCoord simt_accumulator(const Plan *plan, int thread, int index) {
  const TileCoord corner = block_warp_corner(plan, thread);
  const int lane = thread % kWarpThreads, columns = plan->operands[1].fragments.owned;
  return (TileCoord){corner.row + owned_position(plan, 0, lane, index / columns),
                     corner.column + owned_position(plan, 1, lane, index % columns)};
}

const Backend kSimtBackend = {
    .mma = "fma",
    .unit = "warp",
    .loader = LOADER_REGISTERS,
    .allows = simt_allows,
    .plan = plan_simt,
    .accumulator = simt_accumulator,
    .default_tiles = {{128, 128, 8}, {128, 64, 8}, {64, 64, 8}, {32, 32, 8}},
    .step_k = simt_step_k,
    .warp_rule = "2x16, 4x8, 8x4 or 16x2",
    .arrange_warp = simt_arrange_warp,
    .fragment = simt_fragment};
