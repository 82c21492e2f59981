// What libtilegen's handles hold.
#ifndef LIBRARY_CATALOG_H
#define LIBRARY_CATALOG_H

#include <locale.h>

#pragma GCC visibility push(default)
#include "tilegen.h"
#pragma GCC visibility pop

#include "cuda/module.h"
#include "cuda/runner.h"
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

// After tilegen_compile, a catalog changes only under the launcher's lock, so threads may share it.
struct tilegen_catalog {
  LauncherCatalog launcher; // must come first, for catalog_owner
  Arena arena;
  Catalog planned;
  int status; // what tilegen_compile returned
  _Atomic(const char *) diagnostics;
  struct tilegen_operation *operations;
  const char **extra_messages; // by status, from TILEGEN_ERROR_FIRST_EXTRA
  int extra_message_count;

  int compute_capability; // that the kernels were compiled for
  bool has_driver;
  Driver driver;
  Module *modules; // one for each kernel; empty for a kernel that was not compiled

  const char *cache_directory; // null for no cache
  bool on_demand;
  Module probe;               // an empty kernel, for asking how many blocks a device would hold
  _Atomic uint64_t *ready_on; // for each kernel, a bit for each device where it can be launched
};

// Numbers must be read and written with a decimal point, whatever the program's locale. The first
// returns the thread's locale, for the second.
locale_t library_enter_plain_locale(void);
void library_leave_plain_locale(locale_t previous);

// For compiling the catalog's kernels.
Runner library_runner(const tilegen_catalog *catalog, Arena *arena);
bool library_load_kernel(tilegen_catalog *catalog, Runner *runner, int index, const void *cubin);

static inline const tilegen_catalog *catalog_owner(const LauncherCatalog *launcher) {
  return (const tilegen_catalog *)launcher;
}

#endif
