// Times contenders on one problem, side by side. docs/performance.md gives the method.
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include "verify/buffers.h"
#include "verify/gpu.h"

enum { kMaxRounds = 15, kTimedWorkspaceBytes = 64 << 20 };

// Copies of one packed problem's operands, side by side in one allocation, and a workspace.
typedef struct {
  Gpu *gpu;
  const Operation *operation;
  Trial trial;
  Slot slots[kSlots];
  double flops, bytes; // of one call: 2 M N K for each product, and each operand once
  unsigned char *memory;
  size_t offsets_bytes[kSlots], set_bytes;
  int sets, launches;
} Workload;

// A contender, captured as a graph of launches.
typedef struct {
  Contender contender;
  void *graph;
  double microseconds; // of one product: the median of its last race
  double rounds[kMaxRounds];
} TimedGraph;

bool workload_open(Workload *workload, Gpu *gpu, const Operation *operation, Size size);
void workload_close(Workload *workload);
Problem workload_problem(const Workload *workload, int set);

// Also replays the graph once.
bool graph_capture(const Workload *workload, TimedGraph *entrant);
void graph_destroy(const Workload *workload, TimedGraph *entrant);
// Entrants take turns in rotating order, so that each meets the same clocks and temperatures.
bool graphs_time(const Workload *workload, TimedGraph *const *entrants, int count, int rounds);

#endif
