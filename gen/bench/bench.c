#include "bench/bench.h"

#include "bench/baseline.h"
#include "verify/verify.h"

enum { kTrialRounds = 3 };

// cuBLASLt's choices for one figure of the result, and those of them that race.
typedef struct {
  TimedGraph choices[kMaxAlgorithms], **finalists;
  int count, finalist_count;
} Heat;

// Enters each of the cublaslt's choices, and gives its first and its fastest the places in
// `finalists`.
static int choose_peers(const Workload *workload, TimedGraph *choices, int count,
                        TimedGraph **finalists) {
  TimedGraph *first = NULL, *best = NULL;
  for (TimedGraph *choice = choices; choice < choices + count; ++choice) {
    if (graph_capture(workload, choice) && graphs_time(workload, &choice, 1, kTrialRounds) &&
        (!best || choice->microseconds < best->microseconds)) {
      best = choice;
      first = first ? first : choice;
    }
  }
  finalists[0] = first;
  finalists[1] = best;
  return !best ? 0 : best == first ? 1 : 2;
}

static const TimedGraph *heat_winner(const Heat *heat) {
  const TimedGraph *winner = NULL;
  for (int i = 0; i < heat->finalist_count; ++i)
    if (!winner || heat->finalists[i]->microseconds < winner->microseconds)
      winner = heat->finalists[i];
  return winner;
}

static bool race(const Workload *workload, BenchResult *result, Heat *heats, int heat_count) {
  Arena *arena = workload->gpu->device.runner->arena;
  const int ours = result->kernel_count;
  TimedGraph *entrants = ARENA_ARRAY(arena, TimedGraph, ours);
  TimedGraph **finalists = ARENA_ARRAY(arena, TimedGraph *, ours + 2 * heat_count);
  int count = ours;
  for (Heat *heat = heats; heat < heats + heat_count; ++heat) {
    heat->finalists = finalists + count;
    count += heat->finalist_count =
        choose_peers(workload, heat->choices, heat->count, heat->finalists);
  }
  bool ok = true;
  for (int i = 0; ok && i < ours; ++i) {
    entrants[i].contender = (Contender){pick_launch, &result->kernels[i].pick, 0, 0};
    ok = graph_capture(workload, finalists[i] = &entrants[i]);
  }
  ok = ok && graphs_time(workload, finalists, count, kMaxRounds);
  for (int i = 0; i < ours; ++i) {
    result->kernels[i].microseconds = entrants[i].microseconds;
    graph_destroy(workload, &entrants[i]);
  }
  for (Heat *heat = heats; heat < heats + heat_count; ++heat)
    for (int i = 0; i < heat->count; ++i)
      graph_destroy(workload, &heat->choices[i]);
  return ok;
}

static void fill_heat(Heat *heat, Baseline *baseline, bool bare) {
  for (; heat->count < baseline->choices; ++heat->count)
    heat->choices[heat->count].contender = baseline_contender(baseline, heat->count, bare);
}

// A ratio only means something if the cublaslt computed the same thing.
static void judge_route(Device *device, const Workload *workload, const Heat *heat,
                        RouteTime *time) {
  const TimedGraph *winner = heat_winner(heat);
  const Trial trial = {.size = workload->trial.size, .alpha = 1, .joined = true};
  if (winner && trial_run(device, workload->operation, &trial, winner->contender, &(Coverage){0}))
    time->microseconds = winner->microseconds;
  else if (!time->fault)
    time->fault = winner ? device->runner->error : "none of its algorithms runs";
}

// Closes the workload, since checking the routes needs its memory.
static bool race_rivals(Workload *workload, CublasLt *cublaslt, BenchResult *result) {
  Device *device = &workload->gpu->device;
  Runner *runner = device->runner;
  const Problem first_set = workload_problem(workload, 0);
  Route routes[kMaxRoutes];
  Baseline baselines[kMaxRoutes];
  Heat *heats = ARENA_ARRAY(runner->arena, Heat, kMaxRoutes + 1), *bare = &heats[kMaxRoutes];
  const int count = result->route_count = routes_find(runner->arena, workload->operation, routes);
  for (int i = 0; i < count; ++i) {
    const bool open = baseline_open(&baselines[i], workload->gpu, cublaslt, &routes[i], &first_set);
    result->routes[i] =
        (RouteTime){route_describe(runner->arena, &routes[i]), 0, open ? NULL : runner->error};
    if (open)
      fill_heat(&heats[i], &baselines[i], false);
    if (open && i == 0 && routes[i].rest)
      fill_heat(bare, &baselines[i], true);
  }
  const bool ok = race(workload, result, heats, kMaxRoutes + 1);
  workload_close(workload);
  for (int i = 0; i < count; ++i) {
    RouteTime *time = &result->routes[i];
    if (ok)
      judge_route(device, workload, &heats[i], time);
    if (time->microseconds > 0 &&
        (result->baseline_microseconds == 0 || time->microseconds < result->baseline_microseconds))
      result->baseline_microseconds = time->microseconds;
    baseline_close(&baselines[i]);
  }
  const TimedGraph *bare_winner = heat_winner(bare);
  result->bare_microseconds =
      bare_winner && result->routes[0].microseconds > 0 ? bare_winner->microseconds : 0;
  return ok;
}

// Fills the result's kernels with those to time.
static bool choose_kernels(Device *device, int operation, Problem problem, bool every_kernel,
                           BenchResult *result) {
  Runner *runner = device->runner;
  const KernelRange *range = &runner->catalog->ranges[operation];
  Pick selected;
  const LauncherStatus status =
      device_select(device, operation, problem, kTimedWorkspaceBytes, &selected);
  if (status != LAUNCHER_OK)
    return runner_fail(runner, "no kernel serves it: %s", launcher_strerror(status));
  for (int i = range->first; i < range->first + range->count; ++i) {
    const Pick pick = i == selected.kernel ? selected : (Pick){device, i, {0}};
    LauncherChoice choice;
    if ((every_kernel || i == selected.kernel) &&
        pick_weigh(&pick, problem, kTimedWorkspaceBytes, &choice) == LAUNCHER_OK)
      *ARENA_PUSH(runner->arena, result->kernels, result->kernel_count) =
          (KernelTime){{device, i, choice.way.variant}, i == selected.kernel, 0};
  }
  return true;
}

static bool check_kernels(Device *device, Size size, const BenchResult *result) {
  for (int i = 0; i < result->kernel_count; ++i) {
    const Pick *pick = &result->kernels[i].pick;
    const Verdict verdict = verify_before_timing(pick, size);
    if (verdict.outcome != VERDICT_RIGHT)
      return runner_fail(device->runner, "%s: %s",
                         device->runner->catalog->kernels[pick->kernel].name, verdict.reason);
  }
  return true;
}

bool bench_size(Gpu *gpu, CublasLt *cublaslt, int index, Size size, bool every_kernel,
                BenchResult *result) {
  Device *device = &gpu->device;
  const Operation *operation = &device->runner->catalog->config.operations[index];
  Workload workload;
  if (!workload_open(&workload, gpu, operation, size))
    return false;
  *result = (BenchResult){.flops = workload.flops, .bytes = workload.bytes};
  const bool ok =
      choose_kernels(device, index, workload_problem(&workload, 0), every_kernel, result) &&
      check_kernels(device, size, result) && race_rivals(&workload, cublaslt, result);
  workload_close(&workload);
  return ok;
}
