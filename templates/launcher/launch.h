// Turns a kernel and a problem that it serves into a grid and kernel arguments.
#ifndef LAUNCHER_LAUNCH_H
#define LAUNCHER_LAUNCH_H

#include "select.h"

// The driver's cuTensorMapEncodeTiled, spelled out so that no CUDA header is needed.
typedef int (*LauncherEncode)(TensorMap *map, int type, uint32_t rank, uintptr_t address,
                              const uint64_t *extents, const uint64_t *stride_bytes,
                              const uint32_t *box, const uint32_t *element_strides, int interleave,
                              int swizzle, int l2_promotion, int fill);

typedef struct {
  TensorMaps maps;
  Problem problem;
  unsigned grid_x, grid_y;
} LauncherLaunch;

static inline int launcher_encode(LauncherEncode encode, TensorMap *map, const LauncherMatrix *x,
                                  long long batch, LauncherBox box, bool tf32) {
  enum { kPromote128Bytes = 2 }; // 256 adds half again to the traffic between the L2's partitions
  enum { kTf32 = 11 };           // rounds as it loads, where wgmma would truncate
  // Otherwise TMA only moves bytes, so an unsigned integer type of the right size will do. The
  // driver numbers those of 1, 2 and 4 bytes from 0, and the swizzles of 32, 64 and 128 bytes
  // from 1.
  const int type = tf32 ? kTf32 : x->element_bytes / 2;
  const int swizzle = box.line_bytes == 128 ? 3 : box.line_bytes / 32;
  const uint64_t extents[] = {(uint64_t)x->length, (uint64_t)x->lines,
                              x->stride != 0 ? (uint64_t)batch : 1};
  const uint64_t stride_bytes[] = {(uint64_t)(x->ld * x->element_bytes),
                                   (uint64_t)(x->stride * x->element_bytes)};
  const uint32_t box_extents[] = {(uint32_t)(box.line_bytes / x->element_bytes),
                                  (uint32_t)box.lines, 1};
  const uint32_t element_strides[] = {1, 1, 1};
  return encode(map, type, 3, x->address, extents, stride_bytes, box_extents, element_strides, 0,
                swizzle, kPromote128Bytes, 0);
}

// Returns 0, or the driver's error.
static inline int launcher_prepare_launch(const LauncherOperation *operation,
                                          const LauncherKernel *kernel, const Problem *p,
                                          int resident_blocks, LauncherEncode encode,
                                          LauncherLaunch *launch) {
  LauncherMatrix x[4];
  for (LauncherOperand i = LAUNCHER_A; i <= LAUNCHER_D; ++i)
    x[i] = launcher_matrix(operation, p, i);
  // The kernel gets zeros for the strides that go unused, whatever the caller left in them.
  *launch = (LauncherLaunch){.problem = {p->a, p->b, p->c, p->d, p->m, p->n, p->k, p->batch,
                                         x[0].ld, x[1].ld, x[2].ld, x[3].ld, x[0].stride,
                                         x[1].stride, x[2].stride, x[3].stride, p->alpha, p->beta}};

  long long blocks = launcher_blocks(kernel, p);
  if (kernel->persistent && blocks > resident_blocks)
    blocks = resident_blocks;
  launch->grid_y = (unsigned)launcher_divide_up(blocks, LAUNCHER_MAX_GRID_X);
  launch->grid_x = (unsigned)launcher_divide_up(blocks, launch->grid_y);

  int error = 0;
  TensorMaps *maps = &launch->maps;
  if (kernel->a_box.lines != 0 && p->k > 0) {
    error =
        launcher_encode(encode, &maps->a, &x[LAUNCHER_A], p->batch, kernel->a_box, operation->tf32);
    if (!error)
      error = launcher_encode(encode, &maps->b, &x[LAUNCHER_B], p->batch, kernel->b_box,
                              operation->tf32);
  }
  maps->has_d = kernel->d_box.lines != 0 && launcher_check_d_map(&x[LAUNCHER_D]) == LAUNCHER_OK;
  if (!error && maps->has_d)
    error = launcher_encode(encode, &maps->d, &x[LAUNCHER_D], p->batch, kernel->d_box, false);
  return error;
}

#endif
