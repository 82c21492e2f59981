#include "tune/measure.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "bench/timing.h"
#include "verify/verify.h"

enum { kFinalists = 8, kHeatRounds = 3, kFinalRaces = 2, kPatienceSeconds = 10 };
// The heats end in time for a final that takes this share of the whole.
static const double kFinalShare = 0.2;

// What the children tell the parent.
typedef struct {
  LauncherDevice device;
  bool missing;
  JobResult result;
} Finding;

typedef struct {
  CandidateTime final;
  double pace; // in its heat: its time over the pacer's
} Score;

typedef struct {
  const Measurement *measurement;
  double heats_end_seconds;
  Score *scores;      // shared
  JobResult *results; // shared: a heat for each candidate, the final, and the start
  // In a child.
  Runner runner;
  Gpu *gpu;
  Workload workload;
  Pick *picks;
  TimedGraph *entrants;
  int pacer; // the first right candidate. Clocks drift, so every other is timed beside it.
  double heat_seconds; // of the latest
} Host;

static JobState fail(JobResult *result, JobState state, const char *reason) {
  snprintf(result->reason, sizeof result->reason, "%s", reason);
  return state;
}

typedef struct {
  Runner *runner;
  Finding *finding;
} Search;

static JobState find(void *context, int first_job, JobResult *result) {
  const Search *search = context;
  const Gpu *gpu = gpu_find(search->runner);
  (void)first_job;
  search->finding->missing = search->runner->missing;
  if (!gpu)
    return fail(result, JOB_FAILED, search->runner->error);
  search->finding->device = gpu->device.limits;
  return JOB_DONE;
}

bool measure_find_device(Runner *runner, LauncherDevice *device) {
  Finding *finding = supervisor_share(sizeof *finding);
  if (!finding)
    return runner_fail(runner, "out of memory");
  supervisor_run(&(Supervision){.context = &(Search){runner, finding},
                                .start = find,
                                .deadline_seconds = INFINITY},
                 0, &finding->result);
  *device = finding->device;
  const bool ok =
      finding->result.state == JOB_DONE ||
      (finding->missing ? runner_lacks : runner_fail)(runner, "%s", finding->result.reason);
  supervisor_unshare(finding, sizeof *finding);
  return ok;
}

static bool enter(Host *host, int index) {
  TimedGraph *entrant = &host->entrants[index];
  entrant->contender = (Contender){pick_launch, &host->picks[index], 0, 0};
  return entrant->graph || graph_capture(&host->workload, entrant);
}

// A kernel that does not compile is left to fail its heat.
static JobState start(void *context, int first_job, JobResult *result) {
  Host *host = context;
  const Shortlist *list = host->measurement->list;
  Runner *runner = &host->runner;
  Cubins cubins;
  host->gpu = gpu_find(runner);
  if (!host->gpu ||
      (!gpu_compile(runner, &host->gpu->device.limits, &cubins) && !cubins.reference) ||
      !gpu_load(host->gpu, &cubins) ||
      !workload_open(&host->workload, host->gpu, list->catalog.kernels->plan.operation,
                     host->measurement->size))
    return fail(result, runner->missing ? JOB_FATAL : JOB_FAILED, runner->error);
  host->picks = ARENA_ARRAY(runner->arena, Pick, list->count);
  host->entrants = ARENA_ARRAY(runner->arena, TimedGraph, list->count);
  host->pacer = -1;
  for (int i = list->count - 1; i >= 0; --i) {
    host->picks[i] =
        (Pick){&host->gpu->device, list->candidates[i].kernel, list->candidates[i].variant};
    host->pacer = i < first_job && host->scores[i].pace > 0 ? i : host->pacer;
  }
  return JOB_DONE;
}

static JobState fail_on_gpu(Host *host, JobResult *result, const char *reason) {
  fail(result, JOB_FAILED, reason);
  Device *device = &host->gpu->device;
  return device->lost || !device->wait(device, 1) ? JOB_FATAL : JOB_FAILED;
}

// A kernel that went wrong in one variant is not trusted in another.
static bool has_failed(const Host *host, int kernel, int before_candidate) {
  for (int i = 0; i < before_candidate; ++i)
    if (host->measurement->list->candidates[i].kernel == kernel &&
        host->results[i].state > JOB_DONE)
      return true;
  return false;
}

static JobState run_heat(Host *host, int index, JobResult *result) {
  // The final checks its entrants again, which for some sizes takes longer than its share.
  const double start_seconds = clock_seconds();
  if (host->pacer >= 0 &&
      (start_seconds > host->heats_end_seconds ||
       start_seconds + 3 * kFinalists * host->heat_seconds > host->measurement->deadline_seconds))
    return JOB_DONE;
  Pick *pick = &host->picks[index];
  if (has_failed(host, pick->kernel, index))
    return JOB_DONE; // another fault would cost seconds, for a new process
  const LauncherStatus loaded = pick->device->residency[pick->kernel].status;
  LauncherChoice choice;
  if (loaded == LAUNCHER_ERROR_INVALID_KERNEL)
    return fail(result, JOB_FAILED, "it does not compile, or ptxas serialises its wgmma");
  if (pick_weigh(pick, workload_problem(&host->workload, 0), kTimedWorkspaceBytes, &choice) !=
      LAUNCHER_OK)
    return JOB_DONE; // the device holds fewer of its clusters than was guessed
  host->scores[index].final.variant = pick->variant = choice.way.variant;
  const Trial exact = {
      .size = host->measurement->size, .alpha = 1, .integers = true, .variant = pick->variant};
  const Verdict verdict = verify_trials(pick->device, pick->kernel, &exact, 1);
  if (verdict.outcome != VERDICT_RIGHT)
    return fail_on_gpu(host, result, verdict.reason);

  const int pacer = host->pacer < 0 ? index : host->pacer;
  TimedGraph *pair[] = {&host->entrants[index], &host->entrants[pacer]};
  if (!enter(host, index) || !enter(host, pacer) ||
      !graphs_time(&host->workload, pair, pacer == index ? 1 : 2, kHeatRounds))
    return fail_on_gpu(host, result, host->runner.error);
  host->pacer = pacer;
  host->heat_seconds = clock_seconds() - start_seconds;
  host->scores[index].pace = pair[0]->microseconds / pair[1]->microseconds;
  if (pacer != index)
    graph_destroy(&host->workload, pair[0]);
  return JOB_DONE;
}

