// wgmma, stmatrix and the 16-bit formats, from the PTX manual's layouts. A wgmma reads its operands
// only when its group is waited for, so a stage that is released early shows as poison.
#include <cmath>
#include <cstring>

#include "machine.h"

namespace model {
namespace {

constexpr unsigned kK = 16, kElementBytes = 2;

struct MatrixDescriptor {
  unsigned start, leading_bytes, stride_bytes, swizzle_bytes;
  bool transposed;
};

MatrixDescriptor decode(unsigned long long bits, bool transposed) {
  const auto field = [bits](int first) {
    return static_cast<unsigned>(bits >> first & 0x3FFF) << 4;
  };
  const unsigned widths[] = {0, 128, 64, 32};
  if ((bits & ~0xC0003FFF3FFF3FFFULL) != 0 || bits >> 62 == 0)
    fail("matrix descriptor %#llx sets a reserved bit or a base offset, or has no swizzle", bits);
  return {field(0), field(16), field(32), widths[bits >> 62], transposed};
}

// A pattern is 8 lines of the swizzle's width. K-major lines run along K, and the stride offset
// leads to the next 8 rows. Transposed lines run along M or N: the leading offset leads to the next
// pattern that way, and the stride offset to the next 8 positions along K.
void read_row(const MatrixDescriptor &matrix, Format format, unsigned row, float (&values)[kK]) {
  const unsigned width = matrix.swizzle_bytes, row_bytes = row * kElementBytes;
  const unsigned first =
      matrix.start + (matrix.transposed
                          ? row_bytes / width * matrix.leading_bytes + row_bytes % width
                          : row / 8 * matrix.stride_bytes + row % 8 * width);
  for (unsigned k = 0; k < kK; ++k) {
    const unsigned step =
        matrix.transposed ? k / 8 * matrix.stride_bytes + k % 8 * width : k * kElementBytes;
    unsigned short bits;
    std::memcpy(&bits, shared_at(swizzle(first + step, width), kElementBytes), sizeof bits);
    values[k] = widen(format, bits);
  }
}

// Warp w of the warpgroup has rows 16w to 16w + 15. Of each 8 columns, lane l has rows l / 4 and
// l / 4 + 8 at columns 2 (l % 4) and the next, in four consecutive registers.
void multiply(const Product &product) {
  const MatrixDescriptor a = decode(product.descriptors[0], product.transposed[0]);
  const MatrixDescriptor b = decode(product.descriptors[1], product.transposed[1]);
  const unsigned thread = machine.current->index % 128, lane = thread % kWarpThreads;
  float rows[2][kK], column[kK];
  for (unsigned half = 0; half < 2; ++half)
    read_row(a, product.format, thread / kWarpThreads * 16 + half * 8 + lane / 4, rows[half]);
  for (unsigned own = 0; own < static_cast<unsigned>(product.n) / 4; ++own) {
    read_row(b, product.format, own / 2 * 8 + lane % 4 * 2 + own % 2, column);
    for (unsigned half = 0; half < 2; ++half) {
      float &accumulator = product.accumulators[own / 2 * 4 + half * 2 + own % 2];
      float sum = product.accumulate ? accumulator : 0;
      for (unsigned k = 0; k < kK; ++k)
        sum += rows[half][k] * column[k];
      accumulator = sum;
    }
  }
}

uint32_t bits_of(float value) {
  uint32_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

float float_of(uint32_t bits) {
  float value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

} // namespace

float widen(Format format, unsigned short bits) {
  if (format == Format::kBf16)
    return float_of(uint32_t{bits} << 16);
  const uint32_t exponent = bits >> 10 & 31U, fraction = bits & 1023U;
  const float magnitude =
      exponent == 0 ? static_cast<float>(fraction) * 0x1p-24F
                    : float_of((exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13);
  return float_of(bits_of(magnitude) | (bits & 0x8000U) << 16);
}

// Rounds to nearest even.
unsigned short narrow(Format format, float value) {
  const uint32_t sign = bits_of(value) >> 16 & 0x8000, magnitude = bits_of(value) & 0x7FFFFFFF;
  uint32_t result;
  if (std::isnan(value))
    return 0x7FFF;
  if (format == Format::kBf16)
    result = (magnitude + 0x7FFF + (magnitude >> 16 & 1)) >> 16;
  else if (std::fabs(value) >= 65520)
    result = 0x7C00;
  else if (std::fabs(value) < 0x1p-14F)
    result = static_cast<uint32_t>(std::nearbyint(std::fabs(value) * 0x1p24F));
  else
    result = (magnitude - (112U << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
  return static_cast<unsigned short>(sign | result);
}

void issue_product(const Product &product) {
  if (product.n % 8 != 0 || product.n > 256)
    fail("there is no wgmma with N = %d", product.n);
  machine.current->products.items.push_back(product);
}

// The wait covers the whole warp's products, so that one lane may then speak for it.
void await_products(int pending_groups) {
  preempt();
  machine.current->products.retire(static_cast<size_t>(pending_groups), multiply);
  __syncwarp();
}

// Lanes 8i to 8i + 7 give the lines of matrix i. Lane l holds its row l / 4, from column 2 (l % 4).
void store_matrices(unsigned line, const unsigned *pairs, bool transposed) {
  unsigned lines[kWarpThreads];
  gather(shared_offset(line, 16, 16), lines);
  const unsigned lane = machine.current->index % kWarpThreads;
  for (unsigned i = 0; i < 8; ++i) {
    const unsigned matrix = i / 2, row = lane / 4, column = lane % 4 * 2 + i % 2;
    const auto bits = static_cast<unsigned short>(pairs[matrix] >> i % 2 * 16);
    const unsigned offset = transposed ? lines[8 * matrix + column] + row * kElementBytes
                                       : lines[8 * matrix + row] + column * kElementBytes;
    std::memcpy(machine.current->block->shared + offset, &bits, sizeof bits);
  }
}

} // namespace model

void ptx::wgmma_commit() { model::machine.current->products.commit(); }
