// A problem with the shapes of its tensors worked out, once for all the kernels that are asked
// about it. A job is made before the problem is validated, so making it must never overflow.
#ifndef LAUNCHER_JOB_H
#define LAUNCHER_JOB_H

#include "numbers.h"
#include "problem.h"

enum { LAUNCHER_NO_TENSOR = -1 };

// One tensor in memory: `lines` rows, or columns if it is column-major, of `length` elements each.
// A vector is one line.
typedef struct {
  uintptr_t address;
  long long length, lines;
  long long ld, stride; // 0 where there is only one line, or only one batch
  int element_bits;
  // Tensors that have the same strides are aligned, and repacked, together or not at all. The one
  // that owns the strides stands for all of them, with their number and the OR of their addresses.
  // The others have 0 in both.
  int matrix_count;
  uintptr_t address_bits;
  int next; // the next row that has the same strides, or LAUNCHER_NO_TENSOR
} LauncherMatrix;

typedef struct {
  const LauncherOperation *operation;
  Problem problem;
  LauncherMatrix matrices[LAUNCHER_MAX_TENSORS];
  // The rows of the operands that own their strides.
  int operand_count;
  int operands[LAUNCHER_MAX_TENSORS];
  // The bytes of all batches. `epilogue_bytes` has the tensors like D, other than D, that a call
  // touches whatever beta is.
  double operand_bytes[LAUNCHER_SIDES], d_bytes, epilogue_bytes;
} LauncherJob;

// The memory that a number of adjacent elements take. The shape must have been validated.
static inline long long launcher_bytes(const LauncherMatrix *x, long long elements) {
  return (long long)(((uint64_t)elements * (uint64_t)x->element_bits + LAUNCHER_BYTE_BITS - 1) /
                     LAUNCHER_BYTE_BITS);
}

static inline double launcher_element_bytes(const LauncherMatrix *x) {
  return (double)x->element_bits / LAUNCHER_BYTE_BITS;
}

// About what one element of an operand takes, whether or not it is packed.
static inline double launcher_operand_bytes(const LauncherJob *job, int operand) {
  return job->operation->tensors[operand].packed
             ? (double)job->operation->packing.code_bits / LAUNCHER_BYTE_BITS
             : launcher_element_bytes(&job->matrices[operand]);
}

// A tensor that all batches share is in memory only once.
static inline long long launcher_batches(const LauncherMatrix *x, long long batch) {
  return x->stride != 0 ? batch : 1;
}

// How many elements a tensor has along an axis.
static inline long long launcher_extent(const Problem *p, LauncherAxis axis, int block) {
  const long long size = axis == LAUNCHER_AXIS_M       ? p->m
                         : axis == LAUNCHER_AXIS_N     ? p->n
                         : axis == LAUNCHER_AXIS_K     ? p->k
                         : axis == LAUNCHER_AXIS_BATCH ? p->batch
                                                       : 1;
  return block == 1 ? size : launcher_divide_up(size, block);
}

// The rows that a tensor has in memory.
static inline long long launcher_rows(const Problem *p, const LauncherTensor *tensor) {
  if (tensor->indexed)
    return tensor->role == LAUNCHER_ROLE_OUTPUT ? p->d_row_count : p->a_row_count;
  return launcher_extent(p, tensor->row_axis, tensor->block_rows);
}

// Describes one tensor by itself, as if no other had its strides. It sets the fields one by one
// because copying a structure that was just built stalls the processor, for longer than the rest
// takes.
static inline void launcher_init_matrix(LauncherMatrix *x, const LauncherOperation *operation,
                                        const Problem *p, int index) {
  const LauncherTensor *tensor = &operation->tensors[index];
  const ProblemTensor *strides = &p->tensors[tensor->strides_from];
  const long long rows = launcher_rows(p, tensor);
  const long long columns = launcher_extent(p, tensor->column_axis, tensor->block_columns);
  x->address = (uintptr_t)p->tensors[index].data;
  x->length = tensor->row_major ? columns : rows;
  x->lines = tensor->row_major ? rows : columns;
  if (tensor->packed) {
    x->length = launcher_packed_bytes(&operation->packing, p->n, p->k);
    x->lines = 1;
  }
  x->ld = x->lines > 1 ? strides->ld : 0;
  x->stride = p->batch > 1 && !tensor->unbatched ? strides->stride : 0;
  x->element_bits = tensor->element_bits;
  x->matrix_count = 0;
  x->address_bits = 0;
  x->next = LAUNCHER_NO_TENSOR;
}

