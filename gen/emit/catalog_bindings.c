#include <ctype.h>

#include "base/index.h"
#include "base/numbers.h"
#include "base/text.h"
#include "config/names.h"
#include "config/weight_keys.h"
#include "emit/argument_bindings.h"
#include "emit/bindings.h"
#include "emit/interface.h"

static json_t *bind_statuses(bool packs, bool routes) {
#define STATUS_NAME(name, message) #name,
  static const char *const kNames[] = {LAUNCHER_ALL_STATUSES(STATUS_NAME)};
  json_t *statuses = json_array();
  for (int i = 0; i < COUNT_OF(kNames); ++i)
    if (i < LAUNCHER_ERROR_WEIGHTS_N || (i < LAUNCHER_ERROR_ROUTING_GROUPS ? packs : routes))
      json_array_append_new(statuses, json_pack("{ss si ss}", "name", kNames[i], "value", i,
                                                "message", launcher_status_meaning(i)));
  return statuses;
}

// The statuses of the named tensors, numbered in the order in which the config first has them.
typedef struct {
  json_t *list;
  Index firsts; // where a tensor's statuses start in the list, by the name of the first
} OwnStatuses;

// The first of a named tensor's three statuses. Operations that use the same name share them.
static int own_status(Arena *arena, OwnStatuses *own, const Tensor *tensor) {
  const char *first = text_upper(arena, arena_format(arena, "error_invalid_%s", tensor->name));
  const int earlier = index_find(&own->firsts, first);
  if (earlier >= 0)
    return LAUNCHER_FIRST_OWN_STATUS + earlier;
  const int count = (int)json_array_size(own->list);
  index_add(arena, &own->firsts, first, count);
  for (int i = 0; i < COUNT_OF(kTensorFieldPrefixes); ++i) {
    const char *field = arena_format(arena, "%s%s", kTensorFieldPrefixes[i], tensor->name);
    json_array_append_new(
        own->list, json_pack("{ss si ss}", "name",
                             text_upper(arena, arena_format(arena, "error_invalid_%s", field)),
                             "value", LAUNCHER_FIRST_OWN_STATUS + count + i, "message",
                             name_tensor_field_fault(arena, tensor->name, i)));
  }
  return LAUNCHER_FIRST_OWN_STATUS + count;
}

static const char *value_type(TypeId type) {
  return type == TYPE_S32 ? "int32_t" : kTypes[type].storage;
}

// For the lines of a designated initializer.
#define INT(object, name) arena_format(arena, "." #name " = %d", (object)->name)
#define FLAG(object, name) arena_format(arena, "." #name " = %s", (object)->name ? "true" : "false")
#define WORD(object, name, words) arena_format(arena, "." #name " = %s", (words)[(object)->name])
#define NAMED(constant) [constant] = #constant

static const char *const kAxes[] = {NAMED(LAUNCHER_AXIS_NONE), NAMED(LAUNCHER_AXIS_M),
                                    NAMED(LAUNCHER_AXIS_N), NAMED(LAUNCHER_AXIS_K),
                                    NAMED(LAUNCHER_AXIS_BATCH)};

// A tensor's row in the launcher's table.
static json_t *bind_tensor_row(Arena *arena, const LauncherTensor *x) {
  static const char *const kRoles[] = {NAMED(LAUNCHER_ROLE_OPERAND), NAMED(LAUNCHER_ROLE_INPUT),
                                       NAMED(LAUNCHER_ROLE_OUTPUT), NAMED(LAUNCHER_ROLE_SCALE),
                                       NAMED(LAUNCHER_ROLE_INDEX)};
  static const char *const kUses[] = {NAMED(LAUNCHER_USE_WITH_BETA), NAMED(LAUNCHER_USE_ALWAYS),
                                      NAMED(LAUNCHER_USE_NEVER)};
  return json_pack("[[sss] [sss] [ssss] [sss] [sss] [s]]", INT(x, element_bits),
                   WORD(x, role, kRoles), WORD(x, use, kUses), WORD(x, row_axis, kAxes),
                   WORD(x, column_axis, kAxes), FLAG(x, row_major), INT(x, block_rows),
                   INT(x, block_columns), FLAG(x, rounds_to_tf32), INT(x, strides_from),
                   FLAG(x, packed), FLAG(x, indexed), FLAG(x, unbatched), INT(x, faults.pointer),
                   INT(x, faults.ld), INT(x, faults.stride), INT(x, faults.alignment));
}

