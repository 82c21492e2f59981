#include "run/verify.h"
#include "cli/command.h"

typedef struct {
  int of[3]; // by outcome
} Tally;

static void report(Tally *tally, const Kernel *kernel, const char *size, Verdict verdict) {
  static const char *const kWords[] = {
      [VERDICT_RIGHT] = "ok", [VERDICT_WRONG] = "FAILED", [VERDICT_SKIPPED] = "skipped"};
  ++tally->of[verdict.outcome];
  printf("%-7s %s%s%s", kWords[verdict.outcome], kernel->name, size ? " at " : "",
         size ? size : "");
  if (verdict.reason)
    printf(": %s\n", verdict.reason);
  else
    printf(" (%d cases)\n", verdict.trials);
  fflush(stdout);
}

// Returns whether any kernel served the size.
static bool verify_one_size(Device *device, Size size, Tally *tally) {
  const Catalog *catalog = device->run->catalog;
  const int skipped_before = tally->of[VERDICT_SKIPPED];
  for (int i = 0; i < catalog->kernel_count; ++i)
    report(tally, &catalog->kernels[i], size.text, verify_size(device, i, size));
  const bool served = tally->of[VERDICT_SKIPPED] - skipped_before < catalog->kernel_count;
  if (!served)
    printf("FAILED  no kernel served %s\n", size.text);
  return served;
}

ExitStatus command_verify(Run *run, const Options *options) {
  Device *device = options->cpu ? model_open(run) : gpu_open(run);
  if (!device)
    return command_fail(run);
  Tally tally = {0};
  for (int i = 0; i < options->size_count; ++i)
    if (!verify_one_size(device, options->sizes[i], &tally))
      ++tally.of[VERDICT_WRONG];
  for (int i = 0; options->size_count == 0 && i < run->catalog->kernel_count; ++i)
    report(&tally, &run->catalog->kernels[i], NULL, verify_edges(device, i));
  printf("%d passed, %d failed, %d skipped on %s\n", tally.of[VERDICT_RIGHT],
         tally.of[VERDICT_WRONG], tally.of[VERDICT_SKIPPED], device->name);
  device->close(device);
  return tally.of[VERDICT_WRONG] == 0 && tally.of[VERDICT_RIGHT] > 0 ? EXIT_OK : EXIT_FAILED;
}
