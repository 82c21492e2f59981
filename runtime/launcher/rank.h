// The order in which an operation's architectures serve a device, and which kernels no call there
// can select. Estimates are in each architecture's own cycles, so they cannot decide this.
#ifndef LAUNCHER_RANK_H
#define LAUNCHER_RANK_H

#include "arch.h"
#include "select.h"

// An architecture's rank is even. The odd rank below it is for a newer one that must come after it.
enum { LAUNCHER_RANK_STEP = 2, LAUNCHER_RANKS = LAUNCHER_RANK_STEP * (LAUNCHER_ARCH_COUNT + 1) };

// Whether one architecture has kernels that move whole chunks, and whether the device can run them.
// The others are slow fallbacks. A tile far smaller than the architecture's largest suits few
// sizes, so it does not make the architecture runnable.
typedef struct {
  bool built, runnable;
} LauncherAligned;

static inline LauncherAligned launcher_find_aligned(const LauncherChoices *choices,
                                                    int compute_capability) {
  enum { kFarSmallerFactor = 8 };
  long long built_area = 0;
  long long runnable_area = 0;
  for (int i = 0; i < choices->general_count; ++i) {
    const LauncherKernel *kernel = &choices->kernels[i];
    if (kernel->compute_capability != compute_capability ||
        kernel->tensors[LAUNCHER_A].align_bytes < LAUNCHER_CHUNK_BYTES)
      continue;
    const long long area = (long long)kernel->tile_m * kernel->tile_n;
    built_area = launcher_max(built_area, area);
    if (launcher_check_device(kernel, choices->device) == LAUNCHER_OK)
      runnable_area = launcher_max(runnable_area, area);
  }
  return (LauncherAligned){.built = built_area > 0,
                           .runnable = runnable_area * kFarSmallerFactor > built_area};
}

// Sets each kernel's rank. A newer architecture has a higher one, unless the device can run only
// its fallbacks, as later cards can of sm_90a: then it comes just after the newest one whose
// aligned kernels run. Kernels that are only there for tuned sizes rank below all others.
static inline void launcher_rank(const LauncherChoices *choices, LauncherResidency *residency) {
  int aligned_rank = 0; // of the newest architecture so far whose aligned kernels run
  for (int arch = 0; arch < LAUNCHER_ARCH_COUNT; ++arch) {
    const int capability = launcher_archs[arch].compute_capability;
    const LauncherAligned aligned = launcher_find_aligned(choices, capability);
    int rank = LAUNCHER_RANK_STEP * (arch + 1);
    if (aligned.runnable)
      aligned_rank = rank;
    else if (aligned.built && aligned_rank > 0)
      rank = aligned_rank - 1;
    for (int i = 0; i < choices->count; ++i)
      if (choices->kernels[i].compute_capability == capability)
        residency[i].rank = rank + (i < choices->general_count ? LAUNCHER_RANKS : 0);
  }
}

// Whether `kernel` serves every call that `other` does.
static inline bool launcher_covers(const LauncherOperation *operation, const LauncherKernel *kernel,
                                   const LauncherKernel *other) {
  // TMA and slicing limit the sizes, and a fixed number of splits may need a workspace.
  if (kernel->persistent || kernel->sliced || kernel->least_splits > 1)
    return false;
  for (int i = 0; i < operation->tensor_count; ++i) {
    const int element_bytes = operation->tensors[i].element_bits / LAUNCHER_BYTE_BITS;
    const int given_bytes = other->repacks ? element_bytes : other->tensors[i].align_bytes;
    if (!operation->tensors[i].packed &&
        kernel->tensors[i].align_bytes > launcher_max(given_bytes, element_bytes))
      return false;
  }
  return true;
}

// Whether a loaded kernel of a higher rank would take every call from kernel `index`.
static inline bool launcher_is_covered(const LauncherChoices *choices,
                                       const LauncherOperation *operation, int index) {
  const LauncherResidency *residency = choices->residency;
  for (int i = 0; i < choices->count; ++i)
    if (residency[i].rank > residency[index].rank && residency[i].status == LAUNCHER_OK &&
        !residency[i].spare &&
        launcher_covers(operation, &choices->kernels[i], &choices->kernels[index]))
      return true;
  return false;
}

// Loads the operation's kernel `index` and completes its residency. False if that fails.
typedef bool (*LauncherLoadOne)(void *context, int index, LauncherResidency *residency);

// Fills `residency`, which is also that of `choices`, and loads each kernel that a call can select.
// The highest ranks go first, so that a lower one steps in where they turn out not to run. Without
// `load`, every kernel is taken to load.
static inline bool launcher_admit(const LauncherChoices *choices,
                                  const LauncherOperation *operation, LauncherResidency *residency,
                                  LauncherLoadOne load, void *context) {
  for (int i = 0; i < choices->count; ++i)
    residency[i] = (LauncherResidency){
        .status = launcher_check_device(&choices->kernels[i], choices->device), .spare = true};
  launcher_rank(choices, residency);
  for (int i = 0; i < choices->tuned_count; ++i)
    if (strcmp(choices->tuned[i].card, choices->device->name) == 0)
      residency[choices->tuned[i].kernel].spare = false;

  int first_capability = 0; // of the first kernel that is admitted
  for (int rank = 2 * LAUNCHER_RANKS; rank > 0; --rank) {
    for (int i = 0; i < choices->count; ++i) {
      LauncherResidency *own = &residency[i];
      if (own->rank != rank)
        continue;
      own->spare =
          own->spare && own->status == LAUNCHER_OK && launcher_is_covered(choices, operation, i);
      // Only the kernels of one architecture are sure to add up a row alike.
      const int capability = choices->kernels[i].compute_capability;
      own->spare |= operation->batch_invariant && own->status == LAUNCHER_OK &&
                    first_capability != 0 && capability != first_capability;
      if (own->status == LAUNCHER_OK && !own->spare && load && !load(context, i, own))
        return false;
      if (own->status == LAUNCHER_OK && first_capability == 0)
        first_capability = capability;
    }
  }
  return true;
}

// The value of `arch` that serves the device, if the operation has no kernel for it. Otherwise
// null.
static inline const char *launcher_missing_arch(const LauncherChoices *choices) {
  const LauncherArch arch = launcher_arch_for(choices->device->compute_capability);
  for (int i = 0; i < choices->general_count; ++i)
    if (choices->kernels[i].compute_capability == arch.compute_capability)
      return NULL;
  return arch.name;
}

#endif
