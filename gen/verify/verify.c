#include "verify/verify.h"

#include <limits.h>

#include "base/numbers.h"
#include "launcher/validate.h"
#include "plan/narrow.h"

// Moves an address to an odd multiple of kMaxVectorBytes, the least alignment that a buffer can
// have.
static const void *least_aligned(const void *address) {
  return (const char *)address + (~(uintptr_t)address & kMaxVectorBytes);
}

Verdict verify_trials(Device *device, int kernel, const Trial *trials, int count) {
  Runner *runner = device->runner;
  const Plan *plan = &runner->catalog->kernels[kernel].plan;
  const LauncherOperation operation = plan_launcher_operation(plan->operation);
  if (device->lost)
    return (Verdict){.outcome = VERDICT_SKIPPED,
                     .reason = "an earlier kernel left the GPU unusable"};
  Coverage coverage = {0};
  for (int i = 0; i < count; ++i) {
    Trial trial = trials[i];
    if (type_is_integer(plan->operation->scalar)) {
      trial.alpha = round(trial.alpha);
      trial.beta = round(trial.beta);
    }
    Problem problem = trial_problem(plan->operation, &trial);
    const LauncherJob job = launcher_job(&operation, &problem);
    LauncherStatus status = device->residency[kernel].status;
    if (status == LAUNCHER_OK)
      status = launcher_validate(&job);
    Pick pick = {.device = device, .kernel = kernel, .variant = trial.variant};
    LauncherChoice choice;
    // A kernel that repacks needs more workspace for less aligned operands. The real buffers do not
    // exist yet, so the workspace is sized for the worst case.
    for (int j = 0; plan->repacks && j < operation.tensor_count; ++j)
      if (operation.tensors[j].role == LAUNCHER_ROLE_OPERAND && problem.tensors[j].data)
        problem.tensors[j].data = least_aligned(problem.tensors[j].data);
    if (status == LAUNCHER_OK)
      status = pick_weigh(&pick, problem, SIZE_MAX, &choice);
    if (status != LAUNCHER_OK)
      return (Verdict){.outcome = VERDICT_SKIPPED,
                       .trials = i,
                       .reason = launcher_strerror(status),
                       .coverage = coverage};
    const Implementation implementation = {.launch = pick_launch,
                                           .context = &pick,
                                           .exact_weights = plan->scales_sums,
                                           .workspace_bytes =
                                               launcher_workspace_bytes(&choice.partition)};
    if (trial_run(device, plan->operation, &trial, implementation, &coverage))
      continue;
    const char *reason = arena_format(
        runner->arena, "%s%s: %s", trial_describe(runner->arena, &trial),
        variant_describe(runner->arena, plan, choice.partition.variant), runner->error);
    return (Verdict){.outcome = VERDICT_WRONG, .trials = i, .reason = reason, .coverage = coverage};
  }
  return (Verdict){.outcome = VERDICT_RIGHT, .trials = count, .coverage = coverage};
}

Verdict verify_size(Device *device, int kernel, Size size) {
  const Trial trials[] = {{.size = size, .alpha = 1, .integers = true},
                          {.size = size, .alpha = -1.5, .beta = 0.75, .variant.splits = INT_MAX}};
  if (!trial_fits(device, device->runner->catalog->kernels[kernel].plan.operation, size))
    return (Verdict){.outcome = VERDICT_SKIPPED, .reason = device->runner->error};
  return verify_trials(device, kernel, trials, COUNT_OF(trials));
}

Verdict verify_before_timing(const Pick *pick, Size size, bool integers_only) {
  const Trial trials[] = {
      {.size = size, .alpha = 1, .integers = true, .joined = true, .variant = pick->variant},
      {.size = size, .alpha = 1, .joined = true, .variant = pick->variant}};
  return verify_trials(pick->device, pick->kernel, trials, integers_only ? 1 : COUNT_OF(trials));
}

static Placement align_to(Placement place, int align) {
  return (Placement){.align = max_int(place.align, align),
                     .padding = place.padding,
                     .shift = round_up(place.shift, align)};
}

