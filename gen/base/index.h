// Finds an item of an array by a key, in constant time. It lives in an arena, and starts zeroed.
#ifndef BASE_INDEX_H
#define BASE_INDEX_H

#include "base/arena.h"

typedef struct {
  struct IndexSlot *slots;
  int slot_count, key_count;
} Index;

// The position that was stored with the key, or -1.
int index_find(const Index *index, const char *key);
// The key must be absent so far. It is copied.
void index_add(Arena *arena, Index *index, const char *key, int position);

#endif
