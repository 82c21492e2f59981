// The steps that every operation's public functions share, in a generated catalog and in
// libtilegen.
#ifndef LAUNCHER_CALL_H
#define LAUNCHER_CALL_H

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "launch.h"
#include "memo.h"
#include "validate.h"

enum { LAUNCHER_MAX_DEVICES = 64 };

// Constant once published, but for the memo.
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
                                             int index, const LauncherWay *way,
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

// An operation's share of the catalog.
typedef struct {
  LauncherCatalog *catalog;
  LauncherOperation operation;
  int first, count, general_count; // of the catalog's kernels
  const LauncherTuned *tuned;
  int tuned_count;
} LauncherFunction;

typedef struct {
  const LauncherFunction *function;
  LauncherStatus status; // of the arguments
  LauncherJob job;
  bool forced;
  int kernel; // the one that was forced, within the operation
} LauncherCall;

typedef struct {
  LauncherLoaded *loaded; // null if the device has no say in the result
  LauncherChoices choices;
  LauncherChoice choice;
} LauncherDecision;

// A packed matrix's stride. Wraps where it overflows; validation then refuses the sizes.
static inline int64_t launcher_area(int64_t rows, int64_t columns) {
  return (int64_t)((uint64_t)rows * (uint64_t)columns);
}

// `problem` is null if the caller's arguments were.
static inline LauncherCall launcher_call(const LauncherFunction *function, const Problem *problem) {
  if (!problem)
    return (LauncherCall){.function = function, .status = LAUNCHER_ERROR_INVALID_ARGS};
  LauncherCall call = {.function = function, .job = launcher_job(&function->operation, problem)};
  call.status = launcher_validate(&call.job);
  return call;
}

// Narrows a call to the catalog's kernel `index`, which is negative for a stranger.
static inline void launcher_force(LauncherCall *call, int index) {
  call->forced = true;
  call->kernel = index - call->function->first;
  if (call->kernel < 0 || call->kernel >= call->function->count)
    call->status = LAUNCHER_ERROR_INVALID_KERNEL;
}

static inline LauncherStatus launcher_check_fit(const LauncherCall *call, int index) {
  LauncherFit fit;
  return launcher_fit(&call->job, &call->function->catalog->kernels[call->function->first + index],
                      &fit);
}

static inline LauncherStatus launcher_ask_device(const LauncherFunction *function,
                                                 LauncherDecision *decision) {
  LauncherLoaded *loaded = NULL;
  const LauncherStatus status = launcher_load(function->catalog, false, &loaded);
  if (status != LAUNCHER_OK)
    return status;
  decision->loaded = loaded;
  decision->choices = (LauncherChoices){function->catalog->kernels + function->first,
                                        function->count,
                                        function->general_count,
                                        function->tuned,
                                        function->tuned_count,
                                        &loaded->device,
                                        loaded->residency + function->first};
  return LAUNCHER_OK;
}

static inline LauncherStatus launcher_choose(const LauncherCall *call, LauncherDecision *decision) {
  const LauncherStatus status = launcher_ask_device(call->function, decision);
  if (status != LAUNCHER_OK)
    return status;
  const LauncherChoices choices = decision->choices;
  return call->forced
             ? launcher_select_variant(&choices, &call->job, call->kernel, &decision->choice)
             : launcher_recall(&decision->loaded->memo, call->function->first, &choices, &call->job,
                               &decision->choice);
}

static inline LauncherStatus launcher_decide(const LauncherCall *call, LauncherDecision *decision) {
  decision->loaded = NULL;
  if (call->status != LAUNCHER_OK)
    return call->status;
  const LauncherStatus status = launcher_choose(call, decision);
  if (status == LAUNCHER_OK)
    return status;

  // A problem that no kernel could serve on any device is the caller's to fix, so that is the
  // error.
  LauncherStatus fit = launcher_check_fit(call, call->kernel);
  for (int i = 1; i < call->function->count && fit != LAUNCHER_OK && !call->forced; ++i)
    fit = launcher_check_fit(call, i);
  if (fit == LAUNCHER_OK)
    return status;
  decision->loaded = NULL;
  return fit;
}

static inline LauncherStatus launcher_run(const LauncherCall *call, struct CUstream_st *stream) {
  if (call->status != LAUNCHER_OK || launcher_is_empty(&call->job.problem))
    return call->status;
  LauncherDecision decision;
  const LauncherStatus status = launcher_decide(call, &decision);
  if (status != LAUNCHER_OK)
    return status;
  return launcher_launch(call->function->catalog, decision.loaded, &call->job,
                         call->function->first + decision.choice.kernel, &decision.choice.way,
                         stream);
}

