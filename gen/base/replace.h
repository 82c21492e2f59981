// How tilegen writes a file that outlives it. The text goes into a fresh file beside the old one,
// and is renamed over it, so that a reader or a failure finds one of the two whole.
#ifndef BASE_REPLACE_H
#define BASE_REPLACE_H

#include <stdbool.h>

#include "base/arena.h"

// The file to replace when a user names `path`: the one that any symbolic links lead to, which need
// not exist. Null if that is no regular file, or cannot be reached; `error` then says why.
const char *replace_destination(Arena *arena, const char *path, const char **error);

// Creates the file `fresh`, for the caller to rename to `destination`. It gets the mode of the file
// there and, as far as this user may give it, the owner. If there is none, the umask decides. On
// failure nothing is left, and errno says why.
bool replace_prepare(const char *destination, const char *fresh, const char *data, size_t bytes);

// Prepares and renames. Any number of threads and processes may do so at once.
bool replace_file(Arena *arena, const char *destination, const char *data, size_t bytes);

#endif
