// The part of cuBLASLt's interface that bench uses. A test compares it with cublasLt.h.
#ifndef BENCH_CUBLASLT_API_H
#define BENCH_CUBLASLT_API_H

#include <stdint.h>

#include "cuda/shared_library.h"

enum {
  // Data types.
  kLtF32 = 0,
  kLtF64 = 1,
  kLtF16 = 2,
  kLtS8 = 3,
  kLtU8 = 8,
  kLtS32 = 10,
  kLtBf16 = 14,
  kLtE4m3 = 28,
  kLtE5m2 = 29,
  // Compute types.
  kLtComputeF16 = 64,
  kLtComputeF32 = 68,
  kLtComputeF64 = 70,
  kLtComputeS32 = 72,
  kLtComputeTf32 = 77,
  // Attributes of a GEMM's description.
  kLtTransposeA = 3,
  kLtTransposeB = 4,
  kLtEpilogue = 7,
  kLtBias = 8,
  kLtBiasStride = 10,
  kLtAux = 11,
  kLtAuxLd = 12,
  kLtAuxStride = 13,
  kLtScaleA = 17,
  kLtScaleB = 18,
  kLtFastAccum = 25,
  kLtBiasType = 26,
  kLtScaleModeA = 31,
  kLtScaleModeB = 32,
  // Scale modes.
  kLtScaleByVector = 3,
  kLtScaleBy1x128 = 4,
  kLtScaleBy128x128 = 5,
  // Epilogues.
  kLtEpilogueDefault = 1,
  kLtEpilogueRelu = 2,
  kLtEpilogueBias = 4,
  kLtEpilogueGelu = 32,
  kLtEpilogueGeluAux = 160,
  // Attributes of a matrix's layout.
  kLtBatchCount = 5,
  kLtBatchStride = 6,
  // An attribute of the heuristic's preference.
  kLtMaxWorkspaceBytes = 1,
};

typedef struct {
  uint64_t algorithm[8];
  size_t workspace_bytes;
  int status;
  float waves;
  int reserved[4];
} LtHeuristicResult;

// clang-format off
#define LT_FUNCTIONS(X) \
  X(cublasLtCreate, (void **handle)) \
  X(cublasLtDestroy, (void *handle)) \
  X(cublasLtGetProperty, (int property, int *value)) \
  X(cublasLtMatmulDescCreate, (void **gemm, int compute_type, int scale_type)) \
  X(cublasLtMatmulDescSetAttribute, (void *gemm, int name, const void *value, size_t bytes)) \
  X(cublasLtMatmulDescDestroy, (void *gemm)) \
  X(cublasLtMatrixLayoutCreate, \
    (void **layout, int type, uint64_t rows, uint64_t columns, int64_t ld)) \
  X(cublasLtMatrixLayoutSetAttribute, (void *layout, int name, const void *value, size_t bytes)) \
  X(cublasLtMatrixLayoutDestroy, (void *layout)) \
  X(cublasLtMatmulPreferenceCreate, (void **preference)) \
  X(cublasLtMatmulPreferenceSetAttribute, \
    (void *preference, int name, const void *value, size_t bytes)) \
  X(cublasLtMatmulPreferenceDestroy, (void *preference)) \
  X(cublasLtMatmulAlgoGetHeuristic, \
    (void *handle, void *gemm, void *a_layout, void *b_layout, void *c_layout, void *d_layout, \
     void *preference, int wanted, LtHeuristicResult *results, int *count)) \
  X(cublasLtMatmul, \
    (void *handle, void *gemm, const void *alpha, const void *a, void *a_layout, const void *b, \
     void *b_layout, const void *beta, const void *c, void *c_layout, void *d, void *d_layout, \
     const void *algorithm, void *workspace, size_t workspace_bytes, void *stream))
// clang-format on

typedef struct {
  LT_FUNCTIONS(LIBRARY_POINTER)
} Lt;

#endif
