// How long a grouped problem is likely to take. It is estimated as a batch of mean groups, each
// with the half-empty last tile that groups of uneven sizes have on average.
#ifndef LAUNCHER_GROUP_COST_H
#define LAUNCHER_GROUP_COST_H

#include "block_cost.h"

// The tiles that a group has on average, if groups of this mean size differ widely.
static inline double launcher_mean_tiles(double mean_extent, long long tile_extent) {
  return launcher_larger(1, mean_extent / (double)tile_extent + 0.5);
}

static inline double launcher_grouped_cycles(const LauncherJob *job, const LauncherKernel *kernel,
                                             const LauncherDevice *device,
                                             const LauncherPartition *partition) {
  const Problem *p = &job->problem;
  LauncherJob mean = *job;
  LauncherPartition likely = *partition;
  if (launcher_groups_along(job, LAUNCHER_AXIS_M)) {
    const double groups = (double)launcher_filled_groups(p);
    const long long rows = (long long)kernel->tile_m * partition->variant.cluster_m;
    const double tile_rows = groups * launcher_mean_tiles((double)p->m / groups, rows);
    mean.problem.m = launcher_batch_rows(job);
    mean.problem.batch = launcher_filled_groups(p);
    // No one reads the B of an empty group.
    if (job->matrices[LAUNCHER_B].stride != 0)
      mean.operand_bytes[LAUNCHER_SIDE_N] *= groups / (double)p->batch;
    likely.cluster_tiles =
        launcher_min(partition->cluster_tiles, (long long)(tile_rows * (double)partition->across));
    likely.whole_tiles = likely.cluster_tiles;
  } else {
    mean.problem.k = launcher_divide_up(p->k, p->batch);
    likely.fit.k_tiles =
        (long long)launcher_round(launcher_mean_tiles((double)mean.problem.k, kernel->tile_k));
  }
  if (launcher_block_costs(job, kernel))
    return launcher_block_cycles(&mean, kernel, device, &likely);
  LauncherTraffic traffic = launcher_traffic_of(&mean, kernel, device);
  // TMA loads a group's last box of A whole.
  if (launcher_groups_along(job, LAUNCHER_AXIS_M) && launcher_has_box(kernel, LAUNCHER_A))
    traffic.sides[LAUNCHER_SIDE_M].requests *=
        (double)(partition->fit.down * kernel->tile_m) / (double)mean.problem.m;
  const LauncherLoad load = launcher_load_of(&mean, kernel, &traffic, &likely);
  return launcher_estimate_cycles(&mean, kernel, device, &likely, &load);
}

#endif
