// Small integer helpers, for positive arguments.
#ifndef BASE_NUMBERS_H
#define BASE_NUMBERS_H

#include <stdbool.h>

static inline int min_int(int x, int y) { return x < y ? x : y; }
static inline int max_int(int x, int y) { return x > y ? x : y; }
static inline int divide_up(int x, int y) { return (x + y - 1) / y; }
static inline int round_up(int x, int multiple) { return divide_up(x, multiple) * multiple; }
static inline bool is_power_of_two(int x) { return x > 0 && (x & (x - 1)) == 0; }

static inline int greatest_common_divisor(int x, int y) {
  while (y != 0) {
    const int rest = x % y;
    x = y;
    y = rest;
  }
  return x;
}

#endif
