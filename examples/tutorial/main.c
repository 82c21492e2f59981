// Runs the operation `up` of mlp.yaml on constant matrices, and checks one element of the result.
#include <cuda_runtime_api.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "mlp.h"

enum { M = 300, N = 520, K = 256 };

// C has no bf16 type. A bf16 is the upper 16 bits of a float.
typedef union {
  float value;
  uint32_t bits;
} Float;

static void require(int ok, const char *message) {
  if (!ok) {
    fprintf(stderr, "%s\n", message);
    exit(1);
  }
}

static void require_cuda(cudaError_t error) { require(!error, cudaGetErrorString(error)); }

// Returns `count` bf16 numbers in device memory, all equal to `value`.
static uint16_t *device_filled(size_t count, float value) {
  const size_t bytes = count * sizeof(uint16_t);
  uint16_t *host = malloc(bytes);
  require(host != NULL, "out of memory");
  for (size_t i = 0; i < count; ++i)
    host[i] = (uint16_t)((Float){.value = value}.bits >> 16);
  void *device = NULL;
  require_cuda(cudaMalloc(&device, bytes));
  require_cuda(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice));
  free(host);
  return device;
}

static float device_read(const uint16_t *element) {
  uint16_t half = 0;
  require_cuda(cudaMemcpy(&half, element, sizeof half, cudaMemcpyDeviceToHost));
  return (Float){.bits = (uint32_t)half << 16}.value;
}

int main(void) {
  int status = mlp_prepare(); // optional, but it says at once if there is no GPU
  require(status == MLP_OK, mlp_strerror(status));

  uint16_t *y = device_filled(M * N, 0);
  mlp_up_args args = mlp_up_init(M, N, K);
  args.a = device_filled(M * K, 0.25F);
  args.b = device_filled(N * K, 0.03125F);
  args.bias = device_filled(N, -1.5F);
  args.d = y;
  status = mlp_up(&args, NULL); // on the default stream
  require(status == MLP_OK, mlp_strerror(status));

  const float sum = K * 0.25F * 0.03125F - 1.5F;
  const float expected = sum / 2 * (1 + erff(sum / sqrtf(2)));
  const float last = device_read(y + M * N - 1);
  printf("the last element is %.3f, and should be %.3f\n", last, expected);
  return fabsf(last - expected) <= expected / 256 ? 0 : 1; // bf16 has 8 significant bits
}
