// A plan's streams as templates see them.
#include <inttypes.h>

#include "base/numbers.h"
#include "base/text.h"
#include "emit/bindings.h"
#include "plan/accesses.h"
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

// Whether several of an instruction's `elements` share a register.
static bool is_packed(TypeId type, int elements) {
  return type_bytes(type) < kWordBytes && elements > 1;
}

// The type of the registers that hold them.
static const char *word_of(TypeId type, int elements) {
  if (!is_packed(type, elements))
    return kTypes[type].storage;
  return type_bytes(type) * elements >= kWordBytes ? "unsigned" : "unsigned short";
}

static int piece_elements(const Stream *stream) {
  return stream->copy.piece.mn * stream->copy.piece.k;
}

static json_t *bind_loads(json_t *object, const Stream *stream) {
  const int elements = stream->copy.load_elements;
  return BIND(object, {"widens", json_boolean(stream->stage_type != stream->type)},
              {"is_integer", json_boolean(type_is_integer(stream->type))},
              {"is_signed_byte", json_boolean(stream->type == TYPE_S8)},
              {"load_elements", json_integer(elements)},
              {"load_word", json_string(word_of(stream->type, elements))});
}

// How the tile lies in a stage that the block's threads fill, and how they read it from there.
static json_t *bind_staging(json_t *object, const Plan *plan, const Stream *stream) {
  const StageLayout *layout = &stream->layout;
  const Ownership own = plan->ownership[stream->side];
  return BIND(object, {"staged_storage", json_string(kTypes[stream->stage_type].storage)},
              {"stage_k_major", json_boolean(layout->k_major)},
              {"interleave", json_integer(layout->interleave)},
              {"interleaved", json_boolean(layout->interleave > 1)},
              {"swizzled", json_boolean(layout->swizzle_bytes != 0)},
              {"chunk_bytes", json_integer(layout->swizzle_bytes)},
              {"pad_bytes", json_integer(layout->line_bytes - stream_line_bytes(plan, stream))},
              {"ldmatrix", json_boolean(stream->fragments.ldmatrix)},
              {"vector_elements", json_integer(own.vector_elements)},
              {"lanes", json_integer(own.period / own.vector_elements)});
}

static json_t *bind_thread_copy(json_t *object, const Stream *stream) {
  const ThreadCopy *copy = &stream->copy;
  return BIND(bind_loads(object, stream), {"load", bind_map(&copy->load)},
              {"store", bind_map(&copy->store)},
              {"transposes", json_boolean(stream_transposes(stream))},
              {"has_store_map",
               json_boolean(stream_transposes(stream) && stream->loader == LOADER_REGISTERS)},
              {"exchanges_lanes", json_boolean(copy->store.id == MAP_TRANSPOSED_WARP)},
              {"piece_mn", json_integer(copy->piece.mn)}, {"piece_k", json_integer(copy->piece.k)},
              {"piece_word", json_string(word_of(stream->stage_type, piece_elements(stream)))});
}

static json_t *bind_tma_copy(json_t *object, Arena *arena, const Stream *stream) {
  return BIND(
      object, {"box_lines", json_integer(stream->tma.box_lines)},
      {"panel_boxes", json_integer(stream->layout.lines / stream->tma.box_lines)},
      {"descriptor", json_string(arena_format(arena, "0x%016" PRIX64, stream->tma.descriptor))});
}

// A kernel calls a stream by the operation's name for its row of the table. In a swapped kernel,
// "a" is therefore the operation's B.
static const char *member_name(const Plan *plan, const Stream *stream) {
  return plan->operation->tensors[stream->tensor].name;
}

static bool is_quantized(const Plan *plan, const Stream *stream) {
  return plan->product.tensors[stream->tensor].scale.computed;
}

// `previous` is the name of the stream before it in a stage.
static json_t *bind_stream(Arena *arena, const Plan *plan, const Stream *stream,
                           const char *previous) {
  const bool on_a = stream->side == SIDE_A;
  const char *size = on_a ? "m" : "n";
  const bool has_groups =
      operation_groups_rows(&plan->product) && plan->product.tensors[stream->tensor].unbatched;
  json_t *object = BIND(
      json_object(), {"name", json_string(text_upper(arena, member_name(plan, stream)))},
      {"member", json_string(member_name(plan, stream))},
      {"first", json_string(member_name(plan, &plan->streams[stream->side]))},
      {"follows", json_string(previous)}, {"side", json_string(on_a ? "A" : "B")},
      {"is_a", json_boolean(on_a)}, {"axis", json_string(on_a ? "M" : "N")},
      {"size", json_string(size)}, {"gathered", json_boolean(stream->gathered)},
      {"has_groups", json_boolean(has_groups)},
      {"stored_size", json_string(stream->gathered ? "a_row_count" : size)},
      {"end", json_string(has_groups ? "tile.end" : arena_format(arena, "p.%s", size))},
      {"other_axis", json_string(on_a ? "n" : "m")},
      {"line_name", json_string(on_a ? "row" : "column")},
      {"type", json_string(kTypes[stream->type].name)},
      {"storage", json_string(kTypes[stream->type].storage)},
      {"k_major", json_boolean(stream->k_major)},
      {"repack_transposes", json_boolean(stream->repack_transposes)},
      {"quantized", json_boolean(is_quantized(plan, stream))},
      {"packed", json_boolean(stream->packed)}, {"dequantizes", json_boolean(stream->dequantizes)},
      {"has_planes", json_boolean(stream->has_planes)},
      {"reordered", json_boolean(plan_reorders(plan, stream))},
      {"extent", json_integer(stream->extent)},
      {"constant", json_boolean(plan->product.tensors[stream->tensor].constant)},
      {"offset_bytes", json_integer(stream->offset_bytes)},
      {"lines", json_integer(stream->layout.lines)},
      {"line_bytes", json_integer(stream->layout.line_bytes)});
  if (stream->loader == LOADER_DIRECT)
    return bind_loads(object, stream);
  if (stream->has_planes)
    return object;
  if (stream->loader == LOADER_TMA)
    return bind_tma_copy(object, arena, stream);
  bind_staging(object, plan, stream);
  return stream->packed ? object : bind_thread_copy(object, stream);
}

