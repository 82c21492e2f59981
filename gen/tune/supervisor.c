#include "tune/supervisor.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"

enum { kStarting = -1 };   // in place of a job's number, while a child runs `start`
enum { kHangFactor = 30 }; // over the longest job so far

static const struct timespec kPollInterval = {.tv_nsec = 2000000};

void *supervisor_share(size_t bytes) {
  void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return memory == MAP_FAILED ? NULL : memory;
}

void supervisor_unshare(void *memory, size_t bytes) {
  if (memory)
    munmap(memory, bytes);
}

// The child's whole life. It keeps `current` at the job that it is doing, for the parent to watch.
static _Noreturn void serve(const Supervision *s, int first, int count, JobResult *results,
                            atomic_int *current) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  results[count].state = s->start(s->context, first, &results[count]);
  for (int job = first; job < count && results[count].state == JOB_DONE; ++job) {
    *current = job;
    results[job].state = s->work(s->context, job, &results[job]);
    if (results[job].state == JOB_FATAL)
      break;
  }
  _exit(0);
}

// Waits until the child ends, and kills it if it hangs or time runs out. Returns the state that its
// current job gets if that job has not finished.
static JobState watch(const Supervision *s, pid_t child, const atomic_int *current,
                      double *longest_seconds) {
  int job = kStarting;
  double since = clock_seconds();
  while (waitpid(child, NULL, WNOHANG) == 0) {
    const double now = clock_seconds();
    const int latest = *current;
    if (latest != job) {
      if (job != kStarting)
        *longest_seconds = fmax(*longest_seconds, now - since);
      if (s->progress)
        s->progress(s->context);
      job = latest;
      since = now;
    }
    const bool late = now > s->deadline_seconds;
    if (late || (job != kStarting &&
                 now - since > fmax(s->patience_seconds, kHangFactor * *longest_seconds))) {
      kill(child, SIGKILL);
      waitpid(child, NULL, 0);
      return late ? JOB_PENDING : JOB_HUNG;
    }
    nanosleep(&kPollInterval, NULL);
  }
  return JOB_CRASHED;
}

void supervisor_run(const Supervision *s, int count, JobResult *results) {
  atomic_int *current = supervisor_share(sizeof *current);
  JobResult *start = &results[count];
  double longest_seconds = 0;
  for (int next = 0; clock_seconds() < s->deadline_seconds;) {
    start->state = JOB_PENDING;
    if (current)
      *current = kStarting;
    const pid_t child = current ? fork() : -1;
    if (child == 0)
      serve(s, next, count, results, current);
    if (child < 0) {
      start->state = JOB_FAILED;
      snprintf(start->reason, sizeof start->reason, "cannot start a process: %s", strerror(errno));
      break;
    }
    const JobState cut_short = watch(s, child, current, &longest_seconds);
    JobResult *last = *current == kStarting ? start : &results[*current];
    if (last->state == JOB_PENDING && cut_short != JOB_PENDING) {
      last->state = cut_short;
      snprintf(last->reason, sizeof last->reason,
               cut_short == JOB_HUNG ? "it hangs" : "its process crashed");
    }
    next = *current + 1;
    if (last == start || next == count)
      break;
  }
  supervisor_unshare(current, sizeof *current);
}

int supervisor_count_tried(const JobResult *results, int count) {
  int tried = 0;
  for (int i = 0; i < count; ++i)
    tried += results[i].state >= JOB_DONE;
  return tried;
}
