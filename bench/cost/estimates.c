// In this file alone, the launcher's weights are a variable.
#define LAUNCHER_COSTS_QUALIFIER

#include "estimates.h"

#include <string.h>

#include "base/text.h"
#include "bench/timing.h"
#include "launcher/validate.h"
#include "plan/defaults.h"
#include "plan/standing.h"

// What the spacer adds to every time.
static const double kSpacerMicroseconds = 1;

CostWeights estimates_get_weights(void) {
  CostWeights weights;
  memcpy(&weights, &launcher_costs, sizeof weights);
  return weights;
}

void estimates_set_weights(const CostWeights *weights) {
  memcpy(&launcher_costs, weights, sizeof *weights);
}

// Marks each kernel as spare, unless it is one of the operation's defaults on this card. Where
// none is, all count as defaults.
static void mark_defaults(Arena *arena, const Timings *timings, int index,
                          LauncherResidency *residency) {
  const Catalog *catalog = &timings->catalog;
  const Operation *op = &catalog->config.operations[index];
  const KernelRange *range = &catalog->ranges[index];
  const Choices archs = choices_of_archs(arena, arch_serving(timings->device.compute_capability));
  Defaults defaults = {0};
  if (archs.count > 0)
    defaults_choose(op, archs.values[0], &defaults);
  bool *is_default = ARENA_ARRAY(arena, bool, range->count);
  bool has_default = false;
  for (int i = 0; i < defaults.count; ++i) {
    Plan plan;
    Refusal refusal;
    if (!plan_kernel(op, &defaults.requests[i], &plan, &refusal))
      continue;
    const char *name = kernel_make(arena, catalog->config.name, &plan).name;
    for (int j = 0; j < range->count; ++j)
      if (strcmp(name, catalog->kernels[range->first + j].name) == 0)
        is_default[j] = has_default = true;
  }
  for (int i = 0; i < range->count; ++i)
    residency[i].spare = has_default && !is_default[i];
}

static TimedOperation describe_operation(Arena *arena, const Timings *timings, int index) {
  const Operation *op = &timings->catalog.config.operations[index];
  const KernelRange *range = &timings->catalog.ranges[index];
  LauncherResidency *residency = timings->residency + range->first;
  const LauncherChoices choices =
      standing_choices(arena, &timings->catalog, index, &timings->device, residency);
  mark_defaults(arena, timings, index, residency);
  return (TimedOperation){.choices = choices,
                          .operation = plan_launcher_operation(op),
                          .name = op->name,
                          .cycles_per_microsecond = timings->cycles_per_microsecond};
}

// False if the launcher does not offer exactly this variant.
static bool weigh(const Sample *sample, const VariantTime *time, double *cycles) {
  LauncherChoice choice;
  if (launcher_weigh(&sample->operation->choices, &sample->job, time->kernel, time->variant,
                     &choice) != LAUNCHER_OK)
    return false;
  *cycles = choice.cycles;
  return memcmp(&choice.partition.variant, &time->variant, sizeof time->variant) == 0;
}

void samples_add(Arena *arena, const Timings *timings, Samples *samples) {
  enum { kHeldOutOneIn = 5 };
  const Catalog *catalog = &timings->catalog;
  TimedOperation *operations = ARENA_ARRAY(arena, TimedOperation, catalog->config.operation_count);
  for (int i = 0; i < catalog->config.operation_count; ++i)
    operations[i] = describe_operation(arena, timings, i);

  for (const SizeTimes *size = timings->sizes; size < timings->sizes + timings->size_count;
       ++size) {
    const Operation *op = catalog->kernels[size->times[0].kernel].plan.operation;
    const ptrdiff_t index = op - catalog->config.operations;
    const Problem problem = trial_problem(op, &(Trial){.size = size->size, .alpha = 1});
    const LauncherJob job = launcher_job(&operations[index].operation, &problem);
    if (launcher_is_empty(&problem) || launcher_validate(&job) != LAUNCHER_OK)
      continue;
    Sample sample = {.operation = &operations[index],
                     .size = size->size,
                     .job = launcher_with_workspace(job, kTimedWorkspaceBytes),
                     .held_out = text_hash(size->size.text) % kHeldOutOneIn == 0};
    for (int i = 0; i < size->count; ++i) {
      VariantTime time = size->times[i];
      time.kernel -= catalog->ranges[index].first;
      if (weigh(&sample, &time, &(double){0}))
        *ARENA_PUSH(arena, sample.times, sample.count) = time;
    }
    if (sample.count > 0)
      *ARENA_PUSH(arena, samples->items, samples->count) = sample;
  }
}

double estimate_microseconds(const Sample *sample, int time) {
  double cycles = 0;
  weigh(sample, &sample->times[time], &cycles);
  return kSpacerMicroseconds + cycles / sample->operation->cycles_per_microsecond;
}

int estimate_selection(const Sample *sample) {
  LauncherChoice choice;
  if (launcher_select(&sample->operation->choices, &sample->job, &choice) != LAUNCHER_OK)
    return -1;
  for (int i = 0; i < sample->count; ++i) {
    const VariantTime *time = &sample->times[i];
    if (time->kernel == choice.kernel &&
        memcmp(&choice.partition.variant, &time->variant, sizeof time->variant) == 0)
      return i;
  }
  return -1;
}
