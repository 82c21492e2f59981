// What a fused epilogue asks of a kernel. With the linear epilogue, every figure here is 0.
#ifndef PLAN_FUSION_H
#define PLAN_FUSION_H

#include "plan/plan.h"

// Whether a tensor is one of the fused epilogue's matrices: C, or a named input or output that has
// both rows and columns. D is the store's business, and is not one of them.
bool fusion_is_matrix(const Operation *operation, const Tensor *tensor);

// The sizes of one element of each of those matrices.
typedef struct {
  int total, widest;
} FusedBytes;

FusedBytes fusion_matrix_bytes(const Operation *operation);
bool fusion_reads_matrix(const Operation *operation);
bool fusion_reads_vector(const Operation *operation);
// The registers in which a wgmma consumer holds the vectors and scalars while it multiplies.
int fusion_early_registers(const Plan *plan);
// Whether the epilogue takes long enough to be worth a schedule that hides it.
bool fusion_is_heavy(const Operation *operation);
// What evaluating it adds to storing a tile.
int fusion_cycles(const Plan *plan);

#endif