// Gives D the 16-byte alignment and line length that a tensor map needs.
static Trial with_aligned_d(const Plan *plan, Trial trial) {
  const int chunk = kMaxVectorBytes / plan_output_bytes(plan);
  long long *length = plan->operation->d.row_major ? &trial.size.n : &trial.size.m;
  *length = launcher_divide_up(*length, chunk) * chunk;
  trial.outputs = align_to(trial.outputs, chunk);
  return trial;
}

Trial trial_adapt(const Plan *plan, Trial trial) {
  if (plan_is_packed(plan)) {
    const LauncherPacking packing = narrow_packing(plan->operation);
    trial.size.n = launcher_divide_up(trial.size.n, packing.n_multiple) * packing.n_multiple;
    trial.size.k = launcher_divide_up(trial.size.k, packing.k_multiple) * packing.k_multiple;
  }
  // C would stay in the rows of D that nothing writes, and a scattered D is not laid out as C is.
  if (plan->operation->routing.scatters ||
      (plan->operation->d.unbatched && trial.indices > INDICES_GAPS))
    trial.in_place = false;
  if (!plan->repacks)
    trial.inputs = align_to(trial.inputs, plan->align);
  return plan->store == STORE_TMA ? with_aligned_d(plan, trial) : trial;
}

// The smallest tiles have fewer rows or columns than some cases take off them.
static Size size_of(long long m, long long n, long long k, long long batch) {
  return (Size){.m = launcher_max(m, 0), .n = launcher_max(n, 0), .k = k, .batch = batch};
}

static Verdict verify_own_trials(Device *device, int kernel, const Trial *trials, int count) {
  Verdict verdict = verify_trials(device, kernel, trials, count);
  if (verdict.outcome == VERDICT_SKIPPED && device->residency[kernel].status == LAUNCHER_OK &&
      !device->lost)
    verdict.outcome = VERDICT_WRONG; // these trials were made for it, so it must not refuse one
  return verdict;
}

