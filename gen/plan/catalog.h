// Plans, proves and names every kernel of a config.
#ifndef PLAN_CATALOG_H
#define PLAN_CATALOG_H

#include "launcher/select.h"
#include "plan/derive.h"
#include "plan/descriptor.h"

typedef struct {
  Plan plan;
  const char *name;      // the symbol, and the stem of the file
  const char *hash;      // of the resolved config
  bool given[KEY_COUNT]; // by the config, rather than derived
} Kernel;

// A sweep's point, or a kernel on an architecture of `native` or `all`, that was left out.
typedef struct {
  const Operation *operation;
  const char *request, *reason;
  bool in_sweep;
} SkippedPoint;

// An operation's kernels, and the table that picks among them.
typedef struct {
  int first, count;
  int general_count; // the others are only there for their tuned sizes
  LauncherTuned *tuned;
  int tuned_count;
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

// Whether any of its points is legal. The entry has no source.
bool catalog_entry_is_legal(const Operation *operation, const KernelEntry *entry);

// Names a plan. It is not proved here.
Kernel kernel_make(Arena *arena, const char *catalog, const Plan *plan);
// The symbol of one of a kernel's passes, or null if it has no such pass.
const char *kernel_function(Arena *arena, const Kernel *kernel, LauncherPass pass);

#endif