// `streams` is in the order of the plan. `operands` has the first stream of each side, with the
// others as its `later_streams`, which is the order of a stage.
static void bind_lists(json_t *object, Arena *arena, const Plan *plan) {
  json_t *bound[kMaxStreams] = {0}, *operands = json_array(), *streams = json_array();
  const char *previous = "";
  for (Side side = SIDE_A; side < SIDE_COUNT; ++side) {
    json_t *later_streams = json_array();
    for (int i = 0; i < plan->stream_count; ++i) {
      if (plan->streams[i].side != side)
        continue;
      bound[i] = bind_stream(arena, plan, &plan->streams[i], previous);
      previous = text_upper(arena, member_name(plan, &plan->streams[i]));
      json_array_append(i < SIDE_COUNT ? operands : later_streams, bound[i]);
    }
    const int count = plan_side_streams(plan, side);
    BIND(bound[side], {"later_streams", later_streams}, {"stream_count", json_integer(count)},
         {"stacked", json_boolean(count > 1)});
  }
  json_t *copied = json_array(); // those that repacking may copy, and would not quantize
  json_t *lined = json_array();  // those that are matrices in global memory
  // Those that are gathered, those that are not, and of the latter those that are matrices.
  json_t *gathered = json_array(), *ungathered = json_array(), *boxed = json_array();
  for (int i = 0; i < plan->stream_count; ++i) {
    json_array_append_new(streams, bound[i]);
    json_array_append(plan->streams[i].gathered ? gathered : ungathered, bound[i]);
    if (plan->streams[i].packed)
      continue;
    json_array_append(lined, bound[i]);
    if (!plan->streams[i].gathered)
      json_array_append(boxed, bound[i]);
    if (!is_quantized(plan, &plan->streams[i]))
      json_array_append(copied, bound[i]);
  }
  BIND(object, {"operands", operands}, {"streams", streams}, {"copied_streams", copied},
       {"matrix_streams", lined}, {"gathered_streams", gathered}, {"produced_streams", ungathered},
       {"boxed_streams", boxed}, {"has_boxes", json_boolean(json_array_size(boxed) > 0)},
       // The same where threads copy, and not TMA: some stream is neither packed nor gathered.
       {"has_plain_streams", json_boolean(json_array_size(boxed) > 0)},
       {"has_maps", json_boolean(json_array_size(boxed) > 0 || plan_stores_by_tma(plan))},
       {"last_operand", json_string(previous)});
}

// Where a second B lies, and whether wgmma gives it passes of its own.
static json_t *bind_second(const Plan *plan) {
  const bool on_a = plan_side_streams(plan, SIDE_A) > 1;
  return BIND(json_object(), {"on_a", json_boolean(on_a)},
              {"on_b", json_boolean(plan_side_streams(plan, SIDE_B) > 1)},
              {"in_passes", json_boolean(on_a || plan->column_passes)},
              {"in_column_passes", json_boolean(plan->column_passes)});
}

json_t *bind_streams(json_t *object, Arena *arena, const Plan *plan) {
  Tally k_major = {0}, stage_k_major = {0}, packed = {0}, ldmatrix = {0}, overruns = {0};
  Tally transposed = {0}, described_k_major = {0};
  FOR_EACH_STREAM (stream, plan) {
    if (!stream->has_planes)
      tally_add(&stage_k_major, stream->layout.k_major);
    if (stream->packed)
      continue;
    if (stream->loader != LOADER_TMA || !stream->gathered)
      tally_add(&k_major, stream->k_major);
    if (stream->side == SIDE_B || !plan->a_in_registers)
      tally_add(&described_k_major, stream->k_major);
    if (!is_quantized(plan, stream) && !plan_reorders(plan, stream))
      tally_add(&transposed, stream->repack_transposes);
    if (stream->loader == LOADER_TMA)
      continue;
    tally_add(&packed, is_packed(stream->type, stream->copy.load_elements));
    if (stream->loader == LOADER_DIRECT)
      continue;
    tally_add(&packed, is_packed(stream->stage_type, piece_elements(stream)));
    tally_add(&ldmatrix, stream->fragments.ldmatrix);
    tally_add(&overruns, thread_map_overruns(&stream->copy.load));
  }
  bind_lists(object, arena, plan);
  const Stream *a = &plan->streams[SIDE_A];
  return BIND(
      object, {"k_major_streams", bind_tally(k_major)},
      {"k_major_descriptors", bind_tally(described_k_major)},
      {"transposed_copies", bind_tally(transposed)}, {"k_major_stages", bind_tally(stage_k_major)},
      {"packed", bind_tally(packed)}, {"uses_ldmatrix", json_boolean(ldmatrix.yes)},
      {"maps_overrun", json_boolean(overruns.yes)},
      {"uses_tma", json_boolean(a->loader == LOADER_TMA)},
      {"uses_cp_async", json_boolean(a->loader == LOADER_CP_ASYNC)},
      {"rounds_fragments", json_boolean(a->fragments.rounds)}, {"second", bind_second(plan)});
}
