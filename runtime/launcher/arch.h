// Which value of a config's `arch` serves a device.
#ifndef LAUNCHER_ARCH_H
#define LAUNCHER_ARCH_H

#include <stddef.h>

typedef struct {
  int compute_capability; // that the value's kernels are built for; 90 for 9.0
  const char *name;
} LauncherArch;

// The newest architecture that is no newer than the device. It is all zeros for a device that is
// older than any.
static inline LauncherArch launcher_arch_for(int compute_capability) {
  static const LauncherArch newest_first[] = {{120, "sm_120"}, {100, "sm_100"}, {90, "sm_90a"},
                                              {89, "sm_89"},   {86, "sm_86"},   {80, "sm_80"},
                                              {75, "sm_75"},   {70, "sm_70"}};
  for (size_t i = 0; i < sizeof newest_first / sizeof *newest_first; ++i)
    if (newest_first[i].compute_capability <= compute_capability)
      return newest_first[i];
  return (LauncherArch){0};
}

#endif
