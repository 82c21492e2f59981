// What running a catalog's kernels needs, and how it reports.
#ifndef CUDA_RUNNER_H
#define CUDA_RUNNER_H

#include "plan/catalog.h"
#include "template/template.h"

typedef struct {
  Arena *arena;
  const TemplateSet *templates;
  const Catalog *catalog;
  const char *cache_directory; // optional, for NVRTC's machine code
  // Optional. Called as each file finishes compiling, by one thread at a time.
  void (*progress)(int done, int total);

  // Why the last function that returned false or null did.
  const char *error;
  bool missing; // a GPU, library or compiler is absent, rather than anything being wrong
} Run;

// Both return false.
bool run_fail(Run *run, const char *format, ...) PRINTF_LIKE(2, 3);
bool run_lacks(Run *run, const char *format, ...) PRINTF_LIKE(2, 3);

// From some fixed time in the past.
double run_clock_seconds(void);

int run_core_count(void);
// Calls `job` for each index below `count`, on every core, and reports progress.
void run_in_parallel(const Run *run, int count, void (*job)(void *context, int index),
                     void *context);

#endif
