#include "tune/measure.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "bench/timing.h"
#include "verify/verify.h"

enum { kFinalists = 8, kScreeningRounds = 3, kFinalRepeats = 2, kPatienceSeconds = 10 };
// Screening stops early enough to leave this share of the time for the final.
static const double kFinalShare = 0.2;
// A finalist takes up to this many times as long as its screening did.
enum { kScreeningsPerFinalist = 3 };

typedef struct {
  CandidateTime final;
  double relative_time; // in its screening, as a multiple of the anchor's; 0 if it has none
} Score;

// The supervisor's jobs are the screening of each candidate, and then the final.
typedef struct {
  const Measurement *measurement;
  double screening_deadline_seconds;
  int tried; // candidates, as last reported
  // In memory that the parent shares with its children.
  Score *scores;      // one for each candidate
  JobResult *results; // one for each job, and a last one for starting a child

  // The rest is used only in a child.
  Runner runner;
  Gpu *gpu;
  Timer timer;
  Workload workload;
  Pick *picks;
  TimedGraph *graphs;
  // The first correct candidate, or -1. The GPU's clock drifts, so each other one is timed beside
  // it.
  int anchor;
  double screening_seconds; // of the latest candidate
} Measurer;

static JobState fail(JobResult *result, JobState state, const char *reason) {
  snprintf(result->reason, sizeof result->reason, "%s", reason);
  return state;
}

// In shared memory, where the child that looks for the GPU leaves its answer.
typedef struct {
  Runner *runner;
  LauncherDevice device;
  bool missing;
  JobResult result;
} DeviceQuery;

static JobState query_device(void *context, int first_job, JobResult *result) {
  DeviceQuery *query = context;
  const Gpu *gpu = gpu_find(query->runner);
  (void)first_job;
  query->missing = query->runner->missing;
  if (!gpu)
    return fail(result, JOB_FAILED, query->runner->error);
  query->device = gpu->device.limits;
  return JOB_DONE;
}

bool measure_find_device(Runner *runner, LauncherDevice *device) {
  DeviceQuery *query = supervisor_share(sizeof *query);
  if (!query)
    return runner_fail(runner, "out of memory");
  query->runner = runner;
  const Supervision supervision = {
      .context = query, .start = query_device, .deadline_seconds = INFINITY};
  supervisor_run(&supervision, /*count=*/0, &query->result);
  *device = query->device;
  const bool ok = query->result.state == JOB_DONE ||
                  (query->missing ? runner_lacks : runner_fail)(runner, "%s", query->result.reason);
  supervisor_unshare(query, sizeof *query);
  return ok;
}

static bool capture_once(Measurer *measurer, int index) {
  TimedGraph *graph = &measurer->graphs[index];
  graph->implementation =
      (Implementation){.launch = pick_launch, .context = &measurer->picks[index]};
  graph->spacing = SPACING_BETWEEN;
  return graph->executable || graph_capture(&measurer->workload, graph);
}

// A kernel that does not compile fails later, in its screening, so that the others can go on.
static JobState start(void *context, int first_job, JobResult *result) {
  Measurer *measurer = context;
  const Shortlist *list = measurer->measurement->list;
  Runner *runner = &measurer->runner;
  Cubins cubins;
  measurer->gpu = gpu_find(runner);
  if (!measurer->gpu ||
      (!gpu_compile(runner, &measurer->gpu->device.limits, &cubins) && !cubins.reference) ||
      !gpu_load(measurer->gpu, &cubins) ||
      !timer_open(&measurer->timer, measurer->gpu, /*quick=*/false) ||
      !workload_open(&measurer->workload, &measurer->timer, list->catalog.kernels->plan.operation,
                     measurer->measurement->size))
    return fail(result, runner->missing ? JOB_FATAL : JOB_FAILED, runner->error);
  measurer->picks = ARENA_ARRAY(runner->arena, Pick, list->count);
  measurer->graphs = ARENA_ARRAY(runner->arena, TimedGraph, list->count);
  measurer->anchor = -1;
  for (int i = 0; i < list->count; ++i) {
    const Candidate *candidate = &list->candidates[i];
    measurer->picks[i] = (Pick){.device = &measurer->gpu->device,
                                .kernel = candidate->kernel,
                                .variant = candidate->variant};
    // A child that replaces a dead one keeps the same anchor.
    if (measurer->anchor < 0 && i < first_job && measurer->scores[i].relative_time > 0)
      measurer->anchor = i;
  }
  return JOB_DONE;
}

