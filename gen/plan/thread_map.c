#include "plan/thread_map.h"

#include "base/numbers.h"

PRINTF_LIKE(2, 3) static bool refuse(ThreadMapFault *fault, const char *format, ...) {
  va_list values;
  va_start(values, format);
  vsnprintf(fault->text, sizeof fault->text, format, values);
  va_end(values);
  return false;
}

// Lays the threads along a line, one access each, and wraps to the next line. Where neither the
// threads nor a line's accesses divide the other, a line takes their greatest common divisor.
static void stripmine(ThreadMap *map) {
  const PitchCoord access = map->footprint;
  const int accesses = map->shape.contiguous / access.contiguous;
  const int along = greatest_common_divisor(map->threads, accesses), down = map->threads / along;
  map->digits[DIGIT_LANE_ALONG] = (ThreadDigit){along, {.contiguous = access.contiguous}};
  map->digits[DIGIT_LANE_DOWN] = (ThreadDigit){down, {.strided = access.strided}};
  map->delta = (PitchCoord){along * access.contiguous, down * access.strided};
  map->iterations =
      (PitchCoord){accesses / along, divide_up(map->shape.strided, map->delta.strided)};
}

static bool give_line_parts(ThreadMap *map, ThreadMapFault *fault) {
  const int elements = map->footprint.contiguous;
  const int part = map->shape.contiguous / map->threads; // of each line, for one thread
  if (map->shape.contiguous % (map->threads * elements) != 0)
    return refuse(fault, "%d threads with %d-element accesses cannot share a line of %d evenly",
                  map->threads, elements, map->shape.contiguous);
  map->digits[DIGIT_LANE_ALONG] = (ThreadDigit){map->threads, {.contiguous = part}};
  map->iterations = (PitchCoord){part / elements, map->shape.strided};
  map->delta = (PitchCoord){elements, 1};
  return true;
}

static bool give_lines(ThreadMap *map, ThreadMapFault *fault) {
  const int elements = map->footprint.contiguous, lines = map->shape.strided / map->threads;
  if (map->shape.strided % map->threads != 0)
    return refuse(fault, "%d threads cannot share %d lines evenly", map->threads,
                  map->shape.strided);
  map->digits[DIGIT_LANE_DOWN] = (ThreadDigit){map->threads, {.strided = lines}};
  map->iterations = (PitchCoord){map->shape.contiguous / elements, lines};
  map->delta = (PitchCoord){elements, 1};
  return true;
}

static void arrange_lanes(ThreadMap *map, PitchCoord patch) {
  const int elements = map->footprint.contiguous;
  map->digits[DIGIT_LANE_ALONG] = (ThreadDigit){patch.contiguous, {.contiguous = elements}};
  map->digits[DIGIT_LANE_DOWN] = (ThreadDigit){patch.strided, {.strided = 1}};
  map->delta = (PitchCoord){patch.contiguous * elements, patch.strided};
}

// Warps split the strided side as far as it divides, and then the contiguous one. Raked, each has
// a solid rectangle; striped, they take turns down the strided side.
static bool give_patches(ThreadMap *map, PitchCoord patch, ThreadMapFault *fault) {
  const int lanes = patch.contiguous * patch.strided;
  if (map->threads % lanes != 0)
    return refuse(fault, "%d threads are no whole number of %dx%d warps", map->threads,
                  patch.contiguous, patch.strided);
  arrange_lanes(map, patch);
  const PitchCoord span = map->delta, shape = map->shape;
  if (shape.contiguous % span.contiguous != 0 || shape.strided % span.strided != 0)
    return refuse(fault, "a warp covers %dx%d at a time, which does not divide %dx%d",
                  span.contiguous, span.strided, shape.contiguous, shape.strided);
  const PitchCoord patches = {shape.contiguous / span.contiguous, shape.strided / span.strided};
  const int warps = map->threads / lanes;
  const int down = greatest_common_divisor(warps, patches.strided), along = warps / down;
  if (patches.contiguous % along != 0)
    return refuse(fault, "%d warps cannot share %dx%d patches evenly", warps, patches.contiguous,
                  patches.strided);

  const bool striped = map->id == MAP_WARP_STRIPED;
  map->iterations = (PitchCoord){patches.contiguous / along, patches.strided / down};
  map->digits[DIGIT_WARP_ALONG] = (ThreadDigit){along, {.contiguous = shape.contiguous / along}};
  map->digits[DIGIT_WARP_DOWN] =
      (ThreadDigit){down, {.strided = striped ? span.strided : shape.strided / down}};
  map->delta.strided *= striped ? down : 1;
  return true;
}

