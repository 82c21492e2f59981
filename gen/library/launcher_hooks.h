// The three functions that launcher/load.h leaves to its user, on top of gen/cuda. A generated
// catalog defines the same three on the CUDA runtime, in runtime/catalog/runtime.h.
#ifndef LIBRARY_LAUNCHER_HOOKS_H
#define LIBRARY_LAUNCHER_HOOKS_H

#include "library/catalog.h"

// A thread without a context gets the first device's, as it would from the CUDA runtime.
static inline bool launcher_current_device(const LauncherCatalog *catalog, int *ordinal) {
  const tilegen_catalog *owner = catalog_owner(catalog);
  DriverError error;
  return owner->has_driver && (DRIVER_CALL(&owner->driver, &error, cuCtxGetDevice, ordinal) ||
                               driver_use_first_device(&owner->driver, ordinal, &error));
}

static inline bool launcher_load_device(const LauncherCatalog *catalog, LauncherLoaded *loaded) {
  const tilegen_catalog *owner = catalog_owner(catalog);
  const LauncherDevice *device = &loaded->device;
  DriverError error;
  loaded->encode = owner->driver.cuTensorMapEncodeTiled;
  bool ok = driver_read_limits(&owner->driver, loaded->ordinal, &loaded->device, &error);
  for (int i = 0; ok && i < catalog->count; ++i) {
    LauncherResidency *residency = &loaded->residency[i];
    const bool has_machine_code =
        owner->modules[i].library && device->compute_capability == owner->compute_capability;
    residency->status = launcher_check_device(&catalog->kernels[i], device);
    if (residency->status == LAUNCHER_OK && !has_machine_code)
      residency->status = LAUNCHER_ERROR_ARCH;
    if (residency->status == LAUNCHER_OK)
      ok = module_prepare_kernel(&owner->driver, &owner->modules[i], &catalog->kernels[i],
                                 loaded->ordinal, device, residency, &error);
  }
  return ok;
}

static inline LauncherStatus launcher_launch(const LauncherCatalog *catalog,
                                             const LauncherLoaded *loaded, const LauncherJob *job,
                                             int index, const LauncherPartition *partition,
                                             struct CUstream_st *stream) {
  const tilegen_catalog *owner = catalog_owner(catalog);
  LauncherLaunch launch;
  DriverError error;
  bool ok = launcher_prepare_launch(job, &catalog->kernels[index], partition, loaded->encode,
                                    &launch) == 0;
  for (LauncherPass pass = 0; ok && pass < LAUNCHER_PASSES; ++pass)
    if (launch.grids[pass].x > 0)
      ok =
          module_launch_pass(&owner->driver, &owner->modules[index], pass, &launch, stream, &error);
  return ok ? LAUNCHER_OK : LAUNCHER_ERROR_CUDA;
}

#endif
