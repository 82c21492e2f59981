// Runs the launcher on the CUDA driver, as runtime/catalog/runtime.h does on the runtime.
#ifndef LIBRARY_DEVICE_H
#define LIBRARY_DEVICE_H

#include "library/catalog.h"

// A thread without a context gets the first device's, as it would from the runtime.
static inline bool launcher_current_device(const LauncherCatalog *catalog, int *ordinal) {
  const tilegen_catalog *own = (const tilegen_catalog *)catalog;
  const Driver *driver = &own->driver;
  void *context = NULL;
  return own->has_driver && (!driver->cuCtxGetDevice(ordinal) ||
                             (!driver->cuDeviceGet(ordinal, 0) &&
                              !driver->cuDevicePrimaryCtxRetain(&context, *ordinal) &&
                              !driver->cuCtxSetCurrent(context)));
}

static inline int library_load_kernel(const tilegen_catalog *catalog, int index,
                                      LauncherLoaded *loaded) {
  const Driver *driver = &catalog->driver;
  const LauncherKernel *kernel = &catalog->launcher.kernels[index];
  LauncherResidency *residency = &loaded->residency[index];
  residency->status = launcher_check_device(kernel, &loaded->device);
  if (residency->status == LAUNCHER_OK &&
      (!catalog->libraries[index] ||
       loaded->device.compute_capability != catalog->compute_capability))
    residency->status = LAUNCHER_ERROR_ARCH;
  if (residency->status != LAUNCHER_OK)
    return 0;
  void *const *passes = catalog->functions[index];
  void *functions[LAUNCHER_PASSES] = {0};
  int error = driver->cuKernelSetAttribute(kDriverMaxDynamicSharedBytes, kernel->shared_bytes,
                                           passes[LAUNCHER_MULTIPLY], loaded->ordinal);
  // The driver loads a function when it is first asked for it, which a call must not wait for.
  for (LauncherPass pass = 0; !error && pass < LAUNCHER_PASSES; ++pass)
    error = passes[pass] ? driver->cuKernelGetFunction(&functions[pass], passes[pass]) : 0;
  return error ? error
               : driver_count_resident(driver, functions[LAUNCHER_MULTIPLY], kernel,
                                       &loaded->device, residency);
}

static inline bool launcher_load_device(const LauncherCatalog *catalog, LauncherLoaded *loaded) {
  const tilegen_catalog *own = (const tilegen_catalog *)catalog;
  loaded->encode = own->driver.cuTensorMapEncodeTiled;
  int error = driver_read_limits(&own->driver, loaded->ordinal, &loaded->device);
  for (int i = 0; !error && i < catalog->count; ++i)
    error = library_load_kernel(own, i, loaded);
  return !error;
}

static inline LauncherStatus launcher_launch(const LauncherCatalog *catalog,
                                             const LauncherLoaded *loaded, const LauncherJob *job,
                                             int index, const LauncherWay *way,
                                             struct CUstream_st *stream) {
  const tilegen_catalog *own = (const tilegen_catalog *)catalog;
  LauncherLaunch launch;
  int error = launcher_prepare_launch(job, &catalog->kernels[index], way, loaded->encode, &launch);
  for (LauncherPass pass = 0; !error && pass < LAUNCHER_PASSES; ++pass)
    if (launch.grids[pass].x > 0)
      error = driver_launch(&own->driver, own->functions[index][pass], pass, &launch, stream);
  return error ? LAUNCHER_ERROR_CUDA : LAUNCHER_OK;
}

#endif
