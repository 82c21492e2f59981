// Which of an operation's kernels should run a validated problem, and in how many splits.
#ifndef LAUNCHER_SELECT_H
#define LAUNCHER_SELECT_H

#include <string.h>

#include "cost.h"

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
  LauncherWay way;
  double cycles;
  bool tuned;
} LauncherChoice;

// A cluster's few counts are all tried. Through the workspace, so are the two that fill the device,
// and then each half.
static inline int launcher_fewer_splits(const LauncherKernel *kernel, int splits, int most) {
  return kernel->split == LAUNCHER_SPLIT_CLUSTER ||
                 (kernel->split == LAUNCHER_SPLIT_STREAM && splits == most)
             ? splits - 1
             : splits / 2;
}

// Replaces `best` with each of a grouped way's splits that is cheaper. The status is OK if any
// serves.
static inline LauncherStatus launcher_weigh_splits(const LauncherChoices *choices,
                                                   const LauncherJob *job, int index,
                                                   const LauncherTraffic *traffic,
                                                   const LauncherWay *grouped, int wish,
                                                   LauncherChoice *best) {
  const LauncherKernel *kernel = &choices->kernels[index];
  int least = kernel->least_splits, most = launcher_most_splits(kernel, grouped);
  if (wish >= least)
    least = most = wish < most ? wish : most;
  const bool empty = grouped->units == 0;
  const LauncherLoad load =
      empty ? (LauncherLoad){0} : launcher_load_of(job, kernel, traffic, grouped);
  LauncherStatus result = LAUNCHER_ERROR_RESOURCES;
  for (int splits = most; splits >= least; splits = launcher_fewer_splits(kernel, splits, most)) {
    LauncherWay way = *grouped;
    const LauncherStatus status =
        launcher_split(job, kernel, &choices->residency[index], splits, &way);
    result = result == LAUNCHER_OK ? result : status;
    if (status != LAUNCHER_OK)
      continue;
    const double cycles =
        empty ? 0 : launcher_estimate_cycles(job, kernel, choices->device, &way, &load);
    if (best->kernel < 0 || cycles < best->cycles)
      *best = (LauncherChoice){index, way, cycles, false};
  }
  return result;
}

// One kernel's cheapest variant, of those that come nearest to the wish.
static inline LauncherStatus launcher_weigh(const LauncherChoices *choices, const LauncherJob *job,
                                            int index, LauncherVariant wish,
                                            LauncherChoice *choice) {
  const LauncherKernel *kernel = &choices->kernels[index];
  const LauncherResidency *residency = &choices->residency[index];
  LauncherWay way = {0};
  LauncherStatus status = residency->status;
  if (status != LAUNCHER_OK || (status = launcher_fit(job, kernel, &way.fit)) != LAUNCHER_OK)
    return status;
  // An empty problem has no cost, and its other sizes are not validated.
  const LauncherTraffic traffic = launcher_is_empty(&job->problem)
                                      ? (LauncherTraffic){0}
                                      : launcher_traffic_of(job, kernel, choices->device, &way.fit);
  choice->kernel = -1;
  status = LAUNCHER_ERROR_RESOURCES;
  for (int i = launcher_cluster_count(kernel) - 1; i >= 0; --i) {
    const bool wished = wish.cluster_m == 0 || (launcher_clusters[i].cluster_m == wish.cluster_m &&
                                                launcher_clusters[i].cluster_n == wish.cluster_n);
    if ((wished || (i == 0 && choice->kernel < 0)) &&
        launcher_group(job, kernel, residency, i, &way))
      status = launcher_weigh_splits(choices, job, index, &traffic, &way, wish.splits, choice);
  }
  return choice->kernel >= 0 ? LAUNCHER_OK : status;
}

// By everything but M.
static inline int launcher_compare_tuned(const LauncherTuned *x, const LauncherTuned *y) {
  if (x->n != y->n)
    return x->n < y->n ? -1 : 1;
  if (x->k != y->k)
    return x->k < y->k ? -1 : 1;
  if (x->batch != y->batch)
    return x->batch < y->batch ? -1 : 1;
  return strcmp(x->card, y->card);
}

// Of the ranges of M that hold the problem's, the narrowest. Null if there is none.
static inline const LauncherTuned *launcher_find_tuned(const LauncherChoices *choices,
                                                       const Problem *p) {
  const LauncherTuned wanted = {choices->device->name, p->m, p->m, p->n, p->k, p->batch, 0, {0}};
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

// For a kernel that the caller insists on.
static inline LauncherStatus launcher_select_variant(const LauncherChoices *choices,
                                                     const LauncherJob *job, int index,
                                                     LauncherChoice *choice) {
  const LauncherTuned *tuned = launcher_find_tuned(choices, &job->problem);
  return tuned && tuned->kernel == index &&
                 launcher_weigh(choices, job, index, tuned->variant, choice) == LAUNCHER_OK
             ? LAUNCHER_OK
             : launcher_weigh(choices, job, index, (LauncherVariant){0}, choice);
}

// Takes the tuned kernel if it serves the call. Otherwise takes the cheapest, or of equals the one
// for the newest architecture, then the first. When none serves, the status is that of a kernel
// that the device could run, if there is one, and above all of one that only lacks a workspace.
static inline LauncherStatus launcher_select(const LauncherChoices *choices, const LauncherJob *job,
                                             LauncherChoice *best) {
  const LauncherTuned *tuned = launcher_find_tuned(choices, &job->problem);
  if (tuned && launcher_weigh(choices, job, tuned->kernel, tuned->variant, best) == LAUNCHER_OK) {
    best->tuned = true;
    return LAUNCHER_OK;
  }
  LauncherStatus refusal = LAUNCHER_ERROR_ARCH;
  bool found = false;
  for (int i = 0; i < choices->count && !(found && i == choices->general_count); ++i) {
    LauncherChoice choice;
    if (found && (launcher_fit(job, &choices->kernels[i], &choice.way.fit) != LAUNCHER_OK ||
                  launcher_least_cycles(job, &choices->kernels[i], choices->device,
                                        &choice.way.fit) > best->cycles))
      continue;
    const LauncherStatus status = launcher_weigh(choices, job, i, (LauncherVariant){0}, &choice);
    if (status != LAUNCHER_OK) {
      if (refusal == LAUNCHER_ERROR_ARCH || (choices->residency[i].status == LAUNCHER_OK &&
                                             refusal != LAUNCHER_ERROR_WORKSPACE_TOO_SMALL))
        refusal = status;
    } else if (!found || choice.cycles < best->cycles ||
               (choice.cycles == best->cycles &&
                choices->kernels[i].compute_capability >
                    choices->kernels[best->kernel].compute_capability)) {
      *best = choice;
      found = true;
    }
  }
  return found ? LAUNCHER_OK : refusal;
}

// The same job, as if it had a workspace of this size. It can be weighed, but not launched.
static inline LauncherJob launcher_with_workspace(LauncherJob job, size_t bytes) {
  static char somewhere;
  job.problem.workspace = &somewhere;
  job.problem.workspace_bytes = bytes;
  return job;
}

#endif
