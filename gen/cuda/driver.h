// The part of the CUDA driver's interface that tilegen uses, spelled out so that it builds without
// the toolkit. A test compares it with cuda.h. Handles and device addresses are plain pointers.
#ifndef CUDA_DRIVER_H
#define CUDA_DRIVER_H

#include "cuda/shared_library.h"
#include "launcher/launch.h"

enum {
  kDriverNotReady = 600,
  kDriverSmKhz = 13,
  kDriverSmCount = 16,
  kDriverMemoryKhz = 36,
  kDriverMemoryBusBits = 37,
  kDriverCapabilityMajor = 75,
  kDriverCapabilityMinor = 76,
  kDriverSharedBytesOptIn = 97,
  kDriverMaxDynamicSharedBytes = 8,
  kDriverClusterDimension = 4,
  kDriverProgrammaticSerialization = 6,
  kDriverCaptureRelaxed = 2,
};

typedef struct {
  int id;
  alignas(8) unsigned value[16];
} DriverLaunchAttribute;

typedef struct {
  unsigned grid[3], block[3], shared_bytes;
  void *stream;
  DriverLaunchAttribute *attributes;
  unsigned attribute_count;
} DriverLaunchConfig;

// clang-format off
#define DRIVER_FUNCTIONS(X) \
  X(cuInit, (unsigned flags)) \
  X(cuGetErrorString, (int error, const char **text)) \
  X(cuDeviceGet, (int *device, int ordinal)) \
  X(cuDeviceGetName, (char *name, int bytes, int device)) \
  X(cuDeviceGetAttribute, (int *value, int attribute, int device)) \
  X(cuDeviceTotalMem_v2, (size_t *bytes, int device)) \
  X(cuDevicePrimaryCtxRetain, (void **context, int device)) \
  X(cuDevicePrimaryCtxRelease_v2, (int device)) \
  X(cuCtxSetCurrent, (void *context)) \
  X(cuCtxGetDevice, (int *device)) \
  X(cuLibraryLoadData, \
    (void **library, const void *image, void *, void *, unsigned, void *, void *, unsigned)) \
  X(cuLibraryUnload, (void *library)) \
  X(cuLibraryGetKernel, (void **kernel, void *library, const char *name)) \
  X(cuKernelSetAttribute, (int attribute, int value, void *kernel, int device)) \
  X(cuKernelGetFunction, (void **function, void *kernel)) \
  X(cuMemAlloc_v2, (void **memory, size_t bytes)) \
  X(cuMemFree_v2, (void *memory)) \
  X(cuMemsetD8Async, (void *memory, unsigned char value, size_t bytes, void *stream)) \
  X(cuMemcpyDtoH_v2, (void *to, const void *from, size_t bytes)) \
  X(cuModuleLoadData, (void **module, const void *image)) \
  X(cuModuleGetFunction, (void **function, void *module, const char *name)) \
  X(cuFuncSetAttribute, (void *function, int attribute, int value)) \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, \
    (int *blocks, void *function, int threads, size_t shared_bytes)) \
  X(cuOccupancyMaxActiveClusters, \
    (int *clusters, void *function, const DriverLaunchConfig *config)) \
  X(cuLaunchKernelEx, \
    (const DriverLaunchConfig *config, void *function, void **arguments, void **extra)) \
  X(cuTensorMapEncodeTiled, \
    (TensorMap *, int, uint32_t, uintptr_t, const uint64_t *, const uint64_t *, const uint32_t *, \
     const uint32_t *, int, int, int, int)) \
  X(cuStreamCreate, (void **stream, unsigned flags)) \
  X(cuStreamQuery, (void *stream)) \
  X(cuStreamBeginCapture_v2, (void *stream, int mode)) \
  X(cuStreamEndCapture, (void *stream, void **graph)) \
  X(cuGraphInstantiateWithFlags, (void **executable, void *graph, unsigned long long flags)) \
  X(cuGraphLaunch, (void *executable, void *stream)) \
  X(cuGraphDestroy, (void *graph)) \
  X(cuGraphExecDestroy, (void *executable)) \
  X(cuEventCreate, (void **event, unsigned flags)) \
  X(cuEventRecord, (void *event, void *stream)) \
  X(cuEventSynchronize, (void *event)) \
  X(cuEventElapsedTime, (float *milliseconds, void *start, void *stop))
// clang-format on

typedef struct {
  DRIVER_FUNCTIONS(LIBRARY_POINTER)
} Driver;

// Loads and initialises it.
bool driver_open(Runner *runner, Driver *driver);

// Each of these returns 0, or the driver's error.
int driver_read_limits(const Driver *driver, int device, LauncherDevice *limits);
int driver_launch(const Driver *driver, void *function, LauncherPass pass, LauncherLaunch *launch,
                  void *stream);
// For a kernel's multiplying function, which must have been allowed its shared memory.
int driver_count_resident(const Driver *driver, void *function, const LauncherKernel *kernel,
                          const LauncherDevice *limits, LauncherResidency *residency);

#endif
