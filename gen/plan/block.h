// The planning that SIMT, Volta and mma.sync share. In each, a block computes one tile, and all its
// warps both copy and multiply.
#ifndef PLAN_BLOCK_H
#define PLAN_BLOCK_H

#include "plan/planner.h"

enum { kMinBlockStages = 2, kMaxDerivedBlockStages = 4 };

// Completes a plan that has its tile, its instruction, and the order and swizzle of each stream's
// layout. `fmas_per_cycle` is an SM's rate with that instruction.
bool plan_block(Planner *planner, int fmas_per_cycle);

// Refuses a transposed thread map for a side whose stage keeps the order of global memory.
bool block_allows_maps(Planner *planner, const char *backend, const bool transposes[SIDE_COUNT]);

#endif
