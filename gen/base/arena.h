// Memory that lives until its arena is freed. Every input has a size limit, so memory should never
// run out; if it does, the program aborts.
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stdarg.h>
#include <stddef.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof(array)[0]))
#define PRINTF_LIKE(format_index, first) __attribute__((format(printf, format_index, first)))

typedef struct {
  struct ArenaBlock *newest;
} Arena;

// Zeroed, and aligned as by malloc.
void *arena_alloc(Arena *arena, size_t bytes);
void arena_free(Arena *arena);

char *arena_copy(Arena *arena, const char *text, size_t length);
char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vformat(Arena *arena, const char *format, va_list values) PRINTF_LIKE(2, 0);

// Returns the array with room for `count` + 1 items. It must be empty, or come from this function.
void *arena_grow(Arena *arena, void *items, int count, size_t item_bytes);

#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, sizeof(Type) * (size_t)(count)))

// Appends a zeroed item to `items` and gives its address.
#define ARENA_PUSH(arena, items, count)                                                            \
  ((items) = arena_grow(arena, items, count, sizeof *(items)), &(items)[(count)++])

#endif
