#include "bench/timer.h"

#include "cuda/nvrtc.h"
#include "emit/emit.h"

enum { kSpacerFunction, kEvictFunction };
enum { kThreads = 256, kSpacerBlocks = 16 };
enum { kEvictingBytes = 192 << 20 };

// Allocating takes about as long as a quick timing, so memory up to this size is kept for the next
// workload. A larger one makes room for the buffers in which results are checked.
static const size_t kKeptBytes = 512 << 20;

bool timer_open(Timer *timer, Gpu *gpu, bool quick) {
  Device *device = &gpu->device;
  Runner *runner = device->runner;
  const void *cubin = NULL;
  Compilation compilation = {
      .name = "timing",
      .source = emit_timing(runner->arena, runner->templates, &runner->error),
      .arch = arena_format(runner->arena, "sm_%d", device->limits.compute_capability),
      .cubin = &cubin};
  const ModuleNames names = {{[kSpacerFunction] = "spacer", [kEvictFunction] = "evict"}};
  *timer = (Timer){.gpu = gpu, .quick = quick};
  runner->progress = NULL; // the catalog is compiled, and one small file is not worth a report
  if (!compilation.source || !nvrtc_compile(runner, &compilation, 1) ||
      !gpu_load_module(gpu, cubin, names, &timer->module))
    return false;
  timer->spacer_values =
      device->allocate(device, sizeof(float) * kSpacerBlocks * kThreads, kGpuAlignBytes);
  if (quick)
    timer->evicting_chunks = device->allocate(device, kEvictingBytes, kGpuAlignBytes);
  // The spacer's first launch loads its code, which is not allowed during a capture.
  return timer->spacer_values && (timer->evicting_chunks || !quick) &&
         timer_launch_spacer(timer, NULL);
}

static void release_memory(Timer *timer) {
  Device *device = &timer->gpu->device;
  if (timer->memory)
    device->release(device, timer->memory, timer->memory_bytes);
  timer->memory = NULL;
}

unsigned char *timer_borrow_memory(Timer *timer, size_t bytes) {
  Device *device = &timer->gpu->device;
  if (!timer->memory || timer->memory_bytes < bytes) {
    release_memory(timer);
    timer->memory_bytes = bytes;
    timer->memory = device->allocate(device, bytes, kGpuAlignBytes);
  }
  return timer->memory;
}

void timer_return_memory(Timer *timer) {
  if (timer->memory_bytes > kKeptBytes)
    release_memory(timer);
}

bool timer_launch_spacer(const Timer *timer, unsigned long long *stamp) {
  const LauncherGrid grid = {.x = kSpacerBlocks, .y = 1, .threads = kThreads};
  return gpu_launch(timer->gpu, &timer->module, kSpacerFunction, grid,
                    (void *[]){(void *)&timer->spacer_values, (void *)&stamp});
}

bool timer_evict(const Timer *timer) {
  const LauncherGrid grid = {
      .x = kEvictingBytes / LAUNCHER_CHUNK_BYTES / kThreads, .y = 1, .threads = kThreads};
  return gpu_launch(timer->gpu, &timer->module, kEvictFunction, grid,
                    (void *[]){(void *)&timer->evicting_chunks});
}
