// What `batch_invariant` asks of a kernel: that it does for each row what every other kernel of the
// operation does on that architecture, operation for operation.
#ifndef PLAN_INVARIANCE_H
#define PLAN_INVARIANCE_H

#include "plan/planner.h"

// Refuses the keys with which a kernel cuts K into parts, or takes it out of order.
bool invariance_allows_keys(Planner *planner);
// Refuses a complete plan that rounds otherwise than `model`, the one that has no key but `arch`.
bool invariance_agrees(Planner *planner, const Plan *model);

#endif
