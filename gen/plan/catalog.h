// Plans, proves and names every kernel of a config.
#ifndef PLAN_CATALOG_H
#define PLAN_CATALOG_H

#include "plan/plan.h"

typedef struct {
  Plan plan;
  const char *name;      // the symbol, and the stem of the file
  const char *hash;      // of the resolved config
  bool given[KEY_COUNT]; // by the config, rather than derived
} Kernel;

// A sweep point that was left out.
typedef struct {
  const Operation *operation;
  const char *request, *reason;
} SkippedPoint;

typedef struct {
  int first, count;
} KernelRange;

typedef struct {
  Config config;
  Kernel *kernels; // grouped by operation
  int kernel_count;
  KernelRange *ranges; // one for each operation
  SkippedPoint *skipped;
  int skipped_count;
} Catalog;

// The catalog is only usable if the diagnostics hold no error afterwards.
Catalog catalog_plan(Config config, Diagnostics *diagnostics);

#endif
