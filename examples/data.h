// What the examples share: bf16 matrices of small integers, for which every sum is exact.
#ifndef EXAMPLES_DATA_H
#define EXAMPLES_DATA_H

#include <cuda_runtime_api.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// An element of the matrix that has this seed: -1, 0 or 1.
static inline int element(int seed, int line, int place) {
  const uint32_t mixed = (uint32_t)(seed * 977 + line * 131 + place) * 2654435761U;
  return (int)((mixed ^ mixed >> 15) * 2246822519U >> 16) % 3 - 1;
}

// Of one line of each of two matrices.
static inline int dot(int first_seed, int first_line, int second_seed, int second_line,
                      int length) {
  int sum = 0;
  for (int i = 0; i < length; ++i)
    sum += element(first_seed, first_line, i) * element(second_seed, second_line, i);
  return sum;
}

// A bf16 is the upper half of a float, rounded to nearest even.
static inline uint16_t to_bf16(int value) {
  const float wide = (float)value;
  uint32_t bits = 0;
  memcpy(&bits, &wide, sizeof bits);
  return (uint16_t)((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

static inline void require_cuda(cudaError_t error) {
  if (error != cudaSuccess) {
    fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
    exit(1);
  }
}

static inline void *device_matrix(int seed, int lines, int length) {
  const size_t bytes = sizeof(uint16_t) * (size_t)lines * (size_t)length;
  void *host = NULL, *device = NULL;
  require_cuda(cudaMallocHost(&host, bytes));
  for (int i = 0; i < lines * length; ++i)
    ((uint16_t *)host)[i] = to_bf16(element(seed, i / length, i % length));
  require_cuda(cudaMalloc(&device, bytes));
  require_cuda(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice));
  cudaFreeHost(host);
  return device;
}

// Compares a row-major result with `expected`, prints the verdict, and returns an exit status.
static inline int report(const char *kernel, const void *device, int rows, int columns,
                         int (*expected)(int row, int column)) {
  const size_t bytes = sizeof(uint16_t) * (size_t)rows * (size_t)columns;
  void *host = NULL;
  require_cuda(cudaMallocHost(&host, bytes));
  require_cuda(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost));
  int wrong = 0;
  for (int i = 0; i < rows * columns; ++i)
    wrong += ((uint16_t *)host)[i] != to_bf16(expected(i / columns, i % columns));
  cudaFreeHost(host);
  printf("%s: %d of %d results are wrong\n", kernel, wrong, rows * columns);
  return wrong != 0;
}

#endif
