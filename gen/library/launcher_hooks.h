// The functions that launcher/load.h leaves to its user, on top of gen/cuda. A generated
// catalog defines the same on the CUDA runtime, in runtime/catalog/runtime.h.
#ifndef LIBRARY_LAUNCHER_HOOKS_H
#define LIBRARY_LAUNCHER_HOOKS_H

#include "library/catalog.h"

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

// For `on_demand`: how many of a kernel's blocks the device would hold. It needs no machine code,
// and is the same once there is some, so that a call's kernel does not depend on earlier calls.
//
// The probe has next to no registers. So it asks for enough shared memory that an SM holds only the
// blocks for which the kernel's launch bounds leave room.
static inline bool estimate_residency(const tilegen_catalog *catalog, const LauncherLoaded *loaded,
                                      int index, LauncherResidency *residency) {
  LauncherKernel kernel = catalog->launcher.kernels[index];
  const int crowding_bytes = loaded->device.shared_limit_bytes / (kernel.blocks_per_sm + 1) + 1;
  kernel.shared_bytes = (int)launcher_max(kernel.shared_bytes, crowding_bytes);
  // The launcher asks again after a device reset, which also forgets the kernel's attributes.
  atomic_fetch_and(&catalog->ready_on[index], ~(UINT64_C(1) << loaded->place.ordinal));
  DriverError error;
  return module_prepare_kernel(&catalog->driver, &catalog->probe, &kernel, loaded->place.ordinal,
                               &loaded->device, residency, &error);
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
    return estimate_residency(owner, loaded, index, residency);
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
