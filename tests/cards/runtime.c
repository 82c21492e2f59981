// As much of the CUDA runtime as a catalog calls, for the first card of cards.h. It runs nothing,
// but refuses a launch that the card would.
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <string.h>

#include "cards.h"

RuntimeRecord runtime_record;

static cudaError_t fail(cudaError_t error) {
  runtime_record.pending_error = error;
  return error;
}

static bool is_loaded(const void *kernel) {
  for (int i = 0; i < runtime_record.loaded_count; ++i)
    if (runtime_record.loaded[i] == kernel)
      return true;
  return false;
}

static int cluster_blocks(const cudaLaunchConfig_t *config) {
  for (unsigned i = 0; i < config->numAttrs; ++i)
    if (config->attrs[i].id == cudaLaunchAttributeClusterDimension)
      return (int)config->attrs[i].val.clusterDim.x;
  return 1;
}

static int encode(void) { return 0; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): CUDA's names are camelCase.
cudaError_t cudaGetDevice(int *device) {
  *device = 0;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) { return device == 0 ? cudaSuccess : cudaErrorInvalidDevice; }

cudaError_t cudaDriverGetVersion(int *release) {
  *release = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetLastError(void) {
  const cudaError_t error = runtime_record.pending_error;
  runtime_record.pending_error = cudaSuccess;
  return error;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) {
  *value = card_attribute(card_at(device), attribute);
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) {
  snprintf(properties->name, sizeof properties->name, "%s", card_at(device)->name);
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *kernel, enum cudaFuncAttribute attribute, int bytes) {
  (void)attribute;
  if (bytes > card_at(0)->block_shared_kib << 10 || runtime_record.loaded_count == kMaxLoads)
    return fail(cudaErrorInvalidValue);
  if (bytes > 0 && !is_loaded(kernel))
    runtime_record.loaded[runtime_record.loaded_count++] = kernel;
  return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel,
                                                          int threads, size_t shared_bytes) {
  *blocks = card_blocks_per_sm(card_at(0), threads, shared_bytes);
  return is_loaded(kernel) ? cudaSuccess : fail(cudaErrorInvalidValue);
}

cudaError_t cudaOccupancyMaxActiveClusters(int *clusters, const void *kernel,
                                           const cudaLaunchConfig_t *config) {
  if (cluster_blocks(config) > card_at(0)->most_cluster_blocks)
    return fail(cudaErrorInvalidClusterSize);
  *clusters = card_context_sms() / cluster_blocks(config) *
              card_blocks_per_sm(card_at(0), (int)config->blockDim.x, config->dynamicSmemBytes);
  return is_loaded(kernel) ? cudaSuccess : fail(cudaErrorInvalidValue);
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
  void (*entry)(void) = (void (*)(void))encode;
  if (strcmp(symbol, "cuCtxGetCurrent") == 0)
    entry = (void (*)(void))card_get_context;
  if (strcmp(symbol, "cuCtxGetDevResource") == 0)
    entry = (void (*)(void))card_get_resource;
  (void)flags;
  memcpy(function, &entry, sizeof entry);
  *found = cudaDriverEntryPointSuccess;
  return cudaSuccess;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *kernel,
                                void **arguments) {
  (void)arguments;
  if (config->dynamicSmemBytes == 0)
    return cudaSuccess; // it only repacks or reduces
  if (cluster_blocks(config) > card_at(0)->most_cluster_blocks)
    return fail(cudaErrorInvalidClusterSize);
  runtime_record.launched = kernel;
  runtime_record.grid_blocks = config->gridDim.x;
  return is_loaded(kernel) ? cudaSuccess : fail(cudaErrorInvalidValue);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
