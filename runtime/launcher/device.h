// All that the launcher knows about a device, and whether a kernel can run on it.
#ifndef LAUNCHER_DEVICE_H
#define LAUNCHER_DEVICE_H

#include "descriptor.h"
#include "numbers.h"

typedef struct {
  int compute_capability, sm_count, shared_limit_bytes;
  double memory_bytes_per_cycle; // of an SM's clock
  char name[256];
} LauncherDevice;

// A kernel's standing in one context of a device.
typedef struct {
  LauncherStatus status;
  int rank;   // it only gets calls that no kernel of a higher rank serves
  bool spare; // it would get none, so it is not loaded
  // How many of its blocks the device holds at once, in clusters of 1, 2, ... blocks.
  int resident_blocks[LAUNCHER_MAX_CLUSTER_BLOCKS];
} LauncherResidency;

// Under load, an SM runs at this share of its top clock.
#define LAUNCHER_SUSTAINED_CLOCK 0.886

// The bytes that device memory delivers in one cycle of an SM, from the device's attributes.
static inline double launcher_memory_rate(int memory_khz, int bus_bits, int sm_khz) {
  const double typical_rate = 1000; // between those of the cards that there are
  const double transfers_per_clock = 2;
  if (memory_khz <= 0 || bus_bits <= 0 || sm_khz <= 0)
    return typical_rate;
  return transfers_per_clock * memory_khz * bus_bits / LAUNCHER_BYTE_BITS /
         (LAUNCHER_SUSTAINED_CLOCK * sm_khz);
}

static inline LauncherStatus launcher_check_device(const LauncherKernel *kernel,
                                                   const LauncherDevice *device) {
  if (kernel->exact_capability ? device->compute_capability != kernel->compute_capability
                               : device->compute_capability < kernel->compute_capability)
    return LAUNCHER_ERROR_ARCH;
  return kernel->shared_bytes <= device->shared_limit_bytes ? LAUNCHER_OK
                                                            : LAUNCHER_ERROR_RESOURCES;
}

#endif
