#include "emit/manifest.h"

#include "emit/bindings.h"
#include "emit/output.h"
#include "plan/traffic.h"

const char *manifest_kernel_path(Arena *arena, const Kernel *kernel) {
  return arena_format(arena, "kernels/%s.cu", kernel->name);
}

// JSON is YAML, so each value is also one that a config accepts for its key.
static json_t *describe_setting(Arena *arena, KernelKey key, const Setting *setting) {
  const KernelKeyInfo *info = &kKernelKeys[key];
  if (info->kind == KIND_INTEGER && setting_word(setting) == kPartOmitted)
    return json_integer(setting->part[0]);
  if (info->keywords == &kFlagWords)
    return json_boolean(setting->part[0]);
  if (info->kind == KIND_KEYWORD_PAIR)
    return json_pack("{ss ss}", "a", vocabulary_word(arena, info->keywords, setting->part[0]), "b",
                     vocabulary_word(arena, info->keywords, setting->part[1]));
  return json_string(setting_format(arena, key, setting));
}

static json_t *describe_coalescing(Coalescing coalescing) {
  return json_pack("{si si}", "sectors", coalescing.sectors, "ideal_sectors",
                   coalescing.ideal_sectors);
}

static json_t *describe_traffic(const Plan *plan) {
  const Traffic t = traffic_count(plan);
  return json_pack("{s{so so so} s{si si si si si si}}", "global_requests", "a",
                   describe_coalescing(t.streams[SIDE_A].load), "b",
                   describe_coalescing(t.streams[SIDE_B].load), "d", describe_coalescing(t.store),
                   "bank_ways", "write_a", t.streams[SIDE_A].write_ways, "write_b",
                   t.streams[SIDE_B].write_ways, "read_a", t.streams[SIDE_A].read_ways, "read_b",
                   t.streams[SIDE_B].read_ways, "write_d", t.d_write_ways, "read_d", t.d_read_ways);
}

static json_t *describe_kernel(Arena *arena, const Kernel *kernel) {
  const Plan *plan = &kernel->plan;
  json_t *config = json_object();
  for (int key = 0; key < KEY_COUNT; ++key)
    if (plan->resolved.settings[key].given)
      json_object_set_new(config, kKernelKeys[key].name,
                          describe_setting(arena, key, &plan->resolved.settings[key]));
  if (plan->resolved.source)
    json_object_set_new(config, "source", json_string(plan->resolved.source->path));
  return json_pack("{ss ss ss so so so}", "name", kernel->name, "operation", plan->operation->name,
                   "file", manifest_kernel_path(arena, kernel), "config", config, "resources",
                   bind_resources(plan), "traffic", describe_traffic(plan));
}

// Null if the matrix has none.
static json_t *describe_scale(Arena *arena, Scale scale) {
  if (!scale_exists(scale))
    return NULL;
  const char *block = arena_format(arena, "%dx%d", scale.block_rows, scale.block_columns);
  return json_pack("{ss ss* ss* ss*}", "block", block, "round",
                   scale.rounds_up ? "power_of_two" : NULL, "type",
                   scale.computed ? NULL : kTypes[scale.type].name, "layout",
                   scale.computed    ? NULL
                   : scale.row_major ? "row"
                                     : "col");
}

static json_t *describe_packed(const Tensor *matrix) {
  const Weights *weights = &matrix->weights;
  return json_pack(
      "{ss si so ss sb sb so*}", "format", weights->format->name, "bits", weights->bits, "group",
      weights->group == kWholeGroup ? json_string("all") : json_integer(weights->group),
      "scale_type", kGroupScaleTypes[weights->scale_type].name, "symmetric", weights->symmetric,
      "act_order", weights->act_order, "constant", matrix->constant ? json_true() : NULL);
}

static json_t *describe_matrix(Arena *arena, const Tensor *matrix) {
  const Scale scale = matrix->scale;
  if (!tensor_is_used(matrix))
    return json_string("none");
  if (tensor_is_packed(matrix))
    return describe_packed(matrix);
  return json_pack("{ss ss so* ss* so*}", "type", kTypes[matrix->type].name, "layout",
                   matrix->row_major ? "row" : "col", "scale", describe_scale(arena, scale), "from",
                   scale.computed ? kTypes[scale.from].name : NULL, "constant",
                   matrix->constant ? json_true() : NULL);
}

