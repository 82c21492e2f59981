// Whether tensors share memory. Their lines and batches may interleave without doing so.
#ifndef LAUNCHER_OVERLAP_H
#define LAUNCHER_OVERLAP_H

#include "job.h"

// A tensor's memory has three levels: all of it is made of batches, and a batch of lines.
enum { LAUNCHER_LEVEL_ALL, LAUNCHER_LEVEL_BATCH, LAUNCHER_LEVEL_LINE, LAUNCHER_LEVELS };

// The pairs of parts that are compared before two tensors are taken not to overlap.
enum { LAUNCHER_OVERLAP_BUDGET = 10000 };

// A part at one level covers `span_bytes`, and consists of `count` parts of the next level that lie
// `pitch_bytes` apart.
typedef struct {
  long long count[LAUNCHER_LEVEL_LINE], pitch_bytes[LAUNCHER_LEVEL_LINE];
  long long span_bytes[LAUNCHER_LEVELS];
} LauncherFootprint;

static inline LauncherFootprint launcher_footprint(const LauncherMatrix *x, long long batch) {
  // A single part has a pitch of 1, so that one can divide by it.
  LauncherFootprint f = {
      .count =
          {[LAUNCHER_LEVEL_ALL] = launcher_batches(x, batch), [LAUNCHER_LEVEL_BATCH] = x->lines},
      .pitch_bytes = {[LAUNCHER_LEVEL_ALL] = x->stride ? launcher_bytes(x, x->stride) : 1,
                      [LAUNCHER_LEVEL_BATCH] = x->ld ? launcher_bytes(x, x->ld) : 1},
      .span_bytes = {[LAUNCHER_LEVEL_LINE] = launcher_bytes(x, x->length)}};
  for (int level = LAUNCHER_LEVEL_BATCH; level >= LAUNCHER_LEVEL_ALL; --level)
    f.span_bytes[level] = (f.count[level] - 1) * f.pitch_bytes[level] + f.span_bytes[level + 1];
  return f;
}

// Whether a part of x at this level shares a byte with a part of y that starts `offset` bytes
// later.
//
// It compares each of x's smaller parts with those of y's that come near it. Where both have the
// same pitch, only the difference of the two indices matters, so x's first part stands for all, and
// two blocks of one allocation take a few comparisons. Other layouts may use up the budget.
static inline bool launcher_meets(const LauncherFootprint *x, const LauncherFootprint *y, int level,
                                  long long offset, int *budget) {
  if (offset >= x->span_bytes[level] || offset <= -y->span_bytes[level])
    return false;
  if (level == LAUNCHER_LEVEL_LINE)
    return true;
  const long long pitch = y->pitch_bytes[level];
  const bool same_pitch = x->pitch_bytes[level] == pitch;
  const long long x_parts = same_pitch ? 1 : x->count[level];
  const long long first = same_pitch ? 1 - x->count[level] : 0;
  for (long long i = 0; i < x_parts && --*budget > 0; ++i) {
    const long long nearest = (-y->span_bytes[level + 1] - offset) / pitch;
    for (long long j = launcher_max(nearest, first);
         j < y->count[level] && offset + j * pitch < x->span_bytes[level + 1] && --*budget > 0; ++j)
      if (launcher_meets(x, y, level + 1, offset + j * pitch, budget))
        return true;
    offset -= x->pitch_bytes[level];
  }
  return false;
}

// Whether `matrices[index]`, or a later tensor that has its strides, shares a byte with `y`.
static inline bool launcher_overlaps(const LauncherMatrix *matrices, int index,
                                     const LauncherMatrix *y, long long batch) {
  const LauncherFootprint first = launcher_footprint(&matrices[index], batch);
  const LauncherFootprint second = launcher_footprint(y, batch);
  int budget = LAUNCHER_OVERLAP_BUDGET;
  for (int i = index; i != LAUNCHER_NO_TENSOR; i = matrices[i].next) {
    const long long offset = (long long)(y->address - matrices[i].address);
    if (launcher_meets(&first, &second, LAUNCHER_LEVEL_ALL, offset, &budget))
      return true;
  }
  return false;
}

// Two lines of one tensor that are so many batches and lines apart start `gap` elements apart.
typedef struct {
  long long gap, batches, lines;
} LauncherApproach;

// Batches may interleave, as attention heads do in each row. Two overlap if some number of strides
// comes within a line's length of some number of leading dimensions. Euclid's algorithm visits
// every closest approach, in order of growing distance in batches and in lines.
static inline bool launcher_batches_overlap(const LauncherMatrix *x, long long batch) {
  LauncherApproach before = {.gap = x->ld, .lines = 1};
  LauncherApproach current = {.gap = x->stride, .batches = 1};
  while (current.batches < batch && current.lines < x->lines) {
    if (current.gap < x->length)
      return true;
    const long long times = before.gap / current.gap;
    const LauncherApproach next = {.gap = before.gap - times * current.gap,
                                   .batches = before.batches + times * current.batches,
                                   .lines = before.lines + times * current.lines};
    before = current;
    current = next;
  }
  return false;
}

#endif
