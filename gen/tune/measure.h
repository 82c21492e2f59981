// Verifies and times a shortlist's candidates on the GPU, in child processes.
//
// First each candidate is screened: checked on integers, and timed briefly. The fastest few then go
// to a final, where they are checked on reals and timed at length.
#ifndef TUNE_MEASURE_H
#define TUNE_MEASURE_H

#include "cuda/runner.h"
#include "tune/candidates.h"
#include "tune/supervisor.h"

typedef struct {
  Runner *runner; // its catalog is not used
  const Shortlist *list;
  Size size;
  double deadline_seconds; // on clock_seconds
  // Optional. Called as candidates finish their screening.
  void (*progress)(int done, int total);
  // Optional. Called at the end, if only some were screened.
  void (*cut_short)(int done, int total);
  // Optional. Called at the end, once for each kernel that was wrong, faulted or hung.
  void (*reject)(const Kernel *kernel, const char *reason);
} Measurement;

typedef struct {
  LauncherVariant variant; // that it actually ran in
  double microseconds;     // 0 unless it was correct and reached the final
} CandidateTime;

// Describes the first GPU without starting the driver in this process.
bool measure_find_device(Runner *runner, LauncherDevice *device);

// Returns a time for each candidate. If none was timed, returns null and sets the runner's error.
const CandidateTime *measure_candidates(const Measurement *measurement, bool *out_of_time);

#endif
