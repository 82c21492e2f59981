// Turns a partition into the Schedule by which a kernel's blocks find their work.
#ifndef LAUNCHER_SCHEDULE_H
#define LAUNCHER_SCHEDULE_H

#include "rasterization.h"
#include "slices.h"

// A Divisor is exact for numbers of up to this many bits.
enum { LAUNCHER_DIVIDEND_BITS = 30 };

static inline int launcher_log2_up(long long value) {
  enum { kHighestBit = 63 };
  return kHighestBit - __builtin_clzll(2 * (uint64_t)value - 1);
}

static inline Divisor launcher_divisor(long long value) {
  const unsigned shift = LAUNCHER_DIVIDEND_BITS + (unsigned)launcher_log2_up(value);
  return (Divisor){.value = (unsigned)value,
                   .multiplier = (unsigned)(((1ULL << shift) - 1) / (uint64_t)value + 1),
                   .shift = shift};
}

// The result is in the kernel's terms, so a swapped kernel has M and N exchanged.
static inline Schedule launcher_schedule(const LauncherJob *job, const LauncherKernel *kernel,
                                         const LauncherPartition *partition) {
  const LauncherVariant shape = partition->variant;
  const int cluster_m = kernel->swapped ? shape.cluster_n : shape.cluster_m;
  const int cluster_n = kernel->swapped ? shape.cluster_m : shape.cluster_n;
  const int split_tiles = (int)(partition->cluster_tiles - partition->whole_tiles);
  Schedule schedule = {.whole_tiles = partition->whole_tiles,
                       .total_split_k_tiles = split_tiles * partition->k_tiles_per_tile,
                       .k_tiles_per_split = partition->k_tiles_per_split,
                       .k_tiles_per_tile = launcher_divisor(partition->k_tiles_per_tile),
                       .spans_tiles = partition->spans_tiles,
                       .cluster_splits = launcher_divisor(partition->cluster_splits),
                       .cluster_m_bits = launcher_log2_up(cluster_m),
                       .cluster_n_bits = launcher_log2_up(cluster_n)};
  if (kernel->sliced) {
    schedule.slice_bits = launcher_log2_up(shape.slices);
    if (launcher_lanes_slice(job, &partition->fit))
      schedule.first_tile_bit = schedule.slice_bits;
    else
      schedule.first_slice_bit = LAUNCHER_MOST_SLICE_BITS - schedule.slice_bits;
  } else if (!kernel->persistent || launcher_groups_along(job, LAUNCHER_AXIS_M)) {
    return schedule;
  }

  const long long down = kernel->swapped ? partition->across : partition->down;
  const long long across = kernel->swapped ? partition->down : partition->across;
  if (down <= 0 || across <= 0)
    return schedule;
  const long long rows =
      kernel->sliced ? launcher_even_out_bands(
                           down, launcher_max(launcher_sliced_band(job, kernel, partition), 1))
                     : launcher_band_rows(job, kernel, partition);
  schedule.across = (int)across;
  schedule.last_band = (int)launcher_divide_up(down, rows) - 1;
  schedule.batch_tiles = launcher_divisor(down * across);
  schedule.band_tiles = launcher_divisor(rows * across);
  schedule.band_rows = launcher_divisor(rows);
  schedule.last_band_rows = launcher_divisor(down - schedule.last_band * rows);
  return schedule;
}

#endif
