#include "cli/command.h"
#include "emit/emit.h"

ExitStatus command_generate(Runner *runner, const Options *options) {
  const Catalog *catalog = runner->catalog;
  const char *directory = options->output
                              ? options->output
                              : arena_format(runner->arena, "out/%s", catalog->config.name);
  OutputFiles files;
  OutputSummary summary;
  if (!emit_catalog(runner->arena, runner->templates, catalog, options->python, &files,
                    &runner->error) ||
      !output_update(runner->arena, directory, &files, &summary, &runner->error))
    return command_fail(runner);
  if (summary.lost_track)
    fprintf(stderr,
            "tilegen: warning: the old manifest in %s was damaged, so unused files from earlier "
            "runs may remain\n",
            directory);
  printf("%s: %d kernel%s; %d file%s written, %d unchanged, %d removed\n", directory,
         catalog->kernel_count, plural(catalog->kernel_count), summary.written,
         plural(summary.written), summary.unchanged, summary.removed);
  if (catalog->skipped_count > 0)
    printf("%d illegal sweep point%s skipped; `tilegen check --skipped` says why\n",
           catalog->skipped_count, plural(catalog->skipped_count));
  return EXIT_OK;
}
