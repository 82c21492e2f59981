// Launches one kernel file, with no catalog. Any that multiplies a row-major bf16 A by a
// column-major B will do, such as those of out/gemm/kernels/gemm_linear_*. With one as kernel.cu:
//
//   nvcc -std=c++17 -gencode=arch=compute_90a,code=sm_90a -I. examples/single_kernel.cu -lcuda
#define TILEGEN_STANDALONE gemm
#include "kernel.cu"

#include "data.h"

enum { kTokens = 300, kOutputs = 520, kInputs = 200 };
enum { X, W, Y }; // seeds

static int expected(int token, int output) { return dot(X, token, W, output, kInputs); }

int main() {
  gemm::Problem p = {};
  p.m = kTokens, p.n = kOutputs, p.k = kInputs, p.batch = 1, p.alpha = 1;
  p.a = device_matrix(X, kTokens, kInputs), p.lda = kInputs;
  p.b = device_matrix(W, kOutputs, kInputs), p.ldb = kInputs;
  p.d = device_matrix(Y, kTokens, kOutputs), p.ldd = kOutputs;
  require_cuda(gemm::launch(p, nullptr));
  return report("kernel.cu", p.d, kTokens, kOutputs, expected);
}
