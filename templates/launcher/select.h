// Which kernels can serve a validated problem, and which of them should.
#ifndef LAUNCHER_SELECT_H
#define LAUNCHER_SELECT_H

#include <stddef.h>

#include "descriptor.h"

// TMA's coordinates are 32-bit, and a cluster's tiles may overhang the matrix.
#define LAUNCHER_MAX_TMA_EXTENT (INT32_MAX - 65536LL)
#define LAUNCHER_MAX_TMA_STRIDE_BYTES ((1LL << 40) - 1)
#define LAUNCHER_MAX_PERSISTENT_BLOCKS 0x1p30
#define LAUNCHER_MAX_GRID_X (1LL << 30)
#define LAUNCHER_MAX_GRID_Y 65535

static inline long long launcher_divide_up(long long x, long long y) {
  return x / y + (x % y != 0);
}

// One for each tile, counting those that only fill up a cluster.
static inline long long launcher_blocks(const LauncherKernel *kernel, const Problem *p) {
  const long long down = launcher_divide_up(p->m, (long long)kernel->tile_m * kernel->cluster_m);
  const long long across = launcher_divide_up(p->n, (long long)kernel->tile_n * kernel->cluster_n);
  return down * across * p->batch * kernel->cluster_m * kernel->cluster_n;
}

static inline bool launcher_is_aligned(const LauncherMatrix *x, int bytes) {
  const uint64_t bits = x->address | (uint64_t)((x->ld | x->stride) * x->element_bytes);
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

static inline LauncherStatus launcher_check_problem(const LauncherOperation *operation,
                                                    const LauncherKernel *kernel,
                                                    const Problem *p) {
  if (launcher_is_empty(p))
    return LAUNCHER_OK;
  const bool uses_tma = kernel->a_box.lines != 0;
  for (LauncherOperand i = LAUNCHER_A; i <= LAUNCHER_B && p->k > 0; ++i) {
    const LauncherMatrix x = launcher_matrix(operation, p, i);
    if (!launcher_is_aligned(&x, kernel->input_align_bytes))
      return (LauncherStatus)(LAUNCHER_ERROR_ALIGNMENT_A + i);
    if (uses_tma && !launcher_fits_tensor_map(&x))
      return LAUNCHER_ERROR_TOO_LARGE;
  }
  if (uses_tma && (p->m > LAUNCHER_MAX_TMA_EXTENT || p->n > LAUNCHER_MAX_TMA_EXTENT ||
                   p->k > LAUNCHER_MAX_TMA_EXTENT))
    return LAUNCHER_ERROR_TOO_LARGE;
  const double max_blocks = kernel->persistent ? LAUNCHER_MAX_PERSISTENT_BLOCKS
                                               : (double)LAUNCHER_MAX_GRID_X * LAUNCHER_MAX_GRID_Y;
  if ((double)launcher_blocks(kernel, p) > max_blocks)
    return LAUNCHER_ERROR_TOO_LARGE;
  const LauncherMatrix d = launcher_matrix(operation, p, LAUNCHER_D);
  return kernel->needs_d_map ? launcher_check_d_map(&d) : LAUNCHER_OK;
}

static inline LauncherStatus launcher_check_device(const LauncherKernel *kernel,
                                                   const LauncherDevice *device) {
  if (kernel->exact_capability ? device->compute_capability != kernel->compute_capability
                               : device->compute_capability < kernel->compute_capability)
    return LAUNCHER_ERROR_ARCH;
  return kernel->shared_bytes <= device->shared_limit_bytes ? LAUNCHER_OK
                                                            : LAUNCHER_ERROR_RESOURCES;
}

// An operation's kernels on one device.
typedef struct {
  const LauncherOperation *operation;
  const LauncherKernel *kernels;
  int count;
  const LauncherDevice *device;
  const LauncherResidency *residency; // one for each kernel
} LauncherChoices;

static inline LauncherStatus launcher_check(const LauncherChoices *choices, int index,
                                            const Problem *p) {
  if (choices->residency[index].status != LAUNCHER_OK)
    return choices->residency[index].status;
  return launcher_check_problem(choices->operation, &choices->kernels[index], p);
}

// The busiest SM's time: its number of tiles times the cost of one. Clusters may leave SMs unused.
static inline double launcher_estimate_cycles(const LauncherChoices *choices, int index,
                                              const Problem *p) {
  if (launcher_is_empty(p))
    return 0;
  const LauncherKernel *kernel = &choices->kernels[index];
  const int resident_blocks = choices->residency[index].resident_blocks;
  const int sms =
      resident_blocks < choices->device->sm_count ? resident_blocks : choices->device->sm_count;
  const double waves = (double)launcher_divide_up(launcher_blocks(kernel, p), sms);
  const double steps = (double)launcher_divide_up(p->k, kernel->tile_k);
  return waves * (steps * kernel->step_cycles + kernel->tile_cycles);
}

// Picks the cheapest kernel, or of equals the one for the newest architecture, then the first.
// When none serves, the status is that of a kernel that the device could run, if there is one.
static inline LauncherStatus launcher_select(const LauncherChoices *choices, const Problem *p,
                                             int *index) {
  LauncherStatus refusal = LAUNCHER_ERROR_ARCH;
  const LauncherKernel *best = NULL;
  double best_cycles = 0;
  for (int i = 0; i < choices->count; ++i) {
    const LauncherKernel *kernel = &choices->kernels[i];
    const LauncherStatus status = launcher_check(choices, i, p);
    if (status != LAUNCHER_OK) {
      if (refusal == LAUNCHER_ERROR_ARCH || choices->residency[i].status == LAUNCHER_OK)
        refusal = status;
      continue;
    }
    const double cycles = launcher_estimate_cycles(choices, i, p);
    if (!best || cycles < best_cycles ||
        (cycles == best_cycles && kernel->compute_capability > best->compute_capability)) {
      best = kernel;
      best_cycles = cycles;
      *index = i;
    }
  }
  return best ? LAUNCHER_OK : refusal;
}

#endif
