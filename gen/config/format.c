// Writes a config as YAML.
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "config/backward.h"
#include "config/config.h"

typedef struct {
  Arena *arena;
  FILE *out;
  const char *path;   // of the config that is being written
  const char *indent; // of the keys of the operation, or of the step, that is being written
} Writer;

// A JSON string is also YAML's double-quoted one.
static void write_quoted(const Writer *writer, const char *text) {
  json_t *string = json_string_nocheck(text);
  json_dumpf(string, writer->out, JSON_ENCODE_ANY);
  json_decref(string);
}

// Of all identifiers, only `null` would read back as something else.
static void write_identifier(const Writer *writer, const char *name) {
  if (strcasecmp(name, "null") == 0)
    write_quoted(writer, name);
  else
    fputs(name, writer->out);
}

static void write_choices(const Writer *writer, KernelKey key, Choices choices, bool list) {
  fprintf(writer->out, "%s: %s", kKernelKeys[key].name,
          choices_format(writer->arena, key, choices, list));
}

// An explicit kernel, or the inside of a sweep, as "{key: value, ...}".
static void write_keys(const Writer *writer, const KernelEntry *entry) {
  const char *separator = "";
  fputc('{', writer->out);
  if (entry->source) {
    fputs("source: ", writer->out);
    write_quoted(writer, kernel_source_path_from(writer->arena, entry->source, writer->path));
    separator = ", ";
  }
  for (int key = 0; key < KEY_COUNT; ++key) {
    const Choices choices = entry->choices[key];
    if (choices.count == 0)
      continue;
    fputs(separator, writer->out);
    write_choices(writer, key, choices, entry->kind == ENTRY_SWEEP);
    separator = ", ";
  }
  fputc('}', writer->out);
}

static void write_entry(const Writer *writer, const KernelEntry *entry) {
  fprintf(writer->out, "%s  - %s", writer->indent, entry->kind == ENTRY_SWEEP ? "sweep: " : "");
  if (entry->kind == ENTRY_DEFAULT)
    fputs("default", writer->out);
  else
    write_keys(writer, entry);
  fputc('\n', writer->out);
}

static int compare_tuned(const void *first, const void *second) {
  const TunedSize *x = first, *y = second;
  const long long differences[] = {strcmp(x->card, y->card), x->size.n - y->size.n,
                                   x->size.k - y->size.k,    x->size.batch - y->size.batch,
                                   x->size.m - y->size.m,    x->size.least_m - y->size.least_m};
  for (int i = 0; i < COUNT_OF(differences); ++i)
    if (differences[i] != 0)
      return differences[i] < 0 ? -1 : 1;
  return 0;
}

static void write_tuned_size(const Writer *writer, TunedSize *tuned) {
  const KernelEntry kernel = kernel_entry_of(&tuned->request, tuned->location);
  fprintf(writer->out, "%s    %s: {kernel: ", writer->indent,
          size_format(writer->arena, tuned->size));
  write_keys(writer, &kernel);
  if (tuned->variant.cluster_m)
    fprintf(writer->out, ", cluster: %dx%d", tuned->variant.cluster_m, tuned->variant.cluster_n);
  if (tuned->variant.splits)
    fprintf(writer->out, ", splits: %d", tuned->variant.splits);
  if (tuned->variant.slices)
    fprintf(writer->out, ", slices: %d", tuned->variant.slices);
  fputs("}\n", writer->out);
}

static void write_tuned(const Writer *writer, const TunedTable *table) {
  TunedSize *sorted = ARENA_ARRAY(writer->arena, TunedSize, table->count);
  memcpy(sorted, table->items, (size_t)table->count * sizeof *sorted);
  qsort(sorted, (size_t)table->count, sizeof *sorted, compare_tuned);
  fprintf(writer->out, "%stuned:\n", writer->indent);
  for (int i = 0; i < table->count; ++i) {
    if (i == 0 || strcmp(sorted[i].card, sorted[i - 1].card) != 0) {
      fprintf(writer->out, "%s  ", writer->indent);
      write_quoted(writer, sorted[i].card);
      fputs(":\n", writer->out);
    }
    write_tuned_size(writer, &sorted[i]);
  }
}

static void write_lists(const Writer *writer, const Operation *op) {
  FILE *out = writer->out;
  if (op->size_count > 0)
    fprintf(out, "%ssizes:\n", writer->indent);
  for (int i = 0; i < op->size_count; ++i)
    fprintf(out, "%s  - %s\n", writer->indent, size_format(writer->arena, op->sizes[i]));
  fprintf(out, "%skernels:\n", writer->indent);
  for (int i = 0; i < op->entry_count; ++i)
    write_entry(writer, &op->entries[i]);
  if (op->tuned.count > 0)
    write_tuned(writer, &op->tuned);
}

static void write_operation(const Writer *writer, const Operation *op) {
  FILE *out = writer->out;
  fputs("  ", out);
  write_identifier(writer, op->name);
  fprintf(out, ":\n%s", operation_format_keys(writer->arena, op, writer->indent));
  write_lists(writer, op);
  if (!op->gradients)
    return;
  Writer nested = *writer;
  nested.indent = "        ";
  fputs("    backward:\n", out);
  for (Step step = 0; step < STEP_COUNT; ++step) {
    if (!backward_step(op, step))
      continue;
    fprintf(out, "      %s:\n", kStepKeys.words[step]);
    write_lists(&nested, backward_step(op, step));
  }
}

const char *config_format(Arena *arena, const Config *config, const char *path) {
  Text text;
  text_open(&text);
  const Writer writer = {.arena = arena, .out = text.stream, .path = path, .indent = "    "};
  fprintf(text.stream, "version: %d\nname: ", kConfigVersion);
  write_identifier(&writer, config->name);
  fputc('\n', text.stream);
  write_choices(&writer, KEY_ARCH, config->archs, /*list=*/false);
  fputs("\noperations:\n", text.stream);
  for (int i = 0; i < config->operation_count; ++i)
    if (!config->operations[i].purpose)
      write_operation(&writer, &config->operations[i]);
  return text_close(&text, arena);
}
