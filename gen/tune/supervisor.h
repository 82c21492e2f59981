// Runs jobs in a child process, and starts another child for the remaining jobs if one crashes or
// hangs. A process cannot use the GPU again after a kernel has faulted or hung in it.
#ifndef TUNE_SUPERVISOR_H
#define TUNE_SUPERVISOR_H

#include <stdbool.h>
#include <stddef.h>

// Every state after JOB_DONE is a failure.
typedef enum {
  JOB_PENDING, // time ran out first
  JOB_SKIPPED, // `work` saved the time for a later job
  JOB_DONE,
  JOB_FAILED,
  JOB_FATAL, // it failed, and its process cannot run further jobs
  JOB_CRASHED,
  JOB_HUNG,
} JobState;

typedef struct {
  JobState state;
  char reason[400]; // of a failure
} JobResult;

typedef struct {
  void *context;
  // Called in each child, before its first job. Anything but JOB_DONE ends the whole run.
  JobState (*start)(void *context, int first_job, JobResult *result);
  JobState (*work)(void *context, int job, JobResult *result);
  // Optional. Called in the parent, when more jobs have ended.
  void (*progress)(void *context);
  // A job counts as hung once it has taken this long, and also far longer than any earlier job.
  double patience_seconds;
  double deadline_seconds; // on clock_seconds
} Supervision;

// Zeroed memory that the parent and its children share. Null on failure.
void *supervisor_share(size_t bytes);
void supervisor_unshare(void *memory, size_t bytes);

// `results` must be in shared memory, and have `count` + 1 entries: the last is for `start`. The
// caller must have no other threads, and must not have used the GPU itself.
void supervisor_run(const Supervision *supervision, int count, JobResult *results);

// How many of these jobs ran, to success or to failure.
int supervisor_count_tried(const JobResult *results, int count);

#endif
