// What every planning step works with: the request, the plan so far, and a way to refuse.
#ifndef PLAN_PLANNER_H
#define PLAN_PLANNER_H

#include "plan/plan.h"

enum { kMaxReasonBytes = 320 };

typedef struct {
  KernelKey key; // the one that is most to blame
  char message[kMaxReasonBytes];
} Reason;

typedef struct {
  Reason cause;
  // With no `mma` given, why the next faster back end could not serve, whether or not the chosen
  // one is legal. It is empty where the architecture and types have none faster.
  Reason fallback;
  MmaId mma; // the chosen one
} Refusal;

struct Planner {
  const KernelRequest *request;
  Plan *plan;
  Refusal *refusal;
};

// Records the cause, and returns false.
bool planner_refuse(Planner *planner, KernelKey key, const char *format, ...) PRINTF_LIKE(3, 4);
// Takes the given warp shape, if it tiles the block's.
bool planner_take_warp(Planner *planner);
void planner_set_warp(Planner *planner, int m, int n);
// Refuses a given cluster of more than one block.
bool planner_allows_no_cluster(Planner *planner);
// The thread map that was asked for one side's streams, or kPartOmitted.
int planner_given_map(const Planner *planner, Side side);

#endif
