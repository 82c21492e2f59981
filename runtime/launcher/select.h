// Which of an operation's kernels should run a validated problem, and in how many splits.
#ifndef LAUNCHER_SELECT_H
#define LAUNCHER_SELECT_H

#include <string.h>

#include "block_cost.h"
#include "cost.h"
#include "group_cost.h"
#include "sliced_cost.h"

// What `tilegen tune` found fastest on one card.
typedef struct {
  const char *card;
  long long least_m, m, n, k, batch;
  int kernel; // within the operation
  LauncherVariant variant;
} LauncherTuned;

// An operation's kernels on one device.
typedef struct {
  const LauncherKernel *kernels;
  int count;
  int general_count;          // the kernels after these are there for their tuned sizes
  const LauncherTuned *tuned; // in the order of launcher_compare_tuned
  int tuned_count;
  const LauncherDevice *device;
  const LauncherResidency *residency; // one for each kernel
} LauncherChoices;

typedef struct {
  int kernel; // within the operation
  LauncherPartition partition;
  double cycles;
  bool tuned;
} LauncherChoice;

// The next count of splits that is worth trying, going down from `most`. A cluster allows few
// counts, so all are tried. Through the workspace, each count is half of the one before, except
// that stream-K tries both of the counts that fill the device.
static inline int launcher_fewer_splits(const LauncherKernel *kernel, int splits, int most) {
  return kernel->split == LAUNCHER_SPLIT_CLUSTER ||
                 (kernel->split == LAUNCHER_SPLIT_STREAM && splits == most)
             ? splits - 1
             : splits / 2;
}

// Only the estimate of cost.h takes a LauncherTraffic and a LauncherLoad.
static inline bool launcher_uses_load(const LauncherJob *job, const LauncherKernel *kernel) {
  return !kernel->sliced && !launcher_is_grouped(job->operation->routing) &&
         !launcher_block_costs(job, kernel);
}

// Tries the counts of splits for a partition whose cluster is set, and replaces `best` with each
// that is cheaper. The status is OK if any of them serves the job.
static inline LauncherStatus launcher_weigh_splits(const LauncherChoices *choices,
                                                   const LauncherJob *job, int index,
                                                   const LauncherTraffic *traffic,
                                                   const LauncherPartition *clustered,
                                                   int requested_splits, LauncherChoice *best) {
  const LauncherKernel *kernel = &choices->kernels[index];
  int least = kernel->least_splits;
  int most = launcher_most_splits(kernel, clustered);
  if (requested_splits >= least) {
    most = (int)launcher_min(requested_splits, most);
    least = most;
  }
  const bool empty = clustered->cluster_tiles == 0;
  const LauncherLoad load = empty || !launcher_uses_load(job, kernel)
                                ? (LauncherLoad){0}
                                : launcher_load_of(job, kernel, traffic, clustered);
  LauncherStatus result = LAUNCHER_ERROR_RESOURCES;
  for (int splits = most; splits >= least; splits = launcher_fewer_splits(kernel, splits, most)) {
    LauncherPartition partition = *clustered;
    const LauncherStatus status =
        launcher_set_splits(job, kernel, &choices->residency[index], splits, &partition);
    result = result == LAUNCHER_OK ? result : status;
    if (status != LAUNCHER_OK)
      continue;
    double cycles = empty ? 0
                    : kernel->sliced
                        ? launcher_sliced_cycles(job, kernel, choices->device, &partition)
                    : launcher_is_grouped(job->operation->routing)
                        ? launcher_grouped_cycles(job, kernel, choices->device, &partition)
                    : launcher_block_costs(job, kernel)
                        ? launcher_block_cycles(job, kernel, choices->device, &partition)
                        : launcher_estimate_cycles(job, kernel, choices->device, &partition, &load);
    if (partition.partial_bytes > 0)
      cycles += launcher_join_cycles(job, kernel, choices->device,
                                     launcher_partition_cell(kernel, &partition));
    if (best->kernel < 0 || cycles < best->cycles)
      *best = (LauncherChoice){.kernel = index, .partition = partition, .cycles = cycles};
  }
  return result;
}

// One kernel's cheapest variant, of those that come nearest to the requested one. If the requested
// cluster does not suit the job, the kernel's own takes its place.
static inline LauncherStatus launcher_weigh(const LauncherChoices *choices, const LauncherJob *job,
                                            int index, LauncherVariant requested,
                                            LauncherChoice *choice) {
  const LauncherKernel *kernel = &choices->kernels[index];
  const LauncherResidency *residency = &choices->residency[index];
  if (residency->status != LAUNCHER_OK)
    return residency->status;
  LauncherPartition partition = {0};
  LauncherStatus status = launcher_fit(job, kernel, &partition.fit);
  if (status != LAUNCHER_OK)
    return status;
  // An empty problem has no cost, and its other sizes are not validated.
  const LauncherTraffic traffic =
      launcher_is_empty(&job->problem) || !launcher_uses_load(job, kernel)
          ? (LauncherTraffic){0}
          : launcher_traffic_of(job, kernel, choices->device);
  choice->kernel = -1;
  status = LAUNCHER_ERROR_RESOURCES;
  if (kernel->sliced) {
    const int most = requested.slices ? requested.slices : launcher_most_slices(&job->problem);
    for (int slices = requested.slices ? most : 1; slices <= most; slices *= 2)
      if (launcher_set_slices(job, kernel, residency, slices, &partition))
        status = launcher_weigh_splits(choices, job, index, &traffic, &partition, requested.splits,
                                       choice);
    return choice->kernel >= 0 ? LAUNCHER_OK : status;
  }
  for (int i = launcher_cluster_count(kernel) - 1; i >= 0; --i) {
    const bool is_requested =
        requested.cluster_m == 0 || launcher_same_cluster(launcher_clusters[i], requested);
    const bool is_last_resort = i == 0 && choice->kernel < 0;
    if ((is_requested || is_last_resort) &&
        launcher_set_cluster(job, kernel, residency, i, &partition))
      status = launcher_weigh_splits(choices, job, index, &traffic, &partition, requested.splits,
                                     choice);
  }
  return choice->kernel >= 0 ? LAUNCHER_OK : status;
}