// Runs the edge cases in clusters of one shape. `repeat` means that they have already run in
// another shape, so that only those large enough to fill a cluster can show anything more.
static Verdict verify_cluster(Device *device, int kernel, LauncherVariant shape, bool repeat) {
  const Plan *plan = &device->runner->catalog->kernels[kernel].plan;
  const LauncherKernel descriptor = plan_launcher_kernel(plan);
  const int cluster_blocks = shape.cluster_m * shape.cluster_n;
  const long long m = descriptor.tile_m, n = descriptor.tile_n, k = descriptor.tile_k;
  const long long cluster_tile_m = m * shape.cluster_m, cluster_tile_n = n * shape.cluster_n;
  const Placement padded = {.padding = 1}, shifted = {.padding = 3, .shift = 1};
  // This many cluster tiles down and across give each persistent block two or three tiles.
  const int resident_clusters =
      device->residency[kernel].resident_blocks[cluster_blocks - 1] / cluster_blocks;
  const long long tiles_down = (long long)ceil(sqrt(2.0 * resident_clusters + 1));
  const long long tiles_across = launcher_divide_up(2 * resident_clusters + 1, tiles_down);
  // The cluster tile at which rasterization starts its second band. A persistent kernel makes its
  // bands about equally high, and so has only one until there is half a band more.
  const long long second_band = descriptor.persistent ? plan->band * 3 / 2 : plan->band;

  Trial trials[] = {
      {.size = size_of(1, 1, 1, 1), .alpha = 1, .unguarded = true, .integers = true},
      {.size = size_of(m, n, k, 1), .alpha = 1, .unguarded = true, .integers = true},
      {.size = size_of(m - 1, n - 1, k - 1, 1), .alpha = 1, .beta = 1, .unguarded = true},
      {.size = size_of(m + 1, n + 1, k + 1, 1),
       .alpha = 2,
       .beta = -3,
       .unguarded = true,
       .integers = true},
      {.size = size_of(100, 99, 101, 1),
       .inputs = shifted,
       .outputs = shifted,
       .alpha = -0.5,
       .beta = 2,
       .integers = true},
      {.size = size_of(3, 3, 0, 1),
       .inputs = padded,
       .outputs = padded,
       .alpha = 1,
       .beta = 1,
       .integers = true},
      // Twice around the ring of stages, and then a partial k-tile.
      {.size = size_of(m, n, 2 * plan->stages * k + k / 2, 1),
       .inputs = padded,
       .outputs = padded,
       .alpha = 1,
       .integers = true},
      with_aligned_d(plan, (Trial){.size = size_of(m + 9, n - 9 > 0 ? n - 9 : 1, 3 * k, 1),
                                   .inputs = padded,
                                   .outputs = padded,
                                   .alpha = 1.25,
                                   .beta = -0.75}),
      // An odd number of tiles, which leaves part of a cluster outside each batch.
      with_aligned_d(plan,
                     (Trial){.size = size_of(cluster_tile_m + m / 2, cluster_tile_n + 5, k + 3, 3),
                             .inputs = padded,
                             .outputs = padded,
                             .alpha = -1,
                             .beta = 1,
                             .in_place = true,
                             .broadcast = {false, true},
                             .integers = true}),
      {.size = size_of(m / 2 + 1, 7, 2 * k, 5),
       .inputs = padded,
       .outputs = shifted,
       .alpha = 3,
       .beta = 0.5,
       .broadcast = {true, false, true}},
      // Into the second band of the rasterization.
      {.size = size_of((plan->swapped ? 1 : second_band) * cluster_tile_m + 1,
                       (plan->swapped ? second_band : 1) * cluster_tile_n + 1, 1, 1),
       .alpha = 1,
       .integers = true},
      // A block may defer part of one tile's store into the next tile. These give that next tile no
      // k-tile, one, and several.
      with_aligned_d(plan, (Trial){.size = size_of(tiles_down * cluster_tile_m - 3,
                                                   tiles_across * cluster_tile_n - 3, 0, 1),
                                   .alpha = 1,
                                   .beta = 2,
                                   .integers = true}),
      {.size = size_of(tiles_down * cluster_tile_m - 1, (tiles_across + 1) / 2 * cluster_tile_n - 1,
                       k, 2),
       .alpha = 1,
       .beta = -1,
       .in_place = true,
       .integers = true},
      with_aligned_d(plan, (Trial){.size = size_of(tiles_down * cluster_tile_m - 3,
                                                   tiles_across * cluster_tile_n - 3, 2 * k + 1, 1),
                                   .alpha = 1,
                                   .beta = 1,
                                   .in_place = true,
                                   .integers = true}),
      // The last kSplitTrials are for kernels that split K: into uneven splits, into fewer than
      // they could, and with a last wave so full that stream-K's splits span two tiles.
      {.size = size_of(m, n, 7 * k + 5, 1),
       .inputs = padded,
       .outputs = padded,
       .alpha = 1,
       .beta = -1,
       .in_place = true,
       .integers = true,
       .variant.splits = 3},
      {.size = size_of(cluster_tile_m - 1, cluster_tile_n - 1, 5 * k, 2),
       .alpha = 0.5,
       .beta = 2,
       .variant.splits = 2},
      {.size = size_of(cluster_tile_m - 1, cluster_tile_n / 2 + 1, 4 * k + 1,
                       resident_clusters + resident_clusters * 3 / 5),
       .alpha = 1,
       .integers = true}};
  enum { kSplitTrials = 3 };
  int count = 0;
  for (int i = 0; i < COUNT_OF(trials) - (plan->most_splits > 1 ? 0 : kSplitTrials); ++i) {
    Trial trial = trial_adapt(plan, trials[i]);
    shape.splits = trial.variant.splits ? trial.variant.splits : INT_MAX;
    trial.variant = shape;
    if (!repeat || (trial.size.m > cluster_tile_m - m && trial.size.n > cluster_tile_n - n &&
                    trial.size.k > k))
      trials[count++] = trial;
  }

  return verify_own_trials(device, kernel, trials, count);
}

