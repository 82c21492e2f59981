#include "emit/emit.h"

#include <string.h>

#include "base/text.h"
#include "emit/bindings.h"
#include "emit/edited_kernel.h"
#include "emit/manifest.h"
#include "emit/prune.h"
#include "emit/wrap.h"

// The ptx:: functions that `code` calls, in order of first use.
static json_t *find_wrappers(const char *code) {
  static const char kPrefix[] = "ptx::",
                    kNameCharacters[] = "abcdefghijklmnopqrstuvwxyz0123456789_";
  json_t *seen = json_object(), *wrappers = json_array();
  while ((code = strstr(code, kPrefix))) {
    code += strlen(kPrefix);
    const size_t length = strspn(code, kNameCharacters);
    if (length > 0 && !json_object_getn(seen, code, length)) {
      json_object_setn_new(seen, code, length, json_true());
      json_array_append_new(wrappers, json_stringn(code, length));
    }
  }
  json_decref(seen);
  return wrappers;
}

// Expands a file's parts, and then its skeleton around them. Releases `context`.
static const char *emit_source(Arena *arena, Arena *scratch, const TemplateSet *templates,
                               const char *parts_path, const char *skeleton_path, json_t *context,
                               const char **error) {
  const char *parts = template_render(scratch, templates, parts_path, context, error);
  const char *source = NULL;
  if (parts) {
    parts = prune_unused(scratch, parts);
    json_object_set_new(context, "parts", json_string_nocheck(parts));
    json_object_set_new(context, "wrappers", find_wrappers(parts));
    source = template_render(scratch, templates, skeleton_path, context, error);
  }
  json_decref(context);
  if (source)
    return wrap_lines(arena, prune_unused(scratch, source));
  *error = arena_format(arena, "%s", *error);
  return NULL;
}

static const char *emit_edited_kernel(Arena *arena, Arena *scratch, const TemplateSet *templates,
                                      const Kernel *kernel, json_t *context, const char **error) {
  json_object_set_new(context, "source", bind_edited_kernel(scratch, kernel));
  const char *source = template_render(arena, templates, "edited_kernel.cu.in", context, error);
  json_decref(context);
  return source;
}

const char *emit_kernel(Arena *arena, const TemplateSet *templates, const Catalog *catalog,
                        const Kernel *kernel, const char **error) {
  Arena scratch = {0};
  json_t *context = bind_kernel(&scratch, catalog, kernel);
  const char *source =
      kernel->plan.resolved.source
          ? emit_edited_kernel(arena, &scratch, templates, kernel, context, error)
          : emit_source(arena, &scratch, templates, "parts.cu.in", "kernel.cu.in", context, error);
  arena_free(&scratch);
  return source;
}

const char *emit_elementwise(Arena *arena, const TemplateSet *templates, const Operation *operation,
                             TypeId sums, int compute_capability, const char **error) {
  return emit_source(arena, arena, templates, "bench/elementwise_parts.cu.in",
                     "bench/elementwise.cu.in",
                     bind_elementwise(arena, operation, sums, compute_capability), error);
}

const char *emit_timing(Arena *arena, const TemplateSet *templates, const char **error) {
  json_t *context = json_object();
  const char *source = template_render(arena, templates, "bench/timing.cu.in", context, error);
  json_decref(context);
  return source;
}

const char *emit_reference(Arena *arena, const TemplateSet *templates) {
  return arena_format(arena, "%s%s%s%s%s%s",
                      template_find(arena, templates, "reference/expression.h"),
                      template_find(arena, templates, "reference/matrix.h"),
                      template_find(arena, templates, "reference/weights.h"),
                      template_find(arena, templates, "reference/reduction.h"),
                      template_find(arena, templates, "reference/job.h"),
                      template_find(arena, templates, "reference/reference.h"));
}

static bool add_file(Arena *arena, OutputFiles *files, const char *path, const char *text) {
  if (text)
    *ARENA_PUSH(arena, files->items, files->count) = (OutputFile){.path = path, .text = text};
  return text != NULL;
}

// Adds a file that needs no expansion, under the mark by which tilegen knows its own.
static bool copy_file(Arena *arena, const TemplateSet *templates, const char *source,
                      const char *path, OutputFiles *files, const char **error) {
  const bool is_header = strcmp(strrchr(source, '.'), ".h") == 0;
  json_t *context = json_pack("{ss ss}", "source", source, "comment", is_header ? "//" : "#");
  const char *text = template_render(arena, templates, "catalog/copy.in", context, error);
  json_decref(context);
  return add_file(arena, files, path, text);
}