static json_t *describe_tensor(Arena *arena, const Operation *op, const Tensor *tensor) {
  const char *type = kTypes[tensor->type].name;
  const bool reduced = tensor_is_reduced(tensor);
  if (tensor->role == LAUNCHER_ROLE_OUTPUT)
    return json_pack("{ss ss ss* ss*}", "type", type, "value",
                     operation_format_term(arena, op, tensor->value), "reduce",
                     reduced ? reduction_name(tensor->reduction) : NULL, "per",
                     reduced ? per_name(tensor_per(tensor)) : NULL);
  return json_pack("{ss ss ss}", "type", type, "per", per_name(tensor_per(tensor)), "on",
                   tensor->by_value ? "host" : "device");
}

// The epilogue's inputs, or its outputs, by name.
static json_t *describe_named(Arena *arena, const Operation *op, LauncherRole role) {
  json_t *tensors = json_object();
  for (int i = 0; i < op->named_count; ++i) {
    const Tensor *tensor = operation_named(op, i);
    if (tensor->role == role)
      json_object_set_new(tensors, tensor->name, describe_tensor(arena, op, tensor));
  }
  return tensors;
}

static json_t *describe_operation(Arena *arena, const Operation *op) {
  json_t *object =
      json_pack("{so so so ss sb}", "a", describe_matrix(arena, &op->a), "b",
                describe_matrix(arena, &op->b), "d", describe_matrix(arena, &op->d), "accumulator",
                kTypes[op->accumulator].name, "fast_accum", op->fast_accum);
  if (op->tf32x3)
    BIND(object, {"math", json_string("tf32x3")});
  if (op->gradients)
    BIND(object, {"backward", json_true()});
  if (op->batch_invariant)
    BIND(object, {"batch_invariant", json_true()});
  if (operation_is_grouped(op))
    BIND(object, {"groups", json_string(operation_groups_k(op) ? "k" : "m")});
  if (op->routing.gathers)
    BIND(object, {"gather", json_true()});
  if (op->routing.scatters)
    BIND(object, {"scatter", json_true()});
  if (op->fused)
    BIND(object, {"inputs", describe_named(arena, op, LAUNCHER_ROLE_INPUT)},
         {"outputs", describe_named(arena, op, LAUNCHER_ROLE_OUTPUT)});
  if (op->fused && operation_stores_d(op))
    BIND(object, {"epilogue", json_string(operation_format_term(arena, op, op->d.value))});
  return object;
}

// For builds, which must generate again when one of these files changes. Null if there are none.
static json_t *describe_sources(const Catalog *catalog) {
  json_t *paths = NULL;
  for (int i = 0; i < catalog->kernel_count; ++i) {
    const KernelSource *source = catalog->kernels[i].plan.resolved.source;
    if (!source)
      continue;
    if (!paths)
      paths = json_array();
    json_array_append_new(paths, json_string(source->path));
  }
  return paths;
}

json_t *manifest_describe(Arena *arena, const Catalog *catalog) {
  json_t *operations = json_object(), *kernels = json_array();
  for (int i = 0; i < catalog->config.operation_count; ++i) {
    const Operation *op = &catalog->config.operations[i];
    json_object_set_new(operations, op->name, describe_operation(arena, op));
  }
  for (int i = 0; i < catalog->kernel_count; ++i)
    json_array_append_new(kernels, describe_kernel(arena, &catalog->kernels[i]));
  return json_pack("{ss si ss so so so*}", "note", kGeneratedMark, "version", kManifestVersion,
                   "name", catalog->config.name, "operations", operations, "kernels", kernels,
                   "sources", describe_sources(catalog));
}

void manifest_write(const json_t *manifest, FILE *stream) {
  json_dumpf(manifest, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
  fputc('\n', stream);
}
