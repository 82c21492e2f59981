// The partitions in which a kernel can divide a problem among its blocks, and the workspace that
// each needs. A partition is built in three stages: launcher_fit, launcher_set_cluster and
// launcher_set_splits.
#ifndef LAUNCHER_SPLIT_H
#define LAUNCHER_SPLIT_H

#include "device.h"
#include "fit.h"

// Kernels count the k-tiles of their split tiles in 30 bits.
#define LAUNCHER_MAX_SPLIT_K_TILES 0x1p30

// A swizzle's pattern repeats after this many lines.
enum { LAUNCHER_SWIZZLE_LINES = 8 };

// One variant of a kernel on one problem. The blocks that multicast their loads to each other are
// one worker, and the tiles that they compute together are one cluster tile. Without multicast, a
// worker is a block and a cluster tile is a tile, or all the tiles of a sliced kernel's block.
typedef struct {
  LauncherFit fit;
  LauncherVariant variant;
  int worker_blocks;
  int block_tiles;            // that a block has at a time; 1 unless the kernel is sliced
  long long resident_workers; // on the device at once
  long long down, across;     // the cluster tiles of one batch
  long long cluster_tiles;    // of all batches; with groups along M, the most that there can be
  long long split_count;      // the workers that get a split; 0 if no tile is split
  size_t sums_bytes;          // in the workspace, after the copies of the operands
  size_t partial_bytes;       // of the reduced outputs, after those
  // As in a Schedule.
  long long whole_tiles;
  int k_tiles_per_split, k_tiles_per_tile, cluster_splits;
  bool spans_tiles;
} LauncherPartition;

static inline size_t launcher_workspace_bytes(const LauncherPartition *partition) {
  return partition->fit.repack_bytes + partition->sums_bytes + partition->partial_bytes;
}

static inline LauncherCell launcher_partition_cell(const LauncherKernel *kernel,
                                                   const LauncherPartition *partition) {
  return launcher_cell(kernel, /*split_in_workspace=*/partition->sums_bytes > 0);
}

// The side of the operation that the kernel has as its A. Rows of tiles lie along it.
static inline LauncherSide launcher_first_side(const LauncherKernel *kernel) {
  return kernel->swapped ? LAUNCHER_SIDE_N : LAUNCHER_SIDE_M;
}

// The cluster tiles of one batch, along M or along N.
static inline long long launcher_tiles_along(const LauncherPartition *partition,
                                             LauncherSide side) {
  return side == LAUNCHER_SIDE_M ? partition->down : partition->across;
}

// The shapes that `cluster: auto` chooses from. Larger ones leave too many SMs unused.
static const LauncherVariant launcher_clusters[] = {
    {.cluster_m = 1, .cluster_n = 1}, {.cluster_m = 2, .cluster_n = 1},
    {.cluster_m = 1, .cluster_n = 2}, {.cluster_m = 2, .cluster_n = 2},
    {.cluster_m = 4, .cluster_n = 1}, {.cluster_m = 1, .cluster_n = 4}};

static inline int launcher_cluster_count(const LauncherKernel *kernel) {
  return kernel->auto_cluster ? (int)(sizeof launcher_clusters / sizeof *launcher_clusters) : 1;
}

static inline bool launcher_same_cluster(LauncherVariant x, LauncherVariant y) {
  return x.cluster_m == y.cluster_m && x.cluster_n == y.cluster_n;
}

// A variant's place in launcher_clusters. It is 0 for the kernel's own cluster, and for any that
// the kernel cannot choose.
static inline int launcher_cluster_index(const LauncherKernel *kernel, LauncherVariant variant) {
  int index = launcher_cluster_count(kernel) - 1;
  while (index > 0 && !launcher_same_cluster(launcher_clusters[index], variant))
    --index;
  return index;
}

