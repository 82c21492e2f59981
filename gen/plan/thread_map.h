// Which thread moves which part of a tile that is `contiguous` by `strided` in memory.
#ifndef PLAN_THREAD_MAP_H
#define PLAN_THREAD_MAP_H

#include "config/kernel_keys.h"
#include "plan/coordinates.h"

// A thread's number is read as four digits of mixed radix, the lowest first. Its first access lies
// at the sum of each digit times that digit's step.
enum { DIGIT_LANE_ALONG, DIGIT_LANE_DOWN, DIGIT_WARP_ALONG, DIGIT_WARP_DOWN, DIGIT_COUNT };

typedef struct {
  int count;
  PitchCoord step;
} ThreadDigit;

typedef struct {
  ThreadMapId id;
  int threads;
  PitchCoord shape;     // what the map covers
  PitchCoord footprint; // of one access
  PitchCoord iterations, delta;
  ThreadDigit digits[DIGIT_COUNT];
} ThreadMap;

typedef struct {
  ThreadMapId id;
  PitchCoord shape; // for a transposed map, its source's
  int threads, elements_per_access;
  PitchCoord patch; // the rectangle that a warp's lanes form, for a map that arranges them
} ThreadMapRequest;

enum { kThreadTileSide = 4 };

typedef struct {
  char text[160];
} ThreadMapFault;

// The six maps that load. A map that is made covers its shape exactly once, except that the last
// strided iteration of `stripmined` and `thread_tile_2d` may run past it and must then be masked.
bool thread_map_make(const ThreadMapRequest *request, ThreadMap *map, ThreadMapFault *fault);

// The three that store what `source` loaded. Only `transposed_warp` has a patch.
bool thread_map_transpose(ThreadMapId id, const ThreadMap *source, PitchCoord patch, ThreadMap *map,
                          ThreadMapFault *fault);

static inline bool thread_map_is_transposed(ThreadMapId id) { return id >= MAP_TRANSPOSED_SIMT; }
// The map that a transposed one takes as its source, unless told otherwise. Else the map itself.
ThreadMapId thread_map_source(ThreadMapId id);
bool thread_map_has_patch(ThreadMapId id);
const char *thread_map_name(ThreadMapId id);

int thread_map_accesses(const ThreadMap *map);
bool thread_map_overruns(const ThreadMap *map);
// Where one of a thread's accesses starts. They are numbered along the contiguous side first.
PitchCoord thread_map_position(const ThreadMap *map, int thread, int access);

#endif
