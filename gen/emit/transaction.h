// Adds, replaces and removes several files, either all of them or none.
#ifndef EMIT_TRANSACTION_H
#define EMIT_TRANSACTION_H

#include <stdbool.h>

#include "base/arena.h"

typedef struct {
  const char *path;
  const char *text; // null to remove the file
  bool exists;
} Change;

// Makes the changes in order. On failure the files are as they were, and `error` says why.
bool transaction_commit(Arena *arena, const Change *changes, int count, const char **error);

// Removes the temporary files that a killed transaction may have left beside `path`.
void transaction_tidy(Arena *arena, const char *path);

#endif
