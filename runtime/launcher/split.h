// The ways in which a kernel can share a problem among its blocks, and the workspace for each.
#ifndef LAUNCHER_SPLIT_H
#define LAUNCHER_SPLIT_H

#include "fit.h"

// Kernels count the steps of their split tiles in 30 bits.
#define LAUNCHER_MAX_SPLIT_STEPS 0x1p30

// One variant of a kernel on one problem. A unit is the tiles of the blocks that multicast
// together.
typedef struct {
  LauncherFit fit;
  LauncherVariant variant;
  int unit_blocks;
  long long down, across, units; // of one batch, and in all
  long long whole_units, runs;   // as in a Schedule; no runs if no tile is split
  int k_tiles_per_split, k_tiles_per_tile, cluster_splits;
  bool spans_tiles;
  long long resident_units; // on the device at once
  size_t sums_bytes;        // in the workspace, after the copies of A and B
} LauncherWay;

static inline size_t launcher_workspace_bytes(const LauncherWay *way) {
  return way->fit.repack_bytes[0] + way->fit.repack_bytes[1] + way->sums_bytes;
}

// The shapes that `cluster: auto` chooses from. Larger ones leave too many SMs unused.
static const LauncherVariant launcher_clusters[] = {{1, 1, 0}, {2, 1, 0}, {1, 2, 0},
                                                    {2, 2, 0}, {4, 1, 0}, {1, 4, 0}};

static inline int launcher_cluster_count(const LauncherKernel *kernel) {
  return kernel->auto_cluster ? (int)(sizeof launcher_clusters / sizeof *launcher_clusters) : 1;
}

// 0 for the kernel's own cluster, and for any that it cannot choose.
static inline int launcher_cluster_index(const LauncherKernel *kernel, LauncherVariant variant) {
  int index = launcher_cluster_count(kernel) - 1;
  while (index > 0 && (launcher_clusters[index].cluster_m != variant.cluster_m ||
                       launcher_clusters[index].cluster_n != variant.cluster_n))
    --index;
  return index;
}

// Sharers load equal boxes, of whole swizzle patterns.
static inline bool launcher_can_multicast(const LauncherKernel *kernel, LauncherVariant shape) {
  return (kernel->a_box.lines & (8 * shape.cluster_n - 1)) == 0 &&
         (kernel->b_box.lines & (8 * shape.cluster_m - 1)) == 0;
}

static inline long long launcher_resident_units(const LauncherWay *way,
                                                const LauncherResidency *residency,
                                                int cluster_splits) {
  return (unsigned)residency->resident_blocks[way->unit_blocks * cluster_splits - 1] /
         (unsigned)way->unit_blocks;
}

// Gives a way that has its fit the kernel's cluster `index`, unless that does not suit.
static inline bool launcher_group(const LauncherJob *job, const LauncherKernel *kernel,
                                  const LauncherResidency *residency, int index, LauncherWay *way) {
  const LauncherVariant shape = kernel->auto_cluster
                                    ? launcher_clusters[index]
                                    : (LauncherVariant){kernel->cluster_m, kernel->cluster_n, 0};
  const int blocks = shape.cluster_m * shape.cluster_n;
  if (index > 0 && (shape.cluster_m > way->fit.down || shape.cluster_n > way->fit.across ||
                    !launcher_can_multicast(kernel, shape) ||
                    (kernel->split == LAUNCHER_SPLIT_CLUSTER &&
                     blocks * kernel->least_splits > LAUNCHER_MAX_CLUSTER_BLOCKS)))
    return false;
  way->variant = shape;
  way->unit_blocks = blocks;
  way->down = launcher_divide_up(way->fit.down, shape.cluster_m);
  way->across = launcher_divide_up(way->fit.across, shape.cluster_n);
  way->units = way->down * way->across * job->problem.batch;
  way->resident_units = launcher_resident_units(way, residency, 1);
  return way->resident_units > 0;
}

// Those at the end of the order, which the kernel would split.
static inline long long launcher_split_units(const LauncherKernel *kernel, const LauncherWay *way) {
  return kernel->split == LAUNCHER_SPLIT_STREAM
             ? (unsigned)way->units % (unsigned)way->resident_units
             : way->units;
}

// The most splits that are of any use to a grouped way: with more, some would be empty or wait for
// an SM. Stream-K's last stands for dealing the steps evenly.
static inline int launcher_most_splits(const LauncherKernel *kernel, const LauncherWay *way) {
  if (kernel->least_splits == kernel->most_splits)
    return kernel->most_splits;
  const long long units = launcher_split_units(kernel, way), resident = way->resident_units;
  if (units == 0 || units > resident || way->fit.steps == 0)
    return 1;
  long long most = kernel->split == LAUNCHER_SPLIT_STREAM ? launcher_divide_up(resident, units)
                                                          : (unsigned)resident / (unsigned)units;
  if (kernel->split == LAUNCHER_SPLIT_CLUSTER)
    most = launcher_min(most, LAUNCHER_MAX_CLUSTER_BLOCKS / way->unit_blocks);
  return (int)launcher_min(launcher_min(most, way->fit.steps), kernel->most_splits);
}

