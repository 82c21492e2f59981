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

static json_t *bind_thread_stream(const Plan *plan, const Stream *stream, TypeId type) {
  const ThreadCopy *copy = &stream->copy;
  const FragmentLoads *fragments = &stream->fragments;
  return BIND(
      json_object(), {"widens", json_boolean(stream->stage_type != stream->type)},
      {"type", json_string(kTypes[type].name)}, {"load", bind_map(&copy->load)},
      {"store", bind_map(&copy->store)}, {"transposes", json_boolean(stream_transposes(stream))},
      {"load_elements", json_integer(copy->load_elements)},
      {"load_word", json_string(word_of(plan->product.a.type, copy->load_elements))},
      {"piece_mn", json_integer(copy->piece.mn)}, {"piece_k", json_integer(copy->piece.k)},
      {"piece_word", json_string(word_of(stream->stage_type, copy->piece.mn * copy->piece.k))},
      {"stage_k_major", json_boolean(stream->layout.k_major)},
      {"interleave", json_integer(stream->layout.interleave)},
      {"interleaved", json_boolean(stream->layout.interleave > 1)},
      {"swizzled", json_boolean(stream->layout.swizzle_bytes != 0)},
      {"chunk_bytes", json_integer(stream->layout.swizzle_bytes)},
      {"fragment_loads", json_integer(fragments->loads)},
      {"fragment_load_bytes", json_integer(fragments->load_bytes)},
      {"ldmatrix", json_boolean(fragments->ldmatrix)},
      {"run", json_integer(plan->ownership[stream->side].vector_elements)},
      {"period", json_integer(plan->ownership[stream->side].period)});
}

static json_t *bind_tma_stream(Arena *arena, const Stream *stream) {
  return json_pack("{si si ss}", "box_lines", stream->tma.box_lines, "panel_elements",
                   stream->layout.line_bytes / stream_staged_bytes(stream), "descriptor",
                   arena_format(arena, "0x%016" PRIX64, stream->tma.descriptor));
}

json_t *bind_operand(Arena *arena, const Plan *plan, int index) {
  const Stream *stream = &plan->streams[index];
  return BIND(
      stream->loader == LOADER_TMA
          ? bind_tma_stream(arena, stream)
          : bind_thread_stream(plan, stream, index ? plan->product.b.type : plan->product.a.type),
      {"name", json_string(index ? "B" : "A")}, {"is_a", json_boolean(index == 0)},
      {"axis", json_string(index ? "N" : "M")}, {"other_axis", json_string(index ? "m" : "n")},
      {"line_name", json_string(index ? "column" : "row")},
      {"k_major", json_boolean(stream->k_major)},
      {"offset_bytes", json_integer(stream->offset_bytes)},
      {"panels", json_integer(stream->layout.panels)},
      {"lines", json_integer(stream->layout.lines)},
      {"panel_bytes", json_integer(stream->layout.panel_pitch_lines * stream->layout.line_bytes)},
      {"line_bytes", json_integer(stream->layout.line_bytes)});
}
