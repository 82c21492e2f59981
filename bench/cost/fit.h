// Finds the weights with which selections lose the least time.
#ifndef COST_FIT_H
#define COST_FIT_H

#include "estimates.h"

// Starts from the current weights, and leaves its result as the current ones. It uses the samples
// that are not held out. A weight that is 0, or that no estimate depends on, stays as it is.
void fit_weights(Samples samples);

#endif
