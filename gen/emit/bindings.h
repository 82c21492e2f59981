// The names that templates and the manifest see. Each function returns a new reference.
#ifndef EMIT_BINDINGS_H
#define EMIT_BINDINGS_H

#include <jansson.h>

#include "plan/catalog.h"

json_t *bind_kernel(Arena *arena, const Catalog *catalog, const Kernel *kernel);
json_t *bind_catalog(Arena *arena, const Catalog *catalog);
// Adds `python_operations` to a catalog's names. Fails if Python cannot have one of them.
bool bind_python(Arena *arena, const Catalog *catalog, json_t *names, const char **error);

// {name, a: {type, layout, ...}, b, d, accumulator}
json_t *bind_operation(const Operation *operation);
// {threads, shared_bytes, registers, accumulators, blocks_per_sm}
json_t *bind_resources(const Plan *plan);

// A kernel's A or B, with its thread maps or TMA boxes, its layout in a stage and its fragments.
json_t *bind_operand(Arena *arena, const Plan *plan, int index);
// A kernel's matrix instruction: its shape, types and asm operands.
json_t *bind_instruction(Arena *arena, const Plan *plan);

// A kernel's fused epilogue: its expressions as C++, and where their operands come from.
json_t *bind_epilogue(Arena *arena, const Plan *plan);
// The kernel that applies an operation's epilogue to products of type `sums` in memory.
json_t *bind_elementwise(Arena *arena, const Operation *operation, TypeId sums,
                         int compute_capability);
// The C++ type that holds an element of C, D or an extra.
const char *bind_storage(TypeId type);

// One name of an object. Jansson's format strings get hard to read beyond a few.
typedef struct {
  const char *name;
  json_t *value;
} Binding;

// Adds the names to `object`, and returns it.
json_t *bind_all(json_t *object, const Binding *names, int count);
#define BIND(object, ...)                                                                          \
  bind_all(object, (Binding[]){__VA_ARGS__},                                                       \
           (int)(sizeof((Binding[]){__VA_ARGS__}) / sizeof(Binding)))

// nvcc's flag for a kernel's architecture.
const char *bind_gencode(Arena *arena, const Plan *plan);

#endif
