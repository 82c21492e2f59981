// Finds the smallest change that makes a refused kernel legal, by planning its neighbours.
#ifndef PLAN_SUGGEST_H
#define PLAN_SUGGEST_H

#include "plan/plan.h"

// Returns "key: value" for one change or "{key: value, ...}" to replace the whole entry. Either has
// been planned for each of `archs`.
const char *suggest_change(Arena *arena, const Operation *operation, const KernelRequest *request,
                           Choices archs, KernelKey blamed);

#endif