bool thread_map_make(const ThreadMapRequest *request, ThreadMap *map, ThreadMapFault *fault) {
  const bool tiled = request->id == MAP_THREAD_TILE_2D;
  const PitchCoord shape = request->shape;
  const PitchCoord access = {request->elements_per_access, tiled ? kThreadTileSide : 1};
  *map = (ThreadMap){.id = request->id,
                     .threads = request->threads,
                     .shape = shape,
                     .footprint = access,
                     .digits = {{.count = 1}, {.count = 1}, {.count = 1}, {.count = 1}}};
  if (tiled && access.contiguous != kThreadTileSide)
    return refuse(fault, "its accesses are 4x4, so they are not %d wide", access.contiguous);
  if (shape.contiguous % access.contiguous != 0 || shape.strided % access.strided != 0)
    return refuse(fault, "accesses of %dx%d do not divide %dx%d", access.contiguous, access.strided,
                  shape.contiguous, shape.strided);
  if (request->id == MAP_THREAD_CONTIGUOUS)
    return give_line_parts(map, fault);
  if (request->id == MAP_THREAD_STRIDED)
    return give_lines(map, fault);
  if (thread_map_has_patch(request->id))
    return give_patches(map, request->patch, fault);
  stripmine(map);
  return true;
}

// Warps and iterations change sides, and the lanes are laid out afresh.
static bool transpose_warps(const ThreadMap *source, PitchCoord patch, ThreadMap *map,
                            ThreadMapFault *fault) {
  const ThreadDigit *digits = source->digits;
  const int lanes = digits[DIGIT_LANE_ALONG].count * digits[DIGIT_LANE_DOWN].count;
  if (!thread_map_has_patch(source->id))
    return refuse(fault, "its source must be warp_raked or warp_striped, not %s",
                  thread_map_name(source->id));
  if (patch.contiguous * patch.strided != lanes)
    return refuse(fault, "a warp of %dx%d does not have its source's %d lanes", patch.contiguous,
                  patch.strided, lanes);
  map->footprint = source->footprint;
  arrange_lanes(map, patch);
  const PitchCoord share = {map->delta.contiguous * map->iterations.contiguous,
                            map->delta.strided * map->iterations.strided};
  map->digits[DIGIT_WARP_ALONG].step = (PitchCoord){.strided = share.strided};
  map->digits[DIGIT_WARP_DOWN].step = (PitchCoord){.contiguous = share.contiguous};
  map->shape = (PitchCoord){share.contiguous * digits[DIGIT_WARP_DOWN].count,
                            share.strided * digits[DIGIT_WARP_ALONG].count};
  return true;
}

bool thread_map_transpose(ThreadMapId id, const ThreadMap *source, PitchCoord patch, ThreadMap *map,
                          ThreadMapFault *fault) {
  *map = (ThreadMap){.id = id,
                     .threads = source->threads,
                     .shape = pitch_swap(source->shape),
                     .footprint = pitch_swap(source->footprint),
                     .iterations = pitch_swap(source->iterations),
                     .delta = pitch_swap(source->delta)};
  for (int i = 0; i < DIGIT_COUNT; ++i)
    map->digits[i] = (ThreadDigit){source->digits[i].count, pitch_swap(source->digits[i].step)};
  if (id == MAP_TRANSPOSED_WARP)
    return transpose_warps(source, patch, map, fault);
  const bool tiled = source->id == MAP_THREAD_TILE_2D;
  return tiled == (id == MAP_TRANSPOSED_TILE_2D) ||
         refuse(fault, "the transpose of %s is %s", thread_map_name(source->id),
                thread_map_name(tiled ? MAP_TRANSPOSED_TILE_2D : MAP_TRANSPOSED_SIMT));
}

ThreadMapId thread_map_source(ThreadMapId id) {
  return id == MAP_TRANSPOSED_SIMT      ? MAP_STRIPMINED
         : id == MAP_TRANSPOSED_WARP    ? MAP_WARP_RAKED
         : id == MAP_TRANSPOSED_TILE_2D ? MAP_THREAD_TILE_2D
                                        : id;
}

bool thread_map_has_patch(ThreadMapId id) {
  return id == MAP_WARP_RAKED || id == MAP_WARP_STRIPED || id == MAP_TRANSPOSED_WARP;
}

const char *thread_map_name(ThreadMapId id) {
  return kKernelKeys[KEY_THREAD_MAP].keywords->words[id];
}

int thread_map_accesses(const ThreadMap *map) {
  return map->iterations.contiguous * map->iterations.strided;
}

bool thread_map_overruns(const ThreadMap *map) {
  const PitchCoord last = thread_map_position(map, map->threads - 1, thread_map_accesses(map) - 1);
  return last.contiguous >= map->shape.contiguous || last.strided >= map->shape.strided;
}

PitchCoord thread_map_position(const ThreadMap *map, int thread, int access) {
  PitchCoord at = {access % map->iterations.contiguous * map->delta.contiguous,
                   access / map->iterations.contiguous * map->delta.strided};
  for (const ThreadDigit *digit = map->digits; thread > 0 && digit < map->digits + DIGIT_COUNT;
       thread /= digit++->count) {
    at.contiguous += thread % digit->count * digit->step.contiguous;
    at.strided += thread % digit->count * digit->step.strided;
  }
  return at;
}
