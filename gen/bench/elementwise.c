#include "bench/elementwise.h"

#include "cuda/nvrtc.h"
#include "emit/emit.h"

bool elementwise_load(Gpu *gpu, const Route *route, Elementwise *kernel) {
  Runner *runner = gpu->device.runner;
  const int capability = gpu->device.limits.compute_capability;
  const void *cubin = NULL;
  Compilation compilation = {"elementwise",
                             emit_elementwise(runner->arena, runner->templates, route->rest,
                                              route->result, capability, &runner->error),
                             arena_format(runner->arena, "sm_%d", capability), &cubin};
  void *module = NULL;
  kernel->operation = route->rest;
  return compilation.source && nvrtc_compile(runner, &compilation, 1) &&
         GPU_CALL(gpu, cuModuleLoadData, &module, cubin) &&
         GPU_CALL(gpu, cuModuleGetFunction, &kernel->vectors, module, "elementwise_vectors") &&
         GPU_CALL(gpu, cuModuleGetFunction, &kernel->elements, module, "elementwise_elements");
}

bool elementwise_launch(Gpu *gpu, const Elementwise *kernel, Problem problem) {
  enum { kThreads = 256, kMostBatches = 65535 };
  const bool vectors =
      (kernel->operation->d.row_major ? problem.n : problem.m) % kElementwiseVector == 0;
  const long long threads = problem.m * problem.n / (vectors ? kElementwiseVector : 1);
  if (threads > INT32_MAX || problem.batch > kMostBatches)
    return runner_fail(gpu->device.runner, "the elementwise kernel does not take so large a D");
  const DriverLaunchConfig config = {
      .grid = {(unsigned)launcher_divide_up(threads, kThreads), (unsigned)problem.batch, 1},
      .block = {kThreads, 1, 1},
      .stream = gpu->stream};
  return GPU_CALL(gpu, cuLaunchKernelEx, &config, vectors ? kernel->vectors : kernel->elements,
                  (void *[]){&problem}, NULL);
}
