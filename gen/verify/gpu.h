// The first GPU as a Device. The Device that gpu_open returns is the first member of a Gpu.
#ifndef VERIFY_GPU_H
#define VERIFY_GPU_H

#include "cuda/module.h"
#include "verify/device.h"

enum { kGpuAlignBytes = 256 }; // of every allocation

typedef struct {
  Device device;
  Driver driver;
  DriverError error; // of the latest driver call that failed
  int ordinal;
  void *stream, *start_event, *stop_event;
  Module *kernels;  // one for each kernel of the catalog
  Module reference; // fills and checks matrices
  Module *loaded;   // every module, to unload on closing
  int loaded_count;
  void *device_report, *device_samples;
  CheckSample *host_samples;
} Gpu;

// Machine code for the reference, and for each kernel of the catalog.
typedef struct {
  const void *reference;
  const void **kernels; // null for a kernel that does not compile, or that the device cannot run
} Cubins;

// The three steps of gpu_open, for a caller that goes on when some kernels do not compile.
Gpu *gpu_find(Runner *runner);
bool gpu_compile(Runner *runner, const LauncherDevice *device, Cubins *cubins);
bool gpu_load(Gpu *gpu, const Cubins *cubins);

// The module stays loaded until the GPU is closed.
bool gpu_load_module(Gpu *gpu, const void *cubin, ModuleNames names, Module *module);
// Enqueues a module's function on the GPU's stream.
bool gpu_launch(Gpu *gpu, const Module *module, int function, LauncherGrid grid, void **arguments);

// Makes `gpu->error` the runner's error, and returns false.
bool gpu_fail(Gpu *gpu);
// Calls a driver function. If it fails, the runner's error has its name and the driver's message.
#define GPU_CALL(gpu, function, ...)                                                               \
  (DRIVER_CALL(&(gpu)->driver, &(gpu)->error, function, __VA_ARGS__) || gpu_fail(gpu))

#endif
