#include "cli/command.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "config/load.h"

ExitStatus command_usage_error(const char *format, ...) {
  va_list values;
  va_start(values, format);
  fputs("tilegen: ", stderr);
  vfprintf(stderr, format, values);
  fputs("\nRun `tilegen --help` for usage.\n", stderr);
  va_end(values);
  return EXIT_USAGE;
}

bool command_write_picture(const char *path, const char *svg) {
  const bool ok = file_write(path, svg);
  if (!ok)
    fprintf(stderr, "tilegen: cannot write %s: %s\n", path, strerror(errno));
  return ok;
}

ExitStatus command_fail(const Runner *runner) {
  fprintf(stderr, "tilegen: %s\n", runner->error);
  return runner->missing ? EXIT_MISSING : EXIT_FAILED;
}

// On a terminal this overwrites one line. In a log it prints a line after each quarter of the work.
void command_show_count(const char *verb, int done, int total, const char *noun) {
  enum { kLogLines = 4 };
  if (isatty(STDERR_FILENO))
    fprintf(stderr, "\r%s %d of %d %s%s", verb, done, total, noun, done == total ? "\n" : "");
  else if (kLogLines * done / total != kLogLines * (done - 1) / total)
    fprintf(stderr, "%s %d of %d %s\n", verb, done, total, noun);
}

void command_show_progress(int done, int total) {
  command_show_count("compiled", done, total, "files");
}

bool command_load(Arena *arena, const char *path, Catalog *catalog) {
  Diagnostics diagnostics = {.arena = arena, .path = path};
  *catalog = catalog_plan(config_load(&diagnostics), &diagnostics);
  diagnostics_write(&diagnostics, stderr);
  return diagnostics.error_count == 0;
}
