// One product on a device: makes its operands, runs it, and checks D and everything around it.
#ifndef RUN_TRIAL_H
#define RUN_TRIAL_H

#include "run/device.h"

// How operands lie in memory: packed, unless one of these says otherwise. All count elements.
typedef struct {
  int align;   // leading dimensions, strides and addresses are multiples of this; 0 means 1
  int padding; // at least this much lies between lines, and between batches
  int shift;   // the matrix starts this far past an aligned address
} Placement;

typedef struct {
  Size size;
  Placement inputs, outputs; // of A and B, and of C and D
  double alpha, beta;
  bool in_place;           // C is D
  bool broadcast[3];       // A, B or C has one matrix for all batches
  bool unguarded;          // buffers end with their matrices, so that a stray read faults
  bool integers;           // small ones; otherwise reals, or the whole range of an integer type
  LauncherVariant variant; // a wish
} Trial;

// Enqueues the product under test.
typedef struct {
  bool (*launch)(void *context, const Problem *problem);
  void *context;
  size_t workspace_bytes; // it gets exactly these, poisoned and between guard zones
} Contender;

// The problem with its sizes and strides, at made-up addresses that are as aligned as the real
// ones.
Problem trial_problem(const Operation *operation, const Trial *trial);
// Whether the device's memory could hold it. Ask this first of a size that a user gave.
bool trial_fits(Device *device, const Operation *operation, Size size);

bool trial_run(Device *device, const Operation *operation, const Trial *trial, Contender contender);

// Such as "100x99x101, padded, alpha 2, beta -3, integers".
const char *trial_describe(Arena *arena, const Trial *trial);

// An operand of a problem, for a job that fills or checks it.
CheckMatrix trial_matrix(const Operation *operation, const Problem *problem,
                         LauncherOperand operand);

#endif
