// Checks kernels and then times them beside cuBLASLt. docs/performance.md gives the method.
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "bench/cublaslt.h"

typedef struct {
  Pick pick;
  bool selected; // a call would pick it
  double microseconds;
} KernelTime;

typedef struct {
  const char *name;
  double microseconds; // 0 where it gave no right result
  const char *fault;   // and then why
} RouteTime;

typedef struct {
  double flops, bytes; // of one call: 2 M N K for each product, and each operand once
  KernelTime *kernels;
  int kernel_count;
  RouteTime routes[kMaxRoutes];
  int route_count;
  double baseline_microseconds; // of the fastest route; 0 if none was right
  double bare_microseconds;     // of cuBLASLt's product alone, for a fused operation
} BenchResult;

// Times the kernel that a call would pick for packed matrices, or every one that serves them.
bool bench_size(Gpu *gpu, CublasLt *cublaslt, int operation, Size size, bool every_kernel,
                BenchResult *result);

#endif
