// As much of the CUDA driver and of NVRTC as libtilegen calls, on the CPU model. It is linked with
// tests/api/model_runtime.c into one library, which goes by both their names.
//
// To compile is to run $MODEL_COMPILE on a file, which must make a shared library of it. The
// "machine code" is that library's path.
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cuda/driver.h"

// NOLINTBEGIN(readability-identifier-naming)
static int succeed(void) { return 0; }
static int refuse(void) { return cudaErrorNotSupported; }
#define ALIAS(name, target) int name(void) __attribute__((alias(#target)))
ALIAS(cuInit, succeed);
ALIAS(cuCtxSetCurrent, succeed);
ALIAS(cuLibraryUnload, succeed);
ALIAS(cuGetErrorString, refuse);
ALIAS(cuGetProcAddress_v2, refuse);
ALIAS(cuDeviceGet, refuse);
ALIAS(cuDeviceTotalMem_v2, refuse);
ALIAS(cuDevicePrimaryCtxRetain, refuse);
ALIAS(cuDevicePrimaryCtxRelease_v2, refuse);
ALIAS(cuMemAlloc_v2, refuse);
ALIAS(cuMemFree_v2, refuse);
ALIAS(cuMemsetD8Async, refuse);
ALIAS(cuMemcpyHtoDAsync_v2, refuse);
ALIAS(cuMemcpyDtoH_v2, refuse);
ALIAS(cuStreamCreate, refuse);
ALIAS(cuStreamQuery, refuse);
ALIAS(cuStreamBeginCapture_v2, refuse);
ALIAS(cuStreamEndCapture, refuse);
ALIAS(cuGraphInstantiateWithFlags, refuse);
ALIAS(cuGraphUpload, refuse);
ALIAS(cuGraphLaunch, refuse);
ALIAS(cuGraphDestroy, refuse);
ALIAS(cuGraphExecDestroy, refuse);
ALIAS(cuEventCreate, refuse);
ALIAS(cuEventRecord, refuse);
ALIAS(cuEventSynchronize, refuse);
ALIAS(cuEventElapsedTime, refuse);
ALIAS(nvrtcGetPTXSize, refuse);
ALIAS(nvrtcGetPTX, refuse);

int cuCtxGetDevice(int *device) { return cudaGetDevice(device); }

int cuCtxGetCurrent(void **context) {
  static int only;
  *context = &only;
  return 0;
}

int cuDeviceGetName(char *name, int bytes, int device) {
  return snprintf(name, (size_t)bytes, "CPU model %d", device) < 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  return cudaDeviceGetAttribute(value, attribute, device);
}

int cuLibraryLoadData(void **library, const char *path) {
  *library = dlopen(path, RTLD_NOW);
  return *library == NULL;
}

int cuLibraryGetKernel(void **kernel, void *library, const char *name) {
  *kernel = dlsym(library, name);
  return *kernel == NULL;
}

int cuKernelSetAttribute(int attribute, int value, void *kernel) {
  return cudaFuncSetAttribute(kernel, attribute, value);
}

int cuKernelGetFunction(void **function, void *kernel) {
  *function = kernel;
  return 0;
}

int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, void *function, int threads,
                                                size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes);
}

static cudaLaunchConfig_t for_runtime(const DriverLaunchConfig *config) {
  _Static_assert(sizeof(struct cudaLaunchAttribute_st) == sizeof(DriverLaunchAttribute),
                 "they are alike");
  return (cudaLaunchConfig_t){.gridDim = {config->grid[0], config->grid[1], 1},
                              .blockDim = {config->block[0], 1, 1},
                              .dynamicSmemBytes = config->shared_bytes,
                              .attrs = (struct cudaLaunchAttribute_st *)config->attributes,
                              .numAttrs = config->attribute_count};
}

int cuOccupancyMaxActiveClusters(int *clusters, void *function, const DriverLaunchConfig *config) {
  const cudaLaunchConfig_t converted = for_runtime(config);
  return cudaOccupancyMaxActiveClusters(clusters, function, &converted);
}

int cuLaunchKernelEx(const DriverLaunchConfig *config, void *function, void **arguments) {
  const cudaLaunchConfig_t converted = for_runtime(config);
  return cudaLaunchKernelExC(&converted, function, arguments);
}

int nvrtcVersion(int *major, int *minor) {
  *major = 13;
  *minor = 0;
  return 0;
}

int nvrtcGetNumSupportedArchs(int *count) {
  *count = 1;
  return 0;
}

int nvrtcGetSupportedArchs(int *capabilities) {
  *capabilities = 90;
  return 0;
}

// A program is its source file's path.
int nvrtcCreateProgram(char **program, const char *source) {
  if (asprintf(program, "%s/kernel-XXXXXX", getenv("MODEL_FOLDER")) < 0)
    return 1;
  const int file = mkstemp(*program);
  return dprintf(file, "%s", source) < 0 || close(file) != 0;
}

int nvrtcCompileProgram(const char *program) {
  char command[4096];
  snprintf(command, sizeof command, "$MODEL_COMPILE '%s' -o '%s.so'", program, program);
  return system(command); // NOLINT(cert-env33-c)
}

int nvrtcGetProgramLogSize(const char *program, size_t *bytes) {
  *bytes = 0;
  return program == NULL;
}
ALIAS(nvrtcGetProgramLog, succeed);

int nvrtcGetCUBINSize(const char *program, size_t *bytes) {
  *bytes = strlen(program) + sizeof ".so";
  return 0;
}

int nvrtcGetCUBIN(const char *program, char *cubin) { return sprintf(cubin, "%s.so", program) < 0; }

int nvrtcDestroyProgram(char **program) {
  free(*program);
  return 0;
}
// NOLINTEND(readability-identifier-naming)
