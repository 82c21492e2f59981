// How a sliced kernel's threads share a problem. Those that share a tile are a team, and a block's
// teams have consecutive tiles.
#ifndef LAUNCHER_SLICES_H
#define LAUNCHER_SLICES_H

#include "split.h"

// With more, some slices would have nothing to multiply.
static inline int launcher_most_slices(const Problem *p) {
  int slices = 1;
  while (slices < LAUNCHER_MOST_SLICES && 2 * slices <= p->k)
    slices *= 2;
  return slices;
}

// Groups the tiles into those of one block, as launcher_set_cluster does for other kernels.
// `slices` is a power of two.
static inline bool launcher_set_slices(const LauncherJob *job, const LauncherKernel *kernel,
                                       const LauncherResidency *residency, int slices,
                                       LauncherPartition *partition) {
  if (!launcher_set_cluster(job, kernel, residency, 0, partition))
    return false;
  partition->variant.slices = slices;
  partition->block_tiles = LAUNCHER_MOST_SLICES / slices;
  partition->cluster_tiles = launcher_divide_up(partition->cluster_tiles, partition->block_tiles);
  return true;
}

// Whether neighbouring lanes are slices of one tile, rather than the same slice of neighbouring
// tiles. They should lie along the lines of the larger operand, unless those are very short.
static inline bool launcher_lanes_slice(const LauncherJob *job, const LauncherFit *fit) {
  enum { kFewTiles = 4 };
  const bool tall = job->problem.m > job->problem.n;
  return launcher_is_k_major(&job->operation->tensors[tall ? LAUNCHER_A : LAUNCHER_B]) ||
         (tall ? fit->down : fit->across) < kFewTiles;
}

// How many rows of tiles a band has, in the kernel's terms. Bands run along D's lines, so that
// neighbouring lanes store together. Where D has few lines, a band is short enough for one block to
// cross them all, and so to read the large operand once.
static inline long long launcher_sliced_band(const LauncherJob *job, const LauncherKernel *kernel,
                                             const LauncherPartition *partition) {
  enum { kFewTiles = 32, kLeastBand = 2, kSquareBand = 4 };
  const long long down = kernel->swapped ? partition->across : partition->down;
  const long long across = kernel->swapped ? partition->down : partition->across;
  if (job->operation->tensors[LAUNCHER_D].row_major != kernel->swapped)
    return launcher_min(kSquareBand, down);
  if (across > kFewTiles)
    return down;
  const long long least =
      partition->block_tiles >= kSquareBand * kSquareBand ? kSquareBand : kLeastBand;
  const long long fitting = launcher_max(partition->block_tiles / (int)across, least);
  return launcher_min(launcher_min(fitting, kernel->band), down);
}

// Whether the kernel will load vectors, as it finds out for itself.
static inline bool launcher_loads_vectors(const LauncherJob *job, const LauncherKernel *kernel) {
  for (int i = 0; i < job->operand_count; ++i) {
    const int operand = job->operands[i];
    const LauncherMatrix *x = &job->matrices[operand];
    const int bytes = kernel->tensors[operand].vector_bytes;
    if (!launcher_is_aligned(x, bytes) ||
        (!launcher_is_k_major(&job->operation->tensors[operand]) &&
         (launcher_bytes(x, x->length) & (bytes - 1)) != 0))
      return false;
  }
  return true;
}

#endif
