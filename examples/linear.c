// Computes y = x W' in bf16 with the default catalog, and checks it on the host. After `make`:
//
//   gcc examples/linear.c -Iout/gemm -I$CUDA_HOME/include -o linear
//       out/gemm/libgemm.a -L$CUDA_HOME/lib64 -lcudart_static
#include "data.h"
#include "gemm.h"

enum { kTokens = 300, kOutputs = 520, kInputs = 200 };
enum { X, W, Y }; // seeds

static int expected(int token, int output) { return dot(X, token, W, output, kInputs); }

static void require(int status) {
  if (status != GEMM_OK) {
    fprintf(stderr, "gemm: %s\n", gemm_strerror(status));
    exit(1);
  }
}

int main(void) {
  require(gemm_prepare()); // optional, but it says early if there is no suitable GPU

  gemm_linear_args g = gemm_linear_init(kTokens, kOutputs, kInputs);
  g.a = device_matrix(X, kTokens, kInputs);
  g.b = device_matrix(W, kOutputs, kInputs);
  g.d = device_matrix(Y, kTokens, kOutputs);
  require(gemm_linear(&g, NULL));
  return report(gemm_linear_select(&g)->name, g.d, kTokens, kOutputs, expected);
}
