// The kernels that an operation gets when it names none.
#ifndef PLAN_DEFAULTS_H
#define PLAN_DEFAULTS_H

#include "config/config.h"

enum { kMaxDefaultKernels = 8 };

// Together they serve every size and alignment. Returns how many it wrote.
int default_requests(const Operation *operation, Setting arch,
                     KernelRequest requests[kMaxDefaultKernels]);

#endif
