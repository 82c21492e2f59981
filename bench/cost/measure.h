// Times many variants on many sizes, between other kernels, as cheaply as possible.
//
// All launches of one size go into one graph, and each spacer records when it starts. So a variant
// needs only a few launches, and no graph or wait of its own. Results are not checked.
#ifndef COST_MEASURE_H
#define COST_MEASURE_H

#include "cuda/runner.h"

// Writes the times of a config's kernels on its sizes. Operations take turns, so that the output
// is of use wherever the run stops.
bool measure_config(Runner *runner, const char *path, FILE *out);

#endif
