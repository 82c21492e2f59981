// A plan's scales as templates see them.
#include "emit/bindings.h"
#include "plan/d_scales.h"
#include "plan/scales.h"

// What all the scales of one side have in common. `follows` is the side before it, or "".
static json_t *bind_side(const Plan *plan, Side side, const char *follows) {
  const Operation *op = &plan->product;
  const Tensor *scales = &op->tensors[op->tensors[plan->streams[side].tensor].scales_at];
  const bool exists = scales_block(plan, side) != 0, on_a = side == SIDE_A;
  return BIND(
      json_object(), {"exists", json_boolean(exists)}, {"name", json_string(on_a ? "A" : "B")},
      {"is_a", json_boolean(on_a)}, {"line_name", json_string(on_a ? "row" : "column")},
      {"member", json_string(on_a ? "a" : "b")}, {"axis", json_string(on_a ? "M" : "N")},
      {"follows", json_string(follows)}, {"is_first", json_boolean(!*follows)},
      {"type", json_string(kTypes[scales->type].name)},
      {"storage", json_string(kTypes[scales->type].storage)},
      {"widens", json_boolean(scales->type != TYPE_F32)},
      {"k_major", json_boolean(tensor_is_k_major(scales))},
      {"gathered", json_boolean(scales->indexed)},
      {"block", json_integer(scales_block(plan, side))},
      {"group", json_integer(scales_group(plan, side))},
      {"each_line", json_boolean(scales_block(plan, side) == 1)},
      {"one_for_warp", json_boolean(scales_group(plan, side) == side_extent(plan->warp, side))},
      {"stream_count", json_integer(plan_side_streams(plan, side))});
}

static json_t *bind_scaled_stream(const Plan *plan, const Stream *stream) {
  const bool on_a = stream->side == SIDE_A, is_second = stream != &plan->streams[stream->side];
  return BIND(json_object(), {"member", json_string(plan->operation->tensors[stream->tensor].name)},
              {"first", json_string(on_a ? "a" : "b")}, {"side", json_string(on_a ? "A" : "B")},
              {"line_name", json_string(on_a ? "row" : "column")},
              {"place", json_integer(is_second)});
}

// A list with the codes that a kernel makes of a matrix, which is empty unless it is `quantized`.
static json_t *bind_codes(const char *name, const Tensor *matrix, bool quantized) {
  enum { kLargestE4m3 = 448, kLargestE5m2 = 57344, kLargestS8 = 127 };
  if (!quantized)
    return json_array();
  const Type *codes = &kTypes[matrix->type];
  const int largest = matrix->type == TYPE_E4M3   ? kLargestE4m3
                      : matrix->type == TYPE_E5M2 ? kLargestE5m2
                                                  : kLargestS8;
  return json_pack("[o]", BIND(json_object(), {"name", json_string(name)},
                               {"from", json_string(kTypes[tensor_given_type(matrix)].name)},
                               {"to", json_string(codes->name)}, {"largest", json_integer(largest)},
                               {"integer", json_boolean(type_is_integer(matrix->type))},
                               {"fraction_bits", json_integer(codes->fraction_bits)},
                               {"bias", json_integer((1 << codes->exponent_bits) / 2 - 1)},
                               {"k_major", json_boolean(tensor_is_k_major(matrix))},
                               {"rounds_up", json_boolean(matrix->scale.rounds_up)}));
}

static json_t *bind_d_scales(const Plan *plan) {
  if (!plan_scales_d(plan))
    return json_object();
  const Tensor *d = &plan->operation->d;
  const bool along_n = plan_line_side(plan) == SIDE_B;
  return BIND(json_object(), {"codes", bind_codes("BlockScaleD", d, /*quantized=*/true)},
              {"row_major", json_boolean(d->scale.row_major)},
              {"axis", json_string(along_n ? "N" : "M")},
              {"other_axis", json_string(along_n ? "M" : "N")},
              {"line_name", json_string(along_n ? "row" : "column")},
              {"position_name", json_string(along_n ? "column" : "row")},
              {"lane_mask", json_integer(d_scales_lane_mask(plan))},
              {"exchanges", json_boolean(d_scales_warps(plan) > 1)},
              {"warps", json_integer(d_scales_warps(plan))},
              {"warp_span", json_integer(d_scales_warp_span(plan))});
}

// The product of the scales of a thread's sum (i, j), in the first product or in the second.
static json_t *bind_factors(Arena *arena, const Plan *plan, bool second) {
  const char *text = NULL;
  for (Side side = SIDE_A; side < SIDE_COUNT; ++side) {
    const char *own = side == SIDE_A ? "a" : "b";
    if (scales_block(plan, side) != 0)
      text = arena_format(arena, "%s%s%s.at(%c)", text ? text : "", text ? " * " : "",
                          second && plan_side_streams(plan, side) > 1 ? "b2" : own,
                          side == SIDE_A ? 'i' : 'j');
  }
  return json_string(text ? text : "");
}

json_t *bind_scales(json_t *object, Arena *arena, const Plan *plan) {
  json_t *sides = json_array(), *streams = json_array();
  json_t *scales = BIND(json_object(), {"sides", sides}, {"streams", streams},
                        {"block_k", json_integer(kScaleBlock)});
  const char *last = "";
  bool widens = false;
  for (Side side = SIDE_A; side < SIDE_COUNT; ++side) {
    json_t *bound = bind_side(plan, side, last);
    json_object_set_new(scales, side == SIDE_A ? "a" : "b", bound);
    if (scales_block(plan, side) == 0)
      continue;
    json_array_append(sides, bound);
    widens = widens || json_is_true(json_object_get(bound, "widens"));
    last = side == SIDE_A ? "A" : "B";
  }
  FOR_EACH_STREAM (stream, plan)
    if (scales_block(plan, stream->side) != 0)
      json_array_append_new(streams, bind_scaled_stream(plan, stream));
  BIND(scales, {"last", json_string(last)}, {"widens", json_boolean(widens)},
       {"factors", bind_factors(arena, plan, /*second=*/false)},
       {"second_factors", bind_factors(arena, plan, /*second=*/true)},
       {"both", json_boolean(json_array_size(sides) > 1)});
  return BIND(object, {"scaled", json_boolean(plan_is_scaled(plan))}, {"scales", scales},
              {"quantizes", json_boolean(operation_quantizes(&plan->product))},
              {"quantizing",
               bind_codes("BlockScaleA", &plan->operation->a, plan->operation->a.scale.computed)},
              {"scales_d", json_boolean(plan_scales_d(plan))}, {"d_scales", bind_d_scales(plan)});
}
