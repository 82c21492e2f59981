// The order of a persistent kernel's tiles, and which of them therefore run side by side.
#ifndef LAUNCHER_RASTERIZATION_H
#define LAUNCHER_RASTERIZATION_H

#include "cost_weights.h"
#include "split.h"

// The L2 is taken to lose nothing of this much, and more and more of what is larger.
#define LAUNCHER_L2_SAFE_BYTES (LAUNCHER_L2_BYTES / 2)

// Most of Hopper's GPCs have so many SMs, and a square of as many tiles has so many rows.
enum { LAUNCHER_GPC_SMS = 16, LAUNCHER_GPC_SQUARE_ROWS = 4 };

// Bands are about equally high, so that no thin last one reads all of B for a few tiles.
static inline long long launcher_even_out_bands(long long down, long long ideal_rows) {
  return down < ideal_rows ? down : launcher_divide_up(down, (down + ideal_rows / 2) / ideal_rows);
}

// The rows of cluster tiles in a band, for a problem that is not empty.
//
// The L2 can feed an SM at only half the rate that it can take in, but SMs of one GPC that ask for
// a line together share one answer. A launch without clusters fills one GPC after another, so a low
// band gives each a square of tiles. Each band reads all of B, though. Where that would come from
// device memory again, the kernel's own band gives the square to a whole wave instead.
static inline long long launcher_band_rows(const LauncherJob *job, const LauncherKernel *kernel,
                                           const LauncherPartition *partition) {
  const LauncherSide first = launcher_first_side(kernel);
  const long long down = launcher_tiles_along(partition, first);
  const bool keeps_b = partition->down * partition->across <= partition->resident_workers ||
                       job->operand_bytes[launcher_other_side(first)] <
                           LAUNCHER_L2_SAFE_BYTES * (double)job->problem.batch;
  if (partition->worker_blocks == 1 && keeps_b && !launcher_groups_along(job, LAUNCHER_AXIS_M)) {
    // The two SMs of a TPC share most reliably, so a band's edge should not part them. A last band
    // of one row would be worse, since it shares no B at all.
    const long long rows = launcher_even_out_bands(down, LAUNCHER_GPC_SQUARE_ROWS);
    const long long paired_rows = launcher_min(rows + rows % 2, down);
    return down % paired_rows == 1 ? rows : paired_rows;
  }
  const int cluster_rows =
      launcher_multicast_blocks(partition->variant, launcher_other_side(first));
  return launcher_even_out_bands(
      down, launcher_divide_up(kernel->band, kernel->auto_cluster ? cluster_rows : 1));
}

// A rectangle of cluster tiles, in the kernel's terms.
typedef struct {
  double rows, columns;
} LauncherTileRectangle;

// The part of one batch's tiles, `all`, that so many consecutive ones cover.
static inline LauncherTileRectangle launcher_covered_tiles(LauncherTileRectangle all,
                                                           double band_rows, double tiles) {
  const double columns = launcher_smaller(launcher_larger(tiles / band_rows, 1), all.columns);
  return (LauncherTileRectangle){
      .rows = launcher_smaller(launcher_larger(tiles / columns, 1), all.rows), .columns = columns};
}

#endif
