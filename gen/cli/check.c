#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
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

static void print_kernels(Runner *runner) {
  const Catalog *catalog = runner->catalog;
  for (int i = 0; i < catalog->kernel_count; ++i) {
    const Plan *plan = &catalog->kernels[i].plan;
    printf("%s\n  %s\n  %d threads, %d registers, %d bytes of shared memory\n",
           catalog->kernels[i].name, request_format(runner->arena, &plan->resolved), plan->threads,
           plan->registers, plan->shared_bytes);
    if (plan->resolved.source)
      printf("  source: %s\n", plan->resolved.source->path);
  }
}

// Such as "; sm_90a: 12 wgmma, 2 mma_sync". Nothing if the range has no kernel for the
// architecture.
static void print_back_ends(const Catalog *catalog, KernelRange range, const Arch *arch) {
  const Vocabulary *back_ends = kKernelKeys[KEY_MMA].keywords;
  bool is_first = true;
  for (int mma = vocabulary_count(back_ends) - 1; mma >= 0; --mma) {
    int count = 0;
    for (int i = range.first; i < range.first + range.count; ++i) {
      const Plan *plan = &catalog->kernels[i].plan;
      count += plan->arch == arch && plan->resolved.settings[KEY_MMA].part[0] == mma;
    }
    if (count == 0)
      continue;
    if (is_first)
      printf("; %s: %d %s", arch->name, count, back_ends->words[mma]);
    else
      printf(", %d %s", count, back_ends->words[mma]);
    is_first = false;
  }
}

// A line for each operation.
static void print_summary(const Catalog *catalog) {
  const Config *config = &catalog->config;
  int name_width = 0;
  for (int i = 0; i < config->operation_count; ++i)
    name_width = max_int(name_width, (int)strlen(config->operations[i].name));
  for (int i = 0; i < config->operation_count; ++i) {
    const Operation *op = &config->operations[i];
    const KernelRange range = catalog->ranges[i];
    printf("%-*s  %s x %s -> %s; %d kernel%s", name_width, op->name, kTypes[op->a.type].name,
           kTypes[op->b.type].name, kTypes[op->d.type].name, range.count, plural(range.count));
    for (int arch = 0; arch < ARCH_COUNT; ++arch)
      print_back_ends(catalog, range, &kArchs[arch]);
    if (range.tuned_count > 0)
      printf("; %d tuned size%s", range.tuned_count, plural(range.tuned_count));
    putchar('\n');
  }
}

ExitStatus command_check(Runner *runner, const Options *options) {
  const Catalog *catalog = runner->catalog;
  if (options->json) {
    print_json(runner);
    return EXIT_OK;
  }
  // Programs read the list from a pipe.
  const bool lists = options->list || !isatty(STDOUT_FILENO);
  if (lists)
    print_kernels(runner);
  else
    print_summary(catalog);
  for (int i = 0; options->skipped && i < catalog->skipped_count; ++i)
    printf("skipped in %s: %s\n  %s\n", catalog->skipped[i].operation->name,
           catalog->skipped[i].request, catalog->skipped[i].reason);
  printf("%d kernel%s planned and proved", catalog->kernel_count, plural(catalog->kernel_count));
  if (!lists)
    fputs(" (--list shows each)", stdout);
  if (catalog->skipped_count > 0)
    printf("; %s%s", command_count_skipped(runner),
           options->skipped ? "" : " (--skipped says why)");
  putchar('\n');
  return EXIT_OK;
}
