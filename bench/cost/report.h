// How well the current weights select.
#ifndef COST_REPORT_H
#define COST_REPORT_H

#include "estimates.h"

// A table with a row for each operation's held-out sizes, one for all of them, and one for the
// sizes that are fitted.
void report_write(Arena *arena, Samples samples, FILE *out);

// What the selections lose against the fastest defaults: the mean logarithm of their times' ratio.
double report_mean_loss(Samples samples);

#endif
