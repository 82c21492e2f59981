#include "config/source_file.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/text.h"
#include "config/config.h"

static const char kNotEmitted[] = "is not a kernel file that tilegen emitted";
static const char kAdvice[] = "generate the kernel again and repeat the edits in that file";

// Below, each read_ and check_ function returns a fault, or null if there is none.

static const char *normalize(Arena *arena, const char *bytes, size_t length) {
  char *text = arena_copy(arena, bytes, length);
  if (text_starts_with(text, kByteOrderMark))
    text += strlen(kByteOrderMark);
  char *end = text;
  for (const char *c = text; *c; ++c)
    if (c[0] != '\r' || c[1] != '\n')
      *end++ = *c;
  *end = '\0';
  return text;
}

static const char *next_line(const char *line) {
  const char *end = strchrnul(line, '\n');
  return *end ? end + 1 : end;
}

// How many spaces follow the `//` that starts a line. 0 for a line that is no such comment.
static size_t comment_indent(const char *line) {
  return text_starts_with(line, "//") ? strspn(line + strlen("//"), " ") : 0;
}

static bool starts_config(const char *line) {
  const size_t indent = comment_indent(line);
  return indent > 0 && text_starts_with(line + strlen("//") + indent, "operations:");
}

// The banner's YAML: the comment line `operations:`, and those below it that are indented further.
// It starts with empty lines, so that errors have the file's line numbers. Null if there is none.
static const char *find_banner(Arena *arena, const char *text) {
  const char *first = text;
  int lines_above = 0;
  for (; *first && !starts_config(first); first = next_line(first))
    ++lines_above;
  if (!*first)
    return NULL;
  Text yaml;
  text_open(&yaml);
  for (int i = 0; i < lines_above; ++i)
    fputc('\n', yaml.stream);
  const char *line = first;
  do {
    const char *content = line + strlen("//");
    line = next_line(line);
    fprintf(yaml.stream, "  %.*s", (int)(line - content), content);
  } while (comment_indent(line) > comment_indent(first));
  return text_close(&yaml, arena);
}

static const char *read_banner(Arena *arena, SourceFile *file) {
  const char *yaml = find_banner(arena, file->text);
  if (!yaml)
    return arena_format(arena, "%s: it lacks the banner, the comment that lists a kernel's keys",
                        kNotEmitted);
  Diagnostics diagnostics = {.arena = arena, .path = "banner"};
  const Config config = config_parse(yaml, strlen(yaml), &diagnostics);
  const Diagnostic *error = diagnostics_first_error(&diagnostics);
  if (error)
    return arena_format(arena, "has an error in its banner, on line %d: %s", error->location.line,
                        error->message);
  const Operation *op = config.operations;
  if (config.operation_count != 1 || op->entry_count != 1 || op->entries->kind != ENTRY_EXPLICIT ||
      op->entries->source || kernel_entry_points(op->entries) != 1)
    return "has a banner that does not list the keys of exactly one kernel";
  file->operation = operation_format_keys(arena, op, "");
  file->keys = kernel_entry_point(op->entries, 0);
  return NULL;
}

static bool is_name_character(char c) { return c == '_' || isalnum((unsigned char)c); }

// A kernel's namespace is `kernel_HASH`, and its name is the first other word that ends in `_HASH`.
static const char *read_names(Arena *arena, SourceFile *file) {
  static const char kNamespace[] = "\nnamespace kernel_";
  const char *opening = strstr(file->text, kNamespace);
  const char *hash = opening ? opening + strlen(kNamespace) : "";
  file->hash = arena_copy(arena, hash, strspn(hash, "0123456789abcdef"));
  if (!*file->hash)
    return arena_format(arena, "%s: it lacks the line `namespace kernel_... {`", kNotEmitted);

  const char *suffix = arena_format(arena, "_%s", file->hash);
  for (const char *at = strstr(file->text, suffix); at; at = strstr(at + 1, suffix)) {
    const char *end = at + strlen(suffix);
    if (is_name_character(*end))
      continue;
    const char *start = at;
    while (start > file->text && is_name_character(start[-1]))
      --start;
    if (memmem(start, (size_t)(at - start), "_sm", strlen("_sm"))) {
      file->name = arena_copy(arena, start, (size_t)(end - start));
      return NULL;
    }
  }
  return arena_format(arena, "has lost its kernel's name, which must still end in `%s`", suffix);
}

// The N of `kInterfaceVersion = N`, or 0 if the text has none.
static long find_interface_version(const char *text) {
  static const char kConstant[] = "kInterfaceVersion";
  for (const char *at = strstr(text, kConstant); at; at = strstr(at, kConstant)) {
    at += strlen(kConstant);
    at += strspn(at, " \t\n");
    if (at[0] == '=' && at[1] != '=')
      return strtol(at + 1, NULL, 10);
  }
  return 0;
}

static const char *check_interface(Arena *arena, const char *text) {
  const long version = find_interface_version(text);
  if (version == 0)
    return arena_format(arena,
                        "has no kInterfaceVersion, so it seems to come from tilegen 0.1.0, whose "
                        "kernels take other arguments; %s",
                        kAdvice);
  if (version != kKernelInterfaceVersion)
    return arena_format(arena,
                        "has kInterfaceVersion %ld, and this tilegen launches kernels of version "
                        "%d; %s",
                        version, kKernelInterfaceVersion, kAdvice);
  return NULL;
}

static const char *check_bytes(Arena *arena, const char *bytes, size_t length) {
  if (length > kMaxSourceBytes)
    return arena_format(arena, "passes the limit of %d bytes", kMaxSourceBytes);
  if (memchr(bytes, '\0', length))
    return "contains a NUL character; save it as UTF-8 text";
  // Only templates/edited_kernel.cu.in writes this namespace.
  static const char kChecks[] = "::launch_checks {";
  if (memmem(bytes, length, kChecks, strlen(kChecks)))
    return "is the copy that tilegen made of an edited kernel; name the original instead";
  return NULL;
}

const SourceFile *source_file_parse(Arena *arena, const char *bytes, size_t length,
                                    const char **fault) {
  *fault = check_bytes(arena, bytes, length);
  if (*fault)
    return NULL;
  SourceFile *file = ARENA_ARRAY(arena, SourceFile, 1);
  file->text = normalize(arena, bytes, length);
  *fault = read_banner(arena, file);
  if (!*fault)
    *fault = read_names(arena, file);
  if (!*fault)
    *fault = check_interface(arena, file->text);
  return *fault ? NULL : file;
}

const SourceFile *source_file_read(Arena *arena, const char *path, const char **fault) {
  struct stat status;
  if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
    *fault = "is not a regular file"; // reading a pipe could wait for ever
    return NULL;
  }
  size_t length = 0;
  const char *bytes = file_read(arena, path, kMaxSourceBytes + 1, &length);
  if (bytes)
    return source_file_parse(arena, bytes, length, fault);
  *fault = arena_format(arena, "cannot be read: %s", strerror(errno));
  return NULL;
}
