// Runs the launcher on the CUDA runtime: loads kernels once for each device, and launches them.
#ifndef LAUNCHER_RUNTIME_H
#define LAUNCHER_RUNTIME_H

#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "launch.h"
#include "validate.h"

enum { LAUNCHER_MAX_DEVICES = 64 };

// Constant once published.
typedef struct {
  int ordinal;
  LauncherDevice device;
  LauncherEncode encode;
  LauncherResidency residency[]; // one for each kernel of the catalog
} LauncherLoaded;

typedef void (*LauncherEntry)(void);

typedef struct {
  const LauncherKernel *kernels;
  const LauncherEntry *entries;
  int count;
  pthread_mutex_t loading;
  _Atomic(const LauncherLoaded *) loaded[LAUNCHER_MAX_DEVICES];
} LauncherCatalog;

// The runtime knows a kernel by the address of its host stub, as a data pointer.
static inline const void *launcher_stub(const LauncherCatalog *catalog, int index) {
  const union {
    LauncherEntry function;
    const void *data;
  } stub = {catalog->entries[index]};
  return stub.data;
}

static inline cudaLaunchConfig_t launcher_config(const LauncherKernel *kernel, unsigned grid_x,
                                                 unsigned grid_y,
                                                 cudaLaunchAttribute attributes[2]) {
  const unsigned cluster_blocks = (unsigned)(kernel->cluster_m * kernel->cluster_n);
  unsigned count = 0;
  if (cluster_blocks > 1)
    attributes[count++] = (cudaLaunchAttribute){.id = cudaLaunchAttributeClusterDimension,
                                                .val.clusterDim = {cluster_blocks, 1, 1}};
  if (kernel->dependent_launch)
    attributes[count++] =
        (cudaLaunchAttribute){.id = cudaLaunchAttributeProgrammaticStreamSerialization,
                              .val.programmaticStreamSerializationAllowed = 1};
  return (cudaLaunchConfig_t){.gridDim = {grid_x, grid_y, 1},
                              .blockDim = {(unsigned)kernel->threads, 1, 1},
                              .dynamicSmemBytes = (size_t)kernel->shared_bytes,
                              .attrs = attributes,
                              .numAttrs = count};
}

static inline cudaError_t launcher_count_resident(const LauncherKernel *kernel, const void *stub,
                                                  const LauncherDevice *device, int *blocks) {
  const int cluster_blocks = kernel->cluster_m * kernel->cluster_n;
  int count = 0;
  cudaError_t error;
  if (cluster_blocks == 1) {
    error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&count, stub, kernel->threads,
                                                          (size_t)kernel->shared_bytes);
    *blocks = count * device->sm_count;
  } else {
    // Clusters cannot use every SM, so only the driver knows how many fit.
    cudaLaunchAttribute attributes[2];
    const cudaLaunchConfig_t config =
        launcher_config(kernel, (unsigned)cluster_blocks, 1, attributes);
    error = cudaOccupancyMaxActiveClusters(&count, stub, &config);
    *blocks = count * cluster_blocks;
  }
  return error;
}

static inline cudaError_t launcher_load_kernel(const LauncherCatalog *catalog, int index,
                                               const LauncherDevice *device,
                                               LauncherResidency *residency) {
  const LauncherKernel *kernel = &catalog->kernels[index];
  const void *stub = launcher_stub(catalog, index);
  residency->status = launcher_check_device(kernel, device);
  if (residency->status != LAUNCHER_OK)
    return cudaSuccess;
  cudaError_t error =
      cudaFuncSetAttribute(stub, cudaFuncAttributeMaxDynamicSharedMemorySize, kernel->shared_bytes);
  if (error == cudaSuccess)
    error = launcher_count_resident(kernel, stub, device, &residency->resident_blocks);
  // There is no machine code for this device, and the driver cannot compile the PTX.
  if (error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidDeviceFunction ||
      error == cudaErrorUnsupportedPtxVersion || error == cudaErrorJitCompilerNotFound ||
      error == cudaErrorJitCompilationDisabled) {
    residency->status = LAUNCHER_ERROR_ARCH;
    (void)cudaGetLastError(); // handled here, so the application must not see it
    return cudaSuccess;
  }
  if (residency->resident_blocks == 0)
    residency->status = LAUNCHER_ERROR_RESOURCES;
  return error;
}

// Found at run time, so that the library loads on a machine with no driver.
static inline cudaError_t launcher_find_encode(LauncherEncode *encode) {
  enum cudaDriverEntryPointQueryResult found;
#if CUDART_VERSION >= 12050
  return cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", (void **)encode, 12000,
                                          cudaEnableDefault, &found);
#else
  return cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", (void **)encode, cudaEnableDefault,
                                 &found);
#endif
}

static inline bool launcher_load_device(const LauncherCatalog *catalog, LauncherLoaded *loaded) {
  LauncherDevice *device = &loaded->device;
  const int ordinal = loaded->ordinal;
  int major = 0, minor = 0;
  if (cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, ordinal) ||
      cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, ordinal) ||
      cudaDeviceGetAttribute(&device->sm_count, cudaDevAttrMultiProcessorCount, ordinal) ||
      cudaDeviceGetAttribute(&device->shared_limit_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                             ordinal) ||
      launcher_find_encode(&loaded->encode) || !loaded->encode)
    return false;
  device->compute_capability = 10 * major + minor;
  for (int i = 0; i < catalog->count; ++i)
    if (launcher_load_kernel(catalog, i, device, &loaded->residency[i]) != cudaSuccess)
      return false;
  return true;
}

// Gives the current device's state, loading the kernels the first time. `again` loads them in any
// case, because cudaDeviceReset forgets their attributes.
static inline LauncherStatus launcher_load(LauncherCatalog *catalog, bool again,
                                           const LauncherLoaded **result) {
  int ordinal = 0;
  if (cudaGetDevice(&ordinal) != cudaSuccess || ordinal >= LAUNCHER_MAX_DEVICES)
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

static inline LauncherStatus launcher_launch(const LauncherCatalog *catalog,
                                             const LauncherLoaded *loaded,
                                             const LauncherOperation *operation, int index,
                                             const Problem *problem, cudaStream_t stream) {
  const LauncherKernel *kernel = &catalog->kernels[index];
  const int resident_blocks = loaded->residency[index].resident_blocks;
  LauncherLaunch launch;
  int error =
      launcher_prepare_launch(operation, kernel, problem, resident_blocks, loaded->encode, &launch);
  // The driver wants a context, which a thread lacks until it has used the runtime.
  if (error == cudaErrorDeviceUninitialized && cudaSetDevice(loaded->ordinal) == cudaSuccess)
    error = launcher_prepare_launch(operation, kernel, problem, resident_blocks, loaded->encode,
                                    &launch);
  if (error)
    return LAUNCHER_ERROR_CUDA;

  cudaLaunchAttribute attributes[2];
  cudaLaunchConfig_t config = launcher_config(kernel, launch.grid_x, launch.grid_y, attributes);
  config.stream = stream;
  void *arguments[] = {&launch.problem, &launch.maps};
  return cudaLaunchKernelExC(&config, launcher_stub(catalog, index), arguments) == cudaSuccess
             ? LAUNCHER_OK
             : LAUNCHER_ERROR_CUDA;
}

#endif
