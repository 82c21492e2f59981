// The names that built-in files had in earlier releases, under which `--templates DIR` still
// replaces them.
#ifndef TEMPLATE_FORMER_PATHS_H
#define TEMPLATE_FORMER_PATHS_H

#include "base/arena.h"

// Null if the file has always had this path.
const char *template_former_path(Arena *arena, const char *path);

#endif
