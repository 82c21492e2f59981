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

typedef struct {
  const char *text, *code; // the latter without its comment
  int block;               // the innermost one around it, or kOutside
} Line;

typedef struct {
  Block *blocks;
  Line *lines; // without the marks
  int block_count, line_count;
} Source;

static Source parse(Arena *arena, const char *text) {
  Source source = {0};
  int block = kOutside;
  while (*text) {
    const size_t length = strcspn(text, "\n");
    const char *line = arena_copy(arena, text, length);
    text += length + (text[length] == '\n');
    if (text_starts_with(line, kOpen)) {
      *ARENA_PUSH(arena, source.blocks, source.block_count) =
          (Block){.name = line + strlen(kOpen), .parent = block};
      block = source.block_count - 1;
    } else if (block != kOutside && strcmp(line, kClose) == 0) {
      block = source.blocks[block].parent;
    } else {
      const char *comment = strstr(line, "//");
      *ARENA_PUSH(arena, source.lines, source.line_count) =
          (Line){.text = line,
                 .code = comment ? arena_copy(arena, line, (size_t)(comment - line)) : line,
                 .block = block};
    }
  }
  return source;
}

static bool is_kept(const Source *source, int block) {
  for (; block != kOutside; block = source->blocks[block].parent)
    if (!source->blocks[block].used)
      return false;
  return true;
}

static bool is_name_character(char c) { return isalnum((unsigned char)c) || c == '_'; }

static bool mentions(const char *code, const char *name) {
  for (const char *at = strstr(code, name); at; at = strstr(at + 1, name)) {
    const bool starts = at == code || !is_name_character(*name) || !is_name_character(at[-1]);
    if (starts && !is_name_character(at[strlen(name)]))
      return true;
  }
  return false;
}

static bool is_mentioned(const Source *source, const char *name) {
  for (const Line *line = source->lines; line < source->lines + source->line_count; ++line)
    if (is_kept(source, line->block) && mentions(line->code, name))
      return true;
  return false;
}

// Every block starts as unused, so none can keep itself, or another of its name, alive.
static void find_used(Source *source) {
  for (bool changed = true; changed;) {
    changed = false;
    for (Block *block = source->blocks; block < source->blocks + source->block_count; ++block) {
      if (!block->used && *block->name && is_mentioned(source, block->name)) {
        block->used = true;
        changed = true;
      }
    }
  }
}

const char *prune_unused(Arena *arena, const char *text) {
  Arena scratch = {0};
  Source source = parse(&scratch, text);
  find_used(&source);
  Text result;
  text_open(&result);
  bool after_blank = false;
  for (int i = 0; i < source.line_count; ++i) {
    const Line *line = &source.lines[i];
    if (!is_kept(&source, line->block) || (after_blank && !*line->text))
      continue;
    fprintf(result.stream, "%s\n", line->text);
    after_blank = !*line->text;
  }
  arena_free(&scratch);
  return text_close(&result, arena);
}
