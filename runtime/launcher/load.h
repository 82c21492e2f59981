// A catalog's kernels, and what is learnt about them in each context when they are first used
// there.
#ifndef LAUNCHER_LOAD_H
#define LAUNCHER_LOAD_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "context.h"
#include "launch.h"
#include "memo.h"
#include "rank.h"

enum { LAUNCHER_MAX_DEVICES = 64 };

// Where a thread's calls run.
typedef struct {
  int ordinal;
  void *context;
} LauncherPlace;

// A spare kernel's residency, once a caller has forced that kernel.
typedef struct {
  atomic_bool ready;
  LauncherResidency residency;
} LauncherForced;

// One context's state. Once other threads can see it, only the memo and `forced` change.
typedef struct LauncherLoaded {
  LauncherPlace place;
  struct LauncherLoaded *next; // an earlier one of the same device
  LauncherDevice device;
  LauncherEncode encode;
  LauncherMemo memo;
  LauncherForced *forced;        // one for each kernel of the catalog
  LauncherResidency residency[]; // likewise
} LauncherLoaded;

typedef void (*LauncherEntry)(void);
typedef struct LauncherCatalog LauncherCatalog;

// An operation's share of the catalog.
typedef struct {
  LauncherCatalog *catalog;
  LauncherOperation operation;
  int first, count, general_count; // of the catalog's kernels
  const LauncherTuned *tuned;
  int tuned_count;
} LauncherFunction;

struct LauncherCatalog {
  const LauncherKernel *kernels;
  const LauncherEntry (*entries)[LAUNCHER_PASSES]; // null for a pass that a kernel lacks
  int count;
  const LauncherFunction *const *functions; // ends with null
  bool tuned;                               // some operation has a table of sizes for some card
  pthread_mutex_t loading;
  _Atomic(LauncherLoaded *) loaded[LAUNCHER_MAX_DEVICES];
  atomic_int refused_capability; // of the device that last got ERROR_ARCH, or 0
};

struct CUstream_st;

// A catalog defines these on the CUDA runtime, in runtime.h, and libtilegen on the driver.
static inline bool launcher_current_place(const LauncherCatalog *catalog, LauncherPlace *place);
static inline bool launcher_read_device(const LauncherCatalog *catalog, LauncherLoaded *loaded);
static inline bool launcher_load_kernel(const LauncherCatalog *catalog,
                                        const LauncherLoaded *loaded, int index,
                                        LauncherResidency *residency);
static inline bool launcher_launch_pass(const LauncherCatalog *catalog, int index,
                                        LauncherPass pass, LauncherLaunch *launch,
                                        struct CUstream_st *stream);

// Enqueues each of a kernel's passes that has a grid.
static inline LauncherStatus launcher_launch(const LauncherCatalog *catalog, int index,
                                             LauncherLaunch *launch, struct CUstream_st *stream) {
  for (LauncherPass pass = 0; pass < LAUNCHER_PASSES; ++pass)
    if (launch->grids[pass].x > 0 && !launcher_launch_pass(catalog, index, pass, launch, stream))
      return LAUNCHER_ERROR_CUDA;
  return LAUNCHER_OK;
}

static inline LauncherChoices launcher_choices(const LauncherFunction *function,
                                               const LauncherLoaded *loaded) {
  return (LauncherChoices){.kernels = function->catalog->kernels + function->first,
                           .count = function->count,
                           .general_count = function->general_count,
                           .tuned = function->tuned,
                           .tuned_count = function->tuned_count,
                           .device = &loaded->device,
                           .residency = loaded->residency + function->first};
}

typedef struct {
  const LauncherFunction *function;
  const LauncherLoaded *loaded;
} LauncherAdmission;

static inline bool launcher_load_admitted(void *context, int index, LauncherResidency *residency) {
  const LauncherAdmission *admission = context;
  const LauncherFunction *function = admission->function;
  return launcher_load_kernel(function->catalog, admission->loaded, function->first + index,
                              residency);
}

// Frees a state, and the earlier ones of its device.
static inline void launcher_free_loaded(LauncherLoaded *loaded) {
  while (loaded) {
    LauncherLoaded *next = loaded->next;
    free(loaded->forced);
    free(loaded);
    loaded = next;
  }
}

// Loads the kernels that a call can select into the current context. Null if that fails.
static inline LauncherLoaded *launcher_make_loaded(const LauncherCatalog *catalog,
                                                   LauncherPlace place) {
  const size_t count = (size_t)catalog->count;
  LauncherLoaded *loaded = calloc(1, sizeof *loaded + count * sizeof(LauncherResidency));
  if (!loaded)
    return NULL;
  loaded->place = place;
  loaded->forced = calloc(count, sizeof(LauncherForced));
  bool ok = loaded->forced && launcher_read_device(catalog, loaded);
  for (int i = 0; ok && catalog->functions[i]; ++i) {
    const LauncherFunction *function = catalog->functions[i];
    const LauncherChoices choices = launcher_choices(function, loaded);
    LauncherAdmission admission = {.function = function, .loaded = loaded};
    ok = launcher_admit(&choices, &function->operation, loaded->residency + function->first,
                        launcher_load_admitted, &admission);
  }
  if (ok)
    return loaded;
  launcher_free_loaded(loaded);
  return NULL;
}

