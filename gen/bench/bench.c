#include "bench/bench.h"

#include "bench/baseline.h"
#include "verify/verify.h"

// Enough rounds to tell which of cuBLASLt's algorithms deserves the full number.
enum { kScreeningRounds = 3, kQuickScreeningRounds = 1 };
enum { kQuickRounds = 5 };
enum { kMaxFinalists = 2 };

// cuBLASLt's algorithms for one route and one spacing. Only the finalists are timed beside
// tilegen's kernels.
typedef struct {
  TimedGraph graphs[kMaxAlgorithms];
  int count;
  TimedGraph *finalists[kMaxFinalists];
  int finalist_count;
} AlgorithmSet;

// One set for each route, and a last one for a fused operation's bare GEMM.
enum { kBareSet = kMaxRoutes, kSets };

typedef struct {
  AlgorithmSet of[kSets];
} AlgorithmSets;

static void list_algorithms(AlgorithmSet *set, Baseline *baseline, Spacing spacing,
                            bool gemm_only) {
  set->count = baseline->algorithm_count;
  for (int i = 0; i < set->count; ++i)
    set->graphs[i] = (TimedGraph){.implementation = baseline_implementation(baseline, i, gemm_only),
                                  .spacing = spacing};
}

// Times each algorithm briefly. The finalists are the heuristic's first that runs, and the fastest.
static void screen_algorithms(const Workload *workload, AlgorithmSet *set) {
  const int rounds = workload->timer->quick ? kQuickScreeningRounds : kScreeningRounds;
  TimedGraph *first = NULL, *fastest = NULL;
  for (TimedGraph *graph = set->graphs; graph < set->graphs + set->count; ++graph) {
    if (!graph_capture(workload, graph) || !graphs_time(workload, &graph, 1, rounds))
      continue;
    if (!first)
      first = graph;
    if (!fastest || graph->microseconds < fastest->microseconds)
      fastest = graph;
  }
  if (first)
    set->finalists[set->finalist_count++] = first;
  if (fastest != first)
    set->finalists[set->finalist_count++] = fastest;
}

static const TimedGraph *fastest_finalist(const AlgorithmSet *set) {
  const TimedGraph *fastest = NULL;
  for (int i = 0; i < set->finalist_count; ++i)
    if (!fastest || set->finalists[i]->microseconds < fastest->microseconds)
      fastest = set->finalists[i];
  return fastest;
}

// Times the result's kernels and the finalists of every set, in the same rounds.
static bool time_together(const Workload *workload, BenchResult *result, Spacing spacing,
                          AlgorithmSet sets[kSets]) {
  Arena *arena = workload->gpu->device.runner->arena;
  const int kernel_count = result->kernel_count;
  TimedGraph *kernels = ARENA_ARRAY(arena, TimedGraph, kernel_count);
  TimedGraph **timed = ARENA_ARRAY(arena, TimedGraph *, kernel_count + kMaxFinalists * kSets);
  int timed_count = kernel_count;
  for (AlgorithmSet *set = sets; set < sets + kSets; ++set) {
    screen_algorithms(workload, set);
    for (int i = 0; i < set->finalist_count; ++i)
      timed[timed_count++] = set->finalists[i];
  }
  bool ok = true;
  for (int i = 0; ok && i < kernel_count; ++i) {
    kernels[i] =
        (TimedGraph){.implementation = {.launch = pick_launch, .context = &result->kernels[i].pick},
                     .spacing = spacing};
    timed[i] = &kernels[i];
    ok = graph_capture(workload, &kernels[i]);
  }
  ok = ok && graphs_time(workload, timed, timed_count,
                         workload->timer->quick ? kQuickRounds : kMaxRounds);
  for (int i = 0; i < kernel_count; ++i) {
    result->kernels[i].microseconds[spacing] = kernels[i].microseconds;
    graph_destroy(workload, &kernels[i]);
  }
  for (AlgorithmSet *set = sets; set < sets + kSets; ++set)
    for (int i = 0; i < set->count; ++i)
      graph_destroy(workload, &set->graphs[i]);
  return ok;
}