// Runs a sliced kernel in teams of one size, with K long enough for each slice to go round its loop
// again. A tall and a wide D arrange the lanes differently, unless A and B are both K-major.
static Verdict verify_slices(Device *device, int kernel, int slices) {
  const Plan *plan = &device->runner->catalog->kernels[kernel].plan;
  const LauncherKernel descriptor = plan_launcher_kernel(plan);
  const long long m = descriptor.tile_m, n = descriptor.tile_n, k = descriptor.tile_k * slices;
  const long long several = 4 * launcher_max(m, n); // rows or columns that keep vectors whole
  const Placement aligned = {.align = plan->step_k, .padding = 1};
  const Trial trials[] = {{.size = size_of(several, n, 2 * k + k / 2 + 3, 1),
                           .inputs = aligned,
                           .alpha = 1,
                           .integers = true,
                           .variant = {.slices = slices, .splits = 1}},
                          {.size = size_of(m, several, k + 1, 2),
                           .inputs = aligned,
                           .alpha = 0.5,
                           .beta = 2,
                           .variant = {.slices = slices, .splits = INT_MAX}},
                          {.size = size_of(m + 1, n + 1, 3 * k - 1, 1),
                           .alpha = -1,
                           .beta = 1,
                           .in_place = true,
                           .unguarded = true,
                           .integers = true,
                           .variant = {.slices = slices, .splits = INT_MAX}}};
  return verify_own_trials(device, kernel, trials, COUNT_OF(trials));
}

// Two blocks of scales along M and N and three along K, of which the last are short. For
// packed weights that is three groups or more. The buffers end with the scales, and then there is
// padding between their lines.
static Verdict verify_blocks(Device *device, int kernel) {
  const Plan *plan = &device->runner->catalog->kernels[kernel].plan;
  const Placement padded = {.padding = 1};
  const Trial trials[] = {
      trial_adapt(
          plan, (Trial){.size = size_of(kScaleBlock + 9, kScaleBlock + 11, 2 * kScaleBlock + 3, 1),
                        .alpha = 1,
                        .unguarded = true,
                        .integers = true,
                        .variant.splits = INT_MAX}),
      trial_adapt(plan,
                  (Trial){.size = size_of(kScaleBlock + 1, kScaleBlock + 2, kScaleBlock + 1, 2),
                          .inputs = padded,
                          .outputs = padded,
                          .alpha = 1,
                          .integers = true})};
  return verify_own_trials(device, kernel, trials, COUNT_OF(trials));
}

// The other cases have a few groups of uneven sizes, and valid indices.
static Verdict verify_routing(Device *device, int kernel) {
  enum { kThreeWarps = 70 }; // a warp looks at 32 groups at a time
  const Plan *plan = &device->runner->catalog->kernels[kernel].plan;
  const LauncherKernel descriptor = plan_launcher_kernel(plan);
  const long long m = descriptor.tile_m, n = descriptor.tile_n, k = descriptor.tile_k;
  const bool along_k = operation_groups_k(plan->operation);
  const long long many = operation_is_grouped(plan->operation) ? kThreeWarps : 2;
  const long long several = operation_is_grouped(plan->operation) ? 7 : 1;
  const Placement padded = {.padding = 1};
  Trial trials[] = {
      // Mostly groups of one position or none.
      {.size = along_k ? size_of(9, 9, many + 9, many) : size_of(many + 9, 9, 9, many),
       .alpha = 1,
       .beta = 1,
       .integers = true,
       .indices = INDICES_GAPS},
      // A last tile that ends one row into its second half, where another warpgroup or pass starts.
      {.size = size_of(m + m / 2 + 1, 9, k, 1), .alpha = 1, .integers = true},
      // Groups of several tiles, or of several k-tiles, with empty ones between them.
      with_aligned_d(plan, (Trial){.size = along_k ? size_of(m + 1, n, 9 * k, several)
                                                   : size_of(7 * m + 3, n + 1, k + 1, several),
                                   .inputs = padded,
                                   .outputs = padded,
                                   .alpha = 1,
                                   .integers = true,
                                   .indices = INDICES_GAPS}),
      {.size = along_k ? size_of(9, 9, 3 * many, many) : size_of(2 * m + many, 9, 2 * k + 1, many),
       .alpha = -1,
       .beta = 2,
       .unguarded = true,
       .indices = INDICES_WILD,
       .variant.splits = INT_MAX},
      {.size = size_of(m + 1, 9, k + 1, several),
       .alpha = 1,
       .unguarded = true,
       .integers = true,
       .indices = INDICES_WILD},
      {.size = size_of(m + 1, 9, k, several),
       .alpha = 1,
       .beta = 1,
       .unguarded = true,
       .integers = true,
       .indices = INDICES_EMPTY}};
  for (int i = 0; i < COUNT_OF(trials); ++i)
    trials[i] = trial_adapt(plan, trials[i]);
  return verify_own_trials(device, kernel, trials, COUNT_OF(trials));
}

