// The launcher's own estimate and selection on measured sizes, with weights that can change.
#ifndef COST_ESTIMATES_H
#define COST_ESTIMATES_H

#include "timings.h"

// The members of launcher_costs, which are all doubles.
enum { kWeightCount = sizeof launcher_costs / sizeof(double) };

typedef struct {
  double of[kWeightCount];
} CostWeights;

typedef struct {
  LauncherChoices choices; // the kernels that were timed; all but the default ones are spare
  LauncherOperation operation;
  const char *name;
  double cycles_per_microsecond;
} TimedOperation;

// One size of one operation.
typedef struct {
  const TimedOperation *operation;
  Size size;
  LauncherJob job;
  VariantTime *times; // here, kernels count within the operation
  int count;
  bool held_out; // from the fit
} Sample;

typedef struct {
  Sample *items;
  int count;
} Samples;

// Leaves out the variants that the launcher does not offer.
void samples_add(Arena *arena, const Timings *timings, Samples *samples);

static inline bool sample_is_default(const Sample *sample, int time) {
  return !sample->operation->choices.residency[sample->times[time].kernel].spare;
}

// At first the weights are those of cost_weights.h.
CostWeights estimates_get_weights(void);
void estimates_set_weights(const CostWeights *weights);

// The estimate of one of a sample's times.
double estimate_microseconds(const Sample *sample, int time);
// The time of what a call would select from the default kernels, with no tuned entries. -1 if that
// variant was not timed.
int estimate_selection(const Sample *sample);

#endif
