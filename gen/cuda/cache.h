// A folder of compiled kernels that any number of processes share. Any error in reading
// it counts as a miss, and any error in writing it is ignored.
#ifndef CUDA_CACHE_H
#define CUDA_CACHE_H

#include "base/arena.h"

// The one that TILEGEN_CACHE_DIR names, or null.
const char *cache_named_directory(Arena *arena);
// From TILEGEN_CACHE_DIR, XDG_CACHE_HOME or HOME, in that order. Null if there is to be no cache.
const char *cache_default_directory(Arena *arena);

// Null unless the folder has an intact entry with exactly this key.
char *cache_find(Arena *arena, const char *directory, const char *key, size_t *bytes);
void cache_store(Arena *arena, const char *directory, const char *key, const char *data,
                 size_t bytes);

// How much the entries may take, by TILEGEN_CACHE_MIB or else the default. -1 if that variable is
// no such number.
long long cache_limit_bytes(void);
// Removes the entries that were used longest ago, until the rest are within the limit.
void cache_trim(Arena *arena, const char *directory, long long limit_bytes);

#endif
