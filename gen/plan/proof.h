// Checks a finished plan by enumeration, trusting none of the rules that produced it.
#ifndef PLAN_PROOF_H
#define PLAN_PROOF_H

#include "plan/plan.h"

// Null if the plan is sound, or else the first property that it breaks:
// - threads, registers, shared memory and the cluster fit the architecture;
// - the regions of shared memory are aligned, and those in use at the same time lie apart;
// - no choice contradicts another, or asks for what the back end lacks;
// - each element of each stream's tile is copied exactly once, to a place of its own in the stage;
// - each vector is aligned and stays contiguous after swizzling;
// - wgmma's descriptors lead to the places that TMA writes;
// - each output has exactly one owner, and a place of its own in each buffer that it passes.
const char *plan_prove(Arena *arena, const Plan *plan);

#endif
