#include "measure.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "bench/timing.h"
#include "config/load.h"
#include "plan/cards.h"
#include "plan/standing.h"
#include "timings.h"
#include "tune/candidates.h"

// Variants are timed in the order of their estimates, as far as these limits allow.
enum { kMostVariants = 150 };
static const double kMostMicroseconds = 50e3;
// How far an estimate may exceed the best: for a kernel's cheapest variant, and for its others.
static const double kWorstKernelRatio = 3, kWorstVariantRatio = 1.4;

// The variants run twice, the second time in reverse order, so that a drifting clock cancels out.
enum { kPasses = 2 };
// In each pass, one launch warms the caches of instructions, and enough to last this long count.
static const double kTimedMicroseconds = 30;
enum { kWarmLaunches = 1, kMostTimedLaunches = 4 };
enum { kMostStamps = kPasses * kMostVariants * (kWarmLaunches + kMostTimedLaunches) + 1 };

typedef struct {
  Pick pick;
  int timed_launches;
  int first_stamps[kPasses]; // those of the spacers before the first launches that count
} Run;

typedef struct {
  Timer timer;
  Timings timings;
  unsigned long long *device_stamps;
  unsigned long long stamps[kMostStamps];
  Run runs[kMostVariants];
  int run_count;
} Measurer;

// The variants that are not far slower than the best, by their estimates, with the cheapest first.
static Candidates list_promising(Arena *arena, const Device *device, int operation,
                                 const Problem *problem) {
  const Catalog *catalog = device->runner->catalog;
  LauncherResidency *residency = device->residency + catalog->ranges[operation].first;
  const LauncherChoices choices =
      standing_choices(arena, catalog, operation, &device->limits, residency);
  const LauncherOperation descriptor =
      plan_launcher_operation(&catalog->config.operations[operation]);
  const LauncherJob job = launcher_job(&descriptor, problem);
  Candidates promising = {0};
  LauncherChoice best;
  launcher_rank(&choices, residency);
  if (launcher_select(&choices, &job, &best) != LAUNCHER_OK)
    return promising;
  for (int i = 0; i < choices.count; ++i) {
    if (residency[i].rank != residency[best.kernel].rank)
      continue;
    const Candidates own = candidates_of_kernel(arena, &choices, &job, i);
    for (int j = 0; j < own.count; ++j)
      if (own.items[j].cycles <= (j == 0 ? kWorstKernelRatio : kWorstVariantRatio) * best.cycles)
        *ARENA_PUSH(arena, promising.items, promising.count) = own.items[j];
  }
  candidates_sort(promising);
  return promising;
}

static void plan_runs(Arena *arena, Measurer *measurer, int operation, const Problem *problem) {
  Device *device = &measurer->timer.gpu->device;
  const Candidates promising = list_promising(arena, device, operation, problem);
  const int first_kernel = measurer->timings.catalog.ranges[operation].first;
  double total_microseconds = 0;
  measurer->run_count = 0;
  for (int i = 0;
       i < min_int(promising.count, kMostVariants) && total_microseconds < kMostMicroseconds; ++i) {
    const Candidate *candidate = &promising.items[i];
    const double microseconds = candidate->cycles / measurer->timings.cycles_per_microsecond;
    const int launches = (int)fmin(ceil(kTimedMicroseconds / microseconds), kMostTimedLaunches);
    measurer->runs[measurer->run_count++] =
        (Run){.pick = {.device = device,
                       .kernel = first_kernel + candidate->kernel,
                       .variant = candidate->variant},
              .timed_launches = launches};
    total_microseconds += kPasses * (kWarmLaunches + launches) * microseconds;
  }
}

static bool enqueue_runs(Measurer *measurer, const Workload *workload) {
  int stamp = 0;
  for (int pass = 0; pass < kPasses; ++pass) {
    for (int i = 0; i < measurer->run_count; ++i) {
      Run *run = &measurer->runs[pass == 0 ? i : measurer->run_count - 1 - i];
      run->first_stamps[pass] = stamp + kWarmLaunches;
      for (; stamp < run->first_stamps[pass] + run->timed_launches; ++stamp) {
        const Problem problem = workload_problem(workload, stamp % workload->sets);
        if (!timer_launch_spacer(&measurer->timer, measurer->device_stamps + stamp) ||
            !pick_launch(&run->pick, &problem))
          return false;
      }
    }
  }
  return timer_launch_spacer(&measurer->timer, measurer->device_stamps + stamp);
}

// The graph is uploaded before its launch, so that the device never waits for the host.
static bool collect_stamps(Measurer *measurer, const Workload *workload) {
  enum { kPatienceSeconds = 30 };
  Gpu *gpu = measurer->timer.gpu;
  if (!GPU_CALL(gpu, cuStreamBeginCapture_v2, gpu->stream, kDriverCaptureRelaxed))
    return false;
  TimedGraph graph = {0};
  const bool ok = graph_end_capture(gpu, enqueue_runs(measurer, workload), &graph) &&
                  GPU_CALL(gpu, cuGraphUpload, graph.executable, gpu->stream) &&
                  timer_evict(&measurer->timer) &&
                  GPU_CALL(gpu, cuGraphLaunch, graph.executable, gpu->stream) &&
                  gpu->device.wait(&gpu->device, kPatienceSeconds) &&
                  GPU_CALL(gpu, cuMemcpyDtoH_v2, measurer->stamps, measurer->device_stamps,
                           sizeof measurer->stamps);
  graph_destroy(workload, &graph);
  return ok;
}

