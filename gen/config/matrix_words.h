// Reads the words for a matrix's type and layout. Each function reports what it refuses and then
// returns false.
#ifndef CONFIG_MATRIX_WORDS_H
#define CONFIG_MATRIX_WORDS_H

#include "config/values.h"
#include "hw/types.h"

extern const Vocabulary kTypeWords, kLayoutWords;

bool read_type(Diagnostics *diagnostics, const Node *node, TypeId *type);
// For a tensor other than A and B, which alone can be tf32.
bool read_stored_type(Diagnostics *diagnostics, const Node *node, TypeId *type);
bool read_layout(Diagnostics *diagnostics, const Node *node, bool *row_major);

#endif
