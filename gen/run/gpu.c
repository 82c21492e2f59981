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

static DriverLaunchConfig configure(const Gpu *gpu, const LauncherKernel *kernel, unsigned grid_x,
                                    unsigned grid_y, DriverLaunchAttribute attributes[2]) {
  const unsigned cluster_blocks = (unsigned)(kernel->cluster_m * kernel->cluster_n);
  unsigned count = 0;
  if (cluster_blocks > 1)
    attributes[count++] = (DriverLaunchAttribute){kDriverClusterDimension, {cluster_blocks, 1, 1}};
  if (kernel->dependent_launch)
    attributes[count++] = (DriverLaunchAttribute){kDriverProgrammaticSerialization, {1}};
  return (DriverLaunchConfig){{grid_x, grid_y, 1},
                              {(unsigned)kernel->threads, 1, 1},
                              (unsigned)kernel->shared_bytes,
                              gpu->stream,
                              attributes,
                              count};
}

static bool gpu_launch(Device *device, int index, LauncherLaunch *launch) {
  Gpu *gpu = (Gpu *)device;
  const LauncherKernel kernel = plan_launcher_kernel(&device->run->catalog->kernels[index].plan);
  DriverLaunchAttribute attributes[2];
  const DriverLaunchConfig config =
      configure(gpu, &kernel, launch->grid_x, launch->grid_y, attributes);
  void *arguments[] = {&launch->problem, &launch->maps};
  return GPU_CALL(gpu, cuLaunchKernelEx, &config, gpu->functions[index], arguments, NULL);
}

static double now_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static bool gpu_wait(Device *device, double seconds) {
  Gpu *gpu = (Gpu *)device;
  const double start = now_seconds();
  int status;
  while ((status = gpu->driver.cuStreamQuery(gpu->stream)) == kDriverNotReady &&
         now_seconds() - start < seconds)
    if (now_seconds() - start > 1e-3)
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
  enum { kNameBytes = 256 };
  static const char *const kSymbols[] = {DRIVER_FUNCTIONS(LIBRARY_NAME)};
  static const Library kLibrary = {"the NVIDIA driver; this command needs a GPU",
                                   {"libcuda.so.1"},
                                   kSymbols,
                                   COUNT_OF(kSymbols)};
  Device *device = &gpu->device;
  Run *run = device->run;
  if (!library_load(run, &kLibrary, &gpu->driver))
    return false;
  char *name = arena_alloc(run->arena, kNameBytes);
  int major = 0, minor = 0;
  size_t memory_bytes = 0;
  void *context = NULL;
  if (!GPU_CALL(gpu, cuInit, 0) || !GPU_CALL(gpu, cuDeviceGet, &gpu->handle, 0) ||
      !GPU_CALL(gpu, cuDeviceGetName, name, kNameBytes, gpu->handle) ||
      !GPU_CALL(gpu, cuDeviceGetAttribute, &major, kDriverCapabilityMajor, gpu->handle) ||
      !GPU_CALL(gpu, cuDeviceGetAttribute, &minor, kDriverCapabilityMinor, gpu->handle) ||
      !GPU_CALL(gpu, cuDeviceGetAttribute, &device->limits.sm_count, kDriverSmCount, gpu->handle) ||
      !GPU_CALL(gpu, cuDeviceGetAttribute, &device->limits.shared_limit_bytes,
                kDriverSharedBytesOptIn, gpu->handle) ||
      !GPU_CALL(gpu, cuDeviceTotalMem_v2, &memory_bytes, gpu->handle) ||
      !GPU_CALL(gpu, cuDevicePrimaryCtxRetain, &context, gpu->handle) ||
      !GPU_CALL(gpu, cuCtxSetCurrent, context))
    return run_lacks(run, "no GPU is available: %s", run->error);
  device->name = name;
  device->limits.compute_capability = 10 * major + minor;
  device->memory_bytes = (double)memory_bytes;
  device->encode = gpu->driver.cuTensorMapEncodeTiled;
  return true;
}

static bool load_function(Gpu *gpu, const Compilation *compilation, void **function) {
  void *module = NULL;
  return GPU_CALL(gpu, cuModuleLoadData, &module, compilation->cubin) &&
         GPU_CALL(gpu, cuModuleGetFunction, function, module, compilation->name);
}

