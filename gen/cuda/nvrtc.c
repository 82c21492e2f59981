#include "cuda/nvrtc.h"

#include <stdlib.h>
#include <string.h>

#include "base/parallel.h"
#include "cuda/cache.h"
#include "cuda/shared_library.h"
#include "emit/emit.h"
#include "hw/toolkit.h"
#include "plan/standing.h"

#define NVRTC_FUNCTIONS(X)                                                                         \
  X(nvrtcVersion, (int *major, int *minor))                                                        \
  X(nvrtcGetNumSupportedArchs, (int *count))                                                       \
  X(nvrtcGetSupportedArchs, (int *capabilities))                                                   \
  X(nvrtcCreateProgram, (void **program, const char *source, const char *name, int header_count,   \
                         const char *const *headers, const char *const *names))                    \
  X(nvrtcCompileProgram, (void *program, int option_count, const char *const *options))            \
  X(nvrtcGetProgramLogSize, (void *program, size_t *bytes))                                        \
  X(nvrtcGetProgramLog, (void *program, char *log))                                                \
  X(nvrtcGetCUBINSize, (void *program, size_t *bytes))                                             \
  X(nvrtcGetCUBIN, (void *program, char *cubin))                                                   \
  X(nvrtcGetPTXSize, (void *program, size_t *bytes))                                               \
  X(nvrtcGetPTX, (void *program, char *ptx))                                                       \
  X(nvrtcDestroyProgram, (void **program))

typedef struct {
  NVRTC_FUNCTIONS(LIBRARY_POINTER)
} Nvrtc;

// Each job has its own arena, since jobs run in parallel.
typedef struct {
  Arena arena;
  char *log, *cubin;
  size_t cubin_bytes;
  bool is_miss; // it was not in the cache
} Outcome;

typedef struct {
  Arena *arena; // not for jobs
  Nvrtc nvrtc;
  const char *cache_directory, *compiler;
  const Compilation *compilations;
  int count;
  Outcome *outcomes;
} Batch;

static int release_of(const Nvrtc *nvrtc) {
  int major = 0, minor = 0;
  nvrtc->nvrtcVersion(&major, &minor);
  return cuda_release(major, minor);
}

static int capability_of(const Compilation *compilation) {
  return (int)strtol(compilation->arch + strlen("sm_"), NULL, 10);
}

static bool knows_capability(Arena *arena, const Nvrtc *nvrtc, int capability) {
  int count = 0;
  nvrtc->nvrtcGetNumSupportedArchs(&count);
  int *known = ARENA_ARRAY(arena, int, count);
  nvrtc->nvrtcGetSupportedArchs(known);
  for (int i = 0; i < count; ++i)
    if (known[i] == capability)
      return true;
  return false;
}

// An NVRTC that is older than the supported ones compiles most kernels, and one that is older than
// the card gives it PTX. Both are used only for want of a better one.
static LibraryFit judge_nvrtc(void *context, const char **objection) {
  const Batch *batch = context;
  const int release = release_of(&batch->nvrtc);
  LibraryFit fit = release >= kOldestSupportedCuda ? LIBRARY_FIT : LIBRARY_FIT_WITH_LIMITS;
  for (int i = 0; i < batch->count; ++i) {
    const int capability = capability_of(&batch->compilations[i]);
    if (knows_capability(batch->arena, &batch->nvrtc, capability))
      continue;
    if (capability < kPortableCapability) {
      *objection = arena_format(batch->arena,
                                "NVRTC %s cannot compile for sm_%d; cards older than sm_75 need "
                                "CUDA 12, so set CUDA_HOME to such a toolkit",
                                cuda_release_name(batch->arena, release), capability);
      return LIBRARY_UNFIT;
    }
    fit = LIBRARY_FIT_WITH_LIMITS;
  }
  return fit;
}

static void compile_one(void *context, int index) {
  const Batch *batch = context;
  const Nvrtc *nvrtc = &batch->nvrtc;
  const Compilation *compilation = &batch->compilations[index];
  Outcome *outcome = &batch->outcomes[index];
  // For a card that NVRTC does not know, the result is PTX, which the driver compiles as it loads.
  const bool to_machine_code = knows_capability(&outcome->arena, nvrtc, capability_of(compilation));
  int (*get_size)(void *, size_t *) =
      to_machine_code ? nvrtc->nvrtcGetCUBINSize : nvrtc->nvrtcGetPTXSize;
  int (*get_code)(void *, char *) = to_machine_code ? nvrtc->nvrtcGetCUBIN : nvrtc->nvrtcGetPTX;
  const char *const options[] = {
      "-std=c++17", to_machine_code
                        ? arena_format(&outcome->arena, "-arch=%s", compilation->arch)
                        : arena_format(&outcome->arena, "-arch=compute_%d", kPortableCapability)};
  const char *key = arena_format(&outcome->arena, "%s\n%s %s\n%s", batch->compiler, options[0],
                                 options[1], compilation->source);
  if (batch->cache_directory &&
      (outcome->cubin =
           cache_find(&outcome->arena, batch->cache_directory, key, &outcome->cubin_bytes)))
    return;

  outcome->is_miss = true;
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
  if (!error && !strstr(outcome->log, "(C75") && get_size(program, &outcome->cubin_bytes) == 0) {
    outcome->cubin = arena_alloc(&outcome->arena, outcome->cubin_bytes);
    get_code(program, outcome->cubin);
    if (batch->cache_directory)
      cache_store(&outcome->arena, batch->cache_directory, key, outcome->cubin,
                  outcome->cubin_bytes);
  }
  nvrtc->nvrtcDestroyProgram(&program);
}

