// The copies that a kernel with `repack` makes in the workspace, of operands that are less aligned
// than it needs, or that it reads transposed, in parts, reordered or quantized.
#ifndef LAUNCHER_REPACK_H
#define LAUNCHER_REPACK_H

#include "descriptor.h"
#include "job.h"

// A thread of the repacking pass copies one chunk. TMA, too, moves whole chunks.
enum { LAUNCHER_CHUNK_BYTES = 16 };
// Where it transposes, it takes a chunk of each of a few lines, and its warp takes a strip of
// lines.
enum { LAUNCHER_TRANSPOSED_THREAD_LINES = 4, LAUNCHER_TRANSPOSED_STRIP_LINES = 32 };
// In a copy that is in parts, so many high parts alternate with their low parts.
enum { LAUNCHER_PARTS = 2, LAUNCHER_PART_ELEMENTS = 8 };
// In a quantized copy, so many elements of a line share a scale. The scales follow the copy.
enum { LAUNCHER_QUANTIZED_BLOCK = 128 };
enum { LAUNCHER_L2_LINE_BYTES = 128, LAUNCHER_SECTOR_BYTES = 32 };

// The limits for one operand. The repacking pass counts the threads for all of them in 32 bits.
#define LAUNCHER_MAX_REPACK_BYTES 0x1p34
#define LAUNCHER_MAX_REPACK_THREADS 0x1p30

// Whether every line of a tensor, and of those that have its strides, starts at a multiple of
// `bytes`, which is a power of two.
static inline bool launcher_is_aligned(const LauncherMatrix *x, int bytes) {
  const uint64_t offset_bits =
      x->address_bits * LAUNCHER_BYTE_BITS | (uint64_t)(x->ld | x->stride) * x->element_bits;
  return (offset_bits & ((uint64_t)bytes * LAUNCHER_BYTE_BITS - 1)) == 0;
}

static inline bool launcher_reads_in_place(const LauncherJob *job, const LauncherKernel *kernel,
                                           int operand) {
  const LauncherAccess *access = &kernel->tensors[operand];
  return !access->transposed && !access->in_parts && !access->reordered && !access->scales_at &&
         launcher_is_aligned(&job->matrices[operand], access->align_bytes);
}

// Whether the lines that the kernel loads of an operand run along K.
static inline bool launcher_loads_k_major(const LauncherTensor *tensor,
                                          const LauncherAccess *access) {
  return access->transposed || launcher_is_k_major(tensor);
}

// The elements that it loads for each of the operand's.
static inline int launcher_loaded_parts(const LauncherAccess *access) {
  return access->in_parts ? LAUNCHER_PARTS : 1;
}

// The size of each of them.
static inline int launcher_loaded_bits(const LauncherMatrix *x, const LauncherAccess *access) {
  return access->scales_at ? LAUNCHER_BYTE_BITS : x->element_bits;
}

// The number of those lines in one batch, and their length.
static inline long long launcher_loaded_lines(const LauncherMatrix *x,
                                              const LauncherAccess *access) {
  return access->transposed ? x->length : x->lines;
}

static inline long long launcher_loaded_length(const LauncherMatrix *x,
                                               const LauncherAccess *access) {
  const long long length = access->transposed ? x->lines : x->length;
  return access->in_parts ? launcher_divide_up(length, LAUNCHER_PART_ELEMENTS) *
                                LAUNCHER_PART_ELEMENTS * LAUNCHER_PARTS
                          : length;
}

static inline long long launcher_loaded_line_bytes(const LauncherMatrix *x,
                                                   const LauncherAccess *access) {
  const long long length = launcher_loaded_length(x, access);
  return access->scales_at ? length : launcher_bytes(x, length);
}

// The scales that each of those lines gets in the workspace.
static inline long long launcher_line_scales(const LauncherMatrix *x,
                                             const LauncherAccess *access) {
  return access->scales_at
             ? launcher_divide_up(launcher_loaded_length(x, access), LAUNCHER_QUANTIZED_BLOCK)
             : 0;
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
  const long long bytes = launcher_loaded_line_bytes(x, &kernel->tensors[operand]);
  const long long align_bytes =
      launcher_max(kernel->tensors[operand].align_bytes,
                   bytes > short_line_bytes ? LAUNCHER_L2_LINE_BYTES : LAUNCHER_CHUNK_BYTES);
  return (bytes + align_bytes - 1) & -align_bytes;
}

