// What the launcher is told about an operation and a plan.
#ifndef PLAN_DESCRIPTOR_H
#define PLAN_DESCRIPTOR_H

#include "plan/plan.h"

// The tensors that the config names all get the first of a catalog's own statuses, until the
// catalog numbers them with plan_own_faults.
LauncherOperation plan_launcher_operation(const Operation *operation);
// The three statuses of a tensor that has its own, from the first on.
LauncherFaults plan_own_faults(int first_status);
// In the operation's terms.
LauncherKernel plan_launcher_kernel(const Plan *plan);
// Why a call could not run it in this variant, or null.
const char *plan_variant_fault(const Plan *plan, LauncherVariant variant);

#endif
