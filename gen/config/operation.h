// One product with its epilogue: a table of tensors, and the kernels that were asked for it.
#ifndef CONFIG_OPERATION_H
#define CONFIG_OPERATION_H

#include "config/tensor.h"
#include "config/tuned.h"

enum { kMaxInputs = 8, kMaxOutputs = 4, kMaxNamedTensors = kMaxInputs + kMaxOutputs };

// Every table starts with these four rows. The tensors that the config names follow, inputs before
// outputs, and then those that other keys imply: the second B of a gated operation, the scales, and
// the arrays of its routing.
enum { TENSOR_A, TENSOR_B, TENSOR_C, TENSOR_D, TENSOR_FIRST_NAMED };
enum { kMaxOperands = 3 };     // A, B and a second B
enum { kMaxIndexTensors = 3 }; // group_ends, a_rows and d_rows
// That B, the scales of each operand and of D, and those arrays.
enum { kMaxImpliedTensors = 2 + kMaxOperands + kMaxIndexTensors };
enum { kMaxTensors = TENSOR_FIRST_NAMED + kMaxNamedTensors + kMaxImpliedTensors };

// The operations that `backward` may derive from one, in the order in which training calls them.
typedef enum { STEP_FORWARD, STEP_GRAD_ACC, STEP_GRAD_A, STEP_GRAD_B, STEP_COUNT } Step;
typedef struct Gradients Gradients;

typedef struct Operation {
  const char *name;
  union {
    Tensor tensors[kMaxTensors];
    struct {
      Tensor a, b, c, d;
    };
  };
  int tensor_count, named_count;
  TypeId accumulator;
  TypeId scalar;        // of alpha and beta
  bool fast_accum;      // sums of 8-bit floats may stay in the tensor cores' short format
  bool tf32x3;          // tensor cores may multiply its f32 elements, each as two tf32 parts
  bool fused;           // false for the linear epilogue, alpha * acc + beta * c, into a usual type
  bool gated;           // it also multiplies A by a second B
  bool batch_invariant; // a row's results have the same bits in every call that has the row
  LauncherRouting routing;          // in a transposed table, A and D are still the operation's
  const Gradients *gradients;       // null without `backward`
  int step_distances[STEP_COUNT];   // how much later in the config each derived one is, or 0
  const struct Operation *replaces; // of a `forward` step, which must round as that does
  const char *purpose;              // only of a derived operation
  Size *sizes;
  int size_count;
  KernelEntry *entries;
  int entry_count;
  TunedTable tuned;
} Operation;

// What a config gives for A, B or D.
typedef struct {
  TypeId type;
  bool row_major;
  bool constant;
  Scale scale;
  Weights weights;
} Matrix;

// Whether these two make B narrow weights.
static inline bool operation_takes_narrow(Matrix a, Matrix b) {
  return b.weights.format || (kTypes[a.type].bits == 16 && type_choices_have(kNarrowTypes, b.type));
}

// Starts the table afresh, as that of D = alpha * A * B + beta * C. A scaled D has no C.
void operation_set_linear(Operation *operation, Matrix a, Matrix b, Matrix d, TypeId accumulator);
// Appends a named input or output of D's type. One with rows and columns is laid out as D is.
Tensor *operation_add_named(Operation *operation, const char *name, LauncherRole role, Per per);
// Makes the operation gated. All named tensors must have been added.
void operation_add_second_b(Operation *operation);
// Appends the scales of each matrix that has some. All other tensors must have been added.
void operation_add_scales(Operation *operation);
// Appends the arrays that the routing needs, and marks the tensors that it concerns. The scales
// must have been added.
void operation_add_routing(Operation *operation, LauncherRouting routing);
// The same computation as the product of the transposes, D' = B' * A'. Each tensor keeps its name
// and its place in memory, so the result's `a` is named "b".
Operation operation_transposed(const Operation *operation);

// A tensor's place in the transposed table: A and B change places, and the other rows stay.
static inline int operation_transposed_index(int index) {
  if (index == TENSOR_A)
    return TENSOR_B;
  return index == TENSOR_B ? TENSOR_A : index;
}