// The batches of an operand's copy. Each batch of the weights may have an order of its own.
static inline long long launcher_copied_batches(const LauncherJob *job,
                                                const LauncherKernel *kernel, int operand) {
  const bool differ = job->matrices[operand].stride != 0 ||
                      (kernel->tensors[operand].reordered && job->matrices[LAUNCHER_B].stride != 0);
  return differ ? job->problem.batch : 1;
}

// The size of the copies of an operand and of the tensors that have its strides.
static inline double launcher_repack_bytes(const LauncherJob *job, const LauncherKernel *kernel,
                                           int operand) {
  const LauncherMatrix *x = &job->matrices[operand];
  const LauncherAccess *access = &kernel->tensors[operand];
  return ((double)launcher_repack_pitch_bytes(job, kernel, operand) +
          (double)launcher_line_scales(x, access) * sizeof(float)) *
         (double)launcher_loaded_lines(x, access) *
         (double)launcher_copied_batches(job, kernel, operand) * x->matrix_count;
}

// The threads that make those copies.
static inline double launcher_repack_threads(const LauncherJob *job, const LauncherKernel *kernel,
                                             int operand) {
  const LauncherMatrix *x = &job->matrices[operand];
  const LauncherAccess *access = &kernel->tensors[operand];
  // Where it quantizes, a thread always takes one chunk, and even a short block gets all its
  // threads.
  const long long line_chunks =
      access->scales_at
          ? launcher_line_scales(x, access) * (LAUNCHER_QUANTIZED_BLOCK / LAUNCHER_CHUNK_BYTES)
          : launcher_divide_up(launcher_loaded_line_bytes(x, access),
                               LAUNCHER_CHUNK_BYTES * launcher_loaded_parts(access));
  const long long lines = launcher_loaded_lines(x, access);
  const long long threads_down =
      access->transposed && !access->scales_at && !access->reordered
          ? launcher_divide_up(lines, LAUNCHER_TRANSPOSED_STRIP_LINES) *
                (LAUNCHER_TRANSPOSED_STRIP_LINES / LAUNCHER_TRANSPOSED_THREAD_LINES)
          : lines;
  enum { kLanes = 32 }; // quantizing takes whole warps
  return (double)line_chunks * (double)threads_down *
             (double)launcher_copied_batches(job, kernel, operand) * x->matrix_count +
         (access->scales_at ? kLanes - 1 : 0);
}

// Points an operand, and the tensors that have its strides, at their copies. Those take the start
// of `p`'s workspace, which is moved past them.
static inline void launcher_place_copies(const LauncherJob *job, const LauncherKernel *kernel,
                                         int operand, Problem *p) {
  const LauncherMatrix *x = &job->matrices[operand];
  const long long pitch_bytes = launcher_repack_pitch_bytes(job, kernel, operand);
  const LauncherAccess *access = &kernel->tensors[operand];
  const long long pitch = pitch_bytes * LAUNCHER_BYTE_BITS / launcher_loaded_bits(x, access);
  const long long lines = launcher_loaded_lines(x, access);
  const long long batches = launcher_copied_batches(job, kernel, operand);
  size_t bytes = 0;
  for (int i = operand; i != LAUNCHER_NO_TENSOR; i = job->matrices[i].next) {
    p->tensors[i] = (ProblemTensor){.data = (char *)p->workspace + bytes,
                                    .ld = lines > 1 ? pitch : 0,
                                    .stride = batches > 1 ? lines * pitch : 0};
    bytes += (size_t)(lines * batches * pitch_bytes);
  }
  if (access->scales_at) {
    const long long scales = lines * launcher_line_scales(x, access);
    p->tensors[access->scales_at] = (ProblemTensor){
        .data = (char *)p->workspace + bytes, .ld = lines, .stride = batches > 1 ? scales : 0};
    bytes += (size_t)(scales * batches) * sizeof(float);
  }
  p->workspace = (char *)p->workspace + launcher_align_workspace(bytes);
}

#endif
