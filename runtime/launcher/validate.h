// Checks a call's arguments. Nothing here depends on a kernel or a device.
#ifndef LAUNCHER_VALIDATE_H
#define LAUNCHER_VALIDATE_H

#include "descriptor.h"
#include "overlap.h"

// Far beyond any memory, and small enough that no offset within it overflows, even in bits.
#define LAUNCHER_MAX_SPAN_BYTES 0x1p56

static inline LauncherStatus launcher_validate_sizes(const Problem *p) {
  return p->m < 0       ? LAUNCHER_ERROR_INVALID_M
         : p->n < 0     ? LAUNCHER_ERROR_INVALID_N
         : p->k < 0     ? LAUNCHER_ERROR_INVALID_K
         : p->batch < 0 ? LAUNCHER_ERROR_INVALID_BATCH
                        : LAUNCHER_OK;
}

// The same for a call, which may have counts that go with its routing.
static inline LauncherStatus launcher_validate_counts(const LauncherJob *job) {
  const LauncherRouting routing = job->operation->routing;
  const Problem *p = &job->problem;
  return launcher_is_grouped(routing) && p->batch < 0 ? LAUNCHER_ERROR_ROUTING_GROUPS
         : routing.gathers && p->a_row_count < 0      ? LAUNCHER_ERROR_ROUTING_A_ROW_COUNT
         : routing.scatters && p->d_row_count < 0     ? LAUNCHER_ERROR_ROUTING_D_ROW_COUNT
                                                      : launcher_validate_sizes(p);
}

// For sizes that are not negative.
static inline LauncherStatus launcher_validate_packed_sizes(const LauncherPacking *packing,
                                                            long long n, long long k) {
  return packing->code_bits == 0        ? LAUNCHER_OK
         : !launcher_can_pack(n, k)     ? LAUNCHER_ERROR_TOO_LARGE
         : n % packing->n_multiple != 0 ? LAUNCHER_ERROR_WEIGHTS_N
         : k % packing->k_multiple != 0 ? LAUNCHER_ERROR_WEIGHTS_K
                                        : LAUNCHER_OK;
}

static inline LauncherStatus launcher_validate_strides(const LauncherJob *job, int index) {
  const LauncherFaults *faults = &job->operation->tensors[index].faults;
  const LauncherMatrix *x = &job->matrices[index];
  if (x->lines > 1 && x->ld < x->length)
    return (LauncherStatus)faults->ld;
  if (x->stride < 0)
    return (LauncherStatus)faults->stride;
  const double batch_span = (double)(x->lines - 1) * (double)x->ld + (double)x->length;
  if (job->operation->tensors[index].role == LAUNCHER_ROLE_SCALE && batch_span > INT32_MAX)
    return LAUNCHER_ERROR_TOO_LARGE; // kernels find a scale with 32-bit arithmetic
  const double span = (double)(job->problem.batch - 1) * (double)x->stride + batch_span;
  return span * launcher_element_bytes(x) > LAUNCHER_MAX_SPAN_BYTES ? LAUNCHER_ERROR_TOO_LARGE
                                                                    : LAUNCHER_OK;
}

// Whether all that selection looks at is valid: the sizes, and the strides of the operands and D.
static inline bool launcher_has_valid_shape(const LauncherJob *job) {
  const Problem *p = &job->problem;
  bool valid =
      launcher_validate_counts(job) == LAUNCHER_OK &&
      launcher_validate_packed_sizes(&job->operation->packing, p->n, p->k) == LAUNCHER_OK &&
      (job->operation->tensors[LAUNCHER_D].use == LAUNCHER_USE_NEVER ||
       launcher_validate_strides(job, LAUNCHER_D) == LAUNCHER_OK);
  for (int i = 0; valid && p->k > 0 && i < job->operand_count; ++i)
    valid = launcher_validate_strides(job, job->operands[i]) == LAUNCHER_OK;
  return valid;
}

static inline bool launcher_has_valid_pointer(const LauncherMatrix *x) {
  return x->address != 0 && (x->address & (uintptr_t)(launcher_bytes(x, 1) - 1)) == 0;
}

