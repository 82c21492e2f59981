// Checks kernels and then times them beside cuBLASLt. docs/performance.md gives the method.
#ifndef RUN_BENCH_H
#define RUN_BENCH_H

#include "run/peer.h"

typedef struct {
  Pick pick;
  bool selected; // a call would pick it
  double microseconds;
} KernelTime;

typedef struct {
  double flops, bytes; // of one product: 2 M N K, and A, B and D once each
  KernelTime *kernels;
  int kernel_count;
  double peer_microseconds; // 0 where cuBLASLt gave no right result
  const char *peer_fault;   // and then why
} BenchResult;

// Times the kernel that a call would pick for packed matrices, or every one that serves them.
bool bench_size(Gpu *gpu, Peer *peer, int operation, Size size, bool every_kernel,
                BenchResult *result);

#endif
