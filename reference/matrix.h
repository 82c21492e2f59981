// A matrix in memory, and the number formats of its elements. Like reference.h, it compiles both as
// C and as CUDA.
#ifndef REFERENCE_MATRIX_H
#define REFERENCE_MATRIX_H

#ifndef __CUDACC__
#include <string.h>

#include "expression.h"
#endif

enum { kCheckPoison = 0xFF };

typedef struct CheckMatrix {
  unsigned char *data;
  long long rows, columns, batches, ld, stride;
  int row_major, bytes, exponent_bits, fraction_bits; // an integer has no exponent
  unsigned seed; // an element's value depends on this and on its position alone
  unsigned char is_unsigned;
  // Random values shrink by up to so many bits, so that not every result saturates.
  unsigned char spread_bits;
  // Only for scales: the operand's elements that share one, and by how many bits its values shrink.
  int block_rows, block_columns, shrink_bits;
  int quantized_columns; // where a call quantizes the matrix, so many of a row share a scale
} CheckMatrix;

// With splitmix64's constants.
CHECK_FUNCTION unsigned long long check_hash(const CheckMatrix *x, long long position) {
  unsigned long long z =
      ((unsigned long long)position + ((unsigned long long)x->seed << 44)) * 0x9E3779B97F4A7C15ULL;
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9ULL;
  return (z ^ z >> 27) * 0x94D049BB133111EBULL;
}

// The exponent's bias.
CHECK_FUNCTION int check_bias(const CheckMatrix *x) { return (1 << (x->exponent_bits - 1)) - 1; }

// The distance between neighbouring numbers of the matrix's type, around `value`.
CHECK_FUNCTION double check_spacing(const CheckMatrix *x, double value) {
  int exponent = 0;
  frexp(fmax(fabs(value), ldexp(1.0, 1 - check_bias(x))), &exponent);
  return ldexp(1.0, exponent - 1 - x->fraction_bits);
}

// To the nearest number of the matrix's type, ties to even.
CHECK_FUNCTION double check_round(const CheckMatrix *x, double value) {
  if (x->exponent_bits == 0) // s32 wraps
    return value - floor(value / 0x1p32 + 0.5) * 0x1p32;
  const double spacing = check_spacing(x, value), rounded = rint(value / spacing) * spacing;
  return fabs(rounded) < ldexp(2.0, check_bias(x)) ? rounded : rounded * check_infinity();
}

CHECK_FUNCTION unsigned char *check_at(const CheckMatrix *x, long long batch, long long row,
                                       long long column) {
  return x->data + x->bytes * (batch * x->stride +
                               (x->row_major ? row * x->ld + column : column * x->ld + row));
}

CHECK_FUNCTION int check_is_tf32(const CheckMatrix *x) {
  return x->bytes == 4 && x->fraction_bits == 10;
}

// Shifting a narrow float's bits into an f32 gives a value that is too small by this factor, since
// their exponents have different biases.
CHECK_FUNCTION double check_rescale(const CheckMatrix *x) {
  return x->exponent_bits == 4 ? 0x1p120 : x->exponent_bits == 5 ? 0x1p112 : 1.0;
}

CHECK_FUNCTION double check_load(const CheckMatrix *x, const unsigned char *at) {
  if (x->bytes == 8)
    return *(const double *)at;
  if (x->exponent_bits == 0)
    return x->bytes == 4 ? *(const int *)at : *at - (x->is_unsigned ? 0 : 2 * (*at & 0x80));
  unsigned wide = 0;
  if (x->bytes == 4) {
    wide = *(const unsigned *)at;
    wide = check_is_tf32(x) ? (wide + 0x1000) & 0xFFFFE000U : wide;
  } else {
    const unsigned bits = x->bytes == 2 ? *(const unsigned short *)at : *at;
    const unsigned all_ones = (1U << (8 * x->bytes - 1)) - 1, magnitude = bits & all_ones;
    // Whether it is an infinity or a NaN. e4m3 has only a NaN, with every bit set.
    const int special = x->exponent_bits == 4
                            ? magnitude == all_ones
                            : magnitude >> x->fraction_bits == all_ones >> x->fraction_bits;
    wide = (bits > all_ones ? 0x80000000U : 0) | magnitude << (23 - x->fraction_bits) |
           (special ? 0x7F800000U : 0);
  }
  float value = 0;
  memcpy(&value, &wide, sizeof value);
  return value * (float)check_rescale(x);
}

