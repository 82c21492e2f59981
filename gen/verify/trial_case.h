// Describes one trial: its size, its data, and how its operands are placed in memory.
#ifndef VERIFY_TRIAL_CASE_H
#define VERIFY_TRIAL_CASE_H

#include "verify/device.h"

// How operands lie in memory: densely, unless one of these says otherwise. All count elements.
typedef struct {
  int align;   // leading dimensions, strides and addresses are multiples of this; 0 means 1
  int padding; // at least this much lies between lines, and between batches
  int shift;   // the matrix starts this far past an aligned address
} Placement;

// What the arrays of groups, gather and scatter hold.
typedef enum {
  INDICES_UNEVEN, // groups of uneven sizes that cover the problem, and every row once
  INDICES_GAPS,   // every third group is empty; rows of A recur, and some of D go unnamed
  INDICES_WILD,   // some ends go backwards or beyond the problem, and some indices are out of range
  INDICES_EMPTY,  // all groups are empty, and A has no rows to gather
} Indices;

typedef struct {
  Size size;
  Placement inputs, outputs; // of A and B, and of all that has to do with D
  double alpha, beta;
  bool in_place;     // C is D or, where no C is read, a like input is
  bool broadcast[3]; // all batches share A, B, or the epilogue's inputs
  bool unguarded;    // buffers end with their matrices, so that a stray read faults
  bool integers;     // small ones; otherwise reals, or the whole range of an integer type
  bool joined;       // a second B continues the first along N, as one matrix
  Indices indices;
  LauncherVariant variant; // as requested; the kernel runs in the nearest that fits
} Trial;

// While a sum of integers stays below this magnitude, none of its partial sums can round.
double trial_exact_magnitude(const Operation *operation);
// The largest magnitude of the trial's small integers, or 0 if it does not use them.
int trial_integer_bound(const Operation *operation, const Trial *trial);

#endif
