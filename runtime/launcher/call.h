// The steps that every operation's public functions share, in a generated catalog and in
// libtilegen.
#ifndef LAUNCHER_CALL_H
#define LAUNCHER_CALL_H

#include "load.h"
#include "pack.h"
#include "validate.h"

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

// Validates the arguments. `problem` is null if the caller's were.
static inline void launcher_begin(LauncherCall *call, const LauncherFunction *function,
                                  const Problem *problem) {
  call->function = function;
  call->status = LAUNCHER_ERROR_INVALID_ARGS;
  call->forced = false;
  call->kernel = 0;
  if (!problem)
    return;
  launcher_init_job(&call->job, &function->operation, problem);
  call->status = launcher_validate(&call->job);
}

// Narrows a call to the catalog's kernel `index`, which is negative if the caller's kernel is not
// one of the catalog's.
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
  decision->choices = launcher_choices(function, loaded);
  return LAUNCHER_OK;
}

// The variant of the kernel that the caller insists on.
static inline LauncherStatus launcher_choose_forced(const LauncherCall *call,
                                                    LauncherDecision *decision) {
  const LauncherChoices *choices = &decision->choices;
  if (!choices->residency[call->kernel].spare)
    return launcher_select_variant(choices, &call->job, call->kernel, &decision->choice);
  const LauncherChoices alone = {.kernels = &choices->kernels[call->kernel],
                                 .device = choices->device,
                                 .residency =
                                     launcher_load_spare(call->function->catalog, decision->loaded,
                                                         call->function->first + call->kernel)};
  if (!alone.residency)
    return LAUNCHER_ERROR_CUDA;
  const LauncherStatus status =
      launcher_weigh(&alone, &call->job, 0, (LauncherVariant){0}, &decision->choice);
  decision->choice.kernel = call->kernel;
  return status;
}

static inline LauncherStatus launcher_choose(const LauncherCall *call, LauncherDecision *decision) {
  LauncherStatus status = launcher_ask_device(call->function, decision);
  if (status != LAUNCHER_OK)
    return status;
  const LauncherChoices choices = decision->choices;
  status = call->forced ? launcher_choose_forced(call, decision)
                        : launcher_recall(&decision->loaded->memo, call->function->first, &choices,
                                          &call->job, &decision->choice);
  launcher_note_status(call->function->catalog, choices.device, status);
  return status;
}

static inline LauncherStatus launcher_decide(const LauncherCall *call, LauncherDecision *decision) {
  decision->loaded = NULL;
  decision->choice.kernel = -1;
  if (call->status != LAUNCHER_OK)
    return call->status;
  const LauncherStatus status = launcher_choose(call, decision);
  if (status == LAUNCHER_OK)
    return status;

  // If no kernel could serve the problem on any device, the caller must change the problem. That
  // status then says more than one about this device.
  LauncherStatus fit = launcher_check_fit(call, call->kernel);
  for (int i = 1; i < call->function->count && fit != LAUNCHER_OK && !call->forced; ++i)
    fit = launcher_check_fit(call, i);
  if (fit == LAUNCHER_OK)
    return status;
  decision->loaded = NULL;
  return fit;
}

// Launches the kernel that launcher_decide has chosen for the call.
static inline LauncherStatus launcher_run_decided(const LauncherCall *call,
                                                  const LauncherDecision *decision,
                                                  struct CUstream_st *stream) {
  const LauncherCatalog *catalog = call->function->catalog;
  const int index = call->function->first + decision->choice.kernel;
  LauncherLaunch launch;
  if (launcher_prepare_launch(&call->job, &catalog->kernels[index], &decision->choice.partition,
                              decision->loaded->encode, &launch) != 0)
    return LAUNCHER_ERROR_CUDA;
  return launcher_launch(catalog, index, &launch, stream);
}

static inline LauncherStatus launcher_run(const LauncherCall *call, struct CUstream_st *stream) {
  if (call->status != LAUNCHER_OK || launcher_is_idle(call->job.operation, &call->job.problem))
    return call->status;
  LauncherDecision decision;
  const LauncherStatus status = launcher_decide(call, &decision);
  return status != LAUNCHER_OK ? status : launcher_run_decided(call, &decision, stream);
}

// Every kernel of the operation packs the same bytes, so the first that is loaded does it.
static inline LauncherStatus launcher_find_packer(const LauncherFunction *function, int *index) {
  LauncherDecision decision;
  LauncherStatus status = launcher_ask_device(function, &decision);
  if (status != LAUNCHER_OK)
    return status;
  status = LAUNCHER_ERROR_ARCH;
  for (int i = 0; i < function->count && status != LAUNCHER_OK; ++i) {
    const LauncherResidency *residency = &decision.choices.residency[i];
    if (!residency->spare && residency->status != LAUNCHER_ERROR_ARCH)
      status = residency->status;
    *index = function->first + i;
  }
  launcher_note_status(function->catalog, decision.choices.device, status);
  return status;
}

// `weights` is null if the caller's were.
static inline LauncherStatus launcher_pack_weights(const LauncherFunction *function,
                                                   const LauncherWeights *weights, void *packed,
                                                   struct CUstream_st *stream) {
  if (!weights)
    return LAUNCHER_ERROR_INVALID_ARGS;
  const LauncherPacking *packing = &function->operation.packing;
  LauncherStatus status = launcher_validate_weights(packing, weights, packed);
  if (status != LAUNCHER_OK || weights->n == 0 || weights->k == 0)
    return status;
  int index = 0;
  status = launcher_find_packer(function, &index);
  for (LauncherPackStep step = 0; step < LAUNCHER_PACK_STEPS && status == LAUNCHER_OK; ++step) {
    LauncherLaunch launch;
    launcher_prepare_pack(&function->catalog->kernels[index], packing, weights, packed, step,
                          &launch);
    status = launcher_launch(function->catalog, index, &launch, stream);
  }
  return status;
}

// The catalog's index of the kernel that the call would launch, or -1.
static inline int launcher_selected(const LauncherCall *call) {
  LauncherDecision decision;
  return launcher_decide(call, &decision) == LAUNCHER_OK
             ? call->function->first + decision.choice.kernel
             : -1;
}

// The workspace that the fastest kernel wants or, with `for_smaller_m`, one that is enough for any
// kernel and any M up to the call's. Callers ask before they allocate, so null pointers stand for
// aligned ones. It is 0 for arguments that no call could succeed with.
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
               ? launcher_workspace_bytes(&decision.choice.partition)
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

#endif
