// Building and comparing strings.
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/arena.h"

// A string under construction: write to `stream` with stdio. It must not move while it is open.
typedef struct {
  FILE *stream;
  char *data;
  size_t length;
} Text;

void text_open(Text *text);
char *text_close(Text *text, Arena *arena);

bool text_starts_with(const char *text, const char *prefix);
// Whether `word` is in `list`, which has a space on both sides of each word, as in " a b c ".
bool text_lists(Arena *arena, const char *list, const char *word);
char *text_upper(Arena *arena, const char *text);

// Prepares a user's UTF-8 for quoting in a message. It is shortened, and anything but printable
// ASCII is spelled like <U+00A0>, since look-alike spaces, quotes and dashes are a common cause of
// errors.
const char *text_printable(Arena *arena, const char *text);
// The same, without shortening.
const char *text_printable_whole(Arena *arena, const char *text);

// The index of the word that `typo` most plausibly stands for, or -1.
int text_nearest(const char *typo, const char *const *words, int count);

// "a, b or c"
const char *text_alternatives(Arena *arena, const char *const *words, int count);

// 64-bit FNV-1a. Kernel names depend on it, so it must never change.
uint64_t bytes_hash(const char *bytes, size_t count);
uint64_t text_hash(const char *text);

#endif
