// Builds a catalog's kernel files against the CPU model with $CXX, and loads the result.
#ifndef VERIFY_HOST_COMPILER_H
#define VERIFY_HOST_COMPILER_H

#include "cuda/runner.h"

// A handle for dlsym and dlclose, or null.
void *host_compile(Runner *runner);

#endif
