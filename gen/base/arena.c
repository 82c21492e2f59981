#include "base/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Each allocation is a block of its own from calloc, so that the sanitizers see every overrun.
struct ArenaBlock {
  struct ArenaBlock *older;
  max_align_t data[];
};

void *arena_alloc(Arena *arena, size_t bytes) {
  struct ArenaBlock *block = calloc(1, sizeof *block + bytes);
  if (!block)
    abort();
  block->older = arena->newest;
  arena->newest = block;
  return block->data;
}

void arena_free(Arena *arena) {
  while (arena->newest) {
    struct ArenaBlock *block = arena->newest;
    arena->newest = block->older;
    free(block);
  }
}

char *arena_copy(Arena *arena, const char *text, size_t length) {
  return memcpy(arena_alloc(arena, length + 1), text, length);
}

char *arena_vformat(Arena *arena, const char *format, va_list values) {
  va_list again;
  va_copy(again, values);
  const size_t bytes = (size_t)vsnprintf(NULL, 0, format, values) + 1;
  char *text = arena_alloc(arena, bytes);
  vsnprintf(text, bytes, format, again);
  va_end(again);
  return text;
}

char *arena_format(Arena *arena, const char *format, ...) {
  va_list values;
  va_start(values, format);
  char *text = arena_vformat(arena, format, values);
  va_end(values);
  return text;
}

void *arena_grow(Arena *arena, void *items, int count, size_t item_bytes) {
  // The capacity is the next power of two, so it need not be stored.
  if (count & (count - 1))
    return items;
  void *larger = arena_alloc(arena, (size_t)(count ? 2 * count : 1) * item_bytes);
  return count ? memcpy(larger, items, (size_t)count * item_bytes) : larger;
}
