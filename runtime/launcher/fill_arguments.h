// Fills in the structures that a kernel receives.
#ifndef LAUNCHER_FILL_ARGUMENTS_H
#define LAUNCHER_FILL_ARGUMENTS_H

#include "arguments.h"
#include "select.h"

// The driver's cuTensorMapEncodeTiled, spelled out so that no CUDA header is needed.
typedef int (*LauncherEncode)(TensorMap *map, int type, uint32_t rank, uintptr_t address,
                              const uint64_t *extents, const uint64_t *stride_bytes,
                              const uint32_t *box, const uint32_t *element_strides, int interleave,
                              int swizzle, int l2_promotion, int fill);

static inline int launcher_encode(LauncherEncode encode, TensorMap *map, const LauncherMatrix *x,
                                  long long batch, LauncherBox box, bool tf32, bool streamed) {
  // Fetching 256 bytes at a time suits device memory, but for an operand that many SMs read it adds
  // half again to the traffic between the L2's partitions.
  enum { kPromote128Bytes = 2, kPromote256Bytes = 3 };
  enum { kTf32 = 11 }; // rounds as it loads, where wgmma would truncate
  // Otherwise TMA only moves bytes, so an unsigned integer type of the right size will do. The
  // driver numbers each by half of its bytes, and the swizzles of 32, 64 and 128 bytes from 1.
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
                swizzle, streamed ? kPromote256Bytes : kPromote128Bytes, 0);
}

// The kernel gets zeros for the strides that go unused, whatever the caller left in them. A swapped
// one gets the transposed product, whose matrices are the same in memory.
static inline void launcher_kernel_problem(const LauncherJob *job, const LauncherKernel *kernel,
                                           const LauncherMatrix x[4], KernelProblem *p) {
  const LauncherMatrix *a = &x[kernel->swapped], *b = &x[!kernel->swapped];
  const Problem *given = &job->problem;
  memcpy(p, given, sizeof *p);
  // NOLINTBEGIN(performance-no-int-to-ptr): device addresses.
  p->a = (const void *)a->address, p->b = (const void *)b->address;
  p->b2 = (const void *)x[LAUNCHER_B].twin_address;
  // NOLINTEND(performance-no-int-to-ptr)
  p->m = kernel->swapped ? given->n : given->m, p->n = kernel->swapped ? given->m : given->n;
  p->lda = a->ld, p->ldb = b->ld, p->ldc = x[LAUNCHER_C].ld, p->ldd = x[LAUNCHER_D].ld;
  p->stride_a = a->stride, p->stride_b = b->stride;
  p->stride_c = x[LAUNCHER_C].stride, p->stride_d = x[LAUNCHER_D].stride;
  for (int i = 0; i < job->operation->extra_count; ++i) {
    const LauncherMatrix extra = launcher_extra_matrix(job->operation, given, i);
    p->extras[i].ld = extra.ld, p->extras[i].stride = extra.stride;
  }
}

static inline Divisor launcher_divisor(long long value) {
  const unsigned log2_rounded_up = 63 - (unsigned)__builtin_clzll(2 * (uint64_t)value - 1);
  const unsigned shift = 30 + log2_rounded_up;
  return (Divisor){(unsigned)value, (unsigned)(((1ULL << shift) - 1) / (uint64_t)value + 1), shift};
}

static inline Schedule launcher_schedule(const LauncherKernel *kernel, const LauncherWay *way) {
  const int cluster_m = kernel->swapped ? way->variant.cluster_n : way->variant.cluster_m;
  const int cluster_n = way->unit_blocks / cluster_m;
  Schedule schedule = {.whole_tiles = way->whole_units,
                       .total_split_k_tiles =
                           (int)(way->units - way->whole_units) * way->k_tiles_per_tile,
                       .k_tiles_per_split = way->k_tiles_per_split,
                       .k_tiles_per_tile = launcher_divisor(way->k_tiles_per_tile),
                       .spans_tiles = way->spans_tiles,
                       .cluster_splits = launcher_divisor(way->cluster_splits),
                       .cluster_m_bits = cluster_m / 2, // of 1, 2 or 4
                       .cluster_n_bits = cluster_n / 2};
  if (!kernel->persistent)
    return schedule;
  // Bands are about equally high, so that no thin last one reads all of B for a few tiles.
  const long long down = kernel->swapped ? way->across : way->down;
  const long long across = kernel->swapped ? way->down : way->across;
  const long long ideal = launcher_divide_up(kernel->band, kernel->auto_cluster ? cluster_m : 1);
  const long long rows = down < ideal ? down : launcher_divide_up(down, (down + ideal / 2) / ideal);
  schedule.across = (int)across;
  schedule.last_band = (int)launcher_divide_up(down, rows) - 1;
  schedule.batch_tiles = launcher_divisor(down * across);
  schedule.band_tiles = launcher_divisor(rows * across);
  schedule.band_rows = launcher_divisor(rows);
  schedule.last_band_rows = launcher_divisor(down - schedule.last_band * rows);
  return schedule;
}