// How many rows, or columns, a tensor has. It is spelled as `_init` computes it, or for a comment.
static const char *format_extent(Arena *arena, const Tensor *x, bool rows, bool in_code) {
  static const char *const kSizes[] = {[LAUNCHER_AXIS_NONE] = "1",
                                       [LAUNCHER_AXIS_M] = "m",
                                       [LAUNCHER_AXIS_N] = "n",
                                       [LAUNCHER_AXIS_K] = "k",
                                       [LAUNCHER_AXIS_BATCH] = "groups"};
  const char *size = kSizes[rows ? x->row_axis : x->column_axis];
  if (rows && x->indexed) // `_init` does not know their number, and leaves what needs it at 0
    size = in_code ? "0" : x->role == LAUNCHER_ROLE_OUTPUT ? "d_row_count" : "a_row_count";
  const int block = rows ? x->block_rows : x->block_columns;
  if (block == 1)
    return size;
  return arena_format(arena, in_code ? "launcher_divide_up(%s, %d)" : "ceil(%s / %d)", size, block);
}

static const char *describe_shape(Arena *arena, const Tensor *x) {
  static const char *const kShapes[] = {[PER_SCALAR] = "one value",
                                        [PER_ROW] = "m values",
                                        [PER_COLUMN] = "n values",
                                        [PER_ELEMENT] = "m x n values, laid out as D is,"};
  if (!tensor_holds_scales(x))
    return kShapes[tensor_per(x)];
  return arena_format(
      arena, "%s x %s scales, %s-major,", format_extent(arena, x, /*rows=*/true, /*in_code=*/false),
      format_extent(arena, x, /*rows=*/false, /*in_code=*/false), x->row_major ? "row" : "column");
}

// The names of the later tensors that have this one's strides.
static json_t *bind_followers(const Operation *op, int index) {
  json_t *names = json_array();
  for (int i = index + 1; i < op->tensor_count; ++i)
    if (op->tensors[i].strides_from == index)
      json_array_append_new(names, json_string(op->tensors[i].name));
  return names;
}

// A tensor's fields in the arguments, and its row in the launcher's table.
static json_t *bind_tensor(Arena *arena, const Operation *op, int index, LauncherTensor row,
                           OwnStatuses *own_statuses) {
  const Tensor *x = &op->tensors[index];
  const bool owns_strides = x->strides_from == index;
  if (operation_has_own_statuses(op, index))
    row.faults =
        x->by_value ? (LauncherFaults){0} : plan_own_faults(own_status(arena, own_statuses, x));
  return BIND(
      json_object(), {"name", json_string(x->name)}, {"type", json_string(kTypes[x->type].name)},
      {"value_type", json_string(value_type(x->type))},
      {"shape", json_string(describe_shape(arena, x))}, {"by_value", json_boolean(x->by_value)},
      {"is_matrix", json_boolean(tensor_per(x) == PER_ELEMENT)},
      {"packed", json_boolean(tensor_is_packed(x))}, {"unbatched", json_boolean(x->unbatched)},
      {"is_index", json_boolean(x->role == LAUNCHER_ROLE_INDEX)},
      {"written", json_boolean(x->role == LAUNCHER_ROLE_OUTPUT)},
      {"contents",
       json_string(x->value ? arena_format(arena, "%s: ", operation_describe_output(arena, op, x))
                            : "D's ")},
      {"internal", json_boolean(tensor_is_internal(x))},
      {"owns_strides", json_boolean(owns_strides && !tensor_is_internal(x))},
      {"is_second_b", json_boolean(!owns_strides && x->role == LAUNCHER_ROLE_OPERAND)},
      {"followers", bind_followers(op, index)},
      {"strides_from", json_string(op->tensors[x->strides_from].name)},
      // The header declares A, B, C and D together, and any other tensor by itself.
      {"declared_alone", json_boolean(index > TENSOR_D && owns_strides && !tensor_is_internal(x) &&
                                      x->role != LAUNCHER_ROLE_INDEX)},
      {"ld", json_string(interface_ld_field(arena, op, index))},
      {"stride", json_string(interface_stride_field(arena, op, index))},
      {"rows", json_string(format_extent(arena, x, /*rows=*/true, /*in_code=*/true))},
      {"columns", json_string(format_extent(arena, x, /*rows=*/false, /*in_code=*/true))},
      {"length", json_string(format_extent(arena, x, /*rows=*/!x->row_major, /*in_code=*/true))},
      {"row", bind_tensor_row(arena, &row)});
}

// Where interface.c expects each field of the header's structure.
static json_t *bind_layout(Arena *arena, const Operation *op) {
  const Interface interface = interface_of(arena, op);
  json_t *fields = json_array();
  for (int i = 0; i < interface.count; ++i) {
    const InterfaceField *field = &interface.fields[i];
    json_array_append_new(fields, json_pack("{ss si si}", "name", field->name, "offset_bytes",
                                            field->offset_bytes, "bytes", field->bytes));
  }
  return json_pack("{so si}", "fields", fields, "bytes", interface.bytes);
}

