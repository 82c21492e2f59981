// The instructions that a warp runs together, from the PTX manual's layouts.
#include <algorithm>
#include <cstring>

#include "machine.h"

namespace model {
namespace {

// ldmatrix and stmatrix move four 8x8 matrices of 16-bit elements. Lanes 8i to 8i + 7 give the
// addresses of matrix i's lines. Of each matrix, lane l holds a pair of elements in one register:
// those in row l / 4, at column 2 (l % 4) and the next.
//
// This calls `move` with each element's register, its shift there, and its place in shared memory.
// The instruction orders no memory between lanes, so each lane moves its own elements only when it
// next runs.
template <typename Pair, typename Move>
void move_matrices(Pair *pairs, unsigned line, bool transposed, Move move) {
  constexpr unsigned kSide = 8, kElementBytes = 2, kLineBytes = kSide * kElementBytes;
  constexpr unsigned kLaneElements = 8;
  unsigned char *places[kLaneElements];
  struct Operands {
    unsigned char *line, **places;
  };
  preempt();
  unsigned char *own_line =
      machine.current->block->shared + shared_offset(line, kLineBytes, kLineBytes);
  collective(Operands{own_line, places}, [&](auto lanes) {
    for (unsigned lane = 0; lane < kWarpThreads; ++lane) {
      for (unsigned i = 0; i < kLaneElements; ++i) {
        const unsigned matrix = i / 2, row = lane / 4, column = lane % 4 * 2 + i % 2;
        lanes(lane).places[i] = transposed
                                    ? lanes(kSide * matrix + column).line + kElementBytes * row
                                    : lanes(kSide * matrix + row).line + kElementBytes * column;
      }
    }
  });
  for (unsigned i = 0; i < kLaneElements; ++i)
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

// mma.sync with N = 8. Let a register hold E adjacent elements along K. Lane 4g + t then has row g
// of A and column g of B, starting at K = E t. B's next register is 4E further along K. If M is 16,
// A's next register is row g + 8, and the one after that moves along K. Of D, the lane has columns
// 2t and 2t + 1 of rows g and g + 8.
void multiply_warp(Formats formats, unsigned m, unsigned k, Fragments own) {
  collective(own, [&](auto lanes) {
    const unsigned per_register = std::max(1U, 4 / element_bytes(formats.a)), halves = m / 8;
    double a[16][32], b[8][32];
    for (unsigned i = 0; i < k; ++i) {
      const unsigned t = i / per_register % 4, k_group = i / per_register / 4, e = i % per_register;
      for (unsigned row = 0; row < m; ++row)
        a[row][i] = load_element(formats.a, lanes(row % 8 * 4 + t).a,
                                 (k_group * halves + row / 8) * per_register + e);
      for (unsigned column = 0; column < 8; ++column)
        b[column][i] = load_element(formats.b, lanes(column * 4 + t).b, k_group * per_register + e);
    }
    for (unsigned row = 0; row < m; ++row)
      for (unsigned column = 0; column < 8; ++column)
        add_products(formats, lanes(row % 8 * 4 + column / 2).d, row / 8 * 2 + column % 2, a[row],
                     b[column], k);
  });
}

// Volta's mma.m8n8k4, in which a warp computes four separate products. Product p belongs to lanes
// 4p to 4p + 3, which hold rows or columns 0 to 3, and to the four lanes 16 further on, which hold
// 4 to 7. A lane's four elements of an operand are adjacent in that operand's layout: along K, or
// across it.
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
