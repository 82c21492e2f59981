// A file of measured times. It describes each kernel in full, so it stays of use when the default
// kernels change. It has a config that lists the kernels, a line of `---`, and then these lines:
//
//   card CAPABILITY SMS SHARED_BYTES MEMORY_BYTES_PER_CYCLE CYCLES_PER_MICROSECOND NAME
//   resident BLOCKS...         for each kernel, in clusters of 1, 2, ... blocks
//   SIZE KERNEL[:CLUSTER][*SLICES][/SPLITS]=MICROSECONDS...
//
// Kernels count from 0 through all operations. A time includes the spacer.
#ifndef COST_TIMINGS_H
#define COST_TIMINGS_H

#include "cuda/runner.h"

typedef struct {
  int kernel; // in the catalog
  LauncherVariant variant;
  double microseconds;
} VariantTime;

typedef struct {
  Size size;
  VariantTime *times; // of kernels of one operation
  int count;
} SizeTimes;

typedef struct {
  Catalog catalog;
  LauncherDevice device;
  double cycles_per_microsecond;
  LauncherResidency *residency; // for each kernel of the catalog
  SizeTimes *sizes;
  int size_count;
} Timings;

// Writes all but the sizes.
void timings_write_head(Arena *arena, const Timings *timings, FILE *out);
void timings_write_size(Arena *arena, const SizeTimes *times, FILE *out);

// Prints the config's errors, if it has any.
bool timings_read(Runner *runner, const char *path, Timings *timings);

#endif
