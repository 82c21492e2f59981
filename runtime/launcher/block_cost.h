// How long a kernel with a block for each tile is likely to take, in an SM's cycles.
// The limits are the busiest SM's arithmetic, latency, the L2 and device memory, and cost_weights.h
// has their weights.
#ifndef LAUNCHER_BLOCK_COST_H
#define LAUNCHER_BLOCK_COST_H

#include "cost.h"

// Null for the kernels that take another estimate. For 8 and 16 bits, only Hopper's have weights
// here, and those of the other architectures take the estimate of cost.h.
static inline const LauncherBlockCosts *launcher_block_costs(const LauncherJob *job,
                                                             const LauncherKernel *kernel) {
  enum { kSingleBits = 32, kHopper = 90 };
  const LauncherTensor *a = &job->operation->tensors[LAUNCHER_A];
  if (kernel->persistent || kernel->sliced)
    return NULL;
  if (a->element_bits < kSingleBits)
    return kernel->compute_capability == kHopper ? &launcher_costs.beside_wgmma : NULL;
  if (a->rounds_to_tf32)
    return &launcher_costs.tf32;
  return a->element_bits == kSingleBits ? &launcher_costs.f32 : &launcher_costs.f64;
}

// The L2's time for one block's k-tile.
static inline double launcher_block_l2_cycles(const LauncherJob *job, const LauncherKernel *kernel,
                                              const LauncherBlockCosts *costs) {
  double bytes = 0;
  for (int i = 0; i < job->operand_count; ++i) {
    const int operand = job->operands[i];
    const LauncherMatrix *x = &job->matrices[operand];
    const long long extent = launcher_side(&job->operation->tensors[operand]) == LAUNCHER_SIDE_M
                                 ? launcher_min(job->problem.m, kernel->tile_m)
                                 : launcher_min(job->problem.n, kernel->tile_n);
    // Narrow copies pass through the L1. Whole chunks do not, and so pay for each line of the L2
    // that a row crosses.
    const uint64_t starts = x->address_bits | (uint64_t)launcher_bytes(x, x->ld);
    const double crossing = launcher_crossing_share(starts, LAUNCHER_L2_LINE_BYTES);
    const double more = kernel->tensors[operand].align_bytes < LAUNCHER_CHUNK_BYTES
                            ? costs->narrow
                            : costs->misaligned * crossing;
    bytes += (double)extent * x->matrix_count * launcher_operand_bytes(job, operand) * (1 + more);
  }
  return costs->l2_byte_cycles * bytes * kernel->tile_k;
}

// What device memory delivers. It is slow to do so where each k-tile takes only a short piece from
// each of many lines, and slower still if those pieces start inside sectors.
static inline double launcher_block_read_bytes(const LauncherJob *job, const LauncherKernel *kernel,
                                               const LauncherBlockCosts *costs) {
  double bytes = job->epilogue_bytes;
  for (LauncherSide side = 0; side < LAUNCHER_SIDES; ++side) {
    const int operand = side == LAUNCHER_SIDE_M ? LAUNCHER_A : LAUNCHER_B;
    const LauncherMatrix *x = &job->matrices[operand];
    const int extent = launcher_is_k_major(&job->operation->tensors[operand]) ? kernel->tile_k
                       : side == LAUNCHER_SIDE_M                              ? kernel->tile_m
                                                                              : kernel->tile_n;
    const double pieces_per_line =
        extent < x->length
            ? LAUNCHER_L2_LINE_BYTES / (extent * launcher_operand_bytes(job, operand))
            : 0;
    bytes += job->operand_bytes[side] *
             (1 + pieces_per_line * (costs->short_piece + costs->partial_sector_read *
                                                              launcher_partial_sector_share(x)));
  }
  return bytes;
}

