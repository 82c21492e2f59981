// All that the launcher knows about operations, kernels and devices.
#ifndef LAUNCHER_DESCRIPTOR_H
#define LAUNCHER_DESCRIPTOR_H

#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "problem.h"
#include "status.h"
#include "tensor.h"

enum { LAUNCHER_MAX_CLUSTER_BLOCKS = 8, LAUNCHER_WORKSPACE_ALIGN_BYTES = 256 };

// An input of the epilogue, or an output beside D. One that has both rows and columns is laid out
// as D is.
typedef struct {
  int element_bytes; // 0 if it is not in memory
  bool has_rows, has_columns, written;
  int first_status;
} LauncherExtra;

typedef struct {
  int input_bytes, output_bytes; // of one element
  int sum_bytes;                 // of the sums behind one element of D
  bool a_row_major, b_row_major, d_row_major;
  bool tf32; // A and B are f32 in memory, and TMA rounds them
  bool gated;
  LauncherUse c_use;
  int extra_count;
  LauncherExtra extras[LAUNCHER_MAX_EXTRAS];
} LauncherOperation;

// What one TMA instruction copies: `lines` lines of `line_bytes`, swizzled at that width.
typedef struct {
  int line_bytes, lines; // both 0 where the kernel has no tensor map
} LauncherBox;

// How a kernel divides K.
typedef enum {
  LAUNCHER_SPLIT_NONE,
  LAUNCHER_SPLIT_CLUSTER,   // every tile, among the blocks of a cluster
  LAUNCHER_SPLIT_WORKSPACE, // every tile, and a second kernel adds up the parts
  LAUNCHER_SPLIT_STREAM,    // the same, but only the tiles that leave the last wave short
} LauncherSplit;

// The launches that a call is made of, in order. A kernel's file has a function for each it needs.
typedef enum { LAUNCHER_REPACK, LAUNCHER_MULTIPLY, LAUNCHER_REDUCE, LAUNCHER_PASSES } LauncherPass;

typedef struct {
  int compute_capability; // 90 for 9.0
  bool exact_capability;  // no newer device can run it
  int tile_m, tile_n, tile_k, cluster_m, cluster_n;
  int threads, shared_bytes, blocks_per_sm, stages, band;
  int input_align_bytes;
  bool needs_d_map;      // it can only store through TMA
  bool persistent;       // one wave of blocks loops over the tiles
  bool dependent_launch; // it waits for the stream's previous kernel by itself
  bool swapped;          // it multiplies the transposes of B and A
  bool auto_cluster;     // each call chooses its cluster, which then divides the boxes' lines
  bool ping_pong;        // one consumer stores while the other multiplies
  bool repacks;          // it copies a less aligned A or B into the workspace
  LauncherSplit split;
  int least_splits, most_splits;
  LauncherBox a_box, b_box, d_box;
  // For the estimate: an SM's cycles for one step of tile_k and, unless persistent, for the rest of
  // a tile; the copies that fill a stage; and a warp's panels of D, of which some are sent later.
  int step_cycles, tile_cycles, stage_boxes, panels, held_panels;
  int epilogue_cycles; // what a fused epilogue adds to storing a tile
} LauncherKernel;

// What a kernel leaves to each call. In a wish, a field that is 0 is left to the estimate.
typedef struct {
  int cluster_m, cluster_n, splits;
} LauncherVariant;

typedef struct {
  int compute_capability, sm_count, shared_limit_bytes;
  double memory_bytes_per_cycle;
  char name[256];
} LauncherDevice;

// From the device's attributes. Under load an SM runs somewhat below its top clock.
static inline double launcher_memory_rate(int memory_khz, int bus_bits, int sm_khz) {
  if (memory_khz <= 0 || bus_bits <= 0 || sm_khz <= 0)
    return 1000; // unknown, so somewhere between the cards that there are
  return 2.0 * memory_khz * bus_bits / 8 / (0.886 * sm_khz);
}

// A kernel's standing on one device.
typedef struct {
  LauncherStatus status;
  // How many the device holds at once, in clusters of 1, 2, ... blocks.
  int resident_blocks[LAUNCHER_MAX_CLUSTER_BLOCKS];
} LauncherResidency;

// One operand in memory: `lines` rows, or columns if column-major, of `length` elements each.
typedef struct {
  uintptr_t address;
  long long length, lines, ld, stride;
  int element_bytes;
  bool has_twin; // a gated operation's B has a second matrix of its shape
  uintptr_t twin_address;
} LauncherMatrix;

// The extras count on from the first.
typedef enum {
  LAUNCHER_A,
  LAUNCHER_B,
  LAUNCHER_C,
  LAUNCHER_D,
  LAUNCHER_FIRST_EXTRA,
  LAUNCHER_MAX_OPERANDS = LAUNCHER_FIRST_EXTRA + LAUNCHER_MAX_EXTRAS
} LauncherOperand;

