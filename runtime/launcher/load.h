// A catalog's kernels, and what is learnt about them on each device when they are first used there.
#ifndef LAUNCHER_LOAD_H
#define LAUNCHER_LOAD_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "launch.h"
#include "memo.h"

enum { LAUNCHER_MAX_DEVICES = 64 };

// One device's state. Once other threads can see it, only the memo changes.
typedef struct {
  int ordinal;
  LauncherDevice device;
  LauncherEncode encode;
  LauncherMemo memo;
  LauncherResidency residency[]; // one for each kernel of the catalog
} LauncherLoaded;

typedef void (*LauncherEntry)(void);

typedef struct {
  const LauncherKernel *kernels;
  const LauncherEntry (*entries)[LAUNCHER_PASSES]; // null for a pass that a kernel lacks
  int count;
  bool tuned; // some operation has a table of sizes for some card
  pthread_mutex_t loading;
  _Atomic(LauncherLoaded *) loaded[LAUNCHER_MAX_DEVICES];
} LauncherCatalog;

struct CUstream_st;

// A catalog defines these on the CUDA runtime, in runtime.h, and libtilegen on the driver.
static inline bool launcher_current_device(const LauncherCatalog *catalog, int *ordinal);
static inline bool launcher_load_device(const LauncherCatalog *catalog, LauncherLoaded *loaded);
static inline LauncherStatus launcher_launch(const LauncherCatalog *catalog,
                                             const LauncherLoaded *loaded, const LauncherJob *job,
                                             int index, const LauncherPartition *partition,
                                             struct CUstream_st *stream);

// Gives the current device's state, loading the kernels the first time. `again` loads them in any
// case, because cudaDeviceReset forgets their attributes.
static inline LauncherStatus launcher_load(LauncherCatalog *catalog, bool again,
                                           LauncherLoaded **result) {
  int ordinal = 0;
  if (!launcher_current_device(catalog, &ordinal) || ordinal >= LAUNCHER_MAX_DEVICES)
    return LAUNCHER_ERROR_NO_DEVICE;
  *result = atomic_load(&catalog->loaded[ordinal]);
  if (*result && !again)
    return LAUNCHER_OK;

  pthread_mutex_lock(&catalog->loading);
  *result = atomic_load(&catalog->loaded[ordinal]);
  bool ok = *result && !again;
  LauncherLoaded *loaded =
      ok ? NULL : calloc(1, sizeof *loaded + (size_t)catalog->count * sizeof(LauncherResidency));
  if (loaded) {
    loaded->ordinal = ordinal;
    ok = launcher_load_device(catalog, loaded);
  }
  if (ok && !*result) {
    *result = loaded;
    atomic_store(&catalog->loaded[ordinal], loaded);
  } else {
    free(loaded);
  }
  pthread_mutex_unlock(&catalog->loading);
  return ok ? LAUNCHER_OK : LAUNCHER_ERROR_CUDA;
}

// Whether any kernel can run on the current device.
static inline LauncherStatus launcher_prepare(LauncherCatalog *catalog) {
  LauncherLoaded *loaded = NULL;
  LauncherStatus status = launcher_load(catalog, true, &loaded);
  if (status != LAUNCHER_OK)
    return status;
  status = LAUNCHER_ERROR_ARCH;
  for (int i = 0; i < catalog->count && status != LAUNCHER_OK; ++i)
    if (loaded->residency[i].status != LAUNCHER_ERROR_ARCH)
      status = loaded->residency[i].status;
  return status;
}

#endif