// The blocks of a cluster that need the same tile of an operand: A's is needed all along N.
static inline int launcher_multicast_blocks(LauncherVariant shape, LauncherSide side) {
  return side == LAUNCHER_SIDE_M ? shape.cluster_n : shape.cluster_m;
}

// Each of those blocks loads an equal share of the box, which must be whole swizzle patterns.
static inline bool launcher_can_multicast(const LauncherKernel *kernel, LauncherVariant shape) {
  for (LauncherSide side = 0; side < LAUNCHER_SIDES; ++side)
    if (launcher_multicast_blocks(shape, side) > 1 && !launcher_has_boxes(kernel, side))
      return false;
  const int a_lines = LAUNCHER_SWIZZLE_LINES * launcher_multicast_blocks(shape, LAUNCHER_SIDE_M);
  const int b_lines = LAUNCHER_SWIZZLE_LINES * launcher_multicast_blocks(shape, LAUNCHER_SIDE_N);
  return (kernel->tensors[LAUNCHER_A].box.lines & (a_lines - 1)) == 0 &&
         (kernel->tensors[LAUNCHER_B].box.lines & (b_lines - 1)) == 0;
}

static inline long long launcher_resident_workers(const LauncherResidency *residency,
                                                  int worker_blocks, int cluster_splits) {
  return (unsigned)residency->resident_blocks[worker_blocks * cluster_splits - 1] /
         (unsigned)worker_blocks;
}

// Groups the tiles into clusters of the kernel's shape number `index`. Returns false if that shape
// does not suit the problem, the kernel or the device.
static inline bool launcher_set_cluster(const LauncherJob *job, const LauncherKernel *kernel,
                                        const LauncherResidency *residency, int index,
                                        LauncherPartition *partition) {
  const LauncherFit *fit = &partition->fit;
  const LauncherVariant own = {.cluster_m = kernel->cluster_m, .cluster_n = kernel->cluster_n};
  const LauncherVariant shape = kernel->auto_cluster ? launcher_clusters[index] : own;
  const int blocks = shape.cluster_m * shape.cluster_n;
  if (index > 0 && (shape.cluster_m > fit->down || shape.cluster_n > fit->across ||
                    !launcher_can_multicast(kernel, shape) ||
                    (kernel->split == LAUNCHER_SPLIT_CLUSTER &&
                     blocks * kernel->least_splits > LAUNCHER_MAX_CLUSTER_BLOCKS)))
    return false;
  partition->variant = shape;
  partition->worker_blocks = blocks;
  partition->block_tiles = 1;
  partition->down = launcher_divide_up(fit->down, shape.cluster_m);
  partition->across = launcher_divide_up(fit->across, shape.cluster_n);
  const long long tile_rows =
      launcher_groups_along(job, LAUNCHER_AXIS_M)
          ? launcher_most_tile_rows(&job->problem, (long long)shape.cluster_m * kernel->tile_m)
          : partition->down * job->problem.batch;
  partition->cluster_tiles = tile_rows * partition->across;
  partition->resident_workers = launcher_resident_workers(residency, blocks, 1);
  return partition->resident_workers > 0;
}

// How many cluster tiles the kernel would split. They are the last in its order.
static inline long long launcher_tiles_to_split(const LauncherKernel *kernel,
                                                const LauncherPartition *partition) {
  return kernel->split == LAUNCHER_SPLIT_STREAM
             ? (unsigned)partition->cluster_tiles % (unsigned)partition->resident_workers
             : partition->cluster_tiles;
}

