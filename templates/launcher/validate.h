// Checks a call's arguments. Nothing here depends on a kernel or a device.
#ifndef LAUNCHER_VALIDATE_H
#define LAUNCHER_VALIDATE_H

#include "descriptor.h"

// Far beyond any memory, and small enough that no offset within it overflows.
#define LAUNCHER_MAX_SPAN_BYTES 0x1p56

static inline LauncherStatus launcher_validate_matrix(const LauncherMatrix *x, long long batch,
                                                      LauncherOperand operand) {
  if (x->address == 0 || x->address % (unsigned)x->element_bytes != 0)
    return (LauncherStatus)(LAUNCHER_ERROR_INVALID_A + operand);
  if (x->lines > 1 && x->ld < x->length)
    return (LauncherStatus)(LAUNCHER_ERROR_INVALID_LDA + operand);
  if (x->stride < 0)
    return (LauncherStatus)(LAUNCHER_ERROR_INVALID_STRIDE_A + operand);
  const double span = (double)(batch - 1) * (double)x->stride +
                      (double)(x->lines - 1) * (double)x->ld + (double)x->length;
  return span * x->element_bytes > LAUNCHER_MAX_SPAN_BYTES ? LAUNCHER_ERROR_TOO_LARGE : LAUNCHER_OK;
}

// Whether the first line of the later matrix shares a byte with the earlier one. With equal leading
// dimensions that is the whole test, and it never condemns disjoint blocks of one allocation.
static inline bool launcher_overlaps(const LauncherMatrix *x, const LauncherMatrix *y) {
  const LauncherMatrix *low = x->address <= y->address ? x : y, *high = low == x ? y : x;
  const uint64_t gap = high->address - low->address;
  const uint64_t line_bytes = (uint64_t)(low->length * low->element_bytes);
  const uint64_t ld_bytes = (uint64_t)(low->ld * low->element_bytes);
  if (gap >= (uint64_t)(low->lines - 1) * ld_bytes + line_bytes)
    return false;
  return low->lines == 1 || gap % ld_bytes < line_bytes ||
         gap % ld_bytes + (uint64_t)(high->length * high->element_bytes) > ld_bytes;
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
    if (used[i] && launcher_overlaps(&x[i], d))
      return LAUNCHER_ERROR_OVERLAP;
  return LAUNCHER_OK;
}

#endif
