// The SMs of a CUDA context. A green context has only some of its device's.
#ifndef LAUNCHER_CONTEXT_H
#define LAUNCHER_CONTEXT_H

#include <stdalign.h>

#include "device.h"

// The driver's CUdevResource, with room for what later versions add. It is declared here because
// only toolkits from 12.4 on have it.
enum { LAUNCHER_RESOURCE_VERSION = 12040, LAUNCHER_RESOURCE_SMS = 1 };
enum { LAUNCHER_RESOURCE_HEAD_BYTES = 96, LAUNCHER_RESOURCE_TAIL_BYTES = 156 };
typedef struct {
  alignas(void *) char head[LAUNCHER_RESOURCE_HEAD_BYTES];
  unsigned sm_count;
  char tail[LAUNCHER_RESOURCE_TAIL_BYTES];
} LauncherResource;

// cuCtxGetCurrent and cuCtxGetDevResource.
typedef int (*LauncherGetContext)(void **context);
typedef int (*LauncherGetResource)(void *context, LauncherResource *resource, int type);

// Narrows a device to the context's share of it. `get_resource` is null if the driver lacks it, and
// then it has no green contexts either.
static inline void launcher_narrow_to_context(LauncherGetResource get_resource, void *context,
                                              LauncherDevice *device) {
  LauncherResource resource = {0};
  if (!get_resource || get_resource(context, &resource, LAUNCHER_RESOURCE_SMS) != 0 ||
      resource.sm_count == 0 || (int)resource.sm_count >= device->sm_count)
    return;
  device->sm_count = (int)resource.sm_count;
  device->name[0] = '\0'; // what was tuned on the whole card does not hold for a part
}

#endif
