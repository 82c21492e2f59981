// What the host asks of the reference, and what it gets back. Like reference.h, this compiles both
// as C and as CUDA.
#ifndef REFERENCE_JOB_H
#define REFERENCE_JOB_H

#ifndef __CUDACC__
#include "reduction.h"
#include "weights.h"
#endif

enum { kCheckWarpLanes = 32 };

// A patch is the square of D that one index of CHECK_COMPARE computes. This is its side.
enum { kCheckPatch = 4 };

typedef enum CheckStep {
  CHECK_FILL,    // gives each element of `x` its value
  CHECK_COMPARE, // compares D, which is `x`, with the reference, and poisons it
  CHECK_REDUCED, // the same for a reduced output, from the `ranges` that CHECK_COMPARE has left
  CHECK_ERASE,   // compares each element of `x` with its value, and poisons it
  CHECK_SCAN,    // expects poison in each of the `count` bytes at `x.data`
  CHECK_SCALES,  // holds each of D's scales, which are `x`, against the codes of its block
  CHECK_POISON,  // poisons each element of `x`
  CHECK_FILL_WEIGHTS, // gives the tensors of `b_weights` their values
} CheckStep;

// The indices of the values that an expression reads. Input i is at kCheckFirstInput + i.
enum {
  kCheckAcc,
  kCheckAcc2,
  kCheckC,
  kCheckAlpha,
  kCheckBeta,
  kCheckRow,
  kCheckColumn,
  kCheckFirstInput,
  kCheckMaxInputs = 8
};

// One element: its position, its value, the expected value, and how far the two may differ.
typedef struct CheckFinding {
  long long batch, row, column;
  double found, expected, bound;
} CheckFinding;

// Everything read from memory that is needed to judge one element of a fused output. The GPU saves
// some of these for the host to judge again.
typedef struct CheckSample {
  CheckFinding at;
  CheckBall acc, acc2;
  double scale; // as found, where the output is a scaled D
} CheckSample;

enum {
  kCheckSampledPatches = 1024,
  kCheckSamples = kCheckSampledPatches * kCheckPatch * kCheckPatch
};

// What a job on an output covers where the problem has groups, gather or scatter: all of one group,
// or of the whole problem. Rows are counted as the product has them.
typedef struct CheckRouting {
  int first_batch, batches; // without routing, all of this is 0
  int first_row, end_row, first_k, end_k;
  const int *a_rows, *x_rows; // where those rows lie in A and in the output; null for in place
} CheckRouting;

typedef struct CheckJob {
  CheckStep step;
  long long count; // of indices
  int by_warps;    // only for CHECK_COMPARE on a GPU: the lanes of a warp share each index's K
  CheckMatrix x, a, b, c;
  int integers; // if not 0, the data are integers up to this size; else reals, or any integers
  double alpha, beta;
  double epsilon; // of the epilogue's type: the distance from 1 to the next number
  // A dot product may be off by `sum_error` times the sum of its terms' magnitudes, plus
  // `sum_floor` for underflow.
  double sum_error, sum_floor;
  double exact_magnitude; // below this, no partial sum of integers can round
  // Only for a fused epilogue. A vector has a single row or column.
  CheckExpression expression;
  CheckMatrix b2, inputs[kCheckMaxInputs];
  int input_count, gated, reads_c;
  // Only with scales. Those that an operand lacks have no data.
  int scaled;
  CheckMatrix a_scale, b_scale, b2_scale;
  CheckMatrix codes; // the type that A is quantized to, if it is
  int rounds_scales_up;
  CheckMatrix d, d_scale; // only while a scaled D, or its scales, are checked
  int rounds_d_scales_up;
  int exact_weights;                  // the kernel does not round those of `b_weights` to A's type
  CheckWeights b_weights, b2_weights; // only with a format; B's own bytes are then never read
  CheckRouting routing;
  // Only for a reduced output. CHECK_COMPARE then takes an `x` of D's size that has no data, and
  // leaves a range for each line of each patch.
  unsigned char reduction, per_row, per_column, reduces_in_f32;
  CheckRange *ranges;
  CheckSample *samples; // optional: kCheckSamples poisoned entries, which CHECK_COMPARE fills
} CheckJob;

typedef struct CheckReport {
  unsigned long long faults;
  unsigned long long unjudged; // elements with no bound, which may hold anything
  CheckFinding fault;          // one of the faults
} CheckReport;

#endif
