// What the rest of the generator needs to know of a sliced kernel, beyond its plan.
#ifndef PLAN_SLICED_H
#define PLAN_SLICED_H

#include "plan/plan.h"

// How many of its operands' elements a register holds when they are loaded as vectors. A k-tile of
// single elements is shorter by this factor.
int sliced_register_elements(const Plan *plan);

#endif
