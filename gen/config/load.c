#include "config/load.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/index.h"
#include "config/source_file.h"

// The outcome of reading one file: what it holds, or its fault.
typedef struct {
  const SourceFile *file;
  const char *fault;
} Reading;

typedef struct {
  Diagnostics *diagnostics;
  Reading *readings;
  int count;
  Index by_real_path;
} Loader;

// A tuned table may name one file thousands of times, so each is read only once.
static Reading read_once(Loader *loader, const char *path) {
  Arena *arena = loader->diagnostics->arena;
  char resolved[PATH_MAX];
  const char *real_path = realpath(path, resolved) ? resolved : path;
  const int earlier = index_find(&loader->by_real_path, real_path);
  if (loader->readings && earlier >= 0)
    return loader->readings[earlier];
  index_add(arena, &loader->by_real_path, real_path, loader->count);
  Reading reading = {0};
  reading.file = source_file_read(arena, path, &reading.fault);
  *ARENA_PUSH(arena, loader->readings, loader->count) = reading;
  return reading;
}

static const char *quote_line(Arena *arena, const char *line) {
  line += strspn(line, " ");
  return *line ? arena_format(arena, "`%.*s`", (int)strcspn(line, "\n"), line) : "nothing more";
}

// Names the first line in which the file's operation differs from the config's. Null if none does.
static const char *operation_fault(Arena *arena, const SourceFile *file, const Operation *op) {
  const char *own = operation_format_keys(arena, op, "");
  if (strcmp(own, file->operation) == 0)
    return NULL;
  size_t line = 0;
  for (size_t i = 0; own[i] == file->operation[i]; ++i)
    if (own[i] == '\n')
      line = i + 1;
  return arena_format(arena, "computes another operation: its banner has %s where `%s` has %s",
                      quote_line(arena, file->operation + line), op->name,
                      quote_line(arena, own + line));
}

static void load_source(Loader *loader, const Operation *op, KernelSource *source) {
  if (!source || diagnostics_full(loader->diagnostics))
    return;
  const Reading reading = read_once(loader, source->local_path);
  const char *fault =
      reading.file ? operation_fault(loader->diagnostics->arena, reading.file, op) : reading.fault;
  if (fault)
    diagnose_error(loader->diagnostics, source->location, "the source %s %s", source->local_path,
                   fault);
  else
    source->file = reading.file;
}

Config config_load_text(const char *bytes, size_t length, Diagnostics *diagnostics) {
  const Config config = config_parse(bytes, length, diagnostics);
  Loader loader = {.diagnostics = diagnostics};
  for (int i = 0; i < config.operation_count; ++i) {
    const Operation *op = &config.operations[i];
    for (int j = 0; j < op->entry_count; ++j)
      load_source(&loader, op, op->entries[j].source);
    for (int j = 0; j < op->tuned.count; ++j)
      load_source(&loader, op, op->tuned.items[j].request.source);
  }
  return config;
}

Config config_load(Diagnostics *diagnostics) {
  size_t length = 0;
  const char *bytes =
      file_read(diagnostics->arena, diagnostics->path, kMaxConfigBytes + 1, &length);
  if (bytes)
    return config_load_text(bytes, length, diagnostics);
  diagnose_error(diagnostics, (Location){0}, "cannot read the config: %s", strerror(errno));
  return (Config){0};
}
