// Replaces measured times by the estimates of other weights, and expects the fit to find those.
//
// usage: planted TIMINGS
#include <math.h>

#include "bench/cost/fit.h"
#include "bench/cost/report.h"

#define INDEX_OF(member)                                                                           \
  (int)((const double *)&launcher_costs.member - (const double *)&launcher_costs)

int main(int argc, char **argv) {
  static const double kTolerance = 0.02, kMostLossLeft = 0.1;
  const struct {
    int index;
    double factor;
  } changes[] = {{INDEX_OF(split_kernel_cycles), 2},
                 {INDEX_OF(box_cycles), 1.5},
                 {INDEX_OF(refill_cycles.multicast), 1.6},
                 {INDEX_OF(cluster_byte_cycles), 1.5}};
  Arena arena = {0};
  Runner runner = {.arena = &arena};
  Timings timings;
  if (!timings_read(&runner, argv[argc - 1], &timings)) {
    printf("FAILED: %s\n", runner.error);
    return 1;
  }
  Samples samples = {0};
  samples_add(&arena, &timings, &samples);

  const CostWeights start = estimates_get_weights();
  CostWeights planted = start;
  for (int i = 0; i < COUNT_OF(changes); ++i)
    planted.of[changes[i].index] *= changes[i].factor;
  estimates_set_weights(&planted);
  for (Sample *sample = samples.items; sample < samples.items + samples.count; ++sample)
    for (int i = 0; i < sample->count; ++i)
      sample->times[i].microseconds = estimate_microseconds(sample, i);
  estimates_set_weights(&start);
  const double loss_before = report_mean_loss(samples);
  fit_weights(samples);
  const double loss_after = report_mean_loss(samples);
  int failed = !(loss_after < kMostLossLeft * loss_before);
  if (failed)
    printf("FAILED: selections lose %g, and lost %g before the fit\n", loss_after, loss_before);

  // The fit pushes the estimates of nearly equal defaults apart, to select between them surely. So
  // it finds the very weights only where no kernel is a default.
  for (int i = 0; i < timings.catalog.kernel_count; ++i)
    timings.residency[i].spare = true;
  estimates_set_weights(&start);
  fit_weights(samples);
  const CostWeights found = estimates_get_weights();
  for (int i = 0; i < COUNT_OF(changes); ++i) {
    const int index = changes[i].index;
    if (fabs(found.of[index] / planted.of[index] - 1) > kTolerance) {
      printf("FAILED: weight %d is %g instead of %g\n", index, found.of[index], planted.of[index]);
      ++failed;
    }
  }
  printf("%d passed, %d failed\n", 1 + COUNT_OF(changes) - failed, failed);
  arena_free(&arena);
  return failed > 0;
}
