// A config as it was asked for. Nothing in it has been derived or planned yet.
#ifndef CONFIG_CONFIG_H
#define CONFIG_CONFIG_H

#include "config/epilogue.h"
#include "config/tuned.h"

enum { kConfigVersion = 1, kMaxOperations = 1000 };

typedef struct {
  TypeId type;
  bool row_major;
} Matrix;

typedef struct {
  const char *name;
  Matrix a, b, d;
  TypeId accumulator;
  bool fast_accum;          // sums of 8-bit floats may stay in the tensor cores' short format
  const Epilogue *epilogue; // null for the linear one, alpha * acc + beta * c, into a usual type
  bool gated;               // it also multiplies A by a second B
  Size *sizes;
  int size_count;
  KernelEntry *entries;
  int entry_count;
  TunedTable tuned;
} Operation;

// The type in which sums are added across splits, and reach the epilogue.
static inline TypeId operation_sum(const Operation *operation) {
  return operation->accumulator == TYPE_F16 ? TYPE_F32 : operation->accumulator;
}
// The type of alpha and beta.
static inline TypeId operation_scalar(const Operation *operation) {
  return operation->epilogue ? operation->epilogue->scalar : operation_sum(operation);
}
// The type of an epilogue's arithmetic, where that is not on integers.
static inline TypeId operation_real(const Operation *operation) {
  return operation->accumulator == TYPE_F64 ? TYPE_F64 : TYPE_F32;
}
static inline int operation_products(const Operation *operation) { return 1 + operation->gated; }
static inline LauncherUse operation_c_use(const Operation *operation) {
  return operation->epilogue ? operation->epilogue->c_use : LAUNCHER_USE_WITH_BETA;
}
static inline int operation_extra_count(const Operation *operation) {
  return operation->epilogue ? operation->epilogue->extra_count : 0;
}

// Whether its epilogue, which may be the linear one, has TERM_ALPHA or TERM_BETA.
static inline bool operation_has_factor(const Operation *operation, TermKind factor) {
  return !operation->epilogue || epilogue_count(operation->epilogue, factor, 0) > 0;
}

// D's expression in the config's own language.
const char *operation_expression(Arena *arena, const Operation *operation);
// What a term without operands holds, before it is converted.
TypeId operation_leaf_type(const Operation *operation, const Term *leaf);
// What one of the epilogue's expressions is computed in. s32 stands for 64-bit integers.
TypeId operation_arithmetic(const Operation *operation, const Term *term);

typedef struct {
  const char *name;
  Choices archs; // the kernels' default
  Operation *operations;
  int operation_count;
} Config;

extern const Vocabulary kTopKeys, kOperationKeys;

// Reports every error that it finds. The parts without errors are still filled in, so that the
// planner can add its own findings to the same run. The default name comes from the diagnostics'
// path, and everything lives in their arena.
Config config_parse(const char *bytes, size_t length, Diagnostics *diagnostics);
Config config_load(Diagnostics *diagnostics);

// As YAML that reads back the same, with no comments or anchors.
const char *config_format(Arena *arena, const Config *config);

#endif
