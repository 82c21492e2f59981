// The names that templates and the manifest see. Each function returns a new reference.
#ifndef EMIT_BINDINGS_H
#define EMIT_BINDINGS_H

#include <jansson.h>

#include "emit/interface.h"
#include "plan/catalog.h"

json_t *bind_kernel(Arena *arena, const Catalog *catalog, const Kernel *kernel);
json_t *bind_catalog(Arena *arena, const Catalog *catalog);
// Adds `python_operations` to a catalog's names. Fails if Python cannot have one of them.
bool bind_python(Arena *arena, const Catalog *catalog, InterfaceOf interface, json_t *names,
                 const char **error);

// {name, a: {type, layout, ...}, b, d, accumulator}
json_t *bind_operation(Arena *arena, const Operation *operation);
// {threads, shared_bytes, registers, accumulators, blocks_per_sm}
json_t *bind_resources(const Plan *plan);

// These two add names to a kernel's `object`, and return it. The first has its streams, with their
// thread maps or TMA boxes, their layouts and their fragments. The second has its shared memory.
json_t *bind_streams(json_t *object, Arena *arena, const Plan *plan);
json_t *bind_regions(json_t *object, const Plan *plan);
// The same, for its scales and for quantizing A.
json_t *bind_scales(json_t *object, Arena *arena, const Plan *plan);
// The same, for its narrow weights.
json_t *bind_narrow(json_t *object, Arena *arena, const Plan *plan);
// The same, for its reduced outputs.
json_t *bind_reductions(json_t *object, const Plan *plan);
// How a kernel writes D.
json_t *bind_store(const Plan *plan);
// A kernel's matrix instruction: its shape, types and asm operands.
json_t *bind_instruction(Arena *arena, const Plan *plan);

// Adds what concerns a kernel's groups, gathering and scattering, and how it names its work.
json_t *bind_routing(json_t *object, const Plan *plan);
// Which of those an operation has.
json_t *bind_routing_keys(const Operation *operation);
// A kernel's fused epilogue: its expressions as C++, and where their operands come from.
json_t *bind_epilogue(Arena *arena, const Plan *plan);
// The kernel that applies an operation's epilogue to products of type `sums` in memory.
json_t *bind_elementwise(Arena *arena, const Operation *operation, TypeId sums,
                         int compute_capability);
// The C++ type that holds an element of C, D or a named tensor.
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

// Which answers a kernel's tensors give to one question. A template that is shared among them
// spells out both cases only if both occur.
typedef struct {
  bool yes, no;
} Tally;

static inline void tally_add(Tally *tally, bool answer) {
  tally->yes |= answer;
  tally->no |= !answer;
}
// {any, all, none, mixed}
json_t *bind_tally(Tally tally);

// nvcc's flag for a kernel's architecture.
const char *bind_gencode(Arena *arena, const Plan *plan);
// The oldest CUDA release that compiles a kernel or a catalog, and the oldest that is supported.
json_t *bind_kernel_toolkit(Arena *arena, const Plan *plan);
json_t *bind_catalog_toolkit(Arena *arena, const Catalog *catalog);

#endif
