// What a plan's memory instructions cost, counted by enumerating one warp's addresses.
#ifndef PLAN_TRAFFIC_H
#define PLAN_TRAFFIC_H

#include "plan/plan.h"

// The 32-byte sectors that one request touches, and the fewest that could hold its bytes.
typedef struct {
  int sectors, ideal_sectors;
} Coalescing;

// Bank conflicts are counted in ways, and 1 means none. Each figure is the worst of all the
// instructions, with the matrices at their best alignment.
typedef struct {
  Coalescing load;
  int write_ways, read_ways; // of a stage
} StreamTraffic;

typedef struct {
  StreamTraffic streams[kMaxStreams];
  Coalescing store;
  int d_write_ways, d_read_ways; // as D passes through shared memory; 0 for a direct store
} Traffic;

// All zeros for a sliced kernel, whose lanes each call arranges.
Traffic traffic_count(const Plan *plan);

// Quick samples of those, for choosing thread maps, padding and stores.
Coalescing traffic_load(const Stream *stream, int first_thread);
int traffic_first_write_ways(const Stream *stream);
Coalescing traffic_direct_store(const Plan *plan);
int traffic_staged_write_ways(const Plan *plan);
int traffic_staged_read_ways(const Plan *plan);

// The ways of one instruction in which lane i touches `width_bytes` at `offsets[i]`, or nothing if
// that is negative.
int traffic_bank_ways(const int offsets[kWarpThreads], int width_bytes);

#endif
