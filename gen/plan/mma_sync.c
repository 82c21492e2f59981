// The mma.sync back end. Fragments are made of units: 8 rows or columns, by as much of K as four
// lanes hold in one register each. Every instruction multiplies one or two units of each.
#include "base/numbers.h"
#include "plan/block.h"

enum { kWarpUnit = 16 };

static int register_bytes(const Operation *operation) {
  return max_int(4, type_bytes(operation->a.type));
}

static int unit_k(const Operation *operation) {
  return 4 * register_bytes(operation) / type_bytes(operation->a.type);
}

// Two units, as one ldmatrix brings, except that f64's take twice the registers.
static int mma_sync_step_k(const Operation *operation) {
  return 32 / type_bytes(operation->a.type);
}

static bool mma_sync_allows(Planner *planner) {
  const Plan *plan = planner->plan;
  const Operation *op = &plan->product;
  const Type *input = &kTypes[op->a.type];
  if (input->mma_sync_capability == 0)
    return planner_refuse(planner, KEY_MMA,
                          "tensor cores do not multiply %s; the type tf32 trades its precision "
                          "for them",
                          input->name);
  if (plan->arch->compute_capability < input->mma_sync_capability)
    return planner_refuse(planner, KEY_MMA, "mma_sync on %s needs sm_%d, not %s", input->name,
                          input->mma_sync_capability, plan->arch->name);
  const bool bytes = input->bits == 8;
  return block_allows_maps(planner, "mma_sync",
                           (bool[]){bytes && !op->a.row_major, bytes && op->b.row_major});
}

// ldmatrix moves 16-byte rows of 32-bit registers, and can transpose only 16-bit elements.
static bool takes_ldmatrix(const Plan *plan, const OperandPlan *operand) {
  return plan_input_bytes(plan) == 2 || (operand->k_major && plan_input_bytes(plan) <= 4);
}

static bool mma_sync_arrange_warp(Plan *plan) {
  const int units_k = plan->step_k / unit_k(&plan->product);
  for (int i = 0; i < 2; ++i) {
    OperandPlan *operand = &plan->operands[i];
    const bool ldmatrix = takes_ldmatrix(plan, operand);
    const int units = operand->warp_extent / 8;
    operand->fragments = (Fragments){.owned = units * (1 + i),
                                     .run = 1 + i,
                                     .period = kWarpUnit,
                                     .loads = units * units_k / (ldmatrix ? 4 : 1),
                                     .load_bytes = ldmatrix ? 16 : register_bytes(&plan->product),
                                     .ldmatrix = ldmatrix};
  }
  return plan->warp.m % kWarpUnit == 0 && plan->warp.n % kWarpUnit == 0;
}

// The largest that the architecture has and a step holds.
static Shape choose_instruction(const Plan *plan) {
  const int k = unit_k(&plan->product);
  if (plan->product.a.type == TYPE_F64)
    return (Shape){plan->arch->compute_capability >= 90 ? 16 : 8, 8, k};
  if (plan->arch->from_ampere)
    return (Shape){16, 8, 2 * k};
  return (Shape){plan_input_bytes(plan) == 1 ? 8 : 16, 8, k};
}

static bool plan_mma_sync(Planner *planner) {
  Plan *plan = planner->plan;
  const int bytes = plan_input_bytes(plan);
  plan->instruction = choose_instruction(plan);
  for (int i = 0; i < 2; ++i) {
    // At a time, ldmatrix reads 16 bytes of 8 lines, and plain loads read 32 bytes of 4.
    OperandPlan *operand = &plan->operands[i];
    operand->layout =
        (StageLayout){operand->k_major, bytes == 1 && !operand->k_major ? 4 : 1, bytes,
                      .swizzle_bytes = takes_ldmatrix(plan, operand) ? 16 : 32};
  }
  return plan_block(planner,
                    bytes == 8 ? plan->arch->f64_mma_lanes : plan->arch->f16_mma_lanes * 2 / bytes);
}

static OperandCoord mma_sync_fragment(const Plan *plan, int index, int lane, int load) {
  const OperandPlan *operand = &plan->operands[index];
  const int k = unit_k(&plan->product), units_k = plan->step_k / k;
  const bool ldmatrix = operand->fragments.ldmatrix;
  // Registers go in the order of the instruction's operands: A's down 16 rows first, B's along K.
  const int r = ldmatrix ? 4 * load + lane / 8 : load, line = lane % 8;
  const OperandCoord unit =
      index == 0 ? (OperandCoord){r / (2 * units_k) * 16 + r % 2 * 8, r / 2 % units_k * k}
                 : (OperandCoord){r / units_k * 8, r % units_k * k};
  if (!ldmatrix)
    return (OperandCoord){unit.mn + lane / 4, unit.k + lane % 4 * (k / 4)};
  return operand->k_major ? (OperandCoord){unit.mn + line, unit.k}
                          : (OperandCoord){unit.mn, unit.k + line};
}

static TileCoord mma_sync_accumulator(const Plan *plan, int thread, int index) {
  const TileCoord corner = block_warp_corner(plan, thread);
  const int lane = thread % kWarpThreads, columns = plan->operands[1].fragments.owned;
  const int i = index / columns, j = index % columns;
  return (TileCoord){corner.row + i * 8 + lane / 4,
                     corner.column + j / 2 * 8 + lane % 4 * 2 + j % 2};
}

const Backend kMmaSyncBackend = {
    .mma = "mma_sync",
    .unit = "warp",
    .loader = LOADER_CP_ASYNC,
    .tensor_cores = true,
    .allows = mma_sync_allows,
    .plan = plan_mma_sync,
    .accumulator = mma_sync_accumulator,
    .default_tiles = {{128, 128, 2}, {128, 64, 2}, {64, 64, 2}, {32, 32, 2}},
    .step_k = mma_sync_step_k,
    .warp_rule = "16x16",
    .arrange_warp = mma_sync_arrange_warp,
    .fragment = mma_sync_fragment};