// The most splits of a tile that are of any use, once the cluster is set: with more, some would be
// empty or wait for an SM. For stream-K it is rounded up, and that count then stands for dealing
// the k-tiles evenly to all workers.
static inline int launcher_most_splits(const LauncherKernel *kernel,
                                       const LauncherPartition *partition) {
  if (kernel->least_splits == kernel->most_splits)
    return kernel->most_splits;
  const long long tiles = launcher_tiles_to_split(kernel, partition);
  const long long workers = partition->resident_workers;
  if (tiles == 0 || tiles > workers || partition->fit.k_tiles == 0)
    return 1;
  long long most = kernel->split == LAUNCHER_SPLIT_STREAM ? launcher_divide_up(workers, tiles)
                                                          : (unsigned)workers / (unsigned)tiles;
  if (kernel->split == LAUNCHER_SPLIT_CLUSTER)
    most = launcher_min(most, LAUNCHER_MAX_CLUSTER_BLOCKS / partition->worker_blocks);
  const long long k_tiles =
      launcher_divide_up(partition->fit.k_tiles, launcher_max(partition->variant.slices, 1));
  return (int)launcher_min(launcher_min(most, k_tiles), kernel->most_splits);
}

// Cuts the k-tiles of the last `tiles` cluster tiles into splits.
static inline void launcher_cut(const LauncherJob *job, const LauncherKernel *kernel,
                                const LauncherResidency *residency, long long tiles,
                                LauncherPartition *partition) {
  const long long k_tiles = partition->fit.k_tiles;
  const long long workers = partition->resident_workers;
  const int splits = partition->variant.splits;
  const bool spans = kernel->split == LAUNCHER_SPLIT_STREAM && tiles * splits > workers;
  const long long per_split =
      spans ? launcher_divide_up(tiles * k_tiles, workers) : launcher_divide_up(k_tiles, splits);
  const long long tile_splits = launcher_divide_up(k_tiles, per_split); // none of them is empty
  partition->whole_tiles -= tiles;
  partition->spans_tiles = spans;
  partition->k_tiles_per_split = (int)per_split;
  partition->k_tiles_per_tile = (int)(spans ? k_tiles : tile_splits * per_split);
  partition->split_count =
      spans ? launcher_divide_up(tiles * k_tiles, per_split) : tiles * tile_splits;
  if (kernel->split == LAUNCHER_SPLIT_CLUSTER) {
    partition->cluster_splits = (int)tile_splits;
    partition->resident_workers =
        launcher_resident_workers(residency, partition->worker_blocks, (int)tile_splits);
    return;
  }
  // Each block has a buffer for its sums, and a second where its split passes into another tile.
  const long long buffers = (partition->split_count + (spans ? tiles : 0)) *
                            partition->worker_blocks * partition->block_tiles;
  partition->sums_bytes = launcher_align_workspace(
      (size_t)(buffers * kernel->tile_m * kernel->tile_n * job->operation->sum_bytes));
}

// Completes a partition whose cluster is set. `splits` must lie between the kernel's least and
// launcher_most_splits.
static inline LauncherStatus launcher_set_splits(const LauncherJob *job,
                                                 const LauncherKernel *kernel,
                                                 const LauncherResidency *residency, int splits,
                                                 LauncherPartition *partition) {
  const long long k_tiles = partition->fit.k_tiles;
  partition->variant.splits = splits;
  partition->split_count = 0;
  partition->sums_bytes = 0;
  partition->whole_tiles = partition->cluster_tiles;
  partition->k_tiles_per_split = 0;
  partition->k_tiles_per_tile = 1;
  partition->cluster_splits = 1;
  partition->spans_tiles = false;
  if (splits > 1 && k_tiles > 1) {
    const long long tiles = launcher_tiles_to_split(kernel, partition);
    const double blocks = (double)tiles * partition->worker_blocks;
    if (blocks * (double)(k_tiles + splits) >= LAUNCHER_MAX_SPLIT_K_TILES ||
        blocks * partition->block_tiles * splits >= LAUNCHER_MAX_SPLIT_K_TILES)
      return LAUNCHER_ERROR_TOO_LARGE;
    launcher_cut(job, kernel, residency, tiles, partition);
  }
  if (partition->resident_workers == 0)
    return LAUNCHER_ERROR_RESOURCES;
  partition->partial_bytes = launcher_has_pass(kernel, LAUNCHER_JOIN)
                                 ? launcher_align_workspace((size_t)launcher_partial_bytes(
                                       job, launcher_partition_cell(kernel, partition)))
                                 : 0;
  return launcher_workspace_bytes(partition) <= launcher_given_workspace_bytes(&job->problem)
             ? LAUNCHER_OK
             : LAUNCHER_ERROR_WORKSPACE_TOO_SMALL;
}

