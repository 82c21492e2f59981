// Writes a config as YAML.
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "config/config.h"

// A JSON string is also YAML's double-quoted one. `plain` is for an identifier.
static void write_text(FILE *out, const char *text, bool plain) {
  json_t *string = json_string_nocheck(text);
  if (plain && strcasecmp(text, "null") != 0)
    fputs(text, out);
  else
    json_dumpf(string, out, JSON_ENCODE_ANY);
  json_decref(string);
}

static void write_choices(Arena *arena, FILE *out, KernelKey key, Choices choices, bool list) {
  fprintf(out, "%s: %s", kKernelKeys[key].name, list ? "[" : "");
  for (int i = 0; i < choices.count; ++i)
    fprintf(out, "%s%s", i ? ", " : "", setting_format(arena, key, &choices.values[i]));
  fputs(list ? "]" : "", out);
}

static void write_entry(Arena *arena, FILE *out, const KernelEntry *entry) {
  if (entry->kind == ENTRY_DEFAULT) {
    fputs("      - default\n", out);
    return;
  }
  const bool sweep = entry->kind == ENTRY_SWEEP;
  fputs(sweep ? "      - sweep: {" : "      - {", out);
  for (int key = 0; key < KEY_COUNT; ++key) {
    const Choices choices = entry->choices[key];
    if (choices.count == 0)
      continue;
    fputs(key == KEY_ARCH ? "" : ", ", out); // every entry has one, and it comes first
    write_choices(arena, out, key, choices, sweep || choices.count > 1);
  }
  fputs("}\n", out);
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

static void write_tuned(Arena *arena, FILE *out, const TunedTable *table) {
  TunedSize *sorted = ARENA_ARRAY(arena, TunedSize, table->count);
  memcpy(sorted, table->items, (size_t)table->count * sizeof *sorted);
  qsort(sorted, (size_t)table->count, sizeof *sorted, compare_tuned);
  fputs("    tuned:\n", out);
  for (const TunedSize *entry = sorted; entry < sorted + table->count; ++entry) {
    if (entry == sorted || strcmp(entry->card, entry[-1].card) != 0) {
      fputs("      ", out);
      write_text(out, entry->card, false);
      fputs(":\n", out);
    }
    fprintf(out, "        %s: {kernel: %s", size_format(arena, entry->size),
            request_format(arena, &entry->request));
    if (entry->variant.cluster_m)
      fprintf(out, ", cluster: %dx%d", entry->variant.cluster_m, entry->variant.cluster_n);
    if (entry->variant.splits)
      fprintf(out, ", splits: %d", entry->variant.splits);
    fputs("}\n", out);
  }
}

static void write_operation(Arena *arena, FILE *out, const Operation *op) {
  const Tensor *const matrices[] = {&op->a, &op->b, &op->d};
  fputs("  ", out);
  write_text(out, op->name, true);
  fputs(":\n", out);
  for (int i = 0; i < COUNT_OF(matrices); ++i)
    fprintf(out, "    %s: {type: %s, layout: %s}\n", matrices[i]->name,
            kTypes[matrices[i]->type].name, matrices[i]->row_major ? "row" : "col");
  fprintf(out, "    accumulator: %s\n%s", kTypes[op->accumulator].name,
          op->fast_accum ? "    fast_accum: true\n" : "");
  if (op->fused)
    fprintf(out, "%s\n", operation_format_epilogue(arena, op, "    "));
  for (int i = 0; i < op->size_count; ++i)
    fprintf(out, "%s      - %s\n", i ? "" : "    sizes:\n", size_format(arena, op->sizes[i]));
  fputs("    kernels:\n", out);
  for (int i = 0; i < op->entry_count; ++i)
    write_entry(arena, out, &op->entries[i]);
  if (op->tuned.count > 0)
    write_tuned(arena, out, &op->tuned);
}

const char *config_format(Arena *arena, const Config *config) {
  Text text;
  text_open(&text);
  fprintf(text.stream, "version: %d\nname: ", kConfigVersion);
  write_text(text.stream, config->name, true);
  fputc('\n', text.stream);
  write_choices(arena, text.stream, KEY_ARCH, config->archs, config->archs.count > 1);
  fputs("\noperations:\n", text.stream);
  for (int i = 0; i < config->operation_count; ++i)
    write_operation(arena, text.stream, &config->operations[i]);
  return text_close(&text, arena);
}
