// What a sliced kernel's loads and stores ask of the caches, counted from how its threads lie over
// the problem.
#ifndef LAUNCHER_SLICED_TRAFFIC_H
#define LAUNCHER_SLICED_TRAFFIC_H

#include "slices.h"

enum { LAUNCHER_WARP_LANES = 32 };

// How a block's threads go through its part of K.
typedef struct {
  bool vectors, lanes_slice;
  double extent_k, tile_k, run_k;
  double slices, block_tiles;
  LauncherSide band_side; // the tiles' numbers first run along this side, for `band` tiles
  double band, tiles[LAUNCHER_SIDES], batches;
} LauncherSlicing;

// How far some neighbouring threads reach, on average: in tiles, in batches and in slices.
typedef struct {
  double tiles[LAUNCHER_SIDES], batches, slices;
} LauncherReach;

static inline LauncherReach launcher_reach(const LauncherSlicing *slicing, double threads) {
  const LauncherSide first = slicing->band_side;
  const LauncherSide second = launcher_other_side(first);
  LauncherReach reach;
  reach.slices = slicing->lanes_slice ? launcher_smaller(slicing->slices, threads)
                                      : launcher_larger(1, threads / slicing->block_tiles);
  const double count = threads / reach.slices;
  reach.tiles[second] =
      launcher_smaller(launcher_larger(count / slicing->band, 1), slicing->tiles[second]);
  reach.tiles[first] = launcher_smaller(count / reach.tiles[second], slicing->tiles[first]);
  reach.batches =
      launcher_smaller(count / (reach.tiles[first] * reach.tiles[second]), slicing->batches);
  return reach;
}

// The L1 takes a warp's accesses in so many passes, each of which moves at most one line's worth.
static inline double launcher_passes(double access_bytes) {
  return launcher_larger(1, access_bytes * LAUNCHER_WARP_LANES / LAUNCHER_L2_LINE_BYTES);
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

// What the operands and D ask of the memory system.
typedef struct {
  double loads, l1_passes, l1_lines;   // of a warp, for one k-tile
  double l2_sectors, l2_lines;         // of a block, for all of its K
  double stored_sectors, stored_lines; // of a warp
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

  // One pass of one load. Those that lie outside the matrix are issued, but go no further.
  const double passes = launcher_passes(per_load * launcher_element_bytes(x));
  const LauncherReach pass = launcher_reach(slicing, LAUNCHER_WARP_LANES / passes);
  const double slices = launcher_smaller(pass.slices, slicing->extent_k);
  const LauncherPatch load = {.piece_elements =
                                  k_major ? slices * slicing->run_k : pass.tiles[side] * extent,
                              .lines = k_major ? pass.tiles[side] : slices,
                              .line_step = k_major ? extent : slicing->run_k,
                              .batches = pass.batches};
  const double wanted = loads * passes * launcher_smaller(1, size / extent) *
                        launcher_smaller(1, slicing->extent_k / (slices * slicing->tile_k));
  traffic->l1_passes += wanted;
  traffic->l1_lines += wanted * launcher_touched(x, load, LAUNCHER_L2_LINE_BYTES);

  const LauncherReach block = launcher_reach(slicing, LAUNCHER_MOST_SLICES);
  const double spanned = launcher_smaller(block.tiles[side] * extent, size);
  const LauncherPatch all = {.piece_elements = k_major ? slicing->extent_k : spanned,
                             .lines = k_major ? spanned : slicing->extent_k,
                             .line_step = 1,
                             .batches = block.batches};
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
  const double store_bytes = vectors ? vector_bytes : launcher_element_bytes(d);
  const double passes = launcher_passes(store_bytes);
  const double stores = (double)(launcher_min(lines, d->lines) * launcher_min(length, d->length)) *
                        launcher_element_bytes(d) / store_bytes;
  const LauncherReach warp = launcher_reach(slicing, LAUNCHER_WARP_LANES);
  const LauncherReach pass = launcher_reach(slicing, LAUNCHER_WARP_LANES / passes);
  const LauncherPatch store = {.piece_elements = pass.tiles[along] * length,
                               .lines = pass.tiles[across],
                               .line_step = lines,
                               .batches = pass.batches};
  const double stored = stores * passes * pass.slices / warp.slices; // only slice 0 stores
  traffic->stored_sectors = stored * launcher_touched(d, store, LAUNCHER_SECTOR_BYTES);
  traffic->stored_lines = stored * launcher_touched(d, store, LAUNCHER_L2_LINE_BYTES);
}

static inline LauncherSlicing launcher_slicing(const LauncherJob *job, const LauncherKernel *kernel,
                                               const LauncherPartition *partition) {
  const bool vectors = launcher_loads_vectors(job, kernel);
  return (LauncherSlicing){.vectors = vectors,
                           .lanes_slice = launcher_lanes_slice(job, &partition->fit),
                           .extent_k = partition->split_count > 0
                                           ? (double)partition->k_tiles_per_split * kernel->tile_k
                                           : launcher_larger((double)job->problem.k, 1),
                           .tile_k = vectors ? kernel->tile_k : kernel->single_tile_k,
                           .run_k = vectors ? kernel->run_k : 1,
                           .slices = partition->variant.slices,
                           .block_tiles = partition->block_tiles,
                           .band_side = launcher_first_side(kernel),
                           .band = (double)launcher_sliced_band(job, kernel, partition),
                           .tiles = {[LAUNCHER_SIDE_M] = (double)partition->down,
                                     [LAUNCHER_SIDE_N] = (double)partition->across},
                           .batches = (double)job->problem.batch};
}

static inline LauncherSlicedTraffic launcher_sliced_traffic(const LauncherJob *job,
                                                            const LauncherKernel *kernel,
                                                            const LauncherSlicing *slicing) {
  LauncherSlicedTraffic traffic = {0};
  for (int i = 0; i < job->operand_count; ++i)
    launcher_add_sliced_operand(job, kernel, slicing, job->operands[i], &traffic);
  launcher_add_sliced_store(job, kernel, slicing, &traffic);
  return traffic;
}

#endif
