// Somewhere to run a catalog's kernels: a GPU, or the CPU model.
#ifndef VERIFY_DEVICE_H
#define VERIFY_DEVICE_H

#include "cuda/runner.h"
#include "launcher/launch.h"
#include "reference/reference.h"

typedef struct Device Device;

struct Device {
  Runner *runner;
  const char *name;
  bool is_model;
  double memory_bytes;
  LauncherDevice limits;
  LauncherEncode encode;
  LauncherResidency *residency; // for each kernel of the catalog

  // Returns memory that is filled with 0xFF, or null.
  unsigned char *(*allocate)(Device *device, size_t bytes, int align_bytes);
  void (*release)(Device *device, unsigned char *memory, size_t bytes);
  // Copies from the host, after all that was launched. `from` may be freed once it returns.
  bool (*write)(Device *device, unsigned char *memory, const void *from, size_t bytes);
  // May return before the kernel has finished. `given` is the problem before any repacking.
  bool (*launch)(Device *device, int kernel, LauncherPass pass, const Problem *given,
                 LauncherLaunch *launch);
  // Waits for all that was launched, and gives up once that has taken `seconds`.
  bool (*wait)(Device *device, double seconds);
  // Runs one step of the reference. `report` may be null for a step that only fills a matrix.
  bool (*check)(Device *device, const CheckJob *job, CheckReport *report);
  void (*close)(Device *device);
  bool lost; // after a fault or a hang, a GPU can run nothing more
};

// Each compiles and loads every kernel of the runner's catalog that the device can run. Null on
// failure.
Device *gpu_open(Runner *runner);
Device *model_open(Runner *runner);

// One of the catalog's kernels and a requested variant. It runs in the nearest variant that fits.
typedef struct {
  Device *device;
  int kernel;
  LauncherVariant variant;
} Pick;

// Finds the variant and partition in which it would run a valid problem, given a workspace of up to
// `workspace_bytes`.
LauncherStatus pick_weigh(const Pick *pick, Problem problem, size_t workspace_bytes,
                          LauncherChoice *choice);
// Launches it on a valid problem that it serves, as the generated catalog would.
bool pick_launch(void *pick, const Problem *problem);

// Such as ", cluster 2x1, 4 splits". It leaves out a cluster that the kernel itself fixes.
const char *variant_describe(Arena *arena, const Plan *plan, LauncherVariant variant);

// What a call of the generated catalog would select for operation `index`, given up to
// `workspace_bytes`.
LauncherStatus device_select(Device *device, int index, Problem problem, size_t workspace_bytes,
                             Pick *pick);

#endif
