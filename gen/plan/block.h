// The planning that SIMT, Volta and mma.sync share. In each, a block computes one tile, and all its
// warps both copy and multiply.
#ifndef PLAN_BLOCK_H
#define PLAN_BLOCK_H

#include "plan/plan.h"

// Takes a plan with its tile, its instruction, and the order, element and swizzle of its layouts.
// `fmas_per_cycle` is an SM's rate with that instruction.
bool plan_block(Planner *planner, int fmas_per_cycle);

// Refuses a transposed thread map for an operand that the stage holds in the order it came in.
bool block_allows_maps(Planner *planner, const char *backend, const bool transposes[2]);

// The corner of a thread's warp in the tile. Warps go down M first.
TileCoord block_warp_corner(const Plan *plan, int thread);
// Where one of a thread's loads from a stage starts. They are numbered through all the steps.
OperandCoord block_fragment_at(const Plan *plan, int operand, int thread, int load);
int block_fragment_loads(const Plan *plan, int operand);

#endif
