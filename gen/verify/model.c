// The CPU model as a device.
#include <dlfcn.h>
#include <unistd.h>

#include "base/numbers.h"
#include "plan/narrow.h"
#include "simulator/interface.h"
#include "verify/device.h"
#include "verify/host_compiler.h"

typedef struct {
  Device device;
  void *library;
  int (*run_grid)(const ModelLaunch *launch, char *fault, size_t fault_bytes);
  void *(*map)(size_t bytes, size_t align_bytes);
  void (*unmap)(void *memory, size_t bytes);
  uint64_t launches; // seeds the scheduler, so that a run repeats exactly
} Model;

// ISO C has no cast from dlsym's result to a function pointer.
#define FIND(model, pointer, name) ((*(void **)(pointer) = dlsym((model)->library, name)) != NULL)

static unsigned char *allocate(Device *device, size_t bytes, int align_bytes) {
  unsigned char *memory = ((Model *)device)->map(bytes, (size_t)align_bytes);
  if (!memory)
    runner_fail(device->runner, "cannot allocate %zu bytes", bytes);
  return memory;
}

static void release(Device *device, unsigned char *memory, size_t bytes) {
  ((Model *)device)->unmap(memory, bytes);
}

static bool write_memory(Device *device, unsigned char *memory, const void *from, size_t bytes) {
  (void)device;
  memcpy(memory, from, bytes);
  return true;
}

// After this long a launch counts as hung. It allows for a slow host, and for the padding tiles
// that fill up a cluster.
static unsigned timeout_seconds(const Problem *p, Shape tile) {
  static const double kLeastSeconds = 60, kMostSeconds = 1e6, kMultiplyAddsPerSecond = 1e6;
  const long long m = p->m + (long long)kMaxClusterBlocks * tile.m;
  const long long n = p->n + (long long)kMaxClusterBlocks * tile.n;
  const double multiply_adds = (double)p->batch * (double)m * (double)n * (double)(p->k + tile.k);
  return (unsigned)fmin(kLeastSeconds + multiply_adds / kMultiplyAddsPerSecond, kMostSeconds);
}

// A tensor map names a tensor by its start, but a copy of packed weights may begin anywhere.
static ModelRange constant_range(const Operation *operation, const Problem *p, int index) {
  const LauncherPacking packing = narrow_packing(operation);
  const long long bytes = tensor_is_packed(&operation->tensors[index])
                              ? (p->batch - 1) * p->tensors[TENSOR_B].stride +
                                    launcher_packed_bytes(&packing, p->n, p->k)
                              : 1;
  return (ModelRange){.start = p->tensors[index].data, .bytes = (size_t)bytes};
}

static bool launch(Device *device, int index, LauncherPass pass, const Problem *given,
                   LauncherLaunch *arguments) {
  Model *model = (Model *)device;
  const Kernel *kernel = &device->runner->catalog->kernels[index];
  const LauncherGrid *grid = &arguments->grids[pass];
  ModelLaunch request = {.grid_x = grid->x,
                         .grid_y = grid->y,
                         .threads = grid->threads,
                         .cluster_blocks = grid->cluster_blocks,
                         .shared_bytes = grid->shared_bytes,
                         .seed = ++model->launches,
                         .timeout_seconds =
                             timeout_seconds(&arguments->multiplied, kernel->plan.tile)};
  const Operation *op = kernel->plan.operation;
  ModelRange constants[kMaxTensors];
  request.constants = constants;
  for (int i = 0; i < op->tensor_count; ++i)
    if (op->tensors[i].constant)
      constants[request.constant_count++] = constant_range(op, given, i);
  launcher_arguments(arguments, pass, request.arguments);
  char fault[4096];
  if (!FIND(model, &request.entry, kernel_function(device->runner->arena, kernel, pass)))
    return runner_fail(device->runner, "its file defines no such kernel");
  return model->run_grid(&request, fault, sizeof fault) == 0 ||
         runner_fail(device->runner, "%s", fault);
}

// A launch has finished when it returns.
static bool wait_idle(Device *device, double seconds) {
  (void)device;
  (void)seconds;
  return true;
}

static bool check(Device *device, const CheckJob *job, CheckReport *report) {
  CheckReport found = {0};
  (void)device;
  for (long long i = 0; i < job->count; ++i)
    check_index(job, &found, i);
  if (report)
    *report = found;
  return true;
}

static void close_model(Device *device) { dlclose(((Model *)device)->library); }

Device *model_open(Runner *runner) {
  // The model holds so few clusters at once that even a small problem gives a persistent block
  // several tiles. A kernel that chooses its splits gets a few more, so that some splits span two
  // tiles.
  enum { kResidentClusters = 2, kResidentWhenSplitting = 5 };
  const Catalog *catalog = runner->catalog;
  Model *model = ARENA_ARRAY(runner->arena, Model, 1);
  Device *device = &model->device;
  *device =
      (Device){.runner = runner,
               .name = "the CPU model",
               .is_model = true,
               .memory_bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) / 2,
               .limits = {.sm_count = kResidentWhenSplitting, .memory_bytes_per_cycle = 100},
               .residency = ARENA_ARRAY(runner->arena, LauncherResidency, catalog->kernel_count),
               .allocate = allocate,
               .release = release,
               .write = write_memory,
               .launch = launch,
               .wait = wait_idle,
               .check = check,
               .close = close_model};
  for (int i = 0; i < catalog->kernel_count; ++i) {
    const Plan *plan = &catalog->kernels[i].plan;
    const int clusters =
        plan->least_splits < plan->most_splits ? kResidentWhenSplitting : kResidentClusters;
    const int blocks = clusters * plan->cluster_m * plan->cluster_n;
    for (int size = 1; size <= LAUNCHER_MAX_CLUSTER_BLOCKS; ++size)
      device->residency[i].resident_blocks[size - 1] = round_up(blocks, size);
  }
  model->library = host_compile(runner);
  if (!model->library)
    return NULL;
  if (FIND(model, &model->run_grid, "model_launch") && FIND(model, &model->map, "model_allocate") &&
      FIND(model, &model->unmap, "model_release") && FIND(model, &device->encode, "model_encode"))
    return device;
  runner_fail(runner, "the CPU model is incomplete: %s", dlerror());
  close_model(device);
  return NULL;
}
