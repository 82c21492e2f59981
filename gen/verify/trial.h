// One product on a device: makes its operands, runs it, and checks D and everything around it.
#ifndef VERIFY_TRIAL_H
#define VERIFY_TRIAL_H

#include "verify/trial_case.h"

// Enqueues the product under test.
typedef struct {
  bool (*launch)(void *context, const Problem *problem);
  void *context;
  size_t workspace_bytes; // it gets exactly these, poisoned and between guard zones
  double slack;           // the relative error that it may add to each term of a fused epilogue
  bool exact_weights;     // it never rounds a weight that has a format to A's type
} Implementation;

// The reference has no bound for an element that divides by a possible 0, or may overflow.
typedef struct {
  unsigned long long elements; // of each output
  unsigned long long unjudged[kMaxTensors];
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

#endif
