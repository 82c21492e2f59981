// The mma.sync back end. Fragments are made of core matrices: 8 rows of A or columns of B, by as
// much of K as four lanes hold in one register each. Every instruction multiplies one or two of
// them along each axis.
#include "base/numbers.h"
#include "plan/accesses.h"
#include "plan/block.h"

enum {
  kWarpSideStep = 16,
  kStepBytes = 32, // of K: two core matrices, or one of f64
  kQuadLanes = 4,  // they hold one line of a core matrix
  kLdmatrixRegisters = 4,
};

static int register_bytes(const Plan *plan) { return max_int(kWordBytes, plan_input_bytes(plan)); }

static int core_matrix_k(const Plan *plan) {
  return kQuadLanes * register_bytes(plan) / plan_input_bytes(plan);
}

static int mma_sync_step_k(const Operation *operation) {
  return kStepBytes / type_bytes(operation->a.type);
}

// The instruction wants the four 8-bit elements of a register to run along K.
static bool needs_transposing(const Tensor *operand) {
  return kTypes[operand->type].bits == 8 && !tensor_is_k_major(operand);
}

static bool mma_sync_allows(Planner *planner) {
  const Plan *plan = planner->plan;
  const Operation *op = &plan->product;
  const Type *input = &kTypes[op->a.type];
  if (input->mma_sync_capability == 0)
    return planner_refuse(planner, KEY_MMA,
                          "mma_sync does not multiply %s; the type tf32 trades its precision for "
                          "tensor cores, and `math: tf32x3` keeps it on wgmma",
                          input->name);
  if (plan->arch->compute_capability < input->mma_sync_capability)
    return planner_refuse(planner, KEY_MMA, "mma_sync on %s needs sm_%d, not %s", input->name,
                          input->mma_sync_capability, plan->arch->name);
  const bool transposes[SIDE_COUNT] = {
      [SIDE_A] = needs_transposing(&op->a), [SIDE_B] = needs_transposing(&op->b)};
  return block_allows_maps(planner, "mma_sync", transposes);
}

// ldmatrix moves 16-byte lines into 32-bit registers, and can transpose only 16-bit elements.
static bool takes_ldmatrix(const Stream *stream) {
  const int bits = kTypes[stream->type].bits;
  return !stream->dequantizes && (bits == 16 || (stream->k_major && bits <= 32));
}

// Of each 8x8 block of D, a lane has two adjacent columns in one row.
static bool mma_sync_arrange_warp(Plan *plan) {
  plan->ownership[SIDE_A] = (Ownership){
      .count = plan->warp.m / kCoreMatrixLines, .vector_elements = 1, .period = kWarpSideStep};
  plan->ownership[SIDE_B] = (Ownership){
      .count = plan->warp.n / kCoreMatrixLines * 2, .vector_elements = 2, .period = kWarpSideStep};
  FOR_EACH_MUTABLE_STREAM (stream, plan) {
    const bool ldmatrix = takes_ldmatrix(stream);
    const int registers = side_extent(plan->warp, stream->side) / kCoreMatrixLines *
                          (plan->step_k / core_matrix_k(plan));
    stream->fragments =
        (FragmentLoads){.loads = registers / (ldmatrix ? kLdmatrixRegisters : 1),
                        .load_bytes = ldmatrix ? kMaxVectorBytes : register_bytes(plan),
                        .ldmatrix = ldmatrix,
                        .rounds = stream->stage_type == TYPE_TF32};
  }
  return plan->warp.m % kWarpSideStep == 0 && plan->warp.n % kWarpSideStep == 0;
}

// The largest that the architecture has and a step holds.
static Shape choose_instruction(const Plan *plan) {
  const int k = core_matrix_k(plan);
  if (plan->product.a.type == TYPE_F64)
    return (Shape){.m = plan->arch->compute_capability >= 90 ? 16 : 8, .n = 8, .k = k};
  if (plan->arch->from_ampere)
    return (Shape){.m = 16, .n = 8, .k = 2 * k};
  return (Shape){.m = plan_input_bytes(plan) == 1 ? 8 : 16, .n = 8, .k = k};
}

