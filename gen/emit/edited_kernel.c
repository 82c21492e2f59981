#include "emit/edited_kernel.h"

#include "base/text.h"

// As the inside of a C string literal. A path has no control characters.
static const char *escape_path(Arena *arena, const char *path) {
  Text text;
  text_open(&text);
  for (const char *c = path; *c; ++c) {
    if (*c == '"' || *c == '\\')
      fputc('\\', text.stream);
    fputc(*c, text.stream);
  }
  return text_close(&text, arena);
}

// The suffix of each function that a kernel's file may define, and whether the launcher calls it.
static json_t *bind_functions(const Plan *plan) {
  const LauncherKernel descriptor = plan_launcher_kernel(plan);
  json_t *functions = json_array();
  for (LauncherPass pass = 0; pass < LAUNCHER_PASSES; ++pass)
    json_array_append_new(functions, json_pack("{ss sb}", "suffix", launcher_pass_suffix(pass),
                                               "launched", launcher_has_pass(&descriptor, pass)));
  return functions;
}

json_t *bind_edited_kernel(Arena *arena, const Kernel *kernel) {
  const KernelSource *source = kernel->plan.resolved.source;
  // The text is not checked for UTF-8, since compilers take comments in any encoding.
  return json_pack("{ss so ss ss so}", "path", escape_path(arena, source->path), "text",
                   json_string_nocheck(source->file->text), "name", source->file->name, "hash",
                   source->file->hash, "functions", bind_functions(&kernel->plan));
}
