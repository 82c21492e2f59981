#include "cli/command.h"
#include "emit/manifest.h"

static void print_json(Runner *runner) {
  const Catalog *catalog = runner->catalog;
  json_t *manifest = manifest_describe(runner->arena, catalog);
  json_t *skipped = json_array();
  for (const SkippedPoint *point = catalog->skipped;
       point && point < catalog->skipped + catalog->skipped_count; ++point)
    json_array_append_new(skipped, json_pack("{ss ss ss}", "operation", point->operation->name,
                                             "point", point->request, "reason", point->reason));
  json_object_set_new(manifest, "skipped", skipped);
  json_object_del(manifest, "note"); // it marks a file as tilegen's, which saved output is not
  manifest_write(manifest, stdout);
  json_decref(manifest);
}

ExitStatus command_check(Runner *runner, const Options *options) {
  const Catalog *catalog = runner->catalog;
  if (options->json) {
    print_json(runner);
    return EXIT_OK;
  }
  for (int i = 0; i < catalog->kernel_count; ++i) {
    const Plan *plan = &catalog->kernels[i].plan;
    printf("%s\n  %s\n  %d threads, %d registers, %d bytes of shared memory\n",
           catalog->kernels[i].name, request_format(runner->arena, &plan->resolved), plan->threads,
           plan->registers, plan->shared_bytes);
    if (plan->resolved.source)
      printf("  source: %s\n", plan->resolved.source->path);
  }
  for (int i = 0; options->skipped && i < catalog->skipped_count; ++i)
    printf("skipped in %s: %s\n  %s\n", catalog->skipped[i].operation->name,
           catalog->skipped[i].request, catalog->skipped[i].reason);
  printf("%d kernel%s planned and proved", catalog->kernel_count, plural(catalog->kernel_count));
  if (catalog->skipped_count > 0)
    printf("; %d illegal sweep point%s skipped%s", catalog->skipped_count,
           plural(catalog->skipped_count), options->skipped ? "" : " (--skipped says why)");
  putchar('\n');
  return EXIT_OK;
}
