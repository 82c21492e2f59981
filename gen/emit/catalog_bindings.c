#include <ctype.h>

#include "base/text.h"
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
      "[[sss] [sssss] [sssss] [sss] [ssss] [sss] [sss] [sssss]]", INT(compute_capability),
      FLAG(exact_capability), INT(input_align_bytes), INT(tile_m), INT(tile_n), INT(tile_k),
      INT(cluster_m), INT(cluster_n), INT(threads), INT(shared_bytes), INT(blocks_per_sm),
      INT(stages), INT(band), FLAG(needs_d_map), FLAG(persistent), FLAG(dependent_launch),
      FLAG(swapped), FLAG(auto_cluster), FLAG(ping_pong), FLAG(repacks),
      arena_format(arena, ".split = LAUNCHER_SPLIT_%s", kSplits[k->split]), INT(least_splits),
      INT(most_splits), BOX(a_box), BOX(b_box), BOX(d_box), INT(step_cycles), INT(tile_cycles),
      INT(stage_boxes), INT(panels), INT(held_panels));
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

static json_t *bind_function(Arena *arena, const Catalog *catalog, int index) {
  const Operation *op = &catalog->config.operations[index];
  const KernelRange *range = &catalog->ranges[index];
  const LauncherOperation descriptor = plan_launcher_operation(op);
  return BIND(
      bind_operation(op),
      {"symbol", json_string(arena_format(arena, "%s_%s", catalog->config.name, op->name))},
      {"scalar",
       json_string(type_is_integer(op->accumulator) ? "int32_t"
                                                    : kTypes[operation_scalar(op)].storage)},
      {"tf32", json_boolean(descriptor.tf32)}, {"sum_bytes", json_integer(descriptor.sum_bytes)},
      {"first_kernel", json_integer(range->first)}, {"kernel_count", json_integer(range->count)},
      {"general_count", json_integer(range->general_count)},
      {"is_tuned", json_boolean(range->tuned_count > 0)}, {"tuned", bind_tuned(arena, range)},
      {"tuned_count", json_integer(range->tuned_count)},
      {"packed", json_pack("{ss ss ss}", "lda", op->a.row_major ? "k" : "m", "ldb",
                           op->b.row_major ? "n" : "k", "ldd", op->d.row_major ? "n" : "m")});
}

json_t *bind_catalog(Arena *arena, const Catalog *catalog) {
  json_t *kernels = json_array(), *operations = json_array();
  for (int i = 0; i < catalog->kernel_count; ++i)
    json_array_append_new(kernels, bind_table_row(arena, &catalog->kernels[i]));
  bool tuned = false;
  for (int i = 0; i < catalog->config.operation_count; ++i) {
    json_array_append_new(operations, bind_function(arena, catalog, i));
    tuned |= catalog->ranges[i].tuned_count > 0;
  }
  return json_pack("{sb ss ss so si so so}", "tuned", tuned, "name", catalog->config.name, "NAME",
                   text_upper(arena, catalog->config.name), "statuses", bind_statuses(),
                   "kernel_count", catalog->kernel_count, "kernels", kernels, "operations",
                   operations);
}
