#include "run/nvrtc.h"

#include <string.h>

#include "run/library.h"

#define NVRTC_FUNCTIONS(X)                                                                         \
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

// Each job has its own arena, since jobs run at once.
typedef struct {
  Arena arena;
  char *log, *cubin;
  size_t cubin_bytes;
} Outcome;

typedef struct {
  Nvrtc nvrtc;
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
  void *program = NULL;
  size_t log_bytes = 0;
  nvrtc->nvrtcCreateProgram(&program, compilation->source,
                            arena_format(&outcome->arena, "%s.cu", compilation->name), 0, NULL,
                            NULL);
  const int error = nvrtc->nvrtcCompileProgram(program, COUNT_OF(options), options);
  nvrtc->nvrtcGetProgramLogSize(program, &log_bytes);
  outcome->log = arena_alloc(&outcome->arena, log_bytes + 1);
  nvrtc->nvrtcGetProgramLog(program, outcome->log);
  // C75xx is mere information to ptxas, though it can halve a kernel's speed.
  if (!error && !strstr(outcome->log, "(C75") &&
      nvrtc->nvrtcGetCUBINSize(program, &outcome->cubin_bytes) == 0) {
    outcome->cubin = arena_alloc(&outcome->arena, outcome->cubin_bytes);
    nvrtc->nvrtcGetCUBIN(program, outcome->cubin);
  }
  nvrtc->nvrtcDestroyProgram(&program);
}

bool nvrtc_compile(Run *run, Compilation *compilations, int count) {
  static const char *const kSymbols[] = {NVRTC_FUNCTIONS(LIBRARY_NAME)};
  static const Library kLibrary = {"NVRTC; install the CUDA toolkit, or set CUDA_HOME to it",
                                   {"libnvrtc.so.13", "libnvrtc.so.12"},
                                   kSymbols,
                                   COUNT_OF(kSymbols)};
  Batch batch = {.compilations = compilations, .outcomes = ARENA_ARRAY(run->arena, Outcome, count)};
  if (!library_load(run, &kLibrary, &batch.nvrtc))
    return false;
  run_in_parallel(run, count, compile_one, &batch);

  bool ok = true;
  for (int i = 0; i < count; ++i) {
    Outcome *outcome = &batch.outcomes[i];
    if (outcome->cubin)
      *compilations[i].cubin = arena_copy(run->arena, outcome->cubin, outcome->cubin_bytes);
    else if (ok)
      ok = run_fail(run, "NVRTC cannot compile %s for %s:\n%s%s", compilations[i].name,
                    compilations[i].arch, outcome->log,
                    strstr(outcome->log, "gpu-architecture") ? kToolkitAdvice : "");
    arena_free(&outcome->arena);
  }
  return ok;
}
