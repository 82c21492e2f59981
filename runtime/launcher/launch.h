// Turns a chosen way of running a problem into grids and kernel arguments.
#ifndef LAUNCHER_LAUNCH_H
#define LAUNCHER_LAUNCH_H

#include "fill_arguments.h"

typedef struct {
  unsigned x, y; // 0 for a pass that the call does without
  int threads, cluster_blocks, shared_bytes;
  bool dependent; // it may start before the stream's previous kernel has finished
} LauncherGrid;

typedef struct {
  TensorMaps maps;
  KernelProblem problem, unpacked; // as multiplied, and as it was before repacking
  Schedule schedule;
  LauncherGrid grids[LAUNCHER_PASSES];
} LauncherLaunch;

// The templates of the other two passes have the same numbers.
enum { LAUNCHER_MAX_ARGUMENTS = 3, LAUNCHER_HELPER_THREADS = 256 };

// A function that takes fewer ignores the rest.
static inline void launcher_arguments(LauncherLaunch *launch, LauncherPass pass,
                                      void *arguments[LAUNCHER_MAX_ARGUMENTS]) {
  arguments[0] = &launch->problem;
  arguments[1] = pass == LAUNCHER_REPACK ? (void *)&launch->unpacked : &launch->schedule;
  arguments[2] = &launch->maps;
}

static inline LauncherGrid launcher_grid(const LauncherKernel *kernel, LauncherPass pass,
                                         long long blocks, int cluster_blocks) {
  const long long y = launcher_divide_up(blocks, LAUNCHER_MAX_GRID_X);
  const unsigned x = y == 0 ? 0 : (unsigned)launcher_divide_up(blocks, y);
  if (pass != LAUNCHER_MULTIPLY)
    return (LauncherGrid){x, (unsigned)y, LAUNCHER_HELPER_THREADS, 1, 0, kernel->dependent_launch};
  return (LauncherGrid){x,
                        (unsigned)y,
                        kernel->threads,
                        cluster_blocks,
                        kernel->shared_bytes,
                        kernel->dependent_launch};
}

// Whether a call could launch it in clusters of this size, so that the driver must be asked how
// many fit.
static inline bool launcher_may_cluster(const LauncherKernel *kernel, int blocks) {
  const int least = kernel->cluster_m * kernel->cluster_n;
  return kernel->auto_cluster || blocks == least ||
         (kernel->split == LAUNCHER_SPLIT_CLUSTER && blocks % least == 0);
}

// Moves A and B to their copies, and `workspace` past them. Returns the number of 16-byte chunks.
static inline long long launcher_place_copies(const LauncherKernel *kernel, const LauncherFit *fit,
                                              long long batch, void **workspace,
                                              LauncherMatrix x[4]) {
  long long chunks = 0;
  for (LauncherOperand i = LAUNCHER_A; i <= LAUNCHER_B; ++i) {
    if (fit->repack_bytes[i] == 0)
      continue;
    const long long pitch_bytes = launcher_repack_pitch_bytes(kernel, &x[i]);
    const long long pitch = pitch_bytes / x[i].element_bytes;
    const long long lines = x[i].lines * (x[i].stride ? batch : 1);
    chunks +=
        launcher_divide_up(x[i].length * x[i].element_bytes, 16) * lines * (1 + x[i].has_twin);
    x[i].address = (uintptr_t)*workspace;
    x[i].twin_address = x[i].has_twin ? x[i].address + (uintptr_t)(lines * pitch_bytes) : 0;
    x[i].ld = x[i].ld ? pitch : 0;
    x[i].stride = x[i].stride ? x[i].lines * pitch : 0;
    *workspace = (char *)*workspace + fit->repack_bytes[i];
  }
  return chunks;
}

// How many adjacent elements of D a thread of the reducing pass takes.
static inline int launcher_reduce_elements(const LauncherJob *job, const LauncherKernel *kernel) {
  return (job->operation->d_row_major ? kernel->tile_n : kernel->tile_m) % 4 == 0 ? 4 : 2;
}

// The problem must not be empty. Returns 0, or the driver's error.
static inline int launcher_prepare_launch(const LauncherJob *job, const LauncherKernel *kernel,
                                          const LauncherWay *way, LauncherEncode encode,
                                          LauncherLaunch *launch) {
  const LauncherFit *fit = &way->fit;
  void *sums = job->problem.workspace;
  LauncherMatrix x[4];
  memcpy(x, job->matrices, sizeof x);
  const long long chunks = launcher_place_copies(kernel, fit, job->problem.batch, &sums, x);
  launcher_kernel_problem(job, kernel, x, &launch->problem);
  launch->problem.workspace = sums;
  if (chunks > 0)
    launcher_kernel_problem(job, kernel, job->matrices, &launch->unpacked);
  launch->schedule = launcher_schedule(kernel, way);

  long long units = way->whole_units;
  if (kernel->persistent)
    units = launcher_min(units, way->resident_units);
  const long long reduced =
      way->sums_bytes == 0 ? 0
                           : (way->units - way->whole_units) * way->unit_blocks * kernel->tile_m *
                                 kernel->tile_n / launcher_reduce_elements(job, kernel);
  const long long blocks[LAUNCHER_PASSES] = {launcher_divide_up(chunks, LAUNCHER_HELPER_THREADS),
                                             (units > way->runs ? units : way->runs) *
                                                 way->unit_blocks,
                                             launcher_divide_up(reduced, LAUNCHER_HELPER_THREADS)};
  for (LauncherPass pass = 0; pass < LAUNCHER_PASSES; ++pass)
    launch->grids[pass] =
        launcher_grid(kernel, pass, blocks[pass], way->unit_blocks * way->cluster_splits);
  return kernel->a_box.lines == 0
             ? 0
             : launcher_encode_maps(job, kernel, way, x, encode, &launch->maps);
}

#endif
