#include "bench/timing.h"

#include <stdlib.h>

enum { kMaxLaunches = 200, kMaxSets = 2000 };

// The sets of operands together take this much memory, which is several times any L2. Tiny problems
// stop at kMaxSets instead.
static const double kRotationBytes = 200e6;
// A graph gets enough launches to last this long, so that the cost of starting it does not count.
static const double kReplaySeconds = 2e-3;
// Roughly a Hopper GPU's limits, from which a launch's time is estimated for that purpose.
static const double kPeakFlops = 7e14, kPeakBytesPerSecond = 3e12;

Problem workload_problem(const Workload *workload, int set) {
  uintptr_t bases[kMaxTensors];
  for (int i = 0; i < kMaxTensors; ++i)
    bases[i] = (uintptr_t)workload->memory + kTimedWorkspaceBytes +
               (size_t)set * workload->set_bytes + workload->offsets_bytes[i];
  Problem problem =
      buffers_problem(workload->operation, &workload->trial, workload->buffers, bases);
  problem.workspace = workload->memory;
  problem.workspace_bytes = kTimedWorkspaceBytes;
  return problem;
}

static size_t aligned_bytes(size_t bytes) {
  return (bytes + kGpuAlignBytes - 1) / kGpuAlignBytes * kGpuAlignBytes;
}

static size_t workload_bytes(const Workload *workload) {
  return kTimedWorkspaceBytes + (size_t)workload->sets * workload->set_bytes;
}

static void count_sets_and_launches(Workload *workload) {
  const double set_bytes = (double)workload->set_bytes;
  const double wanted_sets = fmin(kRotationBytes / set_bytes + 2, kMaxSets);
  const double sets_in_half_the_memory = workload->gpu->device.memory_bytes / 2 / set_bytes;
  workload->sets = (int)fmin(wanted_sets, fmax(1, sets_in_half_the_memory));
  const double ideal_seconds =
      fmax(workload->flops / kPeakFlops, workload->bytes / kPeakBytesPerSecond);
  workload->launches =
      (int)fmax(workload->sets, fmin(kMaxLaunches, kReplaySeconds / ideal_seconds));
}

bool workload_open(Workload *workload, Gpu *gpu, const Operation *operation, Size size) {
  Device *device = &gpu->device;
  const double m = (double)size.m, n = (double)size.n, k = (double)size.k,
               batch = (double)size.batch;
  *workload = (Workload){.gpu = gpu,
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
  workload->memory = device->allocate(device, workload_bytes(workload), kGpuAlignBytes);

  bool ok = workload->memory != NULL;
  for (int set = 0, filled = 0; ok && set < workload->sets; ++set) {
    const Problem problem = workload_problem(workload, set);
    for (int i = 0; ok && i < operation->tensor_count; ++i) {
      CheckJob job = {.step = CHECK_FILL, .x = buffer_matrix(operation, &problem, i)};
      if (!job.x.data || buffer_is_output(operation, i))
        continue;
      job.x.seed = (unsigned)filled++;
      job.count = check_indices(job.step, &job.x);
      ok = device->check(device, &job, NULL);
    }
  }
  if (!ok)
    workload_close(workload);
  return ok;
}

void workload_close(Workload *workload) {
  Device *device = &workload->gpu->device;
  if (workload->memory)
    device->release(device, workload->memory, workload_bytes(workload));
  workload->memory = NULL;
}

static bool replay(const Workload *workload, const TimedGraph *graph, double *microseconds) {
  Gpu *gpu = workload->gpu;
  float milliseconds = 0;
  const bool ok =
      GPU_CALL(gpu, cuEventRecord, gpu->start_event, gpu->stream) &&
      GPU_CALL(gpu, cuGraphLaunch, graph->executable, gpu->stream) &&
      GPU_CALL(gpu, cuEventRecord, gpu->stop_event, gpu->stream) &&
      GPU_CALL(gpu, cuEventSynchronize, gpu->stop_event) &&
      GPU_CALL(gpu, cuEventElapsedTime, &milliseconds, gpu->start_event, gpu->stop_event);
  *microseconds = 1e3 * milliseconds / workload->launches;
  return ok;
}

bool graph_capture(const Workload *workload, TimedGraph *graph) {
  Gpu *gpu = workload->gpu;
  const Implementation *implementation = &graph->implementation;
  // A first launch may load code, which is not allowed during a capture, so one comes before it.
  Problem problem = workload_problem(workload, 0);
  if (!implementation->launch(implementation->context, &problem) ||
      !GPU_CALL(gpu, cuStreamBeginCapture_v2, gpu->stream, kDriverCaptureRelaxed))
    return false;
  bool ok = true;
  for (int i = 0; ok && i < workload->launches; ++i) {
    problem = workload_problem(workload, i % workload->sets);
    ok = implementation->launch(implementation->context, &problem);
  }
  void *captured = NULL;
  ok = GPU_CALL(gpu, cuStreamEndCapture, gpu->stream, &captured) && ok &&
       GPU_CALL(gpu, cuGraphInstantiateWithFlags, &graph->executable, captured, 0) &&
       replay(workload, graph, &graph->microseconds);
  if (captured)
    gpu->driver.cuGraphDestroy(captured);
  return ok;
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
