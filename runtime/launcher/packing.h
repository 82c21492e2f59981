// Where packed weights lie in their buffer.
//
// N is cut into strips and K into slabs. The buffer has a plane of codes, then a plane of factors,
// which are the scales and the zero points, and with act-order then the position in A of each
// position along K. A plane has its slabs in order, and a slab its strips, so that a tile's part of
// a slab is one run of bytes.
#ifndef LAUNCHER_PACKING_H
#define LAUNCHER_PACKING_H

#include "numbers.h"

enum { LAUNCHER_STRIP_COLUMNS = 16, LAUNCHER_SLAB_K = 64, LAUNCHER_PACKED_ALIGN_BYTES = 16 };
// Kernels count a slab's bytes, and positions along K, in 32 bits.
enum { LAUNCHER_MAX_PACKED_N = 1 << 24, LAUNCHER_MAX_PACKED_K = 1 << 29 };

typedef struct {
  int code_bits;          // 0 if the operation has no packed weights
  int group;              // the positions of K that share a scale
  int factor_strip_bytes; // in one slab of factors, which covers at least a whole group
  // What a checkpoint must have.
  int n_multiple, k_multiple, scale_bytes;
  bool has_zeros, has_order;
} LauncherPacking;

static inline bool launcher_can_pack(long long n, long long k) {
  return n >= 0 && n <= LAUNCHER_MAX_PACKED_N && k >= 0 && k <= LAUNCHER_MAX_PACKED_K;
}

// The codes of one slab, in the strips that have the first `n` columns.
static inline long long launcher_slab_bytes(const LauncherPacking *packing, long long n) {
  return launcher_divide_up(n, LAUNCHER_STRIP_COLUMNS) * LAUNCHER_STRIP_COLUMNS * LAUNCHER_SLAB_K *
         packing->code_bits / LAUNCHER_BYTE_BITS;
}

// The buffer's size, or 0 for sizes beyond the limits.
static inline long long launcher_packed_bytes(const LauncherPacking *packing, long long n,
                                              long long k) {
  if (!launcher_can_pack(n, k) || n == 0)
    return 0;
  const long long slabs = launcher_divide_up(k, LAUNCHER_SLAB_K);
  const long long factor_slabs =
      launcher_divide_up(k, launcher_max(packing->group, LAUNCHER_SLAB_K));
  return slabs * launcher_slab_bytes(packing, n) +
         factor_slabs * launcher_divide_up(n, LAUNCHER_STRIP_COLUMNS) *
             packing->factor_strip_bytes +
         (packing->has_order ? slabs * LAUNCHER_SLAB_K * (long long)sizeof(int32_t) : 0);
}

#endif
