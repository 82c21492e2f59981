// All that the launcher knows about operations, kernels and devices.
#ifndef LAUNCHER_DESCRIPTOR_H
#define LAUNCHER_DESCRIPTOR_H

#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>

#include "problem.h"
#include "status.h"
#include "tensor_maps.h"

typedef struct {
  int input_bytes, output_bytes; // of one element
  bool a_row_major, b_row_major, d_row_major;
  bool tf32; // A and B are f32 in memory, and TMA rounds them
} LauncherOperation;

// What one TMA instruction copies: `lines` lines of `line_bytes`, swizzled at that width.
typedef struct {
  int line_bytes, lines; // both 0 where the kernel has no tensor map
} LauncherBox;

typedef struct {
  int compute_capability; // 90 for 9.0
  bool exact_capability;  // no newer device can run it
  int tile_m, tile_n, tile_k, cluster_m, cluster_n;
  int threads, shared_bytes;
  int input_align_bytes;
  bool needs_d_map;      // it can only store through TMA
  bool persistent;       // one wave of blocks loops over the tiles
  bool dependent_launch; // it waits for the stream's previous kernel by itself
  LauncherBox a_box, b_box, d_box;
  int step_cycles, tile_cycles; // an SM's time for one step of tile_k, and for the rest of a tile
} LauncherKernel;

typedef struct {
  int compute_capability, sm_count, shared_limit_bytes;
} LauncherDevice;

// A kernel's standing on one device.
typedef struct {
  LauncherStatus status;
  int resident_blocks; // how many the device holds at once
} LauncherResidency;

// One operand in memory: `lines` rows, or columns if column-major, of `length` elements each.
typedef struct {
  uintptr_t address;
  long long length, lines, ld, stride;
  int element_bytes;
} LauncherMatrix;

typedef enum { LAUNCHER_A, LAUNCHER_B, LAUNCHER_C, LAUNCHER_D } LauncherOperand;

// A leading dimension or batch stride that the problem never uses comes back as 0.
static inline LauncherMatrix launcher_matrix(const LauncherOperation *operation, const Problem *p,
                                             LauncherOperand operand) {
  const void *const data[] = {p->a, p->b, p->c, p->d};
  const long long ld[] = {p->lda, p->ldb, p->ldc, p->ldd};
  const long long stride[] = {p->stride_a, p->stride_b, p->stride_c, p->stride_d};
  const bool row_major[] = {operation->a_row_major, operation->b_row_major, operation->d_row_major,
                            operation->d_row_major};
  const long long rows = operand == LAUNCHER_B ? p->k : p->m;
  const long long columns = operand == LAUNCHER_A ? p->k : p->n;
  const long long lines = row_major[operand] ? rows : columns;
  return (LauncherMatrix){.address = (uintptr_t)data[operand],
                          .length = row_major[operand] ? columns : rows,
                          .lines = lines,
                          .ld = lines > 1 ? ld[operand] : 0,
                          .stride = p->batch > 1 ? stride[operand] : 0,
                          .element_bytes = operand <= LAUNCHER_B ? operation->input_bytes
                                                                 : operation->output_bytes};
}

static inline bool launcher_is_empty(const Problem *p) {
  return p->m == 0 || p->n == 0 || p->batch == 0;
}

#endif
