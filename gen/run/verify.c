#include "run/verify.h"

#include "base/numbers.h"
#include "launcher/validate.h"

Verdict verify_trials(Device *device, int kernel, const Trial *trials, int count) {
  Run *run = device->run;
  const Plan *plan = &run->catalog->kernels[kernel].plan;
  const LauncherOperation operation = plan_launcher_operation(plan->operation);
  const LauncherKernel descriptor = plan_launcher_kernel(plan);
  if (device->lost)
    return (Verdict){VERDICT_SKIPPED, 0, "an earlier kernel left the GPU unusable"};
  for (int i = 0; i < count; ++i) {
    Trial trial = trials[i];
    if (type_is_integer(plan->operation->accumulator))
      trial.alpha = round(trial.alpha), trial.beta = round(trial.beta);
    const Problem problem = trial_problem(plan->operation, &trial);
    LauncherStatus status = device->residency[kernel].status;
    if (status == LAUNCHER_OK)
      status = launcher_validate(&operation, &problem);
    if (status == LAUNCHER_OK)
      status = launcher_check_problem(&operation, &descriptor, &problem);
    if (status != LAUNCHER_OK)
      return (Verdict){VERDICT_SKIPPED, i, launcher_strerror(status)};
    if (!trial_run_kernel(device, kernel, &trial))
      return (Verdict){
          VERDICT_WRONG, i,
          arena_format(run->arena, "%s: %s", trial_describe(run->arena, &trial), run->error)};
  }
  return (Verdict){VERDICT_RIGHT, count, NULL};
}

Verdict verify_size(Device *device, int kernel, Size size) {
  const Trial trials[] = {{.size = size, .alpha = 1, .integers = true},
                          {.size = size, .alpha = -1.5, .beta = 0.75}};
  if (!trial_fits(device, device->run->catalog->kernels[kernel].plan.operation, size))
    return (Verdict){VERDICT_SKIPPED, 0, device->run->error};
  return verify_trials(device, kernel, trials, COUNT_OF(trials));
}

static Placement align_to(Placement place, int align) {
  return (Placement){max_int(place.align, align), place.padding, round_up(place.shift, align)};
}

// Makes D fit a tensor map.
static Trial with_aligned_d(const Plan *plan, Trial trial) {
  const int chunk = kMaxVectorBytes / plan_output_bytes(plan);
  long long *length = plan->operation->d.row_major ? &trial.size.n : &trial.size.m;
  *length = launcher_divide_up(*length, chunk) * chunk;
  trial.outputs = align_to(trial.outputs, chunk);
  return trial;
}

Trial trial_adapt(const Plan *plan, Trial trial) {
  trial.inputs = align_to(trial.inputs, plan->align);
  return plan->store == STORE_TMA ? with_aligned_d(plan, trial) : trial;
}

static Size size_of(long long m, long long n, long long k, long long batch) {
  return (Size){m, n, k, batch, NULL};
}

Verdict verify_edges(Device *device, int kernel) {
  const Plan *plan = &device->run->catalog->kernels[kernel].plan;
  const long long m = plan->tile.m, n = plan->tile.n, k = plan->tile.k;
  const long long unit_m = m * plan->cluster_m, unit_n = n * plan->cluster_n;
  const Placement padded = {.padding = 1}, shifted = {.padding = 3, .shift = 1};
  // A square of this side gives each persistent block two or three tiles.
  const int resident_units =
      device->residency[kernel].resident_blocks / (plan->cluster_m * plan->cluster_n);
  const long long side = (long long)ceil(sqrt(2.0 * resident_units + 1));

  Trial trials[] = {
      {size_of(1, 1, 1, 1), .alpha = 1, .unguarded = true, .integers = true},
      {size_of(m, n, k, 1), .alpha = 1, .unguarded = true, .integers = true},
      {size_of(m - 1, n - 1, k - 1, 1), .alpha = 1, .beta = 1, .unguarded = true},
      {size_of(m + 1, n + 1, k + 1, 1), .alpha = 2, .beta = -3, .unguarded = true,
       .integers = true},
      {size_of(100, 99, 101, 1), shifted, shifted, .alpha = -0.5, .beta = 2, .integers = true},
      {size_of(3, 3, 0, 1), padded, padded, .alpha = 1, .beta = 1, .integers = true},
      // Twice around the ring of stages, and a partial step.
      {size_of(m, n, 2 * plan->stages * k + k / 2, 1), padded, padded, .alpha = 1,
       .integers = true},
      with_aligned_d(plan, (Trial){size_of(m + 9, n - 9 > 0 ? n - 9 : 1, 3 * k, 1), padded, padded,
                                   .alpha = 1.25, .beta = -0.75}),
      // An odd number of tiles, which leaves part of a cluster outside each batch.
      with_aligned_d(plan, (Trial){size_of(unit_m + m / 2, unit_n + 5, k + 3, 3), padded, padded,
                                   .alpha = -1, .beta = 1, .in_place = true,
                                   .broadcast = {false, true}, .integers = true}),
      {size_of(m / 2 + 1, 7, 2 * k, 5), padded, shifted, .alpha = 3, .beta = 0.5,
       .broadcast = {true, false, true}},
      // Into the second band of the tile order.
      {size_of(plan->band * unit_m + 1, unit_n + 1, 1, 1), .alpha = 1, .integers = true},
      // A block may finish storing one tile during the next: with no, one and several steps of K.
      with_aligned_d(plan, (Trial){size_of(side * unit_m - 3, side * unit_n - 3, 0, 1), .alpha = 1,
                                   .beta = 2, .integers = true}),
      {size_of(side * unit_m - 1, (side + 1) / 2 * unit_n - 1, k, 2), .alpha = 1, .beta = -1,
       .in_place = true, .integers = true},
      with_aligned_d(plan, (Trial){size_of(side * unit_m - 3, side * unit_n - 3, 2 * k + 1, 1),
                                   .alpha = 1, .beta = 1, .in_place = true, .integers = true})};
  for (int i = 0; i < COUNT_OF(trials); ++i)
    trials[i] = trial_adapt(plan, trials[i]);

  Verdict verdict = verify_trials(device, kernel, trials, COUNT_OF(trials));
  if (verdict.outcome == VERDICT_SKIPPED && device->residency[kernel].status == LAUNCHER_OK &&
      !device->lost)
    verdict.outcome = VERDICT_WRONG; // it must serve what was made for it
  return verdict;
}
