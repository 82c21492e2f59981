// The copies that a kernel with `repack` makes in the workspace, of operands that are less aligned
// than it needs.
#ifndef LAUNCHER_REPACK_H
#define LAUNCHER_REPACK_H

#include "descriptor.h"
#include "job.h"

// A thread of the repacking pass copies one chunk. TMA, too, moves whole chunks.
enum { LAUNCHER_CHUNK_BYTES = 16 };
enum { LAUNCHER_L2_LINE_BYTES = 128 };

// The limit for one operand. The repacking pass counts the chunks of all of them in 32 bits.
#define LAUNCHER_MAX_REPACK_BYTES 0x1p34

// Whether every line of a tensor, and of those that have its strides, starts at a multiple of
// `bytes`, which is a power of two.
static inline bool launcher_is_aligned(const LauncherMatrix *x, int bytes) {
  const uint64_t offset_bits =
      x->address_bits * LAUNCHER_BYTE_BITS | (uint64_t)(x->ld | x->stride) * x->element_bits;
  return (offset_bits & ((uint64_t)bytes * LAUNCHER_BYTE_BITS - 1)) == 0;
}

static inline bool launcher_reads_in_place(const LauncherJob *job, const LauncherKernel *kernel,
                                           int operand) {
  return launcher_is_aligned(&job->matrices[operand], kernel->tensors[operand].align_bytes);
}

static inline size_t launcher_align_workspace(size_t bytes) {
  return (bytes + LAUNCHER_WORKSPACE_ALIGN_BYTES - 1) & -(size_t)LAUNCHER_WORKSPACE_ALIGN_BYTES;
}

// The lines of a copy start on lines of the L2, unless they are so short that this would waste
// much.
static inline long long launcher_repack_pitch_bytes(const LauncherJob *job,
                                                    const LauncherKernel *kernel, int operand) {
  const long long short_line_bytes = 4 * LAUNCHER_L2_LINE_BYTES;
  const LauncherMatrix *x = &job->matrices[operand];
  const long long bytes = launcher_bytes(x, x->length);
  const long long align_bytes =
      launcher_max(kernel->tensors[operand].align_bytes,
                   bytes > short_line_bytes ? LAUNCHER_L2_LINE_BYTES : LAUNCHER_CHUNK_BYTES);
  return (bytes + align_bytes - 1) & -align_bytes;
}

// The size of the copies of an operand and of the tensors that have its strides.
static inline double launcher_repack_bytes(const LauncherJob *job, const LauncherKernel *kernel,
                                           int operand) {
  const LauncherMatrix *x = &job->matrices[operand];
  return (double)launcher_repack_pitch_bytes(job, kernel, operand) * (double)x->lines *
         (double)launcher_batches(x, job->problem.batch) * x->matrix_count;
}

// Points an operand, and the tensors that have its strides, at their copies. Those take the start
// of `p`'s workspace, which is moved past them. Returns the number of chunks to copy.
static inline long long launcher_place_copies(const LauncherJob *job, const LauncherKernel *kernel,
                                              int operand, Problem *p) {
  const LauncherMatrix *x = &job->matrices[operand];
  const long long pitch_bytes = launcher_repack_pitch_bytes(job, kernel, operand);
  const long long pitch = pitch_bytes * LAUNCHER_BYTE_BITS / x->element_bits;
  const long long lines = x->lines * launcher_batches(x, p->batch);
  size_t bytes = 0;
  for (int i = operand; i != LAUNCHER_NO_TENSOR; i = job->matrices[i].next) {
    p->tensors[i] = (ProblemTensor){.data = (char *)p->workspace + bytes,
                                    .ld = x->ld ? pitch : 0,
                                    .stride = x->stride ? x->lines * pitch : 0};
    bytes += (size_t)(lines * pitch_bytes);
  }
  p->workspace = (char *)p->workspace + launcher_align_workspace(bytes);
  return launcher_divide_up(launcher_bytes(x, x->length), LAUNCHER_CHUNK_BYTES) * lines *
         x->matrix_count;
}

#endif
