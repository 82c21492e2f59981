#include "tune/tuned_file.h"

#include <errno.h>
#include <string.h>

#include "base/files.h"
#include "base/index.h"
#include "base/replace.h"
#include "config/load.h"

// A file is recognised as ours by this mark, within its first bytes.
enum { kMarkWithinBytes = 100 };
static const char kMark[] = "# Written by tilegen tune";
static const char kBanner[] =
    "# Written by tilegen tune, which keeps no comments when it adds to this file.\n";

static bool has_archs(Choices all, Choices some) {
  return (choices_archs(some) & ~choices_archs(all)) == 0;
}

// `default` serves every call that a sweep did, and so replaces it. A sweep stays only if it names
// an architecture that the config as a whole does not.
static Config without_sweeps_and_tables(Arena *arena, const Config *input) {
  Config config = *input;
  config.operations = ARENA_ARRAY(arena, Operation, input->operation_count);
  for (int i = 0; i < input->operation_count; ++i) {
    const Operation *from = &input->operations[i];
    Operation *op = &config.operations[i];
    *op = *from;
    op->entries = NULL;
    op->entry_count = 0;
    op->tuned = (TunedTable){0};
    bool has_default = false;
    for (const KernelEntry *entry = from->entries; entry < from->entries + from->entry_count;
         ++entry) {
      const bool is_default =
          entry->kind == ENTRY_DEFAULT ||
          (entry->kind == ENTRY_SWEEP && has_archs(input->archs, entry->choices[KEY_ARCH]));
      if (!is_default || !has_default)
        *ARENA_PUSH(arena, op->entries, op->entry_count) =
            is_default ? kernel_entry_default(input->archs, entry->location) : *entry;
      has_default |= is_default;
    }
  }
  return config;
}

// The text of everything that two configs must have in common to share their tables. It leaves out
// `sizes`, which a user may extend between runs, and `arch`, which may follow the card.
static const char *comparable_text(Arena *arena, const Config *input, const char *path) {
  Config config = without_sweeps_and_tables(arena, input);
  config.archs = (Choices){0};
  for (Operation *op = config.operations; op < config.operations + config.operation_count; ++op) {
    op->size_count = 0;
    for (int i = 0; i < op->entry_count; ++i)
      if (!op->entries[i].source)
        op->entries[i].choices[KEY_ARCH] = (Choices){0};
  }
  return config_format(arena, &config, path);
}

// Adds the architectures of a config that has the same entries.
static void take_archs(Arena *arena, Config *config, const Config *input) {
  const Config other = without_sweeps_and_tables(arena, input);
  config->archs = choices_join_archs(arena, config->archs, other.archs);
  for (int i = 0; i < config->operation_count; ++i) {
    for (int j = 0; j < config->operations[i].entry_count; ++j) {
      Choices *archs = &config->operations[i].entries[j].choices[KEY_ARCH];
      *archs = choices_join_archs(arena, *archs, other.operations[i].entries[j].choices[KEY_ARCH]);
    }
  }
}

// Adds the sizes of `other` that the operation lacks, after its own.
static void take_sizes(Arena *arena, Operation *op, const Operation *other) {
  Size *sizes = ARENA_ARRAY(arena, Size, op->size_count + other->size_count);
  int count = 0;
  Index seen = {0};
  for (int i = 0; i < op->size_count + other->size_count; ++i) {
    const Size *size = i < op->size_count ? &op->sizes[i] : &other->sizes[i - op->size_count];
    if (index_find(&seen, size->text) >= 0)
      continue;
    index_add(arena, &seen, size->text, count);
    sizes[count++] = *size;
  }
  op->sizes = sizes;
  op->size_count = count;
}

static void take_sizes_and_tables(Arena *arena, TunedFile *file, const Config *other) {
  for (int i = 0; i < other->operation_count; ++i) {
    Operation *op = &file->config.operations[i];
    take_sizes(arena, op, &other->operations[i]);
    for (int j = 0; j < other->operations[i].tuned.count; ++j)
      tuned_put(arena, &op->tuned, other->operations[i].tuned.items[j]);
  }
}

bool tuned_file_merge(Runner *runner, TunedFile *file, const char *path, const Config *other) {
  if (strcmp(comparable_text(runner->arena, &file->config, file->path),
             comparable_text(runner->arena, other, file->path)) != 0)
    return runner_fail(
        runner,
        "%s has another name, other operations or other kernels than the first config, "
        "so their tables cannot be joined",
        path);
  take_archs(runner->arena, &file->config, other);
  take_sizes_and_tables(runner->arena, file, other);
  return true;
}

bool tuned_file_open(Runner *runner, TunedFile *file, const char *path, const Config *input) {
  *file = (TunedFile){.path = path, .config = without_sweeps_and_tables(runner->arena, input)};
  file->destination = replace_destination(runner->arena, path, &runner->error);
  if (!file->destination)
    return false;
  size_t length = 0;
  const char *earlier = file_read(runner->arena, path, kMaxConfigBytes + 1, &length);
  if (!earlier && errno != ENOENT)
    return runner_fail(runner, "cannot read %s: %s", path, strerror(errno));
  if (earlier && length > 0) {
    if (!memmem(earlier, length < kMarkWithinBytes ? length : kMarkWithinBytes, kMark,
                strlen(kMark)))
      return runner_fail(
          runner, "%s was not written by `tilegen tune`, and would be lost; give -o another file",
          path);
    Diagnostics diagnostics = {.arena = runner->arena, .path = path};
    const Config config = config_load_text(earlier, length, &diagnostics);
    if (diagnostics.error_count > 0)
      return runner_fail(runner, "%s has errors, which `tilegen check` lists; mend or remove it",
                         path);
    if (!tuned_file_merge(runner, file, path, &config))
      return runner_fail(runner,
                         "%s was tuned for another name, other operations or other kernels; remove "
                         "it, or give -o another file",
                         path);
  }
  take_sizes_and_tables(runner->arena, file, input);
  return true;
}

bool tuned_file_save(Runner *runner, const TunedFile *file) {
  Arena scratch = {0};
  const char *text =
      arena_format(&scratch, "%s%s", kBanner, config_format(&scratch, &file->config, file->path));
  // A file that could not be read again must not replace one that can.
  Diagnostics diagnostics = {.arena = &scratch, .path = file->path};
  config_parse(text, strlen(text), &diagnostics);
  const Diagnostic *error = diagnostics_first_error(&diagnostics);
  const bool ok =
      error ? runner_fail(runner, "%s cannot grow further: %s", file->path, error->message)
            : replace_file(&scratch, file->destination, text, strlen(text)) ||
                  runner_fail(runner, "cannot write %s: %s", file->path, strerror(errno));
  arena_free(&scratch);
  return ok;
}
