// The three structures that a kernel receives.
#ifndef LAUNCHER_ARGUMENTS_H
#define LAUNCHER_ARGUMENTS_H

#include <stdalign.h>

#include "problem.h"
#include "schedule.h"

// A kernel's first argument. Each kernel declares as much of it as it uses.
typedef struct KernelProblem {
  const void *a, *b, *c;
  void *d;
  long long m, n, k, batch;
  long long lda, ldb, ldc, ldd;
  long long stride_a, stride_b, stride_c, stride_d;
  double alpha, beta;
  void *workspace;
  unsigned long long workspace_bytes;
  const void *b2; // of a gated operation; it has B's leading dimension and stride
  ProblemExtra extras[LAUNCHER_MAX_EXTRAS];
} KernelProblem;

// The driver's opaque description of a matrix and of the box that one TMA instruction copies.
typedef struct TensorMap {
  alignas(128) unsigned long long opaque[16];
} TensorMap;

// The third argument of a kernel that uses TMA. Each kernel declares as much of it as it uses.
typedef struct TensorMaps {
  TensorMap a[2], b[2], d; // an operand's second has a box that ends with its last line
  unsigned long long a_policy, b_policy, d_policy; // how the L2 should keep them
  int has_edges;                                   // whether either second map is used
  int has_d;       // whether D is aligned enough to have a tensor map
  TensorMap b2[2]; // of a gated operation, whether the kernel has it beside its A or its B
} TensorMaps;

#endif
