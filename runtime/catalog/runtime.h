// Runs the launcher on the CUDA runtime: loads kernels once for each context, and launches them.
#ifndef LAUNCHER_RUNTIME_H
#define LAUNCHER_RUNTIME_H

#include <cuda_runtime_api.h>

#include "explain.h"

#if CUDART_VERSION >= 13000
#define LAUNCHER_OLD_DRIVER_MESSAGE                                                                \
  "the NVIDIA driver is too old for this library; install 580 or newer, or build with CUDA 12"
#else
#define LAUNCHER_OLD_DRIVER_MESSAGE "the NVIDIA driver is too old; install 550 or newer"
#endif

// A driver runs every release of its own major version and of older ones. Without a driver, the
// runtime gives the same error as for an old one, but a version of 0.
static inline bool launcher_driver_is_too_old(void) {
  enum { kMajorStep = 1000 };
  int version = 0;
  return cudaDriverGetVersion(&version) == cudaSuccess && version > 0 &&
         version / kMajorStep < CUDART_VERSION / kMajorStep;
}

// The runtime knows a kernel by the address of its host stub, as a data pointer.
static inline const void *launcher_stub(const LauncherCatalog *catalog, int index,
                                        LauncherPass pass) {
  const union {
    LauncherEntry function;
    const void *data;
  } stub = {catalog->entries[index][pass]};
  return stub.data;
}

static inline cudaLaunchConfig_t launcher_config(const LauncherGrid *grid,
                                                 cudaLaunchAttribute attributes[2]) {
  unsigned count = 0;
  if (grid->cluster_blocks > 1)
    attributes[count++] =
        (cudaLaunchAttribute){.id = cudaLaunchAttributeClusterDimension,
                              .val.clusterDim = {(unsigned)grid->cluster_blocks, 1, 1}};
  if (grid->dependent)
    attributes[count++] =
        (cudaLaunchAttribute){.id = cudaLaunchAttributeProgrammaticStreamSerialization,
                              .val.programmaticStreamSerializationAllowed = 1};
  return (cudaLaunchConfig_t){.gridDim = {grid->x, grid->y, 1},
                              .blockDim = {(unsigned)grid->threads, 1, 1},
                              .dynamicSmemBytes = (size_t)grid->shared_bytes,
                              .attrs = attributes,
                              .numAttrs = count};
}

static inline cudaError_t launcher_count_resident(const LauncherGrid *grid, const void *stub,
                                                  const LauncherDevice *device, int *blocks) {
  int count = 0;
  cudaError_t error;
  if (grid->cluster_blocks == 1) {
    error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&count, stub, grid->threads,
                                                          (size_t)grid->shared_bytes);
    *blocks = count * device->sm_count;
  } else {
    // Clusters cannot use every SM, so only the driver knows how many fit.
    cudaLaunchAttribute attributes[2];
    const cudaLaunchConfig_t config = launcher_config(grid, attributes);
    error = cudaOccupancyMaxActiveClusters(&count, stub, &config);
    *blocks = error == cudaSuccess ? count * grid->cluster_blocks : 0;
    // A MIG slice or a green context may have too few SMs for this size, but enough for others.
    if (error == cudaErrorInvalidClusterSize) {
      (void)cudaGetLastError(); // handled here, so the application must not see it
      error = cudaSuccess;
    }
  }
  return error;
}

static inline bool launcher_load_kernel(const LauncherCatalog *catalog,
                                        const LauncherLoaded *loaded, int index,
                                        LauncherResidency *residency) {
  const LauncherDevice *device = &loaded->device;
  const LauncherKernel *kernel = &catalog->kernels[index];
  const void *stub = launcher_stub(catalog, index, LAUNCHER_MULTIPLY);
  cudaError_t error =
      cudaFuncSetAttribute(stub, cudaFuncAttributeMaxDynamicSharedMemorySize, kernel->shared_bytes);
  for (int blocks = 1; blocks <= LAUNCHER_MAX_CLUSTER_BLOCKS && error == cudaSuccess; ++blocks) {
    const LauncherGrid grid = launcher_grid(kernel, LAUNCHER_MULTIPLY, blocks, blocks);
    if (launcher_may_cluster(kernel, blocks))
      error = launcher_count_resident(&grid, stub, device, &residency->resident_blocks[blocks - 1]);
  }
  // The runtime loads a function when it is first asked about it, which a call must not wait for.
  for (LauncherPass pass = 0; pass < LAUNCHER_PASSES && error == cudaSuccess; ++pass)
    if (pass != LAUNCHER_MULTIPLY && launcher_has_pass(kernel, pass))
      error = cudaFuncSetAttribute(launcher_stub(catalog, index, pass),
                                   cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   launcher_grid(kernel, pass, 1, 1).shared_bytes);
  // There is no machine code for this device, and the driver cannot compile the PTX.
  if (error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidDeviceFunction ||
      error == cudaErrorUnsupportedPtxVersion || error == cudaErrorJitCompilerNotFound ||
      error == cudaErrorJitCompilationDisabled) {
    residency->status = LAUNCHER_ERROR_ARCH;
    (void)cudaGetLastError(); // handled here, so the application must not see it
    return true;
  }
  if (residency->resident_blocks[kernel->cluster_m * kernel->cluster_n - 1] == 0)
    residency->status = LAUNCHER_ERROR_RESOURCES;
  return error == cudaSuccess;
}

