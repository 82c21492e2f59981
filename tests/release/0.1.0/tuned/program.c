// A tuned table decides for its own card and sizes, and for no others. The CPU model's stand-in for
// the CUDA runtime calls its card "CPU model".
#include <cuda_runtime_api.h>
#include <string.h>
#include <tuned.h>

#include "../expect.h"

// The other two kernels are named only by the table, so no estimate picks them.
static const char kListedKernel[] = "tuned_up_sm90a_wgmma_64x64x64_9e36f1b2";
static const char kTunedForModel[] = "tuned_up_sm90a_wgmma_8x64x32_5bc7f679";

static void *allocate(size_t bytes) {
  void *memory = NULL;
  EXPECT(cudaMalloc(&memory, bytes) == cudaSuccess);
  return memory;
}

static int selects(const char *name, int64_t m, int64_t n, int64_t k) {
  tuned_up_args g = tuned_up_init(m, n, k);
  g.a = allocate(m * k * sizeof(uint16_t));
  g.b = allocate(k * n * sizeof(uint16_t));
  g.d = allocate(m * n * sizeof(float));
  const tuned_kernel *kernel = tuned_up_select(&g);
  return kernel && strcmp(kernel->name, name) == 0;
}

int main(void) {
  EXPECT(selects(kTunedForModel, 1, 64, 256));
  EXPECT(selects(kTunedForModel, 16, 64, 256));
  EXPECT(selects(kListedKernel, 17, 64, 256));
  EXPECT(selects(kListedKernel, 512, 4096, 4096)); // that entry is another card's
  return failures > 0;
}
