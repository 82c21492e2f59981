#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "support.h"
#include "tune/supervisor.h"

// A job for each letter: it is done, fails, is fatal, crashes or hangs. A capital is for the start.
typedef struct {
  const char *jobs;
  int *starts; // shared
} Script;

static JobState act(char letter) {
  if (letter == 'c')
    raise(SIGKILL);
  if (letter == 'h')
    pause();
  return letter == 'd' ? JOB_DONE : letter == 'f' ? JOB_FAILED : JOB_FATAL;
}

static JobState start(void *context, int first_job, JobResult *result) {
  const Script *script = context;
  (void)result;
  ++*script->starts;
  const char letter = script->jobs[first_job];
  return letter < 'a' ? act((char)(letter - 'A' + 'a')) : JOB_DONE;
}

static JobState work(void *context, int job, JobResult *result) {
  (void)result;
  return act(((const Script *)context)->jobs[job]);
}

static const struct {
  const char *jobs;
  double patience_seconds, seconds;
  const char *states; // the start's last; `-` is pending
  int starts;
} kScripts[] = {{"dfd", 60, 60, "dfdd", 1}, {"dxdcd", 60, 60, "dxdcdd", 3},
                {"dc", 60, 60, "dcd", 1},   {"hd", 2, 60, "hdd", 2},
                {"dhd", 60, 2, "d--d", 1},  {"Fd", 60, 60, "--f", 1},
                {"cCd", 60, 60, "c--c", 2}, {"Hd", 60, 2, "---", 1}};

START_TEST(a_bad_job_costs_only_itself) {
  const int count = (int)strlen(kScripts[_i].jobs);
  JobResult *results = supervisor_share((size_t)(count + 1) * sizeof *results);
  Script script = {kScripts[_i].jobs, supervisor_share(sizeof(int))};
  supervisor_run(&(Supervision){&script, start, work, NULL, kScripts[_i].patience_seconds,
                                clock_seconds() + kScripts[_i].seconds},
                 count, results);
  char states[8] = {0};
  for (int i = 0; i <= count; ++i)
    states[i] = "-dfxch"[results[i].state];
  ck_assert_str_eq(states, kScripts[_i].states);
  ck_assert_int_eq(*script.starts, kScripts[_i].starts);
}

void add_supervisor_tests(TCase *tests) {
  ADD_TABLE_TEST(tests, a_bad_job_costs_only_itself, kScripts);
}
