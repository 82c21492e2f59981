// The error of `math: tf32x3` beside that of cuBLASLt's f32, both against cuBLASLt's f64.
#include <cublasLt.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "tf32x3.h"

namespace {

constexpr size_t kLtWorkspaceBytes = 64 << 20;

struct Size {
  int m, n, k;
};

void check(int status, const char *what) {
  if (status == 0)
    return;
  std::fprintf(stderr, "tf32x3_error: %s failed with status %d\n", what, status);
  std::exit(1);
}

template <typename T> struct DeviceArray {
  T *data = nullptr;
  size_t count;

  explicit DeviceArray(size_t count) : count(count) {
    check(cudaMalloc(&data, count * sizeof(T)), "cudaMalloc");
  }
  DeviceArray(const DeviceArray &) = delete;
  ~DeviceArray() { cudaFree(data); }

  std::vector<T> download() const {
    std::vector<T> host(count);
    check(cudaMemcpy(host.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost), "cudaMemcpy");
    return host;
  }
};

// From 0 to 1, by splitmix64.
__device__ double uniform(unsigned long long counter) {
  unsigned long long z = (counter + 1) * 0x9E3779B97F4A7C15;
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
  z = (z ^ z >> 27) * 0x94D049BB133111EB;
  return (((z ^ z >> 31) >> 11) + 0.5) * 0x1p-53;
}

// Both arrays get the same f32 values.
__global__ void fill(float *narrow, double *wide, size_t count, bool is_normal) {
  const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i >= count)
    return;
  const double u = uniform(2 * i), v = uniform(2 * i + 1);
  narrow[i] = float(is_normal ? sqrt(-2 * log(u)) * cospi(2 * v) : u);
  wide[i] = narrow[i];
}

// With the heuristic's first choice. `operands` holds A and then B. cuBLASLt's D is column-major,
// so it computes the transpose.
template <typename T>
std::vector<T> multiply_in_cublaslt(cublasLtHandle_t handle, Size size, const T *operands) {
  constexpr bool kIsF64 = sizeof(T) == sizeof(double);
  constexpr cudaDataType kType = kIsF64 ? CUDA_R_64F : CUDA_R_32F;
  constexpr cublasOperation_t kTranspose = CUBLAS_OP_T;
  cublasLtMatmulDescOpaque_t product;
  cublasLtMatrixLayoutOpaque_t a, b, d;
  check(cublasLtMatmulDescInit(&product, kIsF64 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, kType) ||
            cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_TRANSA, &kTranspose,
                                           sizeof kTranspose) ||
            cublasLtMatrixLayoutInit(&a, kType, size.k, size.m, size.k) ||
            cublasLtMatrixLayoutInit(&b, kType, size.k, size.n, size.k) ||
            cublasLtMatrixLayoutInit(&d, kType, size.n, size.m, size.n),
        "describing the product");
  const DeviceArray<T> result(size_t(size.m) * size.n);
  const DeviceArray<char> workspace(kLtWorkspaceBytes);
  const T alpha = 1, beta = 0;
  check(cublasLtMatmul(handle, &product, &alpha, operands + size_t(size.m) * size.k, &b, operands,
                       &a, &beta, result.data, &d, result.data, &d, /*algo=*/nullptr,
                       workspace.data, workspace.count, /*stream=*/nullptr),
        "cublasLtMatmul");
  return result.download();
}

std::vector<float> multiply_in_tilegen(Size size, const float *operands, const char **kernel) {
  const DeviceArray<float> result(size_t(size.m) * size.n);
  tf32x3_row_col_args g = tf32x3_row_col_init(size.m, size.n, size.k);
  g.a = operands;
  g.b = operands + size_t(size.m) * size.k;
  g.d = result.data;
  const DeviceArray<char> workspace(tf32x3_row_col_workspace(&g));
  g.workspace = workspace.data;
  g.workspace_bytes = workspace.count;
  check(tf32x3_row_col(&g, /*stream=*/nullptr), "tf32x3_row_col");
  *kernel = tf32x3_row_col_select(&g)->name;
  return result.download();
}

// Relative, in the Frobenius norm.
double error_of(const std::vector<float> &found, const std::vector<double> &exact) {
  double error_squares = 0, squares = 0;
  for (size_t i = 0; i < exact.size(); ++i) {
    error_squares += (found[i] - exact[i]) * (found[i] - exact[i]);
    squares += exact[i] * exact[i];
  }
  return std::sqrt(error_squares / squares);
}

void report(cublasLtHandle_t handle, Size size, bool is_normal) {
  constexpr int kThreads = 256;
  const size_t count = size_t(size.m + size.n) * size.k;
  const DeviceArray<float> narrow(count);
  const DeviceArray<double> wide(count);
  fill<<<(count + kThreads - 1) / kThreads, kThreads>>>(narrow.data, wide.data, count, is_normal);
  const std::vector<double> exact = multiply_in_cublaslt(handle, size, wide.data);
  const double peer = error_of(multiply_in_cublaslt(handle, size, narrow.data), exact);
  const char *kernel = nullptr;
  const double own = error_of(multiply_in_tilegen(size, narrow.data, &kernel), exact);
  std::printf("%5d %5d %5d  %-6s  %8.1e %8.1e %5.2f  %s\n", size.m, size.n, size.k,
              is_normal ? "normal" : "0 to 1", own, peer, own / peer, kernel);
  std::fflush(stdout);
}

} // namespace

int main() {
  constexpr Size kSizes[] = {{2048, 2048, 64},   {2048, 2048, 256},   {1024, 1024, 512},
                             {1024, 1024, 4096}, {1024, 1024, 32768}, {256, 256, 32768},
                             {2048, 2048, 2048}, {4096, 4096, 4096}};
  cublasLtHandle_t handle = nullptr;
  check(cublasLtCreate(&handle), "cublasLtCreate");
  std::printf("%5s %5s %5s  %-6s  %8s %8s %5s  %s\n", "m", "n", "k", "data", "tilegen", "cuBLASLt",
              "ratio", "kernel");
  for (const Size &size : kSizes)
    for (const bool is_normal : {true, false})
      report(handle, size, is_normal);
  return cublasLtDestroy(handle);
}
