#include "template/template.h"

#include <errno.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "template/former_paths.h"

enum { kMaxTemplateBytes = 1 << 20 };

typedef struct {
  const char *start;
  size_t length;
} Span;

// One enclosing $for.
typedef struct Scope {
  const struct Scope *outer;
  Span name;
  const json_t *item, *loop;
} Scope;

typedef struct {
  const char *path, *next;
  int line;
} Cursor;

typedef struct {
  Arena scratch;
  const TemplateSet *set;
  const json_t *context;
  FILE *out;
  size_t written_bytes;
  int depth, steps;
  const char *error;
} Renderer;

// What made run_lines stop: the end of the file, or a directive.
typedef enum { STOP_FILE, STOP_END, STOP_ELSE, STOP_ELIF } Stop;

static Stop run_lines(Renderer *r, Cursor *cursor, const Scope *scope, bool live, Span *argument);

PRINTF_LIKE(3, 4) static void fail(Renderer *r, const Cursor *cursor, const char *format, ...) {
  if (r->error)
    return;
  va_list values;
  va_start(values, format);
  const char *message = arena_vformat(&r->scratch, format, values);
  va_end(values);
  r->error = arena_format(&r->scratch, "%s:%d: %s", cursor->path, cursor->line ? cursor->line : 1,
                          message);
}

static bool span_equals(Span span, const char *text, size_t length) {
  return span.length == length && memcmp(span.start, text, length) == 0;
}

static bool span_is(Span span, const char *text) { return span_equals(span, text, strlen(text)); }

// Splits off what comes before the first `separator`, or all of it.
static Span span_take(Span *span, char separator) {
  const char *found = memchr(span->start, separator, span->length);
  const Span head = {span->start, found ? (size_t)(found - span->start) : span->length};
  const size_t used = head.length + (found != NULL);
  *span = (Span){span->start + used, span->length - used};
  return head;
}

static const json_t *look_up(Renderer *r, const Cursor *cursor, const Scope *scope, Span name) {
  Span rest = name;
  const Span first = span_take(&rest, '.');
  const json_t *value = scope && span_is(first, "loop") ? scope->loop : NULL;
  for (; scope && !value; scope = scope->outer)
    if (span_equals(first, scope->name.start, scope->name.length))
      value = scope->item;
  if (!value)
    value = json_object_getn(r->context, first.start, first.length);
  while (value && rest.length > 0) {
    const Span member = span_take(&rest, '.');
    value = json_object_getn(value, member.start, member.length);
  }
  if (!value)
    fail(r, cursor, "unknown name `%.*s`", (int)name.length, name.start);
  return value;
}

static Span span_of(const char *text) { return (Span){text, strlen(text)}; }

static void write_span(Renderer *r, const Cursor *cursor, FILE *out, Span span) {
  r->written_bytes += span.length + 1;
  if (r->written_bytes > kMaxTemplateOutputBytes)
    fail(r, cursor, "the output passes %d bytes", kMaxTemplateOutputBytes);
  else
    fwrite(span.start, 1, span.length, out);
}

