// Everything that is decided about one kernel. The templates spell it out.
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include "config/config.h"
#include "hw/arch.h"
#include "launcher/descriptor.h"
#include "plan/backend.h"
#include "plan/region.h"

enum { kMaxStreams = kMaxOperands };

// Which of its warp's rows (on A's side) or columns (on B's) a thread has accumulators for.
typedef struct {
  int count;
  int vector_elements; // how many of them are adjacent
  int period;          // after this many of the warp's rows or columns, the pattern repeats
} Ownership;

// How D passes through shared memory with STAGING_OWN_BUFFERS. The warps of a store group put one
// subtile together: 16 rows from each, by the epilogue's `subtile_columns`.
typedef struct {
  int group_warps, group_buffers;
  int deferred_subtiles; // these wait in registers until the next tile's products are under way
  bool stmatrix;
  bool packs_bytes; // deferred 8-bit results are packed, four to a register
  bool plain_path;  // a call with no C and an aligned D has a copy of the store to itself
  // It waits for a free buffer before the epilogue starts to fetch, since the hardware counts
  // cp.async with TMA's stores, and a later wait would be for both.
  bool waits_early;
} SubtileStore;

// The same with STAGING_IN_STAGES. A warp's subtile is a few whole lines of its part of D.
typedef struct {
  int lines, line_elements, pitch_bytes;
  int vector_elements; // what a lane sends to an aligned D at a time
} StagedStore;

// When and how a fused epilogue gets its inputs.
typedef struct {
  bool early;      // it is set up before the main loop, and holds its vectors in registers
  bool prefetches; // it asks the L2 for its vectors before the main loop, and loads them after
  bool buffered;   // its matrices pass through REGION_EPILOGUE_BUFFERS
  bool fetches;    // cp.async brings each subtile of its inputs while the one before is computed
  bool ldmatrix;   // those of 16 bits leave their buffers by ldmatrix
  int subtile_columns;                   // for a warpgroup, which finishes 16 rows a warp at a time
  int buffer_offsets_bytes[kMaxTensors]; // of each matrix, within a warp's buffer
} EpiloguePlan;

struct Plan {
  const Operation *operation;
  // What the kernel multiplies: the operation's matrices or, if swapped, the transposes of B, A and
  // D. An operand that is always repacked has the type and the layout of its copy, and a narrow one
  // the type that it is dequantized to. `resolved` is in the operation's terms, and everything else
  // here is in the product's.
  Operation product;
  bool swapped;
  const Arch *arch;
  const Backend *backend;
  KernelRequest resolved; // every key that applies, with its given or derived value

  Shape tile, warp;
  Shape instruction; // what one warp or warpgroup multiplies at a time; for SIMT, one thread
  int step_k;        // how much of K one set of fragments holds
  int run_k;         // adjacent positions of K that a sliced thread takes, where it loads vectors
  int cluster_m, cluster_n, stages, align;
  bool auto_cluster;     // each call chooses its shape; cluster_m and cluster_n are then 1
  bool declares_cluster; // every launch has the same cluster, so the kernel can state it
  Loader best_loader;    // what the streams use if all of them can
  Mainloop mainloop;
  bool rolls_steps; // the steps of a k-tile are a loop, rather than unrolled
  int index_bits;   // of a row, column or batch; offsets in memory always have 64
  Residue residue;
  Store store;
  bool promotes;       // it moves the instruction's sums into true f32 as it goes
  bool column_passes;  // a second B takes instructions of its own, not half of each
  bool clears;         // it zeroes its accumulators for each tile, rather than overwriting them
  bool ping_pong;      // two consumers take turns, each with a tile of its own
  bool repacks;        // it copies operands that it cannot read in place into the workspace
  bool in_parts;       // it multiplies copies that hold a high and a low tf32 part of each element
  bool a_in_registers; // consumers load A's fragments, since wgmma cannot read its stages
  int held_k;          // how much of K those registers hold at a time
  bool scales_sums;    // it applies a group's scale to that group's sums, and not to each weight
  LauncherSplit split;
  int least_splits, most_splits; // the range that a call may choose from