static inline LauncherMatrix launcher_matrix(const LauncherOperation *operation, const Problem *p,
                                             int index) {
  LauncherMatrix x;
  launcher_init_matrix(&x, operation, p, index);
  return x;
}

// Whether a call has nothing to launch. Even an empty product has reduced outputs to write.
static inline bool launcher_is_idle(const LauncherOperation *operation, const Problem *p) {
  return operation->partial_bytes > 0 ? p->batch == 0 : launcher_is_empty(p);
}

// Whether a call that is not idle touches a tensor's memory.
static inline bool launcher_is_used(const LauncherTensor *tensor, const Problem *p) {
  if (launcher_is_empty(p))
    return (launcher_is_reduced(tensor) || tensor->row_axis == LAUNCHER_AXIS_BATCH) &&
           launcher_rows(p, tensor) > 0 && launcher_extent(p, tensor->column_axis, 1) > 0;
  if ((tensor->row_axis == LAUNCHER_AXIS_K || tensor->column_axis == LAUNCHER_AXIS_K) && p->k <= 0)
    return false;
  if (tensor->indexed && launcher_rows(p, tensor) == 0)
    return false;
  return tensor->use == LAUNCHER_USE_ALWAYS ||
         (tensor->use == LAUNCHER_USE_WITH_BETA && p->beta != 0);
}

static inline double launcher_matrix_bytes(const LauncherMatrix *x, long long batch) {
  return (double)x->length * (double)x->lines * (double)launcher_batches(x, batch) *
         launcher_element_bytes(x);
}

static inline void launcher_join_owner(LauncherJob *job, int index, int owner) {
  LauncherMatrix *x = &job->matrices[owner];
  x->matrix_count += 1;
  x->address_bits |= job->matrices[index].address;
  if (index == owner)
    return;
  while (x->next != LAUNCHER_NO_TENSOR)
    x = &job->matrices[x->next];
  x->next = index;
}

// Fills in a job where it lies. Jobs are large, and a call has no time to copy one.
static inline void launcher_init_job(LauncherJob *job, const LauncherOperation *operation,
                                     const Problem *p) {
  if (operation->tensor_count <= LAUNCHER_D)
    __builtin_unreachable(); // every table has A, B, C and D, which static analysis cannot know
  job->operation = operation;
  job->problem = *p;
  job->operand_count = 0;
  job->operand_bytes[LAUNCHER_SIDE_M] = 0;
  job->operand_bytes[LAUNCHER_SIDE_N] = 0;
  double epilogue_element_bytes = 0;
  for (int i = 0; i < operation->tensor_count; ++i) {
    const LauncherTensor *tensor = &operation->tensors[i];
    LauncherMatrix *x = &job->matrices[i];
    launcher_init_matrix(x, operation, p, i);
    launcher_join_owner(job, i, tensor->strides_from);
    if (tensor->role == LAUNCHER_ROLE_OPERAND) {
      job->operand_bytes[launcher_side(tensor)] += launcher_matrix_bytes(x, p->batch);
      if (tensor->strides_from == i)
        job->operands[job->operand_count++] = i;
    } else if (i == LAUNCHER_D) {
      job->d_bytes = tensor->use == LAUNCHER_USE_NEVER ? 0 : launcher_matrix_bytes(x, p->batch);
    } else if (tensor->use == LAUNCHER_USE_ALWAYS && launcher_is_like_d(tensor)) {
      epilogue_element_bytes += launcher_element_bytes(x);
    }
  }
  const long long d_batches = operation->tensors[LAUNCHER_D].unbatched ? 1 : p->batch;
  job->epilogue_bytes = (double)p->m * (double)p->n * (double)d_batches * epilogue_element_bytes;
}

static inline LauncherJob launcher_job(const LauncherOperation *operation, const Problem *p) {
  LauncherJob job = {0};
  launcher_init_job(&job, operation, p);
  return job;
}

// The same job, as if it had a workspace of this size. It can be weighed, but not launched.
static inline LauncherJob launcher_with_workspace(LauncherJob job, size_t bytes) {
  static char somewhere;
  job.problem.workspace = &somewhere;
  job.problem.workspace_bytes = bytes;
  return job;
}

#endif
