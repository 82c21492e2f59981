// The keys of an operation that give its types, its layouts and its arithmetic.
#ifndef CONFIG_OPERANDS_H
#define CONFIG_OPERANDS_H

#include "config/matrix_words.h"
#include "config/operation.h"

enum {
  OP_A,
  OP_B,
  OP_D,
  OP_ACCUMULATOR,
  OP_FAST_ACCUM,
  OP_MATH,
  OP_BATCH_INVARIANT,
  OPERAND_FIELD_COUNT
};
#define OPERAND_KEYS                                                                               \
  "a", "b", "d", "accumulator", "fast_accum|fast_accumulate", "math", "batch_invariant"

extern const Vocabulary kMatrixKeys, kMathWords, kNoneWords;

// `fields` starts with the items of OPERAND_KEYS, and `location` is the operation's.
bool operands_read(Diagnostics *diagnostics, const Item **fields, Location location, Operation *op);

#endif
