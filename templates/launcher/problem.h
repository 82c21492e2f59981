// A kernel's first argument. Leading dimensions and batch strides count elements.
typedef struct Problem {
  const void *a, *b, *c;
  void *d;
  long long m, n, k, batch;
  long long lda, ldb, ldc, ldd;
  long long stride_a, stride_b, stride_c, stride_d;
  double alpha, beta;
  void *workspace;
  unsigned long long workspace_bytes;
} Problem;
