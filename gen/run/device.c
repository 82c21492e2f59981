#include "run/device.h"

bool device_launch(Device *device, int kernel, const Problem *problem) {
  if (launcher_is_empty(problem))
    return true;
  const Plan *plan = &device->run->catalog->kernels[kernel].plan;
  const LauncherOperation operation = plan_launcher_operation(plan->operation);
  const LauncherKernel descriptor = plan_launcher_kernel(plan);
  LauncherLaunch launch;
  const int error =
      launcher_prepare_launch(&operation, &descriptor, problem,
                              device->residency[kernel].resident_blocks, device->encode, &launch);
  return error ? run_fail(device->run, "encoding a tensor map failed with CUDA error %d", error)
               : device->launch(device, kernel, &launch);
}
