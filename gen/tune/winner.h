// Turns the candidates' times into an entry of a tuned table.
#ifndef TUNE_WINNER_H
#define TUNE_WINNER_H

#include "tune/measure.h"

// The index of the fastest candidate. A kernel that is already in `kept` wins a near tie, so that
// the catalog does not grow for nothing.
int winner_choose(const Shortlist *list, const CandidateTime *times, const Catalog *kept);

// The entry has a cluster or a number of splits only if the kernel lets a call choose it.
TunedSize winner_entry(const Plan *plan, LauncherVariant variant, const char *card, Size size);

#endif
