// wgmma, from the PTX manual's layouts. It reads its operands only when its group is waited for, so
// a stage that is released early shows as poison.
#include <cstring>

#include "machine.h"

namespace model {
namespace {

constexpr unsigned kKBytes = 32; // of one instruction, whatever the type
constexpr unsigned kWarpRows = 16;
constexpr int kMaxN = 256;

struct MatrixDescriptor {
  unsigned start, leading_bytes, stride_bytes, swizzle_bytes;
  bool transposed;
};

MatrixDescriptor decode(unsigned long long bits, bool transposed) {
  // Three fields of 14 bits count in multiples of 16 bytes. The top two bits name the swizzle.
  constexpr int kStartBit = 0, kLeadingBit = 16, kStrideBit = 32, kSwizzleBit = 62;
  constexpr unsigned long long kKnownBits = 0xC0003FFF3FFF3FFF;
  const auto bytes = [bits](int first_bit) {
    return static_cast<unsigned>(bits >> first_bit & 0x3FFF) * 16;
  };
  const unsigned swizzle_bytes[] = {0, 128, 64, 32};
  if ((bits & ~kKnownBits) != 0 || bits >> kSwizzleBit == 0)
    fail("matrix descriptor %#llx sets a reserved bit or a base offset, or has no swizzle", bits);
  return {bytes(kStartBit), bytes(kLeadingBit), bytes(kStrideBit),
          swizzle_bytes[bits >> kSwizzleBit], transposed};
}

// Reads a row of A or a column of B. The swizzle repeats in a pattern of 8 lines of its own width.
//   K-major:    lines run along K, and the stride offset leads to the next 8 rows.
//   Transposed: lines run along M or N, and the leading offset leads to the next pattern in that
//               direction. The stride offset leads to the next 8 positions along K.
void read_row(const MatrixDescriptor &matrix, Format format, unsigned row,
              double (&values)[kKBytes]) {
  const unsigned width = matrix.swizzle_bytes, bytes = element_bytes(format),
                 row_bytes = row * bytes;
  const unsigned first =
      matrix.start + (matrix.transposed
                          ? row_bytes / width * matrix.leading_bytes + row_bytes % width
                          : row / 8 * matrix.stride_bytes + row % 8 * width);
  for (unsigned k = 0; k < kKBytes / bytes; ++k) {
    const unsigned offset =
        matrix.transposed ? k / 8 * matrix.stride_bytes + k % 8 * width : k * bytes;
    values[k] = load_element(format, shared_at(swizzle(first + offset, width), bytes), 0);
  }
}

// The running warp's rows of A. From registers, lane l has rows l / 4 and l / 4 + 8 in turn, first
// with word l % 4 along K and then with the one 4 further on.
template <typename ProductOf>
void read_a(ProductOf product_of, double (&rows)[kWarpRows][kKBytes]) {
  const Product &product = product_of(0);
  const Format format = product.formats.a;
  if (product.a_fragment) {
    const unsigned per_word = 4 / element_bytes(format);
    for (unsigned row = 0; row < kWarpRows; ++row) {
      for (unsigned k = 0; k < kKBytes / element_bytes(format); ++k) {
        const unsigned word = k / per_word;
        const unsigned *fragment = product_of(row % 8 * 4 + word % 4).a_fragment;
        rows[row][k] = load_element(format, &fragment[word / 4 * 2 + row / 8], k % per_word);
      }
    }
    return;
  }
  const MatrixDescriptor a = decode(product.descriptors[0], product.transposed[0]);
  const unsigned first_row = machine.current->index % kWarpgroupThreads / kWarpThreads * kWarpRows;
  for (unsigned row = 0; row < kWarpRows; ++row)
    read_row(a, format, first_row + row, rows[row]);
}

// Warp w of the warpgroup has rows 16w to 16w + 15. Of each 8 columns, lane l has rows l / 4 and
// l / 4 + 8 at columns 2 (l % 4) and the next, in four consecutive registers. A warp decodes each
// row and column once, for all its lanes.
template <typename ProductOf> void multiply(ProductOf product_of) {
  const Product &product = product_of(0);
  const Formats &formats = product.formats;
  for (unsigned lane = 1; lane < kWarpThreads; ++lane)
    if (std::memcmp(product_of(lane).descriptors, product.descriptors,
                    sizeof product.descriptors) != 0)
      fail("the lanes of its warp give a wgmma different descriptors");
  const MatrixDescriptor b = decode(product.descriptors[1], product.transposed[1]);
  const unsigned count = kKBytes / element_bytes(formats.a);
  double rows[kWarpRows][kKBytes], values[kKBytes];
  read_a(product_of, rows);
  for (unsigned column = 0; column < static_cast<unsigned>(product.n); ++column) {
    read_row(b, formats.b, column, values);
    for (unsigned row = 0; row < kWarpRows; ++row) {
      const Product &own = product_of(row % 8 * 4 + column % 8 / 2);
      add_products(formats, own.accumulators, column / 8 * 4 + row / 8 * 2 + column % 2, rows[row],
                   values, count, own.accumulate);
    }
  }
}

} // namespace

void issue_product(const Product &product) {
  const int n_multiple = product.formats.sums == Format::kS32 && product.n > 32 ? 16 : 8;
  if (product.n % n_multiple != 0 || product.n > kMaxN)
    fail("there is no wgmma with N = %d", product.n);
  if ((product.transposed[0] || product.transposed[1]) && element_bytes(product.formats.a) != 2)
    fail("wgmma transposes only 16-bit types");
  machine.current->products.items.push_back(product);
}

// The wait completes the products of the whole warp, so a single lane may then release the stage.
void await_products(int pending_groups) {
  preempt();
  std::vector<Product> due;
  machine.current->products.retire(static_cast<size_t>(pending_groups),
                                   [&due](const Product &product) { due.push_back(product); });
  collective(&due, [](auto due_of) {
    for (unsigned lane = 1; lane < kWarpThreads; ++lane)
      if (due_of(lane)->size() != due_of(0)->size())
        fail("the lanes of its warp have started different numbers of wgmma");
    for (size_t i = 0; i < due_of(0)->size(); ++i)
      multiply([&](unsigned lane) -> const Product & { return (*due_of(lane))[i]; });
  });
}

} // namespace model

void ptx::wgmma_commit() { model::machine.current->products.commit(); }
