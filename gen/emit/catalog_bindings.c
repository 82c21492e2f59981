#include <ctype.h>

#include "base/numbers.h"
#include "base/text.h"
#include "config/names.h"
#include "emit/bindings.h"

static json_t *bind_statuses(void) {
#define STATUS_NAME(name, message) #name,
  static const char *const kNames[] = {LAUNCHER_STATUSES(STATUS_NAME)};
  json_t *statuses = json_array();
  for (int i = 0; i < COUNT_OF(kNames); ++i)
    json_array_append_new(statuses, json_pack("{ss si ss}", "name", kNames[i], "value", i,
                                              "message", launcher_strerror(i)));
  return statuses;
}

// The first of an extra's three statuses. Operations share those of a name, which `own` collects.
static int own_status(Arena *arena, json_t *own, const Tensor *extra) {
  const char *first = text_upper(arena, arena_format(arena, "error_invalid_%s", extra->name));
  const int count = (int)json_array_size(own);
  for (int i = 0; i < count; i += COUNT_OF(kExtraFieldPrefixes))
    if (strcmp(json_string_value(json_object_get(json_array_get(own, (size_t)i), "name")), first) ==
        0)
      return LAUNCHER_FIRST_OWN_STATUS + i;
  for (int i = 0; i < COUNT_OF(kExtraFieldPrefixes); ++i) {
    const char *field = arena_format(arena, "%s%s", kExtraFieldPrefixes[i], extra->name);
    json_array_append_new(
        own, json_pack("{ss si ss}", "name",
                       text_upper(arena, arena_format(arena, "error_invalid_%s", field)), "value",
                       LAUNCHER_FIRST_OWN_STATUS + count + i, "message",
                       name_extra_fault(arena, extra->name, i)));
  }
  return LAUNCHER_FIRST_OWN_STATUS + count;
}

static const char *value_type(TypeId type) {
  return type == TYPE_S32 ? "int32_t" : kTypes[type].storage;
}

// Their fields in the arguments, and their rows in the launcher's description.
static json_t *bind_extras(Arena *arena, const Operation *op, json_t *own_statuses) {
  static const char *const kShapes[] = {[PER_SCALAR] = "one value",
                                        [PER_ROW] = "m values",
                                        [PER_COLUMN] = "n values",
                                        [PER_ELEMENT] = "m x n values, laid out as D is,"};
  const LauncherOperation descriptor = plan_launcher_operation(op);
  json_t *extras = json_array();
  for (int i = 0; i < descriptor.extra_count; ++i) {
    const Tensor *extra = operation_named(op, i);
    const LauncherExtra *x = &descriptor.extras[i];
    json_array_append_new(
        extras,
        BIND(json_object(), {"name", json_string(extra->name)},
             {"type", json_string(kTypes[extra->type].name)},
             {"value_type", json_string(value_type(extra->type))},
             {"shape", json_string(kShapes[tensor_per(extra)])},
             {"by_value", json_boolean(extra->by_value)},
             {"is_matrix", json_boolean(tensor_per(extra) == PER_ELEMENT)},
             {"written", json_boolean(x->written)},
             {"expression",
              json_string(x->written ? operation_format_term(arena, op, extra->value) : "")},
             {"descriptor",
              json_pack("[ibbbi]", x->element_bytes, x->has_rows, x->has_columns, x->written,
                        extra->by_value ? 0 : own_status(arena, own_statuses, extra))}));
  }
  return extras;
}

static json_t *bind_interface(Arena *arena, json_t *object, const Operation *op,
                              json_t *own_statuses) {
  static const char *const kUses[] = {[LAUNCHER_USE_WITH_BETA] = "WITH_BETA",
                                      [LAUNCHER_USE_ALWAYS] = "ALWAYS",
                                      [LAUNCHER_USE_NEVER] = "NEVER"};
  static const char *const kNotes[] = {
      [LAUNCHER_USE_WITH_BETA] = "not read when beta is 0; may be d, with the same ld and stride",
      [LAUNCHER_USE_ALWAYS] = "may be d, with the same ld and stride",
      [LAUNCHER_USE_NEVER] = "not read"};
  return BIND(object, {"fused", json_boolean(op->fused)}, {"gated", json_boolean(op->gated)},
              {"expression", json_string(operation_format_term(arena, op, op->d.value))},
              {"scalar", json_string(value_type(op->scalar))},
              {"has_alpha", json_boolean(operation_has_factor(op, TERM_ALPHA))},
              {"has_beta", json_boolean(operation_has_factor(op, TERM_BETA))},
              {"c_use", json_string(kUses[op->c.use])}, {"c_note", json_string(kNotes[op->c.use])},
              {"has_extras", json_boolean(op->named_count > 0)},
              {"extra_count", json_integer(op->named_count)},
              {"extras", bind_extras(arena, op, own_statuses)});
}