static bool open_nvrtc(Runner *runner, Batch *batch) {
  static const char *const kSymbols[] = {NVRTC_FUNCTIONS(LIBRARY_NAME)};
  Arena *arena = runner->arena;
  const Library library = {
      .description = arena_format(
          arena, "NVRTC; install CUDA %s or newer, or NVRTC's wheel, and set CUDA_HOME to it",
          cuda_release_name(arena, kOldestSupportedCuda)),
      .files = {{.soname = "libnvrtc.so.13", .cuda_major = 13},
                {.soname = "libnvrtc.so.12", .cuda_major = 12}},
      .symbols = kSymbols,
      .symbol_count = COUNT_OF(kSymbols),
      .judge = judge_nvrtc,
      .context = batch};
  if (!library_load(runner, &library, &batch->nvrtc))
    return false;
  const char *release = cuda_release_name(arena, release_of(&batch->nvrtc));
  // NVRTC opens this by its bare name, and some wheels have no run path by which to find it.
  library_load_neighbour(arena, &batch->nvrtc,
                         arena_format(arena, "libnvrtc-builtins.so.%s", release));
  // For the cache's keys. NVRTC does not report its patch level, so its size serves for that.
  batch->compiler =
      arena_format(arena, "NVRTC %s, %lld bytes", release, library_file_bytes(&batch->nvrtc));
  return true;
}

// A kernel's #error, such as for too old a toolkit, says all that there is to say.
static bool report_failure(Runner *runner, const Batch *batch, int index) {
  static const char kDirective[] = "#error directive: ";
  const Compilation *compilation = &batch->compilations[index];
  const char *log = batch->outcomes[index].log;
  const char *directive = strstr(log, kDirective);
  const char *message = directive ? directive + strlen(kDirective) : NULL;
  const char *reason =
      message ? arena_format(runner->arena, " %.*s", (int)strcspn(message, "\n"), message)
              : arena_format(runner->arena, "\n%s", log);
  return runner_fail(runner, "NVRTC cannot compile %s for %s:%s", compilation->name,
                     compilation->arch, reason);
}

// A kernel that was tuned on the device's own architecture is compiled even if it is spare, since
// another card of the same compute capability may select it.
static bool is_skipped(const LauncherDevice *device, const LauncherKernel *kernel,
                       const LauncherResidency *standing) {
  return standing->spare && kernel->compute_capability !=
                                launcher_arch_for(device->compute_capability).compute_capability;
}

// A kernel that was planned for an older architecture is compiled for the device's, just as the
// driver would compile it from PTX.
Compilation nvrtc_kernel_compilation(Runner *runner, int compute_capability, int index,
                                     const void **cubin) {
  const Kernel *kernel = &runner->catalog->kernels[index];
  return (Compilation){.name = kernel->name,
                       .source = emit_kernel(runner->arena, runner->templates, runner->catalog,
                                             kernel, &runner->error),
                       .arch = plan_launcher_kernel(&kernel->plan).exact_capability
                                   ? kernel->plan.arch->name
                                   : arena_format(runner->arena, "sm_%d", compute_capability),
                       .cubin = cubin};
}

int nvrtc_list_kernels(Runner *runner, const LauncherDevice *device, const void **cubins,
                       Compilation *compilations) {
  const Catalog *catalog = runner->catalog;
  const LauncherResidency *standing =
      runner->skips_spares ? standing_of_kernels(runner->arena, catalog, device) : NULL;
  int count = 0;
  for (int i = 0; i < catalog->kernel_count; ++i) {
    const LauncherKernel descriptor = plan_launcher_kernel(&catalog->kernels[i].plan);
    if (launcher_check_device(&descriptor, device) != LAUNCHER_OK ||
        (standing && is_skipped(device, &descriptor, &standing[i])))
      continue;
    compilations[count] =
        nvrtc_kernel_compilation(runner, device->compute_capability, i, &cubins[i]);
    if (!compilations[count++].source)
      return 0;
  }
  if (count == 0)
    runner_lacks(runner, "none of the kernels can run on this GPU, %s (sm_%d); %s", device->name,
                 device->compute_capability, standing_advice(runner->arena, device));
  return count;
}

bool nvrtc_compile(Runner *runner, Compilation *compilations, int count) {
  Batch batch = {.arena = runner->arena,
                 .cache_directory = runner->cache_directory,
                 .compilations = compilations,
                 .count = count,
                 .outcomes = ARENA_ARRAY(runner->arena, Outcome, count)};
  const long long limit_bytes = cache_limit_bytes();
  if (batch.cache_directory && limit_bytes < 0)
    return runner_fail(runner,
                       "TILEGEN_CACHE_MIB must be a whole number of mebibytes, such as 4096");
  if (!open_nvrtc(runner, &batch))
    return false;
  parallel_for(count, compile_one, &batch, runner->progress);

  bool ok = true, has_compiled = false;
  for (int i = 0; i < count; ++i) {
    Outcome *outcome = &batch.outcomes[i];
    has_compiled |= outcome->is_miss;
    if (outcome->cubin)
      *compilations[i].cubin = arena_copy(runner->arena, outcome->cubin, outcome->cubin_bytes);
    else if (ok)
      ok = report_failure(runner, &batch, i);
    arena_free(&outcome->arena);
  }
  // Only a miss makes the cache grow, and a hit should not pay for listing it.
  if (batch.cache_directory && has_compiled) {
    Arena scratch = {0};
    cache_trim(&scratch, batch.cache_directory, limit_bytes);
    arena_free(&scratch);
  }
  return ok;
}
