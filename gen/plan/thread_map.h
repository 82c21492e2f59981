// Which thread moves which part of a tile that is `contiguous` by `strided` in memory.
#ifndef PLAN_THREAD_MAP_H
#define PLAN_THREAD_MAP_H

typedef struct {
  int contiguous, strided;
} PitchCoord;

typedef struct {
  PitchCoord shape, iterations, delta;
  int elements_per_access;
  int threads_contiguous;
} ThreadMap;

// Deals the threads along a line of vectors and wraps to the next line. Where neither count divides
// the other, a line takes their common divisor of threads, so any tile is covered exactly once. The
// last strided iteration may run past the tile, and must then be masked.
ThreadMap thread_map_stripmined(PitchCoord shape, int threads, int elements_per_access);

int thread_map_accesses(const ThreadMap *map);
// Where one of a thread's accesses starts.
PitchCoord thread_map_position(const ThreadMap *map, int thread, int access);

#endif