// Completes a grouped way. `splits` must lie between the kernel's least and launcher_most_splits.
static inline LauncherStatus launcher_split(const LauncherJob *job, const LauncherKernel *kernel,
                                            const LauncherResidency *residency, int splits,
                                            LauncherWay *way) {
  const LauncherFit *fit = &way->fit;
  way->variant.splits = splits;
  way->runs = 0;
  way->sums_bytes = 0;
  way->whole_units = way->units;
  way->k_tiles_per_split = 0, way->k_tiles_per_tile = way->cluster_splits = 1;
  way->spans_tiles = false;
  if (splits > 1 && fit->steps > 1) {
    const long long units = launcher_split_units(kernel, way);
    if ((double)units * way->unit_blocks * (double)(fit->steps + splits) >=
        LAUNCHER_MAX_SPLIT_STEPS)
      return LAUNCHER_ERROR_TOO_LARGE;
    way->whole_units -= units;
    way->spans_tiles =
        kernel->split == LAUNCHER_SPLIT_STREAM && units * splits > way->resident_units;
    const long long run = way->spans_tiles
                              ? launcher_divide_up(units * fit->steps, way->resident_units)
                              : launcher_divide_up(fit->steps, splits);
    const long long parts = launcher_divide_up(fit->steps, run); // of a tile; none is empty
    way->k_tiles_per_split = (int)run;
    way->k_tiles_per_tile = (int)(way->spans_tiles ? fit->steps : parts * run);
    way->runs = way->spans_tiles ? launcher_divide_up(units * fit->steps, run) : units * parts;
    if (kernel->split == LAUNCHER_SPLIT_CLUSTER) {
      way->cluster_splits = (int)parts;
      way->resident_units = launcher_resident_units(way, residency, (int)parts);
    } else {
      const long long slots = (way->runs + units * way->spans_tiles) * way->unit_blocks;
      way->sums_bytes = launcher_align_workspace(
          (size_t)(slots * kernel->tile_m * kernel->tile_n * job->operation->sum_bytes));
    }
  }
  if (way->resident_units == 0)
    return LAUNCHER_ERROR_RESOURCES;
  const Problem *p = &job->problem;
  return launcher_workspace_bytes(way) <= (p->workspace ? p->workspace_bytes : 0)
             ? LAUNCHER_OK
             : LAUNCHER_ERROR_WORKSPACE_TOO_SMALL;
}

// At least what the kernel wants, however it splits, for this problem with any M up to its own.
static inline size_t launcher_workspace_bound(const LauncherJob *job, const LauncherKernel *kernel,
                                              const LauncherResidency *residency) {
  const Problem *p = &job->problem;
  double bytes = 0;
  for (LauncherOperand i = LAUNCHER_A; i <= LAUNCHER_B && kernel->repacks && p->k > 0; ++i) {
    // Where A's lines run along M, a smaller packed A has another leading dimension.
    const LauncherMatrix *x = &job->matrices[i];
    const double copy_bytes = launcher_repack_bytes(kernel, x, p->batch);
    if ((i == LAUNCHER_A && !job->operation->a_row_major) ||
        !launcher_is_aligned(x, kernel->input_align_bytes))
      bytes += LAUNCHER_WORKSPACE_ALIGN_BYTES +
               (copy_bytes < LAUNCHER_MAX_REPACK_BYTES ? copy_bytes : LAUNCHER_MAX_REPACK_BYTES);
  }
  if (launcher_has_pass(kernel, LAUNCHER_REDUCE)) {
    const int overhang_m = kernel->auto_cluster ? 3 : kernel->cluster_m - 1;
    const int overhang_n = kernel->auto_cluster ? 3 : kernel->cluster_n - 1;
    const double tiles = (double)(launcher_divide_up(p->m, kernel->tile_m) + overhang_m) *
                         (double)(launcher_divide_up(p->n, kernel->tile_n) + overhang_n) *
                         (double)p->batch;
    const int resident = residency->resident_blocks[kernel->cluster_m * kernel->cluster_n - 1];
    const double fixed = tiles * kernel->most_splits;
    const double slots = kernel->least_splits == kernel->most_splits
                             ? (fixed < LAUNCHER_MAX_SPLIT_STEPS ? fixed : LAUNCHER_MAX_SPLIT_STEPS)
                         : kernel->split == LAUNCHER_SPLIT_STREAM ? 2 * resident
                                                                  : resident;
    bytes += LAUNCHER_WORKSPACE_ALIGN_BYTES +
             slots * kernel->tile_m * kernel->tile_n * job->operation->sum_bytes;
  }
  return launcher_align_workspace((size_t)bytes);
}

#endif
