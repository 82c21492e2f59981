// Drops the definitions that an expanded kernel does not use.
//
// A template marks a definition that only some kernels need, so that it need not know which:
//
//   @if_used takes_vectors
//   DEVICE bool takes_vectors() const { ... }
//   @end
//
// The lines between the marks stay if the name, which may be qualified, occurs in code that stays
// and is not itself marked with that name. Comments do not count. Marks can nest.
#ifndef EMIT_PRUNE_H
#define EMIT_PRUNE_H

#include "base/arena.h"

// Returns `text` without the marks, without what is unused, and with no two blank lines in a row.
const char *prune_unused(Arena *arena, const char *text);

#endif
