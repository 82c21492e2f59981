#include "bench/timing.h"

#include <stdlib.h>

#include "plan/backend.h"
#include "verify/checkpoint.h"
#include "verify/indices.h"

enum { kMaxLaunches = 200, kMaxSets = 2000, kLeastQuickLaunches = 2 };

// The sets of operands together take this much memory, which is several times any L2. Tiny problems
// stop at kMaxSets instead.
static const double kRotationBytes = 200e6;
// A graph gets enough launches to last this long, so that the cost of starting it does not count.
static const double kReplaySeconds = 2e-3, kQuickReplaySeconds = 4e-4;
// An implementation that is slow enough to need this many times as long gets fewer launches.
static const double kMostOverrun = 50, kMostQuickOverrun = 5;
// Roughly a Hopper GPU's limits, from which a launch's time is estimated for that purpose.
static const double kPeakFlops = 7e14, kPeakBytesPerSecond = 3e12, kLaunchSeconds = 8e-6;

Problem workload_problem(const Workload *workload, int set) {
  uintptr_t bases[kMaxTensors];
  for (int i = 0; i < kMaxTensors; ++i)
    bases[i] = (uintptr_t)workload->memory + workload->workspace_bytes +
               (size_t)set * workload->set_bytes + workload->offsets_bytes[i];
  Problem problem =
      buffers_problem(workload->operation, &workload->trial, workload->buffers, bases);
  problem.workspace = workload->memory;
  problem.workspace_bytes = workload->workspace_bytes;
  return problem;
}

static size_t aligned_bytes(size_t bytes) {
  return (bytes + kGpuAlignBytes - 1) / kGpuAlignBytes * kGpuAlignBytes;
}

size_t timed_workspace_bytes(const Operation *operation, Size size) {
  size_t bytes = kTimedWorkspaceBytes;
  for (const Tensor *x = operation->tensors; x < operation->tensors + operation->tensor_count;
       ++x) {
    const long long extent = x->row_axis == LAUNCHER_AXIS_M ? size.m : size.n;
    const long long batches = x->unbatched ? 1 : size.batch;
    bytes += (size_t)type_span_bytes(x->type, extent * size.k * batches) *
             (size_t)(x->scale.computed || (x == &operation->a && operation_reorders(operation))
                          ? 1
                          : wgmma_copied_parts(operation, x));
    if (tensor_is_internal(x))
      bytes += (size_t)type_span_bytes(x->type,
                                       extent * launcher_divide_up(size.k, kScaleBlock) * batches);
  }
  return aligned_bytes(bytes);
}

static void count_sets_and_launches(Workload *workload) {
  const double set_bytes = (double)workload->set_bytes;
  const double wanted_sets = fmin(kRotationBytes / set_bytes + 2, kMaxSets);
  const double sets_in_half_the_memory = workload->gpu->device.memory_bytes / 2 / set_bytes;
  workload->sets = (int)fmin(wanted_sets, fmax(1, sets_in_half_the_memory));
  const double ideal_seconds =
      fmax(workload->flops / kPeakFlops, workload->bytes / kPeakBytesPerSecond);
  // A quick graph may not reach every set, so the L2 is emptied before each replay.
  workload->launches =
      (int)(workload->timer->quick
                ? fmax(kLeastQuickLaunches, kQuickReplaySeconds / (ideal_seconds + kLaunchSeconds))
                : fmax(workload->sets, fmin(kMaxLaunches, kReplaySeconds / ideal_seconds)));
}

// Random bytes would make weights that are not finite, on which a card draws less power.
static bool pack_sets(const Workload *workload, int index) {
  Device *device = &workload->gpu->device;
  Problem problem = workload_problem(workload, 0);
  CheckWeights weights;
  bool ok =
      checkpoint_open(&weights, device, workload->operation, index, &problem, /*integers=*/false);
  for (int set = 0; ok && set < workload->sets; ++set) {
    problem = workload_problem(workload, set);
    ok = checkpoint_pack(&weights, device, workload->operation, index, &problem);
  }
  enum { kMostSeconds = 60 };
  ok = ok && device->wait(device, kMostSeconds);
  checkpoint_close(&weights, device);
  return ok;
}

