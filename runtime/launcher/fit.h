// Whether a kernel can serve a validated problem, and what it must repack to do so.
#ifndef LAUNCHER_FIT_H
#define LAUNCHER_FIT_H

#include "descriptor.h"

// TMA's coordinates are 32-bit, and a cluster's tiles may overhang the matrix.
#define LAUNCHER_MAX_TMA_EXTENT (INT32_MAX - 65536LL)
#define LAUNCHER_MAX_TMA_STRIDE_BYTES ((1LL << 40) - 1)
#define LAUNCHER_MAX_PERSISTENT_BLOCKS 0x1p30
#define LAUNCHER_MAX_GRID_X (1LL << 30)
#define LAUNCHER_MAX_GRID_Y 65535
// The repacking kernel counts both operands' 16-byte chunks in 32 bits.
#define LAUNCHER_MAX_REPACK_BYTES 0x1p34

// A problem as one kernel sees it.
typedef struct {
  long long down, across, steps; // tiles of one batch, and steps along K
  size_t repack_bytes[2];        // of the copies of A and B; 0 for one that is read in place
} LauncherFit;

static inline bool launcher_is_aligned(const LauncherMatrix *x, int bytes) {
  const uint64_t bits =
      x->address | x->twin_address | (uint64_t)((x->ld | x->stride) * x->element_bytes);
  return (bits & (uint64_t)(bytes - 1)) == 0;
}

static inline bool launcher_fits_tensor_map(const LauncherMatrix *x) {
  return x->ld * x->element_bytes <= LAUNCHER_MAX_TMA_STRIDE_BYTES &&
         x->stride * x->element_bytes <= LAUNCHER_MAX_TMA_STRIDE_BYTES;
}

// TMA stores whole 16-byte chunks, so a line that ends inside one would spill into its padding.
static inline LauncherStatus launcher_check_d_map(const LauncherMatrix *d) {
  if (!launcher_is_aligned(d, 16) || d->length * d->element_bytes % 16 != 0)
    return LAUNCHER_ERROR_ALIGNMENT_D;
  return launcher_fits_tensor_map(d) ? LAUNCHER_OK : LAUNCHER_ERROR_TOO_LARGE;
}

// Lines of a copy start on lines of the L2, unless they are so short that it would waste much.
static inline long long launcher_repack_pitch_bytes(const LauncherKernel *kernel,
                                                    const LauncherMatrix *x) {
  const long long bytes = x->length * x->element_bytes, least = bytes > 512 ? 128 : 16;
  const long long unit = kernel->input_align_bytes > least ? kernel->input_align_bytes : least;
  return (bytes + unit - 1) & -unit;
}

static inline double launcher_repack_bytes(const LauncherKernel *kernel, const LauncherMatrix *x,
                                           long long batch) {
  return (double)launcher_repack_pitch_bytes(kernel, x) * (double)x->lines *
         (double)(x->stride ? batch : 1) * (1 + x->has_twin);
}

static inline size_t launcher_align_workspace(size_t bytes) {
  return (bytes + LAUNCHER_WORKSPACE_ALIGN_BYTES - 1) & -(size_t)LAUNCHER_WORKSPACE_ALIGN_BYTES;
}

// The workspace is not looked at here.
static inline LauncherStatus launcher_fit(const LauncherJob *job, const LauncherKernel *kernel,
                                          LauncherFit *fit) {
  const Problem *p = &job->problem;
  *fit = (LauncherFit){0};
  if (launcher_is_empty(p))
    return LAUNCHER_OK;
  const bool uses_tma = kernel->a_box.lines != 0;
  for (LauncherOperand i = LAUNCHER_A; i <= LAUNCHER_B && p->k > 0; ++i) {
    const LauncherMatrix *x = &job->matrices[i];
    if (launcher_is_aligned(x, kernel->input_align_bytes)) {
      if (uses_tma && !launcher_fits_tensor_map(x))
        return LAUNCHER_ERROR_TOO_LARGE;
      continue;
    }
    if (!kernel->repacks)
      return (LauncherStatus)(LAUNCHER_ERROR_ALIGNMENT_A + i);
    const double bytes = launcher_repack_bytes(kernel, x, p->batch);
    if (bytes > LAUNCHER_MAX_REPACK_BYTES)
      return LAUNCHER_ERROR_TOO_LARGE;
    fit->repack_bytes[i] = launcher_align_workspace((size_t)bytes);
  }
  if (uses_tma && (p->m > LAUNCHER_MAX_TMA_EXTENT || p->n > LAUNCHER_MAX_TMA_EXTENT ||
                   p->k > LAUNCHER_MAX_TMA_EXTENT))
    return LAUNCHER_ERROR_TOO_LARGE;

  fit->down = launcher_divide_up(p->m, kernel->tile_m);
  fit->across = launcher_divide_up(p->n, kernel->tile_n);
  fit->steps = launcher_divide_up(p->k, kernel->tile_k);
  const double max_blocks = kernel->persistent ? LAUNCHER_MAX_PERSISTENT_BLOCKS
                                               : (double)LAUNCHER_MAX_GRID_X * LAUNCHER_MAX_GRID_Y;
  // Blocks that only fill up a cluster count too. Those that a call chooses add less than
  // threefold.
  const double blocks = (double)(fit->down + kernel->cluster_m - 1) *
                        (double)(fit->across + kernel->cluster_n - 1) * (double)p->batch;
  if (blocks * (kernel->auto_cluster ? 4 : 1) >= max_blocks)
    return LAUNCHER_ERROR_TOO_LARGE;
  return kernel->needs_d_map ? launcher_check_d_map(&job->matrices[LAUNCHER_D]) : LAUNCHER_OK;
}

static inline LauncherStatus launcher_check_device(const LauncherKernel *kernel,
                                                   const LauncherDevice *device) {
  if (kernel->exact_capability ? device->compute_capability != kernel->compute_capability
                               : device->compute_capability < kernel->compute_capability)
    return LAUNCHER_ERROR_ARCH;
  return kernel->shared_bytes <= device->shared_limit_bytes ? LAUNCHER_OK
                                                            : LAUNCHER_ERROR_RESOURCES;
}

#endif
