// How long a grouped problem is likely to take. It is estimated as a batch of mean groups, each
// with the half-empty last tile that groups of uneven sizes have on average.
#ifndef LAUNCHER_GROUP_COST_H
#define LAUNCHER_GROUP_COST_H

#include "block_cost.h"

// The groups that have any of `positions` on average. This is near 1 - exp(-mean) of them, and a
// little less, since some are unpopular.
static inline double launcher_likely_groups(long long positions, long long groups) {
  const double mean = (double)positions / (double)groups;
  return launcher_larger(1, (double)groups * (1 - 1 / (1 + mean + 0.4 * mean * mean)));
}

// The tiles that such a group has on average, if groups of this mean size differ widely.
static inline double launcher_mean_tiles(double mean_extent, long long tile_extent) {
  const double tiles = mean_extent / (double)tile_extent;
  return tiles < 1 ? 1 + 0.5 * tiles * tiles * tiles : tiles + 0.5;
}

// A mean group, and how many there are that are not empty.
typedef struct {
  double count;
  double extent; // along the grouped axis
} LauncherMeanGroup;

static inline double launcher_groups_k_cycles(const LauncherJob *job, const LauncherKernel *kernel,
                                              const LauncherDevice *device,
                                              LauncherPartition partition,
                                              LauncherMeanGroup group) {
  const Problem *p = &job->problem;
  const double k_tiles =
      launcher_mean_tiles(group.extent, kernel->tile_k) * group.count / (double)p->batch;
  LauncherJob mean = *job;
  mean.problem.k = launcher_divide_up(p->k, p->batch);
  partition.fit.k_tiles = (long long)launcher_larger(1, launcher_round(k_tiles));
  if (launcher_block_costs(job, kernel))
    return launcher_block_cycles(&mean, kernel, device, &partition);
  const LauncherTraffic traffic = launcher_traffic_of(&mean, kernel, device);
  LauncherLoad load = launcher_load_of(&mean, kernel, &traffic, &partition);
  load.memory *= load.k_tiles / k_tiles;
  load.k_tiles = k_tiles;
  const double cleared_k =
      launcher_larger(0, k_tiles * kernel->tile_k - (double)p->k / (double)p->batch);
  load.consumers.busy += launcher_costs.cleared_element_cycles * cleared_k *
                         (kernel->tile_m + kernel->tile_n) / k_tiles;
  return launcher_estimate_cycles(&mean, kernel, device, &partition, &load);
}

static inline double launcher_groups_m_cycles(const LauncherJob *job, const LauncherKernel *kernel,
                                              const LauncherDevice *device,
                                              LauncherPartition partition,
                                              LauncherMeanGroup group) {
  const Problem *p = &job->problem;
  const long long height = (long long)kernel->tile_m * partition.variant.cluster_m;
  const long long most_tiles = partition.cluster_tiles;
  const double tiles_down = launcher_mean_tiles(group.extent, height),
               filled = group.count / (double)p->batch;
  const double tiles = group.count * tiles_down * (double)partition.across;
  LauncherJob mean = *job;
  mean.problem.m = launcher_batch_rows(job);
  mean.problem.batch = (long long)group.count;
  // No one reads the B of an empty group.
  if (job->matrices[LAUNCHER_B].stride != 0)
    mean.operand_bytes[LAUNCHER_SIDE_N] *= filled;
  partition.cluster_tiles = partition.whole_tiles = launcher_min(most_tiles, (long long)tiles);
  if (launcher_block_costs(job, kernel))
    return launcher_block_cycles(&mean, kernel, device, &partition);

  LauncherTraffic traffic = launcher_traffic_of(&mean, kernel, device);
  // TMA loads a group's last box of A whole.
  if (launcher_has_box(kernel, LAUNCHER_A))
    traffic.sides[LAUNCHER_SIDE_M].requests *=
        (double)(partition.fit.down * kernel->tile_m) / (double)mean.problem.m;
  LauncherLoad load = launcher_load_of(&mean, kernel, &traffic, &partition);
  const int part = kernel->consumers.skipped_rows;
  if (part > 0)
    load.consumers.busy *=
        1 - launcher_costs.skipped_share * (1 - launcher_mean_tiles(group.extent, part) * part /
                                                    (tiles_down * (double)height));

  // The host cannot count the tiles, and a few more may take another wave. So this is the mean for
  // three counts, which lie as far apart as the groups' last tiles and the empty groups make
  // likely.
  const double variance =
      group.count * (launcher_smaller(tiles_down - 1, 1.0 / 12) + (1 - filled) / 2);
  const double spread =
      launcher_costs.group_spread * launcher_square_root(variance) * (double)partition.across;
  double cycles = 0;
  for (int i = -1; i <= 1; ++i) {
    partition.whole_tiles =
        launcher_min(most_tiles, (long long)launcher_larger(1, tiles + i * spread));
    cycles += launcher_estimate_cycles(&mean, kernel, device, &partition, &load) / 3;
  }
  return cycles;
}

static inline double launcher_grouped_cycles(const LauncherJob *job, const LauncherKernel *kernel,
                                             const LauncherDevice *device,
                                             const LauncherPartition *partition) {
  const bool along_m = launcher_groups_along(job, LAUNCHER_AXIS_M);
  const long long positions = launcher_max(1, along_m ? job->problem.m : job->problem.k);
  const double count = launcher_likely_groups(positions, job->problem.batch);
  const LauncherMeanGroup group = {.count = count, .extent = (double)positions / count};
  return launcher_costs.group_start_cycles +
         (along_m ? launcher_groups_m_cycles : launcher_groups_k_cycles)(job, kernel, device,
                                                                         *partition, group);
}

#endif