// Every set has the same routing.
static bool route_sets(const Workload *workload, int index) {
  bool ok = true;
  for (int set = 0; ok && set < workload->sets; ++set) {
    const Problem problem = workload_problem(workload, set);
    ok = indices_write(&workload->gpu->device, workload->operation, &workload->trial, index,
                       &problem);
  }
  return ok;
}

// Tensors are dense, so one launch fills an input in every set, as a matrix with a row for each.
static bool fill_inputs(const Workload *workload) {
  Device *device = &workload->gpu->device;
  const Operation *operation = workload->operation;
  const Problem first_set = workload_problem(workload, 0);
  for (int i = 0; i < operation->tensor_count; ++i) {
    if (workload->buffers[i].bytes == 0 || buffer_is_output(operation, i))
      continue;
    const bool is_packed = tensor_is_packed(&operation->tensors[i]);
    if (is_packed || operation->tensors[i].role == LAUNCHER_ROLE_INDEX) {
      if (!(is_packed ? pack_sets : route_sets)(workload, i))
        return false;
      continue;
    }
    CheckJob job = {.step = CHECK_FILL, .x = buffer_matrix(operation, &first_set, i)};
    job.x.row_major = true;
    job.x.batches = 1;
    job.x.rows = workload->sets;
    job.x.columns = (long long)workload->buffers[i].bytes / job.x.bytes;
    job.x.ld = (long long)workload->set_bytes / job.x.bytes;
    job.count = check_indices(job.step, &job.x);
    if (!device->check(device, &job, NULL))
      return false;
  }
  return true;
}

bool workload_open(Workload *workload, Timer *timer, const Operation *operation, Size size) {
  Gpu *gpu = timer->gpu;
  Device *device = &gpu->device;
  const double m = (double)size.m, n = (double)size.n, k = (double)size.k,
               batch = operation_is_grouped(operation) ? size.batch > 0 : (double)size.batch;
  *workload = (Workload){.timer = timer,
                         .gpu = gpu,
                         .operation = operation,
                         .trial = {.size = size, .alpha = 1, .unguarded = true, .joined = true},
                         .flops = 2 * batch * m * n * k * operation_products(operation)};
  if (workload->flops == 0)
    return runner_fail(device->runner, "an empty product has no time to measure");
  if (!trial_fits(device, operation, size))
    return false;

  buffers_lay_out(operation, &workload->trial, workload->buffers);
  for (int i = 0; i < kMaxTensors; ++i) {
    workload->offsets_bytes[i] = workload->set_bytes;
    workload->set_bytes += aligned_bytes(workload->buffers[i].bytes);
    workload->bytes += (double)workload->buffers[i].bytes;
  }
  count_sets_and_launches(workload);
  workload->workspace_bytes = timed_workspace_bytes(operation, size);
  workload->memory = timer_borrow_memory(timer, workload->workspace_bytes +
                                                    (size_t)workload->sets * workload->set_bytes);
  const bool ok = workload->memory && fill_inputs(workload);
  if (!ok)
    workload_close(workload);
  return ok;
}

void workload_close(Workload *workload) {
  timer_return_memory(workload->timer);
  workload->memory = NULL;
}

static bool start_clock(Gpu *gpu) {
  return GPU_CALL(gpu, cuEventRecord, gpu->start_event, gpu->stream);
}

