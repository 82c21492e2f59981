// Checks kernels and then times them beside cuBLASLt. docs/performance.md gives the method.
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "bench/cublaslt.h"

typedef struct {
  Pick pick;
  bool selected; // a call of the catalog would select this kernel
  double microseconds[kSpacings];
} KernelTime;

typedef struct {
  const char *name;
  double microseconds[kSpacings]; // 0 if it gave no correct result
  const char *fault;              // the reason, in that case
} RouteTime;

typedef struct {
  double flops, bytes; // of one call, as in Workload
  KernelTime *kernels;
  int kernel_count;
  RouteTime routes[kMaxRoutes];
  int route_count;
  double baseline_microseconds[kSpacings]; // of the fastest route; 0 if none was correct
  double bare_microseconds[kSpacings];     // of cuBLASLt's GEMM alone, for a fused operation
} BenchResult;

// Times the kernel that a call would select for dense matrices, or every kernel that serves them.
// A quick timer times them only between other kernels, and leaves the other times at 0.
bool bench_size(Timer *timer, CublasLt *cublaslt, int operation, Size size, bool every_kernel,
                BenchResult *result);

#endif
