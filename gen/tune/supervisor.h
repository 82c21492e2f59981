// Runs jobs in a child process, so that one that faults or hangs costs only itself. A GPU context
// does not survive either, and a process cannot make a new one.
#ifndef TUNE_SUPERVISOR_H
#define TUNE_SUPERVISOR_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
  JOB_PENDING, // time ran out first
  JOB_DONE,
  JOB_FAILED,
  JOB_FATAL, // it failed, and left its process unfit for more
  JOB_CRASHED,
  JOB_HUNG,
} JobState;

typedef struct {
  JobState state;
  char reason[400]; // unless it is done
} JobResult;

typedef struct {
  void *context;
  // In each child, before its first job. Anything but JOB_DONE ends the whole run.
  JobState (*start)(void *context, int first_job, JobResult *result);
  JobState (*work)(void *context, int job, JobResult *result);
  // Optional. In the parent, when more jobs have ended.
  void (*progress)(void *context, int ended);
  // A job hangs if it takes this long, and thirty times as long as any that was done.
  double patience_seconds;
  double deadline_seconds; // on clock_seconds
} Supervision;

// Zeroed memory that a child's writes survive in. Null on failure.
void *supervisor_share(size_t bytes);
void supervisor_unshare(void *memory, size_t bytes);

// `results` must be shared, and hold one more than `count`: the last is that of `start`. The caller
// must have no other threads, and must not have used the GPU itself.
void supervisor_run(const Supervision *supervision, int count, JobResult *results);

#endif
