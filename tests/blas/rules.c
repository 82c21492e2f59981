// What Netlib's programs leave out: batches, NaNs in what must not be read, and a long K. Compiled
// once with -DSINGLE and once without. The elements are small integers, so every result is exact.
#include <cuda_runtime_api.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "blas_gemm.h"

#ifdef SINGLE
typedef float Scalar;
#define GEMM_STRIDED_BATCHED blas_sgemm_strided_batched
#else
typedef double Scalar;
#define GEMM_STRIDED_BATCHED blas_dgemm_strided_batched
#endif

enum { kElements = 1 << 15, kWorkspaceBytes = 1 << 20 }; // the elements are those of each buffer

typedef struct {
  Scalar *host, *device;
  int ld;
  long long stride;
} Matrix;

typedef struct {
  const blas_handle *handle;
  int transa, transb, m, n, k, batch;
  Scalar alpha, beta;
  Matrix a, b, c;
} Call;

static int passed, failed;

static void expect(bool condition, const char *what) {
  ++*(condition ? &passed : &failed);
  if (!condition)
    printf("FAILED  %s\n", what);
}

static void require(cudaError_t error) {
  if (error) {
    printf("%s\n", cudaGetErrorString(error));
    exit(1);
  }
}

// Lays a matrix out in its buffer, with gaps between the columns and between the batches.
static Matrix lay_out(Matrix x, int op, int rows, int columns) {
  enum { kGap = 3, kLargest = 4 };
  x.ld = (op == BLAS_OP_N ? rows : columns) + kGap;
  x.stride = (long long)x.ld * (op == BLAS_OP_N ? columns : rows) + kGap;
  for (int i = 0; i < kElements; ++i)
    x.host[i] = (Scalar)(rand() % (2 * kLargest + 1) - kLargest);
  return x;
}

// It shares its buffers with every other call.
static Call make_call(int transa, int transb, int m, int n, int k, int batch) {
  static Scalar host[3][kElements];
  static Matrix a = {.host = host[0]}, b = {.host = host[1]}, c = {.host = host[2]};
  if (!a.device) {
    require(cudaMalloc((void **)&a.device, sizeof *host));
    require(cudaMalloc((void **)&b.device, sizeof *host));
    require(cudaMalloc((void **)&c.device, sizeof *host));
  }
  return (Call){.transa = transa,
                .transb = transb,
                .m = m,
                .n = n,
                .k = k,
                .batch = batch,
                .alpha = 2,
                .beta = -3,
                .a = lay_out(a, transa, m, k),
                .b = lay_out(b, transb, k, n),
                .c = lay_out(c, BLAS_OP_N, m, n)};
}

static Call usual_call(int transa, int transb) {
  return make_call(transa, transb, /*m=*/37, /*n=*/21, /*k=*/45, /*batch=*/3);
}

static void fill_with_nans(const Matrix *x) {
  for (int i = 0; i < kElements; ++i)
    x->host[i] = NAN;
}

static long long offset_of(const Matrix *x, int op, int batch, int row, int column) {
  return batch * x->stride + (op == BLAS_OP_N ? row + column * x->ld : column + row * x->ld);
}

static Scalar expected_element(const Call *x, int batch, int i, int j) {
  const Scalar old =
      x->beta == 0 ? 0 : x->beta * x->c.host[offset_of(&x->c, BLAS_OP_N, batch, i, j)];
  if (x->alpha == 0 || x->k == 0)
    return old;
  Scalar sum = 0;
  for (int k = 0; k < x->k; ++k)
    sum += x->a.host[offset_of(&x->a, x->transa, batch, i, k)] *
           x->b.host[offset_of(&x->b, x->transb, batch, k, j)];
  return x->alpha * sum + old;
}

static int launch(const Call *x) {
  const Matrix *const matrices[] = {&x->a, &x->b, &x->c, NULL};
  for (const Matrix *const *matrix = matrices; *matrix; ++matrix)
    if ((*matrix)->device)
      require(cudaMemcpy((*matrix)->device, (*matrix)->host, kElements * sizeof(Scalar),
                         cudaMemcpyHostToDevice));
  return GEMM_STRIDED_BATCHED(x->handle, x->transa, x->transb, x->m, x->n, x->k, &x->alpha,
                              x->a.device, x->a.ld, x->a.stride, x->b.device, x->b.ld, x->b.stride,
                              &x->beta, x->c.device, x->c.ld, x->c.stride, x->batch);
}

