// The SIMT back end: one outer product for each thread and step. A stage's lines run along M or N.
// They hold floats in the accumulator's type, so that the main loop converts nothing, or for dp4a
// words of four 8-bit integers along K.
#include "base/numbers.h"
#include "plan/accesses.h"
#include "plan/block.h"

enum { kDp4aElements = 4 };

static int simt_step_k(const Operation *operation) {
  return type_is_integer(operation->a.type) ? kDp4aElements : 1;
}

static bool simt_allows(Planner *planner) {
  const Operation *op = &planner->plan->product;
  const bool words_along_k = simt_step_k(op) > 1;
  if (op->accumulator == TYPE_F16)
    return planner_refuse(planner, KEY_MMA, "f16 accumulators need volta or mma_sync, not simt");
  const bool transposes[SIDE_COUNT] = {[SIDE_A] = tensor_is_k_major(&op->a) != words_along_k,
                                       [SIDE_B] = tensor_is_k_major(&op->b) != words_along_k};
  return block_allows_maps(planner, "simt", transposes);
}

// Divides one side of the warp's shape among `lanes` lanes, in vectors that interleave.
static Ownership divide_side(const Plan *plan, Side side, int lanes) {
  const int count = side_extent(plan->warp, side) / lanes;
  const int widest = kMaxVectorBytes / type_bytes(plan->product.accumulator);
  const int vector_elements = greatest_common_divisor(count, widest);
  return (Ownership){
      .count = count, .vector_elements = vector_elements, .period = lanes * vector_elements};
}

static int side_cost(Ownership ownership) {
  enum { kRegistersPerLoad = 4 }; // a load is as bad as so many registers
  return kRegistersPerLoad * (ownership.count / ownership.vector_elements) + ownership.count;
}

// Lays the 32 lanes over the warp's shape so that a step needs the fewest loads and registers. Of
// equal grids it takes the one with the most lanes along D's lines, whose stores coalesce best.
static bool simt_arrange_warp(Plan *plan) {
  enum { kFewestLanes = 2, kMostLanes = kWarpThreads / kFewestLanes };
  int best_cost = 0;
  for (int lanes_along = kMostLanes; lanes_along >= kFewestLanes; lanes_along /= 2) {
    const int lanes_m = plan_line_side(plan) == SIDE_A ? lanes_along : kWarpThreads / lanes_along;
    const int lanes_n = kWarpThreads / lanes_m;
    if (plan->warp.m % lanes_m != 0 || plan->warp.n % lanes_n != 0)
      continue;
    const Ownership rows = divide_side(plan, SIDE_A, lanes_m);
    const Ownership columns = divide_side(plan, SIDE_B, lanes_n);
    const int cost = side_cost(rows) + side_cost(columns);
    if (best_cost == 0 || cost < best_cost) {
      plan->ownership[SIDE_A] = rows;
      plan->ownership[SIDE_B] = columns;
      best_cost = cost;
    }
  }
  if (best_cost == 0)
    return false;
  FOR_EACH_MUTABLE_STREAM (stream, plan) {
    const Ownership own = plan->ownership[stream->side];
    stream->fragments =
        (FragmentLoads){.loads = own.count / own.vector_elements,
                        .load_bytes = own.vector_elements * type_bytes(plan->product.accumulator)};
  }
  return true;
}

static bool plan_simt(Planner *planner) {
  Plan *plan = planner->plan;
  const TypeId accumulator = plan->product.accumulator;
  plan->instruction = (Shape){.m = 1, .n = 1, .k = plan->step_k};
  FOR_EACH_MUTABLE_STREAM (stream, plan) {
    stream->layout = (StageLayout){.interleave = plan->step_k};
    stream->stage_type = type_is_integer(plan->product.a.type) ? stream->type : accumulator;
  }
  // More stages than two are filled by cp.async, which cannot convert an element.
  if (request_get(planner->request, KEY_STAGES, kMinBlockStages) > kMinBlockStages &&
      plan->product.a.type == accumulator)
    plan->best_loader = LOADER_CP_ASYNC;
  // Were all steps unrolled, ptxas would sink each fragment's load down to its first use. Copies
  // that are spread among the steps gain more than that loses.
  plan->rolls_steps = plan->best_loader == LOADER_REGISTERS;
  const int lanes = accumulator == TYPE_F64 ? plan->arch->f64_lanes : plan->arch->f32_lanes;
  // dp4a issues at half the rate of f32.
  return plan_block(planner, plan->step_k > 1 ? kDp4aElements * lanes / 2 : lanes);
}

// Where in its warp's shape one of a lane's rows or columns lies. Lanes go down M in pairs.
static int owned_position(const Plan *plan, Side side, int lane, int index) {
  const Ownership own = plan->ownership[side], columns = plan->ownership[SIDE_B];
  const int lanes_n = columns.period / columns.vector_elements;
  const int rank = side == SIDE_A ? lane / (2 * lanes_n) * 2 + lane % 2 : lane / 2 % lanes_n;
  return index / own.vector_elements * own.period + rank * own.vector_elements +
         index % own.vector_elements;
}

static OperandCoord simt_fragment(const Plan *plan, const Stream *stream, int lane, int load) {
  const int first = load * plan->ownership[stream->side].vector_elements;
  return (OperandCoord){.mn = owned_position(plan, stream->side, lane, first)};
}

static TileCoord simt_accumulator(const Plan *plan, int thread, int index) {
  const TileCoord corner = warp_corner(plan, thread);
  const int lane = thread % kWarpThreads, columns = plan->ownership[SIDE_B].count;
  return (TileCoord){.row = corner.row + owned_position(plan, SIDE_A, lane, index / columns),
                     .column = corner.column + owned_position(plan, SIDE_B, lane, index % columns)};
}

const Backend kSimtBackend = {
    .mma = "fma",
    .warp_name = "warp",
    .traits = {.mainloop = MAINLOOP_DOUBLE_BUFFER,
               .loader = LOADER_REGISTERS,
               .staging = STAGING_IN_STAGES},
    .allows = simt_allows,
    .plan = plan_simt,
    .accumulator = simt_accumulator,
    .step_k = simt_step_k,
    .default_tiles = {{128, 128, 8}, {128, 64, 8}, {64, 64, 8}, {32, 32, 8}},
    .warp_rule = "2x16, 4x8, 8x4 or 16x2",
    .arrange_warp = simt_arrange_warp,
    .fragment = simt_fragment};
