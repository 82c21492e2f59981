// cuBLASLt, the baseline that bench compares with.
#ifndef BENCH_CUBLASLT_H
#define BENCH_CUBLASLT_H

#include "bench/baseline_routes.h"
#include "bench/timing.h"

enum { kMaxAlgorithms = 16 };

typedef struct CublasLt CublasLt;

// Null if the library is missing.
CublasLt *cublaslt_open(Gpu *gpu);
void cublaslt_close(CublasLt *cublaslt);
const char *cublaslt_version(const CublasLt *cublaslt);

// A route's GEMM, described for one problem. For a gated operation it multiplies by both B matrices
// at once, so they must be joined along N.
typedef struct CublasLtGemm CublasLtGemm;

// Asks cuBLASLt's heuristic for algorithms, of which there may be none. The problem must be dense.
CublasLtGemm *cublaslt_create_gemm(CublasLt *cublaslt, const Route *route, const Problem *problem,
                                   int *algorithm_count);
void cublaslt_destroy_gemm(CublasLtGemm *gemm);
// Enqueues one of those algorithms, on a problem that differs only in its addresses.
bool cublaslt_launch(CublasLtGemm *gemm, int algorithm, const Problem *problem);

#endif
