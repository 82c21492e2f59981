// The context for compiling and running a catalog's kernels: its inputs, and its last error.
#ifndef CUDA_RUNNER_H
#define CUDA_RUNNER_H

#include "plan/catalog.h"
#include "template/template.h"

typedef struct {
  Arena *arena;
  const TemplateSet *templates;
  const Catalog *catalog;
  const char *cache_directory; // optional, for NVRTC's machine code
  bool skips_spares;           // only kernels that a call can select are compiled for a device
  uint64_t routing_seed;       // of the groups' sizes, and of the rows to gather and scatter
  // Optional. Called as each file finishes compiling, by one thread at a time.
  void (*progress)(int done, int total);

  // Set by each function that fails, which then returns false or null.
  const char *error;
  bool missing; // the error is that a GPU, a library or a compiler is absent
} Runner;

// Both record the error and return false. runner_lacks also sets `missing`.
bool runner_fail(Runner *runner, const char *format, ...) PRINTF_LIKE(2, 3);
bool runner_lacks(Runner *runner, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
