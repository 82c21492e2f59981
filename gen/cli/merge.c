#include "cli/command.h"
#include "tune/tuned_file.h"

ExitStatus command_merge(Runner *runner, const Options *options) {
  if (!options->output)
    return command_usage_error("`merge` needs -o and the config to write");
  TunedFile file;
  if (!tuned_file_open(runner, &file, options->output, &runner->catalog->config))
    return command_fail(runner);
  for (int i = 0; i < options->other_count; ++i) {
    Catalog other;
    if (!command_load(runner->arena, options->others[i], options->machine, /*takes_card=*/false,
                      &other))
      return EXIT_FAILED;
    if (!tuned_file_merge(runner, &file, options->others[i], &other.config))
      return command_fail(runner);
  }
  if (!tuned_file_save(runner, &file))
    return command_fail(runner);
  int sizes = 0;
  for (int i = 0; i < file.config.operation_count; ++i)
    sizes += file.config.operations[i].tuned.count;
  printf("%s: %d tuned size%s\n", options->output, sizes, plural(sizes));
  return EXIT_OK;
}