// The catalog's index of the kernel that the call would launch, or -1.
static inline int launcher_selected(const LauncherCall *call) {
  LauncherDecision decision;
  return launcher_decide(call, &decision) == LAUNCHER_OK
             ? call->function->first + decision.choice.kernel
             : -1;
}

// Callers ask before they allocate, so null pointers stand for aligned ones. Arguments that no call
// could succeed with want nothing.
static inline size_t launcher_workspace(const LauncherCall *call, bool for_smaller_m) {
  LauncherDecision decision;
  if (call->status == LAUNCHER_ERROR_INVALID_ARGS || !launcher_has_valid_shape(&call->job) ||
      launcher_is_empty(&call->job.problem) ||
      launcher_ask_device(call->function, &decision) != LAUNCHER_OK)
    return 0;
  const LauncherJob job = launcher_with_workspace(call->job, SIZE_MAX);
  const LauncherChoices *choices = &decision.choices;
  if (!for_smaller_m)
    return launcher_recall(&decision.loaded->memo, call->function->first, choices, &job,
                           &decision.choice) == LAUNCHER_OK
               ? launcher_workspace_bytes(&decision.choice.way)
               : 0;
  size_t most = 0;
  for (int i = 0; i < choices->count; ++i) {
    const size_t bytes =
        choices->residency[i].status == LAUNCHER_OK
            ? launcher_workspace_bound(&job, &choices->kernels[i], &choices->residency[i])
            : 0;
    most = bytes > most ? bytes : most;
  }
  return most;
}

// Like snprintf at offset `length`. Returns the new length, whether or not it fits.
__attribute__((format(printf, 4, 5))) static inline size_t
launcher_append(char *buffer, size_t size, size_t length, const char *format, ...) {
  va_list values;
  va_start(values, format);
  const bool fits = buffer && length < size;
  const int added =
      vsnprintf(fits ? buffer + length : NULL, fits ? size - length : 0, format, values);
  va_end(values);
  return length + (size_t)added;
}

// What an explanation needs beside numbers.
typedef struct {
  const char *(*kernel)(const LauncherCatalog *catalog, int index);
  const char *(*status)(const LauncherCatalog *catalog, int status);
} LauncherWords;

static inline size_t launcher_explain(const LauncherCall *call, LauncherWords words, char *buffer,
                                      size_t size) {
  LauncherDecision decision;
  const LauncherStatus status = launcher_decide(call, &decision);
  size_t length = 0;
  if (status != LAUNCHER_OK)
    length = launcher_append(buffer, size, 0, "no kernel: %s\n",
                             words.status(call->function->catalog, status));

  for (int i = 0; i < call->function->count && call->status == LAUNCHER_OK; ++i) {
    LauncherChoice own_choice = {0};
    const LauncherStatus own =
        decision.loaded ? launcher_select_variant(&decision.choices, &call->job, i, &own_choice)
                        : launcher_check_fit(call, i);
    length =
        launcher_append(buffer, size, length,
                        "%s: ", words.kernel(call->function->catalog, call->function->first + i));
    if (own != LAUNCHER_OK || status != LAUNCHER_OK) {
      length = launcher_append(buffer, size, length, "%s\n",
                               own != LAUNCHER_OK ? launcher_strerror(own)
                                                  : "would serve these arguments");
      continue;
    }
    const bool tuned = decision.choice.tuned;
    length =
        launcher_append(buffer, size, length, "%s, estimated at %.0f cycles",
                        i == decision.choice.kernel ? (tuned ? "selected by tuning" : "selected")
                        : tuned                     ? "not the tuned one"
                        : i >= call->function->general_count &&
                                decision.choice.kernel < call->function->general_count
                            ? "tuned for other sizes"
                            : "no faster",
                        own_choice.cycles);
    const LauncherVariant *variant = &own_choice.way.variant;
    if (own_choice.way.unit_blocks > 1)
      length = launcher_append(buffer, size, length, ", cluster %dx%d", variant->cluster_m,
                               variant->cluster_n);
    if (own_choice.way.runs > 0)
      length = launcher_append(buffer, size, length, ", %d splits", variant->splits);
    length = launcher_append(buffer, size, length, "\n");
  }
  return length;
}

#endif
