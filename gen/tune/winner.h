// Turns a measurement's times into an entry of a tuned table.
#ifndef TUNE_WINNER_H
#define TUNE_WINNER_H

#include "tune/measure.h"

// The fastest, unless a kernel that `kept` already has comes near enough not to add another.
int winner_choose(const Shortlist *list, const CandidateTime *times, const Catalog *kept);

// Names only what the kernel leaves to a call.
TunedSize winner_entry(const Plan *plan, LauncherVariant variant, const char *card, Size size);

#endif
