// A rectangle of an operand, which starts with its first element. It is cut into L2 lines.
typedef struct PrefetchArea {
  const char *start;
  long long ld_bytes;
  int l2_lines;   // in all, and 0 if there is nothing to prefetch
  Divisor across; // the L2 lines in one row of the rectangle
} PrefetchArea;
