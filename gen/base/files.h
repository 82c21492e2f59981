// Paths, folders, and whole-file input and output. On failure, errno says why.
#ifndef BASE_FILES_H
#define BASE_FILES_H

#include <stdbool.h>

#include "base/arena.h"

// Reads at most `limit_bytes` from the start of a file, and adds a null byte. Null on failure.
char *file_read(Arena *arena, const char *path, size_t limit_bytes, size_t *length);
// Writes in place, which suits a scratch file or a pipe. base/replace.h is for files that last.
bool file_write(const char *path, const char *text);

// The path without its folders.
const char *path_file_name(const char *path);
// With its final slash. Empty for a path that has no folder.
const char *path_folder(Arena *arena, const char *path);
// Where a symbolic link leads, through any further ones, even if no file is there. Any other path
// is returned as it is.
const char *path_follow_links(Arena *arena, const char *path);

// Like `mkdir -p`.
bool directory_make(Arena *arena, const char *path);
// Removes a directory that holds only files.
void directory_remove(const char *path);

#endif
