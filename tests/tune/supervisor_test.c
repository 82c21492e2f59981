#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "support.h"
#include "tune/supervisor.h"

// Each letter is a job, which is done (d), is skipped (s), fails (f), is fatal (x), crashes (c) or
// hangs (h). With a capital letter, that happens instead while a child starts on the job.
typedef struct {
  const char *jobs;
  int *starts; // how many children were started; in shared memory
} Script;

static JobState act(char letter) {
  if (letter == 'c')
    raise(SIGKILL);
  if (letter == 'h')
    pause();
  if (letter == 's')
    return JOB_SKIPPED;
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
  const char *states; // expected of each job and then of the start; `-` is pending
  int starts, tried;
  bool impatient, short_deadline;
} kScripts[] = {{.jobs = "dfd", .states = "dfdd", .starts = 1, .tried = 3},
                {.jobs = "dxdcd", .states = "dxdcdd", .starts = 3, .tried = 5},
                {.jobs = "dfssd", .states = "dfssdd", .starts = 1, .tried = 3},
                {.jobs = "dc", .states = "dcd", .starts = 1, .tried = 2},
                {.jobs = "hd", .states = "hdd", .starts = 2, .tried = 2, .impatient = true},
                {.jobs = "dhd", .states = "d--d", .starts = 1, .tried = 1, .short_deadline = true},
                {.jobs = "Fd", .states = "--f", .starts = 1},
                {.jobs = "cCd", .states = "c--c", .starts = 2, .tried = 1},
                {.jobs = "Hd", .states = "---", .starts = 1, .short_deadline = true}};

START_TEST(a_bad_job_costs_only_itself) {
  const int count = (int)strlen(kScripts[_i].jobs);
  JobResult *results = supervisor_share((size_t)(count + 1) * sizeof *results);
  enum { kShortSeconds = 2, kLongSeconds = 60 };
  Script script = {.jobs = kScripts[_i].jobs, .starts = supervisor_share(sizeof(int))};
  const Supervision supervision = {
      .context = &script,
      .start = start,
      .work = work,
      .patience_seconds = kScripts[_i].impatient ? kShortSeconds : kLongSeconds,
      .deadline_seconds =
          clock_seconds() + (kScripts[_i].short_deadline ? kShortSeconds : kLongSeconds)};
  supervisor_run(&supervision, count, results);
  char states[8] = {0};
  for (int i = 0; i <= count; ++i)
    states[i] = "-sdfxch"[results[i].state];
  ck_assert_str_eq(states, kScripts[_i].states);
  ck_assert_int_eq(*script.starts, kScripts[_i].starts);
  ck_assert_int_eq(supervisor_count_tried(results, count), kScripts[_i].tried);
}

void add_supervisor_tests(TCase *tests) {
  ADD_TABLE_TEST(tests, a_bad_job_costs_only_itself, kScripts);
}
