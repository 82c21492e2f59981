// What reduced outputs, and `d: none`, mean for a kernel's plan.
#ifndef PLAN_REDUCTIONS_H
#define PLAN_REDUCTIONS_H

#include "plan/planner.h"

// Refuses the keys that cannot go with those.
bool reductions_allow_keys(Planner *planner);
// The store that the request asks for. Without a D, there is nothing to stage.
Store reductions_requested_store(const Planner *planner);

// The rectangle of a tile that one warp reduces by itself, or one thread if the kernel is sliced.
typedef struct {
  TileCoord extent;
  TileCoord
      lane_masks; // the lanes that have different rows, or different columns, differ in these bits
} Cell;

Cell reductions_cell(const Plan *plan);

#endif
