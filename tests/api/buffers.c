#include "buffers.h"

#include <string.h>

enum { kMostBuffers = 12 };
static void *buffers[kMostBuffers];
static int buffer_count;

void *on_device(const void *host, size_t bytes) {
  void *device = NULL;
  EXPECT(cudaMalloc(&device, bytes) == cudaSuccess);
  EXPECT((host ? cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice)
               : cudaMemset(device, 0xFF, bytes)) == cudaSuccess);
  return buffers[buffer_count++] = device;
}

void download(void *host, const void *device, size_t bytes) {
  EXPECT(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost) == cudaSuccess);
}

void free_buffers(void) {
  while (buffer_count > 0)
    cudaFree(buffers[--buffer_count]);
}

const api_kernel *next_kernel(const char *operation, const api_kernel *previous) {
  int count = 0;
  const api_kernel *first = api_kernels(&count);
  for (const api_kernel *k = previous ? previous + 1 : first; k < first + count; ++k)
    if (strcmp(k->operation, operation) == 0)
      return k;
  return NULL;
}