// Orders tuned sizes by everything but M.
static inline int launcher_compare_tuned(const LauncherTuned *x, const LauncherTuned *y) {
  if (x->n != y->n)
    return x->n < y->n ? -1 : 1;
  if (x->k != y->k)
    return x->k < y->k ? -1 : 1;
  if (x->batch != y->batch)
    return x->batch < y->batch ? -1 : 1;
  return strcmp(x->card, y->card);
}

// The entry for this card and the problem's size, or null. Where several ranges of M hold the
// problem's M, it is the narrowest.
static inline const LauncherTuned *launcher_find_tuned(const LauncherChoices *choices,
                                                       const Problem *p) {
  const LauncherTuned wanted = {
      .card = choices->device->name, .n = p->n, .k = p->k, .batch = p->batch};
  int first = 0;
  for (int end = choices->tuned_count; first < end;) {
    const int middle = (first + end) / 2;
    if (launcher_compare_tuned(&choices->tuned[middle], &wanted) < 0)
      first = middle + 1;
    else
      end = middle;
  }
  const LauncherTuned *found = NULL;
  for (int i = first; i < choices->tuned_count; ++i) {
    const LauncherTuned *entry = &choices->tuned[i];
    if (launcher_compare_tuned(entry, &wanted) != 0)
      break;
    if (entry->least_m <= p->m && p->m <= entry->m &&
        (!found || entry->m - entry->least_m < found->m - found->least_m))
      found = entry;
  }
  return found;
}

// The variant of a kernel that the caller insists on: the tuned one, or else the cheapest.
static inline LauncherStatus launcher_select_variant(const LauncherChoices *choices,
                                                     const LauncherJob *job, int index,
                                                     LauncherChoice *choice) {
  const LauncherTuned *tuned = launcher_find_tuned(choices, &job->problem);
  return tuned && tuned->kernel == index &&
                 launcher_weigh(choices, job, index, tuned->variant, choice) == LAUNCHER_OK
             ? LAUNCHER_OK
             : launcher_weigh(choices, job, index, (LauncherVariant){0}, choice);
}

// Whether a kernel cannot beat the best so far. That is far quicker to see than its estimate.
static inline bool launcher_is_outclassed(const LauncherChoices *choices, const LauncherJob *job,
                                          int index, const LauncherChoice *best) {
  const LauncherKernel *kernel = &choices->kernels[index];
  if (launcher_is_grouped(job->operation->routing))
    return false; // the bounds below count whole batches
  LauncherFit fit = {0};
  if (!launcher_is_empty(&job->problem))
    launcher_count_tiles(job, kernel, &fit);
  return (kernel->sliced ? launcher_least_sliced_cycles
          : launcher_block_costs(job, kernel)
              ? launcher_least_block_cycles
              : launcher_least_cycles)(job, kernel, choices->device, &fit) > best->cycles;
}

// Takes the tuned kernel if it serves the call. Otherwise, of the kernels that serve it and have
// the highest rank, takes the cheapest; among equals, the first.
//
// When no kernel serves, the status is the one that helps the caller most: that of a kernel that
// only lacks a workspace, or else that of a kernel that the device could run.
static inline LauncherStatus launcher_select(const LauncherChoices *choices, const LauncherJob *job,
                                             LauncherChoice *best) {
  const LauncherTuned *tuned = launcher_find_tuned(choices, &job->problem);
  if (tuned && !choices->residency[tuned->kernel].spare &&
      launcher_weigh(choices, job, tuned->kernel, tuned->variant, best) == LAUNCHER_OK) {
    best->tuned = true;
    return LAUNCHER_OK;
  }
  LauncherStatus refusal = LAUNCHER_ERROR_ARCH;
  bool found = false;
  for (int i = 0; i < choices->count && !(found && i == choices->general_count); ++i) {
    const LauncherResidency *residency = &choices->residency[i];
    const int lead = found ? residency->rank - choices->residency[best->kernel].rank : 1;
    if (residency->spare || lead < 0 ||
        (lead == 0 && launcher_is_outclassed(choices, job, i, best)))
      continue;
    LauncherChoice choice;
    const LauncherStatus status = launcher_weigh(choices, job, i, (LauncherVariant){0}, &choice);
    if (status != LAUNCHER_OK) {
      if (refusal == LAUNCHER_ERROR_ARCH ||
          (residency->status == LAUNCHER_OK && refusal != LAUNCHER_ERROR_WORKSPACE_TOO_SMALL))
        refusal = status;
    } else if (lead > 0 || choice.cycles < best->cycles) {
      *best = choice;
      found = true;
    }
  }
  return found ? LAUNCHER_OK : refusal;
}

#endif
