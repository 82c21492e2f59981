// How a block's threads copy an operand into a stage: choosing the thread map, and the
// instructions that follow from it.
#ifndef PLAN_COPY_H
#define PLAN_COPY_H

#include "plan/plan.h"

// Gives an operand the first map that covers its tile, with the widest accesses. It is quick, so
// that warp shapes can be compared by it.
bool copy_plan(Planner *planner, int index);
// Replaces that with the map that costs least in sectors and bank conflicts, and pads the layout.
// The loader stays as it is, and no more registers are needed than before.
void copy_refine(Planner *planner, int index);

// Whether cp.async can do it.
bool copy_can_be_async(const Plan *plan, const OperandPlan *operand);
// The registers that hold a thread's share of a tile on its way.
int copy_registers(const Plan *plan, const OperandPlan *operand);

// A thread's instructions for one tile. Each function gives where one starts, and returns false if
// it lies past the tile and is masked.
int copy_loads(const ThreadCopy *copy);
bool copy_load_at(const ThreadCopy *copy, int thread, int load, PitchCoord *at);
int copy_stores(const ThreadCopy *copy);
bool copy_store_at(const OperandPlan *operand, int thread, int store, OperandCoord *at);

// The thread that loaded what `thread` stores.
int copy_loader_of(const ThreadCopy *copy, int thread);

#endif
