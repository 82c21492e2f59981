// The shapes and positions that plans are written in.
#ifndef PLAN_COORDINATES_H
#define PLAN_COORDINATES_H

#include <stdbool.h>

typedef struct {
  int m, n, k;
} Shape;

// The two factors of the product. A's side spans M and K, and B's spans N and K.
typedef enum { SIDE_A, SIDE_B, SIDE_COUNT } Side;

// A position in a tile of D.
typedef struct {
  int row, column;
} TileCoord;

// A position in an operand's tile: along M for A or N for B, and along K.
typedef struct {
  int mn, k;
} OperandCoord;

// A position in memory: along a line, and which line. A line is a row of a row-major matrix, or a
// column of a column-major one.
typedef struct {
  int contiguous, strided;
} PitchCoord;

static inline int side_extent(Shape shape, Side side) { return side == SIDE_A ? shape.m : shape.n; }
static inline char side_letter(Side side) { return side == SIDE_A ? 'A' : 'B'; }

static inline PitchCoord pitch_swap(PitchCoord x) {
  return (PitchCoord){.contiguous = x.strided, .strided = x.contiguous};
}

// These convert between an operand's own axes and those of a memory, which is K-major if its lines
// run along K.
static inline OperandCoord operand_coord(bool k_major, PitchCoord x) {
  return k_major ? (OperandCoord){.mn = x.strided, .k = x.contiguous}
                 : (OperandCoord){.mn = x.contiguous, .k = x.strided};
}
static inline PitchCoord pitch_coord(bool k_major, OperandCoord x) {
  return k_major ? (PitchCoord){.contiguous = x.k, .strided = x.mn}
                 : (PitchCoord){.contiguous = x.mn, .strided = x.k};
}

#endif
