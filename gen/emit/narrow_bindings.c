// A plan's narrow weights as templates see them.
#include <math.h>
#include <stdlib.h>

#include "config/weight_keys.h"
#include "emit/bindings.h"
#include "plan/narrow.h"

// A number that is exact in a 16-bit type, and not 0, in both halves of a register.
static json_t *bind_pair(Arena *arena, const Type *type, double value) {
  enum { kSign = 0x8000, kBothHalves = 0x10001 };
  int exponent = 0;
  const double fraction = 2 * frexp(fabs(value), &exponent) - 1;
  const unsigned biased = (unsigned)(exponent - 2 + (1 << (type->exponent_bits - 1)));
  const unsigned bits = (value < 0 ? kSign : 0) | biased << type->fraction_bits |
                        (unsigned)ldexp(fraction, type->fraction_bits);
  return json_string(arena_format(arena, "0x%08X", bits * kBothHalves));
}

static const char *unsigned_type(int bytes) {
  return bytes == 1   ? "unsigned char"
         : bytes == 2 ? "unsigned short"
         : bytes == 4 ? "unsigned"
                      : "unsigned long long";
}

static json_t *bind_stored_fields(StoredFields fields) {
  return json_pack("{sb sb}", "packs_along_k", fields.packs_along_k, "k_major", fields.k_major);
}

// What the packing kernel reads.
static json_t *bind_format(const WeightFormat *format) {
  return BIND(json_object(), {"name", json_string(format->name)},
              {"codes", bind_stored_fields(format->codes)},
              {"zeros", bind_stored_fields(format->zeros)},
              {"scales_k_major", json_boolean(format->scales_k_major)},
              {"interleaves", json_boolean(format->interleaves)},
              {"zero_offset", json_integer(format->zero_offset)});
}

static json_t *bind_group_scale(const Plan *plan, GroupScaleId id) {
  const GroupScaleType *type = &kGroupScaleTypes[id];
  const GroupScaling scaling = narrow_scaling(plan);
  return BIND(json_object(), {"type", json_string(type->name)},
              {"storage", json_string(unsigned_type(type->bytes))},
              {"pair_storage", json_string(unsigned_type(2 * type->bytes))},
              {"f32", json_boolean(id == GROUP_SCALE_F32)},
              {"e4m3", json_boolean(id == GROUP_SCALE_E4M3)},
              {"e8m0", json_boolean(id == GROUP_SCALE_E8M0)},
              {"in_pairs", json_boolean(scaling == SCALING_IN_PAIRS)},
              {"in_two_parts", json_boolean(scaling == SCALING_TWO_PARTS)});
}

static void bind_packed(json_t *object, Arena *arena, const Plan *plan) {
  const Weights *weights = &plan->product.a.weights;
  const LauncherPacking packing = narrow_packing(&plan->product);
  BIND(object, {"code_bytes", json_integer(launcher_slab_bytes(&packing, kStripRows))},
       {"factor_bytes", json_integer(packing.factor_strip_bytes)},
       {"format", bind_format(weights->format)},
       {"group", json_string(weights->group == kWholeGroup ? "1 << 30"
                                                           : weights_format_group(arena, weights))},
       {"whole_group", json_boolean(weights->group == kWholeGroup)},
       {"scale", bind_group_scale(plan, weights->scale_type)},
       {"zero_pair_storage", json_string(unsigned_type(weights->bits / 2))});
}

static json_t *bind_weights(Arena *arena, const Plan *plan) {
  const Weights *weights = &plan->product.a.weights;
  const TypeId stored = plan->streams[SIDE_A].type;
  const Type *wide = &kTypes[plan->product.b.type];
  const bool packed = plan_is_packed(plan), e2m1 = packed && weights->format->e2m1;
  const int bits = narrow_code_bits(plan), bias = narrow_code_bias(plan);
  const bool has_zeros = packed && !weights->symmetric;
  // Flipping the top bit of an s8 makes it an unsigned code, whose zero point is in the middle.
  const int zero_point = !packed && stored == TYPE_U8 ? 0 : 1 << (bits - 1);
  json_t *object = BIND(
      json_object(), {"type", json_string(wide->name)},
      {"to_bf16", json_boolean(plan->product.b.type == TYPE_BF16)}, {"bits", json_integer(bits)},
      {"has_pair_fma", json_boolean(plan->arch->from_ampere || plan->product.b.type == TYPE_F16)},
      {"nibbles", json_boolean(bits < LAUNCHER_BYTE_BITS)}, {"e2m1", json_boolean(e2m1)},
      {"e4m3", json_boolean(stored == TYPE_E4M3)}, {"s8", json_boolean(stored == TYPE_S8)},
      {"integers", json_boolean(!e2m1 && stored != TYPE_E4M3)}, {"bias", json_integer(bias)},
      {"splits_top_bit", json_boolean(bias < 0)}, {"has_zeros", json_boolean(has_zeros)},
      {"zero_point", json_integer(zero_point)},
      {"has_addend", json_boolean(has_zeros || bias + zero_point != 0)},
      {"addend", bind_pair(arena, wide, -(bias + zero_point))}, {"ones", bind_pair(arena, wide, 1)},
      {"biases", bind_pair(arena, wide, abs(bias))},
      {"k_major", json_boolean(plan->streams[SIDE_A].k_major)});
  if (packed)
    bind_packed(object, arena, plan);
  return object;
}

json_t *bind_narrow(json_t *object, Arena *arena, const Plan *plan) {
  const Stream *stream = &plan->streams[SIDE_A];
  return BIND(object, {"narrow", json_boolean(plan_is_narrow(plan))},
              {"packs", json_boolean(plan_is_packed(plan))},
              {"dequantizes_fragments", json_boolean(stream->dequantizes)},
              {"widens_pairs", json_boolean(stream->dequantizes || stream->packed)},
              {"reorders", json_boolean(operation_reorders(&plan->product))},
              {"scales_sums", json_boolean(plan->scales_sums)},
              {"held_k", json_integer(plan->held_k)},
              {"weights", plan_is_narrow(plan) ? bind_weights(arena, plan) : json_object()});
}