// Whether the config names the tensor at this place in the table.
static inline bool operation_is_named(const Operation *operation, int index) {
  return index >= TENSOR_FIRST_NAMED && index < TENSOR_FIRST_NAMED + operation->named_count;
}
static inline const Tensor *operation_named(const Operation *operation, int index) {
  return &operation->tensors[TENSOR_FIRST_NAMED + index];
}
// Whether the tensor has statuses that are named after it, and not among those of every catalog.
static inline bool operation_has_own_statuses(const Operation *operation, int index) {
  const Tensor *tensor = &operation->tensors[index];
  return operation_is_named(operation, index) ||
         (tensor_holds_scales(tensor) && !tensor_is_internal(tensor));
}
// False with `d: none`. D's row then only gives the type and the layout of the tensors like it.
static inline bool operation_stores_d(const Operation *operation) {
  return tensor_is_used(&operation->d);
}
// How many reduced outputs it has, and whether one of them has this shape.
int operation_count_reduced(const Operation *operation);
bool operation_reduces_per(const Operation *operation, Per per);
static inline bool operation_reduces(const Operation *operation) {
  return operation_count_reduced(operation) > 0;
}
// Whether A or B has scales.
static inline bool operation_is_scaled(const Operation *operation) {
  return scale_exists(operation->a.scale) || scale_exists(operation->b.scale);
}
static inline bool operation_scales_d(const Operation *operation) {
  return scale_exists(operation->d.scale);
}
static inline bool operation_has_any_scales(const Operation *operation) {
  return operation_is_scaled(operation) || operation_scales_d(operation);
}
// Whether each call quantizes an operand into the workspace.
static inline bool operation_quantizes(const Operation *operation) {
  return operation->a.scale.computed || operation->b.scale.computed;
}
// Whether it multiplies 16-bit activations by narrow weights. In a transposed table those are A.
static inline bool operation_is_narrow(const Operation *operation) {
  return operation->a.narrow || operation->b.narrow;
}
// Whether its weights come in a checkpoint's format, and must be packed.
static inline bool operation_is_packed(const Operation *operation) {
  return tensor_is_packed(&operation->a) || tensor_is_packed(&operation->b);
}
// Whether each call copies the activations into the workspace, in the order of the packed weights.
static inline bool operation_reorders(const Operation *operation) {
  return operation->a.weights.act_order || operation->b.weights.act_order;
}
static inline bool operation_is_grouped(const Operation *operation) {
  return launcher_is_grouped(operation->routing);
}
static inline bool operation_is_routed(const Operation *operation) {
  return launcher_is_routed(operation->routing);
}
static inline bool operation_groups_k(const Operation *operation) {
  return operation->routing.groups == LAUNCHER_AXIS_K;
}
// Whether groups cut its M, or in a transposed table its N.
static inline bool operation_groups_rows(const Operation *operation) {
  return operation_is_grouped(operation) && !operation_groups_k(operation);
}
// The type whose accumulators and outputs the operation has. With scales, integers mean reals, and
// so have those of the 8-bit floats.
static inline const Type *operation_family(const Operation *operation) {
  const bool scaled_bytes = operation_is_scaled(operation) && !operation_is_narrow(operation);
  return &kTypes[scaled_bytes ? TYPE_E4M3 : operation->a.type];
}
// The type in which the matrix instruction adds up products.
static inline TypeId operation_instruction_sum(const Operation *operation) {
  return type_is_integer(operation->a.type) ? TYPE_S32 : operation->accumulator;
}
// The type in which sums are added across splits, and reach the epilogue.
static inline TypeId operation_sum(const Operation *operation) {
  return operation->accumulator == TYPE_F16 ? TYPE_F32 : operation->accumulator;
}
// The type of an epilogue's arithmetic, where that is not on integers.
static inline TypeId operation_real(const Operation *operation) {
  return operation->accumulator == TYPE_F64 ? TYPE_F64 : TYPE_F32;
}
static inline int operation_products(const Operation *operation) { return 1 + operation->gated; }

// How often a kind of term occurs in the expressions of all outputs. For TERM_INPUT, only those
// with this index count.
int operation_count_terms(const Operation *operation, TermKind kind, int input);
// Whether an expression has TERM_ALPHA, or TERM_BETA.
static inline bool operation_has_factor(const Operation *operation, TermKind factor) {
  return operation_count_terms(operation, factor, 0) > 0;
}
// What a term without operands holds, before it is converted.
TypeId operation_leaf_type(const Operation *operation, const Term *leaf);
// What one of the epilogue's expressions is computed in. s32 stands for 64-bit integers.
TypeId operation_arithmetic(const Operation *operation, const Term *term);

// Whether a term is a comparison of integers, which is exact in an expression of any arithmetic.
bool operation_compares_integers(const Operation *operation, const Term *term);

// One of its expressions, in the config's own language.
const char *operation_format_term(Arena *arena, const Operation *operation, const Term *term);
// What an output receives, for a comment: its expression, or such as "the sum of acc in each row".
const char *operation_describe_output(Arena *arena, const Operation *operation,
                                      const Tensor *output);
// Such as "D = relu(acc)". Without a D, it has the last output instead.
const char *operation_format_formula(Arena *arena, const Operation *operation);
// The keys `scale` and `from` of a matrix, each after a comma, or "" if it has none.
const char *operation_format_scale(Arena *arena, const Tensor *matrix);
// The value of the key `a`, `b` or `d`.
const char *operation_format_matrix(Arena *arena, const Tensor *matrix);
// The keys `inputs`, `outputs` and `epilogue` as lines of YAML, each after `indent`.
const char *operation_format_epilogue(Arena *arena, const Operation *operation, const char *indent);
// The keys `groups`, `gather` and `scatter` that it has, each after `indent` and before a line
// break.
const char *operation_format_routing(Arena *arena, const Operation *operation, const char *indent);
// All the keys that say what it computes, likewise, and with a line break after the last.
const char *operation_format_keys(Arena *arena, const Operation *operation, const char *indent);

#endif
