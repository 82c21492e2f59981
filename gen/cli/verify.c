#include "verify/verify.h"
#include "cli/command.h"
#include "verify/buffers.h"

typedef struct {
  int of[VERDICT_OUTCOMES]; // by outcome
} Tally;

// A kernel counts as skipped, not passed, if no element of one of its outputs could be judged.
static Outcome outcome_of(Verdict verdict) {
  const Coverage *coverage = &verdict.coverage;
  for (int i = 0; i < kMaxTensors && verdict.outcome == VERDICT_RIGHT; ++i)
    if (coverage->elements > 0 && coverage->unjudged[i] == coverage->elements)
      return VERDICT_SKIPPED;
  return verdict.outcome;
}

static void print_cases(const Operation *operation, Verdict verdict) {
  Arena scratch = {0};
  const Coverage *coverage = &verdict.coverage;
  printf(" (%d cases", verdict.trials);
  for (int i = 0; i < kMaxTensors; ++i)
    if (coverage->unjudged[i] > 0)
      printf("; %llu of %llu elements of %s not judged, since they may divide by 0 or overflow",
             coverage->unjudged[i], coverage->elements, buffer_name(&scratch, operation, i));
  puts(")");
  arena_free(&scratch);
}

static void report(Tally *tally, const Kernel *kernel, const char *size, Verdict verdict) {
  static const char *const kWords[] = {
      [VERDICT_RIGHT] = "ok", [VERDICT_WRONG] = "FAILED", [VERDICT_SKIPPED] = "skipped"};
  const Outcome outcome = outcome_of(verdict);
  ++tally->of[outcome];
  printf("%-7s %s%s%s", kWords[outcome], kernel->name, size ? " at " : "", size ? size : "");
  if (verdict.reason)
    printf(": %s\n", verdict.reason);
  else
    print_cases(kernel->plan.operation, verdict);
  fflush(stdout);
}

// It is a failure if the device can run some of the operation's kernels, but none serves the size.
static void verify_operation(Device *device, KernelRange range, Size size, Tally *tally) {
  const Kernel *kernels = device->runner->catalog->kernels;
  bool runnable = false, served = false;
  for (int i = range.first; i < range.first + range.count; ++i) {
    const Verdict verdict = verify_size(device, i, size);
    report(tally, &kernels[i], size.text, verdict);
    runnable |= device->residency[i].status == LAUNCHER_OK;
    served |= verdict.outcome != VERDICT_SKIPPED;
  }
  if (runnable && !served) {
    printf("FAILED  no kernel served %s in %s\n", size.text,
           kernels[range.first].plan.operation->name);
    ++tally->of[VERDICT_WRONG];
  }
}

ExitStatus command_verify(Runner *runner, const Options *options) {
  Device *device = options->cpu ? model_open(runner) : gpu_open(runner);
  if (!device)
    return command_fail(runner);
  if (!device->is_model)
    command_warn_of_card(runner, &device->limits);
  Tally tally = {0};
  for (int i = 0; i < options->size_count; ++i)
    for (int op = 0; op < runner->catalog->config.operation_count; ++op)
      verify_operation(device, runner->catalog->ranges[op], options->sizes[i], &tally);
  for (int i = 0; options->size_count == 0 && i < runner->catalog->kernel_count; ++i)
    report(&tally, &runner->catalog->kernels[i], NULL, verify_edges(device, i));
  printf("%d passed, %d failed, %d skipped on %s\n", tally.of[VERDICT_RIGHT],
         tally.of[VERDICT_WRONG], tally.of[VERDICT_SKIPPED], device->name);
  device->close(device);
  return tally.of[VERDICT_WRONG] == 0 && tally.of[VERDICT_RIGHT] > 0 ? EXIT_OK : EXIT_FAILED;
}
