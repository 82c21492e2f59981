// What the launcher is told about an operation and a plan.
#ifndef PLAN_DESCRIPTOR_H
#define PLAN_DESCRIPTOR_H

#include "plan/plan.h"

LauncherOperation plan_launcher_operation(const Operation *operation);
// In the operation's terms.
LauncherKernel plan_launcher_kernel(const Plan *plan);
// Why a call could not run it in this variant, or null.
const char *plan_variant_fault(const Plan *plan, LauncherVariant variant);

#endif
