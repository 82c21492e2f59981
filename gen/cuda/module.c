#include "cuda/module.h"

enum { kMaxLaunchAttributes = 2 };

ModuleNames module_kernel_names(Arena *arena, const Kernel *kernel) {
  ModuleNames names = {0};
  for (LauncherPass pass = 0; pass < LAUNCHER_PASSES; ++pass)
    names.of[pass] = kernel_function(arena, kernel, pass);
  return names;
}

bool module_load(const Driver *driver, const void *cubin, ModuleNames names, Module *module,
                 DriverError *error) {
  // The trailing arguments are two empty lists of options.
  bool ok = DRIVER_CALL(driver, error, cuLibraryLoadData, &module->library, cubin, NULL, NULL, 0,
                        NULL, NULL, 0);
  for (int i = 0; ok && i < kModuleFunctions; ++i)
    if (names.of[i])
      ok = DRIVER_CALL(driver, error, cuLibraryGetKernel, &module->functions[i], module->library,
                       names.of[i]);
  return ok;
}

void module_unload(const Driver *driver, const Module *module) {
  if (module->library)
    driver->cuLibraryUnload(module->library);
}

// The result points into `attributes`.
static DriverLaunchConfig launch_config(const LauncherGrid *grid, void *stream,
                                        DriverLaunchAttribute attributes[kMaxLaunchAttributes]) {
  unsigned count = 0;
  if (grid->cluster_blocks > 1)
    attributes[count++] = (DriverLaunchAttribute){.id = kDriverClusterDimension,
                                                  .value = {(unsigned)grid->cluster_blocks, 1, 1}};
  if (grid->dependent)
    attributes[count++] =
        (DriverLaunchAttribute){.id = kDriverProgrammaticSerialization, .value = {true}};
  return (DriverLaunchConfig){.grid = {grid->x, grid->y, 1},
                              .block = {(unsigned)grid->threads, 1, 1},
                              .shared_bytes = (unsigned)grid->shared_bytes,
                              .stream = stream,
                              .attributes = attributes,
                              .attribute_count = count};
}

static bool count_resident_blocks(const Driver *driver, void *function, const LauncherGrid *grid,
                                  const LauncherDevice *limits, int *blocks, DriverError *error) {
  if (grid->cluster_blocks == 1) {
    int blocks_per_sm = 0;
    const bool ok =
        DRIVER_CALL(driver, error, cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks_per_sm,
                    function, grid->threads, (size_t)grid->shared_bytes);
    *blocks = blocks_per_sm * limits->sm_count;
    return ok;
  }
  // Clusters cannot use every SM, so only the driver knows how many fit.
  DriverLaunchAttribute attributes[kMaxLaunchAttributes];
  const DriverLaunchConfig config = launch_config(grid, NULL, attributes);
  int clusters = 0;
  const bool ok =
      DRIVER_CALL(driver, error, cuOccupancyMaxActiveClusters, &clusters, function, &config);
  *blocks = ok ? clusters * grid->cluster_blocks : 0;
  // A MIG slice or a green context may have too few SMs for this size, but enough for others.
  return ok || error->code == kDriverInvalidClusterSize;
}

bool module_prepare_kernel(const Driver *driver, const Module *module, const LauncherKernel *kernel,
                           int device, const LauncherDevice *limits, LauncherResidency *residency,
                           DriverError *error) {
  bool ok = DRIVER_CALL(driver, error, cuKernelSetAttribute, kDriverMaxDynamicSharedBytes,
                        kernel->shared_bytes, module->functions[LAUNCHER_MULTIPLY], device);
  // The driver loads a function into a context lazily. Asking for each one here keeps that delay
  // out of the first launch.
  void *in_context[LAUNCHER_PASSES] = {0};
  for (LauncherPass pass = 0; ok && pass < LAUNCHER_PASSES; ++pass)
    if (module->functions[pass])
      ok = DRIVER_CALL(driver, error, cuKernelGetFunction, &in_context[pass],
                       module->functions[pass]);

  for (int cluster_blocks = 1; ok && cluster_blocks <= LAUNCHER_MAX_CLUSTER_BLOCKS;
       ++cluster_blocks) {
    if (!launcher_may_cluster(kernel, cluster_blocks))
      continue;
    const LauncherGrid one_cluster =
        launcher_grid(kernel, LAUNCHER_MULTIPLY, cluster_blocks, cluster_blocks);
    ok = count_resident_blocks(driver, in_context[LAUNCHER_MULTIPLY], &one_cluster, limits,
                               &residency->resident_blocks[cluster_blocks - 1], error);
  }
  if (ok && residency->resident_blocks[kernel->cluster_m * kernel->cluster_n - 1] == 0)
    residency->status = LAUNCHER_ERROR_RESOURCES;
  return ok;
}

bool module_launch(const Driver *driver, const Module *module, int function,
                   const LauncherGrid *grid, void **arguments, void *stream, DriverError *error) {
  DriverLaunchAttribute attributes[kMaxLaunchAttributes];
  const DriverLaunchConfig config = launch_config(grid, stream, attributes);
  return DRIVER_CALL(driver, error, cuLaunchKernelEx, &config, module->functions[function],
                     arguments, NULL);
}

bool module_launch_pass(const Driver *driver, const Module *module, LauncherPass pass,
                        LauncherLaunch *launch, void *stream, DriverError *error) {
  void *arguments[LAUNCHER_MAX_ARGUMENTS];
  launcher_arguments(launch, pass, arguments);
  return module_launch(driver, module, (int)pass, &launch->grids[pass], arguments, stream, error);
}
