#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/parallel.h"
#include "base/text.h"
#include "cli/command.h"
#include "plan/standing.h"
#include "tune/tuned_file.h"
#include "tune/winner.h"
#include "verify/device.h"

// The time for one size: the most that it gets, and the least that is worth starting with.
static const double kMostSeconds = 50, kLeastSeconds = 8;
// No size starts with less than this left of the budget.
static const double kLastStartSeconds = 1;
// More elements than any GPU's memory holds.
static const double kTooManyElements = 0x1p40;

// One size of one operation.
typedef struct {
  int operation;
  Size size;
} Task;

typedef struct {
  Runner *runner;
  LauncherDevice device;
  TunedFile file;
  SearchSpace space; // of the latest task's operation
} Tuner;

static void show_candidates(int done, int total) {
  command_show_count("tried", done, total, "candidates");
}

// On a terminal this ends the line that show_candidates left open.
static void show_cut_short(int done, int total) {
  fprintf(stderr, "%stried %d of %d candidates, and left the rest\n",
          isatty(STDERR_FILENO) ? "\r" : "", done, total);
}

static void show_rejection(const Kernel *kernel, const char *reason) {
  fprintf(stderr, "tilegen: warning: %s is left out: %s\n", kernel->name, reason);
}

static bool parse_shard(const char *text, long *index, long *count) {
  char *rest = NULL;
  *index = strtol(text, &rest, 10);
  *count = *rest == '/' ? strtol(rest + 1, &rest, 10) : 0;
  return !*rest && *index >= 1 && *index <= *count;
}

// Lists this shard's tasks, and counts those of every shard in `all`. Sizes that are already tuned
// count too, so that the shards always divide the work in the same way.
static Task *list_tasks(Runner *runner, const Options *options, long shard, long shards, int *count,
                        long *all) {
  const Config *config = &runner->catalog->config;
  Task *tasks = NULL;
  for (int i = 0; i < config->operation_count; ++i) {
    const Operation *op = &config->operations[i];
    for (int j = 0; j < (options->size_count ? options->size_count : op->size_count); ++j)
      if ((*all)++ % shards == shard - 1)
        *ARENA_PUSH(runner->arena, tasks, *count) =
            (Task){.operation = i, .size = (options->size_count ? options->sizes : op->sizes)[j]};
  }
  return tasks;
}

static bool is_tuned(const Tuner *tuner, const Task *task) {
  return tuned_find(&tuner->file.config.operations[task->operation].tuned, tuner->device.name,
                    task->size) != NULL;
}

// The kernels that one operation has in the output file so far.
static Catalog kept_kernels(Arena *arena, const Tuner *tuner, int operation) {
  Config config = tuner->file.config;
  config.operations += operation;
  config.operation_count = 1;
  return catalog_plan(config, &(Diagnostics){.arena = arena});
}

// As many kernels as can be compiled in a third of the time, at about a second each on one core.
static int affordable_kernels(double seconds) {
  enum { kLeastKernels = 2, kMostKernels = 64 };
  return (int)fmax(kLeastKernels, fmin(seconds / 3 * parallel_core_count(), kMostKernels));
}

// `runner`'s arena is freed after this task, so whatever must last goes into the tuner's.
static bool tune_task(Tuner *tuner, Runner *runner, const Task *task, double deadline_seconds,
                      bool *out_of_time) {
  const Size *size = &task->size;
  Operation *op = &tuner->file.config.operations[task->operation];
  if (!tuner->space.catalog || tuner->space.operation != task->operation)
    tuner->space =
        search_space(tuner->runner->arena, runner->catalog, task->operation, &tuner->device);
  if (tuner->space.count == 0)
    return runner_lacks(runner, "none of its kernels can run on this GPU, %s; %s",
                        tuner->device.name, standing_advice(runner->arena, &tuner->device));
  if (size->m == 0 || size->n == 0 || size->k == 0 || size->batch == 0)
    return runner_fail(runner, "an empty product has no time to measure");
  if (((double)size->m * (double)size->n + (double)(size->m + size->n) * (double)size->k) *
          (double)size->batch >
      kTooManyElements)
    return runner_fail(runner, "its matrices are larger than any GPU's memory");

  const Shortlist list = shortlist_make(runner->arena, &tuner->space, *size,
                                        affordable_kernels(deadline_seconds - clock_seconds()));
  if (list.count == 0)
    return runner_fail(runner, "no kernel serves it");
  const Measurement measurement = {.runner = runner,
                                   .list = &list,
                                   .size = *size,
                                   .deadline_seconds = deadline_seconds,
                                   .progress = show_candidates,
                                   .cut_short = show_cut_short,
                                   .reject = show_rejection};
  const CandidateTime *times = measure_candidates(&measurement, out_of_time);
  if (!times)
    return false;
  const Catalog kept = kept_kernels(runner->arena, tuner, task->operation);
  const int winner = winner_choose(&list, times, &kept);
  const Kernel *kernel = &list.catalog.kernels[list.candidates[winner].kernel];
  tuned_put(tuner->runner->arena, &op->tuned,
            winner_entry(&kernel->plan, times[winner].variant, tuner->device.name, *size));
  printf("%-16s %-20s %10.2f us", op->name, size->text, times[winner].microseconds);
  if (times[0].microseconds > 0)
    printf(", %.3f times as fast as untuned", times[0].microseconds / times[winner].microseconds);
  printf("  %s%s\n", kernel->name,
         variant_describe(runner->arena, &kernel->plan, times[winner].variant));
  fflush(stdout);
  return true;
}