// Compares the bits of C's whole buffer, and so also the gaps and the signs of zeros.
static bool is_right(const Call *x) {
  static Scalar expected[kElements], actual[kElements];
  memcpy(expected, x->c.host, sizeof expected);
  for (int batch = 0; batch < x->batch; ++batch)
    for (int i = 0; i < x->m; ++i)
      for (int j = 0; j < x->n; ++j)
        expected[offset_of(&x->c, BLAS_OP_N, batch, i, j)] = expected_element(x, batch, i, j);
  if (launch(x) != BLAS_OK)
    return false;
  require(cudaMemcpy(actual, x->c.device, sizeof actual, cudaMemcpyDeviceToHost));
  return memcmp((const char *)actual, (const char *)expected, sizeof actual) == 0;
}

static void test_products(int transa, int transb, const blas_handle *with_workspace) {
  Call x = usual_call(transa, transb);
  expect(is_right(&x), "a batch");
  x.a.stride = 0;
  expect(is_right(&x), "a batch with one A");
  x = usual_call(transa, transb);
  x.b.stride = 0;
  expect(is_right(&x), "a batch with one B");
  x = make_call(transa, transb, /*m=*/19, /*n=*/23, /*k=*/1001, /*batch=*/1);
  x.handle = with_workspace;
  expect(is_right(&x), "a long K, with a workspace");
}

static void test_unread_operands(void) {
  Call x = usual_call(BLAS_OP_N, BLAS_OP_T);
  x.beta = 0;
  fill_with_nans(&x.c);
  expect(is_right(&x), "beta 0 does not read C");
  x.alpha = 0;
  expect(is_right(&x), "alpha 0 and beta 0 clear C");

  x = usual_call(BLAS_OP_T, BLAS_OP_N);
  x.alpha = 0;
  fill_with_nans(&x.a);
  fill_with_nans(&x.b);
  expect(is_right(&x), "alpha 0 reads neither A nor B");
  x.a.device = x.b.device = NULL;
  expect(is_right(&x), "alpha 0 takes null for A and B");
  x.alpha = INFINITY;
  x.k = 0;
  expect(is_right(&x), "k 0 scales C, whatever alpha is");
  x.beta = 1;
  x.c.device = NULL;
  expect(launch(&x) == BLAS_OK, "k 0 and beta 1 touch nothing");
}

static void test_errors(const blas_handle *with_workspace) {
  const Call good = usual_call(BLAS_OP_N, BLAS_OP_N);
  Call x = good;
  x.batch = 0;
  expect(is_right(&x), "an empty batch leaves C alone");
  x.a.ld = x.m - 1;
  expect(launch(&x) == BLAS_ERROR_INVALID_LDA, "an empty batch is still checked");
  x.m = x.a.ld = 0;
  expect(launch(&x) == BLAS_ERROR_INVALID_LDA, "a leading dimension is at least 1");
  x = good;
  x.batch = -1;
  expect(launch(&x) == BLAS_ERROR_INVALID_BATCH, "a negative batch");
  x = good;
  x.beta = 0;
  x.c.stride = 0;
  expect(launch(&x) == BLAS_ERROR_INVALID_STRIDE_C, "products cannot share a C");
  x.c.device = NULL;
  expect(launch(&x) == BLAS_ERROR_INVALID_C, "a null C");
  x = good;
  x.handle = &(blas_handle){.workspace = (char *)with_workspace->workspace + 1};
  expect(launch(&x) == BLAS_ERROR_INVALID_WORKSPACE, "the handle's workspace reaches the catalog");
  x.transb = BLAS_OP_C + 1;
  expect(strstr(blas_gemm_strerror(launch(&x)), "transb") != NULL, "a bad transpose is named");
}

int main(void) {
  blas_handle handle = {.workspace_bytes = kWorkspaceBytes};
  require(cudaMalloc(&handle.workspace, kWorkspaceBytes));
  for (int transa = BLAS_OP_N; transa <= BLAS_OP_C; ++transa)
    for (int transb = BLAS_OP_N; transb <= BLAS_OP_C; ++transb)
      test_products(transa, transb, &handle);
  test_unread_operands();
  test_errors(&handle);
  printf("%d passed, %d failed\n", passed, failed);
  return failed > 0;
}
