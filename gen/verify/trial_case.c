#include "verify/trial_case.h"

double trial_exact_magnitude(const Operation *operation) {
  const bool short_sums = type_is_fp8(operation->a.type) && operation->fast_accum;
  return ldexp(2, short_sums ? kFp8SumFractionBits : kTypes[operation->accumulator].fraction_bits);
}

// Where a long sum would round in a short format, the integers are only -1, 0 and 1.
int trial_integer_bound(const Operation *operation, const Trial *trial) {
  // The product of two integers up to kUsualBound has a mean magnitude of about 5, so a sum grows
  // by less than kGrowthPerTerm with each term.
  enum { kUsualBound = 4, kGrowthPerTerm = 8 };
  if (!trial->integers)
    return 0;
  const bool stays_exact =
      type_is_integer(operation->accumulator) ||
      kGrowthPerTerm * (double)trial->size.k < trial_exact_magnitude(operation);
  return stays_exact ? kUsualBound : 1;
}
