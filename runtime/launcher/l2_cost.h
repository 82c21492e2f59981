// How long the L2 is likely to take to feed a persistent kernel one k-tile, in an SM's cycles.
#ifndef LAUNCHER_L2_COST_H
#define LAUNCHER_L2_COST_H

#include "rasterization.h"

// What a kernel loads of one side's operands, for one k-tile.
typedef struct {
  double requests;      // to the L2, for all of M or all of N
  double mergeable;     // the share of those that can merge with another SM's
  double line_requests; // one reader's, for each line of the L2
  double partial_lines; // in one tile: lines that end inside their box, by what they cost
  double tile_bytes;    // of one tile, as far as it lies within the matrix
} LauncherSideTraffic;

// The share of pieces of `line_bytes` that cross a line of the L2. The less aligned their starts
// are, whose bits `starts` joins, the more do.
static inline double launcher_crossing_share(uint64_t starts, int line_bytes) {
  return 1 - (double)launcher_lowest_bit(starts | (uint64_t)line_bytes) * (1.0 / line_bytes);
}

// TMA takes a line that ends inside its box in pieces, and in more of them if it ends inside a
// sector. These are the requests that it makes beyond a whole line's.
static inline double launcher_partial_requests(long long length_bytes, int line_bytes) {
  return (length_bytes & (line_bytes - 1)) == 0      ? 0
         : length_bytes % LAUNCHER_SECTOR_BYTES == 0 ? launcher_costs.l2.partial_line
                                                     : launcher_costs.l2.partial_sector;
}

// Adds an operand that TMA loads, and the tensors that have its strides, to their side.
static inline void launcher_add_boxed(const LauncherJob *job, const LauncherKernel *kernel,
                                      int operand, LauncherSideTraffic *side) {
  enum { kMergedBytes = 64 }; // a request merges only if it is aligned to so many
  const LauncherL2Costs *costs = &launcher_costs.l2;
  const LauncherTensor *tensor = &job->operation->tensors[operand];
  const LauncherAccess *access = &kernel->tensors[operand];
  const LauncherMatrix *x = &job->matrices[operand];
  const bool along_m = launcher_side(tensor) == LAUNCHER_SIDE_M;
  const long long extent = along_m ? job->problem.m : job->problem.n;
  const double tile_extent =
      (double)launcher_min(extent, along_m ? kernel->tile_m : kernel->tile_n);
  const int line_bytes = access->box.line_bytes;

  const bool repacked = job->problem.k > 0 && !launcher_reads_in_place(job, kernel, operand);
  const long long pitch_bytes =
      repacked ? launcher_repack_pitch_bytes(job, kernel, operand) : launcher_bytes(x, x->ld);
  const uint64_t starts = (repacked ? 0 : x->address_bits) | (uint64_t)pitch_bytes;
  const double crossing = launcher_crossing_share(starts, line_bytes);

  // Each of the matrix's lines ends in the last of its boxes.
  const int bits = launcher_loaded_bits(x, access);
  const long long length_bytes = launcher_loaded_length(x, access) * bits / LAUNCHER_BYTE_BITS;
  const double last_share =
      1 / (double)launcher_max(launcher_divide_up(length_bytes, line_bytes), 1);
  const double partial = launcher_partial_requests(length_bytes, line_bytes);
  const double pieces = 1 + costs->misaligned * crossing + partial * last_share;

  // This is for one row of A's tile, or one column of B's.
  const double bytes = (double)x->matrix_count * kernel->tile_k * launcher_loaded_parts(access) *
                       bits / LAUNCHER_BYTE_BITS;
  side->requests += bytes / LAUNCHER_L2_LINE_BYTES * (double)extent *
                    (pieces + costs->narrow * ((double)LAUNCHER_L2_LINE_BYTES / line_bytes - 1));
  side->mergeable =
      (1 - launcher_crossing_share(starts, kMergedBytes)) * (partial > 0 ? 1 - last_share : 1);
  side->line_requests =
      pieces * (x->ld == 0 ? 1 : launcher_larger(1, LAUNCHER_L2_LINE_BYTES / (double)pitch_bytes));
  side->partial_lines += partial * (launcher_loads_k_major(tensor, access)
                                        ? tile_extent * bytes / line_bytes * last_share
                                        : kernel->tile_k);
  side->tile_bytes += bytes * tile_extent;
}

