// Turns a contest's standings into an entry of a tuned table.
#ifndef TUNE_WINNER_H
#define TUNE_WINNER_H

#include "tune/contest.h"

// The fastest, unless a kernel that `kept` already has comes near enough not to add another.
int winner_choose(const Shortlist *list, const Standing *standings, const Catalog *kept);

// Names only what the kernel leaves to a call.
TunedSize winner_entry(const Plan *plan, LauncherVariant variant, const char *card, Size size);

#endif
