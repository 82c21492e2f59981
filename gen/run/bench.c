#include "run/bench.h"

#include <stdlib.h>

#include "run/verify.h"

enum { kRounds = 15, kTrialReplays = 3, kMaxLaunches = 200, kMaxSets = 2000 };

// Operands rotate through this much memory, several times any L2, unless that takes kMaxSets
// copies.
static const double kRotationBytes = 200e6;
// A replay lasts about this long at a Hopper GPU's limits, so that its own launch does not count.
static const double kReplaySeconds = 2e-3, kPeakFlops = 7e14, kPeakBytesPerSecond = 3e12;

// Copies of one problem's operands, side by side in one allocation.
typedef struct {
  Gpu *gpu;
  Peer *peer;
  Problem problem;
  unsigned char *memory;
  size_t b_offset_bytes, d_offset_bytes, set_bytes;
  int sets, launches;
} Bench;

// One of our kernels or one of the peer's choices, captured as a graph of launches.
typedef struct {
  const Bench *bench;
  bool is_peer;
  int index;
  void *graph;
  double microseconds[kRounds];
} Entrant;

static Problem problem_in_set(const Bench *bench, int set) {
  Problem problem = bench->problem;
  unsigned char *first = bench->memory + (size_t)set * bench->set_bytes;
  problem.a = first;
  problem.b = first + bench->b_offset_bytes;
  problem.d = first + bench->d_offset_bytes;
  return problem;
}

static bool launch(void *context, const Problem *problem) {
  const Entrant *entrant = context;
  return entrant->is_peer ? peer_launch(entrant->bench->peer, entrant->index, problem)
                          : device_launch(&entrant->bench->gpu->device, entrant->index, problem);
}

static bool replay(const Entrant *entrant, double *microseconds) {
  Gpu *gpu = entrant->bench->gpu;
  float milliseconds = 0;
  const bool ok = GPU_CALL(gpu, cuEventRecord, gpu->events[0], gpu->stream) &&
                  GPU_CALL(gpu, cuGraphLaunch, entrant->graph, gpu->stream) &&
                  GPU_CALL(gpu, cuEventRecord, gpu->events[1], gpu->stream) &&
                  GPU_CALL(gpu, cuEventSynchronize, gpu->events[1]) &&
                  GPU_CALL(gpu, cuEventElapsedTime, &milliseconds, gpu->events[0], gpu->events[1]);
  *microseconds = 1e3 * milliseconds / entrant->bench->launches;
  return ok;
}

static bool capture(Entrant *entrant) {
  const Bench *bench = entrant->bench;
  Gpu *gpu = bench->gpu;
  // The first launch may load code, which a capture cannot.
  Problem problem = problem_in_set(bench, 0);
  if (!launch(entrant, &problem) ||
      !GPU_CALL(gpu, cuStreamBeginCapture_v2, gpu->stream, kDriverCaptureRelaxed))
    return false;
  bool ok = true;
  for (int i = 0; ok && i < bench->launches; ++i) {
    problem = problem_in_set(bench, i % bench->sets);
    ok = launch(entrant, &problem);
  }
  void *graph = NULL;
  ok = GPU_CALL(gpu, cuStreamEndCapture, gpu->stream, &graph) && ok &&
       GPU_CALL(gpu, cuGraphInstantiateWithFlags, &entrant->graph, graph, 0) &&
       replay(entrant, entrant->microseconds);
  if (graph)
    gpu->driver.cuGraphDestroy(graph);
  return ok;
}

static int compare_doubles(const void *x, const void *y) {
  return (*(const double *)x > *(const double *)y) - (*(const double *)x < *(const double *)y);
}

static double median(double *values, int count) {
  qsort(values, (size_t)count, sizeof *values, compare_doubles);
  return values[count / 2];
}

// Captures each of the peer's choices, and gives its first and its fastest the places in
// `finalists`.
static int choose_peers(Entrant *choices, int count, Entrant **finalists) {
  Entrant *first = NULL, *best = NULL;
  double best_microseconds = 0;
  for (Entrant *choice = choices; choice < choices + count; ++choice) {
    bool ok = capture(choice);
    for (int i = 0; ok && i < kTrialReplays; ++i)
      ok = replay(choice, &choice->microseconds[i]);
    if (ok && (!best || median(choice->microseconds, kTrialReplays) < best_microseconds)) {
      best = choice;
      best_microseconds = median(choice->microseconds, kTrialReplays);
      first = first ? first : choice;
    }
  }
  finalists[0] = first;
  finalists[1] = best;
  return !best ? 0 : best == first ? 1 : 2;
}

// Entrants take turns in rotating order, so that each meets the same clocks and temperatures.
// `peer` becomes the peer's fastest choice, if it has any.
static bool race(const Bench *bench, const Operation *operation, BenchResult *result,
                 Entrant **peer) {
  Device *device = &bench->gpu->device;
  const Problem first_set = problem_in_set(bench, 0);
  const int ours = result->kernel_count,
            total = ours + peer_prepare(bench->peer, operation, &first_set);
  Entrant *entrants = ARENA_ARRAY(device->run->arena, Entrant, total);
  Entrant **finalists = ARENA_ARRAY(device->run->arena, Entrant *, ours + 2);
  for (int i = 0; i < total; ++i)
    entrants[i] = (Entrant){.bench = bench,
                            .is_peer = i >= ours,
                            .index = i < ours ? result->kernels[i].kernel : i - ours};

  const int count = ours + choose_peers(entrants + ours, total - ours, finalists + ours);
  bool ok = true;
  for (int i = 0; ok && i < ours; ++i)
    ok = capture(finalists[i] = &entrants[i]);
  for (int round = 0; round < kRounds; ++round)
    for (int turn = 0; ok && turn < count; ++turn)
      ok = replay(finalists[(round + turn) % count],
                  &finalists[(round + turn) % count]->microseconds[round]);

  for (int i = 0; ok && i < count; ++i) {
    const double microseconds = median(finalists[i]->microseconds, kRounds);
    if (i < ours) {
      result->kernels[i].microseconds = microseconds;
    } else if (!*peer || microseconds < result->peer_microseconds) {
      *peer = finalists[i];
      result->peer_microseconds = microseconds;
    }
  }

  for (int i = 0; i < total; ++i)
    if (entrants[i].graph)
      bench->gpu->driver.cuGraphExecDestroy(entrants[i].graph);
  return ok;
}

