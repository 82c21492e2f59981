// What groups, gathering and scattering ask of a kernel.
#ifndef PLAN_ROUTING_H
#define PLAN_ROUTING_H

#include "plan/planner.h"

// Whether a group can start in the middle of an operand's line, where only its elements are
// aligned.
bool routing_needs_elements(const Operation *product);

// Refuses the keys that no back end can combine with the routing. The back end must be chosen.
bool routing_allows_keys(Planner *planner);
// Refuses what wgmma cannot load.
bool routing_allows_wgmma(Planner *planner);

// A group's last tile is half empty on average. Whether a wgmma kernel leaves out the products of
// the warpgroups that have no rows in it, and those of the passes that have none.
bool routing_skips_warpgroups(const Plan *plan);
bool routing_skips_passes(const Plan *plan);

// The registers that a thread needs for the rows that it gathers of a stream.
int routing_index_registers(const Stream *stream);

#endif
