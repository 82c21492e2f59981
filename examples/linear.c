// Computes y = x W' in bf16 with the default catalog, and checks it on the host. After `make`:
//
//   gcc examples/linear.c -Iout/gemm -I$CUDA_HOME/include -o linear
//       out/gemm/libgemm.a -L$CUDA_HOME/lib64 -lcudart_static
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gemm.h"

enum { kTokens = 300, kOutputs = 520, kInputs = 200 };

// A bf16 is the upper half of a float. The small integers used here convert exactly.
static uint16_t to_bf16(float value) {
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return (uint16_t)(bits >> 16);
}

static int input(int token, int i) { return (token * 7 + i * i) % 3 - 1; }
static int weight(int output, int i) { return (output + i * 5 + output * i / 7) % 3 - 1; }

static void *upload(const void *data, size_t bytes) {
  void *device = NULL;
  if (cudaMalloc(&device, bytes) != cudaSuccess ||
      cudaMemcpy(device, data, bytes, cudaMemcpyHostToDevice) != cudaSuccess) {
    fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(cudaGetLastError()));
    exit(1);
  }
  return device;
}

static void require(int status) {
  if (status != GEMM_OK) {
    fprintf(stderr, "gemm: %s\n", gemm_strerror(status));
    exit(1);
  }
}

int main(void) {
  static uint16_t x[kTokens][kInputs], w[kOutputs][kInputs], y[kTokens][kOutputs];
  for (int i = 0; i < kInputs; ++i) {
    for (int token = 0; token < kTokens; ++token)
      x[token][i] = to_bf16((float)input(token, i));
    for (int output = 0; output < kOutputs; ++output)
      w[output][i] = to_bf16((float)weight(output, i));
  }
  require(gemm_prepare()); // optional, but it says early if there is no suitable GPU

  gemm_linear_args g = gemm_linear_init(kTokens, kOutputs, kInputs);
  g.a = upload(x, sizeof x);
  g.b = upload(w, sizeof w);
  g.d = upload(y, sizeof y);
  require(gemm_linear(&g, NULL));
  cudaMemcpy(y, g.d, sizeof y, cudaMemcpyDeviceToHost);

  int wrong = 0;
  for (int token = 0; token < kTokens; ++token) {
    for (int output = 0; output < kOutputs; ++output) {
      int sum = 0;
      for (int i = 0; i < kInputs; ++i)
        sum += input(token, i) * weight(output, i);
      wrong += y[token][output] != to_bf16((float)sum);
    }
  }
  printf("%s: %d of %d results are wrong\n", gemm_linear_select(&g)->name, wrong,
         kTokens * kOutputs);
  return wrong != 0;
}
