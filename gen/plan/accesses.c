#include "plan/accesses.h"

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
  const int element = load * copy->load_elements;
  const int within = element % footprint_elements(map);
  *at = thread_map_position(map, thread, element / footprint_elements(map));
  at->contiguous += within % map->footprint.contiguous;
  at->strided += within / map->footprint.contiguous;
  return at->strided < map->shape.strided;
}

int copy_stores(const ThreadCopy *copy) {
  return thread_elements(&copy->load) / (copy->piece.mn * copy->piece.k);
}

bool copy_store_at(const Stream *stream, int thread, int store, OperandCoord *at) {
  const ThreadCopy *copy = &stream->copy;
  const bool transposes = stream_transposes(stream);
  const OperandCoord footprint = operand_coord(stream->k_major, copy->load.footprint);
  const int pieces_along_k = footprint.k / copy->piece.k;
  const int pieces = pieces_along_k * (footprint.mn / copy->piece.mn); // of one access
  // Stores go in the order of the loads, so a transposed map's iterations change places.
  const PitchCoord counts = copy->load.iterations;
  int access = store / pieces;
  if (transposes)
    access = access % counts.contiguous * counts.strided + access / counts.contiguous;
  *at = operand_coord(stream->k_major != transposes,
                      thread_map_position(&copy->store, thread, access));
  at->mn += store % pieces / pieces_along_k * copy->piece.mn;
  at->k += store % pieces_along_k * copy->piece.k;
  return pitch_coord(stream->k_major, *at).strided < copy->load.shape.strided;
}

int copy_loader_of(const ThreadCopy *copy, int thread) {
  if (copy->store.id != MAP_TRANSPOSED_WARP)
    return thread;
  const ThreadDigit *digits = copy->store.digits;
  const int lane = thread % kWarpThreads;
  const int along = digits[DIGIT_LANE_ALONG].count;
  return thread - lane + lane % along * digits[DIGIT_LANE_DOWN].count + lane / along;
}

int copy_load_bytes(const Stream *stream) {
  return stream->copy.load_elements * stream_element_bytes(stream);
}

int copy_store_bytes(const Stream *stream) {
  return stream->copy.piece.mn * stream->copy.piece.k * stream_staged_bytes(stream);
}

int fragment_loads(const Plan *plan, const Stream *stream) {
  return plan_warp_steps(plan) * stream->fragments.loads;
}

// The threads of the warps that have the same slice of each k-tile.
static int slice_threads(const Plan *plan) {
  return plan->tile.m / plan->warp.m * (plan->tile.n / plan->warp.n) * kWarpThreads;
}

OperandCoord fragment_load_at(const Plan *plan, const Stream *stream, int thread, int load) {
  const int step_loads = stream->fragments.loads;
  const TileCoord corner = warp_corner(plan, thread);
  const int first_k = thread / slice_threads(plan) * plan->warp.k;
  const OperandCoord at =
      plan->backend->fragment(plan, stream, thread % kWarpThreads, load % step_loads);
  return (OperandCoord){.mn = at.mn + (stream->side == SIDE_A ? corner.row : corner.column),
                        .k = first_k + at.k + load / step_loads * plan->step_k};
}

TileCoord warp_corner(const Plan *plan, int thread) {
  const int warp = thread % slice_threads(plan) / kWarpThreads;
  const int warps_m = plan->tile.m / plan->warp.m;
  return (TileCoord){.row = warp % warps_m * plan->warp.m, .column = warp / warps_m * plan->warp.n};
}
