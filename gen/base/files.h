// Whole-file input and output. On failure, errno says why.
#ifndef BASE_FILES_H
#define BASE_FILES_H

#include <stdbool.h>

#include "base/arena.h"

// Reads at most `limit_bytes` from the start of a file, and adds a null byte. Null on failure.
char *file_read(Arena *arena, const char *path, size_t limit_bytes, size_t *length);
bool file_write(const char *path, const char *text);

// Like `mkdir -p`.
bool directory_make(Arena *arena, const char *path);
// Removes a directory that holds only files.
void directory_remove(const char *path);

#endif
