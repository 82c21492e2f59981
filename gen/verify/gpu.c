#include "verify/gpu.h"

#include <time.h>

#include "base/clock.h"
#include "cuda/nvrtc.h"
#include "emit/emit.h"

static const size_t kSampleBytes = kCheckSamples * sizeof(CheckSample);

bool gpu_succeeded(Gpu *gpu, int status, const char *what) {
  if (status == 0)
    return true;
  const char *text = NULL;
  gpu->driver.cuGetErrorString(status, &text);
  return runner_fail(gpu->device.runner, "%s: %s (CUDA error %d)", what, text ? text : "unknown",
                     status);
}

static unsigned char *gpu_allocate(Device *device, size_t bytes, int align_bytes) {
  Gpu *gpu = (Gpu *)device;
  void *memory = NULL;
  (void)align_bytes; // the driver aligns to 256 bytes, the most that a kernel can ask
  return GPU_CALL(gpu, cuMemAlloc_v2, &memory, bytes) &&
                 GPU_CALL(gpu, cuMemsetD8Async, memory, 0xFF, bytes, gpu->stream)
             ? memory
             : NULL;
}

static void gpu_release(Device *device, unsigned char *memory, size_t bytes) {
  (void)bytes;
  // Freeing would wait for a kernel that hangs.
  if (!device->lost)
    ((Gpu *)device)->driver.cuMemFree_v2(memory);
}

static bool gpu_launch(Device *device, int index, LauncherPass pass, LauncherLaunch *launch) {
  Gpu *gpu = (Gpu *)device;
  return gpu_succeeded(
      gpu, driver_launch(&gpu->driver, gpu->functions[index][pass], pass, launch, gpu->stream),
      "cuLaunchKernelEx");
}

static bool gpu_wait(Device *device, double seconds) {
  Gpu *gpu = (Gpu *)device;
  const double start = clock_seconds();
  int status;
  while ((status = gpu->driver.cuStreamQuery(gpu->stream)) == kDriverNotReady &&
         clock_seconds() - start < seconds)
    if (clock_seconds() - start > 1e-3)
      nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
  device->lost = status != 0;
  if (status == kDriverNotReady)
    return runner_fail(device->runner, "the kernel still runs after %.0f s", seconds);
  return gpu_succeeded(gpu, status, "the kernel failed");
}

static bool run_check_kernel(Gpu *gpu, const CheckJob *job, CheckReport *report) {
  enum { kThreads = 128, kMaxBlocks = 1 << 16 };
  const long long blocks = job->count / kThreads + 1;
  const DriverLaunchConfig config = {
      .grid = {blocks < kMaxBlocks ? (unsigned)blocks : kMaxBlocks, 1, 1},
      .block = {kThreads, 1, 1},
      .stream = gpu->stream};
  void *arguments[] = {(void *)job, &gpu->report};
  if (!report)
    return GPU_CALL(gpu, cuLaunchKernelEx, &config, gpu->check_function, arguments, NULL);
  return GPU_CALL(gpu, cuMemsetD8Async, gpu->report, 0, sizeof *report, gpu->stream) &&
         GPU_CALL(gpu, cuLaunchKernelEx, &config, gpu->check_function, arguments, NULL) &&
         GPU_CALL(gpu, cuMemcpyDtoH_v2, report, gpu->report, sizeof *report);
}

// The GPU judges every element of a fused output, and the host a sample of them.
static bool gpu_check(Device *device, const CheckJob *job, CheckReport *report) {
  Gpu *gpu = (Gpu *)device;
  if (job->step != CHECK_COMPARE || job->expression.count == 0)
    return run_check_kernel(gpu, job, report);
  CheckJob sampled = *job;
  sampled.samples = gpu->device_samples;
  if (!GPU_CALL(gpu, cuMemsetD8Async, gpu->device_samples, 0xFF, kSampleBytes, gpu->stream) ||
      !run_check_kernel(gpu, &sampled, report) ||
      !GPU_CALL(gpu, cuMemcpyDtoH_v2, gpu->host_samples, gpu->device_samples, kSampleBytes))
    return false;
  if (report->faults == 0) {
    const CheckReport host = check_samples(job, gpu->host_samples);
    report->faults = host.faults, report->fault = host.fault;
  }
  return true;
}

// Releasing the context frees everything in it.
static void gpu_close(Device *device) {
  Gpu *gpu = (Gpu *)device;
  if (!device->lost)
    gpu->driver.cuDevicePrimaryCtxRelease_v2(gpu->handle);
}

