#include "plan/thread_map.h"

#include "base/numbers.h"

ThreadMap thread_map_stripmined(PitchCoord shape, int threads, int elements_per_access) {
  const int vectors = shape.contiguous / elements_per_access;
  const int along = greatest_common_divisor(threads, vectors), down = threads / along;
  return (ThreadMap){.shape = shape,
                     .iterations = {vectors / along, divide_up(shape.strided, down)},
                     .delta = {along * elements_per_access, down},
                     .elements_per_access = elements_per_access,
                     .threads_contiguous = along};
}

int thread_map_accesses(const ThreadMap *map) {
  return map->iterations.contiguous * map->iterations.strided;
}

PitchCoord thread_map_position(const ThreadMap *map, int thread, int access) {
  return (PitchCoord){thread % map->threads_contiguous * map->elements_per_access +
                          access % map->iterations.contiguous * map->delta.contiguous,
                      thread / map->threads_contiguous +
                          access / map->iterations.contiguous * map->delta.strided};
}
