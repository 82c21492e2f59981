// One product on a device: makes its operands, runs it, and checks D and everything around it.
#ifndef VERIFY_TRIAL_H
#define VERIFY_TRIAL_H

#include "verify/device.h"

// How operands lie in memory: packed, unless one of these says otherwise. All count elements.
typedef struct {
  int align;   // leading dimensions, strides and addresses are multiples of this; 0 means 1
  int padding; // at least this much lies between lines, and between batches
  int shift;   // the matrix starts this far past an aligned address
} Placement;

typedef struct {
  Size size;
  Placement inputs, outputs; // of A and B, and of all that has to do with D
  double alpha, beta;
  bool in_place;           // C is D or, where no C is read, a like input is
  bool broadcast[3];       // all batches share A, B, or the epilogue's inputs
  bool unguarded;          // buffers end with their matrices, so that a stray read faults
  bool integers;           // small ones; otherwise reals, or the whole range of an integer type
  bool joined;             // a second B continues the first along N, as one matrix
  LauncherVariant variant; // a wish
} Trial;

// Enqueues the product under test.
typedef struct {
  bool (*launch)(void *context, const Problem *problem);
  void *context;
  size_t workspace_bytes; // it gets exactly these, poisoned and between guard zones
  double slack;           // the relative error that it may add to each term of a fused epilogue
} Implementation;

// The reference has no bound for an element that divides by a possible 0, or may overflow.
typedef struct {
  unsigned long long elements; // of each output
  unsigned long long unjudged[LAUNCHER_MAX_OPERANDS];
} Coverage;

// The problem with its sizes and strides, at made-up addresses that are as aligned as the real
// ones.
Problem trial_problem(const Operation *operation, const Trial *trial);
// Whether the device's memory could hold it. Ask this first of a size that a user gave.
bool trial_fits(Device *device, const Operation *operation, Size size);

// Adds to `coverage`.
bool trial_run(Device *device, const Operation *operation, const Trial *trial,
               Implementation implementation, Coverage *coverage);

// Such as "100x99x101, padded, alpha 2, beta -3, integers".
const char *trial_describe(Arena *arena, const Trial *trial);

// How large its small integers are, or 0 if it has none.
int trial_integer_bound(const Operation *operation, const Trial *trial);

#endif
