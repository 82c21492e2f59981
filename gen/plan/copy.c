#include "plan/copy.h"

#include <limits.h>

#include "base/numbers.h"
#include "plan/accesses.h"
#include "plan/layout.h"
#include "plan/traffic.h"

static bool has_word_elements(const Stream *stream) {
  return stream_element_bytes(stream) >= kWordBytes;
}

// cp.async transposes a tile by copying each element on its own.
static bool copies_elements(const Plan *plan, const Stream *stream) {
  return plan->best_loader == LOADER_CP_ASYNC && stream_transposes(stream) &&
         has_word_elements(stream);
}

static int widest_load_elements(const Plan *plan, const Stream *stream) {
  if (copies_elements(plan, stream))
    return 1;
  return min_int(stream->align_elements, kMaxVectorBytes / stream_element_bytes(stream));
}

bool copy_can_be_async(const Stream *stream) {
  if (stream_transposes(stream))
    return has_word_elements(stream) && stream->copy.store.id != MAP_TRANSPOSED_WARP;
  return copy_load_bytes(stream) >= kWordBytes;
}

int copy_registers(const Stream *stream) {
  return copy_loads(&stream->copy) * divide_up(copy_load_bytes(stream), kWordBytes);
}

// The largest part of an access that lies together in the stage.
static OperandCoord choose_piece(const Stream *stream) {
  const StageLayout *layout = &stream->layout;
  const OperandCoord footprint = operand_coord(stream->k_major, stream->copy.load.footprint);
  const int widest = kMaxVectorBytes / stream_staged_bytes(stream);
  const int k = min_int(footprint.k, layout->k_major ? widest : layout->interleave);
  const bool whole_words = !layout->k_major && k == layout->interleave;
  return (OperandCoord){.mn = whole_words ? min_int(footprint.mn, widest / k) : 1, .k = k};
}

static bool try_map(const Plan *plan, Stream *stream, ThreadMapId id, int elements, int lanes_along,
                    ThreadMapFault *fault) {
  ThreadCopy *copy = &stream->copy;
  const ThreadMapRequest request = {
      .id = thread_map_source(id),
      .shape = stream_shape(plan, stream),
      .threads = plan->threads,
      .elements_per_access = elements,
      .patch = {.contiguous = lanes_along, .strided = kWarpThreads / lanes_along}};
  if (!thread_map_make(&request, &copy->load, fault))
    return false;
  copy->store = copy->load;
  if (!thread_map_is_transposed(id))
    id = id == MAP_THREAD_TILE_2D ? MAP_TRANSPOSED_TILE_2D : MAP_TRANSPOSED_SIMT;
  copy->load_elements = min_int(elements, widest_load_elements(plan, stream));
  copy->piece =
      copies_elements(plan, stream) ? (OperandCoord){.mn = 1, .k = 1} : choose_piece(stream);
  return !stream_transposes(stream) ||
         thread_map_transpose(id, &copy->load, pitch_swap(request.patch), &copy->store, fault);
}

// In elements. An access is as wide as a load may be. If loads are narrower than a word of the
// stage, several of them make one access, so that the store writes the whole word.
static int widest_access(const Plan *plan, const Stream *stream, ThreadMapId id) {
  if (thread_map_source(id) == MAP_THREAD_TILE_2D)
    return kThreadTileSide;
  // It exchanges whole accesses between lanes, which is a transposition only of single elements.
  if (id == MAP_TRANSPOSED_WARP)
    return 1;
  const int word = stream_transposes(stream) ? 1 : kWordBytes / stream_staged_bytes(stream);
  return max_int(widest_load_elements(plan, stream), word);
}

// One way to make a map. next_variant() goes through the widths of an access and, for each, the
// arrangements of a warp's lanes, both starting from the widest.
typedef struct {
  ThreadMapId id;
  int elements, lanes_along;
} Variant;

static Variant first_variant(const Plan *plan, const Stream *stream, ThreadMapId id) {
  return (Variant){
      .id = id, .elements = widest_access(plan, stream, id), .lanes_along = kWarpThreads};
}

static bool next_variant(Variant *variant) {
  if (thread_map_has_patch(variant->id) && (variant->lanes_along /= 2) > 0)
    return true;
  variant->lanes_along = kWarpThreads;
  return thread_map_source(variant->id) != MAP_THREAD_TILE_2D && (variant->elements /= 2) > 0;
}

