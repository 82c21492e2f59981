// Divides a wgmma kernel's tile among consumer warpgroups, and the register file among its warps.
#ifndef PLAN_WARPGROUPS_H
#define PLAN_WARPGROUPS_H

#include "launcher/descriptor.h"
#include "plan/planner.h"

// Takes or derives a warpgroup's shape. Sets the instruction, the threads, the registers and the
// width of the epilogue's subtiles.
bool plan_warpgroups(Planner *planner);
// Once shared memory is planned: fits a second block on the SM, if there is room. The stream's next
// kernel can then start up beside this one.
void warpgroups_admit_second_block(Plan *plan);

// The registers of a consumer that hold neither accumulators nor what the epilogue works with.
int warpgroups_spare_registers(const Plan *plan);
// Whether ptxas is likely to spill a consumer's registers in a fused epilogue. The kernel is right
// all the same, so this only keeps it out of the default set and of `tune`'s search.
bool warpgroups_may_spill(const Plan *plan);
// The instructions that multiply the same elements: three for tf32x3, and otherwise one.
int warpgroups_step_products(const Plan *plan);
// The time that an SM's tensor cores take for one k-tile of a part of the tile.
int warpgroups_multiply_cycles(const Plan *plan, Shape part);
// The time that shared memory takes to feed them a whole k-tile.
int warpgroups_read_cycles(const Plan *plan);
// What the launcher's estimate needs to know about them.
LauncherConsumers warpgroups_consumers(const Plan *plan);

#endif
