#include "report.h"

#include <math.h>
#include <string.h>

// Sums over some sizes. Times are compared by the logarithm of their ratio.
typedef struct {
  const char *name;
  int sizes;
  int untimed; // sizes whose selection was not timed; the cheapest variant that was stands in
  double lost, most_lost; // by the selection, against the fastest default
  double lost_to_others;  // by the fastest default, against the fastest of all kernels
  double error;           // of the selection's estimate
} Tally;

static void add_sample(const Sample *sample, Tally *tally) {
  double fastest = INFINITY, fastest_default = INFINITY;
  int cheapest = -1;
  for (int i = 0; i < sample->count; ++i) {
    fastest = fmin(fastest, sample->times[i].microseconds);
    if (!sample_is_default(sample, i))
      continue;
    fastest_default = fmin(fastest_default, sample->times[i].microseconds);
    if (cheapest < 0 || estimate_microseconds(sample, i) < estimate_microseconds(sample, cheapest))
      cheapest = i;
  }
  if (cheapest < 0)
    return;
  const int selection = estimate_selection(sample);
  const int taken = selection < 0 ? cheapest : selection;
  const double microseconds = sample->times[taken].microseconds;
  ++tally->sizes;
  tally->untimed += selection < 0;
  tally->lost += log(microseconds / fastest_default);
  tally->most_lost = fmax(tally->most_lost, log(microseconds / fastest_default));
  tally->lost_to_others += log(fastest_default / fastest);
  tally->error += fabs(log(estimate_microseconds(sample, taken) / microseconds));
}

double report_mean_loss(Samples samples) {
  Tally all = {0};
  for (const Sample *sample = samples.items; sample < samples.items + samples.count; ++sample)
    add_sample(sample, &all);
  return all.lost / all.sizes;
}

static double percent(double logarithm) { return 100 * expm1(logarithm); }

static void write_row(const Tally *tally, FILE *out) {
  if (tally->sizes > 0)
    fprintf(out, "%-16s %6d %8d %7.2f %8.1f %12.2f %8.1f\n", tally->name, tally->sizes,
            tally->untimed, percent(tally->lost / tally->sizes), percent(tally->most_lost),
            percent(tally->lost_to_others / tally->sizes), percent(tally->error / tally->sizes));
}

void report_write(Arena *arena, Samples samples, FILE *out) {
  Tally held_out = {.name = "held-out"}, fitted = {.name = "fitted"};
  Tally *operations = ARENA_ARRAY(arena, Tally, samples.count + 1);
  for (const Sample *sample = samples.items; sample < samples.items + samples.count; ++sample) {
    add_sample(sample, sample->held_out ? &held_out : &fitted);
    if (!sample->held_out)
      continue;
    Tally *tally = operations;
    while (tally->name && strcmp(tally->name, sample->operation->name) != 0)
      ++tally;
    tally->name = sample->operation->name;
    add_sample(sample, tally);
  }
  fprintf(out, "%-16s %6s %8s %7s %8s %12s %8s\n", "", "sizes", "untimed", "lost %", "worst %",
          "to others %", "error %");
  for (const Tally *tally = operations; tally->name; ++tally)
    write_row(tally, out);
  write_row(&held_out, out);
  write_row(&fitted, out);
}