// The mean of the two passes, unless something has plainly held one of them up.
static double time_of(const Measurer *measurer, const Run *run) {
  static const double kHeldUpRatio = 1.2;
  double microseconds[kPasses];
  for (int pass = 0; pass < kPasses; ++pass) {
    const unsigned long long *stamps = measurer->stamps + run->first_stamps[pass];
    microseconds[pass] =
        (double)(stamps[run->timed_launches] - stamps[0]) / 1e3 / run->timed_launches;
  }
  const double least = fmin(microseconds[0], microseconds[1]);
  const double most = fmax(microseconds[0], microseconds[1]);
  return most > kHeldUpRatio * least ? least : (least + most) / 2;
}

static bool measure_size(Measurer *measurer, int operation, Size size, FILE *out) {
  Workload workload;
  if (!workload_open(&workload, &measurer->timer,
                     &measurer->timings.catalog.config.operations[operation], size))
    return false;
  Arena scratch = {0};
  const Problem first_set = workload_problem(&workload, 0);
  plan_runs(&scratch, measurer, operation, &first_set);
  const bool ok = measurer->run_count > 0
                      ? collect_stamps(measurer, &workload)
                      : runner_fail(workload.gpu->device.runner, "no kernel serves it");
  if (ok) {
    SizeTimes times = {.size = size};
    for (const Run *run = measurer->runs; run < measurer->runs + measurer->run_count; ++run)
      *ARENA_PUSH(&scratch, times.times, times.count) =
          (VariantTime){.kernel = run->pick.kernel,
                        .variant = run->pick.variant,
                        .microseconds = time_of(measurer, run)};
    timings_write_size(&scratch, &times, out);
    fflush(out);
  }
  arena_free(&scratch);
  workload_close(&workload);
  return ok;
}

// At each step, every operation has had the same share of its sizes.
static bool measure_sizes(Runner *runner, Measurer *measurer, FILE *out) {
  const Config *config = &runner->catalog->config;
  int steps = 0;
  for (int i = 0; i < config->operation_count; ++i)
    steps = max_int(steps, config->operations[i].size_count);
  for (long long step = 0; step < steps; ++step) {
    for (int i = 0; i < config->operation_count; ++i) {
      const Operation *op = &config->operations[i];
      const long long index = step * op->size_count / steps;
      if (index < (step + 1) * op->size_count / steps &&
          !measure_size(measurer, i, op->sizes[index], out))
        return runner_fail(runner, "%s at %s: %s", op->name, op->sizes[index].text, runner->error);
    }
  }
  return steps > 0 || runner_fail(runner, "the config has no sizes");
}

static bool plan_for_card(Runner *runner, const char *path, Timings *timings) {
  Diagnostics diagnostics = {.arena = runner->arena, .path = path};
  Config config = config_load(&diagnostics);
  cards_apply_to_native(runner->arena, &config, arch_serving(timings->device.compute_capability));
  timings->catalog = catalog_plan(config, &diagnostics);
  runner->catalog = &timings->catalog;
  diagnostics_write(&diagnostics, stderr);
  return diagnostics.error_count == 0 || runner_fail(runner, "%s has errors", path);
}

// A kernel that does not compile is left out.
static bool load_kernels(Gpu *gpu) {
  Runner *runner = gpu->device.runner;
  Cubins cubins;
  if (!gpu_compile(runner, &gpu->device.limits, &cubins)) {
    if (!cubins.reference)
      return false;
    fprintf(stderr, "cost: warning: %s\n", runner->error);
  }
  return gpu_load(gpu, &cubins);
}

static bool prepare(Gpu *gpu, const char *path, Measurer *measurer) {
  Device *device = &gpu->device;
  Timings *timings = &measurer->timings;
  timings->device = device->limits;
  int sm_khz = 0;
  if (!plan_for_card(device->runner, path, timings) || !load_kernels(gpu) ||
      !timer_open(&measurer->timer, gpu, /*quick=*/true) ||
      !GPU_CALL(gpu, cuDeviceGetAttribute, &sm_khz, kDriverSmKhz, gpu->ordinal))
    return false;
  timings->cycles_per_microsecond = LAUNCHER_SUSTAINED_CLOCK * sm_khz / 1e3;
  timings->residency = device->residency;
  measurer->device_stamps =
      (unsigned long long *)device->allocate(device, sizeof measurer->stamps, kGpuAlignBytes);
  return measurer->device_stamps != NULL;
}

bool measure_config(Runner *runner, const char *path, FILE *out) {
  Gpu *gpu = gpu_find(runner);
  if (!gpu)
    return false;
  Measurer *measurer = ARENA_ARRAY(runner->arena, Measurer, 1);
  bool ok = prepare(gpu, path, measurer);
  if (ok) {
    timings_write_head(runner->arena, &measurer->timings, out);
    ok = measure_sizes(runner, measurer, out);
  }
  gpu->device.close(&gpu->device);
  return ok;
}
