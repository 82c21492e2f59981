// The first GPU, through the driver. gpu_open returns the start of one of these.
#ifndef VERIFY_GPU_H
#define VERIFY_GPU_H

#include "cuda/driver.h"
#include "verify/device.h"

typedef struct {
  Device device;
  Driver driver;
  int handle;
  void *stream, *events[2];
  void *(*functions)[LAUNCHER_PASSES]; // for each kernel of the catalog
  void *check_function, *report, *device_samples;
  CheckSample *host_samples;
} Gpu;

// Machine code for the reference, and for each kernel of the catalog.
typedef struct {
  const void *check;
  const void **kernels;
} Cubins;

// The steps of gpu_open, for a caller that goes on when some kernels do not compile. Their cubins
// are then null, as are those of kernels that the device cannot run.
Gpu *gpu_find(Runner *runner);
bool gpu_compile(Runner *runner, const LauncherDevice *device, Cubins *cubins);
bool gpu_load(Gpu *gpu, const Cubins *cubins);

// Calls a driver function, and on failure records its name and the driver's message.
#define GPU_CALL(gpu, function, ...)                                                               \
  gpu_succeeded(gpu, (gpu)->driver.function(__VA_ARGS__), #function)
bool gpu_succeeded(Gpu *gpu, int status, const char *what);

#endif
