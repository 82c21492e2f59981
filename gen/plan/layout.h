// Where a plan puts things in shared memory, as the kernels compute it.
#ifndef PLAN_LAYOUT_H
#define PLAN_LAYOUT_H

#include "plan/plan.h"

// Between the order of a memory, which may or may not be K-major, and an operand's own axes.
static inline OperandCoord operand_coord(bool k_major, PitchCoord x) {
  return k_major ? (OperandCoord){x.strided, x.contiguous}
                 : (OperandCoord){x.contiguous, x.strided};
}
static inline PitchCoord pitch_coord(bool k_major, OperandCoord x) {
  return k_major ? (PitchCoord){x.k, x.mn} : (PitchCoord){x.mn, x.k};
}

// An operand's tile in the order of global memory.
PitchCoord operand_shape(const Plan *plan, const OperandPlan *operand);
// Whether a stage holds it in another order. Interleaved, each word runs along K.
bool operand_transposes(const OperandPlan *operand);
// Where an element of the tile lies, from the start of its stage.
int operand_offset_bytes(const OperandPlan *operand, OperandCoord element);
// The element that lies `count` elements after `first` in the stage, before swizzling.
OperandCoord operand_following(const OperandPlan *operand, OperandCoord first, int count);

// Sizes a layout whose order and element are set: as panels of the widest swizzle that divides
// `unit_bytes`, or as one panel whose lines have `pad_bytes` after them.
void layout_swizzle(const Plan *plan, OperandPlan *operand, int unit_bytes);
void layout_pad(const Plan *plan, OperandPlan *operand, int pad_bytes);
// What one line of the whole tile holds.
int layout_length_bytes(const Plan *plan, const OperandPlan *operand);

// Sets the operands' offsets and the size of a stage, each aligned to `align_bytes`.
void layout_stage(Plan *plan, int align_bytes);

// A position in the tile of D in the order of global memory.
PitchCoord output_coord(const Plan *plan, TileCoord at);
// Where one of a thread's accumulators lies in its warp's buffer, while its slice is there.
int slice_offset_bytes(const Plan *plan, int thread, int accumulator);
// A panel of D in that order, and where one of its elements lies in a buffer.
PitchCoord panel_shape(const Plan *plan);
// How many a warp has for one tile.
int panel_count(const Plan *plan);
int panel_offset_bytes(const Plan *plan, PitchCoord element);

#endif
