// Runs kernels against the reference.
#ifndef VERIFY_VERIFY_H
#define VERIFY_VERIFY_H

#include "verify/trial.h"

typedef enum { VERDICT_RIGHT, VERDICT_WRONG, VERDICT_SKIPPED, VERDICT_OUTCOMES } Outcome;

typedef struct {
  Outcome outcome;
  int trials;         // how many passed
  const char *reason; // null if it is right
  Coverage coverage;  // of the trials that passed
} Verdict;

// Each of these checks one kernel, and stops at the first trial that fails.

// On sizes and placements derived from the kernel's tile, stages and cluster.
Verdict verify_edges(Device *device, int kernel);
// On dense matrices of one size, with integers and then with reals.
Verdict verify_size(Device *device, int kernel, Size size);
// On exactly the problem that is to be timed, with integers and then with reals.
Verdict verify_before_timing(const Pick *pick, Size size, bool integers_only);
Verdict verify_trials(Device *device, int kernel, const Trial *trials, int count);

// Changes a trial as little as needed for the kernel to serve it.
Trial trial_adapt(const Plan *plan, Trial trial);

#endif
