// Fortran's SGEMM and DGEMM on top of examples/blas, for Netlib's test programs to preload. Those
// keep their matrices on the host, so each call copies them to the device and back.
#include <ctype.h>
#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "blas_gemm.h"

// The programs take matrices of up to 65 rows and columns.
enum { kBufferBytes = 64 << 10, kWorkspaceBytes = 1 << 20 };
enum { A, B, C, kMatrices };

// The test program's, which records the argument that was blamed.
void xerbla_(const char *routine, const int *position, size_t routine_length);

typedef struct {
  const char *routine; // as XERBLA takes it: padded to six letters
  size_t element_bytes;
  int transa, transb, m, n, k;
  const void *alpha, *beta;
  int ld[kMatrices];
} Call;

static long products;

// Shows that the system's BLAS did not answer in this one's place.
__attribute__((destructor)) static void report(void) {
  printf("the wrapper computed %ld products\n", products);
}

static void require(bool ok, const char *message) {
  if (!ok) {
    fprintf(stderr, "%s\n", message);
    exit(1);
  }
}

static void require_cuda(cudaError_t error) { require(!error, cudaGetErrorString(error)); }

static int op_of(const char *letter) {
  enum { kNoOp = -1 };
  const int upper = toupper((unsigned char)*letter);
  return upper == 'N' ? BLAS_OP_N : upper == 'T' ? BLAS_OP_T : upper == 'C' ? BLAS_OP_C : kNoOp;
}

// Where the argument that a status blames stands in Fortran's call, from 1; 0 if there is none.
static int position_of(int status) {
  static const int kStatuses[] = {[1] = BLAS_ERROR_INVALID_TRANSA, [2] = BLAS_ERROR_INVALID_TRANSB,
                                  [3] = BLAS_ERROR_INVALID_M,      [4] = BLAS_ERROR_INVALID_N,
                                  [5] = BLAS_ERROR_INVALID_K,      [8] = BLAS_ERROR_INVALID_LDA,
                                  [10] = BLAS_ERROR_INVALID_LDB,   [13] = BLAS_ERROR_INVALID_LDC};
  for (int position = 0; position < (int)(sizeof kStatuses / sizeof *kStatuses); ++position)
    if (kStatuses[position] == status)
      return position;
  return 0;
}

static int multiply(const Call *x, const blas_handle *handle, void *const matrices[kMatrices]) {
  if (x->element_bytes == sizeof(float))
    return blas_sgemm(handle, x->transa, x->transb, x->m, x->n, x->k, x->alpha, matrices[A],
                      x->ld[A], matrices[B], x->ld[B], x->beta, matrices[C], x->ld[C]);
  return blas_dgemm(handle, x->transa, x->transb, x->m, x->n, x->k, x->alpha, matrices[A], x->ld[A],
                    matrices[B], x->ld[B], x->beta, matrices[C], x->ld[C]);
}

// With the padding of every column, which the programs check for stray writes.
static size_t matrix_bytes(const Call *x, int matrix) {
  const int columns[kMatrices] = {[A] = x->transa == BLAS_OP_N ? x->k : x->m,
                                  [B] = x->transb == BLAS_OP_N ? x->n : x->k,
                                  [C] = x->n};
  return (size_t)x->ld[matrix] * (size_t)columns[matrix] * x->element_bytes;
}

static void gemm(const Call *call, void *a, void *b, void *c) {
  static blas_handle handle = {.workspace_bytes = kWorkspaceBytes};
  static void *device[kMatrices];
  // The sizes of a bad call must not reach a copy, so a call with no matrices comes first.
  const int position = position_of(multiply(call, NULL, (void *[kMatrices]){NULL}));
  if (position > 0) {
    xerbla_(call->routine, &position, strlen(call->routine));
    return;
  }

  void *const host[kMatrices] = {[A] = a, [B] = b, [C] = c};
  if (!handle.workspace)
    require_cuda(cudaMalloc(&handle.workspace, kWorkspaceBytes));
  for (int i = 0; i < kMatrices; ++i) {
    if (!device[i])
      require_cuda(cudaMalloc(&device[i], kBufferBytes));
    require(matrix_bytes(call, i) <= kBufferBytes, "a matrix is larger than its buffer");
    require_cuda(cudaMemcpy(device[i], host[i], matrix_bytes(call, i), cudaMemcpyHostToDevice));
  }
  const int status = multiply(call, &handle, device);
  require(status == BLAS_OK, blas_gemm_strerror(status));
  for (int i = 0; i < kMatrices; ++i)
    require_cuda(cudaMemcpy(host[i], device[i], matrix_bytes(call, i), cudaMemcpyDeviceToHost));
  ++products;
}

#define DEFINE_ROUTINE(symbol, name, Scalar)                                                       \
  void symbol(const char *transa, const char *transb, const int *m, const int *n, const int *k,    \
              const void *alpha, void *a, const int *lda, void *b, const int *ldb,                 \
              const void *beta, void *c, const int *ldc) {                                         \
    const Call call = {.routine = (name),                                                          \
                       .element_bytes = sizeof(Scalar),                                            \
                       .transa = op_of(transa),                                                    \
                       .transb = op_of(transb),                                                    \
                       .m = *m,                                                                    \
                       .n = *n,                                                                    \
                       .k = *k,                                                                    \
                       .alpha = alpha,                                                             \
                       .beta = beta,                                                               \
                       .ld = {[A] = *lda, [B] = *ldb, [C] = *ldc}};                                \
    gemm(&call, a, b, c);                                                                          \
  }

DEFINE_ROUTINE(sgemm_, "SGEMM ", float)
DEFINE_ROUTINE(dgemm_, "DGEMM ", double)
