// Times the four products of a Llama 3.2 1B layer on a few tokens, with and without `constant`.
// Each reads the result of the one before, so the right results also show that none started too
// soon.
#include <cuda_bf16.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "chain.h"

namespace {

constexpr int kTokens = 8, kHidden = 2048, kLayers = 16, kRounds = 15;
constexpr size_t kWorkspaceBytes = 64 << 20;

// Queries, keys and values; the attention's output; gate and up; down. Where a product has fewer
// inputs than the one before has outputs, it takes the first.
constexpr struct {
  int n, k;
} kProducts[] = {{3072, kHidden}, {kHidden, kHidden}, {16384, kHidden}, {kHidden, 8192}};

void check(int status, const char *what) {
  if (status == 0)
    return;
  std::fprintf(stderr, "chain: %s failed with status %d\n", what, status);
  std::exit(1);
}

__global__ void fill(__nv_bfloat16 *x, size_t count, float limit) {
  const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  unsigned long long bits = (i + reinterpret_cast<size_t>(x)) * 0x9E3779B97F4A7C15ull;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9ull;
  if (i < count)
    x[i] = limit * (float(bits >> 40) / (1 << 23) - 1);
}

// Uniform between -limit and limit.
__nv_bfloat16 *random_matrix(size_t rows, size_t columns, float limit) {
  constexpr int kThreads = 256;
  __nv_bfloat16 *x = nullptr;
  check(cudaMalloc(&x, rows * columns * sizeof *x), "cudaMalloc");
  fill<<<rows * columns / kThreads + 1, kThreads>>>(x, rows * columns, limit);
  return x;
}

struct Step {
  int n, k;
  const __nv_bfloat16 *weights;
  __nv_bfloat16 *output;
};

struct Model {
  const __nv_bfloat16 *input = random_matrix(kTokens, kHidden, 1);
  std::vector<Step> steps;
  void *workspace = nullptr;
};

// With `waits`, no product can start before the one before it has ended.
template <typename Init, typename Call>
void enqueue(const Model &model, Init init, Call call, cudaStream_t stream, bool waits) {
  const Step *previous = nullptr;
  for (const Step &step : model.steps) {
    auto g = init(kTokens, step.n, step.k);
    g.a = previous ? previous->output : model.input;
    g.lda = previous ? previous->n : kHidden;
    g.b = step.weights;
    g.d = step.output;
    g.workspace = model.workspace;
    g.workspace_bytes = kWorkspaceBytes;
    check(call(&g, stream), "a product");
    if (waits)
      check(cudaStreamSynchronize(stream), "a product");
    previous = &step;
  }
}

std::vector<__nv_bfloat16> last_output(const Model &model) {
  std::vector<__nv_bfloat16> result(kTokens * kHidden);
  check(cudaMemcpy(result.data(), model.steps.back().output, result.size() * sizeof result[0],
                   cudaMemcpyDeviceToHost),
        "the chain");
  return result;
}

// The two operations may select kernels that round differently, so each has a result of its own.
struct Chain {
  cudaGraphExec_t graph;
  std::vector<__nv_bfloat16> expected;
};

template <typename Init, typename Call>
Chain capture(const Model &model, Init init, Call call, cudaStream_t stream) {
  enqueue(model, init, call, stream, /*waits=*/true);
  Chain chain = {nullptr, last_output(model)};
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "capturing");
  enqueue(model, init, call, stream, /*waits=*/false);
  cudaGraph_t graph = nullptr;
  check(cudaStreamEndCapture(stream, &graph), "capturing");
  check(cudaGraphInstantiate(&chain.graph, graph, 0), "cudaGraphInstantiate");
  return chain;
}

// Returns a layer's time in microseconds.
float replay(const Model &model, const Chain &chain, cudaStream_t stream) {
  // NaNs in every output show a product that reads its input before it has been written.
  for (const Step &step : model.steps)
    cudaMemsetAsync(step.output, 0xFF, kTokens * step.n * sizeof *step.output, stream);
  cudaEvent_t start = nullptr, stop = nullptr;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  cudaEventRecord(start, stream);
  cudaGraphLaunch(chain.graph, stream);
  cudaEventRecord(stop, stream);
  const std::vector<__nv_bfloat16> result = last_output(model);
  for (size_t i = 0; i < result.size(); ++i)
    check(!(float(result[i]) == float(chain.expected[i])), "comparing the results");
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, stop), "timing");
  cudaEventDestroy(start);
  cudaEventDestroy(stop);
  return 1000 * milliseconds / kLayers;
}

float median(std::vector<float> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

} // namespace

int main() {
  check(chain_prepare(), "chain_prepare");
  Model model;
  check(cudaMalloc(&model.workspace, kWorkspaceBytes), "cudaMalloc");
  // These weights keep the activations' variance from layer to layer.
  for (int layer = 0; layer < kLayers; ++layer)
    for (const auto [n, k] : kProducts)
      model.steps.push_back(
          {n, k, random_matrix(n, k, std::sqrt(3.f / k)), random_matrix(kTokens, n, 0)});
  check(cudaDeviceSynchronize(), "filling");

  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream), "cudaStreamCreate");
  const Chain plain = capture(model, chain_plain_init, chain_plain, stream);
  const Chain constant = capture(model, chain_constant_init, chain_constant, stream);
  std::vector<float> plain_us, constant_us;
  for (int round = 0; round < kRounds; ++round) {
    plain_us.push_back(replay(model, plain, stream));
    constant_us.push_back(replay(model, constant, stream));
  }
  std::printf("A layer takes %.2f us, and %.2f us with `constant`: a ratio of %.3f.\n",
              median(plain_us), median(constant_us), median(plain_us) / median(constant_us));
  return 0;
}
