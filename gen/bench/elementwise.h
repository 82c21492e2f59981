// The kernel that finishes an unfused route.
#ifndef BENCH_ELEMENTWISE_H
#define BENCH_ELEMENTWISE_H

#include "bench/baseline_routes.h"
#include "verify/gpu.h"

typedef struct {
  const Operation *operation;
  void *vectors, *elements; // its functions
} Elementwise;

bool elementwise_load(Gpu *gpu, const Route *route, Elementwise *kernel);
// The problem is packed. It has the library's product as its A, and a gated one's second as its B.
bool elementwise_launch(Gpu *gpu, const Elementwise *kernel, Problem problem);

#endif
