// The kernel that applies, in a second launch, the part of an epilogue that cuBLASLt cannot.
#ifndef BENCH_ELEMENTWISE_H
#define BENCH_ELEMENTWISE_H

#include "bench/baseline_routes.h"
#include "verify/gpu.h"

typedef struct {
  const Operation *operation;
  LauncherLayout layout; // of its Problem
  Module module;
} Elementwise;

bool elementwise_load(Gpu *gpu, const Route *route, Elementwise *kernel);
// The problem must be dense. Its A is cuBLASLt's product. For a gated operation, its B is the
// product with the second B.
bool elementwise_launch(Gpu *gpu, const Elementwise *kernel, Problem problem);

#endif
