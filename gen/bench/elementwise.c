#include "bench/elementwise.h"

#include "cuda/nvrtc.h"
#include "emit/emit.h"
#include "plan/arguments.h"

// A thread takes a vector of adjacent elements if the lines of D divide into vectors, or else one
// element.
enum { kVectorFunction, kElementFunction };

bool elementwise_load(Gpu *gpu, const Route *route, Elementwise *kernel) {
  Runner *runner = gpu->device.runner;
  const int capability = gpu->device.limits.compute_capability;
  const void *cubin = NULL;
  Compilation compilation = {.name = "elementwise",
                             .source =
                                 emit_elementwise(runner->arena, runner->templates, route->rest,
                                                  route->result, capability, &runner->error),
                             .arch = arena_format(runner->arena, "sm_%d", capability),
                             .cubin = &cubin};
  const ModuleNames names = {
      {[kVectorFunction] = "elementwise_vectors", [kElementFunction] = "elementwise_elements"}};
  const ArgumentList arguments = arguments_of_elementwise(route->rest);
  *kernel = (Elementwise){.operation = route->rest, .layout = arguments_layout(&arguments)};
  return compilation.source && nvrtc_compile(runner, &compilation, 1) &&
         gpu_load_module(gpu, cubin, names, &kernel->module);
}

bool elementwise_launch(Gpu *gpu, const Elementwise *kernel, Problem problem) {
  enum { kThreads = 256, kMostBatches = 65535 };
  const bool vectors =
      (kernel->operation->d.row_major ? problem.n : problem.m) % kElementwiseVector == 0;
  const long long threads = problem.m * problem.n / (vectors ? kElementwiseVector : 1);
  if (threads > INT32_MAX || problem.batch > kMostBatches)
    return runner_fail(gpu->device.runner, "the elementwise kernel does not take so large a D");
  const LauncherGrid grid = {.x = (unsigned)launcher_divide_up(threads, kThreads),
                             .y = (unsigned)problem.batch,
                             .threads = kThreads};
  alignas(Problem) unsigned char argument[sizeof problem];
  launcher_write_argument(&kernel->layout, &problem, argument);
  return gpu_launch(gpu, &kernel->module, vectors ? kVectorFunction : kElementFunction, grid,
                    (void *[]){argument});
}
