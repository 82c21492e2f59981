#include "run/bench.h"

#include "run/verify.h"

enum { kTrialRounds = 3 };

typedef struct {
  Peer *peer;
  int index;
} PeerChoice;

static bool launch_peer(void *context, const Problem *problem) {
  const PeerChoice *choice = context;
  return peer_launch(choice->peer, choice->index, problem);
}

// Enters each of the peer's choices, and gives its first and its fastest the places in `finalists`.
static int choose_peers(const Track *track, Entrant *choices, int count, Entrant **finalists) {
  Entrant *first = NULL, *best = NULL;
  for (Entrant *choice = choices; choice < choices + count; ++choice) {
    if (track_enter(track, choice) && track_race(track, &choice, 1, kTrialRounds) &&
        (!best || choice->microseconds < best->microseconds)) {
      best = choice;
      first = first ? first : choice;
    }
  }
  finalists[0] = first;
  finalists[1] = best;
  return !best ? 0 : best == first ? 1 : 2;
}

// `fastest` becomes the peer's fastest choice, if it has any.
static bool race(const Track *track, Peer *peer, const Operation *operation, BenchResult *result,
                 const Entrant **fastest) {
  Arena *arena = track->gpu->device.run->arena;
  const Problem first_set = track_problem(track, 0);
  const int ours = result->kernel_count, total = ours + peer_prepare(peer, operation, &first_set);
  Entrant *entrants = ARENA_ARRAY(arena, Entrant, total);
  Entrant **finalists = ARENA_ARRAY(arena, Entrant *, ours + 2);
  PeerChoice *choices = ARENA_ARRAY(arena, PeerChoice, total);
  for (int i = 0; i < total; ++i) {
    choices[i] = (PeerChoice){peer, i - ours};
    entrants[i].contender = i < ours ? (Contender){pick_launch, &result->kernels[i].pick, 0}
                                     : (Contender){launch_peer, &choices[i], 0};
  }

  const int count = ours + choose_peers(track, entrants + ours, total - ours, finalists + ours);
  bool ok = true;
  for (int i = 0; ok && i < ours; ++i)
    ok = track_enter(track, finalists[i] = &entrants[i]);
  ok = ok && track_race(track, finalists, count, kMaxRounds);
  for (int i = 0; ok && i < count; ++i) {
    if (i < ours) {
      result->kernels[i].microseconds = finalists[i]->microseconds;
    } else if (!*fastest || finalists[i]->microseconds < result->peer_microseconds) {
      *fastest = finalists[i];
      result->peer_microseconds = finalists[i]->microseconds;
    }
  }
  for (int i = 0; i < total; ++i)
    track_leave(track, &entrants[i]);
  return ok;
}

// Fills the result's kernels with those to time.
static bool choose_kernels(Device *device, int operation, Problem problem, bool every_kernel,
                           BenchResult *result) {
  Run *run = device->run;
  const KernelRange *range = &run->catalog->ranges[operation];
  Pick selected;
  const LauncherStatus status =
      device_select(device, operation, problem, kTimedWorkspaceBytes, &selected);
  if (status != LAUNCHER_OK)
    return run_fail(run, "no kernel serves it: %s", launcher_strerror(status));
  for (int i = range->first; i < range->first + range->count; ++i) {
    const Pick pick = i == selected.kernel ? selected : (Pick){device, i, {0}};
    LauncherChoice choice;
    if ((every_kernel || i == selected.kernel) &&
        pick_weigh(&pick, problem, kTimedWorkspaceBytes, &choice) == LAUNCHER_OK)
      *ARENA_PUSH(run->arena, result->kernels, result->kernel_count) =
          (KernelTime){{device, i, choice.way.variant}, i == selected.kernel, 0};
  }
  return true;
}

static bool check_kernels(Device *device, Size size, const BenchResult *result) {
  for (int i = 0; i < result->kernel_count; ++i) {
    const Pick *pick = &result->kernels[i].pick;
    const Verdict verdict = verify_before_timing(pick, size);
    if (verdict.outcome != VERDICT_RIGHT)
      return run_fail(device->run, "%s: %s", device->run->catalog->kernels[pick->kernel].name,
                      verdict.reason);
  }
  return true;
}

bool bench_size(Gpu *gpu, Peer *peer, int index, Size size, bool every_kernel,
                BenchResult *result) {
  Device *device = &gpu->device;
  const Operation *operation = &device->run->catalog->config.operations[index];
  Track track;
  if (!track_open(&track, gpu, operation, size))
    return false;
  *result = (BenchResult){.flops = track.flops, .bytes = track.bytes};
  const Entrant *fastest = NULL;
  const bool ok = choose_kernels(device, index, track.problem, every_kernel, result) &&
                  check_kernels(device, size, result) &&
                  race(&track, peer, operation, result, &fastest);
  track_close(&track);
  // A ratio only means something if the peer computed the same product.
  if (ok && (!fastest || !trial_run(device, operation, &(Trial){.size = size, .alpha = 1},
                                    fastest->contender))) {
    result->peer_fault = fastest ? device->run->error : "it has no algorithm for this problem";
    result->peer_microseconds = 0;
  }
  return ok;
}
