// Checks the arguments as BLAS does, and picks the catalog's operation for the transposes.
#include "blas_gemm.h"

#include <stdbool.h>

// One call's arguments, in either precision.
typedef struct {
  blas_handle handle;
  int transa, transb, m, n, k, batch;
  double alpha, beta;
  const void *a, *b;
  void *c;
  int lda, ldb, ldc;
  long long stride_a, stride_b, stride_c;
} Call;

// Each operation has a structure of arguments of its own, all with the same fields.
#define DEFINE_OPERATION(name, Scalar)                                                             \
  static int run_##name(const Call *call) {                                                        \
    blas_##name##_args g = blas_##name##_init(call->m, call->n, call->k);                          \
    g.batch = call->batch;                                                                         \
    g.alpha = (Scalar)call->alpha;                                                                 \
    g.beta = (Scalar)call->beta;                                                                   \
    g.a = call->a;                                                                                 \
    g.b = call->b;                                                                                 \
    g.c = g.d = call->c;                                                                           \
    g.lda = call->lda;                                                                             \
    g.ldb = call->ldb;                                                                             \
    g.ldc = g.ldd = call->ldc;                                                                     \
    g.stride_a = call->stride_a;                                                                   \
    g.stride_b = call->stride_b;                                                                   \
    g.stride_c = g.stride_d = call->stride_c;                                                      \
    g.workspace = call->handle.workspace;                                                          \
    g.workspace_bytes = call->handle.workspace_bytes;                                              \
    return blas_##name(&g, call->handle.stream);                                                   \
  }

DEFINE_OPERATION(sgemm_nn, float)
DEFINE_OPERATION(sgemm_nt, float)
DEFINE_OPERATION(sgemm_tn, float)
DEFINE_OPERATION(sgemm_tt, float)
DEFINE_OPERATION(dgemm_nn, double)
DEFINE_OPERATION(dgemm_nt, double)
DEFINE_OPERATION(dgemm_tn, double)
DEFINE_OPERATION(dgemm_tt, double)

// By whether A is transposed, and then whether B is.
typedef int (*const Operations[2][2])(const Call *call);
static Operations kSingle = {{run_sgemm_nn, run_sgemm_nt}, {run_sgemm_tn, run_sgemm_tt}};
static Operations kDouble = {{run_dgemm_nn, run_dgemm_nt}, {run_dgemm_tn, run_dgemm_tt}};

static bool is_transposed(int op) { return op == BLAS_OP_T || op == BLAS_OP_C; }
static bool holds_rows(int ld, int rows) { return ld >= rows && ld >= 1; }

// BLAS names the first bad argument, and checks a leading dimension even if the matrix is empty.
static int check(const Call *call) {
  if (call->transa != BLAS_OP_N && !is_transposed(call->transa))
    return BLAS_ERROR_INVALID_TRANSA;
  if (call->transb != BLAS_OP_N && !is_transposed(call->transb))
    return BLAS_ERROR_INVALID_TRANSB;
  if (call->m < 0)
    return BLAS_ERROR_INVALID_M;
  if (call->n < 0)
    return BLAS_ERROR_INVALID_N;
  if (call->k < 0)
    return BLAS_ERROR_INVALID_K;
  if (!holds_rows(call->lda, is_transposed(call->transa) ? call->k : call->m))
    return BLAS_ERROR_INVALID_LDA;
  if (!holds_rows(call->ldb, is_transposed(call->transb) ? call->n : call->k))
    return BLAS_ERROR_INVALID_LDB;
  if (!holds_rows(call->ldc, call->m))
    return BLAS_ERROR_INVALID_LDC;
  return call->batch < 0 ? BLAS_ERROR_INVALID_BATCH : BLAS_OK;
}

// The catalog's D is the caller's C.
static int in_terms_of_c(int status) {
  return status == BLAS_ERROR_INVALID_D          ? BLAS_ERROR_INVALID_C
         : status == BLAS_ERROR_INVALID_STRIDE_D ? BLAS_ERROR_INVALID_STRIDE_C
                                                 : status;
}

static int run(Operations operations, Call call) {
  const int status = check(&call);
  if (status != BLAS_OK)
    return status;
  // The catalog takes an alpha of 0 as a factor, but reads neither A nor B when k is 0.
  if (call.alpha == 0 || call.k == 0) {
    if (call.beta == 1)
      return BLAS_OK;
    call.k = 0;
    call.alpha = call.beta == 0 ? 0.0 : -0.0; // adding -0 keeps the sign of a zero in beta * C
  }
  return in_terms_of_c(operations[is_transposed(call.transa)][is_transposed(call.transb)](&call));
}

// NOLINTBEGIN(bugprone-macro-parentheses): Scalar is a type.
#define DEFINE_GEMM(name, Scalar, operations)                                                      \
  int name##_strided_batched(                                                                      \
      const blas_handle *handle, int transa, int transb, int m, int n, int k, const Scalar *alpha, \
      const Scalar *a, int lda, long long stride_a, const Scalar *b, int ldb, long long stride_b,  \
      const Scalar *beta, Scalar *c, int ldc, long long stride_c, int batch) {                     \
    if (!alpha || !beta)                                                                           \
      return BLAS_ERROR_INVALID_ARGS;                                                              \
    return run(operations, (Call){.handle = handle ? *handle : (blas_handle){0},                   \
                                  .transa = transa,                                                \
                                  .transb = transb,                                                \
                                  .m = m,                                                          \
                                  .n = n,                                                          \
                                  .k = k,                                                          \
                                  .batch = batch,                                                  \
                                  .alpha = *alpha,                                                 \
                                  .beta = *beta,                                                   \
                                  .a = a,                                                          \
                                  .b = b,                                                          \
                                  .c = c,                                                          \
                                  .lda = lda,                                                      \
                                  .ldb = ldb,                                                      \
                                  .ldc = ldc,                                                      \
                                  .stride_a = stride_a,                                            \
                                  .stride_b = stride_b,                                            \
                                  .stride_c = stride_c});                                          \
  }                                                                                                \
                                                                                                   \
  int name(const blas_handle *handle, int transa, int transb, int m, int n, int k,                 \
           const Scalar *alpha, const Scalar *a, int lda, const Scalar *b, int ldb,                \
           const Scalar *beta, Scalar *c, int ldc) {                                               \
    return name##_strided_batched(handle, transa, transb, m, n, k, alpha, a, lda, /*stride_a=*/0,  \
                                  b, ldb, /*stride_b=*/0, beta, c, ldc, /*stride_c=*/0,            \
                                  /*batch=*/1);                                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_GEMM(blas_sgemm, float, kSingle)
DEFINE_GEMM(blas_dgemm, double, kDouble)

const char *blas_gemm_strerror(int status) {
  if (status == BLAS_ERROR_INVALID_TRANSA)
    return "transa is not BLAS_OP_N, BLAS_OP_T or BLAS_OP_C";
  if (status == BLAS_ERROR_INVALID_TRANSB)
    return "transb is not BLAS_OP_N, BLAS_OP_T or BLAS_OP_C";
  return blas_strerror(status);
}