static bool find_device(Gpu *gpu) {
  Device *device = &gpu->device;
  Runner *runner = device->runner;
  if (!driver_open(runner, &gpu->driver))
    return false;
  size_t memory_bytes = 0;
  void *context = NULL;
  if (!GPU_CALL(gpu, cuDeviceGet, &gpu->handle, 0) ||
      !gpu_succeeded(gpu, driver_read_limits(&gpu->driver, gpu->handle, &device->limits),
                     "cuDeviceGetAttribute") ||
      !GPU_CALL(gpu, cuDeviceTotalMem_v2, &memory_bytes, gpu->handle) ||
      !GPU_CALL(gpu, cuDevicePrimaryCtxRetain, &context, gpu->handle) ||
      !GPU_CALL(gpu, cuCtxSetCurrent, context))
    return runner_lacks(runner, "no GPU is available: %s", runner->error);
  device->name = device->limits.name;
  device->memory_bytes = (double)memory_bytes;
  device->encode = gpu->driver.cuTensorMapEncodeTiled;
  return true;
}

Gpu *gpu_find(Runner *runner) {
  Gpu *gpu = ARENA_ARRAY(runner->arena, Gpu, 1);
  gpu->device = (Device){.runner = runner,
                         .allocate = gpu_allocate,
                         .release = gpu_release,
                         .launch = gpu_launch,
                         .wait = gpu_wait,
                         .check = gpu_check,
                         .close = gpu_close};
  return find_device(gpu) ? gpu : NULL;
}

bool gpu_compile(Runner *runner, const LauncherDevice *device, Cubins *cubins) {
  const int kernels = runner->catalog->kernel_count;
  Compilation *compilations = ARENA_ARRAY(runner->arena, Compilation, kernels + 1);
  *cubins = (Cubins){NULL, ARENA_ARRAY(runner->arena, const void *, kernels)};
  compilations[0] = (Compilation){"check_kernel", emit_reference(runner->arena, runner->templates),
                                  arena_format(runner->arena, "sm_%d", device->compute_capability),
                                  &cubins->check};
  const int count = nvrtc_list_kernels(runner, device, cubins->kernels, compilations + 1);
  return count > 0 && nvrtc_compile(runner, compilations, count + 1);
}

static bool load_kernel(Gpu *gpu, int index, const void *cubin) {
  Runner *runner = gpu->device.runner;
  const Kernel *kernel = &runner->catalog->kernels[index];
  const LauncherKernel descriptor = plan_launcher_kernel(&kernel->plan);
  LauncherResidency *residency = &gpu->device.residency[index];
  residency->status = launcher_check_device(&descriptor, &gpu->device.limits);
  if (residency->status != LAUNCHER_OK)
    return true;
  if (!cubin) {
    residency->status = LAUNCHER_ERROR_INVALID_KERNEL;
    return true;
  }

  void *module = NULL, **functions = gpu->functions[index];
  bool ok = GPU_CALL(gpu, cuModuleLoadData, &module, cubin);
  for (LauncherPass pass = 0; ok && pass < LAUNCHER_PASSES; ++pass) {
    const char *name = kernel_function(runner->arena, kernel, pass);
    ok = !name || GPU_CALL(gpu, cuModuleGetFunction, &functions[pass], module, name);
  }
  ok = ok && GPU_CALL(gpu, cuFuncSetAttribute, functions[LAUNCHER_MULTIPLY],
                      kDriverMaxDynamicSharedBytes, descriptor.shared_bytes);
  return ok && gpu_succeeded(gpu,
                             driver_count_resident(&gpu->driver, functions[LAUNCHER_MULTIPLY],
                                                   &descriptor, &gpu->device.limits, residency),
                             "counting resident blocks");
}

bool gpu_load(Gpu *gpu, const Cubins *cubins) {
  Runner *runner = gpu->device.runner;
  const int count = runner->catalog->kernel_count;
  gpu->device.residency = ARENA_ARRAY(runner->arena, LauncherResidency, count);
  gpu->functions = arena_alloc(runner->arena, (size_t)count * sizeof *gpu->functions);
  gpu->host_samples = arena_alloc(runner->arena, kSampleBytes);
  void *module = NULL;
  bool ok = GPU_CALL(gpu, cuStreamCreate, &gpu->stream, 0) &&
            GPU_CALL(gpu, cuEventCreate, &gpu->events[0], 0) &&
            GPU_CALL(gpu, cuEventCreate, &gpu->events[1], 0) &&
            GPU_CALL(gpu, cuMemAlloc_v2, &gpu->report, sizeof(CheckReport)) &&
            GPU_CALL(gpu, cuMemAlloc_v2, &gpu->device_samples, kSampleBytes) &&
            GPU_CALL(gpu, cuModuleLoadData, &module, cubins->check) &&
            GPU_CALL(gpu, cuModuleGetFunction, &gpu->check_function, module, "check_kernel");
  for (int i = 0; ok && i < count; ++i)
    ok = load_kernel(gpu, i, cubins->kernels[i]);
  return ok;
}

Device *gpu_open(Runner *runner) {
  Gpu *gpu = gpu_find(runner);
  if (!gpu)
    return NULL;
  Cubins cubins;
  if (gpu_compile(runner, &gpu->device.limits, &cubins) && gpu_load(gpu, &cubins))
    return &gpu->device;
  gpu_close(&gpu->device);
  return NULL;
}
