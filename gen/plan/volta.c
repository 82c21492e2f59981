// The Volta back end. mma.sync.m8n8k4 runs four 8x8x4 products, one in each pair of quads, which
// together cover 16x16. Two by two of those interleave into a 32x32 square, so that a lane's
// 16-byte load feeds two instructions.
#include "plan/accesses.h"
#include "plan/block.h"

enum {
  kSquareSide = 32,
  kSquareLoads = 2, // a lane's, of each operand, for one step
  kStepK = 8,
  kEmulatedFmasPerCycle = 32, // from Ampere on, the instruction does not run on tensor cores
};

static int volta_step_k(const Operation *operation) {
  (void)operation;
  return kStepK;
}

static bool volta_allows(Planner *planner) {
  const TypeId type = planner->plan->product.a.type;
  if (type != TYPE_F16)
    return planner_refuse(planner, KEY_MMA, "volta multiplies f16, not %s", kTypes[type].name);
  if (plan_is_narrow(planner->plan))
    return planner_refuse(planner, KEY_MMA, "volta takes no narrow weights");
  return block_allows_maps(planner, "volta", (bool[SIDE_COUNT]){false});
}

static bool sums_in_f16(const Plan *plan) { return plan->product.accumulator == TYPE_F16; }

static bool volta_arrange_warp(Plan *plan) {
  // What a lane has of one square.
  static const Ownership kF16Sums[SIDE_COUNT] = {[SIDE_A] = {.count = 2, .vector_elements = 1},
                                                 [SIDE_B] = {.count = 16, .vector_elements = 4}};
  static const Ownership kF32Sums[SIDE_COUNT] = {
      [SIDE_A] = {.count = 4, .vector_elements = 1}, [SIDE_B] = {.count = 8, .vector_elements = 2}};
  FOR_EACH_MUTABLE_STREAM (stream, plan) {
    const int squares = side_extent(plan->warp, stream->side) / kSquareSide;
    Ownership *own = &plan->ownership[stream->side];
    *own = (sums_in_f16(plan) ? kF16Sums : kF32Sums)[stream->side];
    own->count *= squares;
    own->period = kSquareSide;
    stream->fragments =
        (FragmentLoads){.loads = kSquareLoads * squares, .load_bytes = kMaxVectorBytes};
  }
  return plan->warp.m % kSquareSide == 0 && plan->warp.n % kSquareSide == 0;
}

static bool plan_volta(Planner *planner) {
  Plan *plan = planner->plan;
  plan->instruction = (Shape){.m = 16, .n = 16, .k = 4};
  // Eight lanes read 16 bytes of 8 lines along K, or 32 bytes of 4 lines along M or N.
  FOR_EACH_MUTABLE_STREAM (stream, plan)
    stream->layout = (StageLayout){
        .k_major = stream->k_major, .interleave = 1, .swizzle_bytes = stream->k_major ? 16 : 32};
  return plan_block(planner,
                    plan->arch->from_ampere ? kEmulatedFmasPerCycle : plan->arch->f16_mma_lanes);
}

// Where row or column `x` of an 8x8 product lies in the square. `half` says which of the two
// instructions along that side it belongs to.
static int square_position(const Plan *plan, Side side, int lane, int half, int x) {
  const int quad = (side == SIDE_A ? lane / 4 : lane / 8) % 2;
  const int spread = plan->streams[side].k_major ? 4 * quad + 8 * half : 8 * quad + 4 * half;
  return x / 4 * 16 + spread + x % 4;
}

// Of each 8x8 product, the upper half of the warp has rows and columns 4 to 7.
static int first_of_half_warp(int lane) { return lane / 16 * 4; }

static OperandCoord volta_fragment(const Plan *plan, const Stream *stream, int lane, int load) {
  const int square = load / kSquareLoads * kSquareSide, part = load % kSquareLoads;
  const int first = first_of_half_warp(lane);
  if (stream->k_major)
    return (OperandCoord){.mn = square +
                                square_position(plan, stream->side, lane, part, first + lane % 4)};
  return (OperandCoord){.mn = square + square_position(plan, stream->side, lane, 0, first),
                        .k = part * 4 + lane % 4};
}

// A lane has 32 accumulators in each square: 8 from each of the four instructions.
static TileCoord volta_accumulator(const Plan *plan, int thread, int index) {
  const TileCoord corner = warp_corner(plan, thread);
  const int lane = thread % kWarpThreads, squares_n = plan->warp.n / kSquareSide;
  const int square = index / 32, half_m = index / 16 % 2, half_n = index / 8 % 2, r = index % 8;
  const int row = first_of_half_warp(lane) + (sums_in_f16(plan) ? lane % 4 : (lane & 1) + (r & 2));
  const int column = sums_in_f16(plan) ? r : (r & 4) + (lane & 2) + (r & 1);
  return (TileCoord){.row = corner.row + square / squares_n * kSquareSide +
                            square_position(plan, SIDE_A, lane, half_m, row),
                     .column = corner.column + square % squares_n * kSquareSide +
                               square_position(plan, SIDE_B, lane, half_n, column)};
}

const Backend kVoltaBackend = {
    .mma = "volta",
    .warp_name = "warp",
    .traits = {.mainloop = MAINLOOP_DOUBLE_BUFFER,
               .loader = LOADER_REGISTERS,
               .staging = STAGING_IN_STAGES,
               .tensor_cores = true},
    .allows = volta_allows,
    .plan = plan_volta,
    .accumulator = volta_accumulator,
    .step_k = volta_step_k,
    .default_tiles = {{128, 128, 4}, {128, 64, 4}, {64, 64, 4}, {32, 32, 4}},
    .warp_rule = "32x32",
    .arrange_warp = volta_arrange_warp,
    .fragment = volta_fragment};