// What the header says about an operation's packed weights, and the launcher's layout of them.
static json_t *bind_packing(Arena *arena, const Operation *op, const LauncherPacking *p) {
  if (!operation_is_packed(op))
    return json_object();
  const Weights *weights = &op->b.weights;
  return BIND(json_object(), {"keys", json_string(weights_format_keys(arena, weights))},
              {"scale_type", json_string(kGroupScaleTypes[weights->scale_type].name)},
              {"has_zeros", json_boolean(p->has_zeros)}, {"has_order", json_boolean(p->has_order)},
              {"rows", json_pack("[[sss] [sss] [ss]]", INT(p, code_bits), INT(p, group),
                                 INT(p, factor_strip_bytes), INT(p, n_multiple), INT(p, k_multiple),
                                 INT(p, scale_bytes), FLAG(p, has_zeros), FLAG(p, has_order))});
}

static json_t *bind_interface(Arena *arena, json_t *object, const Operation *op,
                              OwnStatuses *own_statuses) {
  static const char *const kNotes[] = {
      [LAUNCHER_USE_WITH_BETA] = "not read when beta is 0; may be d, with the same ld and stride",
      [LAUNCHER_USE_ALWAYS] = "may be d, with the same ld and stride",
      [LAUNCHER_USE_NEVER] = "not read"};
  const LauncherOperation descriptor = plan_launcher_operation(op);
  json_t *tensors = json_array();
  for (int i = 0; i < op->tensor_count; ++i)
    json_array_append_new(tensors, bind_tensor(arena, op, i, descriptor.tensors[i], own_statuses));
  return BIND(object, {"fused", json_boolean(op->fused)},
              {"reduces", json_boolean(operation_reduces(op))},
              {"partial_bytes", json_integer(descriptor.partial_bytes)},
              {"scalar", json_string(value_type(op->scalar))},
              {"has_alpha", json_boolean(operation_has_factor(op, TERM_ALPHA))},
              {"has_beta", json_boolean(operation_has_factor(op, TERM_BETA))},
              {"c_note", json_string(kNotes[op->c.use])},
              {"needs_workspace", json_boolean(operation_quantizes(op) || operation_reorders(op) ||
                                               operation_reduces(op))},
              {"batch_field", json_string(interface_batch_field(op))},
              {"routing_row", json_pack("[sss]", WORD(&op->routing, groups, kAxes),
                                        FLAG(&op->routing, gathers), FLAG(&op->routing, scatters))},
              {"sum_bytes", json_integer(descriptor.sum_bytes)},
              {"tensor_count", json_integer(op->tensor_count)}, {"tensors", tensors},
              {"layout", bind_layout(arena, op)},
              {"packing", bind_packing(arena, op, &descriptor.packing)});
}

