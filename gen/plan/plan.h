// Everything that is decided about one kernel. Templates spell a plan out and decide nothing.
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include "config/config.h"
#include "hw/arch.h"
#include "launcher/descriptor.h"
#include "plan/thread_map.h"

typedef struct {
  int m, n, k;
} Shape;

typedef struct {
  int row, column;
} TileCoord;

// A position in an operand's tile: along M for A or N for B, and along K.
typedef struct {
  int mn, k;
} OperandCoord;

// How an operand's tile lies in a stage: in `panels` side by side, each of `lines` lines.
typedef struct {
  bool k_major;   // whether lines run along K
  int interleave; // in a line along M or N, this many positions of K lie together
  int element_bytes;
  int panels, lines, line_bytes;
  int panel_lines;   // from one panel to the next: more than `lines` where a twin's lie between
  int swizzle_bytes; // the chunks that a swizzle permutes within a line; 0 if lines are padded
} StageLayout;

// How a block's threads copy an operand's tile into a stage.
typedef struct {
  ThreadMap load, store; // the same, unless the copy transposes
  int load_elements;     // in one instruction
  OperandCoord piece;    // the part of an access that one instruction writes
} ThreadCopy;

// How TMA copies it, and wgmma finds it.
typedef struct {
  int box_lines;
  uint64_t descriptor; // without the address
} TmaCopy;

// A multiplying thread's share of its warp's M or N.
typedef struct {
  int owned, run;        // rows or columns of accumulators, and how many of them are adjacent
  int period;            // after this many of the warp's rows or columns, the pattern repeats
  int loads, load_bytes; // from a stage, for each step
  bool ldmatrix;
} Fragments;

typedef struct {
  bool k_major;            // in global memory
  int extent, warp_extent; // along M for A, N for B
  int offset_bytes, bytes; // within a stage, and with its twin
  // The B of a gated operation is two matrices. The second, its twin, is laid out as the first is.
  int matrices, twin_offset_bytes;
  StageLayout layout;
  ThreadCopy copy;
  TmaCopy tma;
  Fragments fragments;
} OperandPlan;

// How wgmma's D passes through shared memory. All zero for a direct store.
typedef struct {
  int team_warps, columns; // a panel is 16 rows for each warp of its team
  int buffers;             // for each team
  int offset_bytes, bytes;
  int held; // of a tile's panels, how many wait in registers until the next tile is under way
  bool stmatrix;
} PanelStore;

// How the other back ends' D does: each warp has a buffer, where the stages were, for one slice of
// its lines.
typedef struct {
  int lines, places, pitch_bytes;
  int vector_elements; // what a lane sends to an aligned D at a time
} SliceStore;

// How wgmma's epilogue moves the matrices other than D: each warp has a buffer for one patch, 16
// rows by `columns`, of each.
typedef struct {
  int columns;
  int offset_bytes, warp_bytes;
} PatchBuffers;

// How tiles reach shared memory. It decides the stream and the main loop.
typedef enum { LOADER_REGISTERS, LOADER_CP_ASYNC, LOADER_TMA, LOADER_COUNT } Loader;

typedef struct Plan Plan;
typedef struct Planner Planner;

// A back end is a row of this table: its matrix instruction's template, and its rules.
typedef struct {
  const char *mma;  // the template's name
  const char *unit; // what `warp` describes
  Loader loader;    // cp.async gives way to registers where it cannot serve
  bool tensor_cores;
  // Refuses unless the back end can serve the request's types, layouts and alignment.
  bool (*allows)(Planner *planner);
  // Fills in the rest of a plan whose tile is set, or refuses.
  bool (*plan)(Planner *planner);
  // Where in the tile one of a multiplying thread's outputs lies.
  TileCoord (*accumulator)(const Plan *plan, int thread, int index);
  // Tried in order when `tile` is left out. K counts steps here.
  Shape default_tiles[4];
  int (*step_k)(const Operation *operation);

  // Only where warps load their own fragments, for plan_block.
  const char *warp_rule; // what a warp's shape must be a multiple of
  // Sets the operands' fragments from their warp extents, unless those break the rule.
  bool (*arrange_warp)(Plan *plan);
  // Where one of a lane's loads for the first step starts, from its warp's corner.
  OperandCoord (*fragment)(const Plan *plan, int operand, int lane, int load);
} Backend;

extern const Backend kSimtBackend, kVoltaBackend, kMmaSyncBackend, kWgmmaBackend;

struct Plan {
  const Operation *operation;
  // What the kernel multiplies: the operation's matrices or, if swapped, the transposes of B, A and
  // D. `resolved` is in the operation's terms, and all else here in the product's.
  Operation product;
  bool swapped;
  const Arch *arch;
  const Backend *backend;
  KernelRequest resolved; // every key that applies, with its given or derived value

