#include "cuda/driver.h"

bool driver_open(Runner *runner, Driver *driver) {
  static const char *const kSymbols[] = {DRIVER_FUNCTIONS(LIBRARY_NAME)};
  static const Library kLibrary = {.description = "the NVIDIA driver; this needs a GPU",
                                   .files = {{.soname = kDriverFile}},
                                   .symbols = kSymbols,
                                   .symbol_count = COUNT_OF(kSymbols)};
  if (!library_check_driver(runner) || !library_load(runner, &kLibrary, driver))
    return false;
  const int code = driver->cuInit(0);
  return code == 0 || runner_lacks(runner, "no GPU is available: %s",
                                   driver_describe_error(runner->arena, driver, code));
}

const char *driver_describe_error(Arena *arena, const Driver *driver, int code) {
  const char *text = NULL;
  driver->cuGetErrorString(code, &text);
  return arena_format(arena, "%s (CUDA error %d)", text ? text : "unknown", code);
}

bool driver_use_first_device(const Driver *driver, int *device, DriverError *error) {
  void *context = NULL;
  return DRIVER_CALL(driver, error, cuDeviceGet, device, 0) &&
         DRIVER_CALL(driver, error, cuDevicePrimaryCtxRetain, &context, *device) &&
         DRIVER_CALL(driver, error, cuCtxSetCurrent, context);
}

bool driver_read_limits(const Driver *driver, int device, LauncherDevice *limits,
                        DriverError *error) {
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
  bool ok = DRIVER_CALL(driver, error, cuDeviceGetName, limits->name, sizeof limits->name, device);
  for (int i = 0; ok && i < COUNT_OF(wanted); ++i)
    ok = DRIVER_CALL(driver, error, cuDeviceGetAttribute, wanted[i].value, wanted[i].attribute,
                     device);
  limits->compute_capability = 10 * major + minor;
  limits->memory_bytes_per_cycle = launcher_memory_rate(memory_khz, bus_bits, sm_khz);
  return ok;
}

LauncherGetResource driver_find_get_resource(const Driver *driver) {
  union {
    void *data;
    LauncherGetResource function;
  } entry = {NULL};
  int found = 0;
  const int code = driver->cuGetProcAddress_v2("cuCtxGetDevResource", &entry.data,
                                               LAUNCHER_RESOURCE_VERSION, /*flags=*/0, &found);
  return code == 0 ? entry.function : NULL;
}
