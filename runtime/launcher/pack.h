// Checks a checkpoint's tensors, and turns them into the launches that pack them.
#ifndef LAUNCHER_PACK_H
#define LAUNCHER_PACK_H

#include "launch.h"
#include "validate.h"

// A layer's tensors on the device, as its checkpoint stores them.
typedef struct {
  long long n, k;
  const void *codes, *scales, *zeros, *order;
} LauncherWeights;

// With act-order, a first launch sorts K by its groups.
typedef enum { LAUNCHER_PACK_SORT, LAUNCHER_PACK_COPY, LAUNCHER_PACK_STEPS } LauncherPackStep;

// The packing pass's only argument. A kernel's file declares it as its Checkpoint, up to the last
// field that it reads.
typedef struct {
  int n, k;
  void *packed;
  const void *codes, *scales, *zeros, *order;
  int sorts;
} LauncherPackArguments;

_Static_assert(sizeof(LauncherPackArguments) <= sizeof(Problem), "it takes a Problem's place");

// Whether a stored tensor is there, and aligned to `bytes`.
static inline bool launcher_is_stored(const void *tensor, int bytes) {
  return tensor && (uintptr_t)tensor % (uintptr_t)bytes == 0;
}

// Whether the packed buffer shares a byte with a stored tensor that has so many fields.
static inline bool launcher_packs_over(const void *packed, long long packed_bytes,
                                       const void *tensor, long long fields, int field_bits) {
  const long long offset = (long long)((uintptr_t)tensor - (uintptr_t)packed);
  return offset < packed_bytes && -offset < fields * field_bits / LAUNCHER_BYTE_BITS;
}

static inline LauncherStatus launcher_validate_destination(const LauncherPacking *packing,
                                                           const LauncherWeights *w,
                                                           const void *packed) {
  enum { kOrderBits = 32 };
  const long long bytes = launcher_packed_bytes(packing, w->n, w->k);
  const long long factors = w->n * launcher_divide_up(w->k, packing->group);
  const int scale_bits = packing->scale_bytes * LAUNCHER_BYTE_BITS;
  const bool overlaps =
      launcher_packs_over(packed, bytes, w->codes, w->n * w->k, packing->code_bits) ||
      launcher_packs_over(packed, bytes, w->scales, factors, scale_bits) ||
      (packing->has_zeros &&
       launcher_packs_over(packed, bytes, w->zeros, factors, packing->code_bits)) ||
      (packing->has_order && launcher_packs_over(packed, bytes, w->order, w->k, kOrderBits));
  return launcher_is_stored(packed, LAUNCHER_PACKED_ALIGN_BYTES) && !overlaps
             ? LAUNCHER_OK
             : LAUNCHER_ERROR_WEIGHTS_PACKED;
}

static inline LauncherStatus launcher_validate_weights(const LauncherPacking *packing,
                                                       const LauncherWeights *w,
                                                       const void *packed) {
  LauncherStatus status = launcher_validate_sizes(&(Problem){.n = w->n, .k = w->k});
  if (status == LAUNCHER_OK)
    status = launcher_validate_packed_sizes(packing, w->n, w->k);
  if (status != LAUNCHER_OK || w->n == 0 || w->k == 0)
    return status;
  if (!w->codes)
    return LAUNCHER_ERROR_WEIGHTS_CODES;
  if (!launcher_is_stored(w->scales, packing->scale_bytes))
    return LAUNCHER_ERROR_WEIGHTS_SCALES;
  if (packing->has_zeros && !w->zeros)
    return LAUNCHER_ERROR_WEIGHTS_ZEROS;
  if (packing->has_order && !launcher_is_stored(w->order, sizeof(int32_t)))
    return LAUNCHER_ERROR_WEIGHTS_ORDER;
  return launcher_validate_destination(packing, w, packed);
}

// For validated weights. A step that has nothing to do gets no grid.
static inline void launcher_prepare_pack(const LauncherKernel *kernel,
                                         const LauncherPacking *packing, const LauncherWeights *w,
                                         void *packed, LauncherPackStep step,
                                         LauncherLaunch *launch) {
  enum { kLanes = 32, kMostBlocks = 1 << 16 }; // the threads loop over what is left
  const bool sorts = step == LAUNCHER_PACK_SORT;
  const LauncherPackArguments arguments = {.codes = w->codes,
                                           .scales = w->scales,
                                           .zeros = w->zeros,
                                           .order = w->order,
                                           .packed = packed,
                                           .n = (int)w->n,
                                           .k = (int)w->k,
                                           .sorts = sorts};
  // A thread sorts out one group, or copies one lane's share of a strip in a slab.
  const long long groups =
      packing->has_order && w->n > 0 ? launcher_divide_up(w->k, packing->group) : 0;
  const long long shares = launcher_divide_up(w->k, LAUNCHER_SLAB_K) *
                           launcher_divide_up(w->n, LAUNCHER_STRIP_COLUMNS) * kLanes;
  const long long blocks = launcher_divide_up(sorts ? groups : shares, LAUNCHER_HELPER_THREADS);
  memcpy(launch->problem, &arguments, sizeof arguments);
  for (LauncherPass pass = 0; pass < LAUNCHER_PASSES; ++pass)
    launch->grids[pass] = launcher_grid(
        kernel, pass, pass == LAUNCHER_PACK ? launcher_min(blocks, kMostBlocks) : 0, 1);
}

#endif
