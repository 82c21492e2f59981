// Verifies and times a shortlist on the GPU, in child processes.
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
  // Optional: as candidates end, and then for each that is wrong, faults or hangs.
  void (*progress)(int done, int total);
  void (*reject)(const Kernel *kernel, const char *reason);
} Measurement;

typedef struct {
  LauncherVariant variant; // as it ran
  double microseconds;     // 0 unless it was right, and reached the final
} CandidateTime;

// Describes the first GPU without starting the driver in this process.
bool measure_find_device(Runner *runner, LauncherDevice *device);

// Gives each candidate's standing, or null with the runner's error if none was timed.
const CandidateTime *measure_candidates(const Measurement *measurement, bool *out_of_time);

#endif
