// Turns what a config asks of one kernel into a plan, or refuses.
#ifndef PLAN_DERIVE_H
#define PLAN_DERIVE_H

#include "plan/planner.h"

// Derives what the request leaves out. Never changes what it gives. Allocates nothing.
bool plan_kernel(const Operation *operation, const KernelRequest *request, Plan *plan,
                 Refusal *refusal);
// The back end that a request with no `mma` gets.
MmaId plan_derive_mma(const Operation *operation, const KernelRequest *request, Refusal *refusal);
// How much of K one step of a back end multiplies.
int plan_step_k(const Operation *operation, MmaId mma);

#endif
