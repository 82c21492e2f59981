// Plans how a wgmma kernel's results leave: D through TMA or through its threads, and the other
// matrices of a fused epilogue through buffers of their own.
#ifndef PLAN_SUBTILE_STORE_H
#define PLAN_SUBTILE_STORE_H

#include "plan/planner.h"

// Chooses the store, and sizes the epilogue's buffers.
bool plan_subtile_store(Planner *planner);
// Sizes the buffers of D, with so many for each store group.
void subtile_store_set_buffers(Plan *plan, int group_buffers);
// Once registers and splits are planned: decides how many subtiles wait for the next tile.
void subtile_store_defer(Plan *plan);

#endif
