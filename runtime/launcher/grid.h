// The grid of each of a call's passes.
#ifndef LAUNCHER_GRID_H
#define LAUNCHER_GRID_H

#include "split.h"

// The threads of a block in any pass but the multiplying one.
enum { LAUNCHER_HELPER_THREADS = LAUNCHER_JOIN_THREADS };
_Static_assert((int)LAUNCHER_HELPER_THREADS == (int)LAUNCHER_MOST_SLICES,
               "a sliced kernel has the same teams in both of its passes");

typedef struct {
  unsigned x, y; // 0 for a pass that the call does without
  int threads, cluster_blocks, shared_bytes;
  bool dependent; // a programmatic dependent launch, which may start before the previous one ends
} LauncherGrid;

// The second dimension only counts on where the first runs out.
static inline LauncherGrid launcher_grid(const LauncherKernel *kernel, LauncherPass pass,
                                         long long blocks, int cluster_blocks) {
  const long long y = launcher_divide_up(blocks, LAUNCHER_MAX_GRID_X);
  const bool multiplies = pass == LAUNCHER_MULTIPLY;
  const int shared_bytes = pass == LAUNCHER_JOIN ? LAUNCHER_JOIN_THREADS * (int)sizeof(double)
                           : multiplies || kernel->sliced ? kernel->shared_bytes
                                                          : 0;
  return (LauncherGrid){.x = y == 0 ? 0 : (unsigned)launcher_divide_up(blocks, y),
                        .y = (unsigned)y,
                        .threads = multiplies ? kernel->threads : LAUNCHER_HELPER_THREADS,
                        .cluster_blocks = multiplies ? cluster_blocks : 1,
                        .shared_bytes = shared_bytes,
                        .dependent = pass == LAUNCHER_REDUCE ? kernel->dependent_reduce
                                     : pass == LAUNCHER_JOIN
                                         ? kernel->dependent_join
                                         : pass != LAUNCHER_PACK && kernel->dependent_launch};
}

// Whether a call could launch the kernel in clusters of this size, so that the driver must be asked
// how many fit.
static inline bool launcher_may_cluster(const LauncherKernel *kernel, int blocks) {
  const int least = kernel->cluster_m * kernel->cluster_n;
  return kernel->auto_cluster || blocks == least ||
         (kernel->split == LAUNCHER_SPLIT_CLUSTER && blocks % least == 0);
}

static inline long long launcher_multiply_blocks(const LauncherKernel *kernel,
                                                 const LauncherPartition *partition) {
  const long long for_whole_tiles =
      kernel->persistent ? launcher_min(partition->whole_tiles, partition->resident_workers)
                         : partition->whole_tiles;
  return launcher_max(for_whole_tiles, partition->split_count) * partition->worker_blocks;
}

// A thread of the reducing pass takes four adjacent elements of D, or two where the lines of a tile
// are no multiple of four. A sliced kernel reduces in the blocks that it would have without splits.
static inline long long launcher_reduce_blocks(const LauncherJob *job, const LauncherKernel *kernel,
                                               const LauncherPartition *partition) {
  enum { kWideVector = 4, kNarrowVector = 2 };
  if (partition->sums_bytes == 0)
    return 0;
  if (kernel->sliced)
    return partition->cluster_tiles;
  const int length =
      job->operation->tensors[LAUNCHER_D].row_major ? kernel->tile_n : kernel->tile_m;
  const long long elements = (partition->cluster_tiles - partition->whole_tiles) *
                             partition->worker_blocks * kernel->tile_m * kernel->tile_n;
  const long long threads = elements / (length % kWideVector == 0 ? kWideVector : kNarrowVector);
  return launcher_divide_up(threads, LAUNCHER_HELPER_THREADS);
}

#endif
