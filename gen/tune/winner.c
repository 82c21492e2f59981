#include "tune/winner.h"

#include <string.h>

// A kernel that the catalog lacks must be faster by this ratio, which is about the noise of a
// timing.
static const double kNewKernelRatio = 1.01;

static bool has_kernel(const Catalog *catalog, const char *name) {
  for (int i = 0; i < catalog->kernel_count; ++i)
    if (strcmp(catalog->kernels[i].name, name) == 0)
      return true;
  return false;
}

int winner_choose(const Shortlist *list, const CandidateTime *times, const Catalog *kept) {
  int winner = -1;
  double best = 0;
  for (int i = 0; i < list->count; ++i) {
    const bool is_kept = has_kernel(kept, list->catalog.kernels[list->candidates[i].kernel].name);
    const double cost = times[i].microseconds * (is_kept ? 1 : kNewKernelRatio);
    if (cost > 0 && (winner < 0 || cost < best)) {
      winner = i;
      best = cost;
    }
  }
  return winner;
}

TunedSize winner_entry(const Plan *plan, LauncherVariant variant, const char *card, Size size) {
  if (!plan->auto_cluster)
    variant.cluster_m = variant.cluster_n = 0;
  if (plan->least_splits == plan->most_splits)
    variant.splits = 0;
  return (TunedSize){.card = card, .size = size, .request = plan->resolved, .variant = variant};
}
