// The contents of a trial's `group_ends`, `a_rows` and `d_rows`, and what they mean.
#ifndef VERIFY_INDICES_H
#define VERIFY_INDICES_H

#include "verify/trial_case.h"

// Sets the problem's counts of the rows that indices pick from.
void indices_count_rows(const Operation *operation, const Trial *trial, Problem *problem);

// Fills one of the problem's arrays of indices. The same trial and `routing_seed` give the same
// ones.
bool indices_write(Device *device, const Operation *operation, const Trial *trial, int index,
                   const Problem *problem);

// The parts in which the reference checks an output of a routed problem: one for each group that
// has rows, or else one for all of it. Returns their number. Their `x_rows` are D's.
int indices_parts(Arena *arena, const Operation *operation, const Trial *trial, uint64_t seed,
                  const Problem *problem, CheckRouting **parts);

#endif
