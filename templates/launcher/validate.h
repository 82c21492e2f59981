// Checks a call's arguments. Nothing here depends on a kernel or a device.
#ifndef LAUNCHER_VALIDATE_H
#define LAUNCHER_VALIDATE_H

#include "descriptor.h"

// Far beyond any memory, and small enough that no offset within it overflows.
#define LAUNCHER_MAX_SPAN_BYTES 0x1p56

static inline LauncherStatus launcher_validate_shape(const LauncherMatrix *x, long long batch,
                                                     LauncherOperand operand) {
  if (x->lines > 1 && x->ld < x->length)
    return (LauncherStatus)(LAUNCHER_ERROR_INVALID_LDA + operand);
  if (x->stride < 0)
    return (LauncherStatus)(LAUNCHER_ERROR_INVALID_STRIDE_A + operand);
  const double span = (double)(batch - 1) * (double)x->stride +
                      (double)(x->lines - 1) * (double)x->ld + (double)x->length;
  return span * x->element_bytes > LAUNCHER_MAX_SPAN_BYTES ? LAUNCHER_ERROR_TOO_LARGE : LAUNCHER_OK;
}

static inline LauncherStatus launcher_validate_matrix(const LauncherMatrix *x, long long batch,
                                                      LauncherOperand operand) {
  if (x->address == 0 || (x->address & (unsigned)(x->element_bytes - 1)) != 0)
    return (LauncherStatus)(LAUNCHER_ERROR_INVALID_A + operand);
  return launcher_validate_shape(x, batch, operand);
}

// Whether the sizes, and the strides of A, B and D, are valid, whatever the pointers are.
static inline bool launcher_has_valid_shape(const LauncherJob *job) {
  const Problem *p = &job->problem;
  bool valid = (p->m | p->n | p->k | p->batch) >= 0;
  for (LauncherOperand i = LAUNCHER_A; valid && i <= LAUNCHER_D; ++i)
    if (i == LAUNCHER_D || (i != LAUNCHER_C && p->k > 0))
      valid = launcher_validate_shape(&job->matrices[i], p->batch, i) == LAUNCHER_OK;
  return valid;
}

// An operand's bytes as nested repeats: level 0 is its batches, 1 a batch's lines, and 2 a line.
typedef struct {
  long long count[2], step[2], span[3];
} LauncherFootprint;

static inline LauncherFootprint launcher_footprint(const LauncherMatrix *x, long long batch) {
  LauncherFootprint f = {
      {x->stride ? batch : 1, x->lines},
      {x->stride ? x->stride * x->element_bytes : 1, x->ld ? x->ld * x->element_bytes : 1},
      {0, 0, x->length * x->element_bytes}};
  for (int level = 1; level >= 0; --level)
    f.span[level] = (f.count[level] - 1) * f.step[level] + f.span[level + 1];
  return f;
}

// Whether one of x's parts at this level shares a byte with one of y's that starts `offset` later.
// With equal steps only the difference of two indices matters, so blocks of one allocation take a
// few tries. Other layouts may use up the budget, and then get the benefit of the doubt.
static inline bool launcher_meets(const LauncherFootprint *x, const LauncherFootprint *y, int level,
                                  long long offset, int *budget) {
  if (offset >= x->span[level] || offset <= -y->span[level])
    return false;
  if (level == 2)
    return true;
  const long long step = y->step[level];
  const bool alike = x->step[level] == step;
  for (long long i = 0; i < (alike ? 1 : x->count[level]) && --*budget > 0;
       ++i, offset -= x->step[level]) {
    const long long first = alike ? 1 - x->count[level] : 0,
                    nearest = (-y->span[level + 1] - offset) / step;
    for (long long j = nearest > first ? nearest : first;
         j < y->count[level] && offset + j * step < x->span[level + 1] && --*budget > 0; ++j)
      if (launcher_meets(x, y, level + 1, offset + j * step, budget))
        return true;
  }
  return false;
}

static inline bool launcher_overlaps(const LauncherMatrix *x, const LauncherMatrix *y,
                                     long long batch) {
  const LauncherFootprint first = launcher_footprint(x, batch),
                          second = launcher_footprint(y, batch);
  int budget = 10000;
  return launcher_meets(&first, &second, 0, (long long)(y->address - x->address), &budget);
}

// Batches may interleave, as attention heads do in each row. Two overlap if some number of strides
// comes within a line's length of some number of leading dimensions. Euclid's algorithm visits
// every closest approach, in order of growing distance in batches and in lines.
static inline bool launcher_batches_overlap(const LauncherMatrix *d, long long batch) {
  struct {
    long long gap, batches, lines;
  } before = {d->ld, 0, 1}, now = {d->stride, 1, 0}, next;
  for (; now.batches < batch && now.lines < d->lines; before = now, now = next) {
    if (now.gap < d->length)
      return true;
    const long long times = before.gap / now.gap;
    next.gap = before.gap - times * now.gap;
    next.batches = before.batches + times * now.batches;
    next.lines = before.lines + times * now.lines;
  }
  return false;
}

static inline LauncherStatus launcher_validate(const LauncherOperation *operation,
                                               const Problem *p) {
  const long long sizes[] = {p->m, p->n, p->k, p->batch};
  for (int i = 0; i < 4; ++i)
    if (sizes[i] < 0)
      return (LauncherStatus)(LAUNCHER_ERROR_INVALID_M + i);
  if ((uintptr_t)p->workspace % LAUNCHER_WORKSPACE_ALIGN_BYTES != 0)
    return LAUNCHER_ERROR_INVALID_WORKSPACE;
  if (launcher_is_empty(p))
    return LAUNCHER_OK;

  const bool used[] = {p->k > 0, p->k > 0, p->beta != 0, true};
  LauncherMatrix x[4];
  for (LauncherOperand i = LAUNCHER_A; i <= LAUNCHER_D; ++i) {
    x[i] = launcher_matrix(operation, p, i);
    const LauncherStatus status =
        used[i] ? launcher_validate_matrix(&x[i], p->batch, i) : LAUNCHER_OK;
    if (status != LAUNCHER_OK)
      return status;
  }

  const LauncherMatrix *c = &x[LAUNCHER_C], *d = &x[LAUNCHER_D];
  if (launcher_batches_overlap(d, p->batch))
    return LAUNCHER_ERROR_INVALID_STRIDE_D;
  const bool in_place = c->address == d->address && c->ld == d->ld && c->stride == d->stride;
  for (LauncherOperand i = LAUNCHER_A; i <= (in_place ? LAUNCHER_B : LAUNCHER_C); ++i)
    if (used[i] && launcher_overlaps(&x[i], d, p->batch))
      return LAUNCHER_ERROR_OVERLAP;

  const long long bytes = (double)p->workspace_bytes < LAUNCHER_MAX_SPAN_BYTES
                              ? (long long)p->workspace_bytes
                              : (long long)LAUNCHER_MAX_SPAN_BYTES;
  const LauncherMatrix workspace = {(uintptr_t)p->workspace, bytes, 1, 0, 0, 1};
  for (LauncherOperand i = LAUNCHER_A; i <= LAUNCHER_D && p->workspace && bytes > 0; ++i)
    if (used[i] && launcher_overlaps(&workspace, &x[i], p->batch))
      return LAUNCHER_ERROR_INVALID_WORKSPACE;
  return LAUNCHER_OK;
}

#endif
