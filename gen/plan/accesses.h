// Enumerates the memory instructions of a kernel whose threads copy and read the stages themselves.
// The proof, the conflict counts and the choice of thread maps all rest on it.
#ifndef PLAN_ACCESSES_H
#define PLAN_ACCESSES_H

#include "plan/plan.h"

// A thread's loads from global memory for one tile, and its stores to the stage. The `_at`
// functions give where one starts, and return false if it lies past the tile and is masked.
int copy_loads(const ThreadCopy *copy);
bool copy_load_at(const ThreadCopy *copy, int thread, int load, PitchCoord *at);
int copy_stores(const ThreadCopy *copy);
bool copy_store_at(const Stream *stream, int thread, int store, OperandCoord *at);
// The thread that loaded what `thread` stores.
int copy_loader_of(const ThreadCopy *copy, int thread);
// What one load, and one store, moves.
int copy_load_bytes(const Stream *stream);
int copy_store_bytes(const Stream *stream);

// A thread's loads from a stage, numbered through its steps of a k-tile, and where one starts.
int fragment_loads(const Plan *plan, const Stream *stream);
OperandCoord fragment_load_at(const Plan *plan, const Stream *stream, int thread, int load);

// The corner of a thread's warp in the tile. Warps go down M first, and along K last.
TileCoord warp_corner(const Plan *plan, int thread);

#endif
