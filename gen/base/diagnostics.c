#include "base/diagnostics.h"

#include <string.h>

static int compare_locations(Location x, Location y) {
  return x.line != y.line ? x.line - y.line : x.column - y.column;
}

// Makes room for an error by removing the last warning.
static void drop_a_warning(Diagnostics *diagnostics) {
  for (int i = diagnostics->count - 1; i >= 0; --i) {
    if (diagnostics->items[i].severity == SEVERITY_WARNING) {
      Diagnostic *item = &diagnostics->items[i];
      memmove(item, item + 1, (size_t)(--diagnostics->count - i) * sizeof *item);
      return;
    }
  }
}

void diagnose(Diagnostics *diagnostics, Diagnostic diagnostic) {
  for (int i = 0; i < diagnostics->count; ++i)
    if (compare_locations(diagnostics->items[i].location, diagnostic.location) == 0 &&
        strcmp(diagnostics->items[i].message, diagnostic.message) == 0)
      return;
  if (diagnostic.severity == SEVERITY_ERROR) {
    ++diagnostics->error_count;
    if (diagnostics->count == kMaxDiagnostics)
      drop_a_warning(diagnostics);
  }
  if (diagnostics->count == kMaxDiagnostics)
    return;
  int at = diagnostics->count++;
  for (; at > 0 && compare_locations(diagnostics->items[at - 1].location, diagnostic.location) > 0;
       --at)
    diagnostics->items[at] = diagnostics->items[at - 1];
  diagnostics->items[at] = diagnostic;
}

void diagnose_error(Diagnostics *diagnostics, Location location, const char *format, ...) {
  if (diagnostics_full(diagnostics)) {
    ++diagnostics->error_count;
    return;
  }
  va_list values;
  va_start(values, format);
  const char *message = arena_vformat(diagnostics->arena, format, values);
  va_end(values);
  diagnose(diagnostics,
           (Diagnostic){.severity = SEVERITY_ERROR, .location = location, .message = message});
}

bool diagnose_advice(Diagnostics *diagnostics, Location location, const char *message,
                     const char *suggestion) {
  diagnose(diagnostics, (Diagnostic){.severity = SEVERITY_ERROR,
                                     .location = location,
                                     .message = message,
                                     .suggestion = suggestion});
  return false;
}

void diagnose_warning(Diagnostics *diagnostics, Location location, const char *message,
                      const char *suggestion) {
  diagnose(diagnostics, (Diagnostic){.severity = SEVERITY_WARNING,
                                     .location = location,
                                     .message = message,
                                     .suggestion = suggestion});
}

const Diagnostic *diagnostics_first_error(const Diagnostics *diagnostics) {
  for (int i = 0; i < diagnostics->count; ++i)
    if (diagnostics->items[i].severity == SEVERITY_ERROR)
      return &diagnostics->items[i];
  return NULL;
}

bool diagnostics_full(const Diagnostics *diagnostics) {
  return diagnostics->error_count >= kMaxDiagnostics;
}

void diagnostics_write(const Diagnostics *diagnostics, FILE *stream) {
  for (int i = 0; i < diagnostics->count; ++i) {
    const Diagnostic *item = &diagnostics->items[i];
    fputs(diagnostics->path, stream);
    if (item->location.line > 0)
      fprintf(stream, ":%d:%d", item->location.line, item->location.column);
    fprintf(stream, ": %s: %s\n", item->severity == SEVERITY_ERROR ? "error" : "warning",
            item->message);
    if (item->suggestion)
      fprintf(stream, "  try: %s\n", item->suggestion);
  }
  if (diagnostics->error_count > kMaxDiagnostics)
    fprintf(stream, "%s: more follow; only the first %d are shown\n", diagnostics->path,
            kMaxDiagnostics);
}
