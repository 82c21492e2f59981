// The steps that every operation's public functions share.
#ifndef LAUNCHER_CALL_H
#define LAUNCHER_CALL_H

#include <stdarg.h>
#include <stdio.h>

#include "runtime.h"

// One call's arguments, and the range of the catalog's kernels that belongs to its operation.
typedef struct {
  LauncherCatalog *catalog;
  const LauncherOperation *operation;
  int first, count;
  LauncherStatus status; // of the arguments
  Problem problem;
} LauncherCall;

typedef struct {
  const LauncherLoaded *loaded; // null if the call did not get as far as the device
  LauncherChoices choices;
  int index; // within the operation
} LauncherDecision;

static inline void launcher_validate_call(LauncherCall *call, const void *workspace) {
  call->status = launcher_validate(call->operation, &call->problem);
  if (call->status == LAUNCHER_OK && (uintptr_t)workspace % 256 != 0)
    call->status = LAUNCHER_ERROR_INVALID_WORKSPACE;
}

// Narrows a call to the catalog's kernel `index`, which is negative for a stranger.
static inline void launcher_force(LauncherCall *call, int index) {
  if (index < call->first || index >= call->first + call->count)
    call->status = LAUNCHER_ERROR_INVALID_KERNEL;
  call->first = index;
  call->count = 1;
}

static inline LauncherStatus launcher_decide(const LauncherCall *call, LauncherDecision *decision) {
  *decision = (LauncherDecision){0};
  if (call->status != LAUNCHER_OK)
    return call->status;

  // A problem that no kernel could serve on any device is the caller's to fix, so that comes first.
  const LauncherKernel *kernels = call->catalog->kernels + call->first;
  LauncherStatus status = LAUNCHER_ERROR_INVALID_KERNEL;
  for (int i = 0; i < call->count && status != LAUNCHER_OK; ++i)
    status = launcher_check_problem(call->operation, &kernels[i], &call->problem);
  if (status != LAUNCHER_OK)
    return status;

  const LauncherLoaded *loaded = NULL;
  status = launcher_load(call->catalog, false, &loaded);
  if (status != LAUNCHER_OK)
    return status;
  decision->loaded = loaded;
  decision->choices = (LauncherChoices){call->operation, kernels, call->count, &loaded->device,
                                        loaded->residency + call->first};
  return launcher_select(&decision->choices, &call->problem, &decision->index);
}

static inline LauncherStatus launcher_run(const LauncherCall *call, cudaStream_t stream) {
  if (call->status != LAUNCHER_OK || launcher_is_empty(&call->problem))
    return call->status;
  LauncherDecision decision;
  const LauncherStatus status = launcher_decide(call, &decision);
  if (status != LAUNCHER_OK)
    return status;
  return launcher_launch(call->catalog, decision.loaded, call->operation,
                         call->first + decision.index, &call->problem, stream);
}

// The catalog's index of the kernel that the call would launch, or -1.
static inline int launcher_selected(const LauncherCall *call) {
  LauncherDecision decision;
  return launcher_decide(call, &decision) == LAUNCHER_OK ? call->first + decision.index : -1;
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

static inline size_t launcher_explain(const LauncherCall *call, const char *(*name_of)(int index),
                                      char *buffer, size_t size) {
  LauncherDecision decision;
  const LauncherStatus status = launcher_decide(call, &decision);
  size_t length = 0;
  if (status != LAUNCHER_OK)
    length = launcher_append(buffer, size, 0, "no kernel: %s\n", launcher_strerror(status));

  const Problem *p = &call->problem;
  for (int i = 0; i < call->count && call->status == LAUNCHER_OK; ++i) {
    const LauncherKernel *kernel = &call->catalog->kernels[call->first + i];
    const LauncherStatus own = decision.loaded ? launcher_check(&decision.choices, i, p)
                                               : launcher_check_problem(call->operation, kernel, p);
    length = launcher_append(buffer, size, length, "%s: ", name_of(call->first + i));
    if (own != LAUNCHER_OK)
      length = launcher_append(buffer, size, length, "%s\n", launcher_strerror(own));
    else if (status != LAUNCHER_OK)
      length = launcher_append(buffer, size, length, "would serve these arguments\n");
    else
      length = launcher_append(buffer, size, length, "%s, estimated at %.0f cycles\n",
                               i == decision.index ? "selected" : "no faster",
                               launcher_estimate_cycles(&decision.choices, i, p));
  }
  return length;
}

#endif