// A ratio only means something if cuBLASLt computed the same thing, so a route's time counts only
// once its result has been checked. A quick timing takes a plain GEMM on trust.
static void check_route(const Workload *workload, const AlgorithmSet *set, Spacing spacing,
                        RouteTime *time) {
  Device *device = &workload->gpu->device;
  const TimedGraph *fastest = fastest_finalist(set);
  const Trial trial = {.size = workload->trial.size, .alpha = 1, .joined = true};
  const bool trusted = workload->timer->quick && !workload->operation->fused;
  if (fastest && (trusted || trial_run(device, workload->operation, &trial, fastest->implementation,
                                       &(Coverage){0})))
    time->microseconds[spacing] = fastest->microseconds;
  else if (!time->fault)
    time->fault = fastest ? device->runner->error : "none of its algorithms runs";
}

// Fills in cuBLASLt's times for one spacing.
static void check_routes(const Workload *workload, const AlgorithmSet sets[kSets], Spacing spacing,
                         BenchResult *result) {
  double *least = &result->baseline_microseconds[spacing];
  for (int i = 0; i < result->route_count; ++i) {
    check_route(workload, &sets[i], spacing, &result->routes[i]);
    const double microseconds = result->routes[i].microseconds[spacing];
    if (microseconds > 0 && (*least == 0 || microseconds < *least))
      *least = microseconds;
  }
  // The bare GEMM cannot be checked alone, so it counts only if the route that starts with it
  // passed.
  const TimedGraph *fastest_bare = fastest_finalist(&sets[kBareSet]);
  if (fastest_bare && result->routes[0].microseconds[spacing] > 0)
    result->bare_microseconds[spacing] = fastest_bare->microseconds;
}

static Spacing last_spacing_of(const Workload *workload) {
  return workload->timer->quick ? SPACING_BETWEEN : SPACING_NONE;
}

// Closes the workload, to make room for the buffers in which the routes are checked.
static bool time_beside_baselines(Workload *workload, CublasLt *cublaslt, BenchResult *result) {
  Runner *runner = workload->gpu->device.runner;
  const Problem first_set = workload_problem(workload, 0);
  const Spacing last_spacing = last_spacing_of(workload);
  Route routes[kMaxRoutes];
  Baseline baselines[kMaxRoutes];
  AlgorithmSets *sets = ARENA_ARRAY(runner->arena, AlgorithmSets, kSpacings);
  result->route_count = routes_find(runner->arena, workload->operation, routes);
  for (int i = 0; i < result->route_count; ++i) {
    const bool open = baseline_open(&baselines[i], workload->gpu, cublaslt, &routes[i], &first_set);
    result->routes[i] = (RouteTime){.name = route_describe(runner->arena, &routes[i]),
                                    .fault = open ? NULL : runner->error};
    for (Spacing spacing = 0; open && spacing <= last_spacing; ++spacing) {
      list_algorithms(&sets[spacing].of[i], &baselines[i], spacing, /*gemm_only=*/false);
      if (i == 0 && routes[i].rest)
        list_algorithms(&sets[spacing].of[kBareSet], &baselines[i], spacing, /*gemm_only=*/true);
    }
  }
  bool ok = true;
  for (Spacing spacing = 0; ok && spacing <= last_spacing; ++spacing)
    ok = time_together(workload, result, spacing, sets[spacing].of);
  workload_close(workload);
  for (Spacing spacing = 0; ok && spacing <= last_spacing; ++spacing)
    check_routes(workload, sets[spacing].of, spacing, result);
  for (int i = 0; i < result->route_count; ++i)
    baseline_close(&baselines[i]);
  return ok;
}

// The operation with weights of A's type, which is what a user would give cuBLASLt.
static const Operation *with_wide_weights(Arena *arena, const Operation *narrow) {
  Operation *wide = ARENA_ARRAY(arena, Operation, 1);
  *wide = *narrow;
  for (Tensor *x = wide->tensors; x < wide->tensors + wide->tensor_count; ++x) {
    if (x->role == LAUNCHER_ROLE_SCALE)
      x->use = LAUNCHER_USE_NEVER;
    if (!x->narrow)
      continue;
    x->type = wide->a.type;
    x->narrow = false;
    x->weights = (Weights){0};
    x->scale = (Scale){0};
    x->scales_at = 0;
  }
  return wide;
}