// A vector is one line.
static inline LauncherMatrix launcher_extra_matrix(const LauncherOperation *operation,
                                                   const Problem *p, int index) {
  const LauncherExtra *extra = &operation->extras[index];
  const long long rows = extra->has_rows ? p->m : 1, columns = extra->has_columns ? p->n : 1;
  const bool row_major = extra->has_columns && (!extra->has_rows || operation->d_row_major);
  const long long lines = row_major ? rows : columns;
  return (LauncherMatrix){.address = (uintptr_t)p->extras[index].data,
                          .length = row_major ? columns : rows,
                          .lines = lines,
                          .ld = lines > 1 ? p->extras[index].ld : 0,
                          .stride = p->batch > 1 ? p->extras[index].stride : 0,
                          .element_bytes = extra->element_bytes};
}

// A leading dimension or batch stride that the problem never uses comes back as 0.
static inline LauncherMatrix launcher_matrix(const LauncherOperation *operation, const Problem *p,
                                             LauncherOperand operand) {
  if (operand >= LAUNCHER_FIRST_EXTRA)
    return launcher_extra_matrix(operation, p, (int)operand - LAUNCHER_FIRST_EXTRA);
  const bool has_twin = operand == LAUNCHER_B && operation->gated;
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
                                                                 : operation->output_bytes,
                          .has_twin = has_twin,
                          .twin_address = has_twin ? (uintptr_t)p->b2 : 0};
}

static inline bool launcher_is_written(const LauncherOperation *operation,
                                       LauncherOperand operand) {
  return operand == LAUNCHER_D ||
         (operand > LAUNCHER_D && operation->extras[operand - LAUNCHER_FIRST_EXTRA].written);
}

// Whether a problem that is not empty touches its memory.
static inline bool launcher_is_used(const LauncherOperation *operation, const Problem *p,
                                    LauncherOperand operand) {
  if (operand >= LAUNCHER_FIRST_EXTRA)
    return operation->extras[operand - LAUNCHER_FIRST_EXTRA].element_bytes > 0;
  if (operand == LAUNCHER_C)
    return operation->c_use == LAUNCHER_USE_ALWAYS ||
           (operation->c_use == LAUNCHER_USE_WITH_BETA && p->beta != 0);
  return operand == LAUNCHER_D || p->k > 0;
}

static inline bool launcher_is_k_major(const LauncherOperation *operation,
                                       LauncherOperand operand) {
  return operand == LAUNCHER_A ? operation->a_row_major : !operation->b_row_major;
}

// A problem, with its matrices worked out once for all the kernels that are asked about it.
typedef struct {
  const LauncherOperation *operation;
  Problem problem;
  LauncherMatrix matrices[4];
  double input_bytes[2], output_bytes; // of all batches
  double extra_bytes; // the epilogue's other matrices, as far as they do not depend on beta
} LauncherJob;

static inline double launcher_matrix_bytes(const LauncherMatrix *x, long long batch) {
  return (double)x->length * (double)x->lines * (double)(x->stride ? batch : 1) * x->element_bytes *
         (1 + x->has_twin);
}

static inline int launcher_extra_element_bytes(const LauncherOperation *operation) {
  int bytes = operation->c_use == LAUNCHER_USE_ALWAYS ? operation->output_bytes : 0;
  for (int i = 0; i < operation->extra_count; ++i)
    if (operation->extras[i].has_rows && operation->extras[i].has_columns)
      bytes += operation->extras[i].element_bytes;
  return bytes;
}

static inline LauncherJob launcher_job(const LauncherOperation *operation, const Problem *p) {
  const LauncherMatrix a = launcher_matrix(operation, p, LAUNCHER_A),
                       b = launcher_matrix(operation, p, LAUNCHER_B),
                       d = launcher_matrix(operation, p, LAUNCHER_D);
  return (LauncherJob){operation,
                       *p,
                       {a, b, launcher_matrix(operation, p, LAUNCHER_C), d},
                       {launcher_matrix_bytes(&a, p->batch), launcher_matrix_bytes(&b, p->batch)},
                       launcher_matrix_bytes(&d, p->batch),
                       (double)p->m * (double)p->n * (double)p->batch *
                           launcher_extra_element_bytes(operation)};
}

static inline bool launcher_has_pass(const LauncherKernel *kernel, LauncherPass pass) {
  return pass == LAUNCHER_REPACK   ? kernel->repacks
         : pass == LAUNCHER_REDUCE ? kernel->split >= LAUNCHER_SPLIT_WORKSPACE
                                   : true;
}

// What a pass's function adds to the kernel's name.
static inline const char *launcher_pass_suffix(LauncherPass pass) {
  return pass == LAUNCHER_REPACK ? "_repack" : pass == LAUNCHER_REDUCE ? "_reduce" : "";
}

static inline long long launcher_min(long long x, long long y) { return x < y ? x : y; }

// Selection divides a hundred times, and many processors are far quicker at it in 32 bits.
static inline long long launcher_divide_up(long long x, long long y) {
  return (x | y) >> 31 == 0 ? (long long)((uint32_t)(x + y - 1) / (uint32_t)y)
                            : x / y + (x % y != 0);
}

static inline bool launcher_is_empty(const Problem *p) {
  return p->m == 0 || p->n == 0 || p->batch == 0;
}

#endif
