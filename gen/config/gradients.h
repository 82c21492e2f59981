// The gradients of all that an operation's expressions read, element by element, and what the
// forward pass must keep for them.
#ifndef CONFIG_GRADIENTS_H
#define CONFIG_GRADIENTS_H

#include "config/operation.h"

// acc, acc2, C and the named inputs.
enum { kMaxVariables = 3 + kMaxInputs };

// A tensor that the gradients' expressions may read, or that the forward pass keeps.
typedef struct {
  const char *name;
  TypeId type;
  Per per;
  bool by_value;
  const char *value; // its expression, in the config's language; null for an input
} GradientTensor;

// A variable whose gradient is D's own, times a factor at most, so that no kernel need compute it.
typedef struct {
  const char *variable; // "acc", "c" or an input's name
  const char *factor;   // "alpha", "beta" or ""
} PassedGradient;

struct Gradients {
  // The gradients' `acc` is the operation's own product, computed again. Otherwise it is a part of
  // D's gradient, and the rest is in C or, where the types differ, in the input `grad_d`.
  bool recomputes;
  const char *of_acc;    // its expression
  bool passes_acc;       // acc's gradient is among `passed`
  bool outputs_read_acc; // some expression of `outputs` has the gradients' `acc`
  GradientTensor *kept, *inputs, *outputs;
  PassedGradient *passed;
  int kept_count, input_count, output_count, passed_count;
};

// The type of the gradients that are multiplied: A's, as it is in memory.
static inline TypeId gradients_type(const Operation *operation) {
  return operation->a.type == TYPE_TF32 ? TYPE_F32 : operation->a.type;
}
// Whether a gradient flows through a tensor. None does through a maximum or a minimum, since only
// the very same bits would show which element that came from.
bool gradients_reach(const Tensor *tensor);

// The operation must have no scales, and no expression with an obstacle.
const Gradients *gradients_derive(Arena *arena, const Operation *operation);

#endif
