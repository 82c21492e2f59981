// Times implementations on one problem, side by side. docs/performance.md gives the method.
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include "bench/timer.h"
#include "verify/buffers.h"
#include "verify/trial.h"

enum { kMaxRounds = 15, kTimedWorkspaceBytes = 64 << 20 };

// What comes before each launch.
typedef enum {
  SPACING_BETWEEN, // the spacer, as other kernels do in a model; its time counts too
  SPACING_NONE,    // the implementation's own previous launch
  kSpacings
} Spacing;

// The memory on which one problem is timed: a workspace, followed by several sets of dense
// operands. Consecutive launches use different sets, so that none finds its operands in the L2.
typedef struct {
  Timer *timer;
  Gpu *gpu;
  const Operation *operation;
  Trial trial;
  Buffer buffers[kMaxTensors];
  double flops; // of one call: 2 M N K for each product
  double bytes; // of one call, counting each operand once
  unsigned char *memory;
  size_t offsets_bytes[kMaxTensors]; // of each operand within a set
  size_t workspace_bytes, set_bytes;
  int sets;
  int launches; // in each graph, unless its implementation is far too slow for so many
} Workload;

// An implementation's launches on a workload, captured as a CUDA graph.
typedef struct {
  Implementation implementation;
  Spacing spacing;
  int launches;
  void *executable;                      // null until it is captured
  double round_microseconds[kMaxRounds]; // of one call, in each round of the latest graphs_time
  double microseconds;                   // their median
} TimedGraph;

// What tilegen's kernels get: kTimedWorkspaceBytes, as cuBLASLt does, and room for the copies that
// a kernel may need of an operand however it is aligned.
size_t timed_workspace_bytes(const Operation *operation, Size size);
bool workload_open(Workload *workload, Timer *timer, const Operation *operation, Size size);
void workload_close(Workload *workload);
Problem workload_problem(const Workload *workload, int set);

// Also replays the graph once, to warm it up.
bool graph_capture(const Workload *workload, TimedGraph *graph);
// Ends the stream's capture. If every launch was `enqueued`, it makes the graph's executable.
bool graph_end_capture(Gpu *gpu, bool enqueued, TimedGraph *graph);
void graph_destroy(const Workload *workload, TimedGraph *graph);
// Each round replays every graph once. The order rotates, so that all of them meet the same clock
// speeds and temperatures.
bool graphs_time(const Workload *workload, TimedGraph *const *graphs, int count, int rounds);

#endif
