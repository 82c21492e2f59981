// The names for a kernel's arguments. Each function returns a new reference.
#ifndef EMIT_ARGUMENT_BINDINGS_H
#define EMIT_ARGUMENT_BINDINGS_H

#include <jansson.h>

#include "plan/plan.h"

// {problem, schedule, tensor_maps}, and `taken`, the list of those that the kernel takes.
json_t *bind_arguments(Arena *arena, const Plan *plan);
// {problem}, for bench's elementwise kernel.
json_t *bind_elementwise_arguments(Arena *arena, const Operation *operation);
// What the launcher at the end of a kernel's file needs.
json_t *bind_standalone(Arena *arena, const Plan *plan);

#endif
