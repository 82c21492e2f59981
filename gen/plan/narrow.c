#include "plan/narrow.h"

#include "base/numbers.h"
#include "plan/layout.h"

// Plain 8-bit weights have no format.
int narrow_code_bits(const Plan *plan) {
  const Tensor *weights = &plan->product.a;
  return tensor_is_packed(weights) ? weights->weights.bits : LAUNCHER_BYTE_BITS;
}

static bool widens_to_bf16(const Plan *plan) { return plan->product.b.type == TYPE_BF16; }

GroupScaling narrow_scaling(const Plan *plan) {
  const bool bf16 = widens_to_bf16(plan);
  if (!plan_is_packed(plan))
    return SCALING_NONE;
  if (plan->scales_sums)
    return SCALING_SUMS;
  switch (plan->product.a.weights.scale_type) {
  case GROUP_SCALE_E4M3:
    return SCALING_IN_PAIRS;
  case GROUP_SCALE_BF16:
  case GROUP_SCALE_E8M0:
    return bf16 ? SCALING_IN_PAIRS : SCALING_IN_F32; // f16 lacks their range
  case GROUP_SCALE_F16:
    // The low part has three significant bits, and bf16 has room for a code of five beside them.
    return !bf16                         ? SCALING_IN_PAIRS
           : narrow_code_bits(plan) == 4 ? SCALING_TWO_PARTS
                                         : SCALING_IN_F32;
  default:
    return SCALING_IN_F32;
  }
}

// In that much of K a thread has a pair of weights for every four positions, and a sum for every
// two columns.
static double sums_per_pair(const Plan *plan) { return 2.0 * plan->warp.n / kScaledSumK; }

bool narrow_gains_by_scaling_sums(const Plan *plan) {
  return plan_is_packed(plan) && plan->product.a.weights.group >= kScaledSumK &&
         plan->tile.k % kScaledSumK == 0 && sums_per_pair(plan) <= 1;
}

// A code becomes the fraction of a float whose last place is 1. bf16 has no room there for the top
// bit of a byte, which is added by itself.
int narrow_code_bias(const Plan *plan) {
  const int bias = 1 << kTypes[plan->product.b.type].fraction_bits;
  return narrow_code_bits(plan) > kTypes[plan->product.b.type].fraction_bits ? -bias : bias;
}

// A zero point takes twice a code's bits, since it can be one more than the largest code.
static int factor_bytes(const Weights *weights) {
  return kGroupScaleTypes[weights->scale_type].bytes +
         (weights->symmetric ? 0 : 2 * weights->bits / LAUNCHER_BYTE_BITS);
}

LauncherPacking narrow_packing(const Operation *operation) {
  const Weights *weights = &(operation->a.narrow ? &operation->a : &operation->b)->weights;
  if (!weights->format)
    return (LauncherPacking){0};
  return (LauncherPacking){.code_bits = weights->bits,
                           .group = weights->group,
                           .factor_strip_bytes = kStripRows * divide_up(kSlabK, weights->group) *
                                                 factor_bytes(weights),
                           .n_multiple = weights_n_multiple(weights),
                           .k_multiple = weights_k_multiple(weights),
                           .scale_bytes = kGroupScaleTypes[weights->scale_type].bytes,
                           .has_zeros = !weights->symmetric,
                           .has_order = weights->act_order};
}

bool narrow_allows_tile(Planner *planner) {
  const Plan *plan = planner->plan;
  const Shape tile = plan->tile;
  if (!plan_is_packed(plan))
    return true;
  if (tile.m % kStripRows != 0)
    return planner_refuse(planner, KEY_TILE, "packed weights come in strips of %d, not of %d",
                          kStripRows, tile.m);
  if (!plan_traits(plan)->tensor_cores)
    return (tile.k % kNarrowStepK == 0 && kSlabK % tile.k == 0) ||
           planner_refuse(planner, KEY_TILE,
                          "with packed weights on simt, a tile's K must be 16, 32 or 64, not %d",
                          tile.k);
  return tile.k == kSlabK || tile.k % (2 * kSlabK) == 0 ||
         planner_refuse(planner, KEY_TILE,
                        "with packed weights, a tile's K must be %d or a multiple of %d, not %d",
                        kSlabK, 2 * kSlabK, tile.k);
}

bool narrow_allows_warp(Planner *planner, KernelKey blame) {
  const Plan *plan = planner->plan;
  return !plan->streams[SIDE_A].has_planes || plan->warp.k % kSlabK == 0 ||
         planner_refuse(planner, blame,
                        "with packed weights, a warp's K must be a multiple of %d, not %d", kSlabK,
                        plan->warp.k);
}

