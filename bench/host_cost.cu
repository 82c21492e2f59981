// What a call of the default catalog costs the host, beside the launch of an empty kernel.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

#include "gemm.h"

namespace {

__global__ void empty_kernel() {}

// Few enough calls for the stream's queue to take them without making the host wait.
template <typename Call> double microseconds_each(int rounds, Call call) {
  constexpr int kCalls = 100;
  std::vector<double> times;
  for (int round = 0; round < rounds; ++round) {
    cudaDeviceSynchronize();
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kCalls; ++i)
      call(round * kCalls + i);
    const std::chrono::duration<double, std::micro> taken =
        std::chrono::steady_clock::now() - start;
    times.push_back(taken.count() / kCalls);
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

} // namespace

int main() {
  constexpr size_t kPartBytes = 256 << 20;
  constexpr int kRounds = 21;
  char *memory = nullptr;
  cudaStream_t stream = nullptr;
  int status = gemm_prepare();
  if (status != GEMM_OK || cudaMalloc(&memory, 4 * kPartBytes) || cudaStreamCreate(&stream)) {
    std::fprintf(stderr, "host_cost: %s\n", gemm_strerror(status ? status : GEMM_ERROR_CUDA));
    return 1;
  }
  const auto report = [&](const char *name, int m, int n, int k, bool new_sizes) {
    const double bare =
        microseconds_each(kRounds, [&](int) { empty_kernel<<<1, 32, 0, stream>>>(); });
    const double own = microseconds_each(kRounds, [&](int call) {
      gemm_linear_args g = gemm_linear_init(m + (new_sizes ? call : 0), n, k);
      g.a = memory, g.b = memory + kPartBytes, g.d = memory + 2 * kPartBytes;
      g.workspace = memory + 3 * kPartBytes, g.workspace_bytes = kPartBytes;
      status |= gemm_linear(&g, stream);
    });
    std::printf("%-32s %6.2f us, or %5.2f more than a bare launch\n", name, own, own - bare);
  };
  report("16x4096x4096", 16, 4096, 4096, false);
  report("200x1024x2048", 200, 1024, 2048, false);
  report("2048x2048x2048", 2048, 2048, 2048, false);
  report("2047x2049x2045, two launches", 2047, 2049, 2045, false);
  report("a new M in every call", 1, 1024, 2048, true);
  return status != GEMM_OK || cudaDeviceSynchronize() != cudaSuccess;
}
