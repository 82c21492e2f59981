// Where a plan puts things in shared memory, as the kernels compute it.
#ifndef PLAN_LAYOUT_H
#define PLAN_LAYOUT_H

#include "plan/plan.h"

// An operand's tile in the order of global memory.
PitchCoord operand_shape(const Plan *plan, const OperandPlan *operand);

// Where an element of that tile lies, from the start of its stage.
int operand_offset_bytes(const Plan *plan, const OperandPlan *operand, PitchCoord element);

// A panel of D in the order of global memory, and where one of its elements lies in a buffer.
PitchCoord panel_shape(const Plan *plan);
int panel_offset_bytes(const Plan *plan, PitchCoord element);

// Sets the operands' offsets and the size of a stage, each aligned to `align_bytes`.
void layout_stage(Plan *plan, int align_bytes);

#endif