// Fills the result's kernels with those to time.
static bool choose_kernels(Device *device, int operation, const Problem *problem, bool every_kernel,
                           BenchResult *result) {
  Run *run = device->run;
  const KernelRange range = run->catalog->ranges[operation];
  const LauncherOperation descriptor =
      plan_launcher_operation(&run->catalog->config.operations[operation]);
  LauncherKernel *kernels = ARENA_ARRAY(run->arena, LauncherKernel, range.count);
  for (int i = 0; i < range.count; ++i)
    kernels[i] = plan_launcher_kernel(&run->catalog->kernels[range.first + i].plan);
  const LauncherChoices choices = {&descriptor, kernels, range.count, &device->limits,
                                   device->residency + range.first};
  int selected = 0;
  const LauncherStatus status = launcher_select(&choices, problem, &selected);
  if (status != LAUNCHER_OK)
    return run_fail(run, "no kernel serves it: %s", launcher_strerror(status));
  for (int i = 0; i < range.count; ++i)
    if (i == selected || (every_kernel && launcher_check(&choices, i, problem) == LAUNCHER_OK))
      *ARENA_PUSH(run->arena, result->kernels, result->kernel_count) =
          (KernelTime){range.first + i, i == selected, 0};
  return true;
}

static size_t aligned_bytes(double bytes) { return ((size_t)bytes + 255) / 256 * 256; }

static bool fill_sets(const Bench *bench, const Operation *operation) {
  Device *device = &bench->gpu->device;
  bool ok = true;
  for (int i = 0; ok && i < 2 * bench->sets; ++i) {
    const Problem problem = problem_in_set(bench, i / 2);
    CheckJob job = {.step = CHECK_FILL, .x = trial_matrix(operation, &problem, i % 2)};
    job.x.seed = (unsigned)i;
    job.count = check_indices(job.step, &job.x);
    ok = device->check(device, &job, NULL);
  }
  return ok;
}

bool bench_size(Gpu *gpu, Peer *peer, int index, Size size, bool every_kernel,
                BenchResult *result) {
  Device *device = &gpu->device;
  const Operation *operation = &device->run->catalog->config.operations[index];
  const Trial trials[] = {{.size = size, .alpha = 1, .integers = true}, {.size = size, .alpha = 1}};
  const double m = (double)size.m, n = (double)size.n, k = (double)size.k,
               batch = (double)size.batch;
  const double a_bytes = batch * m * k * kTypes[operation->a.type].bytes;
  const double b_bytes = batch * k * n * kTypes[operation->b.type].bytes;
  const double d_bytes = batch * m * n * kTypes[operation->d.type].bytes;
  *result = (BenchResult){.flops = 2 * batch * m * n * k, .bytes = a_bytes + b_bytes + d_bytes};
  if (result->flops == 0)
    return run_fail(device->run, "an empty product has no time to measure");
  if (!trial_fits(device, operation, size))
    return false;

  Bench bench = {.gpu = gpu, .peer = peer, .problem = trial_problem(operation, &trials[1])};
  if (!choose_kernels(device, index, &bench.problem, every_kernel, result))
    return false;
  for (int i = 0; i < result->kernel_count; ++i) {
    const int kernel = result->kernels[i].kernel;
    const Verdict verdict = verify_trials(device, kernel, trials, COUNT_OF(trials));
    if (verdict.outcome != VERDICT_RIGHT)
      return run_fail(device->run, "%s: %s", device->run->catalog->kernels[kernel].name,
                      verdict.reason);
  }

  bench.b_offset_bytes = aligned_bytes(a_bytes);
  bench.d_offset_bytes = bench.b_offset_bytes + aligned_bytes(b_bytes);
  bench.set_bytes = bench.d_offset_bytes + aligned_bytes(d_bytes);
  bench.sets = (int)fmin(fmin(kRotationBytes / (double)bench.set_bytes + 2, kMaxSets),
                         fmax(1, device->memory_bytes / 2 / (double)bench.set_bytes));
  const double ideal_seconds =
      fmax(result->flops / kPeakFlops, result->bytes / kPeakBytesPerSecond);
  bench.launches = (int)fmax(bench.sets, fmin(kMaxLaunches, kReplaySeconds / ideal_seconds));
  const size_t bytes = (size_t)bench.sets * bench.set_bytes;
  bench.memory = device->allocate(device, bytes, 256);
  if (!bench.memory)
    return false;
  Entrant *best = NULL;
  const bool ok = fill_sets(&bench, operation) && race(&bench, operation, result, &best);
  device->release(device, bench.memory, bytes);
  // A ratio only means something if the peer computed the same product.
  if (ok && (!best || !trial_run(device, operation, &trials[1], (Contender){launch, best}))) {
    result->peer_fault = best ? device->run->error : "it has no algorithm for this problem";
    result->peer_microseconds = 0;
  }
  return ok;
}
