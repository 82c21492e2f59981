#include "cli/command.h"
#include "tune/tuned_file.h"

ExitStatus command_merge(Run *run, const Options *options) {
  if (!options->output)
    return command_usage_error("`merge` needs -o and the config to write");
  TunedFile file;
  if (!tuned_file_open(run, &file, options->output, &run->catalog->config))
    return command_fail(run);
  for (int i = 0; i < options->other_count; ++i) {
    Catalog other;
    if (!command_load(run->arena, options->others[i], &other))
      return EXIT_FAILED;
    if (!tuned_file_merge(run, &file, options->others[i], &other.config))
      return command_fail(run);
  }
  if (!tuned_file_save(run, &file))
    return command_fail(run);
  int sizes = 0;
  for (int i = 0; i < file.config.operation_count; ++i)
    sizes += file.config.operations[i].tuned.count;
  printf("%s: %d tuned size%s\n", options->output, sizes, plural(sizes));
  return EXIT_OK;
}
