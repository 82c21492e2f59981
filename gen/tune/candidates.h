// What is worth timing for one size: the search space, pruned by the cost model.
#ifndef TUNE_CANDIDATES_H
#define TUNE_CANDIDATES_H

#include "plan/catalog.h"

typedef struct {
  int kernel; // in a shortlist, within its catalog
  LauncherVariant variant;
  double cycles; // estimated by the cost model
} Candidate;

typedef struct {
  Candidate *items;
  int count;
} Candidates;

// Every variant that a call weighs of one of the kernels, with the cheapest first.
Candidates candidates_of_kernel(Arena *arena, const LauncherChoices *choices,
                                const LauncherJob *job, int kernel);
void candidates_sort(Candidates candidates);

typedef struct {
  Catalog catalog;       // of one operation, with only the kernels to try
  Candidate *candidates; // what a call would select untuned, and then by estimated cycles
  int count;
} Shortlist;

// The plans that an operation could use on a device: first its own kernels, and then a grid of
// tiles and options.
typedef struct {
  const Catalog *catalog;
  int operation;
  const LauncherDevice *device;
  Plan *plans;
  int count;
} SearchSpace;

// The grid is for the device's own architecture. The space is empty if the device can run none of
// the operation's kernels.
SearchSpace search_space(Arena *arena, const Catalog *catalog, int operation,
                         const LauncherDevice *device);

// It has at most `most_kernels` kernels, each in several variants, and none if no kernel serves the
// size.
Shortlist shortlist_make(Arena *arena, const SearchSpace *space, Size size, int most_kernels);

#endif
