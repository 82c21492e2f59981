// How long a sliced kernel is likely to take, in an SM's cycles. The limits are issuing its
// instructions, the L1, the L2, device memory and latency, and cost_weights.h has their weights.
#ifndef LAUNCHER_SLICED_COST_H
#define LAUNCHER_SLICED_COST_H

#include "cost_weights.h"
#include "sliced_traffic.h"

enum { LAUNCHER_SLICED_WARPS = LAUNCHER_MOST_SLICES / LAUNCHER_WARP_LANES };

// The largest of several limits, and more for each that comes near it.
static inline double launcher_blend_limits(const double *limits, size_t count) {
  double most = 0;
  double squares = 0;
  for (size_t i = 0; i < count; ++i) {
    most = launcher_larger(most, limits[i]);
    squares += limits[i] * limits[i];
  }
  return most + launcher_costs.sliced.near_limits * (squares / most - most);
}

// The 32-bit words of one thread's sums.
static inline double launcher_sum_words(const LauncherJob *job, const LauncherKernel *kernel) {
  return (double)kernel->tile_m * kernel->tile_n * job->operation->sum_bytes / sizeof(uint32_t);
}

// What one block takes, in cycles.
typedef struct {
  double issue, l1, l2; // of those units of its SM
  double latency;       // from its start to its end, if nothing else runs
  double store;         // of the L2, if it is the one that stores its tiles
} LauncherBlockTimes;

static inline LauncherBlockTimes launcher_sliced_block(const LauncherJob *job,
                                                       const LauncherKernel *kernel,
                                                       const LauncherSlicing *slicing) {
  const LauncherSlicedCosts *costs = &launcher_costs.sliced;
  const LauncherSlicedTraffic traffic = launcher_sliced_traffic(job, kernel, slicing);
  const double k_tiles = (double)launcher_divide_up((long long)slicing->extent_k,
                                                    (long long)(slicing->slices * slicing->tile_k));
  const double words = launcher_sum_words(job, kernel);

  // A block has fewer warps at work if the problem has too few tiles for it.
  const double lane_slices = launcher_reach(slicing, LAUNCHER_WARP_LANES).slices;
  const double team_warps = slicing->slices / lane_slices;
  const double tiles =
      slicing->tiles[LAUNCHER_SIDE_M] * slicing->tiles[LAUNCHER_SIDE_N] * slicing->batches;
  const double warps =
      launcher_smaller(LAUNCHER_SLICED_WARPS,
                       team_warps * launcher_larger(1, tiles * lane_slices / LAUNCHER_WARP_LANES));

  // These are for one warp. Only the first of a team's stores.
  const double arithmetic =
      (double)kernel->k_tile_cycles / LAUNCHER_SLICED_WARPS * slicing->tile_k / kernel->tile_k;
  const double shuffles = words * __builtin_ctz((unsigned)lane_slices);
  const double finish =
      costs->finish_word_cycles * words + costs->epilogue * kernel->epilogue_cycles;
  const double issue =
      costs->warp_cycles +
      k_tiles * (costs->arithmetic * arithmetic + costs->load_cycles * traffic.loads) +
      costs->shuffle_cycles * shuffles + finish / team_warps;
  const double l1 = k_tiles * (costs->l1_line_cycles * traffic.l1_lines +
                               costs->l1_pass_cycles * traffic.l1_passes);
  const double store = costs->stored_sector_cycles * traffic.stored_sectors +
                       costs->stored_line_cycles * traffic.stored_lines;
  return (LauncherBlockTimes){
      .issue = warps * issue,
      .l1 = warps * l1,
      .l2 = costs->l2_sector_cycles * traffic.l2_sectors + costs->l2_line_cycles * traffic.l2_lines,
      .latency = k_tiles * costs->load_latency_cycles + costs->lone_issue * issue +
                 costs->lone_l1 * l1 +
                 (team_warps - 1) * (costs->warp_sum_cycles + costs->warp_word_cycles * words),
      .store = warps / team_warps * store};
}

// The second launch, which adds up the splits.
static inline double launcher_sliced_reduction(const LauncherJob *job, const LauncherKernel *kernel,
                                               const LauncherPartition *partition) {
  const LauncherSlicedCosts *costs = &launcher_costs.sliced;
  const long long loads = launcher_divide_up(partition->variant.splits, partition->variant.slices);
  return costs->pass_cycles + costs->pass_word_cycles * launcher_sum_words(job, kernel) +
         costs->pass_load_cycles * (double)loads +
         costs->pass_byte_cycles * (double)partition->sums_bytes;
}

static inline double launcher_sliced_cycles(const LauncherJob *job, const LauncherKernel *kernel,
                                            const LauncherDevice *device,
                                            const LauncherPartition *partition) {
  const LauncherSlicedCosts *costs = &launcher_costs.sliced;
  const LauncherSlicing slicing = launcher_slicing(job, kernel, partition);
  const LauncherBlockTimes block = launcher_sliced_block(job, kernel, &slicing);
  const bool split = partition->split_count > 0;
  const long long blocks = split ? partition->split_count : partition->cluster_tiles;
  const double per_sm = (double)launcher_divide_up(blocks, device->sm_count);
  const double waves = launcher_larger(1, (double)blocks / (double)partition->resident_workers);
  const double l2 = (double)blocks * block.l2 / device->sm_count +
                    (double)partition->cluster_tiles * block.store /
                        (double)launcher_min(blocks, device->sm_count);
  const double bytes = job->operand_bytes[LAUNCHER_SIDE_M] + job->operand_bytes[LAUNCHER_SIDE_N] +
                       job->epilogue_bytes + costs->memory_write * job->d_bytes;
  const double memory = costs->memory_read * bytes / device->memory_bytes_per_cycle;
  const double limits[] = {per_sm * block.issue, per_sm * block.l1, l2, memory,
                           waves * block.latency};
  return costs->start_cycles + launcher_blend_limits(limits, sizeof limits / sizeof *limits) +
         (split ? launcher_sliced_reduction(job, kernel, partition) : 0);
}

// No variant's estimate is below this: the start, and the arithmetic if every thread has its share.
static inline double launcher_least_sliced_cycles(const LauncherJob *job,
                                                  const LauncherKernel *kernel,
                                                  const LauncherDevice *device,
                                                  const LauncherFit *fit) {
  const double tiles = (double)fit->down * (double)fit->across * (double)job->problem.batch;
  const double k_tiles = tiles * (double)job->problem.k / kernel->tile_k;
  return tiles == 0 ? 0
                    : launcher_costs.sliced.start_cycles +
                          launcher_costs.sliced.arithmetic * kernel->k_tile_cycles * k_tiles /
                              LAUNCHER_MOST_SLICES / device->sm_count;
}

#endif
