#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

enum { kMaxQuotedBytes = 60, kMaxWordBytes = 32 };

void text_open(Text *text) {
  text->stream = open_memstream(&text->data, &text->length);
  if (!text->stream)
    abort();
}

char *text_close(Text *text, Arena *arena) {
  if (fclose(text->stream) != 0)
    abort();
  char *result = arena_copy(arena, text->data, text->length);
  free(text->data);
  return result;
}

bool text_starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_lists(Arena *arena, const char *list, const char *word) {
  return strstr(list, arena_format(arena, " %s ", word)) != NULL;
}

char *text_upper(Arena *arena, const char *text) {
  char *upper = arena_copy(arena, text, strlen(text));
  for (char *c = upper; *c; ++c)
    *c = (char)toupper((unsigned char)*c);
  return upper;
}

static const char *printable(Arena *arena, const char *text, ptrdiff_t most_bytes) {
  Text out;
  text_open(&out);
  const unsigned char *c = (const unsigned char *)text;
  while (*c && (const char *)c - text < most_bytes) {
    if (*c >= ' ' && *c <= '~') {
      fputc(*c++, out.stream);
      continue;
    }
    // Decodes one UTF-8 sequence.
    const unsigned lead_mask = *c < 0x80 ? 0x7F : *c < 0xE0 ? 0x1F : *c < 0xF0 ? 0x0F : 0x07;
    unsigned code_point = *c++ & lead_mask;
    for (; (*c & 0xC0) == 0x80; ++c)
      code_point = code_point << 6 | (*c & 0x3FU);
    fprintf(out.stream, "<U+%04X>", code_point);
  }
  fputs(*c ? "..." : "", out.stream);
  return text_close(&out, arena);
}

const char *text_printable(Arena *arena, const char *text) {
  return printable(arena, text, kMaxQuotedBytes);
}

const char *text_printable_whole(Arena *arena, const char *text) {
  return printable(arena, text, PTRDIFF_MAX);
}

// The fewest insertions, deletions, replacements and swaps of neighbours that turn x into y,
// ignoring case.
static int edit_distance(const char *x, int x_length, const char *y, int y_length) {
  int cost[kMaxWordBytes + 1][kMaxWordBytes + 1] = {{0}};
  for (int i = 0; i <= x_length; ++i) {
    for (int j = 0; j <= y_length; ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      const int xi = tolower((unsigned char)x[i - 1]), yj = tolower((unsigned char)y[j - 1]);
      cost[i][j] =
          min_int(cost[i - 1][j - 1] + (xi != yj), 1 + min_int(cost[i - 1][j], cost[i][j - 1]));
      if (i > 1 && j > 1 && xi == tolower((unsigned char)y[j - 2]) &&
          yj == tolower((unsigned char)x[i - 2]))
        cost[i][j] = min_int(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost[x_length][y_length];
}

int text_nearest(const char *typo, const char *const *words, int count) {
  enum { kShortWordBytes = 4, kShortWordEdits = 1, kLongWordEdits = 2, kLeastPartBytes = 3 };
  const int typo_length = (int)strnlen(typo, kMaxWordBytes);
  int nearest = -1, least_edits = 0;
  int least = (typo_length <= kShortWordBytes ? kShortWordEdits : kLongWordEdits) + 1;
  for (int i = 0; i < count; ++i) {
    const int length = (int)strnlen(words[i], kMaxWordBytes);
    const int edits = edit_distance(typo, typo_length, words[i], length);
    int distance = edits;
    // If one word contains the other, as `tile_shape` does `tile`, that counts as a single edit.
    if (min_int(length, typo_length) >= kLeastPartBytes &&
        (strcasestr(typo, words[i]) || strcasestr(words[i], typo)))
      distance = min_int(distance, 1);
    if ((distance < least || (distance == least && edits < least_edits)) &&
        distance < max_int(length, typo_length)) {
      nearest = i;
      least = distance;
      least_edits = edits;
    }
  }
  return nearest;
}

const char *text_alternatives(Arena *arena, const char *const *words, int count) {
  Text out;
  text_open(&out);
  for (int i = 0; i < count; ++i)
    fprintf(out.stream, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " or ", words[i]);
  return text_close(&out, arena);
}

uint64_t bytes_hash(const char *bytes, size_t count) {
  static const uint64_t kOffsetBasis = 0xCBF29CE484222325, kPrime = 0x100000001B3;
  uint64_t hash = kOffsetBasis;
  for (size_t i = 0; i < count; ++i)
    hash = (hash ^ (unsigned char)bytes[i]) * kPrime;
  return hash;
}

uint64_t text_hash(const char *text) { return bytes_hash(text, strlen(text)); }