// The failure is fatal to this child if the GPU has faulted, or is still busy after a short wait.
static JobState fail_on_gpu(Measurer *measurer, JobResult *result, const char *reason) {
  fail(result, JOB_FAILED, reason);
  Device *device = &measurer->gpu->device;
  return device->lost || !device->wait(device, /*seconds=*/1) ? JOB_FATAL : JOB_FAILED;
}

// A kernel that went wrong in one variant is not trusted in another.
static bool has_failed(const Measurer *measurer, int kernel, int before_candidate) {
  for (int i = 0; i < before_candidate; ++i)
    if (measurer->measurement->list->candidates[i].kernel == kernel &&
        measurer->results[i].state > JOB_DONE)
      return true;
  return false;
}

// At large sizes, checking the finalists takes longer than the final's share of the time. So
// screening also stops when the time left is only what the latest screening predicts for them.
static bool must_start_final(const Measurer *measurer, double now_seconds) {
  const double final_seconds = kScreeningsPerFinalist * kFinalists * measurer->screening_seconds;
  return measurer->anchor >= 0 &&
         (now_seconds > measurer->screening_deadline_seconds ||
          now_seconds + final_seconds > measurer->measurement->deadline_seconds);
}

// A candidate that is ruled out without running is done, and has no score.
static JobState screen_candidate(Measurer *measurer, int index, JobResult *result) {
  const double start_seconds = clock_seconds();
  if (must_start_final(measurer, start_seconds))
    return JOB_SKIPPED;
  Pick *pick = &measurer->picks[index];
  if (has_failed(measurer, pick->kernel, index))
    return JOB_DONE; // another fault would mean starting another child, which takes seconds
  const LauncherStatus loaded = pick->device->residency[pick->kernel].status;
  LauncherChoice choice;
  if (loaded == LAUNCHER_ERROR_INVALID_KERNEL)
    return fail(result, JOB_FAILED, "it does not compile, or ptxas serialises its wgmma");
  if (pick_weigh(pick, workload_problem(&measurer->workload, 0), measurer->workload.workspace_bytes,
                 &choice) != LAUNCHER_OK)
    return JOB_DONE; // the device holds fewer of its clusters than was guessed
  measurer->scores[index].final.variant = pick->variant = choice.partition.variant;
  const Trial exact = {
      .size = measurer->measurement->size, .alpha = 1, .integers = true, .variant = pick->variant};
  const Verdict verdict = verify_trials(pick->device, pick->kernel, &exact, 1);
  if (verdict.outcome != VERDICT_RIGHT)
    return fail_on_gpu(measurer, result, verdict.reason);

  const int anchor = measurer->anchor < 0 ? index : measurer->anchor;
  TimedGraph *pair[] = {&measurer->graphs[index], &measurer->graphs[anchor]};
  if (!capture_once(measurer, index) || !capture_once(measurer, anchor) ||
      !graphs_time(&measurer->workload, pair, anchor == index ? 1 : 2, kScreeningRounds))
    return fail_on_gpu(measurer, result, measurer->runner.error);
  measurer->anchor = anchor;
  measurer->screening_seconds = clock_seconds() - start_seconds;
  measurer->scores[index].relative_time = pair[0]->microseconds / pair[1]->microseconds;
  if (anchor != index)
    graph_destroy(&measurer->workload, pair[0]);
  return JOB_DONE;
}

// The screened candidate with the least time that is not yet `considered`, or -1.
static int next_fastest(const Measurer *measurer, const bool *considered) {
  const Score *scores = measurer->scores;
  int next = -1;
  for (int i = 0; i < measurer->measurement->list->count; ++i)
    if (!considered[i] && scores[i].relative_time > 0 &&
        (next < 0 || scores[i].relative_time < scores[next].relative_time))
      next = i;
  return next;
}

// Checks a candidate on reals and captures its graph. If either fails, it loses its score.
static bool admit_finalist(Measurer *measurer, int index) {
  Pick *pick = &measurer->picks[index];
  pick->variant = measurer->scores[index].final.variant;
  const Trial reals = {.size = measurer->measurement->size, .alpha = 1, .variant = pick->variant};
  const Verdict verdict = verify_trials(pick->device, pick->kernel, &reals, 1);
  if (verdict.outcome == VERDICT_RIGHT && capture_once(measurer, index))
    return true;
  JobResult *result = &measurer->results[index];
  result->state =
      fail(result, JOB_FAILED, verdict.reason ? verdict.reason : measurer->runner.error);
  measurer->scores[index] = (Score){0};
  return false;
}

