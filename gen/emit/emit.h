// Expands the templates for a planned catalog, in memory. On failure, `error` says why.
#ifndef EMIT_EMIT_H
#define EMIT_EMIT_H

#include "emit/output.h"
#include "plan/catalog.h"
#include "template/template.h"

// One kernel's source file, or null.
const char *emit_kernel(Arena *arena, const TemplateSet *templates, const Catalog *catalog,
                        const Kernel *kernel, const char **error);

// Every file of the output folder.
bool emit_catalog(Arena *arena, const TemplateSet *templates, const Catalog *catalog,
                  OutputFiles *files, const char **error);

#endif
