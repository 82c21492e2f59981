#include "cuda/nvrtc.h"

#include <string.h>

#include "base/parallel.h"
#include "cuda/cache.h"
#include "cuda/shared_library.h"
#include "emit/emit.h"

#define NVRTC_FUNCTIONS(X)                                                                         \
  X(nvrtcVersion, (int *major, int *minor))                                                        \
  X(nvrtcCreateProgram, (void **program, const char *source, const char *name, int header_count,   \
                         const char *const *headers, const char *const *names))                    \
  X(nvrtcCompileProgram, (void *program, int option_count, const char *const *options))            \
  X(nvrtcGetProgramLogSize, (void *program, size_t *bytes))                                        \
  X(nvrtcGetProgramLog, (void *program, char *log))                                                \
  X(nvrtcGetCUBINSize, (void *program, size_t *bytes))                                             \
  X(nvrtcGetCUBIN, (void *program, char *cubin))                                                   \
  X(nvrtcDestroyProgram, (void **program))

typedef struct {
  NVRTC_FUNCTIONS(LIBRARY_POINTER)
} Nvrtc;

static const char kToolkitAdvice[] =
    "sm_70 needs CUDA 12.9 or older, and sm_100 and sm_120 need 12.8 or newer";

// Each job has its own arena, since jobs run in parallel.
typedef struct {
  Arena arena;
  char *log, *cubin;
  size_t cubin_bytes;
} Outcome;

typedef struct {
  Nvrtc nvrtc;
  const char *cache_directory, *compiler;
  const Compilation *compilations;
  Outcome *outcomes;
} Batch;

static void compile_one(void *context, int index) {
  const Batch *batch = context;
  const Nvrtc *nvrtc = &batch->nvrtc;
  const Compilation *compilation = &batch->compilations[index];
  Outcome *outcome = &batch->outcomes[index];
  const char *const options[] = {"-std=c++17",
                                 arena_format(&outcome->arena, "-arch=%s", compilation->arch)};
  const char *key = arena_format(&outcome->arena, "%s\n%s %s\n%s", batch->compiler, options[0],
                                 options[1], compilation->source);
  if (batch->cache_directory &&
      (outcome->cubin =
           cache_find(&outcome->arena, batch->cache_directory, key, &outcome->cubin_bytes)))
    return;

  void *program = NULL;
  size_t log_bytes = 0;
  nvrtc->nvrtcCreateProgram(&program, compilation->source,
                            arena_format(&outcome->arena, "%s.cu", compilation->name), 0, NULL,
                            NULL);
  const int error = nvrtc->nvrtcCompileProgram(program, COUNT_OF(options), options);
  nvrtc->nvrtcGetProgramLogSize(program, &log_bytes);
  outcome->log = arena_alloc(&outcome->arena, log_bytes + 1);
  nvrtc->nvrtcGetProgramLog(program, outcome->log);
  // ptxas reports that it serialised the wgmma instructions with a mere note, C75xx. That can halve
  // a kernel's speed, so here it is a failure.
  if (!error && !strstr(outcome->log, "(C75") &&
      nvrtc->nvrtcGetCUBINSize(program, &outcome->cubin_bytes) == 0) {
    outcome->cubin = arena_alloc(&outcome->arena, outcome->cubin_bytes);
    nvrtc->nvrtcGetCUBIN(program, outcome->cubin);
    if (batch->cache_directory)
      cache_store(&outcome->arena, batch->cache_directory, key, outcome->cubin,
                  outcome->cubin_bytes);
  }
  nvrtc->nvrtcDestroyProgram(&program);
}

// Names the compiler for the cache's keys. NVRTC does not report its patch level, so the size of
// its file serves in place of that.
static const char *identify(Arena *arena, const Nvrtc *nvrtc) {
  int major = 0, minor = 0;
  nvrtc->nvrtcVersion(&major, &minor);
  return arena_format(arena, "NVRTC %d.%d, %lld bytes", major, minor, library_file_bytes(nvrtc));
}

// A kernel that was planned for an older architecture is compiled for the device's, just as the
// driver would compile it from PTX.
int nvrtc_list_kernels(Runner *runner, const LauncherDevice *device, const void **cubins,
                       Compilation *compilations) {
  const Catalog *catalog = runner->catalog;
  const char *arch = arena_format(runner->arena, "sm_%d", device->compute_capability);
  int count = 0;
  for (int i = 0; i < catalog->kernel_count; ++i) {
    const Kernel *kernel = &catalog->kernels[i];
    const LauncherKernel descriptor = plan_launcher_kernel(&kernel->plan);
    if (launcher_check_device(&descriptor, device) != LAUNCHER_OK)
      continue;
    const char *source =
        emit_kernel(runner->arena, runner->templates, catalog, kernel, &runner->error);
    if (!source)
      return 0;
    compilations[count++] =
        (Compilation){.name = kernel->name,
                      .source = source,
                      .arch = descriptor.exact_capability ? kernel->plan.arch->name : arch,
                      .cubin = &cubins[i]};
  }
  if (count == 0)
    runner_lacks(runner, "none of the kernels can run on this GPU, %s (%s)", device->name, arch);
  return count;
}

bool nvrtc_compile(Runner *runner, Compilation *compilations, int count) {
  static const char *const kSymbols[] = {NVRTC_FUNCTIONS(LIBRARY_NAME)};
  static const Library kLibrary = {.description =
                                       "NVRTC; install the CUDA toolkit, or set CUDA_HOME to it",
                                   .files = {"libnvrtc.so.13", "libnvrtc.so.12"},
                                   .symbols = kSymbols,
                                   .symbol_count = COUNT_OF(kSymbols)};
  Batch batch = {.compilations = compilations,
                 .outcomes = ARENA_ARRAY(runner->arena, Outcome, count)};
  if (!library_load(runner, &kLibrary, &batch.nvrtc))
    return false;
  batch.cache_directory = runner->cache_directory;
  batch.compiler = identify(runner->arena, &batch.nvrtc);
  parallel_for(count, compile_one, &batch, runner->progress);

  bool ok = true;
  for (int i = 0; i < count; ++i) {
    Outcome *outcome = &batch.outcomes[i];
    if (outcome->cubin)
      *compilations[i].cubin = arena_copy(runner->arena, outcome->cubin, outcome->cubin_bytes);
    else if (ok)
      ok = runner_fail(runner, "NVRTC cannot compile %s for %s:\n%s%s", compilations[i].name,
                       compilations[i].arch, outcome->log,
                       strstr(outcome->log, "gpu-architecture") ? kToolkitAdvice : "");
    arena_free(&outcome->arena);
  }
  return ok;
}
