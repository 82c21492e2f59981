// One row of an operation's table of tensors.
#ifndef CONFIG_TENSOR_H
#define CONFIG_TENSOR_H

#include "config/expression.h"
#include "config/weight_format.h"
#include "hw/types.h"
#include "launcher/tensor.h"

// The positions of K that share a scale. Along M or N, so many do too, or else each has its own.
enum { kScaleBlock = 128 };

// What a config says about the scales of A, B or D. An element means its code times its block's
// scale.
typedef struct {
  int block_rows, block_columns; // 0 if it has none
  TypeId type;
  bool row_major;
  bool computed;  // each call quantizes the operand into the workspace
  TypeId from;    // the type that the caller then gives it in
  bool rounds_up; // to a power of two, where a call computes the scales
} Scale;

// How an output joins its expression's values along the axes that it lacks.
typedef enum {
  REDUCTION_SUM,
  REDUCTION_MAX,
  REDUCTION_MIN,
  REDUCTION_LOGSUMEXP,
  REDUCTION_COUNT
} Reduction;

static inline const char *reduction_name(Reduction reduction) {
  static const char *const kNames[REDUCTION_COUNT] = {[REDUCTION_SUM] = "sum",
                                                      [REDUCTION_MAX] = "max",
                                                      [REDUCTION_MIN] = "min",
                                                      [REDUCTION_LOGSUMEXP] = "logsumexp"};
  return kNames[reduction];
}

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
  bool indexed, unbatched;       // as in a LauncherTensor
  int strides_from;    // the index of the tensor whose leading dimension and batch stride it has
  const Term *value;   // an output's expression
  Reduction reduction; // only of a reduced output
  Scale scale;
  int scales_at; // the index of the tensor that has its scales, or 0
  // It has fewer bits than the other operand, and kernels dequantize it to that one's type.
  bool narrow;
  Weights weights; // with a format, it is in memory as bytes that the packing kernel has made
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
// Whether it is an output with one value for each row, for each column or for all of them.
static inline bool tensor_is_reduced(const Tensor *tensor) {
  return tensor->role == LAUNCHER_ROLE_OUTPUT && tensor_per(tensor) != PER_ELEMENT;
}
// Whether it has the scales of another tensor.
static inline bool tensor_holds_scales(const Tensor *tensor) {
  return tensor->block_rows > 1 || tensor->block_columns > 1;
}
// Whether the epilogue's expressions read or write it.
static inline bool tensor_in_epilogue(const Tensor *tensor) {
  return tensor->role != LAUNCHER_ROLE_OPERAND && tensor->role != LAUNCHER_ROLE_INDEX &&
         !tensor_holds_scales(tensor);
}
// Whether it holds scales that a call computes into the workspace, so that no caller sees it.
static inline bool tensor_is_internal(const Tensor *tensor) {
  return tensor->role == LAUNCHER_ROLE_SCALE && !tensor_is_used(tensor);
}
// The type of its elements in the caller's memory.
static inline TypeId tensor_given_type(const Tensor *tensor) {
  return tensor->scale.computed ? tensor->scale.from : tensor->type;
}
static inline bool tensor_is_packed(const Tensor *tensor) { return tensor->weights.format; }
static inline bool scale_exists(Scale scale) { return scale.block_rows != 0; }
// Whether its lines, which are contiguous in memory, run along K.
static inline bool tensor_is_k_major(const Tensor *tensor) {
  return (tensor->row_major ? tensor->column_axis : tensor->row_axis) == LAUNCHER_AXIS_K;
}

#endif
