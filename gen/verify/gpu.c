#include "verify/gpu.h"

#include <time.h>

#include "base/clock.h"
#include "cuda/nvrtc.h"
#include "emit/emit.h"

enum { kCheckFunction }; // the only function of the reference's module

static const size_t kSampleBytes = kCheckSamples * sizeof(CheckSample);

bool gpu_fail(Gpu *gpu) {
  Runner *runner = gpu->device.runner;
  return runner_fail(runner, "%s: %s", gpu->error.function,
                     driver_describe_error(runner->arena, &gpu->driver, gpu->error.code));
}

bool gpu_load_module(Gpu *gpu, const void *cubin, ModuleNames names, Module *module) {
  const bool ok = module_load(&gpu->driver, cubin, names, module, &gpu->error);
  *ARENA_PUSH(gpu->device.runner->arena, gpu->loaded, gpu->loaded_count) = *module;
  return ok || gpu_fail(gpu);
}

bool gpu_launch(Gpu *gpu, const Module *module, int function, LauncherGrid grid, void **arguments) {
  return module_launch(&gpu->driver, module, function, &grid, arguments, gpu->stream,
                       &gpu->error) ||
         gpu_fail(gpu);
}

static unsigned char *gpu_allocate(Device *device, size_t bytes, int align_bytes) {
  Gpu *gpu = (Gpu *)device;
  void *memory = NULL;
  (void)align_bytes; // the driver aligns to kGpuAlignBytes, the most that a kernel can ask
  const bool ok = GPU_CALL(gpu, cuMemAlloc_v2, &memory, bytes) &&
                  GPU_CALL(gpu, cuMemsetD8Async, memory, 0xFF, bytes, gpu->stream);
  return ok ? memory : NULL;
}

static void gpu_release(Device *device, unsigned char *memory, size_t bytes) {
  (void)bytes;
  // Freeing would wait for a kernel that hangs.
  if (!device->lost)
    ((Gpu *)device)->driver.cuMemFree_v2(memory);
}

// The driver has copied pageable memory when this call returns.
static bool gpu_write(Device *device, unsigned char *memory, const void *from, size_t bytes) {
  Gpu *gpu = (Gpu *)device;
  return GPU_CALL(gpu, cuMemcpyHtoDAsync_v2, memory, from, bytes, gpu->stream);
}

static bool gpu_launch_pass(Device *device, int index, LauncherPass pass, const Problem *given,
                            LauncherLaunch *launch) {
  Gpu *gpu = (Gpu *)device;
  (void)given;
  return module_launch_pass(&gpu->driver, &gpu->kernels[index], pass, launch, gpu->stream,
                            &gpu->error) ||
         gpu_fail(gpu);
}

// The driver has no wait with a time limit, so this polls: busily at first, since most kernels are
// short.
static bool gpu_wait(Device *device, double seconds) {
  static const double kSpinSeconds = 1e-3;
  static const struct timespec kPollInterval = {.tv_nsec = 200000};
  Gpu *gpu = (Gpu *)device;
  const double start = clock_seconds();
  int code;
  while ((code = gpu->driver.cuStreamQuery(gpu->stream)) == kDriverNotReady &&
         clock_seconds() - start < seconds)
    if (clock_seconds() - start > kSpinSeconds)
      nanosleep(&kPollInterval, NULL);
  device->lost = code != 0;
  if (code == kDriverNotReady)
    return runner_fail(device->runner, "the kernel still runs after %.0f s", seconds);
  return code == 0 || runner_fail(device->runner, "the kernel failed: %s",
                                  driver_describe_error(device->runner->arena, &gpu->driver, code));
}

static bool run_check_kernel(Gpu *gpu, const CheckJob *job, CheckReport *report) {
  enum { kThreads = 128, kMaxBlocks = 1 << 16 };
  // A small D has too few patches to fill the device, and a long K then takes seconds.
  enum { kFewPatches = 1 << 14, kLongK = 1024 };
  CheckJob spread = *job;
  spread.by_warps =
      job->step == CHECK_COMPARE && job->count < kFewPatches && job->a.columns > kLongK;
  const long long blocks = job->count * check_lanes(&spread) / kThreads + 1;
  const LauncherGrid grid = {
      .x = blocks < kMaxBlocks ? (unsigned)blocks : kMaxBlocks, .y = 1, .threads = kThreads};
  void *arguments[] = {&spread, &gpu->device_report};
  if (!report)
    return gpu_launch(gpu, &gpu->reference, kCheckFunction, grid, arguments);
  return GPU_CALL(gpu, cuMemsetD8Async, gpu->device_report, 0, sizeof *report, gpu->stream) &&
         gpu_launch(gpu, &gpu->reference, kCheckFunction, grid, arguments) &&
         GPU_CALL(gpu, cuMemcpyDtoH_v2, report, gpu->device_report, sizeof *report);
}

