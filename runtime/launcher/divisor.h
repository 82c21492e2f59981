// Divides a number below 2^30 by one multiplication. A GPU takes over a hundred cycles to divide,
// and a block's first load waits for several quotients.
typedef struct Divisor {
  unsigned value, multiplier, shift;
} Divisor;
