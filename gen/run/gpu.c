#include "run/gpu.h"

#include <time.h>

#include "emit/emit.h"
#include "run/nvrtc.h"

bool gpu_succeeded(Gpu *gpu, int status, const char *what) {
  if (status == 0)
    return true;
  const char *text = NULL;
  gpu->driver.cuGetErrorString(status, &text);
  return run_fail(gpu->device.run, "%s: %s (CUDA error %d)", what, text ? text : "unknown", status);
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

static DriverLaunchConfig configure(const Gpu *gpu, const LauncherGrid *grid,
                                    DriverLaunchAttribute attributes[2]) {
  unsigned count = 0;
  if (grid->cluster_blocks > 1)
    attributes[count++] =
        (DriverLaunchAttribute){kDriverClusterDimension, {(unsigned)grid->cluster_blocks, 1, 1}};
  if (grid->dependent)
    attributes[count++] = (DriverLaunchAttribute){kDriverProgrammaticSerialization, {1}};
  return (DriverLaunchConfig){{grid->x, grid->y, 1},
                              {(unsigned)grid->threads, 1, 1},
                              (unsigned)grid->shared_bytes,
                              gpu->stream,
                              attributes,
                              count};
}

static bool gpu_launch(Device *device, int index, LauncherPass pass, LauncherLaunch *launch) {
  Gpu *gpu = (Gpu *)device;
  DriverLaunchAttribute attributes[2];
  const DriverLaunchConfig config = configure(gpu, &launch->grids[pass], attributes);
  void *arguments[LAUNCHER_MAX_ARGUMENTS];
  launcher_arguments(launch, pass, arguments);
  return GPU_CALL(gpu, cuLaunchKernelEx, &config, gpu->functions[index][pass], arguments, NULL);
}

static bool gpu_wait(Device *device, double seconds) {
  Gpu *gpu = (Gpu *)device;
  const double start = run_clock_seconds();
  int status;
  while ((status = gpu->driver.cuStreamQuery(gpu->stream)) == kDriverNotReady &&
         run_clock_seconds() - start < seconds)
    if (run_clock_seconds() - start > 1e-3)
      nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
  device->lost = status != 0;
  if (status == kDriverNotReady)
    return run_fail(device->run, "the kernel still runs after %.0f s", seconds);
  return gpu_succeeded(gpu, status, "the kernel failed");
}

static bool gpu_check(Device *device, const CheckJob *job, CheckReport *report) {
  enum { kThreads = 128, kMaxBlocks = 1 << 16 };
  Gpu *gpu = (Gpu *)device;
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

// Releasing the context frees everything in it.
static void gpu_close(Device *device) {
  Gpu *gpu = (Gpu *)device;
  if (!device->lost)
    gpu->driver.cuDevicePrimaryCtxRelease_v2(gpu->handle);
}

static bool find_device(Gpu *gpu) {
  static const char *const kSymbols[] = {DRIVER_FUNCTIONS(LIBRARY_NAME)};
  static const Library kLibrary = {"the NVIDIA driver; this command needs a GPU",
                                   {"libcuda.so.1"},
                                   kSymbols,
                                   COUNT_OF(kSymbols)};
  Device *device = &gpu->device;
  Run *run = device->run;
  if (!library_load(run, &kLibrary, &gpu->driver))
    return false;
  char *name = device->limits.name;
  int major = 0, minor = 0, memory_khz = 0, bus_bits = 0, sm_khz = 0;
  size_t memory_bytes = 0;
  void *context = NULL;
  if (!GPU_CALL(gpu, cuInit, 0) || !GPU_CALL(gpu, cuDeviceGet, &gpu->handle, 0) ||
      !GPU_CALL(gpu, cuDeviceGetName, name, sizeof device->limits.name, gpu->handle) ||
      !GPU_CALL(gpu, cuDeviceGetAttribute, &major, kDriverCapabilityMajor, gpu->handle) ||
      !GPU_CALL(gpu, cuDeviceGetAttribute, &minor, kDriverCapabilityMinor, gpu->handle) ||
      !GPU_CALL(gpu, cuDeviceGetAttribute, &device->limits.sm_count, kDriverSmCount, gpu->handle) ||
      !GPU_CALL(gpu, cuDeviceGetAttribute, &device->limits.shared_limit_bytes,
                kDriverSharedBytesOptIn, gpu->handle) ||
      !GPU_CALL(gpu, cuDeviceGetAttribute, &memory_khz, kDriverMemoryKhz, gpu->handle) ||
      !GPU_CALL(gpu, cuDeviceGetAttribute, &bus_bits, kDriverMemoryBusBits, gpu->handle) ||
      !GPU_CALL(gpu, cuDeviceGetAttribute, &sm_khz, kDriverSmKhz, gpu->handle) ||
      !GPU_CALL(gpu, cuDeviceTotalMem_v2, &memory_bytes, gpu->handle) ||
      !GPU_CALL(gpu, cuDevicePrimaryCtxRetain, &context, gpu->handle) ||
      !GPU_CALL(gpu, cuCtxSetCurrent, context))
    return run_lacks(run, "no GPU is available: %s", run->error);
  device->name = name;
  device->limits.compute_capability = 10 * major + minor;
  device->limits.memory_bytes_per_cycle = launcher_memory_rate(memory_khz, bus_bits, sm_khz);
  device->memory_bytes = (double)memory_bytes;
  device->encode = gpu->driver.cuTensorMapEncodeTiled;
  return true;
}

Gpu *gpu_find(Run *run) {
  Gpu *gpu = ARENA_ARRAY(run->arena, Gpu, 1);
  gpu->device = (Device){.run = run,
                         .allocate = gpu_allocate,
                         .release = gpu_release,
                         .launch = gpu_launch,
                         .wait = gpu_wait,
                         .check = gpu_check,
                         .close = gpu_close};
  return find_device(gpu) ? gpu : NULL;
}

// A kernel for an older architecture is compiled for this one, as the driver would from its PTX.
bool gpu_compile(Run *run, const LauncherDevice *device, Cubins *cubins) {
  const Catalog *catalog = run->catalog;
  const char *arch = arena_format(run->arena, "sm_%d", device->compute_capability);
  Compilation *compilations = ARENA_ARRAY(run->arena, Compilation, catalog->kernel_count + 1);
  *cubins = (Cubins){NULL, ARENA_ARRAY(run->arena, const void *, catalog->kernel_count)};
  int count = 1;
  compilations[0] = (Compilation){"check_kernel", emit_reference(run->arena, run->templates), arch,
                                  &cubins->check};
  for (int i = 0; i < catalog->kernel_count; ++i) {
    const Kernel *kernel = &catalog->kernels[i];
    const LauncherKernel descriptor = plan_launcher_kernel(&kernel->plan);
    if (launcher_check_device(&descriptor, device) != LAUNCHER_OK)
      continue;
    const char *source = emit_kernel(run->arena, run->templates, catalog, kernel, &run->error);
    if (!source)
      return false;
    compilations[count++] = (Compilation){
        kernel->name, source, descriptor.exact_capability ? kernel->plan.arch->name : arch,
        &cubins->kernels[i]};
  }
  if (count == 1)
    return run_lacks(run, "none of the kernels can run on this GPU, %s (%s)", device->name, arch);
  return nvrtc_compile(run, compilations, count);
}

static bool count_resident(Gpu *gpu, void *function, const LauncherGrid *grid, int *blocks) {
  DriverLaunchAttribute attributes[2];
  const DriverLaunchConfig config = configure(gpu, grid, attributes);
  const bool clustered = grid->cluster_blocks > 1;
  int count = 0;
  const bool ok = clustered ? GPU_CALL(gpu, cuOccupancyMaxActiveClusters, &count, function, &config)
                            : GPU_CALL(gpu, cuOccupancyMaxActiveBlocksPerMultiprocessor, &count,
                                       function, grid->threads, (size_t)grid->shared_bytes);
  *blocks = count * (clustered ? grid->cluster_blocks : gpu->device.limits.sm_count);
  return ok;
}

static bool load_kernel(Gpu *gpu, int index, const void *cubin) {
  Run *run = gpu->device.run;
  const Kernel *kernel = &run->catalog->kernels[index];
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
    const char *name = kernel_function(run->arena, kernel, pass);
    ok = !name || GPU_CALL(gpu, cuModuleGetFunction, &functions[pass], module, name);
  }
  ok = ok && GPU_CALL(gpu, cuFuncSetAttribute, functions[LAUNCHER_MULTIPLY],
                      kDriverMaxDynamicSharedBytes, descriptor.shared_bytes);
  for (int blocks = 1; ok && blocks <= LAUNCHER_MAX_CLUSTER_BLOCKS; ++blocks) {
    const LauncherGrid grid = launcher_grid(&descriptor, LAUNCHER_MULTIPLY, blocks, blocks);
    ok = !launcher_may_cluster(&descriptor, blocks) ||
         count_resident(gpu, functions[LAUNCHER_MULTIPLY], &grid,
                        &residency->resident_blocks[blocks - 1]);
  }
  if (residency->resident_blocks[descriptor.cluster_m * descriptor.cluster_n - 1] == 0)
    residency->status = LAUNCHER_ERROR_RESOURCES;
  return ok;
}

bool gpu_load(Gpu *gpu, const Cubins *cubins) {
  Run *run = gpu->device.run;
  const int count = run->catalog->kernel_count;
  gpu->device.residency = ARENA_ARRAY(run->arena, LauncherResidency, count);
  gpu->functions = arena_alloc(run->arena, (size_t)count * sizeof *gpu->functions);
  void *module = NULL;
  bool ok = GPU_CALL(gpu, cuStreamCreate, &gpu->stream, 0) &&
            GPU_CALL(gpu, cuEventCreate, &gpu->events[0], 0) &&
            GPU_CALL(gpu, cuEventCreate, &gpu->events[1], 0) &&
            GPU_CALL(gpu, cuMemAlloc_v2, &gpu->report, sizeof(CheckReport)) &&
            GPU_CALL(gpu, cuModuleLoadData, &module, cubins->check) &&
            GPU_CALL(gpu, cuModuleGetFunction, &gpu->check_function, module, "check_kernel");
  for (int i = 0; ok && i < count; ++i)
    ok = load_kernel(gpu, i, cubins->kernels[i]);
  return ok;
}

Device *gpu_open(Run *run) {
  Gpu *gpu = gpu_find(run);
  if (!gpu)
    return NULL;
  Cubins cubins;
  if (gpu_compile(run, &gpu->device.limits, &cubins) && gpu_load(gpu, &cubins))
    return &gpu->device;
  gpu_close(&gpu->device);
  return NULL;
}
