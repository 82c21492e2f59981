#include "cli/command.h"

#include <unistd.h>

ExitStatus command_fail(const Run *run) {
  fprintf(stderr, "tilegen: %s\n", run->error);
  return run->missing ? EXIT_MISSING : EXIT_FAILED;
}

// One line that a terminal overwrites, or a line for each quarter in a log.
void command_show_progress(int done, int total) {
  if (isatty(STDERR_FILENO))
    fprintf(stderr, "\rcompiled %d of %d files%s", done, total, done == total ? "\n" : "");
  else if (4 * done / total != 4 * (done - 1) / total)
    fprintf(stderr, "compiled %d of %d files\n", done, total);
}
