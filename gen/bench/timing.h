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
} Track;

// A contender, captured as a graph of launches.
typedef struct {
  Contender contender;
  void *graph;
  double microseconds; // of one product: the median of its last race
  double rounds[kMaxRounds];
} Entrant;

bool track_open(Track *track, Gpu *gpu, const Operation *operation, Size size);
void track_close(Track *track);
Problem track_problem(const Track *track, int set);

// Also replays the graph once.
bool track_enter(const Track *track, Entrant *entrant);
void track_leave(const Track *track, Entrant *entrant);
// Entrants take turns in rotating order, so that each meets the same clocks and temperatures.
bool track_race(const Track *track, Entrant *const *entrants, int count, int rounds);

#endif
