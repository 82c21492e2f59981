/* GEMM with the arguments of cublasSgemm, cublasDgemm and their strided-batched forms, on the
 * catalog of configs/blas.yaml:
 *
 *   C = alpha * op(A) op(B) + beta * C
 *
 * op(A) is m x k, op(B) is k x n, and C is m x n. The matrices are column-major and on the device;
 * alpha and beta are on the host. Each function enqueues the product and returns BLAS_OK, or
 * returns an error and leaves C untouched. */
#ifndef BLAS_GEMM_H
#define BLAS_GEMM_H

#include "blas.h"

#ifdef __cplusplus
extern "C" {
#endif

/* These equal CUBLAS_OP_N, CUBLAS_OP_T and CUBLAS_OP_C. For real numbers, the last two agree. */
enum { BLAS_OP_N = 0, BLAS_OP_T = 1, BLAS_OP_C = 2 };

/* The statuses beyond those in blas.h. */
enum { BLAS_ERROR_INVALID_TRANSA = -1, BLAS_ERROR_INVALID_TRANSB = -2 };

/* What cublasSetStream and cublasSetWorkspace would set. A null handle is one of zeros. */
typedef struct blas_handle {
  struct CUstream_st *stream;
  void *workspace; /* optional device memory, aligned to 256 bytes, for this stream alone */
  size_t workspace_bytes;
} blas_handle;

int blas_sgemm(const blas_handle *handle, int transa, int transb, int m, int n, int k,
               const float *alpha, const float *a, int lda, const float *b, int ldb,
               const float *beta, float *c, int ldc);
int blas_dgemm(const blas_handle *handle, int transa, int transb, int m, int n, int k,
               const double *alpha, const double *a, int lda, const double *b, int ldb,
               const double *beta, double *c, int ldc);

/* Strides count elements. With a stride of 0, every product has the same A, or the same B. */
int blas_sgemm_strided_batched(const blas_handle *handle, int transa, int transb, int m, int n,
                               int k, const float *alpha, const float *a, int lda,
                               long long stride_a, const float *b, int ldb, long long stride_b,
                               const float *beta, float *c, int ldc, long long stride_c, int batch);
int blas_dgemm_strided_batched(const blas_handle *handle, int transa, int transb, int m, int n,
                               int k, const double *alpha, const double *a, int lda,
                               long long stride_a, const double *b, int ldb, long long stride_b,
                               const double *beta, double *c, int ldc, long long stride_c,
                               int batch);

/* A sentence for any status of these functions. Never null. */
const char *blas_gemm_strerror(int status);

#ifdef __cplusplus
}
#endif

#endif
