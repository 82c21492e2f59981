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

// An operand that passes through registers into a stage of K lines along M or N.
typedef struct {
  ThreadMap map;
  int pitch;            // elements between lines
  int run, runs, lanes; // of a line, each of `lanes` lanes reads `runs` vectors of `run` elements
} RegisterStream;

// An operand that TMA writes as panels, each of `lines` swizzled lines of its contiguous side.
typedef struct {
  int panels, lines, line_bytes;
  int box_lines;
  uint64_t descriptor; // wgmma's, without the address
} TmaStream;

typedef struct {
  bool k_major;
  int extent;              // of the tile along M for A, N for B
  int offset_bytes, bytes; // within a stage
  RegisterStream registers;
  TmaStream tma;
} OperandPlan;

// How D passes through shared memory. All zero for a direct store.
typedef struct {
  int team_warps, columns; // a panel is 16 rows for each warp of its team
  int buffers;             // for each team
  int offset_bytes, bytes;
  int held; // of a tile's panels, how many wait in registers until the next tile is under way
  bool stmatrix;
} PanelStore;

typedef struct Plan Plan;
typedef struct Planner Planner;

typedef struct {
  int row, column;
} TileCoord;

// A back end is a row of this table: the templates that it is made of, and its rules.
typedef struct {
  const char *stream, *mma, *mainloop; // template names
  const char *unit;                    // what `warp` describes
  bool uses_tma;
  // Fills in the rest of a plan whose tile is set, or refuses.
  bool (*plan)(Planner *planner);
  // Where in the tile one of a multiplying thread's accumulators lies.
  TileCoord (*accumulator)(const Plan *plan, int thread, int index);
  Shape default_tiles[4]; // tried in order when `tile` is left out
} Backend;

extern const Backend kSimtBackend, kWgmmaBackend;

struct Plan {
  const Operation *operation;
  const Arch *arch;
  const Backend *backend;
  KernelRequest resolved; // every key that applies, with its given or derived value

  Shape tile, warp;
  int cluster_m, cluster_n, stages, align;
  Store store;

  int threads, mma_threads;
  int accumulators, registers; // of a multiplying thread
  int producer_registers;      // 0 unless the producer hands registers to the consumers
  int blocks_per_sm;           // what the register allocation must leave room for

  OperandPlan operands[2];
  PanelStore panel;
  int stage_bytes, barriers_offset_bytes, shared_bytes;

  int band; // rows of tiles, or of clusters, that the tile order walks together
  int step_cycles, tile_cycles;
};

typedef struct {
  KernelKey key; // the one that is most to blame
  char message[240];
} Reason;

typedef struct {
  Reason cause;
  // Why a 16-bit type with no `mma` fell back to SIMT, whether or not that is legal. Otherwise
  // empty.
  Reason fallback;
} Refusal;

// Derives what the request leaves out. Never changes what it gives. Allocates nothing.
bool plan_kernel(const Operation *operation, const KernelRequest *request, Plan *plan,
                 Refusal *refusal);

LauncherOperation plan_launcher_operation(const Operation *operation);
LauncherKernel plan_launcher_kernel(const Plan *plan);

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
// Settles a key whose legal value is fixed, and refuses any other with `reason`.
bool planner_fix(Planner *planner, KernelKey key, int value, const char *reason);

#endif
