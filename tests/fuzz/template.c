// libFuzzer target: any template either expands or gives an error, with a real kernel's names.
#include <stdlib.h>
#include <string.h>

#include "emit/bindings.h"
#include "template/template.h"

static json_t *make_context(void) {
  static const char kConfig[] =
      "operations: {op: {a: &x {type: f16, layout: row}, b: *x, kernels: {tile: 64x16x16}}}";
  Arena arena = {0};
  Diagnostics diagnostics = {.arena = &arena, .path = "fuzz.yaml"};
  const Catalog catalog =
      catalog_plan(config_parse(kConfig, strlen(kConfig), &diagnostics), &diagnostics);
  json_t *context = bind_catalog(&arena, &catalog);
  json_object_update_new(context, bind_kernel(&arena, &catalog, catalog.kernels));
  arena_free(&arena);
  return context;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static json_t *context;
  if (!context)
    context = make_context();
  Arena arena = {0};
  const TemplateFile files[] = {
      {"main", arena_copy(&arena, (const char *)data, size)}, {"part", "${name}\n"}, {NULL, NULL}};
  const char *error = NULL;
  if (!template_render(&arena, &(TemplateSet){.files = files}, "main", context, &error) && !error)
    abort();
  arena_free(&arena);
  return 0;
}