  int threads, mma_threads;
  int accumulators, registers; // of a multiplying thread; the registers are its limit
  int needed_registers;        // an estimate
  int producer_registers;      // 0 unless the producer hands registers to the consumers
  int blocks_per_sm;           // what the register allocation must leave room for
  Ownership ownership[SIDE_COUNT];

  // In the order of the product's table, so streams[SIDE_A] and streams[SIDE_B] are A and B. A
  // later stream is laid out and multiplied as the first on its side is.
  Stream streams[kMaxStreams];
  int stream_count;
  Region regions[REGION_COUNT];
  int shared_bytes;

  SubtileStore subtile_store;
  StagedStore staged_store;
  EpiloguePlan epilogue;

  int band; // how many rows of tiles, or of clusters, the rasterization walks together
  int k_tile_cycles, tile_cycles, epilogue_cycles;
};

// Loops over a plan's streams, to read them or to change them.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared here.
#define FOR_EACH_STREAM(name, plan)                                                                \
  for (const Stream *name = (plan)->streams; name < (plan)->streams + (plan)->stream_count; ++name)
#define FOR_EACH_MUTABLE_STREAM(name, plan)                                                        \
  for (Stream *name = (plan)->streams; name < (plan)->streams + (plan)->stream_count; ++name)
// NOLINTEND(bugprone-macro-parentheses)

// How many streams one side of the product has.
int plan_side_streams(const Plan *plan, Side side);
// Whether every call must repack an operand, however it is aligned.
bool plan_always_repacks(const Plan *plan);
// The name of its main loop's template.
const char *plan_mainloop(const Plan *plan);

static inline const BackendTraits *plan_traits(const Plan *plan) { return &plan->backend->traits; }
static inline const char *plan_keyword(const Plan *plan, KernelKey key) {
  return kKernelKeys[key].keywords->words[plan->resolved.settings[key].part[0]];
}

// The size of the matrix instruction's elements, which `align` also counts in.
static inline int plan_input_bytes(const Plan *plan) { return type_bytes(plan->product.a.type); }
static inline int plan_output_bytes(const Plan *plan) { return type_bytes(plan->product.d.type); }
static inline int plan_stage_bytes(const Plan *plan) {
  return plan->regions[REGION_STAGES].item_bytes;
}

// The elements of D that a thread computes. A gated operation has two accumulators for each.
static inline int plan_outputs(const Plan *plan) {
  return plan->accumulators / operation_products(&plan->product);
}
static inline int plan_accumulator_words(const Plan *plan) {
  return plan->accumulators * kTypes[plan->product.accumulator].bits / 32;
}
// The side of the product that D's lines run along.
static inline Side plan_line_side(const Plan *plan) {
  return plan->product.d.row_major ? SIDE_B : SIDE_A;
}
// The rows, or the columns, that all of a side's streams have in a stage.
static inline int plan_loaded_extent(const Plan *plan, Side side) {
  return side_extent(plan->tile, side) * plan_side_streams(plan, side);
}
// The elements that a stage has along K. A copy has a step's high parts, and then its low parts.
static inline int plan_loaded_k(const Plan *plan) {
  return plan->tile.k * (plan->in_parts ? kTf32x3Parts : 1);
}
static inline bool plan_is_scaled(const Plan *plan) { return operation_is_scaled(&plan->product); }
static inline bool plan_is_narrow(const Plan *plan) { return operation_is_narrow(&plan->product); }
static inline bool plan_is_packed(const Plan *plan) { return operation_is_packed(&plan->product); }
// Whether a stream is that of activations which each call puts into the order of the weights.
static inline bool plan_reorders(const Plan *plan, const Stream *stream) {
  return operation_reorders(&plan->product) && !stream->packed;
}
static inline bool plan_scales_d(const Plan *plan) { return operation_scales_d(&plan->product); }
static inline bool plan_is_sliced(const Plan *plan) { return plan->mainloop == MAINLOOP_SLICED; }
// How many warps share each part of D. Each multiplies one slice of every k-tile.
static inline int plan_warp_slices(const Plan *plan) { return plan->tile.k / plan->warp.k; }
// The steps in which a warp multiplies its slice of a k-tile.
static inline int plan_warp_steps(const Plan *plan) { return plan->warp.k / plan->step_k; }
// The threads that hold one tile's results.
static inline int plan_tile_threads(const Plan *plan) {
  if (plan_is_sliced(plan))
    return 1;
  return plan->ping_pong ? kWarpgroupThreads : plan->mma_threads / plan_warp_slices(plan);
}
static inline int plan_mma_warps(const Plan *plan) { return plan->mma_threads / kWarpThreads; }

