#include <errno.h>
#include <string.h>

#include "base/files.h"
#include "cli/command.h"
#include "emit/explain.h"
#include "emit/pictures.h"
#include "plan/layout.h"

static bool draw_kernel(Arena *arena, const char *directory, const Kernel *kernel) {
  const Plan *plan = &kernel->plan;
  const char *stem = arena_format(arena, "%s/%s", directory, kernel->name);
  bool ok = command_write_picture(arena, arena_format(arena, "%s-accumulators.svg", stem),
                                  picture_accumulators(arena, plan));
  for (int i = 0; ok && plan->stages > 0 && i < 2; ++i) {
    const Stream *stream = &plan->streams[i];
    if (stream->packed) // it has neither lines nor a thread map to draw
      continue;
    const char *prefix = arena_format(arena, "%s-%c", stem, 'a' + i);
    ok = command_write_picture(arena, arena_format(arena, "%s-stage.svg", prefix),
                               picture_stage(arena, plan, i));
    if (ok && stream->loader != LOADER_TMA)
      ok = command_write_picture(arena, arena_format(arena, "%s-load.svg", prefix),
                                 picture_thread_map(arena, &stream->copy.load));
    if (ok && stream_transposes(stream))
      ok = command_write_picture(arena, arena_format(arena, "%s-store.svg", prefix),
                                 picture_thread_map(arena, &stream->copy.store));
  }
  return ok;
}

ExitStatus command_explain(Runner *runner, const Options *options) {
  if (options->svg_path && !directory_make(runner->arena, options->svg_path)) {
    runner_fail(runner, "cannot create %s: %s", options->svg_path, strerror(errno));
    return command_fail(runner);
  }
  bool ok = true;
  for (int i = 0; ok && i < runner->catalog->kernel_count; ++i) {
    const Kernel *kernel = &runner->catalog->kernels[i];
    Arena scratch = {0};
    printf("%s%s", i > 0 ? "\n" : "", explain_kernel(&scratch, kernel));
    ok = !options->svg_path || draw_kernel(&scratch, options->svg_path, kernel);
    arena_free(&scratch);
  }
  if (ok && options->svg_path)
    printf("\nThe pictures are in %s\n", options->svg_path);
  command_warn_of_machine(runner, options->machine);
  return ok ? EXIT_OK : EXIT_FAILED;
}