// The most buffers of sums that the kernel could want, for any M up to the problem's.
static inline double launcher_most_sum_buffers(const Problem *p, const LauncherKernel *kernel,
                                               const LauncherResidency *residency) {
  const int block_tiles = kernel->sliced ? LAUNCHER_MOST_SLICES : 1;
  if (kernel->least_splits != kernel->most_splits) {
    const int blocks = residency->resident_blocks[kernel->cluster_m * kernel->cluster_n - 1];
    return kernel->split == LAUNCHER_SPLIT_STREAM ? 2 * blocks : blocks * block_tiles;
  }
  const int cluster_m = kernel->auto_cluster ? LAUNCHER_MAX_AUTO_CLUSTER_BLOCKS : kernel->cluster_m;
  const int cluster_n = kernel->auto_cluster ? LAUNCHER_MAX_AUTO_CLUSTER_BLOCKS : kernel->cluster_n;
  const double tiles = (double)(launcher_divide_up(p->m, kernel->tile_m) + cluster_m - 1) *
                       (double)(launcher_divide_up(p->n, kernel->tile_n) + cluster_n - 1) *
                       (double)p->batch;
  return launcher_smaller((tiles + block_tiles - 1) * kernel->most_splits,
                          LAUNCHER_MAX_SPLIT_K_TILES);
}

// A workspace that is enough for every partition of this problem, with any M up to its own.
static inline size_t launcher_workspace_bound(const LauncherJob *job, const LauncherKernel *kernel,
                                              const LauncherResidency *residency) {
  const Problem *p = &job->problem;
  double bytes = 0;
  for (int i = 0; i < job->operand_count && kernel->repacks && p->k > 0; ++i) {
    const int operand = job->operands[i];
    const LauncherTensor *tensor = &job->operation->tensors[operand];
    // Where the lines run along M, a smaller M gives a dense operand another leading dimension,
    // which may not be aligned.
    const bool ld_follows_m = tensor->row_axis == LAUNCHER_AXIS_M && !tensor->row_major;
    if (ld_follows_m || !launcher_reads_in_place(job, kernel, operand))
      bytes +=
          LAUNCHER_WORKSPACE_ALIGN_BYTES +
          launcher_smaller(launcher_repack_bytes(job, kernel, operand), LAUNCHER_MAX_REPACK_BYTES);
  }
  const double split_elements =
      launcher_has_pass(kernel, LAUNCHER_REDUCE)
          ? launcher_most_sum_buffers(p, kernel, residency) * kernel->tile_m * kernel->tile_n
          : 0;
  if (split_elements > 0)
    bytes += LAUNCHER_WORKSPACE_ALIGN_BYTES + split_elements * job->operation->sum_bytes;
  if (launcher_has_pass(kernel, LAUNCHER_JOIN)) {
    // A tile that is split has two buffers or more.
    const double split_bytes = launcher_smaller(
        launcher_partial_bytes(job, launcher_cell(kernel, /*split_in_workspace=*/true)),
        split_elements / 2 * LAUNCHER_MAX_REDUCED * job->operation->partial_bytes);
    const double whole_bytes =
        launcher_partial_bytes(job, launcher_cell(kernel, /*split_in_workspace=*/false));
    bytes +=
        launcher_smaller(launcher_larger(split_bytes, whole_bytes), LAUNCHER_MAX_REDUCED_ELEMENTS);
  }
  return launcher_align_workspace((size_t)bytes);
}

#endif
