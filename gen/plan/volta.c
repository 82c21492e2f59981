// The Volta back end. mma.sync.m8n8k4 runs four 8x8x4 products, one in each pair of quads, which
// together cover 16x16. Two by two of those interleave into a 32x32 tile, so that a lane's 16-byte
// load feeds two instructions.
#include "plan/block.h"

enum { kSide = 32, kStepK = 8 };

static int volta_step_k(const Operation *operation) {
  (void)operation;
  return kStepK;
}

static bool volta_allows(Planner *planner) {
  const TypeId type = planner->plan->product.a.type;
  if (type != TYPE_F16)
    return planner_refuse(planner, KEY_MMA, "volta multiplies f16, not %s", kTypes[type].name);
  return block_allows_maps(planner, "volta", (bool[]){false, false});
}

static bool sums_in_f16(const Plan *plan) { return plan->product.accumulator == TYPE_F16; }

static bool volta_arrange_warp(Plan *plan) {
  const bool f16 = sums_in_f16(plan);
  const int owned[] = {f16 ? 2 : 4, f16 ? 16 : 8}, runs[] = {1, f16 ? 4 : 2};
  for (int i = 0; i < 2; ++i) {
    const int tiles = plan->operands[i].warp_extent / kSide;
    plan->operands[i].fragments =
        (Fragments){tiles * owned[i], runs[i], kSide, 2 * tiles, kMaxVectorBytes, false};
  }
  return plan->warp.m % kSide == 0 && plan->warp.n % kSide == 0;
}

static bool plan_volta(Planner *planner) {
  Plan *plan = planner->plan;
  plan->instruction = (Shape){16, 16, 4};
  for (int i = 0; i < 2; ++i) {
    // Eight lanes read 16 bytes of 8 lines along K, or 32 bytes of 4 lines along M or N.
    const bool k_major = plan->operands[i].k_major;
    plan->operands[i].layout = (StageLayout){k_major, 1, 2, .swizzle_bytes = k_major ? 16 : 32};
  }
  // From Ampere on the instruction is emulated.
  return plan_block(planner, plan->arch->from_ampere ? 32 : plan->arch->f16_mma_lanes);
}

// Where row or column `x` of an 8x8 product lies in the 32x32 tile. `half` says which of the two
// instructions along that side it belongs to.
static int place(const Plan *plan, int operand, int lane, int half, int x) {
  const int quad = lane >> (2 + operand) & 1;
  const int spread = plan->operands[operand].k_major ? 4 * quad + 8 * half : 8 * quad + 4 * half;
  return x / 4 * 16 + spread + x % 4;
}

static OperandCoord volta_fragment(const Plan *plan, int operand, int lane, int load) {
  const int tile = load / 2 * kSide, high = lane / 16 * 4;
  if (plan->operands[operand].k_major)
    return (OperandCoord){tile + place(plan, operand, lane, load % 2, high + lane % 4), 0};
  return (OperandCoord){tile + place(plan, operand, lane, 0, high), load % 2 * 4 + lane % 4};
}

static TileCoord volta_accumulator(const Plan *plan, int thread, int index) {
  const TileCoord corner = block_warp_corner(plan, thread);
  const int lane = thread % kWarpThreads, across = plan->warp.n / kSide;
  const int r = index % 8, tile = index / 32, high = lane / 16 * 4;
  const int row = sums_in_f16(plan) ? high + lane % 4 : high + (lane & 1) + (r & 2);
  const int column = sums_in_f16(plan) ? r : (r & 4) + (lane & 2) + (r & 1);
  return (TileCoord){corner.row + tile / across * kSide + place(plan, 0, lane, index / 16 % 2, row),
                     corner.column + tile % across * kSide +
                         place(plan, 1, lane, index / 8 % 2, column)};
}

const Backend kVoltaBackend = {
    .mma = "volta",
    .unit = "warp",
    .loader = LOADER_REGISTERS,
    .tensor_cores = true,
    .allows = volta_allows,
    .plan = plan_volta,
    .accumulator = volta_accumulator,
    .default_tiles = {{128, 128, 4}, {128, 64, 4}, {64, 64, 4}, {32, 32, 4}},
    .step_k = volta_step_k,
    .warp_rule = "32x32",
    .arrange_warp = volta_arrange_warp,
    .fragment = volta_fragment};