// The pacer, and then the fastest of the heats that are also right on reals.
static JobState run_final(Host *host, JobResult *result) {
  const int count = host->measurement->list->count;
  bool *considered = ARENA_ARRAY(host->runner.arena, bool, count);
  TimedGraph *finalists[kFinalists];
  int entered = 0;
  for (int next = host->pacer; next >= 0 && entered < kFinalists;) {
    considered[next] = true;
    host->picks[next].variant = host->scores[next].final.variant;
    const Trial reals = {
        .size = host->measurement->size, .alpha = 1, .variant = host->picks[next].variant};
    const Verdict verdict = verify_trials(&host->gpu->device, host->picks[next].kernel, &reals, 1);
    if (verdict.outcome == VERDICT_RIGHT && enter(host, next)) {
      finalists[entered++] = &host->entrants[next];
    } else {
      host->results[next].state = fail(&host->results[next], JOB_FAILED,
                                       verdict.reason ? verdict.reason : host->runner.error);
      host->scores[next] = (Score){0};
    }
    next = -1;
    for (int i = 0; i < count; ++i)
      if (!considered[i] && host->scores[i].pace > 0 &&
          (next < 0 || host->scores[i].pace < host->scores[next].pace))
        next = i;
  }

  double means[kFinalists] = {0};
  for (int race = 0; race < kFinalRaces; ++race) {
    if (!graphs_time(&host->workload, finalists, entered, kMaxRounds))
      return fail(result, JOB_FATAL, host->runner.error);
    // At the power limit the clock jumps between levels, which a mean evens out and a median does
    // not.
    for (int i = 0; i < entered * kMaxRounds; ++i)
      means[i / kMaxRounds] +=
          finalists[i / kMaxRounds]->rounds[i % kMaxRounds] / (kFinalRaces * kMaxRounds);
  }
  for (int i = 0; i < entered; ++i)
    host->scores[finalists[i] - host->entrants].final.microseconds = means[i];
  return JOB_DONE;
}

static JobState work(void *context, int job, JobResult *result) {
  Host *host = context;
  return job < host->measurement->list->count ? run_heat(host, job, result)
                                              : run_final(host, result);
}

static void report_progress(void *context, int ended) {
  const Measurement *measurement = ((const Host *)context)->measurement;
  if (measurement->progress && ended > 0)
    measurement->progress(ended, measurement->list->count);
}

static const CandidateTime *judge(const Host *host, bool *out_of_time) {
  const Measurement *measurement = host->measurement;
  const Shortlist *list = measurement->list;
  Runner *runner = measurement->runner;
  CandidateTime *times = ARENA_ARRAY(runner->arena, CandidateTime, list->count);
  bool timed = false;
  for (int i = 0; i < list->count; ++i) {
    const int kernel = list->candidates[i].kernel;
    if (measurement->reject && host->results[i].state > JOB_DONE && !has_failed(host, kernel, i))
      measurement->reject(&list->catalog.kernels[kernel], host->results[i].reason);
    times[i] = has_failed(host, kernel, list->count) ? (CandidateTime){0} : host->scores[i].final;
    timed |= times[i].microseconds > 0;
  }
  const JobResult *final = &host->results[list->count], *started = final + 1;
  if (final->state == JOB_DONE && timed)
    return times;
  if (started->state > JOB_DONE)
    (started->state == JOB_FATAL ? runner_lacks : runner_fail)(runner, "%s", started->reason);
  else if (final->state > JOB_DONE)
    runner_fail(runner, "the final race failed: %s", final->reason);
  else
    runner_fail(runner,
                final->state == JOB_DONE ? "no candidate gave a right result" : "time ran out");
  *out_of_time = started->state <= JOB_DONE && final->state == JOB_PENDING;
  return NULL;
}

const CandidateTime *measure_candidates(const Measurement *measurement, bool *out_of_time) {
  const int count = measurement->list->count;
  const size_t score_bytes = (size_t)count * sizeof(Score),
               result_bytes = (size_t)(count + 2) * sizeof(JobResult);
  Host host = {.measurement = measurement,
               .heats_end_seconds = measurement->deadline_seconds -
                                    kFinalShare * (measurement->deadline_seconds - clock_seconds()),
               .scores = supervisor_share(score_bytes),
               .results = supervisor_share(result_bytes),
               .runner = *measurement->runner};
  host.runner.catalog = &measurement->list->catalog;
  const CandidateTime *times = NULL;
  if (host.scores && host.results) {
    supervisor_run(&(Supervision){&host, start, work, report_progress, kPatienceSeconds,
                                  measurement->deadline_seconds},
                   count + 1, host.results);
    times = judge(&host, out_of_time);
  } else {
    runner_fail(measurement->runner, "out of memory");
  }
  supervisor_unshare(host.scores, score_bytes);
  supervisor_unshare(host.results, result_bytes);
  return times;
}