static bool time_alone(Workload *workload, BenchResult *result) {
  Arena *arena = workload->gpu->device.runner->arena;
  bool ok = true;
  for (Spacing spacing = 0; ok && spacing <= last_spacing_of(workload); ++spacing)
    ok = time_together(workload, result, spacing, ARENA_ARRAY(arena, AlgorithmSets, 1)->of);
  return ok;
}

// cuBLASLt's weights need more memory, so its rounds follow those of the kernels.
static bool time_narrow_then_wide(Workload *workload, CublasLt *cublaslt, BenchResult *result) {
  const Operation *wide =
      with_wide_weights(workload->gpu->device.runner->arena, workload->operation);
  const Size size = workload->trial.size;
  bool ok = time_alone(workload, result);
  workload_close(workload);
  const int kernel_count = result->kernel_count;
  result->kernel_count = 0;
  ok = ok && workload_open(workload, workload->timer, wide, size) &&
       time_beside_baselines(workload, cublaslt, result);
  result->kernel_count = kernel_count;
  return ok;
}

static bool time_all(Workload *workload, CublasLt *cublaslt, BenchResult *result) {
  if (!routes_exist(workload->operation))
    return time_alone(workload, result);
  return operation_is_narrow(workload->operation)
             ? time_narrow_then_wide(workload, cublaslt, result)
             : time_beside_baselines(workload, cublaslt, result);
}

// Fills the result's kernels with those to time.
static bool choose_kernels(Device *device, int operation, Problem problem, bool every_kernel,
                           BenchResult *result) {
  Runner *runner = device->runner;
  const KernelRange *range = &runner->catalog->ranges[operation];
  Pick selected;
  const LauncherStatus status =
      device_select(device, operation, problem, problem.workspace_bytes, &selected);
  if (status != LAUNCHER_OK)
    return runner_fail(runner, "no kernel serves it: %s", launcher_strerror(status));
  for (int i = range->first; i < range->first + range->count; ++i) {
    const Pick pick = i == selected.kernel ? selected : (Pick){.device = device, .kernel = i};
    LauncherChoice choice;
    if ((every_kernel || i == selected.kernel) &&
        pick_weigh(&pick, problem, problem.workspace_bytes, &choice) == LAUNCHER_OK)
      *ARENA_PUSH(runner->arena, result->kernels, result->kernel_count) =
          (KernelTime){.pick = {.device = device, .kernel = i, .variant = choice.partition.variant},
                       .selected = i == selected.kernel};
  }
  return true;
}

static bool check_kernels(const Timer *timer, Size size, const BenchResult *result) {
  Device *device = &timer->gpu->device;
  for (int i = 0; i < result->kernel_count; ++i) {
    const Pick *pick = &result->kernels[i].pick;
    const Verdict verdict = verify_before_timing(pick, size, /*integers_only=*/timer->quick);
    if (verdict.outcome != VERDICT_RIGHT)
      return runner_fail(device->runner, "%s: %s",
                         device->runner->catalog->kernels[pick->kernel].name, verdict.reason);
  }
  return true;
}

bool bench_size(Timer *timer, CublasLt *cublaslt, int index, Size size, bool every_kernel,
                BenchResult *result) {
  Device *device = &timer->gpu->device;
  const Operation *operation = &device->runner->catalog->config.operations[index];
  Workload workload;
  if (!workload_open(&workload, timer, operation, size))
    return false;
  *result = (BenchResult){.flops = workload.flops, .bytes = workload.bytes};
  const bool ok =
      choose_kernels(device, index, workload_problem(&workload, 0), every_kernel, result) &&
      check_kernels(timer, size, result) && time_all(&workload, cublaslt, result);
  workload_close(&workload);
  return ok;
}
