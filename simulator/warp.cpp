// The instructions that a warp runs together, from the PTX manual's layouts.
#include <algorithm>
#include <cstring>

#include "machine.h"

namespace model {
namespace {

// Lanes 8i to 8i + 7 give the lines of matrix i. Lane l holds its row l / 4, from column 2 (l % 4).
// Calls `move` with each element's place in a register and in shared memory. Each lane moves its
// own when it next runs, because the instruction orders no memory between lanes.
template <typename Pair, typename Move>
void move_matrices(Pair *pairs, unsigned line, bool transposed, Move move) {
  unsigned char *places[8];
  struct Operands {
    unsigned char *line, **places;
  };
  preempt();
  collective(Operands{machine.current->block->shared + shared_offset(line, 16, 16), places},
             [&](auto lanes) {
               for (unsigned i = 0; i < 8 * kWarpThreads; ++i) {
                 const unsigned lane = i / 8, matrix = i / 2 % 4, row = lane / 4,
                                column = lane % 4 * 2 + i % 2;
                 lanes(lane).places[i % 8] = transposed ? lanes(8 * matrix + column).line + 2 * row
                                                        : lanes(8 * matrix + row).line + 2 * column;
               }
             });
  for (unsigned i = 0; i < 8; ++i)
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the last lane to arrive set `places`
    move(pairs[i / 2], i % 2 * 16, places[i]);
}

} // namespace

void load_matrices(unsigned *pairs, unsigned line, bool transposed) {
  move_matrices(
      pairs, line, transposed, [](unsigned &pair, unsigned shift, const unsigned char *shared) {
        pair = (shift ? pair : 0) | static_cast<unsigned>(shared[0] | shared[1] << 8) << shift;
      });
}

void store_matrices(unsigned line, const unsigned *pairs, bool transposed) {
  move_matrices(pairs, line, transposed, [](unsigned pair, unsigned shift, unsigned char *shared) {
    shared[0] = static_cast<unsigned char>(pair >> shift);
    shared[1] = static_cast<unsigned char>(pair >> shift >> 8);
  });
}

void shuffle(void *value, unsigned bytes, int lane) {
  struct Operands {
    void *value;
    unsigned source;
    unsigned long long sent;
  } own = {value, static_cast<unsigned>(lane) % kWarpThreads, 0};
  std::memcpy(&own.sent, value, bytes);
  collective(own, [bytes](auto lanes) {
    for (unsigned i = 0; i < kWarpThreads; ++i)
      std::memcpy(lanes(i).value, &lanes(lanes(i).source).sent, bytes);
  });
}

// A register holds E elements along K. Lane 4g + t has row or column g, at K = E t. A's registers
// step down 8 rows before they step along K by 4E. Of D, it has columns 2t and 2t + 1 of rows g and
// g + 8.
void multiply_warp(Formats formats, unsigned m, unsigned k, Fragments own) {
  collective(own, [&](auto lanes) {
    const unsigned per_register = std::max(1U, 4 / element_bytes(formats.a)), halves = m / 8;
    double a[16][32], b[8][32];
    for (unsigned i = 0; i < k; ++i) {
      const unsigned t = i / per_register % 4, unit = i / per_register / 4, e = i % per_register;
      for (unsigned row = 0; row < m; ++row)
        a[row][i] = load_element(formats.a, lanes(row % 8 * 4 + t).a,
                                 (unit * halves + row / 8) * per_register + e);
      for (unsigned column = 0; column < 8; ++column)
        b[column][i] = load_element(formats.b, lanes(column * 4 + t).b, unit * per_register + e);
    }
    for (unsigned row = 0; row < m; ++row)
      for (unsigned column = 0; column < 8; ++column)
        add_products(formats, lanes(row % 8 * 4 + column / 2).d, row / 8 * 2 + column % 2, a[row],
                     b[column], k);
  });
}

// Product p belongs to lanes 4p to 4p + 3, which hold rows or columns 0 to 3, and to the lanes 16
// further on, which hold 4 to 7. An operand's four elements run along K or across it, as its layout
// does.
void multiply_quads(Format sums, bool a_row_major, bool b_row_major, Fragments own) {
  collective(own, [&](auto lanes) {
    for (unsigned p = 0; p < 4; ++p) {
      double a[8][4], b[8][4];
      for (unsigned i = 0; i < 32; ++i) {
        const unsigned x = i / 4, k = i % 4, first = 4 * p + x / 4 * 16;
        a[x][k] = load_element(Format::kF16, lanes(first + (a_row_major ? x % 4 : k)).a,
                               a_row_major ? k : x % 4);
        b[x][k] = load_element(Format::kF16, lanes(first + (b_row_major ? k : x % 4)).b,
                               b_row_major ? x % 4 : k);
      }
      for (unsigned i = 0; i < 64; ++i) {
        const unsigned lane = 4 * p + i / 32 * 16 + i / 8 % 4, r = i % 8, high = lane / 16 * 4;
        const unsigned row = high + (sums == Format::kF16 ? lane % 4 : (lane & 1) + (r & 2));
        const unsigned column = sums == Format::kF16 ? r : (r & 4) + (lane & 2) + (r & 1);
        add_products({Format::kF16, Format::kF16, sums}, lanes(lane).d, r, a[row], b[column], 4);
      }
    }
  });
}

} // namespace model