// The second map has a box that ends with the last line, where lines are rows or columns of D.
static inline int launcher_encode_operand(const LauncherJob *job, LauncherEncode encode,
                                          TensorMap maps[2], const LauncherMatrix *x,
                                          LauncherBox box, bool k_major, bool streamed) {
  const long long batch = job->problem.batch;
  const LauncherBox edge = {box.line_bytes, k_major ? (int)(x->lines % box.lines) : 0};
  const bool only_edge = edge.lines == x->lines;
  const int error = launcher_encode(encode, &maps[0], x, batch, only_edge ? edge : box,
                                    job->operation->tf32, streamed);
  if (error || edge.lines == 0 || only_edge) {
    maps[1] = maps[0];
    return error;
  }
  return launcher_encode(encode, &maps[1], x, batch, edge, job->operation->tf32, streamed);
}

static inline int launcher_encode_maps(const LauncherJob *job, const LauncherKernel *kernel,
                                       const LauncherWay *way, const LauncherMatrix x[4],
                                       LauncherEncode encode, TensorMaps *maps) {
  const unsigned long long evict_normal = 0x1000000000000000, evict_first = 0x12F0000000000000;
  const Problem *p = &job->problem;
  const bool once[] = {way->across == 1 && (x[LAUNCHER_A].stride || p->batch == 1),
                       way->down == 1 && (x[LAUNCHER_B].stride || p->batch == 1)};
  int error = 0;
  maps->has_edges = false;
  for (LauncherOperand i = LAUNCHER_A; i <= LAUNCHER_B && p->k > 0 && !error; ++i) {
    const bool first = (i == LAUNCHER_A) != kernel->swapped;
    LauncherBox box = i == LAUNCHER_A ? kernel->a_box : kernel->b_box;
    if (kernel->auto_cluster)
      box.lines /= i == LAUNCHER_A ? way->variant.cluster_n : way->variant.cluster_m;
    // An operand that only one unit reads should not push the other out of the L2.
    const bool streamed = once[i] && (!once[!i] || p->batch == 1);
    *(first ? &maps->a_policy : &maps->b_policy) = streamed ? evict_first : evict_normal;
    error = launcher_encode_operand(job, encode, first ? maps->a : maps->b, &x[i], box,
                                    launcher_is_k_major(job->operation, i), streamed);
    if (!error && x[i].has_twin) {
      LauncherMatrix twin = x[i];
      twin.address = twin.twin_address;
      error = launcher_encode_operand(job, encode, maps->b2, &twin, box,
                                      launcher_is_k_major(job->operation, i), streamed);
    }
    maps->has_edges |= launcher_is_k_major(job->operation, i) && x[i].lines % box.lines != 0;
  }
  // Nor should a D that is most of the traffic, and too large for the next kernel to find there.
  const double d_bytes = job->output_bytes;
  maps->d_policy =
      d_bytes > LAUNCHER_L2_BYTES && d_bytes > 2 * (job->input_bytes[0] + job->input_bytes[1])
          ? evict_first
          : evict_normal;
  maps->has_d = kernel->d_box.lines != 0 && launcher_check_d_map(&x[LAUNCHER_D]) == LAUNCHER_OK;
  if (!error && maps->has_d)
    error =
        launcher_encode(encode, &maps->d, &x[LAUNCHER_D], p->batch, kernel->d_box, false, false);
  return error;
}

#endif
