// Checks a finished plan by enumeration, trusting none of the rules that produced it.
#ifndef PLAN_PROOF_H
#define PLAN_PROOF_H

#include "plan/plan.h"

// Null if the plan is sound, or else the first property that it breaks:
// - threads, registers, shared memory and the cluster fit the architecture;
// - stages, D's buffers and barriers lie apart, inside shared memory;
// - each element of A's and B's tiles is copied exactly once, to a place of its own;
// - each vector is aligned and stays contiguous after swizzling;
// - wgmma's descriptors lead to the places that TMA writes;
// - each output has exactly one owner, and a place of its own in a panel.
const char *plan_prove(Arena *arena, const Plan *plan);

#endif
