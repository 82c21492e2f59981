// The keys of an operation that give its types and layouts.
#ifndef CONFIG_OPERANDS_H
#define CONFIG_OPERANDS_H

#include "config/operation.h"

enum { OP_A, OP_B, OP_D, OP_ACCUMULATOR, OP_FAST_ACCUM, OP_MATH, OPERAND_FIELD_COUNT };
#define OPERAND_KEYS "a", "b", "d", "accumulator", "fast_accum|fast_accumulate", "math"

extern const Vocabulary kMatrixKeys, kTypeWords, kLayoutWords, kMathWords;

// `fields` starts with the items of OPERAND_KEYS, and `location` is the operation's.
bool operands_read(Diagnostics *diagnostics, const Item **fields, Location location, Operation *op);
// The type of D, or of an epilogue's input or output.
bool operands_read_stored_type(Diagnostics *diagnostics, const Node *node, TypeId *type);

#endif
