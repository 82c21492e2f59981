// Which value of a config's `arch` serves a device.
#ifndef LAUNCHER_ARCH_H
#define LAUNCHER_ARCH_H

#include "status.h"

typedef struct {
  int compute_capability; // that the value's kernels are built for; 90 for 9.0
  const char *name;
  const char *refusal; // what ERROR_ARCH means on a device that this value serves
} LauncherArch;

#define LAUNCHER_ARCH(capability, value)                                                           \
  {                                                                                                \
    .compute_capability = (capability), .name = #value,                                            \
    .refusal = LAUNCHER_WRONG_ARCH "; it needs `arch: " #value "` in the config"                   \
  }

// From the oldest to the newest.
static const LauncherArch launcher_archs[] = {
    LAUNCHER_ARCH(70, sm_70),   LAUNCHER_ARCH(75, sm_75),  LAUNCHER_ARCH(80, sm_80),
    LAUNCHER_ARCH(86, sm_86),   LAUNCHER_ARCH(89, sm_89),  LAUNCHER_ARCH(90, sm_90a),
    LAUNCHER_ARCH(100, sm_100), LAUNCHER_ARCH(120, sm_120)};

enum { LAUNCHER_ARCH_COUNT = sizeof launcher_archs / sizeof *launcher_archs };

// The newest architecture that is no newer than the device. For a device that is older than them
// all, only `refusal` is set.
static inline LauncherArch launcher_arch_for(int compute_capability) {
  for (int i = LAUNCHER_ARCH_COUNT - 1; i >= 0; --i)
    if (launcher_archs[i].compute_capability <= compute_capability)
      return launcher_archs[i];
  return (LauncherArch){.refusal = "this device is older than sm_70, so no `arch` serves it"};
}

#endif
