// What a reduced output may be, given what each of its terms may be. Every reduction rises with
// each term, so the ends of the terms' intervals give the ends of the result's. Like reference.h,
// this compiles both as C and as CUDA.
#ifndef REFERENCE_REDUCTION_H
#define REFERENCE_REDUCTION_H

#ifndef __CUDACC__
#include "expression.h"
#endif

typedef enum CheckReduction {
  CHECK_NO_REDUCTION,
  CHECK_SUM,
  CHECK_LARGEST,
  CHECK_SMALLEST,
  CHECK_LOG_SUM_EXP
} CheckReduction;

// The reduction of some terms, in exact arithmetic.
typedef struct CheckRange {
  double low, high;
  double magnitude;        // the sum of those of the finite terms
  int is_whole, unbounded; // every term is an exact integer; some term may be anything
} CheckRange;

CHECK_FUNCTION double check_join(int reduction, double x, double y) {
  if (reduction == CHECK_SUM || x != x || y != y)
    return x + y;
  if (reduction == CHECK_SMALLEST)
    return fmin(x, y);
  const double larger = fmax(x, y);
  return reduction == CHECK_LARGEST || !check_is_finite(larger)
             ? larger
             : larger + log1p(exp(fmin(x, y) - larger));
}

// Of no terms.
CHECK_FUNCTION CheckRange check_empty_range(int reduction) {
  const double end = reduction == CHECK_SUM        ? 0
                     : reduction == CHECK_SMALLEST ? check_infinity()
                                                   : -check_infinity();
  const CheckRange range = {end, end, 0, 1, 0};
  return range;
}

CHECK_FUNCTION CheckRange check_range_of(CheckBall term) {
  const CheckRange range = {term.value - term.error, term.value + term.error,
                            check_is_finite(term.value) ? fabs(term.value) + term.error : 0,
                            term.error == 0 && term.value == floor(term.value),
                            !check_is_finite(term.error)};
  return range;
}

CHECK_FUNCTION CheckRange check_join_ranges(int reduction, CheckRange x, CheckRange y) {
  const CheckRange range = {check_join(reduction, x.low, y.low),
                            check_join(reduction, x.high, y.high), x.magnitude + y.magnitude,
                            x.is_whole && y.is_whole, x.unbounded || y.unbounded};
  return range;
}

// Allows for the rounding of a kernel that joins `terms` values, in f32 if `single`. No term passes
// through more than a thread's own sums or subtiles, and then one step for each 512 terms.
CHECK_FUNCTION CheckBall check_reduced(int reduction, CheckRange range, double terms, int single) {
  enum { kThreadSums = 300, kThreadJoins = 32, kStepTerms = 512, kJoinUlps = 32 };
  const double epsilon = single ? 0x1p-23 : 0x1p-52, largest = single ? 0x1p127 : 0x1p1023;
  if (range.unbounded || (reduction == CHECK_SUM && range.magnitude > largest))
    return check_ball(0, check_infinity());
  if (!check_is_finite(range.low))
    return check_ball(range.low, 0);
  const double steps = terms / kStepTerms;
  const double farthest = fmax(fabs(range.low), fabs(range.high));
  const int is_exact = range.is_whole && range.magnitude * epsilon <= 2;
  const double rounding =
      reduction == CHECK_LOG_SUM_EXP        ? (kThreadJoins + steps) * (farthest + kJoinUlps)
      : reduction == CHECK_SUM && !is_exact ? fmin(terms, kThreadSums + steps) * range.magnitude
                                            : 0;
  const double half = (range.high - range.low) / 2;
  // Taking the middle rounds too, unless the ends are the same.
  return check_ball(range.low + half,
                    half + rounding * epsilon + (half > 0 ? farthest * 0x1p-51 : 0));
}

#endif
