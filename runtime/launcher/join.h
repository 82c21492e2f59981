// The partial results of reduced outputs. A kernel leaves one in the workspace for each cell of the
// product: the rectangle that one of its warps reduces by itself. A last pass joins those.
#ifndef LAUNCHER_JOIN_H
#define LAUNCHER_JOIN_H

#include "device.h"
#include "groups.h"
#include "repack.h"

// The threads of a joining block, and the partial results that each loads at a time.
enum { LAUNCHER_JOIN_THREADS = 256, LAUNCHER_JOIN_LOADS = 16 };

// With no more elements in the product, no count of partial results overflows.
#define LAUNCHER_MAX_REDUCED_ELEMENTS 0x1p48

typedef struct {
  int m, n;
} LauncherCell;

// Where a second pass adds up the splits, each of its threads has only a few elements. They are
// then all cells of their own.
static inline LauncherCell launcher_cell(const LauncherKernel *kernel, bool split_in_workspace) {
  return split_in_workspace && !kernel->sliced ? (LauncherCell){1, 1}
                                               : (LauncherCell){kernel->cell_m, kernel->cell_n};
}

// An output has a partial result for each position along the axis that it keeps.
static inline long long launcher_results_down(const Problem *p, const LauncherTensor *output,
                                              LauncherCell cell) {
  return output->row_axis == LAUNCHER_AXIS_M ? p->m : launcher_divide_up(p->m, cell.m);
}

static inline long long launcher_results_across(const Problem *p, const LauncherTensor *output,
                                                LauncherCell cell) {
  return output->column_axis == LAUNCHER_AXIS_N ? p->n : launcher_divide_up(p->n, cell.n);
}

// A group's cells start at its first row, so each group may need one more row of them.
static inline double launcher_output_partial_bytes(const LauncherJob *job, int index,
                                                   LauncherCell cell) {
  const Problem *p = &job->problem;
  const LauncherTensor *output = &job->operation->tensors[index];
  const double down = (double)launcher_results_down(p, output, cell), batch = (double)p->batch;
  const double all_down = output->unbatched                             ? down
                          : launcher_groups_along(job, LAUNCHER_AXIS_M) ? down + batch
                                                                        : down * batch;
  return all_down * (double)launcher_results_across(p, output, cell) *
         job->operation->partial_bytes;
}

// Of all the operation's reduced outputs, which lie end to end.
static inline double launcher_partial_bytes(const LauncherJob *job, LauncherCell cell) {
  double bytes = 0;
  for (int i = LAUNCHER_D; i < job->operation->tensor_count; ++i)
    if (launcher_is_reduced(&job->operation->tensors[i]) && !launcher_is_empty(&job->problem))
      bytes += launcher_output_partial_bytes(job, i, cell);
  return bytes;
}

// One output's layout, but for where it starts. For a row's result, the order of joining follows
// from N and the cell alone, as `batch_invariant` needs.
static inline Partials launcher_lay_out_partials(const LauncherJob *job,
                                                 const LauncherKernel *kernel, int index,
                                                 LauncherCell cell) {
  enum { kMostVectorSlices = 32 }; // so that a vector's loads still fill their sectors
  const Problem *p = &job->problem;
  const LauncherTensor *output = &job->operation->tensors[index];
  const bool per_row = output->row_axis == LAUNCHER_AXIS_M;
  const bool per_column = output->column_axis == LAUNCHER_AXIS_N;
  const bool grouped = launcher_groups_along(job, LAUNCHER_AXIS_M);
  const long long down = launcher_results_down(p, output, cell);
  const long long across = launcher_results_across(p, output, cell);
  const long long m_stride = per_row ? 1 : across, n_stride = per_row ? down : 1;
  // With groups this is the mean, and the kernel counts each group's own.
  const long long cells_down = grouped ? launcher_divide_up(down, p->batch) : down;
  Partials partials = {.batch_stride = !grouped  ? down * across
                                       : per_row ? 0
                                                 : across,
                       .row_stride = kernel->swapped ? n_stride : m_stride,
                       .column_stride = kernel->swapped ? m_stride : n_stride,
                       .length = per_row      ? p->m
                                 : per_column ? p->n
                                              : 1,
                       .cells = (per_row ? 1 : cells_down) * (per_column ? 1 : across)};
  const int most_slices = per_row || per_column ? kMostVectorSlices : LAUNCHER_JOIN_THREADS;
  for (long long slices = 1; slices < most_slices && slices * LAUNCHER_JOIN_LOADS < partials.cells;
       slices *= 2)
    ++partials.slice_bits;
  return partials;
}

static inline long long launcher_join_blocks(const LauncherJob *job, int index,
                                             const Partials *partials) {
  const long long batches = job->operation->tensors[index].unbatched ? 1 : job->problem.batch;
  return launcher_divide_up(batches * partials->length,
                            LAUNCHER_JOIN_THREADS >> partials->slice_bits);
}

// Fills in the partial results of `p`, from `data` on. Returns the joining pass's blocks.
static inline long long launcher_place_partials(const LauncherJob *job,
                                                const LauncherKernel *kernel, LauncherCell cell,
                                                char *data, Problem *p) {
  long long blocks = 0;
  Partials *partials = p->partials;
  for (int i = LAUNCHER_D; i < job->operation->tensor_count; ++i) {
    if (!launcher_is_reduced(&job->operation->tensors[i]))
      continue;
    *partials = launcher_lay_out_partials(job, kernel, i, cell);
    partials->data = data;
    partials->first_block = blocks;
    blocks += launcher_join_blocks(job, i, partials++);
    if (!launcher_is_empty(p))
      data += (size_t)launcher_output_partial_bytes(job, i, cell);
  }
  return blocks;
}

// For the estimate: the partial results are written and read once, and a joining thread waits for
// each round of its loads. These figures are the hardware's, and have not been fitted.
static inline double launcher_join_cycles(const LauncherJob *job, const LauncherKernel *kernel,
                                          const LauncherDevice *device, LauncherCell cell) {
  enum { kRoundCycles = 700 };
  long long rounds = 0;
  for (int i = LAUNCHER_D; i < job->operation->tensor_count; ++i) {
    if (!launcher_is_reduced(&job->operation->tensors[i]))
      continue;
    const Partials partials = launcher_lay_out_partials(job, kernel, i, cell);
    rounds = launcher_max(
        rounds, launcher_divide_up(partials.cells, LAUNCHER_JOIN_LOADS << partials.slice_bits));
  }
  return (double)rounds * kRoundCycles +
         2 * launcher_partial_bytes(job, cell) / device->memory_bytes_per_cycle;
}

#endif