// Takes the widest variant that covers the tile. If that would leave threads idle, it starts from
// narrower accesses, but none so narrow that cp.async could not copy it.
static bool take_widest(const Plan *plan, Stream *stream, ThreadMapId id, ThreadMapFault *fault) {
  const int tile_elements = stream->extent * plan->tile.k;
  const int least =
      plan->best_loader == LOADER_CP_ASYNC ? kWordBytes / stream_element_bytes(stream) : 1;
  Variant variant = first_variant(plan, stream, id);
  while (thread_map_source(id) != MAP_THREAD_TILE_2D && variant.elements > max_int(least, 1) &&
         tile_elements / variant.elements < plan->threads)
    variant.elements /= 2;
  do {
    if (try_map(plan, stream, id, variant.elements, variant.lanes_along, fault))
      return true;
  } while (next_variant(&variant));
  return false;
}

bool copy_plan(Planner *planner, Stream *stream) {
  const Plan *plan = planner->plan;
  const int given = planner_given_map(planner, stream->side);
  ThreadMapFault fault;
  if (given == kPartOmitted) {
    // Only a 4x4 block fills whole words of an interleaved stage.
    const bool wants_blocks = stream_transposes(stream) && stream->layout.interleave > 1;
    return (wants_blocks && take_widest(plan, stream, MAP_THREAD_TILE_2D, &fault)) ||
           take_widest(plan, stream, MAP_STRIPMINED, &fault);
  }
  if (take_widest(plan, stream, given, &fault))
    return true;
  const PitchCoord shape = stream_shape(plan, stream);
  return planner_refuse(planner, KEY_THREAD_MAP, "%s cannot cover %c's %dx%d tile exactly: %s",
                        thread_map_name(given), side_letter(stream->side), shape.contiguous,
                        shape.strided, fault.text);
}

// Finds the least padding that gives the fewest bank conflicts when lines are written. Returns the
// ways of those conflicts.
static int choose_padding(const Plan *plan, Stream *stream) {
  if (stream->layout.swizzle_bytes != 0)
    return traffic_first_write_ways(stream);
  const int step_bytes = max_int(stream->fragments.load_bytes, copy_store_bytes(stream));
  int best_pad = 0, best_ways = 0;
  for (int pad = 0; pad < kSharedRowBytes && best_ways != 1; pad += step_bytes) {
    layout_pad(plan, stream, pad);
    const int ways = traffic_first_write_ways(stream);
    if (best_ways == 0 || ways < best_ways) {
      best_pad = pad;
      best_ways = ways;
    }
  }
  layout_pad(plan, stream, best_pad);
  return best_ways;
}

// Pads the layout, and returns a warp's time in the load/store unit for one tile, in quarter
// cycles. The unit passes four sectors or one row of shared memory a cycle, and each instruction
// takes a cycle more.
static int pad_and_weigh(const Plan *plan, Stream *stream) {
  enum { kCycle = 4 };
  const int store_words = divide_up(copy_store_bytes(stream), kWordBytes);
  const int ways = choose_padding(plan, stream);
  return copy_loads(&stream->copy) * (kCycle + traffic_load(stream, 0).sectors) +
         copy_stores(&stream->copy) * (kCycle + kCycle * store_words * ways);
}

static bool can_replace(const Stream *old, const Stream *candidate) {
  return copy_registers(candidate) <= copy_registers(old) &&
         copy_can_be_async(candidate) == copy_can_be_async(old);
}

// Replaces `best` with the cheapest of one map's variants that keeps its loader and needs no more
// registers. Returns the cost.
static int refine_variant(const Plan *plan, Stream *best, ThreadMapId id) {
  const Stream first = *best;
  Stream candidate = first;
  int best_cost = pad_and_weigh(plan, best);
  Variant variant = first_variant(plan, best, id);
  do {
    ThreadMapFault fault;
    if (!try_map(plan, &candidate, id, variant.elements, variant.lanes_along, &fault) ||
        !can_replace(&first, &candidate))
      continue;
    const int cost = pad_and_weigh(plan, &candidate);
    if (cost < best_cost) {
      *best = candidate;
      best_cost = cost;
    }
  } while (next_variant(&variant));
  return best_cost;
}

// Each map is tried just as if it had been given, so that the resolved config gives the same
// kernel.
void copy_refine(Planner *planner, Stream *stream) {
  Plan *plan = planner->plan;
  const Stream first = *stream;
  const int given = planner_given_map(planner, stream->side);
  Setting *resolved = &plan->resolved.settings[KEY_THREAD_MAP];
  int best_cost = INT_MAX;
  for (int id = 0; id < MAP_COUNT; ++id) {
    Stream candidate = first;
    ThreadMapFault fault;
    if ((given == kPartOmitted ? thread_map_is_transposed(id) : id != given) ||
        !take_widest(plan, &candidate, id, &fault) || !can_replace(&first, &candidate))
      continue;
    const int cost = refine_variant(plan, &candidate, id);
    if (cost < best_cost) {
      *stream = candidate;
      best_cost = cost;
      resolved->part[stream->side] = id;
    }
  }
  resolved->given = true;
  resolved->part[2] = kPartOmitted;
}
