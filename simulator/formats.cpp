// The number formats, and how the matrix instructions add their products.
#include <cmath>
#include <cstring>

#include "machine.h"

namespace {

constexpr unsigned char kLargestE4m3 = 0x7E, kLargestE5m2 = 0x7B; // the codes of 448 and 57344
// The bits of an f32 that remain with 10 and with 13 fraction bits.
constexpr unsigned kTf32Mask = 0xFFFFE000, kFp8SumMask = 0xFFFFFC00;

template <typename T> T read(const void *array, unsigned index) {
  T value;
  std::memcpy(&value, static_cast<const char *>(array) + index * sizeof value, sizeof value);
  return value;
}

template <typename T> void write(void *array, unsigned index, T value) {
  std::memcpy(static_cast<char *>(array) + index * sizeof value, &value, sizeof value);
}

float widen_half(unsigned bits) {
  const unsigned exponent = bits >> 10 & 31U, fraction = bits & 1023U;
  const float magnitude =
      exponent == 0
          ? static_cast<float>(fraction) * 0x1p-24F
          : __uint_as_float((exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13);
  return bits & 0x8000U ? -magnitude : magnitude;
}

// e4m3 has no infinity, and one NaN of each sign.
float widen_e4m3(unsigned bits) {
  const unsigned exponent = bits >> 3 & 15U, fraction = bits & 7U;
  const float magnitude = (bits & 0x7FU) == 0x7F ? NAN
                          : exponent == 0
                              ? static_cast<float>(fraction) * 0x1p-9F
                              : __uint_as_float((exponent + 120) << 23 | fraction << 20);
  return bits & 0x80U ? -magnitude : magnitude;
}

// Rounds to nearest even, and saturates. The codes up to `largest` are the format's finite
// magnitudes in rising order, so this simply searches them.
unsigned char narrow_fp8(model::Format format, unsigned char largest, float value) {
  if (std::isnan(value))
    return 0x7F;
  unsigned char code = 0;
  for (; code < largest; ++code) {
    const float middle =
        (model::widen(format, code) + model::widen<unsigned char>(format, code + 1)) / 2;
    if (std::fabs(value) < middle || (std::fabs(value) == middle && code % 2 == 0))
      break;
  }
  return std::signbit(value) ? code | 0x80 : code;
}

float flush_subnormal(float value) {
  return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value) : value;
}

} // namespace

unsigned char ptx::narrow_e4m3(float value) {
  return narrow_fp8(model::Format::kE4m3, kLargestE4m3, value);
}
unsigned char ptx::narrow_e5m2(float value) {
  return narrow_fp8(model::Format::kE5m2, kLargestE5m2, value);
}
int ptx::round_f64(double value) {
  return std::isnan(value)
             ? 0
             : static_cast<int>(std::fmin(std::fmax(std::nearbyint(value), INT32_MIN), INT32_MAX));
}
// The top bit of a pick fills the byte with the sign of the one that it names.
unsigned ptx::permute_bytes(unsigned low, unsigned high, unsigned picks) {
  const unsigned words[] = {low, high};
  unsigned result = 0;
  for (unsigned i = 0; i < 4; ++i, picks >>= 4) {
    const auto byte = read<unsigned char>(words, picks & 7U);
    write<unsigned char>(&result, i, picks & 8U ? (byte >> 7) * 0xFF : byte);
  }
  return result;
}
float ptx::ex2(float x) { return flush_subnormal(std::exp2(x)); }
float ptx::rcp(float x) { return flush_subnormal(1 / flush_subnormal(x)); }
float ptx::lg2(float x) { return std::log2(x); }
float ptx::square_root(float x) { return std::sqrt(x); }
float ptx::inverse_root(float x) { return 1 / std::sqrt(x); }

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names.
unsigned __float_as_uint(float value) { return read<unsigned>(&value, 0); }
float __uint_as_float(unsigned bits) { return read<float>(&bits, 0); }
// NOLINTEND(bugprone-reserved-identifier)

