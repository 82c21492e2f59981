// A route made ready to run one problem: cuBLASLt's GEMM, and then the elementwise kernel if any.
#ifndef BENCH_BASELINE_H
#define BENCH_BASELINE_H

#include "bench/block_scales.h"
#include "bench/cublaslt.h"
#include "bench/elementwise.h"

typedef struct {
  Gpu *gpu;
  const Route *route;
  CublasLtGemm *gemm;
  int algorithm_count;
  Elementwise elementwise;
  BlockScales scales;
  // Holds the GEMM's result if D cannot, because its type or width differs. Otherwise null.
  unsigned char *intermediate;
  size_t intermediate_bytes;
} Baseline;

// The problem must be dense, with any second B joined to the first. Close it even if this fails.
bool baseline_open(Baseline *baseline, Gpu *gpu, CublasLt *cublaslt, const Route *route,
                   const Problem *problem);
void baseline_close(Baseline *baseline);
// The baseline with one of cuBLASLt's algorithms. `gemm_only` leaves out the elementwise kernel.
Implementation baseline_implementation(Baseline *baseline, int algorithm, bool gemm_only);

#endif
