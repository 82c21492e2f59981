#include "cuda/driver.h"

bool driver_open(Runner *runner, Driver *driver) {
  static const char *const kSymbols[] = {DRIVER_FUNCTIONS(LIBRARY_NAME)};
  static const Library kLibrary = {
      "the NVIDIA driver; this needs a GPU", {"libcuda.so.1"}, kSymbols, COUNT_OF(kSymbols)};
  if (!library_load(runner, &kLibrary, driver))
    return false;
  const int error = driver->cuInit(0);
  const char *text = NULL;
  driver->cuGetErrorString(error, &text);
  return !error || runner_lacks(runner, "no GPU is available: %s (CUDA error %d)",
                                text ? text : "unknown", error);
}

int driver_read_limits(const Driver *driver, int device, LauncherDevice *limits) {
  int major = 0, minor = 0, memory_khz = 0, bus_bits = 0, sm_khz = 0;
  const struct {
    int attribute, *value;
  } wanted[] = {{kDriverCapabilityMajor, &major},
                {kDriverCapabilityMinor, &minor},
                {kDriverSmCount, &limits->sm_count},
                {kDriverSharedBytesOptIn, &limits->shared_limit_bytes},
                {kDriverMemoryKhz, &memory_khz},
                {kDriverMemoryBusBits, &bus_bits},
                {kDriverSmKhz, &sm_khz}};
  int error = driver->cuDeviceGetName(limits->name, sizeof limits->name, device);
  for (int i = 0; !error && i < COUNT_OF(wanted); ++i)
    error = driver->cuDeviceGetAttribute(wanted[i].value, wanted[i].attribute, device);
  limits->compute_capability = 10 * major + minor;
  limits->memory_bytes_per_cycle = launcher_memory_rate(memory_khz, bus_bits, sm_khz);
  return error;
}

static DriverLaunchConfig configure(const LauncherGrid *grid, void *stream,
                                    DriverLaunchAttribute attributes[2]) {
  unsigned count = 0;
  if (grid->cluster_blocks > 1)
    attributes[count++] =
        (DriverLaunchAttribute){kDriverClusterDimension, {(unsigned)grid->cluster_blocks, 1, 1}};
  if (grid->dependent)
    attributes[count++] = (DriverLaunchAttribute){kDriverProgrammaticSerialization, {1}};
  return (DriverLaunchConfig){{grid->x, grid->y, 1},
                              {(unsigned)grid->threads, 1, 1},
                              (unsigned)grid->shared_bytes,
                              stream,
                              attributes,
                              count};
}

int driver_launch(const Driver *driver, void *function, LauncherPass pass, LauncherLaunch *launch,
                  void *stream) {
  DriverLaunchAttribute attributes[2];
  const DriverLaunchConfig config = configure(&launch->grids[pass], stream, attributes);
  void *arguments[LAUNCHER_MAX_ARGUMENTS];
  launcher_arguments(launch, pass, arguments);
  return driver->cuLaunchKernelEx(&config, function, arguments, NULL);
}

int driver_count_resident(const Driver *driver, void *function, const LauncherKernel *kernel,
                          const LauncherDevice *limits, LauncherResidency *residency) {
  int error = 0;
  for (int blocks = 1; !error && blocks <= LAUNCHER_MAX_CLUSTER_BLOCKS; ++blocks) {
    if (!launcher_may_cluster(kernel, blocks))
      continue;
    const LauncherGrid grid = launcher_grid(kernel, LAUNCHER_MULTIPLY, blocks, blocks);
    DriverLaunchAttribute attributes[2];
    const DriverLaunchConfig config = configure(&grid, NULL, attributes);
    int count = 0;
    error = blocks > 1 ? driver->cuOccupancyMaxActiveClusters(&count, function, &config)
                       : driver->cuOccupancyMaxActiveBlocksPerMultiprocessor(
                             &count, function, grid.threads, (size_t)grid.shared_bytes);
    residency->resident_blocks[blocks - 1] = count * (blocks > 1 ? blocks : limits->sm_count);
  }
  if (residency->resident_blocks[kernel->cluster_m * kernel->cluster_n - 1] == 0)
    residency->status = LAUNCHER_ERROR_RESOURCES;
  return error;
}