// A product with no rows, or with no columns, still has reduced outputs. In the last two cases,
// several threads join each element.
static Verdict verify_reductions(Device *device, int kernel) {
  enum { kManyCells = 35, kLongSide = 4500 };
  const Plan *plan = &device->runner->catalog->kernels[kernel].plan;
  const LauncherKernel descriptor = plan_launcher_kernel(plan);
  const long long tall = launcher_min(kManyCells * descriptor.cell_m + 1, kLongSide);
  const long long wide = launcher_min(kManyCells * descriptor.cell_n + 1, kLongSide);
  Trial trials[] = {
      {.size = size_of(0, 9, 9, 2), .alpha = 1},
      {.size = size_of(9, 0, 9, 2), .alpha = 1},
      {.size = size_of(tall, 3, 3, 2), .alpha = 1, .unguarded = true, .integers = true},
      {.size = size_of(3, wide, 3, 2), .alpha = 1, .unguarded = true, .integers = true}};
  for (int i = 0; i < COUNT_OF(trials); ++i)
    trials[i] = trial_adapt(plan, trials[i]);
  return verify_own_trials(device, kernel, trials, COUNT_OF(trials));
}

// The later verdict, with the counts of both.
static Verdict add_verdicts(Verdict earlier, Verdict later) {
  later.trials += earlier.trials;
  later.coverage.elements += earlier.coverage.elements;
  for (int i = 0; i < kMaxTensors; ++i)
    later.coverage.unjudged[i] += earlier.coverage.unjudged[i];
  return later;
}

Verdict verify_edges(Device *device, int kernel) {
  // Teams within a warp, across some of the block's warps, and across all.
  static const int kSlices[] = {2, 64, LAUNCHER_MOST_SLICES};
  const Plan *plan = &device->runner->catalog->kernels[kernel].plan;
  const LauncherKernel descriptor = plan_launcher_kernel(plan);
  Verdict verdict = verify_cluster(device, kernel,
                                   (LauncherVariant){.cluster_m = descriptor.cluster_m,
                                                     .cluster_n = descriptor.cluster_n,
                                                     .slices = descriptor.sliced ? 1 : 0},
                                   /*repeat=*/false);
  for (int i = 1; i < launcher_cluster_count(&descriptor) && verdict.outcome == VERDICT_RIGHT;
       ++i) {
    if (!launcher_can_multicast(&descriptor, launcher_clusters[i]))
      continue;
    verdict = add_verdicts(verdict,
                           verify_cluster(device, kernel, launcher_clusters[i], /*repeat=*/true));
  }
  for (int i = 0; descriptor.sliced && i < COUNT_OF(kSlices) && verdict.outcome == VERDICT_RIGHT;
       ++i)
    verdict = add_verdicts(verdict, verify_slices(device, kernel, kSlices[i]));
  if ((operation_has_any_scales(&plan->product) || plan_is_packed(plan)) &&
      verdict.outcome == VERDICT_RIGHT)
    verdict = add_verdicts(verdict, verify_blocks(device, kernel));
  if (operation_is_routed(plan->operation) && verdict.outcome == VERDICT_RIGHT)
    verdict = add_verdicts(verdict, verify_routing(device, kernel));
  if (operation_reduces(plan->operation) && verdict.outcome == VERDICT_RIGHT)
    verdict = add_verdicts(verdict, verify_reductions(device, kernel));
  return verdict;
}
