// Reads the words for a matrix's type and layout. Each function reports what it refuses and then
// returns false.
#ifndef CONFIG_MATRIX_WORDS_H
#define CONFIG_MATRIX_WORDS_H

#include "config/values.h"
#include "hw/types.h"

// The types that the scales of narrow weights can have too.
#define F16_SPELLINGS "f16|fp16|float16|half"
#define BF16_SPELLINGS "bf16|bfloat16"
#define F32_SPELLINGS "f32|fp32|float32|float|single"
#define E4M3_SPELLINGS "e4m3|e4m3fn|fp8_e4m3|float8_e4m3|float8_e4m3fn"

extern const Vocabulary kTypeWords, kLayoutWords;

bool read_type(Diagnostics *diagnostics, const Node *node, TypeId *type);
// For a tensor other than A and B, which alone can be tf32.
bool read_stored_type(Diagnostics *diagnostics, const Node *node, TypeId *type);
bool read_layout(Diagnostics *diagnostics, const Node *node, bool *row_major);

#endif