  Shape tile, warp;
  Shape instruction; // what one warp or warpgroup multiplies at a time; for SIMT, one thread
  int step_k;        // how much of K one set of fragments holds
  int cluster_m, cluster_n, stages, align;
  bool auto_cluster; // each call chooses its shape; cluster_m and cluster_n are then 1
  Loader loader;
  Residue residue;
  Store store;
  bool promotes; // it moves the tensor cores' short sums into true f32 as it goes
  bool clears; // it zeroes its accumulators for each tile, where the first products could overwrite
               // them
  bool ping_pong; // two consumers take turns, each with a tile of its own
  bool repacks;   // it copies operands that are less aligned than `align` into the workspace
  LauncherSplit split;
  int least_splits, most_splits; // the range that a call may choose from

  int threads, mma_threads;
  int accumulators, registers; // of a multiplying thread; the registers are its limit
  int needed_registers;        // an estimate
  int producer_registers;      // 0 unless the producer hands registers to the consumers
  int blocks_per_sm;           // what the register allocation must leave room for

  OperandPlan operands[2];
  PanelStore panel;
  SliceStore slice;
  PatchBuffers patch;
  int stage_bytes, barriers_offset_bytes, barriers, shared_bytes;

  int band; // rows of tiles, or of clusters, that the tile order walks together
  int step_cycles, tile_cycles, epilogue_cycles;
};

typedef struct {
  KernelKey key; // the one that is most to blame
  char message[320];
} Reason;

typedef struct {
  Reason cause;
  // With no `mma` given, why the back end above the chosen one could not serve, whether or not the
  // chosen one is legal. Empty where the architecture and types have none faster.
  Reason fallback;
  MmaId mma; // the chosen one
} Refusal;

// Derives what the request leaves out. Never changes what it gives. Allocates nothing.
bool plan_kernel(const Operation *operation, const KernelRequest *request, Plan *plan,
                 Refusal *refusal);
// The back end that a request with no `mma` gets.
MmaId plan_derive_mma(const Operation *operation, const KernelRequest *request, Refusal *refusal);

int plan_step_k(const Operation *operation, MmaId mma);
// The name of its template.
const char *plan_mainloop(const Plan *plan);

static inline int plan_input_bytes(const Plan *plan) { return type_bytes(plan->product.a.type); }
static inline int plan_output_bytes(const Plan *plan) { return type_bytes(plan->product.d.type); }
// SIMT widens floats on their way into a stage, so that its loop need not.
static inline TypeId plan_stage_type(const Plan *plan) {
  const Operation *op = &plan->product;
  return plan->backend->tensor_cores || type_is_integer(op->a.type) ? op->a.type : op->accumulator;
}
// The elements of D that a thread computes. A gated operation has two accumulators for each.
static inline int plan_outputs(const Plan *plan) {
  return plan->accumulators / operation_products(&plan->product);
}
static inline int plan_accumulator_words(const Plan *plan) {
  return plan->accumulators * type_bytes(plan->product.accumulator) / 4;
}
static inline const char *plan_keyword(const Plan *plan, KernelKey key) {
  return kKernelKeys[key].keywords->words[plan->resolved.settings[key].part[0]];
}

// The rows of A, or columns of B, in a stage.
static inline int plan_loaded_extent(const Plan *plan, int operand) {
  return plan->operands[operand].extent * plan->operands[operand].matrices;
}
static inline bool plan_multicasts(const Plan *plan) {
  return plan->auto_cluster || plan->cluster_m * plan->cluster_n > 1;
}
// The threads that hold one tile's accumulators.
static inline int plan_tile_threads(const Plan *plan) {
  return plan->ping_pong ? kWarpgroupThreads : plan->mma_threads;
}

LauncherOperation plan_launcher_operation(const Operation *operation);
// In the operation's terms.
LauncherKernel plan_launcher_kernel(const Plan *plan);
// Why a call could not run it in this variant, or null.
const char *plan_variant_fault(const Plan *plan, LauncherVariant variant);

// For the back ends.

struct Planner {
  const KernelRequest *request;
  Plan *plan;
  Refusal *refusal;
};

// Always false.
bool planner_refuse(Planner *planner, KernelKey key, const char *format, ...) PRINTF_LIKE(3, 4);
// Takes the given warp shape, if it tiles the block's.
bool planner_take_warp(Planner *planner);
void plan_set_warp(Plan *plan, int m, int n);
// The thread map that was asked for an operand, or kPartOmitted.
int planner_given_map(const Planner *planner, int operand);

#endif