static inline LauncherLoaded *launcher_find_loaded(LauncherCatalog *catalog, LauncherPlace place) {
  LauncherLoaded *loaded = atomic_load(&catalog->loaded[place.ordinal]);
  while (loaded && loaded->place.context != place.context)
    loaded = loaded->next;
  return loaded;
}

// Loads the kernels, with `loading` held. The context's `known` state, if it has one, stays in use
// unless it is that of a destroyed context that had the same handle and other SMs.
static inline LauncherLoaded *launcher_renew(LauncherCatalog *catalog, LauncherPlace place,
                                             LauncherLoaded *known) {
  LauncherLoaded *fresh = launcher_make_loaded(catalog, place);
  if (!fresh)
    return NULL;
  if (!known || known->device.sm_count != fresh->device.sm_count) {
    fresh->next = atomic_load(&catalog->loaded[place.ordinal]);
    atomic_store(&catalog->loaded[place.ordinal], fresh);
    return fresh;
  }
  bool ok = true;
  for (int i = 0; ok && i < catalog->count; ++i)
    if (atomic_load(&known->forced[i].ready))
      ok = launcher_load_kernel(catalog, fresh, i, &fresh->residency[i]);
  launcher_free_loaded(fresh);
  return ok ? known : NULL;
}

// Gives the current context's state, loading the kernels the first time. `again` loads them in any
// case, because cudaDeviceReset forgets their attributes.
static inline LauncherStatus launcher_load(LauncherCatalog *catalog, bool again,
                                           LauncherLoaded **result) {
  LauncherPlace place;
  if (!launcher_current_place(catalog, &place) || place.ordinal >= LAUNCHER_MAX_DEVICES)
    return LAUNCHER_ERROR_NO_DEVICE;
  *result = launcher_find_loaded(catalog, place);
  if (*result && !again)
    return LAUNCHER_OK;

  pthread_mutex_lock(&catalog->loading);
  *result = launcher_find_loaded(catalog, place);
  if (!*result || again)
    *result = launcher_renew(catalog, place, *result);
  pthread_mutex_unlock(&catalog->loading);
  return *result ? LAUNCHER_OK : LAUNCHER_ERROR_CUDA;
}

// The residency of a spare kernel that a caller forces, which is loaded the first time. Null if
// that fails.
static inline const LauncherResidency *launcher_load_spare(LauncherCatalog *catalog,
                                                           LauncherLoaded *loaded, int index) {
  LauncherForced *forced = &loaded->forced[index];
  if (!atomic_load(&forced->ready)) {
    pthread_mutex_lock(&catalog->loading);
    if (!atomic_load(&forced->ready)) {
      forced->residency = (LauncherResidency){.status = LAUNCHER_OK};
      atomic_store(&forced->ready,
                   launcher_load_kernel(catalog, loaded, index, &forced->residency));
    }
    pthread_mutex_unlock(&catalog->loading);
  }
  return atomic_load(&forced->ready) ? &forced->residency : NULL;
}

// Remembers a device that has led to ERROR_ARCH.
static inline void launcher_note_status(LauncherCatalog *catalog, const LauncherDevice *device,
                                        LauncherStatus status) {
  if (status == LAUNCHER_ERROR_ARCH)
    atomic_store(&catalog->refused_capability, device->compute_capability);
}

// As launcher_strerror, but for ERROR_ARCH it names the `arch` of the device that was refused.
static inline const char *launcher_describe_status(const LauncherCatalog *catalog, int status) {
  const int capability = atomic_load(&catalog->refused_capability);
  return status == LAUNCHER_ERROR_ARCH && capability != 0 ? launcher_arch_for(capability).refusal
                                                          : launcher_strerror(status);
}

// Whether any kernel can run in the current context.
static inline LauncherStatus launcher_prepare(LauncherCatalog *catalog) {
  LauncherLoaded *loaded = NULL;
  LauncherStatus status = launcher_load(catalog, true, &loaded);
  if (status != LAUNCHER_OK)
    return status;
  status = LAUNCHER_ERROR_ARCH;
  for (int i = 0; i < catalog->count && status != LAUNCHER_OK; ++i)
    if (loaded->residency[i].status != LAUNCHER_ERROR_ARCH)
      status = loaded->residency[i].status;
  launcher_note_status(catalog, &loaded->device, status);
  return status;
}

#endif
