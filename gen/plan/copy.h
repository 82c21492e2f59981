// Chooses the thread map by which a block's threads copy a stream's tile into a stage.
#ifndef PLAN_COPY_H
#define PLAN_COPY_H

#include "plan/planner.h"

// Gives a stream the first map that covers its tile, with the widest accesses. It is quick, so that
// warp shapes can be compared by it.
bool copy_plan(Planner *planner, Stream *stream);
// Replaces that with the map that costs least in sectors and bank conflicts, and pads the layout.
// The loader stays as it is, and no more registers are needed than before.
void copy_refine(Planner *planner, Stream *stream);

// Whether cp.async can do the copy.
bool copy_can_be_async(const Stream *stream);
// The registers that hold a thread's share of a tile on its way.
int copy_registers(const Stream *stream);

#endif
