// What the timings of one run share: how thorough they are, their memory, and the kernels that run
// beside those that are timed.
#ifndef BENCH_TIMER_H
#define BENCH_TIMER_H

#include "verify/gpu.h"

typedef struct {
  Gpu *gpu;
  bool quick; // short graphs and few rounds
  Module module;
  unsigned char *spacer_values;
  unsigned char *evicting_chunks; // only if it is quick
  unsigned char *memory;          // for one workload at a time
  size_t memory_bytes;
} Timer;

// Closing the GPU frees all that it holds.
bool timer_open(Timer *timer, Gpu *gpu, bool quick);

// Returns at least so much memory, with any contents, or null.
unsigned char *timer_borrow_memory(Timer *timer, size_t bytes);
void timer_return_memory(Timer *timer);

// Enqueues the spacer: a small kernel with an ordinary launch. `stamp` may be null. Otherwise it is
// device memory, which gets the time of the spacer's start in nanoseconds.
bool timer_launch_spacer(const Timer *timer, unsigned long long *stamp);
// Enqueues a kernel that leaves no operand in the L2.
bool timer_evict(const Timer *timer);

#endif
