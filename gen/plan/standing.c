#include "plan/standing.h"

LauncherChoices standing_choices(Arena *arena, const Catalog *catalog, int operation,
                                 const LauncherDevice *device, const LauncherResidency *residency) {
  const KernelRange *range = &catalog->ranges[operation];
  LauncherKernel *kernels = ARENA_ARRAY(arena, LauncherKernel, range->count);
  for (int i = 0; i < range->count; ++i)
    kernels[i] = plan_launcher_kernel(&catalog->kernels[range->first + i].plan);
  return (LauncherChoices){.kernels = kernels,
                           .count = range->count,
                           .general_count = range->general_count,
                           .tuned = range->tuned,
                           .tuned_count = range->tuned_count,
                           .device = device,
                           .residency = residency};
}

LauncherResidency *standing_of_kernels(Arena *arena, const Catalog *catalog,
                                       const LauncherDevice *device) {
  LauncherResidency *all = ARENA_ARRAY(arena, LauncherResidency, catalog->kernel_count);
  for (int i = 0; i < catalog->config.operation_count; ++i) {
    Arena scratch = {0};
    LauncherResidency *residency = all + catalog->ranges[i].first;
    const LauncherChoices choices = standing_choices(&scratch, catalog, i, device, residency);
    const LauncherOperation operation = plan_launcher_operation(&catalog->config.operations[i]);
    launcher_admit(&choices, &operation, residency, /*load=*/NULL, /*context=*/NULL);
    arena_free(&scratch);
  }
  return all;
}

const char *standing_advice(Arena *arena, const LauncherDevice *device) {
  const LauncherArch arch = launcher_arch_for(device->compute_capability);
  return arch.name ? arena_format(arena, "set `arch: %s` for it", arch.name) : arch.refusal;
}

// What the device gets of an operation that has no kernel of its own architecture.
static const char *describe_share(Arena *arena, const Catalog *catalog, int operation,
                                  const LauncherChoices *choices) {
  const char *name = catalog->config.operations[operation].name;
  int first = -1;
  for (int i = 0; i < choices->count; ++i)
    if (choices->residency[i].status == LAUNCHER_OK &&
        (first < 0 || choices->residency[i].rank > choices->residency[first].rank))
      first = i;
  if (first < 0)
    return arena_format(arena, "can run no kernel of `%s`", name);
  const Arch *arch = catalog->kernels[catalog->ranges[operation].first + first].plan.arch;
  const LauncherAligned aligned = launcher_find_aligned(choices, arch->compute_capability);
  return arena_format(arena, "runs `%s` only with %s for %s", name,
                      aligned.built && !aligned.runnable ? "the slow fallbacks" : "kernels",
                      arch->name);
}

const char *standing_complaint(Arena *arena, const Catalog *catalog, const LauncherDevice *device) {
  Arena scratch = {0};
  const LauncherResidency *residency = standing_of_kernels(&scratch, catalog, device);
  const bool is_served = arch_serving(device->compute_capability) != 0;
  const char *complaint = NULL;
  for (int i = 0; !complaint && i < catalog->config.operation_count; ++i) {
    const LauncherChoices choices =
        standing_choices(&scratch, catalog, i, device, residency + catalog->ranges[i].first);
    if (!is_served || launcher_missing_arch(&choices))
      complaint = arena_format(arena, "this GPU, %s, %s; %s", device->name,
                               describe_share(&scratch, catalog, i, &choices),
                               standing_advice(&scratch, device));
  }
  arena_free(&scratch);
  return complaint;
}
