#include "library/on_demand.h"

#include "cuda/nvrtc.h"
#include "library/launcher_hooks.h"

int on_demand_start(tilegen_catalog *catalog, Runner *runner) {
  catalog->ready_on =
      arena_alloc(&catalog->arena, sizeof(uint64_t) * (size_t)catalog->launcher.count);
  const void *cubin = NULL;
  Compilation probe = {.name = "probe",
                       .source = "extern \"C\" __global__ void probe() {}\n",
                       .arch = arena_format(runner->arena, "sm_%d", catalog->compute_capability),
                       .cubin = &cubin};
  if (!nvrtc_compile(runner, &probe, 1))
    return TILEGEN_ERROR_COMPILER;
  const ModuleNames names = {.of = {[LAUNCHER_MULTIPLY] = probe.name}};
  DriverError error;
  if (!catalog->has_driver || module_load(&catalog->driver, cubin, names, &catalog->probe, &error))
    return TILEGEN_OK;
  runner_fail(runner, "the driver cannot load what NVRTC compiles (CUDA error %d); it may be older",
              error.code);
  return TILEGEN_ERROR_CUDA;
}

static int compile_and_load(tilegen_catalog *catalog, int index) {
  const locale_t previous = library_enter_plain_locale();
  Arena scratch = {0};
  Runner runner = library_runner(catalog, &scratch);
  const void *cubin = NULL;
  Compilation compilation =
      nvrtc_kernel_compilation(&runner, catalog->compute_capability, index, &cubin);
  int status = TILEGEN_OK;
  if (!compilation.source || !nvrtc_compile(&runner, &compilation, 1))
    status = TILEGEN_ERROR_COMPILER;
  else if (!library_load_kernel(catalog, &runner, index, cubin))
    status = TILEGEN_ERROR_CUDA;
  if (status != TILEGEN_OK) {
    catalog->diagnostics = arena_format(&catalog->arena, "error: %s\n", runner.error);
    module_unload(&catalog->driver, &catalog->modules[index]);
    catalog->modules[index] = (Module){0};
  }
  arena_free(&scratch);
  library_leave_plain_locale(previous);
  return status;
}

int on_demand_require(LauncherCatalog *launcher, const LauncherLoaded *loaded, int index) {
  tilegen_catalog *catalog = (tilegen_catalog *)launcher;
  const uint64_t device_bit = UINT64_C(1) << loaded->place.ordinal;
  if (atomic_load(&catalog->ready_on[index]) & device_bit)
    return TILEGEN_OK;

  pthread_mutex_lock(&launcher->loading);
  const Module *module = &catalog->modules[index];
  int status = module->library ? TILEGEN_OK : compile_and_load(catalog, index);
  LauncherResidency unused = {.status = LAUNCHER_OK};
  DriverError error;
  if (status == TILEGEN_OK &&
      !module_prepare_kernel(&catalog->driver, module, &launcher->kernels[index],
                             loaded->place.ordinal, &loaded->device, &unused, &error))
    status = TILEGEN_ERROR_CUDA;
  if (status == TILEGEN_OK)
    atomic_fetch_or(&catalog->ready_on[index], device_bit);
  pthread_mutex_unlock(&launcher->loading);
  return status;
}
