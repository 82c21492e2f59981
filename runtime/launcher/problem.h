// What a call asks for. Leading dimensions and batch strides count elements.
#ifndef LAUNCHER_PROBLEM_H
#define LAUNCHER_PROBLEM_H

// A catalog makes room for only as many as it has, since each call copies them several times.
#ifndef LAUNCHER_MAX_EXTRAS
#define LAUNCHER_MAX_EXTRAS 12
#endif

// An input of the epilogue, or an output beside D.
typedef struct ProblemExtra {
  const void *data;
  long long ld, stride;
  double value; // of a scalar that is passed by value
} ProblemExtra;

typedef struct Problem {
  const void *a, *b, *c;
  void *d;
  long long m, n, k, batch;
  long long lda, ldb, ldc, ldd;
  long long stride_a, stride_b, stride_c, stride_d;
  double alpha, beta;
  void *workspace;
  unsigned long long workspace_bytes;
  const void *b2; // of a gated operation; it has B's leading dimension and stride
  ProblemExtra extras[LAUNCHER_MAX_EXTRAS];
} Problem;

#endif