// `left` of the tasks are not tuned yet.
static ExitStatus tune_tasks(Tuner *tuner, const Task *tasks, int count, int left,
                             double end_seconds) {
  ExitStatus status = EXIT_OK;
  int unfinished = 0;
  for (int i = 0; i < count; ++i) {
    if (is_tuned(tuner, &tasks[i]))
      continue;
    const double now = clock_seconds();
    const double share = fmin(kMostSeconds, fmax(kLeastSeconds, (end_seconds - now) / left));
    --left;
    Arena arena = {0};
    Runner runner = *tuner->runner;
    runner.arena = &arena;
    bool out_of_time = now + kLastStartSeconds > end_seconds;
    if (!out_of_time &&
        tune_task(tuner, &runner, &tasks[i], fmin(now + share, end_seconds), &out_of_time)) {
      if (!tuned_file_save(tuner->runner, &tuner->file)) {
        status = command_fail(tuner->runner);
        arena_free(&arena);
        break;
      }
    } else if (out_of_time) {
      ++unfinished;
    } else {
      fprintf(stderr, "tilegen: %s at %s: %s\n",
              tuner->file.config.operations[tasks[i].operation].name, tasks[i].size.text,
              runner.error);
      status = runner.missing ? EXIT_MISSING : EXIT_FAILED;
    }
    arena_free(&arena);
  }
  if (unfinished > 0)
    printf("time ran out with %d size%s left; the same command goes on from here\n", unfinished,
           plural(unfinished));
  return status;
}

ExitStatus command_tune(Runner *runner, const Options *options) {
  const double start_seconds = clock_seconds();
  char *rest = NULL;
  const double budget_seconds = options->budget ? strtod(options->budget, &rest) : INFINITY;
  long shard = 1, shards = 1, all = 0;
  if (!options->output)
    return command_usage_error("`tune` needs -o and the config to write");
  if (options->budget && (*rest || !(budget_seconds > 0)))
    return command_usage_error("--budget takes a number of seconds above 0, not `%s`",
                               text_printable(runner->arena, options->budget));
  if (options->shard && !parse_shard(options->shard, &shard, &shards))
    return command_usage_error("--shard takes I/N with I from 1 to N, not `%s`",
                               text_printable(runner->arena, options->shard));
  int count = 0, done = 0;
  const Task *tasks = list_tasks(runner, options, shard, shards, &count, &all);
  if (all == 0)
    return command_usage_error(
        "there is nothing to tune: give an operation `sizes`, or use --size");

  // Saving at once shows a bad path before any time is spent, and gives an empty shard its file.
  Tuner tuner = {.runner = runner};
  if (!tuned_file_open(runner, &tuner.file, options->output, &runner->catalog->config) ||
      !measure_find_device(runner, &tuner.device) || !tuned_file_save(runner, &tuner.file))
    return command_fail(runner);
  command_warn_of_card(runner, &tuner.device);
  for (int i = 0; i < count; ++i)
    done += is_tuned(&tuner, &tasks[i]);
  printf("%s: %d size%s to tune, and %d already in %s\n", tuner.device.name, count - done,
         plural(count - done), done, options->output);
  fflush(stdout);
  return tune_tasks(&tuner, tasks, count, count - done, start_seconds + budget_seconds);
}
