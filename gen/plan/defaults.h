// The kernels that an operation gets when it names none, and the sizes that they were tuned for.
#ifndef PLAN_DEFAULTS_H
#define PLAN_DEFAULTS_H

#include "config/config.h"

enum { kMaxDefaultKernels = 56, kMaxDefaultSizes = 48 };

typedef struct {
  KernelRequest requests[kMaxDefaultKernels]; // together they serve every size and alignment
  int count;
  TunedSize tuned[kMaxDefaultSizes]; // each names one of the requests
  int tuned_count;
} Defaults;

void defaults_choose(const Operation *operation, Setting arch, Defaults *defaults);

#endif
