// A hash table with linear probing, which is never more than half full.
#include "base/index.h"

#include <string.h>

#include "base/text.h"

typedef struct IndexSlot {
  const char *key; // null in a free slot
  int position;
} IndexSlot;

// The slot that has the key, or the free one where it belongs.
static IndexSlot *slot_of(const Index *index, const char *key) {
  int at = (int)(text_hash(key) % (uint64_t)index->slot_count);
  while (index->slots[at].key && strcmp(index->slots[at].key, key) != 0)
    at = (at + 1) % index->slot_count;
  return &index->slots[at];
}

int index_find(const Index *index, const char *key) {
  const IndexSlot *slot = index->slot_count > 0 ? slot_of(index, key) : NULL;
  return slot && slot->key ? slot->position : -1;
}

// An odd number of slots lets every bit of a hash count.
static void grow(Arena *arena, Index *index) {
  const Index old = *index;
  index->slot_count = 2 * old.slot_count + 7;
  index->slots = ARENA_ARRAY(arena, IndexSlot, index->slot_count);
  for (int i = 0; i < old.slot_count; ++i)
    if (old.slots[i].key)
      *slot_of(index, old.slots[i].key) = old.slots[i];
}

void index_add(Arena *arena, Index *index, const char *key, int position) {
  ++index->key_count;
  if (2 * index->key_count > index->slot_count)
    grow(arena, index);
  *slot_of(index, key) =
      (IndexSlot){.key = arena_copy(arena, key, strlen(key)), .position = position};
}
