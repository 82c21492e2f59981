// How a kernel computes the scales of D. A tile is one block wide, so the threads that hold a line
// of it can find its largest magnitude among themselves. The operation's D is row-major, so its
// blocks run along the lines of the product's D, swapped or not.
#ifndef PLAN_D_SCALES_H
#define PLAN_D_SCALES_H

#include "plan/planner.h"

// Refuses a tile that is not one block wide.
bool d_scales_allow_tile(Planner *planner);
// The bits of a lane's number in which the lanes that share a line differ.
int d_scales_lane_mask(const Plan *plan);
// The warps that share a line, and how far apart along it their first outputs are.
int d_scales_warps(const Plan *plan);
int d_scales_warp_span(const Plan *plan);
// Room for each of those warps' largest magnitude in every line. It is empty if one warp has all.
Region d_scales_region(const Plan *plan);

#endif