// The same for packed weights and for gathered rows, which are taken to be whole lines of the L2.
static inline void launcher_add_unboxed(const LauncherJob *job, const LauncherKernel *kernel,
                                        int operand, LauncherSideTraffic *side) {
  const bool along_m = launcher_side(&job->operation->tensors[operand]) == LAUNCHER_SIDE_M;
  const long long extent = along_m ? job->problem.m : job->problem.n;
  const int tile_extent = along_m ? kernel->tile_m : kernel->tile_n;
  const double bytes = (double)job->matrices[operand].matrix_count * kernel->tile_k *
                       launcher_operand_bytes(job, operand);
  *side = (LauncherSideTraffic){.requests = bytes / LAUNCHER_L2_LINE_BYTES * (double)extent,
                                .mergeable = 1,
                                .line_requests = 1,
                                .tile_bytes = bytes * (double)launcher_min(extent, tile_extent)};
}

// One block's part in loading one operand's k-tile.
typedef struct {
  double requests;                 // its own, without what other blocks multicast to it
  double mergeable, line_requests; // as in LauncherSideTraffic
} LauncherOperandLoad;

// What the L2's time depends on, but for the splits and the number of blocks at work.
typedef struct {
  LauncherOperandLoad a, b;    // in the kernel's terms
  LauncherTileRectangle tiles; // of one batch
  double band_rows;
  double k_tiles_in_flight;
  double in_step; // from 1 for a short launch, down to 0
} LauncherL2Load;

typedef struct {
  double all;       // for every request
  double same_line; // for those of the most requested line, which it serves one after the other
} LauncherL2Cycles;

static inline double launcher_by_cluster(LauncherByCluster weight,
                                         const LauncherPartition *partition) {
  return partition->worker_blocks > 1 ? weight.multicast : weight.alone;
}

// How many of a GPC's workers read the same tile of B, as `rows`, and of A, as `columns`. A launch
// in clusters deals those to the GPCs in turn, so that a GPC has tiles from all over the wave.
static inline LauncherTileRectangle launcher_gpc_readers(const LauncherL2Load *load,
                                                         const LauncherDevice *device,
                                                         const LauncherPartition *partition,
                                                         double wave_tiles) {
  const double gpc_share = (double)LAUNCHER_GPC_SMS / device->sm_count;
  if (partition->worker_blocks * partition->cluster_splits == 1)
    return launcher_covered_tiles(load->tiles, load->band_rows, wave_tiles * gpc_share);
  const LauncherTileRectangle wave =
      launcher_covered_tiles(load->tiles, load->band_rows, wave_tiles);
  const double chance = launcher_costs.l2.dealt_merging * gpc_share;
  return (LauncherTileRectangle){.rows = 1 + chance * (wave.rows - 1),
                                 .columns = 1 + chance * (wave.columns - 1)};
}

// The share of an operand's requests that are left, once those of a GPC's readers have merged.
static inline double launcher_unmerged_share(const LauncherOperandLoad *operand, double merging,
                                             double readers) {
  return 1 - operand->mergeable + operand->mergeable / (1 + merging * (readers - 1));
}

// While `blocks` are at work, on whole tiles or on splits.
static inline LauncherL2Cycles launcher_l2_cycles(const LauncherL2Load *load,
                                                  const LauncherDevice *device,
                                                  const LauncherPartition *partition,
                                                  long long blocks, bool split) {
  const LauncherL2Costs *costs = &launcher_costs.l2;
  const double tiles =
      (double)blocks / (partition->worker_blocks * (split ? partition->variant.splits : 1));
  const LauncherTileRectangle wave = launcher_covered_tiles(load->tiles, load->band_rows, tiles);
  const LauncherTileRectangle gpc = launcher_gpc_readers(load, device, partition, tiles);
  const double b_merging =
      (long long)load->tiles.rows % 2 == 0 ? costs->b_merging : costs->odd_b_merging;
  const double a = launcher_unmerged_share(&load->a, load->in_step * costs->a_merging, gpc.columns);
  const double b = launcher_unmerged_share(&load->b, load->in_step * b_merging, gpc.rows);

  const double requests = (a * load->a.requests + b * load->b.requests) * (double)blocks;
  const double request_cycles =
      launcher_by_cluster(costs->request_cycles, partition) * (split ? costs->split_requests : 1);
  const double line_requests = launcher_larger(a * load->a.line_requests * wave.columns,
                                               b * load->b.line_requests * wave.rows);
  const double overlap = 1 + costs->same_line_overlap * (load->k_tiles_in_flight - 1);
  return (LauncherL2Cycles){.all = requests * request_cycles / device->sm_count,
                            .same_line = line_requests * costs->same_line_cycles / overlap};
}

#endif
