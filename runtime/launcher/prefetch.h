// Chooses the part of each operand that a persistent kernel prefetches into the L2 as it starts.
//
// A producer takes over half a microsecond to find its tile and issue its first load, and device
// memory would be idle for all that time. The consumers can start at once, because they need not
// know whose tile they prefetch for.
#ifndef LAUNCHER_PREFETCH_H
#define LAUNCHER_PREFETCH_H

#include "schedule.h"

// In all, about what device memory delivers in that time. More would delay the producer's loads,
// and so would more than a few L2 lines along K. A product with few rows or columns gains from
// twice as much, since device memory bounds it from start to end.
enum { LAUNCHER_PREFETCH_BYTES = 2200000, LAUNCHER_MOST_PREFETCH_K_BYTES = 512 };
enum { LAUNCHER_PREFETCH_THIN_EXTENT = 32 };

// How much of M and of N the first wave of tiles covers, in the first batch.
static inline void launcher_first_wave(const Problem *p, const LauncherKernel *kernel,
                                       const LauncherPartition *partition, const Schedule *schedule,
                                       long long extents[LAUNCHER_SIDES]) {
  const long long workers = partition->resident_workers;
  const long long band_rows = schedule->band_rows.value;
  const long long down = band_rows * launcher_divide_up(workers, schedule->band_tiles.value);
  const long long across = launcher_divide_up(workers, band_rows);
  const LauncherVariant cluster = partition->variant;
  extents[LAUNCHER_SIDE_M] =
      launcher_min(p->m, (kernel->swapped ? across : down) * cluster.cluster_m * kernel->tile_m);
  extents[LAUNCHER_SIDE_N] =
      launcher_min(p->n, (kernel->swapped ? down : across) * cluster.cluster_n * kernel->tile_n);
}

// The first `extent` rows of A or columns of B, for `k_bytes` along K.
static inline PrefetchArea launcher_prefetch_area(const LauncherTensor *tensor,
                                                  const LauncherMatrix *x, long long extent,
                                                  long long k_bytes) {
  const bool k_major = launcher_is_k_major(tensor);
  const long long rows =
      k_major ? extent : launcher_min(x->lines, k_bytes * LAUNCHER_BYTE_BITS / x->element_bits);
  const long long row_bytes =
      k_major ? launcher_min(launcher_bytes(x, x->length), k_bytes) : launcher_bytes(x, extent);
  const long long across = launcher_divide_up(row_bytes, LAUNCHER_L2_LINE_BYTES);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the host never follows it
  return (PrefetchArea){.start = (const char *)x->address,
                        .ld_bytes = launcher_bytes(x, x->ld),
                        .l2_lines = (int)(rows * across),
                        .across = launcher_divisor(launcher_max(across, 1))};
}

// The same for packed weights: the first slabs of their codes.
static inline PrefetchArea launcher_prefetch_slabs(const LauncherJob *job, const LauncherMatrix *x,
                                                   long long extent, long long k_bytes) {
  const LauncherPacking *packing = &job->operation->packing;
  const long long k =
      launcher_min(job->problem.k, k_bytes * LAUNCHER_BYTE_BITS / packing->code_bits);
  const long long across = launcher_slab_bytes(packing, extent) / LAUNCHER_L2_LINE_BYTES;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the host never follows it
  return (PrefetchArea){.start = (const char *)x->address,
                        .ld_bytes = launcher_slab_bytes(packing, job->problem.n),
                        .l2_lines = (int)(k / LAUNCHER_SLAB_K * across),
                        .across = launcher_divisor(launcher_max(across, 1))};
}

// Fills in what the kernel may read ahead. A repacked operand is left alone: its copy has only
// just been written, and is complete only when the repacking pass is.
static inline void launcher_plan_prefetch(const LauncherJob *job, const LauncherKernel *kernel,
                                          const LauncherPartition *partition,
                                          const Schedule *schedule, TensorMaps *maps) {
  const LauncherTensor *tensors = job->operation->tensors;
  long long extents[LAUNCHER_SIDES];
  launcher_first_wave(&job->problem, kernel, partition, schedule, extents);
  long long rows_and_columns = 0;
  for (int i = 0; i < job->operand_count; ++i)
    rows_and_columns += extents[launcher_side(&tensors[job->operands[i]])] *
                        job->matrices[job->operands[i]].matrix_count;
  const bool thin = launcher_min(job->problem.m, job->problem.n) <= LAUNCHER_PREFETCH_THIN_EXTENT;
  const long long factor = thin ? 2 : 1;
  const long long l2_lines_along_k =
      factor * LAUNCHER_PREFETCH_BYTES / LAUNCHER_L2_LINE_BYTES / launcher_max(rows_and_columns, 1);
  const long long k_bytes = launcher_min(l2_lines_along_k * LAUNCHER_L2_LINE_BYTES,
                                         factor * LAUNCHER_MOST_PREFETCH_K_BYTES);

  for (int i = 0; i < job->operand_count; ++i) {
    const int owner = job->operands[i];
    const bool in_place = job->problem.k > 0 && launcher_reads_in_place(job, kernel, owner);
    maps->tensors[owner].in_place = in_place;
    const long long extent = extents[launcher_side(&tensors[owner])];
    const long long own_bytes = in_place ? k_bytes : 0;
    for (int j = owner; j != LAUNCHER_NO_TENSOR; j = job->matrices[j].next)
      maps->tensors[j].prefetch =
          tensors[j].packed
              ? launcher_prefetch_slabs(job, &job->matrices[j], extent, own_bytes)
              : launcher_prefetch_area(&tensors[j], &job->matrices[j], extent, own_bytes);
  }
}

#endif
