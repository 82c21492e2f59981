// What a fused epilogue asks of a kernel. With the linear epilogue, every figure here is 0.
#ifndef PLAN_FUSION_H
#define PLAN_FUSION_H

#include "plan/plan.h"

// Of one element of each matrix that the epilogue reads or writes, apart from D.
typedef struct {
  int total, widest;
} FusedBytes;

FusedBytes fusion_matrix_bytes(const Operation *operation);
bool fusion_reads_matrix(const Operation *operation);
// Those in which a wgmma consumer holds its vectors and scalars while it multiplies.
int fusion_early_registers(const Plan *plan);
// Whether it takes long enough to be worth a schedule that hides it.
bool fusion_is_heavy(const Operation *operation);
// What evaluating it adds to storing a tile.
int fusion_cycles(const Plan *plan);

#endif