// What a block does before and after its k-tiles.
static inline double launcher_block_ends_cycles(const LauncherJob *job,
                                                const LauncherKernel *kernel,
                                                const LauncherBlockCosts *costs) {
  const Problem *p = &job->problem;
  const double element_bytes = launcher_element_bytes(&job->matrices[LAUNCHER_D]);
  const double stored_bytes = (double)launcher_min(p->m, kernel->tile_m) *
                              (double)launcher_min(p->n, kernel->tile_n) * element_bytes;
  const bool aligned = launcher_check_store_map(&job->matrices[LAUNCHER_D]) == LAUNCHER_OK;
  const double byte_cycles = costs->store_byte_cycles +
                             (kernel->stores_direct && !aligned ? costs->scatter_byte_cycles : 0);
  return costs->thread_cycles * kernel->threads + costs->tile * kernel->tile_cycles +
         byte_cycles * stored_bytes + kernel->epilogue_cycles;
}

// What repacking and adding up the splits take, in their own launches.
static inline double launcher_block_passes_cycles(const LauncherDevice *device,
                                                  const LauncherPartition *partition,
                                                  const LauncherBlockCosts *costs) {
  const double splits = (double)partition->split_count / (double)partition->cluster_tiles;
  const double reduce = costs->pass_cycles + costs->pass_split_cycles * splits +
                        costs->pass_byte_cycles * (double)partition->sums_bytes;
  return (partition->split_count > 0 ? reduce : 0) + launcher_repack_cycles(device, partition);
}

static inline double launcher_block_cycles(const LauncherJob *job, const LauncherKernel *kernel,
                                           const LauncherDevice *device,
                                           const LauncherPartition *partition) {
  enum { kThreadsToFillSm = 128 }; // a warp for each scheduler
  const LauncherBlockCosts *costs = launcher_block_costs(job, kernel);
  const bool split = partition->split_count > 0;
  const long long blocks = split ? partition->split_count : partition->cluster_tiles;
  const double k_tiles = split ? partition->k_tiles_per_split : (double)partition->fit.k_tiles;
  // Of the busiest SM: all its blocks, and those that it has at a time.
  const double own = (double)launcher_divide_up(blocks, device->sm_count);
  const double resident = (double)launcher_divide_up(
      launcher_min(blocks, partition->resident_workers), device->sm_count);
  const double waves = (double)launcher_divide_up(blocks, partition->resident_workers);

  const double ends = launcher_block_ends_cycles(job, kernel, costs);
  const double multiply = costs->arithmetic * kernel->k_tile_cycles *
                          launcher_larger(kThreadsToFillSm / (resident * kernel->threads), 1);
  const double latency = waves * (ends + k_tiles * costs->latency_cycles / (kernel->stages - 1));
  const double read_bytes = launcher_block_read_bytes(job, kernel, costs);
  const double written_bytes =
      job->d_bytes *
      (1 + costs->partial_sector_write * launcher_partial_sector_share(&job->matrices[LAUNCHER_D]));
  const double limits[] = {own * (ends + k_tiles * multiply), latency,
                           own * k_tiles * launcher_block_l2_cycles(job, kernel, costs),
                           (costs->memory_read * read_bytes + costs->memory_write * written_bytes) /
                               device->memory_bytes_per_cycle};
  return costs->start_cycles + costs->unhidden_latency * latency +
         launcher_soft_largest(limits, sizeof limits / sizeof *limits, costs->near_limits) +
         launcher_block_passes_cycles(device, partition, costs);
}

// No variant's estimate is below this: the start, and the arithmetic, spread evenly over the SMs.
static inline double launcher_least_block_cycles(const LauncherJob *job,
                                                 const LauncherKernel *kernel,
                                                 const LauncherDevice *device,
                                                 const LauncherFit *fit) {
  const LauncherBlockCosts *costs = launcher_block_costs(job, kernel);
  const double tiles = (double)fit->down * (double)fit->across * (double)job->problem.batch;
  return tiles == 0 ? 0
                    : costs->start_cycles + costs->arithmetic * kernel->k_tile_cycles * tiles *
                                                (double)fit->k_tiles / device->sm_count;
}

#endif
