#include "plan/copy.h"

#include <limits.h>

#include "base/numbers.h"
#include "plan/layout.h"
#include "plan/traffic.h"

enum { kWordBytes = 4 };

static int footprint_elements(const ThreadMap *map) {
  return map->footprint.contiguous * map->footprint.strided;
}

static int thread_elements(const ThreadMap *map) {
  return thread_map_accesses(map) * footprint_elements(map);
}

int copy_loads(const ThreadCopy *copy) {
  return thread_elements(&copy->load) / copy->load_elements;
}

bool copy_load_at(const ThreadCopy *copy, int thread, int load, PitchCoord *at) {
  const ThreadMap *map = &copy->load;
  const int element = load * copy->load_elements, within = element % footprint_elements(map);
  *at = thread_map_position(map, thread, element / footprint_elements(map));
  at->contiguous += within % map->footprint.contiguous;
  at->strided += within / map->footprint.contiguous;
  return at->strided < map->shape.strided;
}

int copy_stores(const ThreadCopy *copy) {
  return thread_elements(&copy->load) / (copy->piece.mn * copy->piece.k);
}

bool copy_store_at(const OperandPlan *operand, int thread, int store, OperandCoord *at) {
  const ThreadCopy *copy = &operand->copy;
  const bool transposes = operand_transposes(operand), k_major = operand->k_major != transposes;
  const OperandCoord footprint = operand_coord(operand->k_major, copy->load.footprint);
  const int along = footprint.k / copy->piece.k, pieces = along * (footprint.mn / copy->piece.mn);
  // Stores go in the order of the loads, so a transposed map's iterations change places.
  const PitchCoord counts = copy->load.iterations;
  int access = store / pieces;
  if (transposes)
    access = access % counts.contiguous * counts.strided + access / counts.contiguous;
  *at = operand_coord(k_major, thread_map_position(&copy->store, thread, access));
  at->mn += store % pieces / along * copy->piece.mn;
  at->k += store % along * copy->piece.k;
  return pitch_coord(operand->k_major, *at).strided < copy->load.shape.strided;
}

int copy_loader_of(const ThreadCopy *copy, int thread) {
  if (copy->store.id != MAP_TRANSPOSED_WARP)
    return thread;
  const ThreadDigit *digits = copy->store.digits;
  const int lane = thread % kWarpThreads, along = digits[DIGIT_LANE_ALONG].count;
  return thread - lane + lane % along * digits[DIGIT_LANE_DOWN].count + lane / along;
}

// In elements.
static int widest_load(const Plan *plan) {
  return min_int(plan->align, kMaxVectorBytes / plan_input_bytes(plan));
}

static int load_bytes(const Plan *plan, const ThreadCopy *copy) {
  return copy->load_elements * plan_input_bytes(plan);
}

bool copy_can_be_async(const Plan *plan, const OperandPlan *operand) {
  return !operand_transposes(operand) && load_bytes(plan, &operand->copy) >= kWordBytes;
}

int copy_registers(const Plan *plan, const OperandPlan *operand) {
  return copy_loads(&operand->copy) * divide_up(load_bytes(plan, &operand->copy), kWordBytes);
}

// The largest part of an access that lies together in the stage.
static OperandCoord choose_piece(const OperandPlan *operand) {
  const StageLayout *layout = &operand->layout;
  const OperandCoord footprint = operand_coord(operand->k_major, operand->copy.load.footprint);
  const int widest = kMaxVectorBytes / layout->element_bytes;
  const int k = min_int(footprint.k, layout->k_major ? widest : layout->interleave);
  const bool whole_words = !layout->k_major && k == layout->interleave;
  return (OperandCoord){whole_words ? min_int(footprint.mn, widest / k) : 1, k};
}

static bool try_map(const Plan *plan, OperandPlan *operand, ThreadMapId id, int elements,
                    int lanes_along, ThreadMapFault *fault) {
  ThreadCopy *copy = &operand->copy;
  const ThreadMapRequest request = {thread_map_source(id),
                                    operand_shape(plan, operand),
                                    plan->threads,
                                    elements,
                                    {lanes_along, kWarpThreads / lanes_along}};
  if (!thread_map_make(&request, &copy->load, fault))
    return false;
  copy->store = copy->load;
  if (!thread_map_is_transposed(id))
    id = id == MAP_THREAD_TILE_2D ? MAP_TRANSPOSED_TILE_2D : MAP_TRANSPOSED_SIMT;
  copy->load_elements = min_int(elements, widest_load(plan));
  copy->piece = choose_piece(operand);
  return !operand_transposes(operand) ||
         thread_map_transpose(id, &copy->load, pitch_swap(request.patch), &copy->store, fault);
}

// As wide as a load may be, or else as wide as a word of the stage, which narrow loads then fill.
static int widest_access(const Plan *plan, const OperandPlan *operand, ThreadMapId id) {
  if (thread_map_source(id) == MAP_THREAD_TILE_2D)
    return kThreadTileSide;
  // It exchanges whole accesses between lanes, which is a transposition only of single elements.
  if (id == MAP_TRANSPOSED_WARP)
    return 1;
  const int word = operand_transposes(operand) ? 1 : kWordBytes / operand->layout.element_bytes;
  return max_int(widest_load(plan), word);
}

// Walks one map's widths, and for each its arrangements of lanes, both from the widest.
typedef struct {
  ThreadMapId id;
  int elements, lanes_along;
} Variant;

