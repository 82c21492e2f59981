// Expands the templates for a planned catalog, in memory. On failure, `error` says why.
#ifndef EMIT_EMIT_H
#define EMIT_EMIT_H

#include "emit/interface.h"
#include "emit/output.h"
#include "plan/catalog.h"
#include "template/template.h"

// One kernel's source file, or null.
const char *emit_kernel(Arena *arena, const TemplateSet *templates, const Catalog *catalog,
                        const Kernel *kernel, const char **error);

// Every file of the output folder.
bool emit_catalog(Arena *arena, const TemplateSet *templates, const Catalog *catalog, bool python,
                  OutputFiles *files, const char **error);

// The Python package's __init__.py, for a library whose arguments are as `interface` says. Or null.
const char *emit_python_module(Arena *arena, const TemplateSet *templates, const Catalog *catalog,
                               InterfaceOf interface, const char **error);

// The reference's steps, as a kernel.
const char *emit_reference(Arena *arena, const TemplateSet *templates);

// The kernels that run beside those that are timed.
const char *emit_timing(Arena *arena, const TemplateSet *templates, const char **error);

// For bench's unfused route: kernels that apply an epilogue to products of type `sums` in memory,
// kElementwiseVector elements or one at a time.
enum { kElementwiseVector = 8 };
const char *emit_elementwise(Arena *arena, const TemplateSet *templates, const Operation *operation,
                             TypeId sums, int compute_capability, const char **error);

#endif
