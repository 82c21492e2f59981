// What the host can know about groups whose sizes are only on the device: their mean, and a bound
// on their tiles.
#ifndef LAUNCHER_GROUPS_H
#define LAUNCHER_GROUPS_H

#include "job.h"

static inline bool launcher_groups_along(const LauncherJob *job, LauncherAxis axis) {
  return job->operation->routing.groups == axis;
}

// The most groups along M that can have a row.
static inline long long launcher_filled_groups(const Problem *p) {
  return launcher_min(p->batch, p->m);
}

// The rows of one batch or, with groups along M, of the mean group that has any.
static inline long long launcher_batch_rows(const LauncherJob *job) {
  const Problem *p = &job->problem;
  return launcher_groups_along(job, LAUNCHER_AXIS_M)
             ? launcher_divide_up(p->m, launcher_filled_groups(p))
             : p->m;
}

// The most rows of tiles that the groups along M can have together. Each may end with a tile that
// has one row.
static inline long long launcher_most_tile_rows(const Problem *p, long long tile_m) {
  return launcher_filled_groups(p) + (p->m - launcher_filled_groups(p)) / tile_m;
}

#endif
