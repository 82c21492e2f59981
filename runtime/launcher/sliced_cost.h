// How long a sliced kernel is likely to take, in an SM's cycles. The limits are issuing its
// instructions, the L1, the L2, device memory and latency, and cost_weights.h has their weights.
#ifndef LAUNCHER_SLICED_COST_H
#define LAUNCHER_SLICED_COST_H

#include "cost_weights.h"
#include "slices.h"

enum { LAUNCHER_WARP_LANES = 32, LAUNCHER_SECTOR_BYTES = 32 };

// How far some consecutive tiles reach, on average: along M and N in tiles, and in batches.
typedef struct {
  double tiles[LAUNCHER_SIDES], batches;
} LauncherReach;

// The tiles' numbers run down a band, then along it, then through the bands and the batches.
static inline LauncherReach launcher_reach(const LauncherJob *job, const LauncherKernel *kernel,
                                           const LauncherFit *fit, double count) {
  const double down = (double)(kernel->swapped ? fit->across : fit->down);
  const double across = (double)(kernel->swapped ? fit->down : fit->across);
  const double columns =
      launcher_smaller(launcher_larger(count / launcher_smaller(down, kernel->band), 1), across);
  const double rows = launcher_smaller(count / columns, down);
  return (LauncherReach){
      .tiles = {[LAUNCHER_SIDE_M] = kernel->swapped ? columns : rows,
                [LAUNCHER_SIDE_N] = kernel->swapped ? rows : columns},
      .batches = launcher_smaller(count / (rows * columns), (double)job->problem.batch)};
}

// Part of a tensor: in each of some batches, pieces of some lines that lie `line_step` apart.
typedef struct {
  double piece_elements, lines, line_step, batches;
} LauncherPatch;

// How many aligned units of memory a patch touches. Short lines and small batches share them.
static inline double launcher_touched(const LauncherMatrix *x, LauncherPatch patch,
                                      double unit_bytes) {
  const double per_element = launcher_element_bytes(x) / unit_bytes;
  const double length = launcher_smaller(patch.piece_elements, (double)x->length);
  double units = launcher_larger(length * per_element, 1);
  units +=
      (patch.lines - 1) * launcher_smaller(units, patch.line_step * (double)x->ld * per_element);
  return units + (patch.batches - 1) * launcher_smaller(units, (double)x->stride * per_element);
}

// How a block's threads go through its part of K.
typedef struct {
  bool vectors;
  double extent_k, tile_k, run_k;
  double lane_slices; // a warp's lanes that have the same tile
  LauncherReach warp, block;
} LauncherSlicing;

// What the operands and D ask of the memory system.
typedef struct {
  double loads, l1_lines;        // of a warp, for one k-tile
  double l2_sectors, l2_lines;   // of a block, for all of its K
  double stores, stored_sectors; // of a warp
} LauncherSlicedTraffic;

static inline int launcher_tile_extent(const LauncherKernel *kernel, LauncherSide side) {
  return side == LAUNCHER_SIDE_M ? kernel->tile_m : kernel->tile_n;
}

static inline void launcher_add_sliced_operand(const LauncherJob *job, const LauncherKernel *kernel,
                                               const LauncherSlicing *slicing, int operand,
                                               LauncherSlicedTraffic *traffic) {
  const LauncherTensor *tensor = &job->operation->tensors[operand];
  const LauncherMatrix *x = &job->matrices[operand];
  const LauncherSide side = launcher_side(tensor);
  const bool k_major = launcher_is_k_major(tensor);
  const double size = (double)(k_major ? x->lines : x->length);
  const double extent = launcher_tile_extent(kernel, side);
  const double per_load =
      slicing->vectors ? kernel->tensors[operand].vector_bytes / launcher_element_bytes(x) : 1;
  const double loads = x->matrix_count * extent * slicing->tile_k / per_load;
  traffic->loads += loads;

  // One load of a warp. Those that lie outside the matrix are issued, but go no further.
  const double tiles = slicing->warp.tiles[side];
  const double slices = launcher_smaller(slicing->lane_slices, slicing->extent_k);
  const LauncherPatch load = {.piece_elements = k_major ? slices * slicing->run_k : tiles * extent,
                              .lines = k_major ? tiles : slices,
                              .line_step = k_major ? extent : slicing->run_k,
                              .batches = slicing->warp.batches};
  const double wanted = launcher_smaller(1, size / extent) *
                        launcher_smaller(1, slicing->extent_k / (slices * slicing->tile_k));
  const double delivered =
      per_load * launcher_element_bytes(x) * LAUNCHER_WARP_LANES / LAUNCHER_L2_LINE_BYTES;
  traffic->l1_lines += loads * wanted *
                       launcher_larger(launcher_touched(x, load, LAUNCHER_L2_LINE_BYTES),
                                       launcher_costs.sliced.delivered * delivered);

  const double spanned = launcher_smaller(slicing->block.tiles[side] * extent, size);
  const LauncherPatch all = {.piece_elements = k_major ? slicing->extent_k : spanned,
                             .lines = k_major ? spanned : slicing->extent_k,
                             .line_step = 1,
                             .batches = slicing->block.batches};
  traffic->l2_sectors += x->matrix_count * launcher_touched(x, all, LAUNCHER_SECTOR_BYTES);
  traffic->l2_lines += x->matrix_count * launcher_touched(x, all, LAUNCHER_L2_LINE_BYTES);
}

