// What the parts of the proof share: a way to state a property, and a way to count coverage.
#ifndef PLAN_COVER_H
#define PLAN_COVER_H

#include "plan/plan.h"

typedef struct {
  const Plan *plan;
  Arena scratch;
  const char *fault;
} Proof;

// Returns the condition. If that is false, the message becomes the proof's fault.
#define HOLDS(proof, condition, ...)                                                               \
  ((condition) || ((proof)->fault = arena_format(&(proof)->scratch, __VA_ARGS__), false))

// Marks each of `count` cells at most once.
typedef struct {
  unsigned char *marks;
  int count, marked;
} Cover;

static inline Cover cover_make(Proof *proof, int count) {
  return (Cover){.marks = arena_alloc(&proof->scratch, (size_t)count), .count = count};
}

// False if the cell does not exist, or is marked already.
static inline bool cover_mark(Cover *cover, int cell) {
  if (cell < 0 || cell >= cover->count || cover->marks[cell])
    return false;
  cover->marks[cell] = 1;
  ++cover->marked;
  return true;
}

#endif
