// Builds a catalog's kernel files against the CPU model with $CXX, and loads the result.
#ifndef RUN_HOST_COMPILER_H
#define RUN_HOST_COMPILER_H

#include "run/run.h"

// A handle for dlsym and dlclose, or null.
void *host_compile(Run *run);

#endif