// The GPU checks every element of a fused output. The host then checks a sample of them again, so
// that the verdict does not rest on the GPU's math functions alone.
static bool gpu_check(Device *device, const CheckJob *job, CheckReport *report) {
  Gpu *gpu = (Gpu *)device;
  if (job->step != CHECK_COMPARE || job->expression.count == 0 || job->reduction)
    return run_check_kernel(gpu, job, report);
  CheckJob sampled = *job;
  sampled.samples = gpu->device_samples;
  if (!GPU_CALL(gpu, cuMemsetD8Async, gpu->device_samples, 0xFF, kSampleBytes, gpu->stream) ||
      !run_check_kernel(gpu, &sampled, report) ||
      !GPU_CALL(gpu, cuMemcpyDtoH_v2, gpu->host_samples, gpu->device_samples, kSampleBytes))
    return false;
  if (report->faults == 0) {
    const CheckReport host = check_samples(job, gpu->host_samples);
    report->faults = host.faults;
    report->fault = host.fault;
  }
  return true;
}

// Releasing the context frees the memory, the stream and the events, but not the modules.
static void gpu_close(Device *device) {
  Gpu *gpu = (Gpu *)device;
  if (device->lost)
    return;
  for (int i = 0; i < gpu->loaded_count; ++i)
    module_unload(&gpu->driver, &gpu->loaded[i]);
  gpu->driver.cuDevicePrimaryCtxRelease_v2(gpu->ordinal);
}

static bool find_device(Gpu *gpu) {
  Device *device = &gpu->device;
  Runner *runner = device->runner;
  const Driver *driver = &gpu->driver;
  if (!driver_open(runner, &gpu->driver))
    return false;
  size_t memory_bytes = 0;
  if (!driver_use_first_device(driver, &gpu->ordinal, &gpu->error) ||
      !driver_read_limits(driver, gpu->ordinal, &device->limits, &gpu->error) ||
      !DRIVER_CALL(driver, &gpu->error, cuDeviceTotalMem_v2, &memory_bytes, gpu->ordinal)) {
    gpu_fail(gpu);
    return runner_lacks(runner, "no GPU is available: %s", runner->error);
  }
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
                         .write = gpu_write,
                         .launch = gpu_launch_pass,
                         .wait = gpu_wait,
                         .check = gpu_check,
                         .close = gpu_close};
  return find_device(gpu) ? gpu : NULL;
}

bool gpu_compile(Runner *runner, const LauncherDevice *device, Cubins *cubins) {
  const int kernels = runner->catalog->kernel_count;
  Compilation *compilations = ARENA_ARRAY(runner->arena, Compilation, kernels + 1);
  *cubins = (Cubins){.kernels = ARENA_ARRAY(runner->arena, const void *, kernels)};
  compilations[0] =
      (Compilation){.name = "check_kernel",
                    .source = emit_reference(runner->arena, runner->templates),
                    .arch = arena_format(runner->arena, "sm_%d", device->compute_capability),
                    .cubin = &cubins->reference};
  const int count = nvrtc_list_kernels(runner, device, cubins->kernels, compilations + 1);
  return count > 0 && nvrtc_compile(runner, compilations, count + 1);
}

static bool load_kernel(Gpu *gpu, int index, const void *cubin) {
  Runner *runner = gpu->device.runner;
  const Kernel *kernel = &runner->catalog->kernels[index];
  const LauncherKernel descriptor = plan_launcher_kernel(&kernel->plan);
  LauncherResidency *residency = &gpu->device.residency[index];
  residency->status = launcher_check_device(&descriptor, &gpu->device.limits);
  if (residency->status == LAUNCHER_OK && !cubin)
    residency->status = LAUNCHER_ERROR_INVALID_KERNEL;
  if (residency->status != LAUNCHER_OK)
    return true;

  Module *module = &gpu->kernels[index];
  if (!gpu_load_module(gpu, cubin, module_kernel_names(runner->arena, kernel), module))
    return false;
  return module_prepare_kernel(&gpu->driver, module, &descriptor, gpu->ordinal, &gpu->device.limits,
                               residency, &gpu->error) ||
         gpu_fail(gpu);
}

bool gpu_load(Gpu *gpu, const Cubins *cubins) {
  Runner *runner = gpu->device.runner;
  const int count = runner->catalog->kernel_count;
  gpu->device.residency = ARENA_ARRAY(runner->arena, LauncherResidency, count);
  gpu->kernels = ARENA_ARRAY(runner->arena, Module, count);
  gpu->host_samples = arena_alloc(runner->arena, kSampleBytes);
  const ModuleNames reference_names = {{[kCheckFunction] = "check_kernel"}};
  bool ok = GPU_CALL(gpu, cuStreamCreate, &gpu->stream, 0) &&
            GPU_CALL(gpu, cuEventCreate, &gpu->start_event, 0) &&
            GPU_CALL(gpu, cuEventCreate, &gpu->stop_event, 0) &&
            GPU_CALL(gpu, cuMemAlloc_v2, &gpu->device_report, sizeof(CheckReport)) &&
            GPU_CALL(gpu, cuMemAlloc_v2, &gpu->device_samples, kSampleBytes) &&
            gpu_load_module(gpu, cubins->reference, reference_names, &gpu->reference);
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