// Waits for all that was enqueued since start_clock.
static bool stop_clock(Gpu *gpu, double *seconds) {
  float milliseconds = 0;
  const bool ok =
      GPU_CALL(gpu, cuEventRecord, gpu->stop_event, gpu->stream) &&
      GPU_CALL(gpu, cuEventSynchronize, gpu->stop_event) &&
      GPU_CALL(gpu, cuEventElapsedTime, &milliseconds, gpu->start_event, gpu->stop_event);
  *seconds = milliseconds / 1e3;
  return ok;
}

static bool replay(const Workload *workload, const TimedGraph *graph, double *microseconds) {
  Gpu *gpu = workload->gpu;
  double seconds = 0;
  const bool ok = (!workload->timer->quick || timer_evict(workload->timer)) && start_clock(gpu) &&
                  GPU_CALL(gpu, cuGraphLaunch, graph->executable, gpu->stream) &&
                  stop_clock(gpu, &seconds);
  *microseconds = 1e6 * seconds / graph->launches;
  return ok;
}

// Launches the implementation outside of a graph, to see how many launches there is time for. A
// first launch may load code, which is not allowed during a capture. That makes it slow, so it gets
// a second chance.
static bool count_launches(const Workload *workload, TimedGraph *graph) {
  enum { kChances = 2 };
  const Implementation *implementation = &graph->implementation;
  const Problem problem = workload_problem(workload, 0);
  const double most_seconds = workload->timer->quick ? kMostQuickOverrun * kQuickReplaySeconds
                                                     : kMostOverrun * kReplaySeconds;
  graph->launches = 0;
  for (int chance = 0; chance < kChances && graph->launches < workload->launches; ++chance) {
    double seconds = 0;
    if (!start_clock(workload->gpu) || !implementation->launch(implementation->context, &problem) ||
        !stop_clock(workload->gpu, &seconds))
      return false;
    graph->launches = (int)fmin(workload->launches, ceil(most_seconds / seconds));
  }
  return true;
}

bool graph_end_capture(Gpu *gpu, bool enqueued, TimedGraph *graph) {
  void *captured = NULL;
  const bool ok = GPU_CALL(gpu, cuStreamEndCapture, gpu->stream, &captured) && enqueued &&
                  GPU_CALL(gpu, cuGraphInstantiateWithFlags, &graph->executable, captured, 0);
  if (captured)
    gpu->driver.cuGraphDestroy(captured);
  return ok;
}

bool graph_capture(const Workload *workload, TimedGraph *graph) {
  Gpu *gpu = workload->gpu;
  const Implementation *implementation = &graph->implementation;
  if (!count_launches(workload, graph) ||
      !GPU_CALL(gpu, cuStreamBeginCapture_v2, gpu->stream, kDriverCaptureRelaxed))
    return false;
  bool ok = true;
  for (int i = 0; ok && i < graph->launches; ++i) {
    const Problem problem = workload_problem(workload, i % workload->sets);
    ok = (graph->spacing == SPACING_NONE || timer_launch_spacer(workload->timer, NULL)) &&
         implementation->launch(implementation->context, &problem);
  }
  return graph_end_capture(gpu, ok, graph) && replay(workload, graph, &graph->microseconds);
}

void graph_destroy(const Workload *workload, TimedGraph *graph) {
  if (graph->executable)
    workload->gpu->driver.cuGraphExecDestroy(graph->executable);
  graph->executable = NULL;
}

static int compare_doubles(const void *x, const void *y) {
  return (*(const double *)x > *(const double *)y) - (*(const double *)x < *(const double *)y);
}

bool graphs_time(const Workload *workload, TimedGraph *const *graphs, int count, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    for (int turn = 0; turn < count; ++turn) {
      TimedGraph *graph = graphs[(round + turn) % count];
      if (!replay(workload, graph, &graph->round_microseconds[round]))
        return false;
    }
  }
  for (int i = 0; i < count; ++i) {
    qsort(graphs[i]->round_microseconds, (size_t)rounds, sizeof(double), compare_doubles);
    graphs[i]->microseconds = graphs[i]->round_microseconds[rounds / 2];
  }
  return true;
}
