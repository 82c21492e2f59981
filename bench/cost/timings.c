#include "timings.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"

static const char kDivider[] = "\n---\n";

// The catalog's config, with each of its kernels spelled out, and with no sizes.
static Config spell_out_kernels(Arena *arena, const Catalog *catalog) {
  Config config = catalog->config;
  config.operations = ARENA_ARRAY(arena, Operation, config.operation_count);
  for (int i = 0; i < config.operation_count; ++i) {
    const KernelRange *range = &catalog->ranges[i];
    Operation *op = &config.operations[i];
    *op = catalog->config.operations[i];
    op->size_count = 0;
    op->tuned = (TunedTable){0};
    op->entry_count = range->count;
    op->entries = ARENA_ARRAY(arena, KernelEntry, range->count);
    for (int j = 0; j < range->count; ++j)
      op->entries[j] =
          kernel_entry_of(&catalog->kernels[range->first + j].plan.resolved, (Location){0});
  }
  return config;
}

void timings_write_head(Arena *arena, const Timings *timings, FILE *out) {
  const Config config = spell_out_kernels(arena, &timings->catalog);
  const LauncherDevice *device = &timings->device;
  fputs("# Written by `cost measure`. bench/cost/timings.h describes the format.\n", out);
  fputs(config_format(arena, &config, "timings"), out);
  fprintf(out, "---\ncard %d %d %d %.1f %.1f %s\n", device->compute_capability, device->sm_count,
          device->shared_limit_bytes, device->memory_bytes_per_cycle,
          timings->cycles_per_microsecond, device->name);
  for (int i = 0; i < timings->catalog.kernel_count; ++i) {
    fputs("resident", out);
    for (int j = 0; j < LAUNCHER_MAX_CLUSTER_BLOCKS; ++j)
      fprintf(out, " %d", timings->residency[i].resident_blocks[j]);
    fputc('\n', out);
  }
}

void timings_write_size(Arena *arena, const SizeTimes *times, FILE *out) {
  fputs(size_format(arena, times->size), out);
  for (const VariantTime *time = times->times; time < times->times + times->count; ++time) {
    fprintf(out, " %d", time->kernel);
    if (time->variant.cluster_m * time->variant.cluster_n > 1)
      fprintf(out, ":%dx%d", time->variant.cluster_m, time->variant.cluster_n);
    if (time->variant.slices > 0)
      fprintf(out, "*%d", time->variant.slices);
    if (time->variant.splits > 1)
      fprintf(out, "/%d", time->variant.splits);
    // The error is at most 0.25%, which is below the noise.
    enum { kRoughMicroseconds = 20 };
    fprintf(out, "=%.*f", time->microseconds < kRoughMicroseconds ? 2 : 1, time->microseconds);
  }
  fputc('\n', out);
}

// Each of these moves `text` past what it has read.
static bool skip(char **text, const char *prefix) {
  const bool found = text_starts_with(*text, prefix);
  *text += found ? strlen(prefix) : 0;
  return found;
}

static bool read_count(char **text, int *count) {
  const char *start = *text;
  const long value = strtol(start, text, 10);
  *count = (int)value;
  return *text > start && value >= 0 && value <= kMaxNumber;
}

static bool read_positive(char **text, double *value) {
  *value = strtod(*text, text);
  return *value > 0 && isfinite(*value);
}

static bool read_card(char *line, Timings *timings) {
  LauncherDevice *device = &timings->device;
  const bool ok = skip(&line, "card") && read_count(&line, &device->compute_capability) &&
                  read_count(&line, &device->sm_count) && device->sm_count > 0 &&
                  read_count(&line, &device->shared_limit_bytes) &&
                  read_positive(&line, &device->memory_bytes_per_cycle) &&
                  read_positive(&line, &timings->cycles_per_microsecond) && skip(&line, " ");
  snprintf(device->name, sizeof device->name, "%s", line);
  return ok;
}

static bool read_residency(char *line, LauncherResidency *residency) {
  bool ok = skip(&line, "resident");
  for (int i = 0; ok && i < LAUNCHER_MAX_CLUSTER_BLOCKS; ++i)
    ok = read_count(&line, &residency->resident_blocks[i]);
  return ok && !*line;
}

static bool is_slice_count(int slices) {
  return slices <= LAUNCHER_MOST_SLICES && (slices & (slices - 1)) == 0;
}

static bool read_time(char **text, VariantTime *time) {
  LauncherVariant *variant = &time->variant;
  *variant = (LauncherVariant){.cluster_m = 1, .cluster_n = 1, .splits = 1};
  return read_count(text, &time->kernel) &&
         (!skip(text, ":") || (read_count(text, &variant->cluster_m) && skip(text, "x") &&
                               read_count(text, &variant->cluster_n))) &&
         (!skip(text, "*") ||
          (read_count(text, &variant->slices) && is_slice_count(variant->slices))) &&
         (!skip(text, "/") || read_count(text, &variant->splits)) && skip(text, "=") &&
         read_positive(text, &time->microseconds);
}

static bool read_size(Arena *arena, char *line, Timings *timings) {
  const Catalog *catalog = &timings->catalog;
  SizeTimes *size = ARENA_PUSH(arena, timings->sizes, timings->size_count);
  const Node text = {.kind = NODE_SCALAR, .text = strsep(&line, " ")};
  bool ok = size_read(&(Diagnostics){.arena = arena}, &text, &size->size) && line;
  while (ok && *line) {
    VariantTime *time = ARENA_PUSH(arena, size->times, size->count);
    ok = read_time(&line, time) && time->kernel < catalog->kernel_count &&
         catalog->kernels[time->kernel].plan.operation ==
             catalog->kernels[size->times[0].kernel].plan.operation;
  }
  return ok && size->count > 0;
}

bool timings_read(Runner *runner, const char *path, Timings *timings) {
  enum { kMostBytes = 64 << 20 };
  Arena *arena = runner->arena;
  size_t length = 0;
  char *text = file_read(arena, path, kMostBytes, &length);
  if (!text)
    return runner_fail(runner, "cannot read %s: %s", path, strerror(errno));
  char *rest = strstr(text, kDivider);
  if (!rest)
    return runner_fail(runner, "%s is no file of `cost measure`", path);

  Diagnostics diagnostics = {.arena = arena, .path = path};
  const Config config = config_parse(text, (size_t)(rest - text), &diagnostics);
  *timings = (Timings){.catalog = catalog_plan(config, &diagnostics)};
  if (diagnostics.error_count > 0) {
    diagnostics_write(&diagnostics, stderr);
    return runner_fail(runner, "%s has kernels that can no longer be planned", path);
  }
  const int kernel_count = timings->catalog.kernel_count;
  timings->residency = ARENA_ARRAY(arena, LauncherResidency, kernel_count);

  // A last line without its end is from a run that was interrupted, and is left out.
  rest += strlen(kDivider);
  for (int i = 0; strchr(rest, '\n'); ++i) {
    char *line = strsep(&rest, "\n");
    const bool ok = i == 0              ? read_card(line, timings)
                    : i <= kernel_count ? read_residency(line, &timings->residency[i - 1])
                                        : read_size(arena, line, timings);
    if (!ok)
      return runner_fail(runner, "%s: line %d after `---` is malformed", path, i + 1);
  }
  return timings->size_count > 0 || runner_fail(runner, "%s has no times", path);
}