const char *emit_python_module(Arena *arena, const TemplateSet *templates, const Catalog *catalog,
                               InterfaceOf interface, const char **error) {
  bool packs = false;
  for (int i = 0; i < catalog->config.operation_count; ++i)
    packs |= operation_is_packed(&catalog->config.operations[i]);
  json_t *context = json_pack("{ss sb}", "name", catalog->config.name, "packs", packs);
  const char *text =
      bind_python(arena, catalog, interface, context, error)
          ? template_render(arena, templates, "python/__init__.py.in", context, error)
          : NULL;
  json_decref(context);
  return text;
}

// The files that make the folder a Python package, and let pip install it.
static bool emit_package(Arena *arena, const TemplateSet *templates, const Catalog *catalog,
                         json_t *context, OutputFiles *files, const char **error) {
  static const char *const kCopied[] = {"_backward.py", "_binding.py", "_layout.py", "_library.py",
                                        "_native.py",   "_packing.py", "py.typed"};
  bool ok = true;
  for (int i = 0; ok && i < COUNT_OF(kCopied); ++i)
    ok = copy_file(arena, templates, arena_format(arena, "python/%s", kCopied[i]), kCopied[i],
                   files, error);
  ok = ok &&
       copy_file(arena, templates, "python/torch_operator.h", "src/torch_operator.h", files,
                 error) &&
       add_file(arena, files, "__init__.py",
                emit_python_module(arena, templates, catalog, interface_of, error));

  const int first_packaging = files->count;
  ok = ok && copy_file(arena, templates, "python/pyproject.toml", "pyproject.toml", files, error) &&
       copy_file(arena, templates, "python/MANIFEST.in", "MANIFEST.in", files, error) &&
       add_file(arena, files, "setup.py",
                template_render(arena, templates, "python/setup.py.in", context, error));
  for (int i = first_packaging; i < files->count; ++i)
    files->items[i].is_packaging = true;
  return ok;
}

static bool emit_support(Arena *arena, const TemplateSet *templates, const Catalog *catalog,
                         bool python, OutputFiles *files, const char **error) {
  const struct {
    const char *path, *template_path;
  } expanded[] = {{arena_format(arena, "%s.h", catalog->config.name), "catalog/header.h.in"},
                  {"src/catalog.c", "catalog/catalog.c.in"},
                  {"kernels.mk", "catalog/kernels.mk.in"},
                  {"Makefile", "catalog/Makefile.in"},
                  {"CMakeLists.txt", "catalog/CMakeLists.txt.in"}};

  json_t *context = BIND(bind_catalog(arena, catalog), {"python", json_boolean(python)});
  bool ok = true;
  for (const TemplateFile *file = templates->files; ok && file->path; ++file)
    if (text_starts_with(file->path, "launcher/"))
      ok = copy_file(arena, templates, file->path,
                     arena_format(arena, "src%s", strchr(file->path, '/')), files, error);
  ok = ok && copy_file(arena, templates, "catalog/runtime.h", "src/runtime.h", files, error);
  ok = ok && copy_file(arena, templates, "catalog/compile.sh", "src/compile.sh", files, error);
  ok = ok && (!python || emit_package(arena, templates, catalog, context, files, error));
  for (int i = 0; ok && i < COUNT_OF(expanded); ++i)
    ok = add_file(arena, files, expanded[i].path,
                  template_render(arena, templates, expanded[i].template_path, context, error));
  json_decref(context);
  return ok;
}

bool emit_catalog(Arena *arena, const TemplateSet *templates, const Catalog *catalog, bool python,
                  OutputFiles *files, const char **error) {
  *files = (OutputFiles){0};
  for (int i = 0; i < catalog->kernel_count; ++i) {
    const Kernel *kernel = &catalog->kernels[i];
    if (kernel->plan.resolved.source)
      *ARENA_PUSH(arena, files->sources, files->source_count) =
          kernel->plan.resolved.source->local_path;
    if (!add_file(arena, files, manifest_kernel_path(arena, kernel),
                  emit_kernel(arena, templates, catalog, kernel, error)))
      return false;
  }
  if (!emit_support(arena, templates, catalog, python, files, error))
    return false;

  json_t *manifest = manifest_describe(arena, catalog), *paths = json_array();
  for (int i = 0; i < files->count; ++i)
    json_array_append_new(paths, json_string(files->items[i].path));
  json_object_set_new(manifest, "files", paths);
  Text text;
  text_open(&text);
  manifest_write(manifest, text.stream);
  json_decref(manifest);
  return add_file(arena, files, kManifestPath, text_close(&text, arena));
}