// The lines of a kernel's descriptor, but for its arguments.
static json_t *bind_descriptor(Arena *arena, const Operation *op, const LauncherKernel *k) {
  static const char *const kSplits[] = {NAMED(LAUNCHER_SPLIT_NONE), NAMED(LAUNCHER_SPLIT_CLUSTER),
                                        NAMED(LAUNCHER_SPLIT_WORKSPACE),
                                        NAMED(LAUNCHER_SPLIT_STREAM)};
  json_t *lines = json_pack(
      "[[ss] [sssss] [sssss] [sss] [ssss] [sss] [ssss] [sss] [sssss] [sss] [sss]]",
      INT(k, compute_capability), FLAG(k, exact_capability), INT(k, tile_m), INT(k, tile_n),
      INT(k, tile_k), INT(k, cluster_m), INT(k, cluster_n), INT(k, threads), INT(k, shared_bytes),
      INT(k, blocks_per_sm), INT(k, stages), INT(k, band), FLAG(k, needs_d_map),
      FLAG(k, persistent), FLAG(k, dependent_launch), FLAG(k, dependent_reduce), FLAG(k, swapped),
      FLAG(k, auto_cluster), FLAG(k, ping_pong), FLAG(k, repacks), WORD(k, split, kSplits),
      INT(k, least_splits), INT(k, most_splits), INT(k, k_tile_cycles), INT(k, tile_cycles),
      FLAG(k, stores_direct), INT(k, epilogue_cycles), INT(k, stage_boxes), INT(k, subtiles),
      INT(k, deferred_subtiles), FLAG(k, sliced), INT(k, single_tile_k), INT(k, run_k),
      FLAG(k, packs), INT(k, consumers.count), INT(k, consumers.read_cycles),
      INT(k, consumers.dequantizing), INT(k, consumers.additions), INT(k, consumers.scales),
      INT(k, consumers.skipped_rows));
  if (launcher_has_pass(k, LAUNCHER_JOIN))
    json_array_append_new(
        lines, json_pack("[sss]", INT(k, cell_m), INT(k, cell_n), FLAG(k, dependent_join)));
  for (int i = 0; i < op->tensor_count; ++i) {
    const LauncherAccess *x = &k->tensors[i];
    if (x->align_bytes > 0 || x->vector_bytes > 0 || launcher_has_box(k, i))
      json_array_append_new(
          lines,
          json_pack(
              "[s]",
              arena_format(arena, ".tensors[%d] = {%s, %s, %s, %s%s%s%s%s}", i, INT(x, align_bytes),
                           INT(x, vector_bytes), INT(x, box.line_bytes), INT(x, box.lines),
                           x->transposed ? ", .transposed = true" : "",
                           x->in_parts ? ", .in_parts = true" : "",
                           x->reordered ? ", .reordered = true" : "",
                           x->scales_at ? arena_format(arena, ", %s", INT(x, scales_at)) : "")));
  }
  return lines;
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
  return BIND(json_object(), {"name", json_string(kernel->name)},
              {"operation", json_string(plan->operation->name)},
              {"arch", json_string(plan->arch->name)},
              {"mma", json_string(plan_keyword(plan, KEY_MMA))},
              {"gencode", json_string(bind_gencode(arena, plan))}, {"functions", functions},
              {"entries", entries},
              {"listed", json_pack("[sssss]", INT(&k, tile_m), INT(&k, tile_n), INT(&k, tile_k),
                                   INT(&k, threads), INT(&k, shared_bytes))},
              {"descriptor", bind_descriptor(arena, plan->operation, &k)},
              {"arguments", bind_arguments(arena, plan)});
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
        entries, BIND(json_object(), {"card", json_string(c_string(arena, t->card))},
                      {"least_m", json_integer(t->least_m)}, {"m", json_integer(t->m)},
                      {"n", json_integer(t->n)}, {"k", json_integer(t->k)},
                      {"batch", json_integer(t->batch)}, {"kernel", json_integer(t->kernel)},
                      {"variant",
                       json_pack("[ssss]", INT(&t->variant, cluster_m), INT(&t->variant, cluster_n),
                                 INT(&t->variant, splits), INT(&t->variant, slices))}));
  }
  return entries;
}

static json_t *bind_function(Arena *arena, const Catalog *catalog, int index,
                             OwnStatuses *own_statuses) {
  const Operation *op = &catalog->config.operations[index];
  const KernelRange *range = &catalog->ranges[index];
  return BIND(
      bind_interface(arena, bind_operation(arena, op), op, own_statuses),
      {"symbol", json_string(arena_format(arena, "%s_%s", catalog->config.name, op->name))},

      {"first_kernel", json_integer(range->first)}, {"kernel_count", json_integer(range->count)},
      {"general_count", json_integer(range->general_count)},
      {"is_tuned", json_boolean(range->tuned_count > 0)}, {"tuned", bind_tuned(arena, range)},
      {"tuned_count", json_integer(range->tuned_count)});
}

json_t *bind_catalog(Arena *arena, const Catalog *catalog) {
  json_t *kernels = json_array(), *operations = json_array();
  OwnStatuses own_statuses = {.list = json_array()};
  for (int i = 0; i < catalog->kernel_count; ++i)
    json_array_append_new(kernels, bind_table_row(arena, &catalog->kernels[i]));
  bool tuned = false, packs = false, routes = false;
  int most_tensors = 0;
  for (int i = 0; i < catalog->config.operation_count; ++i) {
    json_array_append_new(operations, bind_function(arena, catalog, i, &own_statuses));
    most_tensors = max_int(most_tensors, catalog->config.operations[i].tensor_count);
    packs |= operation_is_packed(&catalog->config.operations[i]);
    routes |= operation_is_routed(&catalog->config.operations[i]);
    tuned |= catalog->ranges[i].tuned_count > 0;
  }
  json_t *statuses = bind_statuses(packs, routes);
  json_array_extend(statuses, own_statuses.list);
  return BIND(
      json_object(), {"tuned", json_boolean(tuned)}, {"packs", json_boolean(packs)},
      {"most_tensors", json_integer(most_tensors)}, {"name", json_string(catalog->config.name)},
      {"NAME", json_string(text_upper(arena, catalog->config.name))}, {"statuses", statuses},
      {"has_own_statuses", json_boolean(json_array_size(own_statuses.list) > 0)},
      {"own_statuses", own_statuses.list}, {"kernel_count", json_integer(catalog->kernel_count)},
      {"kernels", kernels}, {"operations", operations},
      {"toolkit", bind_catalog_toolkit(arena, catalog)});
}
