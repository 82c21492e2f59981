// cuBLASLt, as the cublaslt that bench compares with.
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

// A route's product for one problem. A gated operation's is one product with both B matrices,
// which must be joined.
typedef struct CublasLtGemm CublasLtGemm;

// Asks the heuristics, and sets `choices` to how many they gave. The problem is packed.
CublasLtGemm *cublaslt_create_gemm(CublasLt *cublaslt, const Route *route, const Problem *problem,
                                   int *choices);
void cublaslt_destroy_gemm(CublasLtGemm *product);
// Enqueues one of those choices, on a problem that differs only in its addresses.
bool cublaslt_launch(CublasLtGemm *product, int choice, const Problem *problem);

#endif
