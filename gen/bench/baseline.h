// A route, made ready for one problem: cuBLASLt's product and then the elementwise kernel.
#ifndef BENCH_BASELINE_H
#define BENCH_BASELINE_H

#include "bench/cublaslt.h"
#include "bench/elementwise.h"

typedef struct {
  Gpu *gpu;
  const Route *route;
  CublasLtGemm *product;
  int choices;
  Elementwise elementwise;
  unsigned char *sums; // for a product that D cannot hold meanwhile
  size_t sums_bytes;
} Baseline;

// The problem is packed, with any second B joined to the first. Close it even if this fails.
bool baseline_open(Baseline *baseline, Gpu *gpu, CublasLt *cublaslt, const Route *route,
                   const Problem *problem);
void baseline_close(Baseline *baseline);
// With one of cuBLASLt's choices. A bare one stops after the product.
Contender baseline_contender(Baseline *baseline, int choice, bool bare);

#endif
