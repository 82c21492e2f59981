// How a kernel takes narrow weights. It is always swapped, so they are on A's side, where the
// matrix instruction takes 16 rows for each warp from registers. They become 16-bit numbers there.
#ifndef PLAN_NARROW_H
#define PLAN_NARROW_H

#include "plan/planner.h"

enum { kStripRows = LAUNCHER_STRIP_COLUMNS, kSlabK = LAUNCHER_SLAB_K };
// What a lane dequantizes at a time is one fragment: four registers, for so much of K.
enum { kNarrowStepK = 16 };
// A kernel that scales its sums does so after this much of K.
enum { kScaledSumK = 2 * kSlabK };

// How a code is multiplied by its group's scale, with one rounding.
typedef enum {
  SCALING_NONE,      // the weights have no groups
  SCALING_IN_PAIRS,  // the scale is exact in the activations' type
  SCALING_TWO_PARTS, // it is the sum of two such numbers, and the smaller one's product is exact
  SCALING_IN_F32,
  SCALING_SUMS, // not at all: the group's sums are, which rounds no weight
} GroupScaling;

int narrow_code_bits(const Plan *plan);
GroupScaling narrow_scaling(const Plan *plan);
// Whether scaling a warpgroup's sums takes fewer instructions than scaling its weights would.
bool narrow_gains_by_scaling_sums(const Plan *plan);
// What a kernel's integer codes have been increased by, when they have just become 16-bit floats.
int narrow_code_bias(const Plan *plan);
// The layout of an operation's packed weights; all zeros if it has none.
LauncherPacking narrow_packing(const Operation *operation);

// Refuses a tile that would cut through a strip or a slab in a way that the loads cannot follow.
bool narrow_allows_tile(Planner *planner);
// The same for the warp's shape, where warps load their own fragments.
bool narrow_allows_warp(Planner *planner, KernelKey blame);
// Lays a stream of packed weights out in a stage, or refuses the thread map that it was given.
bool narrow_plan_stream(Planner *planner, Stream *stream);

// The copies of 16 bytes that a thread makes of a stream with planes, for each k-tile.
int narrow_thread_copies(const Plan *plan, const Stream *stream);
// The registers that hold a lane's share of one strip in one slab.
int narrow_slab_registers(const Plan *plan);
// What ptxas holds in a wgmma consumer beside those and the fragments, when it has `passes`.
int narrow_temporary_registers(const Plan *plan, int passes);
// What all threads issue to dequantize one k-tile, and an SM's time for that.
int narrow_instructions(const Plan *plan);
int narrow_cycles(const Plan *plan);

#endif
