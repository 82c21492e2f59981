// Whether a kernel can serve a validated problem, and what it must repack to do so.
#ifndef LAUNCHER_FIT_H
#define LAUNCHER_FIT_H

#include "join.h"

// TMA's coordinates are 32-bit, as a sliced kernel's are, and tiles may overhang the matrix.
#define LAUNCHER_MAX_TMA_EXTENT (INT32_MAX - 65536LL)
#define LAUNCHER_MAX_TMA_STRIDE_BYTES ((1LL << 40) - 1)
#define LAUNCHER_MAX_PERSISTENT_BLOCKS 0x1p30
#define LAUNCHER_MAX_GRID_X (1LL << 30)
#define LAUNCHER_MAX_GRID_Y 65535

// The blocks of the largest cluster that `cluster: auto` chooses.
enum { LAUNCHER_MAX_AUTO_CLUSTER_BLOCKS = 4 };

// A problem as one kernel sees it.
typedef struct {
  long long down, across; // the tiles of one batch or of the mean group, along M and along N
  long long k_tiles;
  size_t repack_bytes; // of all the copies; 0 if every operand is read in place
} LauncherFit;

static inline bool launcher_fits_tensor_map(const LauncherMatrix *x) {
  return launcher_bytes(x, launcher_max(x->ld, x->stride)) <= LAUNCHER_MAX_TMA_STRIDE_BYTES;
}

// Whether TMA can store an output. It stores whole chunks, so a line that ends inside one would
// spill into its padding.
static inline LauncherStatus launcher_check_store_map(const LauncherMatrix *x) {
  if (!launcher_is_aligned(x, LAUNCHER_CHUNK_BYTES) ||
      launcher_bytes(x, x->length) % LAUNCHER_CHUNK_BYTES != 0)
    return LAUNCHER_ERROR_ALIGNMENT_D;
  return launcher_fits_tensor_map(x) ? LAUNCHER_OK : LAUNCHER_ERROR_TOO_LARGE;
}

// Whether a kernel can address an operand that it reads in place. A copy is always small enough.
static inline bool launcher_can_address(const LauncherJob *job, const LauncherKernel *kernel,
                                        int operand) {
  const LauncherMatrix *x = &job->matrices[operand];
  if (kernel->persistent && job->operation->tensors[operand].indexed)
    return launcher_bytes(x, x->lines * x->ld) / LAUNCHER_CHUNK_BYTES <= UINT32_MAX;
  return !launcher_has_box(kernel, operand) || launcher_fits_tensor_map(x);
}

static inline LauncherStatus launcher_fit_operand(const LauncherJob *job,
                                                  const LauncherKernel *kernel, int operand,
                                                  LauncherFit *fit) {
  if (launcher_reads_in_place(job, kernel, operand))
    return launcher_can_address(job, kernel, operand) ? LAUNCHER_OK : LAUNCHER_ERROR_TOO_LARGE;
  if (!kernel->repacks || job->operation->tensors[operand].packed)
    return (LauncherStatus)job->operation->tensors[operand].faults.alignment;
  const double bytes = launcher_repack_bytes(job, kernel, operand);
  if (bytes > LAUNCHER_MAX_REPACK_BYTES ||
      launcher_repack_threads(job, kernel, operand) > LAUNCHER_MAX_REPACK_THREADS)
    return LAUNCHER_ERROR_TOO_LARGE;
  fit->repack_bytes += launcher_align_workspace((size_t)bytes);
  return LAUNCHER_OK;
}

// For a problem that is not empty.
static inline void launcher_count_tiles(const LauncherJob *job, const LauncherKernel *kernel,
                                        LauncherFit *fit) {
  const Problem *p = &job->problem;
  fit->down = launcher_divide_up(launcher_batch_rows(job), kernel->tile_m);
  fit->across = launcher_divide_up(p->n, kernel->tile_n);
  fit->k_tiles = launcher_divide_up(p->k, kernel->tile_k);
}

// Whether a problem's sizes suit a kernel that counts its positions and its tiles in 32 bits.
static inline bool launcher_has_short_sides(const Problem *p, const LauncherKernel *kernel) {
  return launcher_max(launcher_max(p->m, p->n), launcher_max(p->a_row_count, p->d_row_count)) <=
             LAUNCHER_MAX_TMA_EXTENT &&
         p->k <= LAUNCHER_MAX_TMA_EXTENT / launcher_loaded_parts(&kernel->tensors[LAUNCHER_A]);
}

// It does not look at the workspace.
static inline LauncherStatus launcher_fit(const LauncherJob *job, const LauncherKernel *kernel,
                                          LauncherFit *fit) {
  const Problem *p = &job->problem;
  *fit = (LauncherFit){0};
  if (launcher_is_empty(p))
    return LAUNCHER_OK;
  if (launcher_has_pass(kernel, LAUNCHER_JOIN) &&
      (double)p->m * (double)p->n * (double)p->batch > LAUNCHER_MAX_REDUCED_ELEMENTS)
    return LAUNCHER_ERROR_TOO_LARGE;
  for (int i = 0; i < job->operand_count && p->k > 0; ++i) {
    const LauncherStatus status = launcher_fit_operand(job, kernel, job->operands[i], fit);
    if (status != LAUNCHER_OK)
      return status;
  }
  const LauncherRouting routing = job->operation->routing;
  if ((kernel->persistent || kernel->sliced || launcher_is_routed(routing)) &&
      !launcher_has_short_sides(p, kernel))
    return LAUNCHER_ERROR_TOO_LARGE;

  launcher_count_tiles(job, kernel, fit);
  const double max_blocks = kernel->persistent || launcher_is_grouped(routing)
                                ? LAUNCHER_MAX_PERSISTENT_BLOCKS
                                : (double)LAUNCHER_MAX_GRID_X * LAUNCHER_MAX_GRID_Y;
  // Blocks that only fill up a cluster count too. With `cluster: auto` its shape is not yet known,
  // so each tile is taken to need a whole cluster.
  // A group may have one more row of them than the mean one.
  const long long down = fit->down + launcher_groups_along(job, LAUNCHER_AXIS_M);
  const double blocks = (double)(down + kernel->cluster_m - 1) *
                        (double)(fit->across + kernel->cluster_n - 1) * (double)p->batch;
  // A sliced kernel numbers its tiles as a persistent one does, up to the end of its last block.
  if (kernel->sliced && blocks + LAUNCHER_MOST_SLICES >= LAUNCHER_MAX_PERSISTENT_BLOCKS)
    return LAUNCHER_ERROR_TOO_LARGE;
  if (blocks * (kernel->auto_cluster ? LAUNCHER_MAX_AUTO_CLUSTER_BLOCKS : 1) >= max_blocks)
    return LAUNCHER_ERROR_TOO_LARGE;
  return kernel->needs_d_map ? launcher_check_store_map(&job->matrices[LAUNCHER_D]) : LAUNCHER_OK;
}

#endif