// The version of the driver's interface from which a catalog takes cuCtxGetCurrent and
// cuTensorMapEncodeTiled.
enum { LAUNCHER_DRIVER_VERSION = 12000 };

// A function of the driver, or null. They are found at run time, so that the library loads on a
// machine with no driver.
static inline LauncherEntry launcher_find_in_driver(const char *name, unsigned version) {
  union {
    void *data;
    LauncherEntry function;
  } entry = {NULL};
  enum cudaDriverEntryPointQueryResult found;
#if CUDART_VERSION >= 12050
  const cudaError_t error =
      cudaGetDriverEntryPointByVersion(name, &entry.data, version, cudaEnableDefault, &found);
#else
  (void)version;
  const cudaError_t error = cudaGetDriverEntryPoint(name, &entry.data, cudaEnableDefault, &found);
#endif
  if (error != cudaSuccess)
    (void)cudaGetLastError(); // handled by the caller, so the application must not see it
  return error == cudaSuccess ? entry.function : NULL;
}

static inline bool launcher_read_device(const LauncherCatalog *catalog, LauncherLoaded *loaded) {
  LauncherDevice *device = &loaded->device;
  const int ordinal = loaded->place.ordinal;
  loaded->encode =
      (LauncherEncode)launcher_find_in_driver("cuTensorMapEncodeTiled", LAUNCHER_DRIVER_VERSION);
  int major = 0, minor = 0, memory_khz = 0, bus_bits = 0, sm_khz = 0;
  if (cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, ordinal) ||
      cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, ordinal) ||
      cudaDeviceGetAttribute(&device->sm_count, cudaDevAttrMultiProcessorCount, ordinal) ||
      cudaDeviceGetAttribute(&device->shared_limit_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                             ordinal) ||
      cudaDeviceGetAttribute(&memory_khz, cudaDevAttrMemoryClockRate, ordinal) ||
      cudaDeviceGetAttribute(&bus_bits, cudaDevAttrGlobalMemoryBusWidth, ordinal) ||
      cudaDeviceGetAttribute(&sm_khz, cudaDevAttrClockRate, ordinal) || !loaded->encode)
    return false;
  device->compute_capability = 10 * major + minor;
  device->memory_bytes_per_cycle = launcher_memory_rate(memory_khz, bus_bits, sm_khz);
  if (catalog->tuned) {
    struct cudaDeviceProp properties;
    if (cudaGetDeviceProperties(&properties, ordinal) != cudaSuccess)
      return false;
    memcpy(device->name, properties.name, sizeof device->name);
  }
  launcher_narrow_to_context((LauncherGetResource)launcher_find_in_driver(
                                 "cuCtxGetDevResource", LAUNCHER_RESOURCE_VERSION),
                             loaded->place.context, device);
  return true;
}

static inline bool launcher_current_place(const LauncherCatalog *catalog, LauncherPlace *place) {
  static _Atomic(LauncherGetContext) found;
  (void)catalog;
  if (cudaGetDevice(&place->ordinal) != cudaSuccess)
    return false;
  LauncherGetContext get_context = atomic_load(&found);
  if (!get_context) {
    get_context =
        (LauncherGetContext)launcher_find_in_driver("cuCtxGetCurrent", LAUNCHER_DRIVER_VERSION);
    atomic_store(&found, get_context);
  }
  if (!get_context || get_context(&place->context) != 0)
    return false;
  // A thread has no context until it has used the runtime.
  return place->context ||
         (cudaSetDevice(place->ordinal) == cudaSuccess && get_context(&place->context) == 0);
}

static inline bool launcher_launch_pass(const LauncherCatalog *catalog, int index,
                                        LauncherPass pass, LauncherLaunch *launch,
                                        struct CUstream_st *stream) {
  cudaLaunchAttribute attributes[2];
  cudaLaunchConfig_t config = launcher_config(&launch->grids[pass], attributes);
  config.stream = stream;
  void *arguments[LAUNCHER_MAX_ARGUMENTS];
  launcher_arguments(launch, pass, arguments);
  return cudaLaunchKernelExC(&config, launcher_stub(catalog, index, pass), arguments) ==
         cudaSuccess;
}

#endif
