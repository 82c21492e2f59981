// How a kernel applies its operands' scales. It adds up one block of K at a time without them, and
// adds those sums to its accumulators, times the scale of their row and that of their column.
#ifndef PLAN_SCALES_H
#define PLAN_SCALES_H

#include "plan/planner.h"

// How many rows of A, or columns of B, share a scale. 0 if that side has no scales.
int scales_block(const Plan *plan, Side side);
// How many of them are sure to share one, counting from any warp's corner.
int scales_group(const Plan *plan, Side side);
// The blocks of K that a k-tile touches.
int scales_k_blocks(const Plan *plan);

// Refuses a tile whose K would cut through a block, in a way that the main loop cannot follow.
bool scales_allow_tile(Planner *planner);
// The scales that a multiplying thread holds at a time.
int scales_thread_count(const Plan *plan);
// Room for the scales of every stage, as f32, with one for each group.
Region scales_region(const Plan *plan);

#endif
