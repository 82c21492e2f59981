// The command line's commands. Unlike the rest of gen/, these print.
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "run/run.h"

typedef enum { EXIT_OK, EXIT_FAILED, EXIT_USAGE, EXIT_MISSING } ExitStatus;

typedef struct {
  const char *config_path, *output_directory, *template_directory;
  Size *sizes;
  int size_count;
  bool json, cpu, all, skipped;
} Options;

// Each gets a catalog that planned without errors.
ExitStatus command_generate(Run *run, const Options *options);
ExitStatus command_check(Run *run, const Options *options);
ExitStatus command_verify(Run *run, const Options *options);
ExitStatus command_bench(Run *run, const Options *options);

// Prints the run's error, and returns the status that goes with it.
ExitStatus command_fail(const Run *run);
void command_show_progress(int done, int total);
static inline const char *plural(int count) { return count == 1 ? "" : "s"; }

#endif
