#include <inttypes.h>

#include "base/numbers.h"
#include "emit/bindings.h"
#include "plan/layout.h"

static json_t *bind_pitch(PitchCoord x) {
  return json_pack("{si si}", "contiguous", x.contiguous, "strided", x.strided);
}

static json_t *bind_map(const ThreadMap *map) {
  static const char *const kTypeNames[MAP_COUNT] = {[MAP_STRIPMINED] = "Stripmined",
                                                    [MAP_THREAD_CONTIGUOUS] = "ThreadContiguous",
                                                    [MAP_THREAD_STRIDED] = "ThreadStrided",
                                                    [MAP_WARP_RAKED] = "WarpRaked",
                                                    [MAP_WARP_STRIPED] = "WarpStriped",
                                                    [MAP_THREAD_TILE_2D] = "ThreadTile2d",
                                                    [MAP_TRANSPOSED_SIMT] = "TransposedSimt",
                                                    [MAP_TRANSPOSED_WARP] = "TransposedWarp",
                                                    [MAP_TRANSPOSED_TILE_2D] = "TransposedTile2d"};
  return BIND(json_object(), {"name", json_string(thread_map_name(map->id))},
              {"type_name", json_string(kTypeNames[map->id])}, {"shape", bind_pitch(map->shape)},
              {"footprint", bind_pitch(map->footprint)},
              {"iterations", bind_pitch(map->iterations)}, {"delta", bind_pitch(map->delta)},
              {"overruns", json_boolean(thread_map_overruns(map))},
              {"lanes_along", json_integer(map->digits[DIGIT_LANE_ALONG].count)},
              {"lanes_down", json_integer(map->digits[DIGIT_LANE_DOWN].count)},
              {"warps_along", json_integer(map->digits[DIGIT_WARP_ALONG].count)});
}

// The type of the registers that hold `elements` of `type`. Narrow ones share a word.
static const char *word_of(TypeId type, int elements) {
  const int bytes = type_bytes(type);
  if (bytes >= 4 || elements == 1)
    return kTypes[type].storage;
  return bytes * elements >= 4 ? "unsigned" : "unsigned short";
}

static json_t *bind_thread_stream(const Plan *plan, const OperandPlan *operand, TypeId type) {
  const ThreadCopy *copy = &operand->copy;
  const Fragments *fragments = &operand->fragments;
  return BIND(
      json_object(), {"widens", json_boolean(plan_stage_type(plan) != plan->product.a.type)},
      {"type", json_string(kTypes[type].name)}, {"load", bind_map(&copy->load)},
      {"store", bind_map(&copy->store)}, {"transposes", json_boolean(operand_transposes(operand))},
      {"load_elements", json_integer(copy->load_elements)},
      {"load_word", json_string(word_of(plan->product.a.type, copy->load_elements))},
      {"piece_mn", json_integer(copy->piece.mn)}, {"piece_k", json_integer(copy->piece.k)},
      {"piece_word", json_string(word_of(plan_stage_type(plan), copy->piece.mn * copy->piece.k))},
      {"stage_k_major", json_boolean(operand->layout.k_major)},
      {"interleave", json_integer(operand->layout.interleave)},
      {"interleaved", json_boolean(operand->layout.interleave > 1)},
      {"swizzled", json_boolean(operand->layout.swizzle_bytes != 0)},
      {"chunk_bytes", json_integer(operand->layout.swizzle_bytes)},
      {"fragment_loads", json_integer(fragments->loads)},
      {"fragment_load_bytes", json_integer(fragments->load_bytes)},
      {"ldmatrix", json_boolean(fragments->ldmatrix)}, {"run", json_integer(fragments->run)},
      {"period", json_integer(fragments->period)});
}

static json_t *bind_tma_stream(Arena *arena, const OperandPlan *operand) {
  return json_pack("{si si ss}", "box_lines", operand->tma.box_lines, "panel_elements",
                   operand->layout.line_bytes / operand->layout.element_bytes, "descriptor",
                   arena_format(arena, "0x%016" PRIX64, operand->tma.descriptor));
}

json_t *bind_operand(Arena *arena, const Plan *plan, int index) {
  const OperandPlan *operand = &plan->operands[index];
  return BIND(
      plan->loader == LOADER_TMA
          ? bind_tma_stream(arena, operand)
          : bind_thread_stream(plan, operand, index ? plan->product.b.type : plan->product.a.type),
      {"name", json_string(index ? "B" : "A")}, {"is_a", json_boolean(index == 0)},
      {"axis", json_string(index ? "N" : "M")}, {"other_axis", json_string(index ? "m" : "n")},
      {"line_name", json_string(index ? "column" : "row")},
      {"k_major", json_boolean(operand->k_major)},
      {"offset_bytes", json_integer(operand->offset_bytes)},
      {"panels", json_integer(operand->layout.panels)},
      {"lines", json_integer(operand->layout.lines)},
      {"panel_bytes", json_integer(operand->layout.panel_lines * operand->layout.line_bytes)},
      {"line_bytes", json_integer(operand->layout.line_bytes)});
}