// Whether the call touches this tensor, and it owns its strides. The checks of such a tensor cover
// those that have its strides.
static inline bool launcher_is_checked(const LauncherJob *job, int index) {
  return job->matrices[index].matrix_count > 0 &&
         launcher_is_used(&job->operation->tensors[index], &job->problem);
}

static inline LauncherStatus launcher_validate_tensor(const LauncherJob *job, int index) {
  for (int i = index; i != LAUNCHER_NO_TENSOR; i = job->matrices[i].next)
    if (!launcher_has_valid_pointer(&job->matrices[i]))
      return (LauncherStatus)job->operation->tensors[i].faults.pointer;
  return launcher_validate_strides(job, index);
}

// An output may lie exactly over an input that has one element for each of D's, because the
// epilogue reads an element of every input before it writes that element of any output.
static inline bool launcher_is_in_place(const LauncherJob *job, int input, int output) {
  const LauncherTensor *tensor = &job->operation->tensors[input];
  const LauncherMatrix *x = &job->matrices[input];
  const LauncherMatrix *y = &job->matrices[output];
  return x->address == y->address && tensor->role == LAUNCHER_ROLE_INPUT &&
         !job->operation->tensors[output].indexed && launcher_is_like_d(tensor) &&
         x->length == y->length && x->lines == y->lines && x->ld == y->ld &&
         x->stride == y->stride && x->element_bits == y->element_bits;
}

static inline LauncherStatus launcher_validate_output(const LauncherJob *job, int output) {
  const LauncherOperation *operation = job->operation;
  const Problem *p = &job->problem;
  if (!operation->tensors[output].unbatched &&
      launcher_batches_overlap(&job->matrices[output], p->batch))
    return (LauncherStatus)operation->tensors[output].faults.stride;
  for (int i = 0; i < operation->tensor_count; ++i)
    if (i != output && launcher_is_checked(job, i) && !launcher_is_in_place(job, i, output) &&
        launcher_overlaps(job->matrices, i, &job->matrices[output], p->batch))
      return LAUNCHER_ERROR_OVERLAP;
  return LAUNCHER_OK;
}

static inline bool launcher_workspace_overlaps(const LauncherJob *job) {
  const Problem *p = &job->problem;
  const unsigned long long bytes = launcher_given_workspace_bytes(p);
  const LauncherMatrix workspace = {.address = (uintptr_t)p->workspace,
                                    .length = (double)bytes < LAUNCHER_MAX_SPAN_BYTES
                                                  ? (long long)bytes
                                                  : (long long)LAUNCHER_MAX_SPAN_BYTES,
                                    .lines = 1,
                                    .element_bits = LAUNCHER_BYTE_BITS};
  for (int i = 0; bytes > 0 && i < job->operation->tensor_count; ++i)
    if (launcher_is_checked(job, i) && launcher_overlaps(job->matrices, i, &workspace, p->batch))
      return true;
  return false;
}

// Where there are several faults, the order of these checks decides the status.
static inline LauncherStatus launcher_validate(const LauncherJob *job) {
  const LauncherOperation *operation = job->operation;
  const Problem *p = &job->problem;
  LauncherStatus status = launcher_validate_counts(job);
  if (status != LAUNCHER_OK)
    return status;
  if ((uintptr_t)p->workspace % LAUNCHER_WORKSPACE_ALIGN_BYTES != 0)
    return LAUNCHER_ERROR_INVALID_WORKSPACE;
  if (launcher_is_idle(operation, p))
    return LAUNCHER_OK;

  status = launcher_validate_packed_sizes(&operation->packing, p->n, p->k);
  for (int i = 0; i < operation->tensor_count && status == LAUNCHER_OK; ++i)
    if (launcher_is_checked(job, i))
      status = launcher_validate_tensor(job, i);
  for (int i = 0; i < operation->tensor_count && status == LAUNCHER_OK; ++i)
    if (operation->tensors[i].role == LAUNCHER_ROLE_OUTPUT && launcher_is_checked(job, i))
      status = launcher_validate_output(job, i);
  if (status != LAUNCHER_OK)
    return status;
  return launcher_workspace_overlaps(job) ? LAUNCHER_ERROR_INVALID_WORKSPACE : LAUNCHER_OK;
}

#endif
