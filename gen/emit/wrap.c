#include "emit/wrap.h"

#include <limits.h>
#include <string.h>

#include "base/text.h"

enum {
  kContinuationIndent = 4,
  kLeastColumns = 24, // of code before a break, unless there is no other place
};

static int indent_of(const char *line) { return (int)strspn(line, " "); }

// A comment that is indented after its `//` is part of a config. YAML lets a value go on in the
// next line if that is indented further.
static void wrap_comment(FILE *out, const char *line) {
  const int indent = indent_of(line);
  const char *words = line + indent + strlen("//");
  int gap = indent_of(words);
  const int later_gap = gap > 1 ? gap + 2 : 1;
  for (words += gap; *words; gap = later_gap) {
    const int room = kSourceColumns - indent - (int)strlen("//") - gap;
    int length = (int)strcspn(words, " ");
    for (int i = length; i <= room && words[i - 1]; ++i)
      if (words[i] == ' ' || !words[i])
        length = i;
    fprintf(out, "%*s//%*s%.*s\n", indent, "", gap, "", length, words);
    words += length + indent_of(words + length);
  }
}

typedef struct {
  int column; // of the space, or 0 if there is none
  bool in_string;
} Break;

// Lower is better: few brackets around it, and after a comma or an operator that binds weakly.
static int break_cost(const char *line, int column, int depth, bool in_string) {
  enum { kDepthCost = 4, kWordCost = 1000, kEarlyCost = 2000, kStringCost = 500 };
  static const char *const kRanks[] = {",={", "?:&|", "+-<>", "*/%"};
  int cost = in_string ? kStringCost : kWordCost;
  for (int rank = 0; rank < COUNT_OF(kRanks) && !in_string; ++rank)
    if (strchr(kRanks[rank], line[column - 1]))
      cost = rank;
  return cost + kDepthCost * depth + (column < indent_of(line) + kLeastColumns ? kEarlyCost : 0);
}

// Also finds where the line's comment starts, if it has one.
static Break find_break(const char *line, int *comment_column) {
  Break best = {0};
  int best_cost = INT_MAX, depth = 0;
  bool in_string = false;
  *comment_column = 0;
  for (int i = indent_of(line); line[i]; ++i) {
    // A string is broken after its space, and closed with a quote.
    const int end_column = in_string ? i + 2 : i;
    if (line[i] == '"' && (i == 0 || line[i - 1] != '\\')) {
      in_string = !in_string;
    } else if (line[i] == ' ' && end_column <= kSourceColumns &&
               break_cost(line, i, depth, in_string) <= best_cost) {
      best = (Break){.column = i, .in_string = in_string};
      best_cost = break_cost(line, i, depth, in_string);
    } else if (!in_string && text_starts_with(line + i, "//")) {
      *comment_column = i;
      break;
    } else if (!in_string) {
      depth += (strchr("([", line[i]) != NULL) - (strchr(")]", line[i]) != NULL);
    }
  }
  return best;
}

static void wrap_code(Arena *arena, FILE *out, const char *line) {
  const int indent = indent_of(line);
  while (strlen(line) > kSourceColumns) {
    int comment_column = 0;
    const Break at = find_break(line, &comment_column);
    if (comment_column > 0) {
      wrap_comment(out, arena_format(arena, "%*s%s", indent, "", line + comment_column));
      while (line[comment_column - 1] == ' ')
        --comment_column;
      line = arena_format(arena, "%.*s", comment_column, line);
    } else if (at.column > 0) {
      fprintf(out, "%.*s%s\n", at.column, line, at.in_string ? " \"" : "");
      const bool only_string = at.in_string && line[indent_of(line)] == '"';
      line = arena_format(arena, "%*s%s%s",
                          only_string ? indent_of(line) : indent + kContinuationIndent, "",
                          at.in_string ? "\"" : "", line + at.column + 1);
    } else {
      break;
    }
  }
  fprintf(out, "%s\n", line);
}

// Whether a line is running text in a comment at this indentation.
static bool is_prose(const char *line, int indent) {
  return indent_of(line) == indent && text_starts_with(line + indent, "// ") &&
         line[indent + strlen("// ")] != ' ';
}

// Wraps a long line of a comment together with the rest of its paragraph, so that no word is left
// on a line of its own. Returns where the next line starts.
static const char *wrap_paragraph(Arena *arena, FILE *out, const char *line) {
  const int indent = indent_of(line);
  const char *end = strchrnul(line, '\n');
  const char *joined = arena_copy(arena, line, (size_t)(end - line));
  while (*end && is_prose(line, indent) && is_prose(end + 1, indent)) {
    const char *words = end + 1 + indent + strlen("//");
    end = strchrnul(words, '\n');
    joined = arena_format(arena, "%s%.*s", joined, (int)(end - words), words);
  }
  wrap_comment(out, joined);
  return *end ? end + 1 : end;
}

const char *wrap_lines(Arena *arena, const char *source) {
  Arena scratch = {0};
  Text result;
  text_open(&result);
  while (*source) {
    const size_t length = (size_t)(strchrnul(source, '\n') - source);
    const size_t with_end = length + (source[length] == '\n');
    const char *next = source + with_end;
    if (length <= kSourceColumns || source[indent_of(source)] == '#')
      fwrite(source, 1, with_end, result.stream);
    else if (text_starts_with(source + indent_of(source), "//"))
      next = wrap_paragraph(&scratch, result.stream, source);
    else
      wrap_code(&scratch, result.stream, arena_copy(&scratch, source, length));
    source = next;
  }
  arena_free(&scratch);
  return text_close(&result, arena);
}