// The initialisers of a kernel's descriptor, in rows.
static json_t *bind_descriptor(Arena *arena, const LauncherKernel *k) {
  static const char *const kSplits[] = {[LAUNCHER_SPLIT_NONE] = "NONE",
                                        [LAUNCHER_SPLIT_CLUSTER] = "CLUSTER",
                                        [LAUNCHER_SPLIT_WORKSPACE] = "WORKSPACE",
                                        [LAUNCHER_SPLIT_STREAM] = "STREAM"};
#define INT(name) arena_format(arena, "." #name " = %d", k->name)
#define FLAG(name) arena_format(arena, "." #name " = %s", k->name ? "true" : "false")
#define BOX(name) arena_format(arena, "." #name " = {%d, %d}", k->name.line_bytes, k->name.lines)
  return json_pack(
      "[[sss] [sssss] [sssss] [sss] [ssss] [sss] [sss] [ssssss]]", INT(compute_capability),
      FLAG(exact_capability), INT(input_align_bytes), INT(tile_m), INT(tile_n), INT(tile_k),
      INT(cluster_m), INT(cluster_n), INT(threads), INT(shared_bytes), INT(blocks_per_sm),
      INT(stages), INT(band), FLAG(needs_d_map), FLAG(persistent), FLAG(dependent_launch),
      FLAG(swapped), FLAG(auto_cluster), FLAG(ping_pong), FLAG(repacks),
      arena_format(arena, ".split = LAUNCHER_SPLIT_%s", kSplits[k->split]), INT(least_splits),
      INT(most_splits), BOX(a_box), BOX(b_box), BOX(d_box), INT(step_cycles), INT(tile_cycles),
      INT(stage_boxes), INT(panels), INT(held_panels), INT(epilogue_cycles));
}

static json_t *bind_table_row(Arena *arena, const Kernel *kernel) {
  const Plan *plan = &kernel->plan;
  const LauncherKernel k = plan_launcher_kernel(plan);
  json_t *functions = json_array(), *entries = json_array();
  for (LauncherPass pass = 0; pass < LAUNCHER_PASSES; ++pass) {
    const char *function = kernel_function(arena, kernel, pass);
    json_array_append_new(entries, json_string(function ? function : "NULL"));
    if (function)
      json_array_append_new(functions, json_string(function));
  }
  return BIND(
      json_object(), {"name", json_string(kernel->name)},
      {"operation", json_string(plan->operation->name)}, {"arch", json_string(plan->arch->name)},
      {"mma", json_string(plan_keyword(plan, KEY_MMA))},
      {"gencode", json_string(bind_gencode(arena, plan))}, {"functions", functions},
      {"entries", entries},
      {"listed", json_pack("[iiiii]", k.tile_m, k.tile_n, k.tile_k, k.threads, k.shared_bytes)},
      {"descriptor", bind_descriptor(arena, &k)});
}

// A card's name is a user's text, so all but its letters, digits and spaces are escaped.
static const char *c_string(Arena *arena, const char *name) {
  Text text;
  text_open(&text);
  for (const unsigned char *c = (const unsigned char *)name; *c; ++c)
    fprintf(text.stream, *c < 128 && (isalnum(*c) || strchr(" -", *c)) ? "%c" : "\\%03o", *c);
  return text_close(&text, arena);
}

static json_t *bind_tuned(Arena *arena, const KernelRange *range) {
  json_t *entries = json_array();
  for (int i = 0; i < range->tuned_count; ++i) {
    const LauncherTuned *t = &range->tuned[i];
    json_array_append_new(
        entries, json_pack("{ss s[IIIIIi] s[iii]}", "card", c_string(arena, t->card), "numbers",
                           t->least_m, t->m, t->n, t->k, t->batch, t->kernel, "variant",
                           t->variant.cluster_m, t->variant.cluster_n, t->variant.splits));
  }
  return entries;
}

static json_t *bind_function(Arena *arena, const Catalog *catalog, int index,
                             json_t *own_statuses) {
  const Operation *op = &catalog->config.operations[index];
  const KernelRange *range = &catalog->ranges[index];
  const LauncherOperation descriptor = plan_launcher_operation(op);
  return BIND(
      bind_interface(arena, bind_operation(op), op, own_statuses),
      {"symbol", json_string(arena_format(arena, "%s_%s", catalog->config.name, op->name))},
      {"tf32", json_boolean(descriptor.tf32)}, {"sum_bytes", json_integer(descriptor.sum_bytes)},
      {"first_kernel", json_integer(range->first)}, {"kernel_count", json_integer(range->count)},
      {"general_count", json_integer(range->general_count)},
      {"is_tuned", json_boolean(range->tuned_count > 0)}, {"tuned", bind_tuned(arena, range)},
      {"tuned_count", json_integer(range->tuned_count)},
      {"packed", json_pack("{ss ss ss}", "lda", op->a.row_major ? "k" : "m", "ldb",
                           op->b.row_major ? "n" : "k", "ldd", op->d.row_major ? "n" : "m")});
}

json_t *bind_catalog(Arena *arena, const Catalog *catalog) {
  json_t *kernels = json_array(), *operations = json_array(), *own_statuses = json_array();
  for (int i = 0; i < catalog->kernel_count; ++i)
    json_array_append_new(kernels, bind_table_row(arena, &catalog->kernels[i]));
  bool tuned = false;
  int most_extras = 1; // C has no empty arrays
  for (int i = 0; i < catalog->config.operation_count; ++i) {
    json_array_append_new(operations, bind_function(arena, catalog, i, own_statuses));
    most_extras = max_int(most_extras, catalog->config.operations[i].named_count);
    tuned |= catalog->ranges[i].tuned_count > 0;
  }
  json_t *statuses = bind_statuses();
  json_array_extend(statuses, own_statuses);
  return BIND(
      json_object(), {"tuned", json_boolean(tuned)}, {"most_extras", json_integer(most_extras)},
      {"name", json_string(catalog->config.name)},
      {"NAME", json_string(text_upper(arena, catalog->config.name))}, {"statuses", statuses},
      {"has_own_statuses", json_boolean(json_array_size(own_statuses) > 0)},
      {"own_statuses", own_statuses}, {"kernel_count", json_integer(catalog->kernel_count)},
      {"kernels", kernels}, {"operations", operations});
}
