// What was decided about a kernel, and what that costs, as text.
#ifndef EMIT_EXPLAIN_H
#define EMIT_EXPLAIN_H

#include "plan/catalog.h"

const char *explain_kernel(Arena *arena, const Kernel *kernel);

#endif