namespace model {

unsigned element_bytes(Format format) {
  switch (format) {
  case Format::kF64:
    return 8;
  case Format::kF32:
  case Format::kTf32:
  case Format::kS32:
    return 4;
  case Format::kF16:
  case Format::kBf16:
    return 2;
  default:
    return 1;
  }
}

double load_element(Format format, const void *array, unsigned index) {
  switch (format) {
  case Format::kF64:
    return read<double>(array, index);
  case Format::kF32:
    return read<float>(array, index);
  case Format::kTf32: // tensor cores ignore the low bits
    return __uint_as_float(read<unsigned>(array, index) & kTf32Mask);
  case Format::kF16:
    return widen_half(read<unsigned short>(array, index));
  case Format::kBf16:
    return __uint_as_float(unsigned{read<unsigned short>(array, index)} << 16);
  case Format::kE4m3:
    return widen_e4m3(read<unsigned char>(array, index));
  case Format::kE5m2:
    return widen_half(unsigned{read<unsigned char>(array, index)} << 8);
  case Format::kS8:
    return read<signed char>(array, index);
  case Format::kU8:
    return read<unsigned char>(array, index);
  default:
    return read<int>(array, index);
  }
}

float round_tf32(float value) {
  return std::isnan(value) ? value : __uint_as_float((__float_as_uint(value) + 0x1000) & kTf32Mask);
}

// To bf16 or f16, rounding to nearest even.
unsigned short narrow(Format format, float value) {
  const uint32_t sign = __float_as_uint(value) >> 16 & 0x8000,
                 magnitude = __float_as_uint(value) & 0x7FFFFFFF;
  uint32_t result;
  if (std::isnan(value))
    return 0x7FFF;
  if (format == Format::kBf16)
    result = (magnitude + 0x7FFF + (magnitude >> 16 & 1)) >> 16;
  else if (std::fabs(value) >= 65520) // rounds to infinity
    result = 0x7C00;
  else if (std::fabs(value) < 0x1p-14F) // subnormal
    result = static_cast<uint32_t>(std::nearbyint(std::fabs(value) * 0x1p24F));
  else
    result = (magnitude - (112U << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
  return static_cast<unsigned short>(sign | result);
}

// Rounding to f32 towards an odd number keeps the second rounding from seeing a false tie.
unsigned fma_pairs(Format format, unsigned a, unsigned b, unsigned c) {
  unsigned pair = 0;
  for (unsigned half = 0; half < 2; ++half) {
    const double sum = load_element(format, &a, half) * load_element(format, &b, half) +
                       load_element(format, &c, half);
    auto single = static_cast<float>(sum);
    if (std::isfinite(single) && single != sum && __float_as_uint(single) % 2 == 0)
      single = std::nextafter(single, sum > single ? INFINITY : -INFINITY);
    write(&pair, half, narrow(format, single));
  }
  return pair;
}

void add_products(const Formats &formats, void *sums, unsigned index, const double *a,
                  const double *b, unsigned count, bool accumulate) {
  double sum = accumulate ? load_element(formats.sums, sums, index) : 0;
  double partial[4] = {}; // four independent sums, for speed; K is always a multiple of 4
  for (unsigned k = 0; k < count; k += 4)
    for (unsigned i = 0; i < 4; ++i)
      partial[i] += a[k + i] * b[k + i];
  sum += (partial[0] + partial[1]) + (partial[2] + partial[3]);
  if (formats.sums == Format::kF64)
    write(sums, index, sum);
  else if (formats.sums == Format::kS32)
    write(sums, index, static_cast<unsigned>(static_cast<long long>(sum)));
  else if (formats.sums == Format::kF16)
    write(sums, index, narrow(Format::kF16, static_cast<float>(sum)));
  else if (element_bytes(formats.a) == 1) // sums of 8-bit floats are cut to 13 fraction bits
    write(sums, index, __float_as_uint(static_cast<float>(sum)) & kFp8SumMask);
  else
    write(sums, index, static_cast<float>(sum));
}

int dot_bytes(Format a_format, Format b_format, unsigned a, unsigned b, int sum) {
  const auto byte = [](Format format, unsigned word) {
    return format == Format::kS8 ? (word & 0x7FU) - (word & 0x80U) : word & 0xFFU;
  };
  auto total = static_cast<unsigned>(sum);
  for (unsigned shift = 0; shift < 32; shift += 8)
    total += byte(a_format, a >> shift) * byte(b_format, b >> shift);
  return static_cast<int>(total);
}

} // namespace model
