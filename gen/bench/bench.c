#include "bench/bench.h"

#include "bench/baseline.h"
#include "verify/verify.h"

enum { kTrialRounds = 3 };

// cuBLASLt's choices for one figure of the result, and those of them that race.
typedef struct {
  Entrant choices[kMaxPeerChoices], **finalists;
  int count, finalist_count;
} Heat;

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

static const Entrant *heat_winner(const Heat *heat) {
  const Entrant *winner = NULL;
  for (int i = 0; i < heat->finalist_count; ++i)
    if (!winner || heat->finalists[i]->microseconds < winner->microseconds)
      winner = heat->finalists[i];
  return winner;
}

static bool race(const Track *track, BenchResult *result, Heat *heats, int heat_count) {
  Arena *arena = track->gpu->device.runner->arena;
  const int ours = result->kernel_count;
  Entrant *entrants = ARENA_ARRAY(arena, Entrant, ours);
  Entrant **finalists = ARENA_ARRAY(arena, Entrant *, ours + 2 * heat_count);
  int count = ours;
  for (Heat *heat = heats; heat < heats + heat_count; ++heat) {
    heat->finalists = finalists + count;
    count += heat->finalist_count =
        choose_peers(track, heat->choices, heat->count, heat->finalists);
  }
  bool ok = true;
  for (int i = 0; ok && i < ours; ++i) {
    entrants[i].contender = (Contender){pick_launch, &result->kernels[i].pick, 0, 0};
    ok = track_enter(track, finalists[i] = &entrants[i]);
  }
  ok = ok && track_race(track, finalists, count, kMaxRounds);
  for (int i = 0; i < ours; ++i) {
    result->kernels[i].microseconds = entrants[i].microseconds;
    track_leave(track, &entrants[i]);
  }
  for (Heat *heat = heats; heat < heats + heat_count; ++heat)
    for (int i = 0; i < heat->count; ++i)
      track_leave(track, &heat->choices[i]);
  return ok;
}

static void fill_heat(Heat *heat, Rival *rival, bool bare) {
  for (; heat->count < rival->choices; ++heat->count)
    heat->choices[heat->count].contender = rival_contender(rival, heat->count, bare);
}

// A ratio only means something if the peer computed the same thing.
static void judge_route(Device *device, const Track *track, const Heat *heat, RouteTime *time) {
  const Entrant *winner = heat_winner(heat);
  const Trial trial = {.size = track->trial.size, .alpha = 1, .joined = true};
  if (winner && trial_run(device, track->operation, &trial, winner->contender, &(Coverage){0}))
    time->microseconds = winner->microseconds;
  else if (!time->fault)
    time->fault = winner ? device->runner->error : "none of its algorithms runs";
}

// Closes the track, since checking the routes needs its memory.
static bool race_rivals(Track *track, Peer *peer, BenchResult *result) {
  Device *device = &track->gpu->device;
  Runner *runner = device->runner;
  const Problem first_set = track_problem(track, 0);
  Route routes[kMaxRoutes];
  Rival rivals[kMaxRoutes];
  Heat *heats = ARENA_ARRAY(runner->arena, Heat, kMaxRoutes + 1), *bare = &heats[kMaxRoutes];
  const int count = result->route_count = routes_find(runner->arena, track->operation, routes);
  for (int i = 0; i < count; ++i) {
    const bool open = rival_open(&rivals[i], track->gpu, peer, &routes[i], &first_set);
    result->routes[i] =
        (RouteTime){route_describe(runner->arena, &routes[i]), 0, open ? NULL : runner->error};
    if (open)
      fill_heat(&heats[i], &rivals[i], false);
    if (open && i == 0 && routes[i].rest)
      fill_heat(bare, &rivals[i], true);
  }
  const bool ok = race(track, result, heats, kMaxRoutes + 1);
  track_close(track);
  for (int i = 0; i < count; ++i) {
    RouteTime *time = &result->routes[i];
    if (ok)
      judge_route(device, track, &heats[i], time);
    if (time->microseconds > 0 &&
        (result->peer_microseconds == 0 || time->microseconds < result->peer_microseconds))
      result->peer_microseconds = time->microseconds;
    rival_close(&rivals[i]);
  }
  const Entrant *bare_winner = heat_winner(bare);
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

bool bench_size(Gpu *gpu, Peer *peer, int index, Size size, bool every_kernel,
                BenchResult *result) {
  Device *device = &gpu->device;
  const Operation *operation = &device->runner->catalog->config.operations[index];
  Track track;
  if (!track_open(&track, gpu, operation, size))
    return false;
  *result = (BenchResult){.flops = track.flops, .bytes = track.bytes};
  const bool ok = choose_kernels(device, index, track_problem(&track, 0), every_kernel, result) &&
                  check_kernels(device, size, result) && race_rivals(&track, peer, result);
  track_close(&track);
  return ok;
}
