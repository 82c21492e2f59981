#include "verify/device.h"

#include "plan/standing.h"

LauncherStatus pick_weigh(const Pick *pick, Problem problem, size_t workspace_bytes,
                          LauncherChoice *choice) {
  const Device *device = pick->device;
  const Plan *plan = &device->runner->catalog->kernels[pick->kernel].plan;
  const LauncherOperation operation = plan_launcher_operation(plan->operation);
  const LauncherKernel kernel = plan_launcher_kernel(plan);
  const LauncherJob job =
      launcher_with_workspace(launcher_job(&operation, &problem), workspace_bytes);
  const LauncherChoices choices = {
      .kernels = &kernel, .device = &device->limits, .residency = &device->residency[pick->kernel]};
  return launcher_weigh(&choices, &job, 0, pick->variant, choice);
}

bool pick_launch(void *context, const Problem *problem) {
  const Pick *pick = context;
  Device *device = pick->device;
  const Plan *plan = &device->runner->catalog->kernels[pick->kernel].plan;
  const LauncherOperation operation = plan_launcher_operation(plan->operation);
  if (launcher_is_idle(&operation, problem))
    return true;
  LauncherChoice choice;
  const LauncherStatus status = pick_weigh(pick, *problem, problem->workspace_bytes, &choice);
  if (status != LAUNCHER_OK)
    return runner_fail(device->runner, "%s", launcher_strerror(status));

  const LauncherKernel kernel = plan_launcher_kernel(plan);
  const LauncherJob job = launcher_job(&operation, problem);
  LauncherLaunch launch;
  const int error =
      launcher_prepare_launch(&job, &kernel, &choice.partition, device->encode, &launch);
  bool ok = !error ||
            runner_fail(device->runner, "encoding a tensor map failed with CUDA error %d", error);
  for (LauncherPass pass = 0; ok && pass < LAUNCHER_PASSES; ++pass)
    ok = launch.grids[pass].x == 0 || device->launch(device, pick->kernel, pass, problem, &launch);
  return ok;
}

const char *variant_describe(Arena *arena, const Plan *plan, LauncherVariant variant) {
  return arena_format(
      arena, "%s%s%s",
      plan->auto_cluster && variant.cluster_m * variant.cluster_n > 1
          ? arena_format(arena, ", cluster %dx%d", variant.cluster_m, variant.cluster_n)
          : "",
      variant.slices > 1 ? arena_format(arena, ", %d slices", variant.slices) : "",
      variant.splits > 1 ? arena_format(arena, ", %d splits", variant.splits) : "");
}

LauncherStatus device_select(Device *device, int index, Problem problem, size_t workspace_bytes,
                             Pick *pick) {
  const Catalog *catalog = device->runner->catalog;
  const KernelRange *range = &catalog->ranges[index];
  LauncherResidency *residency = device->residency + range->first;
  const LauncherChoices choices =
      standing_choices(device->runner->arena, catalog, index, &device->limits, residency);
  launcher_rank(&choices, residency);
  const LauncherOperation operation = plan_launcher_operation(&catalog->config.operations[index]);
  const LauncherJob job =
      launcher_with_workspace(launcher_job(&operation, &problem), workspace_bytes);
  LauncherChoice choice = {0};
  const LauncherStatus status = launcher_select(&choices, &job, &choice);
  *pick = (Pick){.device = device,
                 .kernel = range->first + choice.kernel,
                 .variant = choice.partition.variant};
  return status;
}
