#include "bench/timing.h"

#include <stdlib.h>

enum { kMaxLaunches = 200, kMaxSets = 2000 };

// Operands rotate through this much memory, several times any L2, unless that takes kMaxSets
// copies.
static const double kRotationBytes = 200e6;
// A replay lasts about this long at a Hopper GPU's limits, so that its own launch does not count.
static const double kReplaySeconds = 2e-3, kPeakFlops = 7e14, kPeakBytesPerSecond = 3e12;

Problem track_problem(const Track *track, int set) {
  uintptr_t bases[kSlots];
  for (int i = 0; i < kSlots; ++i)
    bases[i] = (uintptr_t)track->memory + kTimedWorkspaceBytes + (size_t)set * track->set_bytes +
               track->offsets_bytes[i];
  Problem problem = slots_problem(track->operation, &track->trial, track->slots, bases);
  problem.workspace = track->memory;
  problem.workspace_bytes = kTimedWorkspaceBytes;
  return problem;
}

static size_t aligned_bytes(size_t bytes) { return (bytes + 255) / 256 * 256; }

static size_t track_bytes(const Track *track) {
  return kTimedWorkspaceBytes + (size_t)track->sets * track->set_bytes;
}

bool track_open(Track *track, Gpu *gpu, const Operation *operation, Size size) {
  Device *device = &gpu->device;
  const double m = (double)size.m, n = (double)size.n, k = (double)size.k,
               batch = (double)size.batch;
  *track = (Track){.gpu = gpu,
                   .operation = operation,
                   .trial = {.size = size, .alpha = 1, .unguarded = true, .joined = true},
                   .flops = 2 * batch * m * n * k * operation_products(operation)};
  if (track->flops == 0)
    return runner_fail(device->runner, "an empty product has no time to measure");
  if (!trial_fits(device, operation, size))
    return false;

  slots_lay_out(operation, &track->trial, track->slots);
  for (int i = 0; i < kSlots; ++i) {
    track->offsets_bytes[i] = track->set_bytes;
    track->set_bytes += aligned_bytes(track->slots[i].bytes);
    track->bytes += (double)track->slots[i].bytes;
  }
  track->sets = (int)fmin(fmin(kRotationBytes / (double)track->set_bytes + 2, kMaxSets),
                          fmax(1, device->memory_bytes / 2 / (double)track->set_bytes));
  const double ideal_seconds = fmax(track->flops / kPeakFlops, track->bytes / kPeakBytesPerSecond);
  track->launches = (int)fmax(track->sets, fmin(kMaxLaunches, kReplaySeconds / ideal_seconds));
  track->memory = device->allocate(device, track_bytes(track), 256);

  bool ok = track->memory != NULL;
  for (int set = 0, filled = 0; ok && set < track->sets; ++set) {
    const Problem problem = track_problem(track, set);
    for (int i = 0; ok && i < kSlots; ++i) {
      CheckJob job = {.step = CHECK_FILL, .x = slot_matrix(operation, &problem, i)};
      if (!job.x.data || slot_is_output(operation, i))
        continue;
      job.x.seed = (unsigned)filled++;
      job.count = check_indices(job.step, &job.x);
      ok = device->check(device, &job, NULL);
    }
  }
  if (!ok)
    track_close(track);
  return ok;
}

void track_close(Track *track) {
  Device *device = &track->gpu->device;
  if (track->memory)
    device->release(device, track->memory, track_bytes(track));
  track->memory = NULL;
}

static bool replay(const Track *track, const Entrant *entrant, double *microseconds) {
  Gpu *gpu = track->gpu;
  float milliseconds = 0;
  const bool ok = GPU_CALL(gpu, cuEventRecord, gpu->events[0], gpu->stream) &&
                  GPU_CALL(gpu, cuGraphLaunch, entrant->graph, gpu->stream) &&
                  GPU_CALL(gpu, cuEventRecord, gpu->events[1], gpu->stream) &&
                  GPU_CALL(gpu, cuEventSynchronize, gpu->events[1]) &&
                  GPU_CALL(gpu, cuEventElapsedTime, &milliseconds, gpu->events[0], gpu->events[1]);
  *microseconds = 1e3 * milliseconds / track->launches;
  return ok;
}

bool track_enter(const Track *track, Entrant *entrant) {
  Gpu *gpu = track->gpu;
  const Contender *contender = &entrant->contender;
  // The first launch may load code, which a capture cannot.
  Problem problem = track_problem(track, 0);
  if (!contender->launch(contender->context, &problem) ||
      !GPU_CALL(gpu, cuStreamBeginCapture_v2, gpu->stream, kDriverCaptureRelaxed))
    return false;
  bool ok = true;
  for (int i = 0; ok && i < track->launches; ++i) {
    problem = track_problem(track, i % track->sets);
    ok = contender->launch(contender->context, &problem);
  }
  void *graph = NULL;
  ok = GPU_CALL(gpu, cuStreamEndCapture, gpu->stream, &graph) && ok &&
       GPU_CALL(gpu, cuGraphInstantiateWithFlags, &entrant->graph, graph, 0) &&
       replay(track, entrant, &entrant->microseconds);
  if (graph)
    gpu->driver.cuGraphDestroy(graph);
  return ok;
}

void track_leave(const Track *track, Entrant *entrant) {
  if (entrant->graph)
    track->gpu->driver.cuGraphExecDestroy(entrant->graph);
  entrant->graph = NULL;
}

static int compare_doubles(const void *x, const void *y) {
  return (*(const double *)x > *(const double *)y) - (*(const double *)x < *(const double *)y);
}

bool track_race(const Track *track, Entrant *const *entrants, int count, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    for (int turn = 0; turn < count; ++turn) {
      Entrant *entrant = entrants[(round + turn) % count];
      if (!replay(track, entrant, &entrant->rounds[round]))
        return false;
    }
  }
  for (int i = 0; i < count; ++i) {
    qsort(entrants[i]->rounds, (size_t)rounds, sizeof(double), compare_doubles);
    entrants[i]->microseconds = entrants[i]->rounds[rounds / 2];
  }
  return true;
}