static void lay_out_planes(const Plan *plan, Stream *stream) {
  const LauncherPacking packing = narrow_packing(&plan->product);
  const int strips = stream->extent / kStripRows;
  stream->planes[PLANE_CODES] =
      (Plane){.slab_k = kSlabK, .strip_bytes = (int)launcher_slab_bytes(&packing, kStripRows)};
  stream->planes[PLANE_FACTORS] =
      (Plane){.slab_k = max_int(packing.group, kSlabK), .strip_bytes = packing.factor_strip_bytes};
  int bytes = 0;
  for (Plane *plane = stream->planes; plane < stream->planes + PLANE_COUNT; ++plane) {
    plane->slabs = divide_up(plan->tile.k, plane->slab_k);
    plane->offset_bytes = bytes;
    bytes += plane->slabs * strips * plane->strip_bytes;
  }
  stream->layout = (StageLayout){.k_major = true,
                                 .interleave = 1,
                                 .panels = 1,
                                 .lines = 1,
                                 .line_bytes = round_up(bytes, kSharedRowBytes),
                                 .panel_pitch_lines = 1};
}

bool narrow_plan_stream(Planner *planner, Stream *stream) {
  const int map = planner_given_map(planner, stream->side);
  if (map != kPartOmitted && map != MAP_STRIPMINED)
    return planner_refuse(planner, KEY_THREAD_MAP,
                          "threads take packed weights in turn, which is stripmined and not %s",
                          thread_map_name(map));
  if (stream->has_planes)
    lay_out_planes(planner->plan, stream);
  else // a warp writes 8 rows of every second line, and this spreads those over the banks
    layout_pad(planner->plan, stream, kMaxVectorBytes);
  return true;
}

int narrow_thread_copies(const Plan *plan, const Stream *stream) {
  int copies = 0;
  for (const Plane *plane = stream->planes; plane < stream->planes + PLANE_COUNT; ++plane)
    copies += divide_up(plane->slabs * stream->extent / kStripRows * plane->strip_bytes,
                        kMaxVectorBytes * plan->threads);
  return copies;
}

int narrow_slab_registers(const Plan *plan) {
  enum { kQuads = 8 }; // the four lanes of each share their factors
  const LauncherPacking packing = narrow_packing(&plan->product);
  const int code_bytes = (int)launcher_slab_bytes(&packing, kStripRows) / kWarpThreads;
  return code_bytes / kWordBytes + divide_up(packing.factor_strip_bytes / kQuads, kWordBytes);
}

// Plain weights take many short loads, each with its own address and result. Short groups take
// their factors unpacked.
int narrow_temporary_registers(const Plan *plan, int passes) {
  enum { kPairLoads = 44, kByteLoads = 84, kFurtherPass = 24, kUnpackedFactors = 18 };
  const Stream *weights = &plan->streams[SIDE_A];
  if (!weights->dequantizes)
    return 0;
  if (!weights->packed)
    return (weights->k_major ? kPairLoads : kByteLoads) + (passes - 1) * kFurtherPass;
  return plan->product.a.weights.group <= kSlabK ? passes * kUnpackedFactors : 0;
}

// What a thread issues for two weights, with their share of the loads and of the factors.
static double pair_instructions(const Plan *plan) {
  static const double kScaling[] = {[SCALING_NONE] = 0,
                                    [SCALING_SUMS] = 0,
                                    [SCALING_IN_PAIRS] = 1,
                                    [SCALING_TWO_PARTS] = 2,
                                    [SCALING_IN_F32] = 5};
  static const double kNibbles = 3.25, kE2m1 = 4.25, kBytes = 3.5, kSplitBytes = 5, kE4m3 = 6;
  const Tensor *weights = &plan->product.a;
  const double widening = plan->streams[SIDE_A].type == TYPE_E4M3                      ? kE4m3
                          : tensor_is_packed(weights) && weights->weights.format->e2m1 ? kE2m1
                          : narrow_code_bits(plan) < LAUNCHER_BYTE_BITS                ? kNibbles
                          : widens_to_bf16(plan)                                       ? kSplitBytes
                                                                                       : kBytes;
  return widening + kScaling[narrow_scaling(plan)];
}

// Each warp dequantizes all its rows, so the warps that lie side by side repeat the work.
int narrow_instructions(const Plan *plan) {
  if (!plan->streams[SIDE_A].dequantizes)
    return 0;
  const int pairs = plan_loaded_extent(plan, SIDE_A) * plan->tile.k / 2;
  const int repeats = plan->tile.n / plan->warp.n;
  return (int)(pair_instructions(plan) * pairs * repeats);
}

int narrow_cycles(const Plan *plan) {
  enum { kIssuedPerCycle = 96 }; // three quarters of what an SM's schedulers can
  return narrow_instructions(plan) / kIssuedPerCycle;
}
