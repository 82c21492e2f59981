// The names that templates and the manifest see. Each function returns a new reference.
#ifndef EMIT_BINDINGS_H
#define EMIT_BINDINGS_H

#include <jansson.h>

#include "plan/catalog.h"

json_t *bind_kernel(Arena *arena, const Catalog *catalog, const Kernel *kernel);
json_t *bind_catalog(Arena *arena, const Catalog *catalog);

// {name, a: {type, layout, ...}, b, d, accumulator}
json_t *bind_operation(const Operation *operation);
// {threads, shared_bytes, registers, accumulators, blocks_per_sm}
json_t *bind_resources(const Plan *plan);

// nvcc's flag for a kernel's architecture.
const char *bind_gencode(Arena *arena, const Plan *plan);

#endif
