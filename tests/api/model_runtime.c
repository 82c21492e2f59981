// As much of the CUDA runtime as a catalog and its tests call, on the CPU model. It shows two sm_90
// devices, and like the real one refuses a launch whose shared memory was not asked for on that
// device.
#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "simulator/interface.h"

enum { kDevices = 2, kSms = 8, kMaxEntries = 2048, kDefaultSharedBytes = 48 << 10 };

// Sizes by address: of allocations, or of a kernel's permitted shared memory.
typedef struct {
  const void *keys[kMaxEntries];
  size_t bytes[kMaxEntries];
} Table;

static Table allocations, permitted[kDevices];
static int current;

static int find(const Table *table, const void *key) {
  int i = 0;
  while (i < kMaxEntries - 1 && table->keys[i] != key)
    ++i;
  return i;
}

static void remember(Table *table, const void *key, size_t bytes) {
  const int i = table->keys[find(table, key)] == key ? find(table, key) : find(table, NULL);
  table->keys[i] = key;
  table->bytes[i] = bytes;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): CUDA's names are camelCase.
cudaError_t cudaGetDeviceCount(int *count) {
  *count = kDevices;
  return cudaSuccess;
}
cudaError_t cudaDriverGetVersion(int *version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}
cudaError_t cudaGetDevice(int *device) {
  *device = current;
  return cudaSuccess;
}
cudaError_t cudaSetDevice(int device) {
  current = device;
  return cudaSuccess;
}
cudaError_t cudaGetLastError(void) { return cudaSuccess; }
cudaError_t cudaDeviceSynchronize(void) { return cudaSuccess; }

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) {
  *value = attribute == cudaDevAttrComputeCapabilityMajor         ? 9
           : attribute == cudaDevAttrMultiProcessorCount          ? kSms
           : attribute == cudaDevAttrMaxSharedMemoryPerBlockOptin ? 232448
                                                                  : 0;
  return device < kDevices ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) {
  (void)device;
  *properties = (struct cudaDeviceProp){.name = "CPU model"};
  return cudaSuccess;
}

cudaError_t cudaMemset(void *memory, int value, size_t bytes) {
  memset(memory, value, bytes);
  return cudaSuccess;
}

cudaError_t cudaMalloc(void **memory, size_t bytes) {
  *memory = model_allocate(bytes, 256);
  remember(&allocations, *memory, bytes);
  return *memory ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaFree(void *memory) {
  const int i = find(&allocations, memory);
  model_release(memory, allocations.bytes[i]);
  allocations.keys[i] = NULL;
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void **memory, size_t bytes) { return cudaMalloc(memory, bytes); }
cudaError_t cudaFreeHost(void *memory) { return cudaFree(memory); }
const char *cudaGetErrorString(cudaError_t error) {
  return error ? "a call to the model failed" : "no error";
}

// The driver's, which a kernel that is taken alone calls.
int cuTensorMapEncodeTiled(void *map, int type, uint32_t rank, uintptr_t address,
                           const uint64_t *extents, const uint64_t *stride_bytes,
                           const uint32_t *box, const uint32_t *element_strides, int interleave,
                           int swizzle, int l2_promotion, int fill) {
  return model_encode(map, type, rank, address, extents, stride_bytes, box, element_strides,
                      interleave, swizzle, l2_promotion, fill);
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
  (void)kind;
  memcpy(to, from, bytes);
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *kernel, enum cudaFuncAttribute attribute, int value) {
  if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize)
    remember(&permitted[current], kernel, (size_t)value);
  return cudaSuccess;
}

static int cluster_blocks(const cudaLaunchConfig_t *config) {
  for (unsigned i = 0; i < config->numAttrs; ++i)
    if (config->attrs[i].id == cudaLaunchAttributeClusterDimension)
      return (int)config->attrs[i].val.clusterDim.x;
  return 1;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel,
                                                          int threads, size_t shared_bytes) {
  (void)kernel, (void)threads, (void)shared_bytes;
  *blocks = 1;
  return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveClusters(int *clusters, const void *kernel,
                                           const cudaLaunchConfig_t *config) {
  (void)kernel;
  *clusters = kSms / cluster_blocks(config);
  return cudaSuccess;
}

// Each device has one context.
static int get_context(void **context) {
  *context = &permitted[current];
  return 0;
}

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char *symbol, void **function, unsigned version,
                                             unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *found) {
  (void)version;
#else
cudaError_t cudaGetDriverEntryPoint(const char *symbol, void **function, unsigned long long flags,
                                    enum cudaDriverEntryPointQueryResult *found) {
#endif
  void (*entry)(void) = NULL;
  if (strcmp(symbol, "cuTensorMapEncodeTiled") == 0)
    entry = (void (*)(void))model_encode;
  if (strcmp(symbol, "cuCtxGetCurrent") == 0)
    entry = (void (*)(void))get_context;
  (void)flags;
  memcpy(function, &entry, sizeof entry);
  *found = entry ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound;
  return cudaSuccess;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *kernel,
                                void **arguments) {
  static uint64_t launches;
  const size_t shared_bytes = config->dynamicSmemBytes;
  const Table *limits = &permitted[current];
  const int entry = find(limits, kernel); // a limit that was set holds even below the default
  if (shared_bytes > (limits->keys[entry] == kernel ? limits->bytes[entry] : kDefaultSharedBytes))
    return cudaErrorInvalidValue;
  ModelLaunch launch = {.arguments = {arguments[0], arguments[1], arguments[2]},
                        .grid_x = config->gridDim.x,
                        .grid_y = config->gridDim.y,
                        .threads = (int)config->blockDim.x,
                        .cluster_blocks = cluster_blocks(config),
                        .shared_bytes = (int)shared_bytes,
                        .seed = ++launches,
                        .timeout_seconds = 120};
  memcpy(&launch.entry, &kernel, sizeof kernel);
  char fault[4096];
  if (model_launch(&launch, fault, sizeof fault) == 0)
    return cudaSuccess;
  printf("%s\n", fault);
  return cudaErrorLaunchFailure;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