static inline void launcher_add_sliced_store(const LauncherJob *job, const LauncherKernel *kernel,
                                             const LauncherSlicing *slicing,
                                             LauncherSlicedTraffic *traffic) {
  const LauncherMatrix *d = &job->matrices[LAUNCHER_D];
  const LauncherSide along =
      job->operation->tensors[LAUNCHER_D].row_major ? LAUNCHER_SIDE_N : LAUNCHER_SIDE_M;
  const LauncherSide across = launcher_other_side(along);
  const int length = launcher_tile_extent(kernel, along);
  const int lines = launcher_tile_extent(kernel, across);
  const int vector_bytes = kernel->tensors[LAUNCHER_D].vector_bytes;
  const bool vectors =
      launcher_is_aligned(d, vector_bytes) && d->length >= length && d->lines >= lines;
  traffic->stores = (double)(launcher_min(lines, d->lines) * launcher_min(length, d->length)) *
                    (vectors ? launcher_element_bytes(d) / vector_bytes : 1);
  const LauncherPatch store = {.piece_elements = slicing->warp.tiles[along] * length,
                               .lines = slicing->warp.tiles[across],
                               .line_step = lines,
                               .batches = slicing->warp.batches};
  traffic->stored_sectors = traffic->stores * launcher_touched(d, store, LAUNCHER_SECTOR_BYTES);
}

static inline LauncherSlicing launcher_slicing(const LauncherJob *job, const LauncherKernel *kernel,
                                               const LauncherPartition *partition) {
  const bool vectors = launcher_loads_vectors(job, kernel);
  const double lane_slices =
      launcher_lanes_slice(job, &partition->fit)
          ? launcher_smaller(partition->variant.slices, LAUNCHER_WARP_LANES)
          : launcher_larger(1, (double)LAUNCHER_WARP_LANES / partition->block_tiles);
  return (LauncherSlicing){
      .vectors = vectors,
      .extent_k = partition->split_count > 0 ? (double)partition->k_tiles_per_split * kernel->tile_k
                                             : launcher_larger((double)job->problem.k, 1),
      .tile_k = vectors ? kernel->tile_k : kernel->single_tile_k,
      .run_k = vectors ? kernel->run_k : 1,
      .lane_slices = lane_slices,
      .warp = launcher_reach(job, kernel, &partition->fit, LAUNCHER_WARP_LANES / lane_slices),
      .block = launcher_reach(job, kernel, &partition->fit, partition->block_tiles)};
}

// The largest of several limits, and more for each that comes near it.
static inline double launcher_blend_limits(const double *limits, size_t count) {
  double most = 0;
  double squares = 0;
  for (size_t i = 0; i < count; ++i) {
    most = launcher_larger(most, limits[i]);
    squares += limits[i] * limits[i];
  }
  return most + launcher_costs.sliced.near_limits * (squares / most - most);
}

