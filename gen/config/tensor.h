// One row of an operation's table of tensors.
#ifndef CONFIG_TENSOR_H
#define CONFIG_TENSOR_H

#include "config/expression.h"
#include "hw/types.h"
#include "launcher/tensor.h"

typedef struct {
  const char *name; // as in the config and the C API
  TypeId type;
  LauncherRole role;
  LauncherUse use; // an input that no expression reads keeps its fields in the C API, and no more
  LauncherAxis row_axis, column_axis;
  int block_rows, block_columns; // how many positions of each axis one element stands for
  bool row_major;                // a vector is one line: a row if it runs along columns
  bool by_value;                 // a scalar that is passed in the arguments, not in device memory
  bool constant;                 // no work that is still in flight on the stream writes it
  int strides_from;  // the index of the tensor whose leading dimension and batch stride it has
  const Term *value; // an output's expression
} Tensor;

// The config's word for the axes of an epilogue's tensor.
typedef enum { PER_SCALAR, PER_ROW, PER_COLUMN, PER_ELEMENT } Per;

static inline Per tensor_per(const Tensor *tensor) {
  if (tensor->row_axis == LAUNCHER_AXIS_NONE)
    return tensor->column_axis == LAUNCHER_AXIS_NONE ? PER_SCALAR : PER_COLUMN;
  return tensor->column_axis == LAUNCHER_AXIS_NONE ? PER_ROW : PER_ELEMENT;
}
static inline const char *per_name(Per per) {
  static const char *const kNames[] = {[PER_SCALAR] = "scalar",
                                       [PER_ROW] = "row",
                                       [PER_COLUMN] = "column",
                                       [PER_ELEMENT] = "element"};
  return kNames[per];
}

static inline bool tensor_is_used(const Tensor *tensor) {
  return tensor->use != LAUNCHER_USE_NEVER;
}
static inline bool tensor_in_memory(const Tensor *tensor) {
  return tensor_is_used(tensor) && !tensor->by_value;
}
// Whether its lines, which are contiguous in memory, run along K.
static inline bool tensor_is_k_major(const Tensor *tensor) {
  return (tensor->row_major ? tensor->column_axis : tensor->row_axis) == LAUNCHER_AXIS_K;
}

#endif
