// What libtilegen's handles hold.
#ifndef LIBRARY_CATALOG_H
#define LIBRARY_CATALOG_H

#pragma GCC visibility push(default)
#include "tilegen.h"
#pragma GCC visibility pop

#include "cuda/driver.h"
#include "launcher/call.h"

struct tilegen_operation {
  LauncherFunction function;
  const Operation *operation;
};

// Constant once compiled, but for what the launcher guards.
struct tilegen_catalog {
  LauncherCatalog launcher; // first, so that the launcher's pointer is also this one's
  Arena arena;
  Catalog planned;
  int status; // of compiling it
  const char *diagnostics;
  struct tilegen_operation *operations;
  const char **extra_messages; // by status, from TILEGEN_ERROR_FIRST_EXTRA
  int extra_message_count;

  int compute_capability;
  bool has_driver;
  Driver driver;
  // For each kernel; null if it was not compiled. Unlike modules, these suit every context.
  void **libraries, *(*functions)[LAUNCHER_PASSES];
};

#endif
