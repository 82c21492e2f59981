// A back end is one kind of matrix instruction: its traits, its template and its planning rules.
#ifndef PLAN_BACKEND_H
#define PLAN_BACKEND_H

#include "config/operation.h"
#include "plan/stream.h"

typedef struct Plan Plan;
typedef struct Planner Planner;

typedef enum {
  MAINLOOP_DOUBLE_BUFFER,    // every warp loads, through registers, and multiplies
  MAINLOOP_MULTISTAGE,       // every warp loads, with cp.async, and multiplies
  MAINLOOP_WARP_SPECIALIZED, // a producer warp loads, and consumer warpgroups multiply
  MAINLOOP_SLICED,           // every thread loads what it multiplies, with no stages
  MAINLOOP_COUNT
} Mainloop;

// Where D waits in shared memory, unless it is stored straight from registers.
typedef enum {
  STAGING_IN_STAGES,   // in padded buffers where the stages were, once the block has finished
  STAGING_OWN_BUFFERS, // in swizzled buffers, while the stages fill for the next tile
} Staging;

// What the rest of the generator may ask about a back end.
typedef struct {
  // The best that it can have. A plan falls back to double buffering, through registers, where
  // cp.async cannot copy its operands.
  Mainloop mainloop;
  Loader loader;
  Staging staging;
  bool tensor_cores;
  // The instruction reads the stages itself. A side's streams are then stacked along M or N, as if
  // they were one tile.
  bool reads_stages;
  bool persistent;         // one wave of blocks loops over all the tiles
  bool dependent_launch;   // it may start before the stream's previous kernel has ended
  bool clusters;           // its blocks can multicast loads and add up split sums
  bool exact_architecture; // later architectures cannot run it
} BackendTraits;

enum { kDefaultTileCount = 4 };

typedef struct {
  const char *mma;       // the name of its template in mma/
  const char *warp_name; // what the key `warp` describes: a thread, a warp or a warpgroup
  BackendTraits traits;
  // Refuses unless the back end can serve the request's types, layouts and alignment.
  bool (*allows)(Planner *planner);
  // Optional. Changes the plan's product to the copies that the back end needs of its operands.
  void (*demand_copies)(Plan *plan);
  // Fills in the rest of a plan whose tile and list of streams are set, or refuses.
  bool (*plan)(Planner *planner);
  // Where in the tile one of a multiplying thread's outputs lies.
  TileCoord (*accumulator)(const Plan *plan, int thread, int index);
  // How much of K one step multiplies.
  int (*step_k)(const Operation *operation);
  // Tried in order when `tile` is left out. K counts steps here.
  Shape default_tiles[kDefaultTileCount];

  // The rest is for plan_block, where warps load their own fragments.
  const char *warp_rule; // what a warp's shape must be a multiple of
  // Sets the sides' ownership and the streams' fragments, unless the warp's shape breaks the rule.
  bool (*arrange_warp)(Plan *plan);
  // Where one of a lane's loads for the first step starts, from its warp's corner.
  OperandCoord (*fragment)(const Plan *plan, const Stream *stream, int lane, int load);
} Backend;

extern const Backend kSlicedBackend, kSimtBackend, kVoltaBackend, kMmaSyncBackend, kWgmmaBackend;

// Where wgmma may need a copy of an aligned tensor, the elements that the copy has for each of the
// tensor's. Otherwise 0.
int wgmma_copied_parts(const Operation *operation, const Tensor *tensor);
// Whether wgmma needs a copy of B, and the swapped product needs none.
bool wgmma_saves_copy_by_swap(const Operation *operation);

#endif
