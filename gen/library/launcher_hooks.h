// The functions that launcher/load.h leaves to its user, on top of gen/cuda. A generated
// catalog defines the same on the CUDA runtime, in runtime/catalog/runtime.h.
#ifndef LIBRARY_LAUNCHER_HOOKS_H
#define LIBRARY_LAUNCHER_HOOKS_H

#include "library/catalog.h"
#include "library/on_demand.h"

// A thread without a context gets the first device's, as it would from the CUDA runtime.
static inline bool launcher_current_place(const LauncherCatalog *catalog, LauncherPlace *place) {
  const tilegen_catalog *owner = catalog_owner(catalog);
  const Driver *driver = &owner->driver;
  DriverError error;
  return owner->has_driver &&
         (DRIVER_CALL(driver, &error, cuCtxGetDevice, &place->ordinal) ||
          driver_use_first_device(driver, &place->ordinal, &error)) &&
         DRIVER_CALL(driver, &error, cuCtxGetCurrent, &place->context);
}

static inline bool launcher_read_device(const LauncherCatalog *catalog, LauncherLoaded *loaded) {
  const Driver *driver = &catalog_owner(catalog)->driver;
  DriverError error;
  loaded->encode = driver->cuTensorMapEncodeTiled;
  if (!driver_read_limits(driver, loaded->place.ordinal, &loaded->device, &error))
    return false;
  launcher_narrow_to_context(driver_find_get_resource(driver), loaded->place.context,
                             &loaded->device);
  return true;
}

static inline bool launcher_load_kernel(const LauncherCatalog *catalog,
                                        const LauncherLoaded *loaded, int index,
                                        LauncherResidency *residency) {
  const tilegen_catalog *owner = catalog_owner(catalog);
  const Module *module = &owner->modules[index];
  if ((!owner->on_demand && !module->library) ||
      loaded->device.compute_capability != owner->compute_capability) {
    residency->status = LAUNCHER_ERROR_ARCH; // it has no machine code for this device
    return true;
  }
  if (owner->on_demand)
    return on_demand_estimate_residency(owner, loaded, index, residency);
  DriverError error;
  return module_prepare_kernel(&owner->driver, module, &catalog->kernels[index],
                               loaded->place.ordinal, &loaded->device, residency, &error);
}

static inline bool launcher_launch_pass(const LauncherCatalog *catalog, int index,
                                        LauncherPass pass, LauncherLaunch *launch,
                                        struct CUstream_st *stream) {
  const tilegen_catalog *owner = catalog_owner(catalog);
  DriverError error;
  return module_launch_pass(&owner->driver, &owner->modules[index], pass, launch, stream, &error);
}

#endif