static void write_value(Renderer *r, const Cursor *cursor, FILE *out, const json_t *value,
                        Span name) {
  char digits[24];
  const char *text = json_string_value(value);
  if (json_is_boolean(value)) {
    text = json_is_true(value) ? "true" : "false";
  } else if (json_is_integer(value)) {
    snprintf(digits, sizeof digits, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    text = digits;
  }
  if (text)
    write_span(r, cursor, out, span_of(text));
  else
    fail(r, cursor, "`%.*s` is no string, integer or boolean", (int)name.length, name.start);
}

static bool require_list(Renderer *r, const Cursor *cursor, const json_t *value, Span name) {
  if (!json_is_array(value))
    fail(r, cursor, "`%.*s` is no list", (int)name.length, name.start);
  return !r->error;
}

// Writes the value of one ${...}, given the text between its braces.
static void substitute(Renderer *r, const Cursor *cursor, const Scope *scope, FILE *out,
                       Span inside) {
  const bool joins = memchr(inside.start, ':', inside.length) != NULL;
  const Span name = span_take(&inside, ':');
  const json_t *value = look_up(r, cursor, scope, name);
  if (!joins) {
    write_value(r, cursor, out, value, name);
    return;
  }
  if (!require_list(r, cursor, value, name))
    return;
  if (inside.length > 0 && inside.start[0] == ' ')
    span_take(&inside, ' ');
  const Span before = span_take(&inside, '@');
  for (size_t i = 0; i < json_array_size(value) && !r->error; ++i) {
    write_span(r, cursor, out, span_of(i > 0 ? ", " : ""));
    write_span(r, cursor, out, before);
    write_value(r, cursor, out, json_array_get(value, i), name);
    write_span(r, cursor, out, inside);
  }
}

static void expand(Renderer *r, const Cursor *cursor, const Scope *scope, FILE *out, Span text) {
  for (const char *open; !r->error && (open = memmem(text.start, text.length, "${", 2));) {
    const size_t before = (size_t)(open - text.start);
    const bool escaped = before > 0 && open[-1] == '$';
    write_span(r, cursor, out, (Span){text.start, before});
    text = (Span){open + 2, text.length - before - 2};
    if (escaped)
      write_span(r, cursor, out, span_of("{"));
    else if (memchr(text.start, '}', text.length))
      substitute(r, cursor, scope, out, span_take(&text, '}'));
    else
      fail(r, cursor, "`${` has no `}`");
  }
  write_span(r, cursor, out, text);
}

static bool test(Renderer *r, const Cursor *cursor, const Scope *scope, Span condition) {
  Span name = condition;
  const bool negated = span_is(span_take(&name, ' '), "not");
  if (!negated)
    name = condition;
  const json_t *value = look_up(r, cursor, scope, name);
  if (!json_is_boolean(value))
    fail(r, cursor, "`%.*s` is no boolean", (int)name.length, name.start);
  return json_is_true(value) != negated;
}

static void run_if(Renderer *r, Cursor *cursor, const Scope *scope, bool live, Span condition) {
  const Cursor opening = *cursor;
  Stop stop = STOP_ELIF;
  for (bool undecided = live; stop == STOP_ELIF || stop == STOP_ELSE;) {
    const bool last = stop == STOP_ELSE;
    const bool taken = undecided && (last || test(r, cursor, scope, condition));
    undecided = undecided && !taken;
    stop = run_lines(r, cursor, scope, taken, &condition);
    if (last)
      break;
  }
  if (stop != STOP_END)
    fail(r, &opening, "this $if has no $end, or a branch after its $else");
}

static void run_for(Renderer *r, Cursor *cursor, const Scope *scope, bool live, Span header) {
  const Cursor opening = *cursor;
  Scope inner = {.outer = scope, .name = span_take(&header, ' ')};
  if (!span_is(span_take(&header, ' '), "in"))
    fail(r, cursor, "expected `$for NAME in LIST`");
  const json_t *list = live ? look_up(r, cursor, scope, header) : NULL;
  const size_t count = live && require_list(r, cursor, list, header) ? json_array_size(list) : 0;

  // An empty list still takes one pass, with no output, to find its $end.
  for (size_t i = 0; (i == 0 || i < count) && !r->error; ++i) {
    const bool last = i + 1 == count;
    json_t *loop = json_pack("{sbsbss}", "first", i == 0, "last", last, "comma", last ? "" : ",");
    inner.item = json_array_get(list, i);
    inner.loop = loop;
    *cursor = opening;
    Span unused;
    if (run_lines(r, cursor, &inner, count > 0, &unused) != STOP_END)
      fail(r, &opening, "this $for has no $end");
    json_decref(loop);
  }
}

static void run_file(Renderer *r, const Cursor *from, const Scope *scope, const char *path) {
  Cursor cursor = {.path = path, .next = template_find(&r->scratch, r->set, path)};
  Span unused;
  if (!cursor.next)
    fail(r, from, "there is no readable template `%s`", path);
  else if (run_lines(r, &cursor, scope, true, &unused) != STOP_FILE)
    fail(r, &cursor, "this line closes no $if or $for");
}

static void run_include(Renderer *r, const Cursor *cursor, const Scope *scope, Span argument) {
  Text path;
  text_open(&path);
  expand(r, cursor, scope, path.stream, argument);
  run_file(r, cursor, scope, text_close(&path, &r->scratch));
}

// Runs lines up to the directive that closes their block, and leaves the rest of that directive's
// line in `argument`. Unless `live`, as in a branch that is not taken, it only parses them.
static Stop run_lines(Renderer *r, Cursor *cursor, const Scope *scope, bool live, Span *argument) {
  if (++r->depth > kMaxTemplateDepth)
    fail(r, cursor, "blocks and includes nest more than %d deep", kMaxTemplateDepth);
  Stop stop = STOP_FILE;
  while (*cursor->next && stop == STOP_FILE && !r->error) {
    Span line = {cursor->next, strcspn(cursor->next, "\n")};
    cursor->next += line.length + (line.start[line.length] == '\n');
    ++cursor->line;
    line.length -= line.length > 0 && line.start[line.length - 1] == '\r';
    if (++r->steps > kMaxTemplateSteps)
      fail(r, cursor, "the expansion passes %d lines", kMaxTemplateSteps);

    *argument = line;
    const Span word = span_take(argument, ' ');
    if (span_is(word, "$if")) {
      run_if(r, cursor, scope, live, *argument);
    } else if (span_is(word, "$for")) {
      run_for(r, cursor, scope, live, *argument);
    } else if (span_is(word, "$elif")) {
      stop = STOP_ELIF;
    } else if (span_is(word, "$else")) {
      stop = STOP_ELSE;
    } else if (span_is(word, "$end")) {
      stop = STOP_END;
    } else if (span_is(word, "$include")) {
      if (live)
        run_include(r, cursor, scope, *argument);
    } else if (line.start[0] == '$' && line.start[1] >= 'a' && line.start[1] <= 'z') {
      fail(r, cursor, "unknown directive `%.*s`", (int)word.length, word.start);
    } else if (live && !text_starts_with(line.start, "$#")) {
      expand(r, cursor, scope, r->out, line);
      fputc('\n', r->out);
    }
  }
  --r->depth;
  return stop;
}

// Whether the user's folder has this file. `text` is then null if it is unreadable or too large.
static bool find_override(Arena *arena, const char *directory, const char *path,
                          const char **text) {
  size_t length = 0;
  const char *contents = file_read(arena, arena_format(arena, "%s/%s", directory, path),
                                   kMaxTemplateBytes + 1, &length);
  *text = length <= kMaxTemplateBytes ? contents : NULL;
  return contents || errno != ENOENT;
}

const char *template_find(Arena *arena, const TemplateSet *set, const char *path) {
  if (set->directory) {
    const char *former_path = template_former_path(arena, path);
    const char *text = NULL;
    if (find_override(arena, set->directory, path, &text) ||
        (former_path && find_override(arena, set->directory, former_path, &text)))
      return text;
  }
  for (const TemplateFile *file = set->files; file->path; ++file)
    if (strcmp(file->path, path) == 0)
      return file->text;
  return NULL;
}

char *template_render(Arena *arena, const TemplateSet *set, const char *path, const json_t *context,
                      const char **error) {
  Text text;
  text_open(&text);
  Renderer r = {.set = set, .context = context, .out = text.stream};
  run_file(&r, &(Cursor){.path = path, .line = 1}, NULL, path);
  char *result = text_close(&text, r.error ? &r.scratch : arena);
  if (r.error) {
    *error = arena_format(arena, "%s", r.error);
    result = NULL;
  }
  arena_free(&r.scratch);
  return result;
}