static inline double launcher_sliced_cycles(const LauncherJob *job, const LauncherKernel *kernel,
                                            const LauncherDevice *device,
                                            const LauncherPartition *partition) {
  const LauncherSlicedCosts *costs = &launcher_costs.sliced;
  const LauncherSlicing slicing = launcher_slicing(job, kernel, partition);
  LauncherSlicedTraffic traffic = {0};
  for (int i = 0; i < job->operand_count; ++i)
    launcher_add_sliced_operand(job, kernel, &slicing, job->operands[i], &traffic);
  launcher_add_sliced_store(job, kernel, &slicing, &traffic);

  const int slices = partition->variant.slices;
  const bool split = partition->split_count > 0;
  const long long blocks = split ? partition->split_count : partition->cluster_tiles;
  const double per_sm = (double)launcher_divide_up(blocks, device->sm_count);
  const double waves = launcher_larger(1, (double)blocks / (double)partition->resident_workers);
  const double k_tiles =
      (double)launcher_divide_up((long long)slicing.extent_k, slices * (long long)slicing.tile_k);
  // A block has fewer warps at work if the problem has too few tiles for it.
  const double tiles = (double)(partition->fit.down * partition->fit.across * job->problem.batch);
  const double block_warps = (double)LAUNCHER_MOST_SLICES / LAUNCHER_WARP_LANES;
  const double team_warps = slices / slicing.lane_slices;
  const double warps =
      launcher_smaller(block_warps, team_warps * launcher_larger(1, tiles * slicing.lane_slices /
                                                                        LAUNCHER_WARP_LANES));

  // One warp's instructions.
  const double words =
      (double)kernel->tile_m * kernel->tile_n * job->operation->sum_bytes / sizeof(float);
  const double shuffles = words * __builtin_ctz((unsigned)slicing.lane_slices);
  const double k_tile =
      costs->arithmetic * kernel->k_tile_cycles / block_warps * slicing.tile_k / kernel->tile_k +
      costs->load_cycles * traffic.loads;
  const double finish = (costs->finish_cycles + costs->word_cycles * words +
                         kernel->epilogue_cycles * costs->epilogue) /
                        team_warps;
  const double issue =
      costs->warp_cycles + costs->shuffle_cycles * shuffles + k_tiles * k_tile + finish;
  const double l1 = costs->l1_line_cycles * k_tiles * traffic.l1_lines;

  const double all_stores =
      (double)partition->cluster_tiles * warps / team_warps * traffic.stored_sectors;
  const double l2 =
      costs->l2_sector_cycles * traffic.l2_sectors + costs->l2_line_cycles * traffic.l2_lines;
  const double bytes = job->operand_bytes[LAUNCHER_SIDE_M] + job->operand_bytes[LAUNCHER_SIDE_N] +
                       job->epilogue_bytes + costs->memory_write * job->d_bytes;
  const double latency =
      costs->block_latency_cycles + costs->lone_issue * issue +
      k_tiles * costs->load_latency_cycles + costs->lone_l1 * l1 +
      (team_warps - 1) * (costs->warp_sum_cycles + costs->warp_word_cycles * words);
  const double limits[] = {
      per_sm * warps * issue, per_sm * warps * l1,
      (costs->lone_l2 * per_sm + (1 - costs->lone_l2) * (double)blocks / device->sm_count) * l2 +
          costs->stored_sector_cycles * all_stores /
              launcher_smaller((double)blocks, device->sm_count),
      costs->memory_read * bytes / device->memory_bytes_per_cycle, waves * latency};
  double cycles =
      costs->start_cycles + launcher_blend_limits(limits, sizeof limits / sizeof *limits);
  if (split)
    cycles +=
        costs->pass_cycles + costs->pass_word_cycles * words +
        costs->pass_load_cycles * (double)launcher_divide_up(partition->variant.splits, slices) +
        costs->pass_byte_cycles * (double)partition->sums_bytes;
  return cycles;
}

// No variant's estimate is below this: the start, and the arithmetic if every thread has its share.
static inline double launcher_least_sliced_cycles(const LauncherJob *job,
                                                  const LauncherKernel *kernel,
                                                  const LauncherDevice *device,
                                                  const LauncherFit *fit) {
  const double tiles = (double)fit->down * (double)fit->across * (double)job->problem.batch;
  const double k_tiles = tiles * (double)job->problem.k / kernel->tile_k;
  return tiles == 0 ? 0
                    : launcher_costs.sliced.start_cycles +
                          launcher_costs.sliced.arithmetic * kernel->k_tile_cycles * k_tiles /
                              LAUNCHER_MOST_SLICES / device->sm_count;
}

#endif
