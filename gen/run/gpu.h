// The first GPU, through the driver. gpu_open returns the start of one of these.
#ifndef RUN_GPU_H
#define RUN_GPU_H

#include "run/device.h"
#include "run/driver.h"

typedef struct {
  Device device;
  Driver driver;
  int handle;
  void *stream, *events[2];
  void **functions; // for each kernel of the catalog; null where it cannot run
  void *check_function, *report;
} Gpu;

// Calls a driver function, and on failure records its name and the driver's message.
#define GPU_CALL(gpu, function, ...)                                                               \
  gpu_succeeded(gpu, (gpu)->driver.function(__VA_ARGS__), #function)
bool gpu_succeeded(Gpu *gpu, int status, const char *what);

#endif
