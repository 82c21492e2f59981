// libFuzzer target: any bytes are either refused with a diagnostic, or planned, proved and emitted.
// They are also read as an edited kernel file.
#include <stdlib.h>

#include "base/text.h"
#include "config/source_file.h"
#include "emit/emit.h"
#include "verify/postfix.h"

// Larger configs only repeat the same work.
enum { kMostPoints = 12 };

// An expression, once written out, must read back as itself, and fit the reference.
static void check_expression(const Operation *op, const Term *value, const Term *read_again) {
  if (!read_again || !expression_equals(value, read_again))
    abort();
  const CheckExpression expression = postfix_of(op, value);
  check_evaluate(&expression,
                 (CheckBall[kCheckFirstInput + kCheckMaxInputs]){{.value = -3}, {.value = 1e9}});
}

static void check_epilogues(Arena *arena, const Config *config) {
  const char *text = config_format(arena, config, "again.yaml");
  Diagnostics diagnostics = {.arena = arena, .path = "again.yaml"};
  const Config again = config_parse(text, strlen(text), &diagnostics);
  for (int i = 0; i < config->operation_count; ++i) {
    const Operation *op = &config->operations[i];
    if (!op->fused)
      continue;
    if (diagnostics.error_count > 0 || again.operation_count != config->operation_count)
      abort();
    for (int j = 0; j < op->tensor_count; ++j)
      if (op->tensors[j].value)
        check_expression(op, op->tensors[j].value, again.operations[i].tensors[j].value);
  }
}

static void check_as_source(Arena *arena, const char *bytes, size_t length) {
  const char *fault = NULL;
  const SourceFile *file = source_file_parse(arena, bytes, length, &fault);
  if (file ? !strstr(file->text, file->name) : !fault)
    abort();
}

// A config with a `source` is not planned, so that the fuzzer opens no files.
static bool is_worth_planning(const Config *config) {
  double points = 0;
  for (int i = 0; i < config->operation_count; ++i) {
    const Operation *op = &config->operations[i];
    for (int j = 0; j < op->entry_count; ++j) {
      if (op->entries[j].source)
        return false;
      points += kernel_entry_points(&op->entries[j]);
    }
    for (int j = 0; j < op->tuned.count; ++j)
      if (op->tuned.items[j].request.source)
        return false;
  }
  return points <= kMostPoints;
}

static void check_catalog(Config config, Diagnostics *diagnostics) {
  const Catalog catalog = catalog_plan(config, diagnostics);
  const TemplateSet templates = {.files = kBuiltinTemplates};
  OutputFiles files;
  const char *error = NULL;
  if (diagnostics->error_count == 0 &&
      (catalog.kernel_count == 0 ||
       !emit_catalog(diagnostics->arena, &templates, &catalog, false, &files, &error)))
    abort();
  for (int i = 0; i < diagnostics->count; ++i)
    if (text_starts_with(diagnostics->items[i].message, "the plan for ")) // ... fails its proof
      abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Arena arena = {0};
  Diagnostics diagnostics = {.arena = &arena, .path = "fuzz.yaml"};
  const Config config = config_parse((const char *)data, size, &diagnostics);
  if (is_worth_planning(&config)) {
    if (diagnostics.error_count == 0)
      check_epilogues(&arena, &config);
    check_catalog(config, &diagnostics);
  }
  check_as_source(&arena, (const char *)data, size);
  arena_free(&arena);
  return 0;
}
