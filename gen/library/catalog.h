// What libtilegen's handles hold.
#ifndef LIBRARY_CATALOG_H
#define LIBRARY_CATALOG_H

#pragma GCC visibility push(default)
#include "tilegen.h"
#pragma GCC visibility pop

#include "cuda/module.h"
#include "launcher/explain.h"

// Where tilegen_args has one tensor's fields, in bytes.
typedef struct {
  size_t data, ld, stride;
  size_t value; // 0 for a tensor that cannot be passed by value
} TensorFields;

struct tilegen_operation {
  LauncherFunction function;
  const Operation *operation;
  TensorFields fields[kMaxTensors];
};

TensorFields library_tensor_fields(const Operation *operation, int index);
// Returns a status, and with TILEGEN_OK the catalog's operation of this name.
int library_find_operation(const tilegen_catalog *catalog, const char *name,
                           const struct tilegen_operation **found);

// After tilegen_compile only `launcher` changes, under its own locks, so threads may share a
// catalog.
struct tilegen_catalog {
  LauncherCatalog launcher; // must come first, for catalog_owner
  Arena arena;
  Catalog planned;
  int status; // what tilegen_compile returned
  const char *diagnostics;
  struct tilegen_operation *operations;
  const char **extra_messages; // by status, from TILEGEN_ERROR_FIRST_EXTRA
  int extra_message_count;

  int compute_capability; // that the kernels were compiled for
  bool has_driver;
  Driver driver;
  Module *modules; // one for each kernel; empty for a kernel that was not compiled
};

static inline const tilegen_catalog *catalog_owner(const LauncherCatalog *launcher) {
  return (const tilegen_catalog *)launcher;
}

#endif
