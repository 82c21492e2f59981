// wgmma, from the PTX manual's layouts. It reads its operands only when its group is waited for, so
// a stage that is released early shows as poison.
#include "machine.h"

namespace model {
namespace {

constexpr unsigned kKBytes = 32;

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
void read_row(const MatrixDescriptor &matrix, Format format, unsigned row,
              double (&values)[kKBytes]) {
  const unsigned width = matrix.swizzle_bytes, bytes = element_bytes(format),
                 row_bytes = row * bytes;
  const unsigned first =
      matrix.start + (matrix.transposed
                          ? row_bytes / width * matrix.leading_bytes + row_bytes % width
                          : row / 8 * matrix.stride_bytes + row % 8 * width);
  for (unsigned k = 0; k < kKBytes / bytes; ++k) {
    const unsigned step =
        matrix.transposed ? k / 8 * matrix.stride_bytes + k % 8 * width : k * bytes;
    values[k] = load_element(format, shared_at(swizzle(first + step, width), bytes), 0);
  }
}

// Warp w of the warpgroup has rows 16w to 16w + 15. Of each 8 columns, lane l has rows l / 4 and
// l / 4 + 8 at columns 2 (l % 4) and the next, in four consecutive registers.
void multiply(const Product &product) {
  const Formats &formats = product.formats;
  const MatrixDescriptor a = decode(product.descriptors[0], product.transposed[0]);
  const MatrixDescriptor b = decode(product.descriptors[1], product.transposed[1]);
  const unsigned thread = machine.current->index % 128, lane = thread % kWarpThreads;
  double rows[2][kKBytes], column[kKBytes];
  for (unsigned half = 0; half < 2; ++half)
    read_row(a, formats.a, thread / kWarpThreads * 16 + half * 8 + lane / 4, rows[half]);
  for (unsigned own = 0; own < static_cast<unsigned>(product.n) / 4; ++own) {
    read_row(b, formats.b, own / 2 * 8 + lane % 4 * 2 + own % 2, column);
    for (unsigned half = 0; half < 2; ++half)
      add_products(formats, product.accumulators, own / 2 * 4 + half * 2 + own % 2, rows[half],
                   column, kKBytes / element_bytes(formats.a), product.accumulate);
  }
}

} // namespace

void issue_product(const Product &product) {
  const int unit = product.formats.sums == Format::kS32 && product.n > 32 ? 16 : 8;
  if (product.n % unit != 0 || product.n > 256)
    fail("there is no wgmma with N = %d", product.n);
  if ((product.transposed[0] || product.transposed[1]) && element_bytes(product.formats.a) != 2)
    fail("wgmma transposes only 16-bit types");
  machine.current->products.items.push_back(product);
}

// The wait covers the whole warp's products, so that one lane may then speak for it.
void await_products(int pending_groups) {
  preempt();
  machine.current->products.retire(static_cast<size_t>(pending_groups), multiply);
  __syncwarp();
}

} // namespace model

void ptx::wgmma_commit() { model::machine.current->products.commit(); }
