// Measures kernels for the cost model, and fits its weights. docs/tuning.md says how to use it.
#include <string.h>

#include "cuda/cache.h"
#include "fit.h"
#include "measure.h"
#include "report.h"
#include "weights_file.h"

enum { kExitFailed = 1, kExitUsage = 2 };

static const char kUsage[] = "usage: cost measure CONFIG >TIMINGS\n"
                             "       cost report TIMINGS...\n"
                             "       cost fit WEIGHTS_HEADER TIMINGS...\n";

// `paths` ends with a null.
static bool read_samples(Runner *runner, char **paths, Samples *samples) {
  for (; *paths; ++paths) {
    Timings *timings = ARENA_ARRAY(runner->arena, Timings, 1);
    if (!timings_read(runner, *paths, timings))
      return false;
    samples_add(runner->arena, timings, samples);
  }
  return true;
}

// Fits the weights first, if there is a header to write them to.
static bool report(Runner *runner, const char *header, char **paths) {
  Samples samples = {0};
  if (!read_samples(runner, paths, &samples))
    return false;
  if (header) {
    const CostWeights old = estimates_get_weights();
    fit_weights(samples);
    CostWeights fitted = estimates_get_weights();
    if (!weights_file_update(runner, header, &old, &fitted))
      return false;
    estimates_set_weights(&fitted);
  }
  report_write(runner->arena, samples, stdout);
  return true;
}

int main(int argc, char **argv) {
  Arena arena = {0};
  const TemplateSet templates = {.files = kBuiltinTemplates};
  Runner runner = {
      .arena = &arena, .templates = &templates, .cache_directory = cache_named_directory(&arena)};
  int status = 0;
  if (argc == 3 && strcmp(argv[1], "measure") == 0)
    status = measure_config(&runner, argv[2], stdout) ? 0 : kExitFailed;
  else if (argc >= 3 && strcmp(argv[1], "report") == 0)
    status = report(&runner, /*header=*/NULL, argv + 2) ? 0 : kExitFailed;
  else if (argc >= 4 && strcmp(argv[1], "fit") == 0)
    status = report(&runner, argv[2], argv + 3) ? 0 : kExitFailed;
  else
    status = kExitUsage;

  if (status == kExitUsage)
    fputs(kUsage, stderr);
  else if (status == kExitFailed)
    fprintf(stderr, "cost: %s\n", runner.error);
  arena_free(&arena);
  if (fflush(stdout) != 0 || ferror(stdout)) {
    perror("cost: cannot write the output");
    status = kExitFailed;
  }
  return status;
}