// The finalists are the anchor and the fastest of the others.
static JobState run_final(Measurer *measurer, JobResult *result) {
  bool *considered = ARENA_ARRAY(measurer->runner.arena, bool, measurer->measurement->list->count);
  TimedGraph *finalists[kFinalists];
  int count = 0;
  for (int next = measurer->anchor; next >= 0 && count < kFinalists;
       next = next_fastest(measurer, considered)) {
    considered[next] = true;
    if (admit_finalist(measurer, next))
      finalists[count++] = &measurer->graphs[next];
  }

  // At the power limit the clock jumps between levels. A mean evens that out, and a median does
  // not.
  double means[kFinalists] = {0};
  for (int repeat = 0; repeat < kFinalRepeats; ++repeat) {
    if (!graphs_time(&measurer->workload, finalists, count, kMaxRounds))
      return fail(result, JOB_FATAL, measurer->runner.error);
    for (int i = 0; i < count; ++i)
      for (int round = 0; round < kMaxRounds; ++round)
        means[i] += finalists[i]->round_microseconds[round] / (kFinalRepeats * kMaxRounds);
  }
  for (int i = 0; i < count; ++i)
    measurer->scores[finalists[i] - measurer->graphs].final.microseconds = means[i];
  return JOB_DONE;
}

static JobState work(void *context, int job, JobResult *result) {
  Measurer *measurer = context;
  return job < measurer->measurement->list->count ? screen_candidate(measurer, job, result)
                                                  : run_final(measurer, result);
}

static void report_progress(void *context) {
  Measurer *measurer = context;
  const Measurement *measurement = measurer->measurement;
  const int tried = supervisor_count_tried(measurer->results, measurement->list->count);
  if (measurement->progress && tried > measurer->tried)
    measurement->progress(tried, measurement->list->count);
  measurer->tried = tried;
}

static const CandidateTime *collect_times(const Measurer *measurer, bool *out_of_time) {
  const Measurement *measurement = measurer->measurement;
  const Shortlist *list = measurement->list;
  Runner *runner = measurement->runner;
  CandidateTime *times = ARENA_ARRAY(runner->arena, CandidateTime, list->count);
  bool timed = false;
  for (int i = 0; i < list->count; ++i) {
    const int kernel = list->candidates[i].kernel;
    if (measurement->reject && measurer->results[i].state > JOB_DONE &&
        !has_failed(measurer, kernel, i))
      measurement->reject(&list->catalog.kernels[kernel], measurer->results[i].reason);
    times[i] =
        has_failed(measurer, kernel, list->count) ? (CandidateTime){0} : measurer->scores[i].final;
    timed |= times[i].microseconds > 0;
  }
  const JobResult *final = &measurer->results[list->count], *started = final + 1;
  if (final->state == JOB_DONE && timed)
    return times;
  if (started->state > JOB_DONE)
    (started->state == JOB_FATAL ? runner_lacks : runner_fail)(runner, "%s", started->reason);
  else if (final->state > JOB_DONE)
    runner_fail(runner, "timing the fastest candidates failed: %s", final->reason);
  else
    runner_fail(runner,
                final->state == JOB_DONE ? "no candidate gave a right result" : "time ran out");
  *out_of_time = started->state <= JOB_DONE && final->state == JOB_PENDING;
  return NULL;
}

const CandidateTime *measure_candidates(const Measurement *measurement, bool *out_of_time) {
  const int count = measurement->list->count;
  const int job_count = count + 1;
  const size_t score_bytes = (size_t)count * sizeof(Score);
  const size_t result_bytes = (size_t)(job_count + 1) * sizeof(JobResult);
  Measurer measurer = {.measurement = measurement,
                       .screening_deadline_seconds =
                           measurement->deadline_seconds -
                           kFinalShare * (measurement->deadline_seconds - clock_seconds()),
                       .scores = supervisor_share(score_bytes),
                       .results = supervisor_share(result_bytes),
                       .runner = *measurement->runner};
  measurer.runner.catalog = &measurement->list->catalog;
  const CandidateTime *times = NULL;
  if (measurer.scores && measurer.results) {
    const Supervision supervision = {.context = &measurer,
                                     .start = start,
                                     .work = work,
                                     .progress = report_progress,
                                     .patience_seconds = kPatienceSeconds,
                                     .deadline_seconds = measurement->deadline_seconds};
    supervisor_run(&supervision, job_count, measurer.results);
    report_progress(&measurer);
    if (measurement->cut_short && measurer.tried > 0 && measurer.tried < count)
      measurement->cut_short(measurer.tried, count);
    times = collect_times(&measurer, out_of_time);
  } else {
    runner_fail(measurement->runner, "out of memory");
  }
  supervisor_unshare(measurer.scores, score_bytes);
  supervisor_unshare(measurer.results, result_bytes);
  return times;
}
