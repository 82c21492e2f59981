// A folder of compiled kernels that any number of processes share. Whatever goes wrong with it is
// a miss.
#ifndef CUDA_CACHE_H
#define CUDA_CACHE_H

#include "base/arena.h"

// Where the environment wants it. Null if nowhere.
const char *cache_default_directory(Arena *arena);

// Null unless the folder has an intact entry with exactly this key.
char *cache_find(Arena *arena, const char *directory, const char *key, size_t *bytes);
void cache_store(Arena *arena, const char *directory, const char *key, const char *data,
                 size_t bytes);

#endif
