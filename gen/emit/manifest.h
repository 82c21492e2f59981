// A catalog as JSON: the contents of manifest.json, and of `check --json`.
#ifndef EMIT_MANIFEST_H
#define EMIT_MANIFEST_H

#include <jansson.h>

#include "plan/catalog.h"

// Returns a new reference.
json_t *manifest_describe(Arena *arena, const Catalog *catalog);
void manifest_write(const json_t *manifest, FILE *stream);

// Within the output folder.
const char *manifest_kernel_path(Arena *arena, const Kernel *kernel);

#endif