// The value must be finite, and exactly representable in the matrix's type.
CHECK_FUNCTION void check_store(const CheckMatrix *x, unsigned char *at, double value) {
  const float scaled = (float)(value / check_rescale(x));
  unsigned bits = 0;
  memcpy(&bits, &scaled, sizeof bits);
  if (x->exponent_bits == 0)
    bits = (unsigned)(int)value;
  else if (x->bytes < 4)
    bits = bits >> 31 << (8 * x->bytes - 1) | (bits & 0x7FFFFFFFU) >> (23 - x->fraction_bits);
  if (x->bytes == 8)
    *(double *)at = value;
  else if (x->bytes == 4)
    *(unsigned *)at = bits;
  else if (x->bytes == 2)
    *(unsigned short *)at = (unsigned short)bits;
  else
    *at = (unsigned char)bits;
}

CHECK_FUNCTION void check_poison(const CheckMatrix *x, unsigned char *at) {
  for (int i = 0; i < x->bytes; ++i)
    at[i] = kCheckPoison;
}

// What a fused epilogue stores for a value. The 8-bit types saturate, and so does s32 from a float.
CHECK_FUNCTION double check_convert(const CheckMatrix *x, double value) {
  if (x->exponent_bits == 0) {
    const double low = x->is_unsigned ? 0 : -ldexp(0.5, 8 * x->bytes);
    return value != value ? 0 : fmin(fmax(rint(value), low), low + ldexp(1.0, 8 * x->bytes) - 1);
  }
  if (value != value || (x->bytes > 1 && !check_is_finite(value)))
    return value;
  if (x->bytes > 1)
    return check_round(x, value);
  enum { kLargestE4m3 = 448, kLargestE5m2 = 57344 };
  const double largest = x->exponent_bits == 4 ? kLargestE4m3 : kLargestE5m2;
  const double bounded = fmin(fmax(value, -largest), largest);
  return rint(bounded / check_spacing(x, bounded)) * check_spacing(x, bounded);
}

// The scale of an operand's element. It is 1 if the operand has none.
CHECK_FUNCTION double check_scale(const CheckMatrix *scales, long long batch, long long row,
                                  long long column) {
  return scales->data ? check_load(scales, check_at(scales, batch, row / scales->block_rows,
                                                    column / scales->block_columns))
                      : 1;
}

CHECK_FUNCTION double check_round_scale(double scale, int rounds_up) {
  int exponent = 0;
  return rounds_up && frexp(scale, &exponent) != 0.5 ? ldexp(1.0, exponent) : scale;
}

// The scale of a block with this largest magnitude, for codes of the type that `codes` has.
CHECK_FUNCTION double check_scale_for(double magnitude, const CheckMatrix *codes, int rounds_up) {
  const double least_magnitude = 1e-4F;
  return check_round_scale(
      (float)(fmax(magnitude, least_magnitude) / check_convert(codes, check_infinity())),
      rounds_up);
}

// The scale that quantizing gives the block that has this element.
CHECK_FUNCTION double check_computed_scale(const CheckMatrix *x, const CheckMatrix *codes,
                                           int rounds_up, long long batch, long long row,
                                           long long column) {
  const long long first = column - column % x->quantized_columns;
  double largest = 0;
  for (long long k = first; k < first + x->quantized_columns && k < x->columns; ++k)
    largest = fmax(largest, fabs(check_load(x, check_at(x, batch, row, k))));
  return check_scale_for(largest, codes, rounds_up);
}

#endif
