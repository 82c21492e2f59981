// What a call asks for.
#ifndef LAUNCHER_PROBLEM_H
#define LAUNCHER_PROBLEM_H

#include "operation.h"
#include "partials.h"

// The leading dimension and the batch stride count elements. Those of a tensor that has another's
// strides are ignored.
typedef struct {
  const void *data;
  long long ld, stride;
  double value; // of a scalar that is passed by value
} ProblemTensor;

typedef struct {
  long long m, n, k, batch;
  long long a_row_count, d_row_count; // only where A is gathered, and where D is scattered
  double alpha, beta;
  void *workspace;
  unsigned long long workspace_bytes;
  ProblemTensor tensors[LAUNCHER_MAX_TENSORS]; // in the order of the operation's table
  Partials partials[LAUNCHER_MAX_REDUCED]; // for each reduced output; the launcher fills them in
} Problem;

static inline bool launcher_is_empty(const Problem *p) {
  return p->m == 0 || p->n == 0 || p->batch == 0;
}

// A size without a workspace counts for nothing.
static inline unsigned long long launcher_given_workspace_bytes(const Problem *p) {
  return p->workspace ? p->workspace_bytes : 0;
}

#endif