static bool plan_mma_sync(Planner *planner) {
  Plan *plan = planner->plan;
  plan->instruction = choose_instruction(plan);
  FOR_EACH_MUTABLE_STREAM (stream, plan) {
    const bool interleaved = needs_transposing(&plan->product.tensors[stream->tensor]);
    // At a time, ldmatrix reads 16 bytes of 8 lines, and so at most do the loads of narrow weights.
    // Other plain loads read 32 bytes of 4.
    const bool short_reads = takes_ldmatrix(stream) || stream->dequantizes;
    stream->layout = (StageLayout){.k_major = stream->k_major,
                                   .interleave = interleaved ? kWordBytes : 1,
                                   .swizzle_bytes = short_reads ? 16 : 32};
  }
  // The tensor cores' rate goes inversely with the size of an element.
  const int fmas_per_cycle =
      plan->product.a.type == TYPE_F64
          ? plan->arch->f64_mma_lanes
          : plan->arch->f16_mma_lanes * type_bytes(TYPE_F16) / plan_input_bytes(plan);
  return plan_block(planner, fmas_per_cycle);
}

// The corner of the core matrix that one of a fragment's registers holds. They go in the order of
// the instruction's operands: A's down 16 rows first, and B's along K first.
static OperandCoord core_matrix_of(const Plan *plan, Side side, int r) {
  const int k = core_matrix_k(plan), along_k = plan->step_k / k;
  if (side == SIDE_A)
    return (OperandCoord){.mn = (r / (2 * along_k) * 2 + r % 2) * kCoreMatrixLines,
                          .k = r / 2 % along_k * k};
  return (OperandCoord){.mn = r / along_k * kCoreMatrixLines, .k = r % along_k * k};
}

static OperandCoord mma_sync_fragment(const Plan *plan, const Stream *stream, int lane, int load) {
  if (!stream->fragments.ldmatrix) {
    const OperandCoord corner = core_matrix_of(plan, stream->side, load);
    return (OperandCoord){.mn = corner.mn + lane / kQuadLanes,
                          .k = corner.k + lane % kQuadLanes * (core_matrix_k(plan) / kQuadLanes)};
  }
  // Each lane gives the address of one line of one of the four core matrices.
  OperandCoord at =
      core_matrix_of(plan, stream->side, kLdmatrixRegisters * load + lane / kCoreMatrixLines);
  if (stream->k_major)
    at.mn += lane % kCoreMatrixLines;
  else
    at.k += lane % kCoreMatrixLines;
  return at;
}

static TileCoord mma_sync_accumulator(const Plan *plan, int thread, int index) {
  const TileCoord corner = warp_corner(plan, thread);
  const int lane = thread % kWarpThreads, columns = plan->ownership[SIDE_B].count;
  const int i = index / columns, j = index % columns;
  return (TileCoord){.row = corner.row + i * kCoreMatrixLines + lane / kQuadLanes,
                     .column =
                         corner.column + j / 2 * kCoreMatrixLines + lane % kQuadLanes * 2 + j % 2};
}

const Backend kMmaSyncBackend = {
    .mma = "mma_sync",
    .warp_name = "warp",
    .traits = {.mainloop = MAINLOOP_MULTISTAGE,
               .loader = LOADER_CP_ASYNC,
               .staging = STAGING_IN_STAGES,
               .tensor_cores = true},
    .allows = mma_sync_allows,
    .plan = plan_mma_sync,
    .accumulator = mma_sync_accumulator,
    .step_k = mma_sync_step_k,
    .default_tiles = {{128, 128, 2}, {128, 64, 2}, {64, 64, 2}, {32, 32, 2}},
    .warp_rule = "16x16",
    .arrange_warp = mma_sync_arrange_warp,
    .fragment = mma_sync_fragment};