static Variant first_variant(const Plan *plan, const OperandPlan *operand, ThreadMapId id) {
  return (Variant){id, widest_access(plan, operand, id), kWarpThreads};
}

static bool next_variant(Variant *variant) {
  if (thread_map_has_patch(variant->id) && (variant->lanes_along /= 2) > 0)
    return true;
  variant->lanes_along = kWarpThreads;
  return thread_map_source(variant->id) != MAP_THREAD_TILE_2D && (variant->elements /= 2) > 0;
}

// Leaves threads idle only where narrower accesses would not help.
static bool take_widest(const Plan *plan, OperandPlan *operand, ThreadMapId id,
                        ThreadMapFault *fault) {
  const int tile_elements = operand->extent * plan->tile.k;
  const int least =
      plan->backend->loader == LOADER_CP_ASYNC ? kWordBytes / plan_input_bytes(plan) : 1;
  Variant variant = first_variant(plan, operand, id);
  while (thread_map_source(id) != MAP_THREAD_TILE_2D && variant.elements > max_int(least, 1) &&
         tile_elements / variant.elements < plan->threads)
    variant.elements /= 2;
  do {
    if (try_map(plan, operand, id, variant.elements, variant.lanes_along, fault))
      return true;
  } while (next_variant(&variant));
  return false;
}

bool copy_plan(Planner *planner, int index) {
  const Plan *plan = planner->plan;
  OperandPlan *operand = &planner->plan->operands[index];
  const int given = planner_given_map(planner, index);
  ThreadMapFault fault;
  if (given == kPartOmitted) {
    // Only a 4x4 block fills whole words of an interleaved stage.
    const bool wants_blocks = operand_transposes(operand) && operand->layout.interleave > 1;
    return (wants_blocks && take_widest(plan, operand, MAP_THREAD_TILE_2D, &fault)) ||
           take_widest(plan, operand, MAP_STRIPMINED, &fault);
  }
  if (take_widest(plan, operand, given, &fault))
    return true;
  const PitchCoord shape = operand_shape(plan, operand);
  return planner_refuse(planner, KEY_THREAD_MAP, "%s cannot cover %c's %dx%d tile exactly: %s",
                        thread_map_name(given), 'A' + index, shape.contiguous, shape.strided,
                        fault.text);
}

// Pads the lines just enough for the fewest conflicts when they are written, and returns those.
static int choose_padding(const Plan *plan, OperandPlan *operand) {
  if (operand->layout.swizzle_bytes != 0)
    return traffic_first_write_ways(operand);
  const OperandCoord piece = operand->copy.piece;
  const int step_bytes =
      max_int(operand->fragments.load_bytes, piece.mn * piece.k * operand->layout.element_bytes);
  int best_pad = 0, best_ways = 0;
  for (int pad = 0; pad < kSharedRowBytes && best_ways != 1; pad += step_bytes) {
    layout_pad(plan, operand, pad);
    const int ways = traffic_first_write_ways(operand);
    if (best_ways == 0 || ways < best_ways) {
      best_pad = pad;
      best_ways = ways;
    }
  }
  layout_pad(plan, operand, best_pad);
  return best_ways;
}

// A warp's time in the load and store unit for one tile, in quarter cycles: it passes four sectors
// or one row of shared memory a cycle, and each instruction takes a cycle more.
static int pad_and_weigh(const Plan *plan, OperandPlan *operand) {
  const ThreadCopy *copy = &operand->copy;
  const int piece_words =
      divide_up(copy->piece.mn * copy->piece.k * operand->layout.element_bytes, kWordBytes);
  const int ways = choose_padding(plan, operand);
  return copy_loads(copy) * (4 + traffic_load(plan, operand, 0).sectors) +
         copy_stores(copy) * (4 + 4 * piece_words * ways);
}

static bool can_replace(const Plan *plan, const OperandPlan *old, const OperandPlan *candidate) {
  return copy_registers(plan, candidate) <= copy_registers(plan, old) &&
         copy_can_be_async(plan, candidate) == copy_can_be_async(plan, old);
}

// Of one map's variants, takes the cheapest that needs nothing more than `best` does, and returns
// its cost.
static int refine_variant(const Plan *plan, OperandPlan *best, ThreadMapId id) {
  const OperandPlan first = *best;
  OperandPlan candidate = first;
  int best_cost = pad_and_weigh(plan, best);
  Variant variant = first_variant(plan, best, id);
  do {
    ThreadMapFault fault;
    if (!try_map(plan, &candidate, id, variant.elements, variant.lanes_along, &fault) ||
        !can_replace(plan, &first, &candidate))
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
void copy_refine(Planner *planner, int index) {
  Plan *plan = planner->plan;
  OperandPlan *best = &plan->operands[index];
  const OperandPlan first = *best;
  const int given = planner_given_map(planner, index);
  Setting *resolved = &plan->resolved.settings[KEY_THREAD_MAP];
  int best_cost = INT_MAX;
  for (int id = 0; id < MAP_COUNT; ++id) {
    OperandPlan candidate = first;
    ThreadMapFault fault;
    if ((given == kPartOmitted ? thread_map_is_transposed(id) : id != given) ||
        !take_widest(plan, &candidate, id, &fault) || !can_replace(plan, &first, &candidate))
      continue;
    const int cost = refine_variant(plan, &candidate, id);
    if (cost < best_cost) {
      *best = candidate;
      best_cost = cost;
      resolved->part[index] = id;
    }
  }
  resolved->given = true;
  resolved->part[2] = kPartOmitted;
}
