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

static json_t *bind_launch(const Plan *plan) {
  const LauncherKernel k = plan_launcher_kernel(plan);
#define FIELD(name) #name, (int)k.name
#define BOX(name) #name, k.name.line_bytes, k.name.lines
  return json_pack("{si sb si si si si si si si si sb sb sb s[ii] s[ii] s[ii] si si}",
                   FIELD(compute_capability), FIELD(exact_capability), FIELD(tile_m), FIELD(tile_n),
                   FIELD(tile_k), FIELD(cluster_m), FIELD(cluster_n), FIELD(threads),
                   FIELD(shared_bytes), FIELD(input_align_bytes), FIELD(needs_d_map),
                   FIELD(persistent), FIELD(dependent_launch), BOX(a_box), BOX(b_box), BOX(d_box),
                   FIELD(step_cycles), FIELD(tile_cycles));
}

static json_t *bind_table_row(Arena *arena, const Kernel *kernel) {
  const Plan *plan = &kernel->plan;
  return json_pack("{ss ss ss ss ss so}", "name", kernel->name, "operation", plan->operation->name,
                   "arch", plan->arch->name, "mma", plan_keyword(plan, KEY_MMA), "gencode",
                   bind_gencode(arena, plan), "launch", bind_launch(plan));
}

static json_t *bind_function(Arena *arena, const Catalog *catalog, int index) {
  const Operation *op = &catalog->config.operations[index];
  json_t *function = bind_operation(op);
  json_object_update_new(
      function,
      json_pack("{ss ss sb si si s{ss ss ss}}", "symbol",
                arena_format(arena, "%s_%s", catalog->config.name, op->name), "scalar",
                type_is_integer(op->accumulator) ? "int32_t" : kTypes[operation_scalar(op)].storage,
                "tf32", plan_launcher_operation(op).tf32, "first_kernel",
                catalog->ranges[index].first, "kernel_count", catalog->ranges[index].count,
                "packed", "lda", op->a.row_major ? "k" : "m", "ldb", op->b.row_major ? "n" : "k",
                "ldd", op->d.row_major ? "n" : "m"));
  return function;
}

json_t *bind_catalog(Arena *arena, const Catalog *catalog) {
  json_t *kernels = json_array(), *operations = json_array();
  for (int i = 0; i < catalog->kernel_count; ++i)
    json_array_append_new(kernels, bind_table_row(arena, &catalog->kernels[i]));
  for (int i = 0; i < catalog->config.operation_count; ++i)
    json_array_append_new(operations, bind_function(arena, catalog, i));
  return json_pack("{ss ss so si so so}", "name", catalog->config.name, "NAME",
                   text_upper(arena, catalog->config.name), "statuses", bind_statuses(),
                   "kernel_count", catalog->kernel_count, "kernels", kernels, "operations",
                   operations);
}
