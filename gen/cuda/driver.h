// The CUDA driver, as verify, bench, tune and libtilegen all use it.
//
// The interface is declared here so that tilegen builds without the toolkit. A test compares these
// declarations with cuda.h. Handles and device addresses are plain pointers.
#ifndef CUDA_DRIVER_H
#define CUDA_DRIVER_H

#include "cuda/shared_library.h"
#include "launcher/context.h"
#include "launcher/launch.h"

enum { kDriverNotReady = 600, kDriverInvalidClusterSize = 912 }; // error codes

// Attributes of a device.
enum {
  kDriverSmKhz = 13,
  kDriverSmCount = 16,
  kDriverMemoryKhz = 36,
  kDriverMemoryBusBits = 37,
  kDriverCapabilityMajor = 75,
  kDriverCapabilityMinor = 76,
  kDriverSharedBytesOptIn = 97,
};

// Attributes of a launch.
enum { kDriverClusterDimension = 4, kDriverProgrammaticSerialization = 6 };

enum { kDriverMaxDynamicSharedBytes = 8 }; // an attribute of a function
enum { kDriverCaptureRelaxed = 2 };        // a mode of stream capture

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
  X(cuGetProcAddress_v2, \
    (const char *name, void **function, int version, uint64_t flags, int *found)) \
  X(cuDeviceGet, (int *device, int ordinal)) \
  X(cuDeviceGetName, (char *name, int bytes, int device)) \
  X(cuDeviceGetAttribute, (int *value, int attribute, int device)) \
  X(cuDeviceTotalMem_v2, (size_t *bytes, int device)) \
  X(cuDevicePrimaryCtxRetain, (void **context, int device)) \
  X(cuDevicePrimaryCtxRelease_v2, (int device)) \
  X(cuCtxSetCurrent, (void *context)) \
  X(cuCtxGetCurrent, (void **context)) \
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
  X(cuMemcpyHtoDAsync_v2, (void *to, const void *from, size_t bytes, void *stream)) \
  X(cuMemcpyDtoH_v2, (void *to, const void *from, size_t bytes)) \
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
  X(cuGraphUpload, (void *executable, void *stream)) \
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

// The driver function that failed, and the error code that it returned.
typedef struct {
  const char *function;
  int code;
} DriverError;

static inline bool driver_succeeded(int code, const char *function, DriverError *error) {
  if (code != 0)
    *error = (DriverError){.function = function, .code = code};
  return code == 0;
}

// Calls a driver function. If it fails, this fills `error` and is false.
#define DRIVER_CALL(driver, error, function, ...)                                                  \
  driver_succeeded((driver)->function(__VA_ARGS__), #function, error)

// Loads the driver and initialises it.
bool driver_open(Runner *runner, Driver *driver);
// Such as "out of memory (CUDA error 2)".
const char *driver_describe_error(Arena *arena, const Driver *driver, int code);

// Retains the primary context of the first device, and makes it current in the calling thread.
bool driver_use_first_device(const Driver *driver, int *device, DriverError *error);
bool driver_read_limits(const Driver *driver, int device, LauncherDevice *limits,
                        DriverError *error);
// Null if the driver is too old to have it.
LauncherGetResource driver_find_get_resource(const Driver *driver);

#endif
