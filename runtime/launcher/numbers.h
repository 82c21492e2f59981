// Arithmetic that the whole launcher shares.
#ifndef LAUNCHER_NUMBERS_H
#define LAUNCHER_NUMBERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LAUNCHER_BYTE_BITS = 8 };

static inline long long launcher_min(long long x, long long y) { return x < y ? x : y; }
static inline long long launcher_max(long long x, long long y) { return x > y ? x : y; }
static inline double launcher_smaller(double x, double y) { return x < y ? x : y; }
static inline double launcher_larger(double x, double y) { return x > y ? x : y; }

// To the nearest whole number, for one that is not negative. A catalog links no math library.
static inline double launcher_round(double x) { return (double)(long long)(x + 0.5); }

// Selecting a kernel takes about a hundred divisions, and many processors divide far more quickly
// in 32 bits than in 64.
static inline long long launcher_divide_up(long long x, long long y) {
  const bool fits_31_bits = (x | y) >> 31 == 0;
  return fits_31_bits ? (long long)((uint32_t)(x + y - 1) / (uint32_t)y) : x / y + (x % y != 0);
}

// The largest power of two that divides `number`.
static inline uint64_t launcher_lowest_bit(uint64_t number) { return number & -number; }

// The batch stride of a dense matrix. It wraps where it overflows, and validation then refuses the
// sizes.
static inline int64_t launcher_area(int64_t rows, int64_t columns) {
  return (int64_t)((uint64_t)rows * (uint64_t)columns);
}

// The largest of several limits, and by the factor `near` a little more for each that comes near
// it.
static inline double launcher_soft_largest(const double *limits, size_t count, double near) {
  double most = 0;
  double fourth_powers = 0;
  for (size_t i = 0; i < count; ++i) {
    most = launcher_larger(most, limits[i]);
    fourth_powers += limits[i] * limits[i] * limits[i] * limits[i];
  }
  return most + near * (fourth_powers / (most * most * most) - most);
}

// Near enough for an estimate, by Newton's method. A catalog links no maths library.
static inline double launcher_square_root(double value) {
  double root = 1;
  while (root * root < value)
    root *= 2;
  for (int step = 0; step < 3; ++step)
    root = (root + value / root) / 2;
  return root;
}

#endif
