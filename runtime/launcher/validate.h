// Checks a call's arguments. Nothing here depends on a kernel or a device.
#ifndef LAUNCHER_VALIDATE_H
#define LAUNCHER_VALIDATE_H

#include "descriptor.h"

// Far beyond any memory, and small enough that no offset within it overflows.
#define LAUNCHER_MAX_SPAN_BYTES 0x1p56

typedef enum { LAUNCHER_POINTER, LAUNCHER_LD, LAUNCHER_STRIDE } LauncherField;

// The status that names one of an operand's fields.
static inline LauncherStatus launcher_blame(const LauncherOperation *operation,
                                            LauncherOperand operand, LauncherField field) {
  const int firsts[] = {LAUNCHER_ERROR_INVALID_A, LAUNCHER_ERROR_INVALID_LDA,
                        LAUNCHER_ERROR_INVALID_STRIDE_A};
  return (LauncherStatus)(operand < LAUNCHER_FIRST_EXTRA
                              ? firsts[field] + (int)operand
                              : operation->extras[operand - LAUNCHER_FIRST_EXTRA].first_status +
                                    (int)field);
}

static inline LauncherStatus launcher_validate_shape(const LauncherOperation *operation,
                                                     const LauncherMatrix *x, long long batch,
                                                     LauncherOperand operand) {
  if (x->lines > 1 && x->ld < x->length)
    return launcher_blame(operation, operand, LAUNCHER_LD);
  if (x->stride < 0)
    return launcher_blame(operation, operand, LAUNCHER_STRIDE);
  const double span = (double)(batch - 1) * (double)x->stride +
                      (double)(x->lines - 1) * (double)x->ld + (double)x->length;
  return span * x->element_bytes > LAUNCHER_MAX_SPAN_BYTES ? LAUNCHER_ERROR_TOO_LARGE : LAUNCHER_OK;
}

static inline bool launcher_is_pointer(uintptr_t address, int element_bytes) {
  return address != 0 && (address & (unsigned)(element_bytes - 1)) == 0;
}

static inline LauncherStatus launcher_validate_matrix(const LauncherOperation *operation,
                                                      const LauncherMatrix *x, long long batch,
                                                      LauncherOperand operand) {
  if (!launcher_is_pointer(x->address, x->element_bytes))
    return launcher_blame(operation, operand, LAUNCHER_POINTER);
  if (x->has_twin && !launcher_is_pointer(x->twin_address, x->element_bytes))
    return LAUNCHER_ERROR_INVALID_B2;
  return launcher_validate_shape(operation, x, batch, operand);
}

// Whether the sizes, and the strides of A, B and D, are valid, whatever the pointers are.
static inline bool launcher_has_valid_shape(const LauncherJob *job) {
  const Problem *p = &job->problem;
  bool valid = (p->m | p->n | p->k | p->batch) >= 0;
  for (LauncherOperand i = LAUNCHER_A; valid && i <= LAUNCHER_D; ++i)
    if (i == LAUNCHER_D || (i != LAUNCHER_C && p->k > 0))
      valid =
          launcher_validate_shape(job->operation, &job->matrices[i], p->batch, i) == LAUNCHER_OK;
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

// Only the first may have a twin.
static inline bool launcher_overlaps(const LauncherMatrix *x, const LauncherMatrix *y,
                                     long long batch) {
  const LauncherFootprint first = launcher_footprint(x, batch),
                          second = launcher_footprint(y, batch);
  int budget = 10000;
  return launcher_meets(&first, &second, 0, (long long)(y->address - x->address), &budget) ||
         (x->has_twin &&
          launcher_meets(&first, &second, 0, (long long)(y->address - x->twin_address), &budget));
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

// The epilogue reads each element of its inputs before it writes that of any output.
static inline bool launcher_is_in_place(const LauncherMatrix *input, const LauncherMatrix *output) {
  return input->address == output->address && input->length == output->length &&
         input->lines == output->lines && input->ld == output->ld &&
         input->stride == output->stride && input->element_bytes == output->element_bytes;
}

// Whether the operand has a value of its own for each element of D, which no other reads.
static inline bool launcher_is_read_once(const LauncherOperation *operation,
                                         LauncherOperand operand) {
  if (operand < LAUNCHER_FIRST_EXTRA)
    return operand == LAUNCHER_C;
  const LauncherExtra *extra = &operation->extras[operand - LAUNCHER_FIRST_EXTRA];
  return extra->has_rows && extra->has_columns && !extra->written;
}

// `x` has all `count` operands.
static inline LauncherStatus launcher_validate_output(const LauncherOperation *operation,
                                                      const Problem *p, const LauncherMatrix *x,
                                                      LauncherOperand count,
                                                      LauncherOperand output) {
  if (launcher_batches_overlap(&x[output], p->batch))
    return launcher_blame(operation, output, LAUNCHER_STRIDE);
  for (LauncherOperand i = LAUNCHER_A; i < count; ++i)
    if (i != output && launcher_is_used(operation, p, i) &&
        !(launcher_is_read_once(operation, i) && launcher_is_in_place(&x[i], &x[output])) &&
        launcher_overlaps(&x[i], &x[output], p->batch))
      return LAUNCHER_ERROR_OVERLAP;
  return LAUNCHER_OK;
}

static inline LauncherStatus launcher_validate(const LauncherJob *job) {
  const LauncherOperation *operation = job->operation;
  const Problem *p = &job->problem;
  const long long sizes[] = {p->m, p->n, p->k, p->batch};
  for (int i = 0; i < 4; ++i)
    if (sizes[i] < 0)
      return (LauncherStatus)(LAUNCHER_ERROR_INVALID_M + i);
  if ((uintptr_t)p->workspace % LAUNCHER_WORKSPACE_ALIGN_BYTES != 0)
    return LAUNCHER_ERROR_INVALID_WORKSPACE;
  if (launcher_is_empty(p))
    return LAUNCHER_OK;

  const LauncherOperand count = (LauncherOperand)(LAUNCHER_FIRST_EXTRA + operation->extra_count);
  LauncherMatrix x[LAUNCHER_MAX_OPERANDS];
  LauncherStatus status = LAUNCHER_OK;
  for (LauncherOperand i = LAUNCHER_A; i < count && status == LAUNCHER_OK; ++i) {
    x[i] = i < LAUNCHER_FIRST_EXTRA ? job->matrices[i] : launcher_matrix(operation, p, i);
    if (launcher_is_used(operation, p, i))
      status = launcher_validate_matrix(operation, &x[i], p->batch, i);
  }
  for (LauncherOperand i = LAUNCHER_D; i < count && status == LAUNCHER_OK; ++i)
    if (launcher_is_written(operation, i))
      status = launcher_validate_output(operation, p, x, count, i);
  if (status != LAUNCHER_OK)
    return status;

  const long long bytes = (double)p->workspace_bytes < LAUNCHER_MAX_SPAN_BYTES
                              ? (long long)p->workspace_bytes
                              : (long long)LAUNCHER_MAX_SPAN_BYTES;
  const LauncherMatrix workspace = {
      .address = (uintptr_t)p->workspace, .length = bytes, .lines = 1, .element_bytes = 1};
  for (LauncherOperand i = LAUNCHER_A; i < count && p->workspace && bytes > 0; ++i)
    if (launcher_is_used(operation, p, i) && launcher_overlaps(&x[i], &workspace, p->batch))
      return LAUNCHER_ERROR_INVALID_WORKSPACE;
  return LAUNCHER_OK;
}

#endif
