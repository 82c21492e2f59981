#include <string.h>

#include "base/text.h"
#include "cli/command.h"
#include "emit/emit.h"

// Kernels may be thousands, so of those only the first few are named.
static void print_paths(Arena *arena, OutputPaths paths) {
  enum { kMostNamedKernels = 3 };
  int kernels = 0;
  for (int i = 0; i < paths.count; ++i) {
    const bool is_kernel = text_starts_with(paths.items[i], "kernels/");
    kernels += is_kernel;
    if (!is_kernel || kernels <= kMostNamedKernels)
      fprintf(stderr, "  %s\n", text_printable_whole(arena, paths.items[i]));
  }
  const int unnamed = kernels - kMostNamedKernels;
  if (unnamed > 0)
    fprintf(stderr, "  and %d more kernel%s\n", unnamed, plural(unnamed));
}

static bool has_path(OutputPaths paths, const char *path) {
  for (int i = 0; i < paths.count; ++i)
    if (strcmp(paths.items[i], path) == 0)
      return true;
  return false;
}

// Kernels come and go with each edit of a config. That a whole catalog or package goes may be a
// mistake on the command line.
static void warn_of_losses(Runner *runner, const char *directory, const OutputSummary *summary) {
  Arena *arena = runner->arena;
  const char *name = runner->catalog->config.name;
  if (summary->former_name && strcmp(summary->former_name, name) != 0)
    fprintf(stderr,
            "tilegen: warning: `%s` replaces the catalog `%s` in %s; to keep both, give each its "
            "own folder with -o. Removed:\n",
            name, text_printable_whole(arena, summary->former_name), directory);
  else if (has_path(summary->removed, "__init__.py"))
    fprintf(stderr,
            "tilegen: warning: without --python, %s stops being a Python package. Removed:\n",
            directory);
  else
    return;
  print_paths(arena, summary->removed);
  for (int i = 0; i < summary->removed_products.count; ++i)
    if (!text_starts_with(summary->removed_products.items[i], "build/"))
      fprintf(stderr, "  %s\n", text_printable_whole(arena, summary->removed_products.items[i]));
}

static void warn_of_leftovers(Arena *arena, const char *directory, const OutputSummary *summary) {
  if (summary->lost_track)
    fprintf(stderr,
            "tilegen: warning: the old manifest in %s was damaged, so unused files from earlier "
            "runs may remain\n",
            directory);
  if (summary->behind_links.count > 0) {
    fprintf(stderr,
            "tilegen: warning: nothing is removed through a symbolic link, so these unused files "
            "of %s remain:\n",
            directory);
    print_paths(arena, summary->behind_links);
  }
}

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
  warn_of_losses(runner, directory, &summary);
  warn_of_leftovers(runner->arena, directory, &summary);
  command_warn_of_machine(runner, options->machine);
  printf("%s: %d kernel%s; %d file%s written, %d unchanged, %d removed\n", directory,
         catalog->kernel_count, plural(catalog->kernel_count), summary.written,
         plural(summary.written), summary.unchanged, summary.removed.count);
  if (catalog->skipped_count > 0)
    printf("%s; `tilegen check --skipped` says why\n", command_count_skipped(runner));
  return EXIT_OK;
}
