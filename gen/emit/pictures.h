// SVG pictures of a plan's parts. Each shows the top left corner of a large tile.
#ifndef EMIT_PICTURES_H
#define EMIT_PICTURES_H

#include "plan/plan.h"

enum { kNoThread = -1 };

// For each access of the map's corner, along the contiguous side first, the thread that makes it.
// `size` gives the most accesses to take on each side, and gets how many were taken.
int *picture_map_threads(Arena *arena, const ThreadMap *map, PitchCoord *size);

const char *picture_thread_map(Arena *arena, const ThreadMap *map);
// Which element of an operand's tile lies in which banks.
const char *picture_stage(Arena *arena, const Plan *plan, Side side);
// Which thread holds which element of D.
const char *picture_accumulators(Arena *arena, const Plan *plan);

#endif