static inline bool plan_multicasts(const Plan *plan) {
  return plan->auto_cluster || plan->cluster_m * plan->cluster_n > 1;
}
static inline bool plan_is_warp_specialized(const Plan *plan) {
  return plan->mainloop == MAINLOOP_WARP_SPECIALIZED;
}
static inline bool plan_is_grouped(const Plan *plan) {
  return operation_is_grouped(&plan->product);
}
// Whether only arrays on the device say which rows of a tile are stored, or where.
static inline bool plan_bounds_stores(const Plan *plan) {
  return operation_groups_rows(&plan->product) || plan->product.routing.scatters;
}
// Whether the warps beside the producer fill a part of each stage: scales, or gathered rows.
static inline bool plan_has_helpers(const Plan *plan) {
  return plan_is_warp_specialized(plan) && (plan_is_scaled(plan) || plan->product.routing.gathers);
}
// Whether a block has several tiles, whose places it finds through the schedule's divisors.
static inline bool plan_has_many_tiles(const Plan *plan) {
  return plan_traits(plan)->persistent || plan_is_sliced(plan);
}
static inline bool plan_has_dependent_launch(const Plan *plan) {
  return plan->arch->compute_capability >= kArchs[ARCH_SM90A].compute_capability;
}
// Whether it may start before the stream's previous kernel has ended.
static inline bool plan_launches_early(const Plan *plan) {
  return plan_traits(plan)->dependent_launch && plan_has_dependent_launch(plan);
}
// Whether the launch that adds up its splits may start before the multiplying one has ended.
static inline bool plan_reduces_early(const Plan *plan) {
  return plan->split >= LAUNCHER_SPLIT_WORKSPACE && plan_has_dependent_launch(plan);
}
// The same for the launch that completes its reduced outputs.
static inline bool plan_joins_early(const Plan *plan) {
  return operation_reduces(&plan->product) && plan_has_dependent_launch(plan);
}
// Whether a warp beside the producer loads a constant B before the previous kernel has ended. With
// groups, that kernel may still be deciding which B, and with gathering the warp has other work.
static inline bool plan_loads_early(const Plan *plan) {
  return plan_is_warp_specialized(plan) && plan->operation->b.constant && !plan_is_grouped(plan) &&
         !plan->product.routing.gathers && plan->threads > plan->mma_threads + kWarpThreads;
}
// Whether a block can get more or less than one whole tile, so that the launcher sends a schedule.
static inline bool plan_is_scheduled(const Plan *plan) {
  return plan_has_many_tiles(plan) || plan->split != LAUNCHER_SPLIT_NONE || plan_is_grouped(plan);
}
// Whether D passes through shared memory in this way.
static inline bool plan_stages_d(const Plan *plan, Staging staging) {
  return plan->store != STORE_DIRECT && plan_traits(plan)->staging == staging;
}
static inline bool plan_stores_by_tma(const Plan *plan) {
  return plan->store == STORE_TMA || plan->store == STORE_AUTO;
}
static inline bool plan_stores_by_threads(const Plan *plan) {
  return plan->store == STORE_STAGED || plan->store == STORE_AUTO;
}

#endif