static bool load_kernel(Gpu *gpu, int index, const Compilation *compilation) {
  const LauncherKernel kernel =
      plan_launcher_kernel(&gpu->device.run->catalog->kernels[index].plan);
  const int cluster_blocks = kernel.cluster_m * kernel.cluster_n;
  DriverLaunchAttribute attributes[2];
  const DriverLaunchConfig config =
      configure(gpu, &kernel, (unsigned)cluster_blocks, 1, attributes);
  void **function = &gpu->functions[index];
  int count = 0;
  if (!load_function(gpu, compilation, function) ||
      !GPU_CALL(gpu, cuFuncSetAttribute, *function, kDriverMaxDynamicSharedBytes,
                kernel.shared_bytes) ||
      !(cluster_blocks > 1 ? GPU_CALL(gpu, cuOccupancyMaxActiveClusters, &count, *function, &config)
                           : GPU_CALL(gpu, cuOccupancyMaxActiveBlocksPerMultiprocessor, &count,
                                      *function, kernel.threads, (size_t)kernel.shared_bytes)))
    return false;
  gpu->device.residency[index] = (LauncherResidency){
      count > 0 ? LAUNCHER_OK : LAUNCHER_ERROR_RESOURCES,
      count * (cluster_blocks > 1 ? cluster_blocks : gpu->device.limits.sm_count)};
  return true;
}

// A kernel for an older architecture is compiled for this one, as the driver would from its PTX.
static bool load_kernels(Gpu *gpu) {
  Device *device = &gpu->device;
  Run *run = device->run;
  const Catalog *catalog = run->catalog;
  const char *arch = arena_format(run->arena, "sm_%d", device->limits.compute_capability);
  Compilation *compilations = ARENA_ARRAY(run->arena, Compilation, catalog->kernel_count + 1);
  compilations[0] = (Compilation){
      "check_kernel", template_find(run->arena, run->templates, "check/reference.h"), arch, NULL};
  int count = 1;
  for (int i = 0; i < catalog->kernel_count; ++i) {
    const Kernel *kernel = &catalog->kernels[i];
    const LauncherKernel descriptor = plan_launcher_kernel(&kernel->plan);
    device->residency[i].status = launcher_check_device(&descriptor, &device->limits);
    if (device->residency[i].status != LAUNCHER_OK)
      continue;
    const char *source = emit_kernel(run->arena, run->templates, catalog, kernel, &run->error);
    if (!source)
      return false;
    compilations[count++] = (Compilation){
        kernel->name, source, descriptor.exact_capability ? kernel->plan.arch->name : arch, NULL};
  }
  if (count == 1)
    return run_lacks(run, "none of the kernels can run on this GPU, %s (%s)", device->name, arch);

  bool ok = nvrtc_compile(run, compilations, count) &&
            load_function(gpu, compilations++, &gpu->check_function);
  for (int i = 0; ok && i < catalog->kernel_count; ++i)
    if (device->residency[i].status == LAUNCHER_OK)
      ok = load_kernel(gpu, i, compilations++);
  return ok;
}

Device *gpu_open(Run *run) {
  const int count = run->catalog->kernel_count;
  Gpu *gpu = ARENA_ARRAY(run->arena, Gpu, 1);
  gpu->device = (Device){.run = run,
                         .residency = ARENA_ARRAY(run->arena, LauncherResidency, count),
                         .allocate = gpu_allocate,
                         .release = gpu_release,
                         .launch = gpu_launch,
                         .wait = gpu_wait,
                         .check = gpu_check,
                         .close = gpu_close};
  gpu->functions = ARENA_ARRAY(run->arena, void *, count);
  if (!find_device(gpu))
    return NULL;
  if (GPU_CALL(gpu, cuStreamCreate, &gpu->stream, 0) &&
      GPU_CALL(gpu, cuEventCreate, &gpu->events[0], 0) &&
      GPU_CALL(gpu, cuEventCreate, &gpu->events[1], 0) &&
      GPU_CALL(gpu, cuMemAlloc_v2, &gpu->report, sizeof(CheckReport)) && load_kernels(gpu))
    return &gpu->device;
  gpu_close(&gpu->device);
  return NULL;
}
