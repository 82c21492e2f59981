// Breaks the lines of a kernel that its names, numbers or expressions have made too long.
#ifndef EMIT_WRAP_H
#define EMIT_WRAP_H

#include "base/arena.h"

enum { kSourceColumns = 100 };

// Breaks only at spaces, so a line with a longer word stays too long. So does a preprocessor line.
const char *wrap_lines(Arena *arena, const char *source);

#endif
