// Turns a chosen partition into the grids and the arguments of a call's launches.
#ifndef LAUNCHER_LAUNCH_H
#define LAUNCHER_LAUNCH_H

#include "grid.h"
#include "prefetch.h"
#include "schedule.h"
#include "select.h"
#include "tensor_maps.h"

typedef struct {
  // The kernel's own structures.
  alignas(TensorMaps) unsigned char maps[sizeof(TensorMaps)];
  alignas(Problem) unsigned char problem[sizeof(Problem)];
  alignas(Problem) unsigned char given_problem[sizeof(Problem)]; // as it was before repacking
  alignas(Schedule) unsigned char schedule[sizeof(Schedule)];
  LauncherGrid grids[LAUNCHER_PASSES];
  Problem multiplied; // the call's problem, with any repacked operand in the workspace
} LauncherLaunch;

// A function that takes fewer ignores the rest.
static inline void launcher_arguments(LauncherLaunch *launch, LauncherPass pass,
                                      void *arguments[LAUNCHER_MAX_ARGUMENTS]) {
  arguments[LAUNCHER_PROBLEM] = launch->problem;
  arguments[LAUNCHER_SCHEDULE] = pass == LAUNCHER_REPACK ? launch->given_problem : launch->schedule;
  arguments[LAUNCHER_TENSOR_MAPS] = launch->maps;
}

// Also counts the blocks of the passes that go with the workspace's layout: repacking and joining.
static inline void launcher_write_problem(const LauncherJob *job, const LauncherKernel *kernel,
                                          const LauncherPartition *partition,
                                          LauncherLaunch *launch,
                                          long long blocks[LAUNCHER_PASSES]) {
  const LauncherLayout *layout = &kernel->arguments[LAUNCHER_PROBLEM];
  Problem *p = &launch->multiplied;
  // The kernel gets zeros for the strides that go unused, whatever the caller left in them.
  *p = job->problem;
  for (int i = 0; i < job->operation->tensor_count; ++i) {
    p->tensors[i].ld = job->matrices[i].ld;
    p->tensors[i].stride = job->matrices[i].stride;
  }
  if (partition->fit.repack_bytes > 0) {
    long long repack_threads = 0;
    launcher_write_argument(layout, p, launch->given_problem);
    for (int i = 0; i < job->operand_count; ++i) {
      if (launcher_reads_in_place(job, kernel, job->operands[i]))
        continue;
      launcher_place_copies(job, kernel, job->operands[i], p);
      repack_threads += (long long)launcher_repack_threads(job, kernel, job->operands[i]);
    }
    blocks[LAUNCHER_REPACK] = launcher_divide_up(repack_threads, LAUNCHER_HELPER_THREADS);
  }
  if (launcher_has_pass(kernel, LAUNCHER_JOIN))
    blocks[LAUNCHER_JOIN] = launcher_place_partials(
        job, kernel, launcher_partition_cell(kernel, partition),
        partition->partial_bytes > 0 ? (char *)p->workspace + partition->sums_bytes : NULL, p);
  launcher_write_argument(layout, p, launch->problem);
}

// The other two arguments, for a problem that is not empty. Returns 0, or the driver's error.
static inline int launcher_write_schedule_and_maps(const LauncherJob *job,
                                                   const LauncherKernel *kernel,
                                                   const LauncherPartition *partition,
                                                   LauncherEncode encode, LauncherLaunch *launch) {
  const Schedule schedule = launcher_schedule(job, kernel, partition);
  launcher_write_argument(&kernel->arguments[LAUNCHER_SCHEDULE], &schedule, launch->schedule);

  TensorMaps maps;
  const int error =
      launcher_map_tensors(job, &launch->multiplied, kernel, partition, encode, &maps);
  const bool has_bands = schedule.band_tiles.value > 0 && schedule.band_rows.value > 0;
  if (kernel->persistent && has_bands && !launcher_is_grouped(job->operation->routing))
    launcher_plan_prefetch(job, kernel, partition, &schedule, &maps);
  launcher_write_argument(&kernel->arguments[LAUNCHER_TENSOR_MAPS], &maps, launch->maps);
  return error;
}

// The call must not be idle. Returns 0, or the driver's error.
static inline int launcher_prepare_launch(const LauncherJob *job, const LauncherKernel *kernel,
                                          const LauncherPartition *partition, LauncherEncode encode,
                                          LauncherLaunch *launch) {
  long long blocks[LAUNCHER_PASSES] = {0};
  int error = 0;
  launcher_write_problem(job, kernel, partition, launch, blocks);
  if (!launcher_is_empty(&job->problem)) {
    error = launcher_write_schedule_and_maps(job, kernel, partition, encode, launch);
    blocks[LAUNCHER_MULTIPLY] = launcher_multiply_blocks(kernel, partition);
    blocks[LAUNCHER_REDUCE] = launcher_reduce_blocks(job, kernel, partition);
  }
  const int cluster_blocks = partition->worker_blocks * partition->cluster_splits;
  for (LauncherPass pass = 0; pass < LAUNCHER_PASSES; ++pass)
    launch->grids[pass] = launcher_grid(kernel, pass, blocks[pass], cluster_blocks);
  return error;
}

#endif
