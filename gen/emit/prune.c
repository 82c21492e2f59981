#include "emit/prune.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

static const char kOpen[] = "@if_used ", kClose[] = "@end";
enum { kOutside = -1 };

typedef struct {
  const char *name;
  int parent; // the block around it, or kOutside
  bool used;
} Block;

// The lines between one mark and the next.
typedef struct {
  size_t start, end;
  int block;     // the innermost one around it, or kOutside
  bool searched; // for the names of the blocks
} Passage;

typedef struct {
  const char *code; // the text, with its comments blanked
  Block *blocks;
  Passage *passages;
  int block_count, passage_count;
} Source;

static const char *without_comments(Arena *arena, const char *text) {
  char *code = arena_copy(arena, text, strlen(text));
  for (char *comment = strstr(code, "//"); comment; comment = strstr(comment, "//"))
    memset(comment, ' ', (size_t)(strchrnul(comment, '\n') - comment));
  return code;
}

static Source parse(Arena *arena, const char *text) {
  Source source = {.code = without_comments(arena, text)};
  Passage passage = {.block = kOutside};
  for (const char *line = text, *next = NULL; *line; line = next) {
    const char *end = strchrnul(line, '\n');
    next = *end ? end + 1 : end;
    int block = passage.block;
    if (*line == '@' && text_starts_with(line, kOpen)) {
      const char *name = line + strlen(kOpen);
      *ARENA_PUSH(arena, source.blocks, source.block_count) =
          (Block){.name = arena_copy(arena, name, (size_t)(end - name)), .parent = block};
      block = source.block_count - 1;
    } else if (block != kOutside && text_starts_with(line, kClose)) {
      block = source.blocks[block].parent;
    } else {
      passage.end = (size_t)(next - text);
      continue;
    }
    *ARENA_PUSH(arena, source.passages, source.passage_count) = passage;
    passage =
        (Passage){.start = (size_t)(next - text), .end = (size_t)(next - text), .block = block};
  }
  *ARENA_PUSH(arena, source.passages, source.passage_count) = passage;
  return source;
}

static bool is_kept(const Source *source, const Passage *passage) {
  for (int block = passage->block; block != kOutside; block = source->blocks[block].parent)
    if (!source->blocks[block].used)
      return false;
  return true;
}

static bool is_name_character(char c) { return isalnum((unsigned char)c) || c == '_'; }

static bool mentions(const Source *source, const Passage *passage, const char *name) {
  const char *first = source->code + passage->start, *end = source->code + passage->end;
  const size_t length = strlen(name);
  for (const char *at = first; (at = memmem(at, (size_t)(end - at), name, length)); ++at) {
    const bool starts = at == first || !is_name_character(*name) || !is_name_character(at[-1]);
    if (starts && !is_name_character(at[length]))
      return true;
  }
  return false;
}

// Every block starts as unused, so none can keep itself, or another of its name, alive.
static void find_used(Source *source) {
  for (bool searched_more = true; searched_more;) {
    searched_more = false;
    for (int i = 0; i < source->passage_count; ++i) {
      Passage *passage = &source->passages[i];
      if (passage->searched || !is_kept(source, passage))
        continue;
      passage->searched = searched_more = true;
      for (int j = 0; j < source->block_count; ++j) {
        Block *block = &source->blocks[j];
        block->used = block->used || (*block->name && mentions(source, passage, block->name));
      }
    }
  }
}

const char *prune_unused(Arena *arena, const char *text) {
  Arena scratch = {0};
  Source source = parse(&scratch, text);
  find_used(&source);
  char *result = arena_alloc(arena, strlen(text) + 1), *end = result;
  for (int i = 0; i < source.passage_count; ++i) {
    const Passage *passage = &source.passages[i];
    if (!is_kept(&source, passage))
      continue;
    // A dropped definition leaves the blank lines from both of its sides, and one is enough.
    for (const char *c = text + passage->start; c < text + passage->end; ++c)
      if (*c != '\n' || end - result < 2 || end[-1] != '\n' || end[-2] != '\n')
        *end++ = *c;
  }
  arena_free(&scratch);
  return result;
}
