// How a kernel divides K among blocks, and where their sums meet.
#ifndef PLAN_SPLIT_H
#define PLAN_SPLIT_H

#include "plan/planner.h"

enum { kMaxSplits = 1024 };

// Whether the request divides K at all. A back end must then leave room for it.
bool split_is_requested(const KernelRequest *request);
// Sets the plan's split, once its stages and store are planned.
bool plan_split(Planner *planner);

// In a cluster, the warps that store a part of D together also receive its sums together.
static inline int split_group_warps(const Plan *plan) {
  return plan->store == STORE_DIRECT ? 1 : plan->subtile_store.group_warps;
}

#endif
