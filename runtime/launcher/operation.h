// All that the launcher knows about an operation: a table with one row for each tensor.
#ifndef LAUNCHER_OPERATION_H
#define LAUNCHER_OPERATION_H

#include <stdbool.h>

#include "packing.h"
#include "status.h"
#include "tensor.h"

// A catalog defines this as the length of its longest table, since each call copies the tables.
#ifndef LAUNCHER_MAX_TENSORS
#define LAUNCHER_MAX_TENSORS 24
#endif

enum { LAUNCHER_MAX_REDUCED = 4 }; // of an operation's outputs

// The rows that every table starts with.
enum { LAUNCHER_A, LAUNCHER_B, LAUNCHER_C, LAUNCHER_D };

// What a call returns for a fault in each of a tensor's fields.
typedef struct {
  int pointer, ld, stride;
  int alignment; // where a kernel needs an operand to be more aligned than it is
} LauncherFaults;

typedef struct {
  int element_bits;
  LauncherRole role;
  LauncherUse use; // of its memory, so a scalar that is passed by value has LAUNCHER_USE_NEVER
  LauncherAxis row_axis, column_axis;
  int block_rows, block_columns; // how many positions of each axis one element stands for
  bool row_major;                // a vector is one line: a row if it runs along columns
  bool rounds_to_tf32;           // it is f32 in memory, and TMA rounds it while loading
  bool packed;  // it is one line of bytes, which the operation's `packing` describes
  bool indexed; // indices pick its rows, so their number is a problem's a_row_count or d_row_count
  bool unbatched; // it has no batch stride, as one that runs through all the groups has none
  // The row whose leading dimension and batch stride it has: its own, or an earlier one of the same
  // type and shape. A second B has B's.
  int strides_from;
  LauncherFaults faults;
} LauncherTensor;

typedef struct {
  int sum_bytes;     // of the accumulators behind one element of D
  int partial_bytes; // of a reduced output's partial result; 0 if it has no such output
  bool batch_invariant;
  int tensor_count;
  LauncherPacking packing;
  LauncherRouting routing;
  LauncherTensor tensors[LAUNCHER_MAX_TENSORS];
} LauncherOperation;

// The two sides of the product. A runs along M, and B along N.
typedef enum { LAUNCHER_SIDE_M, LAUNCHER_SIDE_N, LAUNCHER_SIDES } LauncherSide;

static inline LauncherSide launcher_side(const LauncherTensor *operand) {
  return operand->row_axis == LAUNCHER_AXIS_M ? LAUNCHER_SIDE_M : LAUNCHER_SIDE_N;
}

static inline LauncherSide launcher_other_side(LauncherSide side) {
  return side == LAUNCHER_SIDE_M ? LAUNCHER_SIDE_N : LAUNCHER_SIDE_M;
}

// Whether its lines, which are contiguous in memory, run along K.
static inline bool launcher_is_k_major(const LauncherTensor *tensor) {
  return (tensor->row_major ? tensor->column_axis : tensor->row_axis) == LAUNCHER_AXIS_K;
}

// Whether it is an output with one value for each row, for each column or for all of them.
static inline bool launcher_is_reduced(const LauncherTensor *tensor) {
  return tensor->role == LAUNCHER_ROLE_OUTPUT &&
         (tensor->row_axis == LAUNCHER_AXIS_NONE || tensor->column_axis == LAUNCHER_AXIS_NONE);
}

// Whether it has one element for each element of D.
static inline bool launcher_is_like_d(const LauncherTensor *tensor) {
  return tensor->row_axis == LAUNCHER_AXIS_M && tensor->column_axis == LAUNCHER_AXIS_N &&
         tensor->block_rows == 1 && tensor->block_columns == 1;
}

#endif
