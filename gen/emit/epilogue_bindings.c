// A fused epilogue as templates see it. Each expression is written anew from its tree, and a user's
// name appears only after a prefix, so that it can collide with nothing.
#include <string.h>

#include "base/text.h"
#include "emit/argument_bindings.h"
#include "emit/bindings.h"
#include "emit/emit.h"
#include "emit/expression_code.h"
#include "plan/fusion.h"

const char *bind_storage(TypeId type) {
  return type == TYPE_S8 ? "signed char" : kTypes[type].storage;
}

static bool is_short_float(TypeId type) {
  return !type_is_integer(type) && type != type_widened(type);
}

typedef struct {
  Arena *arena;
  const Plan *plan;
  json_t *uses;                // the functions of epilogue/functions.cuh.in that the kernel needs
  const char *previous_matrix; // in the order of the buffers
} Binder;

static const char *use(Binder *binder, const char *function) {
  json_object_set_new(binder->uses, function, json_true());
  return function;
}

// An expression's value is brought into its output's type, except that a short float stays f32
// until a store narrows it, which 16-bit types do in pairs.
static const char *convert(Binder *binder, const char *text, TypeId from, TypeId to) {
  Arena *arena = binder->arena;
  if (!type_is_integer(to)) {
    if (from == type_widened(to))
      return text;
    return arena_format(arena, "%s%s(%s)", is_short_float(to) ? "fn::" : "",
                        is_short_float(to) ? use(binder, "round_to_odd") : kTypes[to].storage,
                        text);
  }
  if (from != TYPE_S32)
    text = arena_format(arena, "ptx::round_%s(%s)", kTypes[from].name, text);
  if (to == TYPE_S32)
    return from == TYPE_S32 ? arena_format(arena, "int(%s)", text) : text;
  return arena_format(arena, "fn::%s<%s>(%s)", use(binder, "saturate"), bind_storage(to), text);
}

// The function that rounds an f32 to a short float, or "" for any other type.
static const char *narrowing(Binder *binder, TypeId type) {
  if (!is_short_float(type))
    return "";
  const char *name = arena_format(binder->arena, "narrow_%s", kTypes[type].name);
  if (!type_is_fp8(type))
    return arena_format(binder->arena, "ptx::%s", name);
  use(binder, "narrow_fp8");
  return arena_format(binder->arena, "fn::%s", use(binder, name));
}

static json_t *bind_result(Binder *binder, json_t *object, const Term *term, TypeId type) {
  Arena *arena = binder->arena;
  const Operation *op = &binder->plan->product;
  const char *text = expression_code(arena, binder->plan, term);
  return BIND(object, {"text", json_string(operation_format_term(arena, op, term))},
              {"code", json_string(convert(binder, text, operation_arithmetic(op, term), type))},
              {"parameter", json_string(strstr(text, "v.") ? "const Values &v" : "const Values &")},
              {"result", json_string(is_short_float(type) ? "float" : bind_storage(type))},
              {"narrow", json_string(narrowing(binder, type))});
}

// A scaled D's results stay f32 until they have been divided by their scale.
static json_t *bind_d(Binder *binder) {
  const Tensor *d = &binder->plan->product.d;
  if (!d->value)
    return json_pack("{ss}", "narrow", "");
  if (!scale_exists(d->scale))
    return bind_result(binder, json_object(), d->value, d->type);
  return BIND(bind_result(binder, json_object(), d->value, TYPE_F32),
              {"narrow",
               json_string(type_is_integer(d->type) ? "narrow_code" : narrowing(binder, d->type))});
}

static json_t *bind_value(Binder *binder, const char *name, const char *source, TypeId type) {
  return json_pack(
      "{ss ss ss ss ss ss}", "name", name, "source", source, "type", kTypes[type].name, "storage",
      bind_storage(type), "wide", kTypes[type_widened(type)].storage, "widen",
      is_short_float(type) ? arena_format(binder->arena, "ptx::widen_%s", kTypes[type].name) : "");
}

// Matrices are bound in the order of the table, which is also that of their buffers.
static json_t *bind_matrix(Binder *binder, json_t *value, const Tensor *tensor) {
  const Plan *plan = binder->plan;
  const char *previous = binder->previous_matrix;
  binder->previous_matrix = json_string_value(json_object_get(value, "name"));
  return BIND(value, {"optional", json_boolean(tensor->use == LAUNCHER_USE_WITH_BETA)},
              {"follows", json_string(previous)},
              {"offset_bytes",
               json_integer(plan->epilogue.buffer_offsets_bytes[tensor - plan->product.tensors])});
}

static json_t *bind_uses(const Operation *op) {
  json_t *uses = json_pack("{sb sb sb sb sb}", "narrow_fp8", false, "round_to_odd", false,
                           "saturate", false, "narrow_e4m3", false, "narrow_e5m2", false);
  bool used[TERM_COUNT] = {0};
  for (TermKind kind = TERM_FIRST_FUNCTION; kind < TERM_COUNT; ++kind)
    used[kind] = operation_count_terms(op, kind, 0) > 0;
  used[TERM_MIN] |= used[TERM_CLAMP];
  used[TERM_MAX] |= used[TERM_CLAMP];
  used[TERM_SIGMOID] |= used[TERM_SILU] || used[TERM_SILU_GRAD];
  for (const Tensor *x = op->tensors; x < op->tensors + op->tensor_count; ++x)
    if (tensor_is_reduced(x) && x->reduction == REDUCTION_LOGSUMEXP)
      used[TERM_EXP] = used[TERM_LOG] = true;
  BIND(uses, {"normal_cdf", json_boolean(used[TERM_GELU] || used[TERM_GELU_GRAD])},
       {"tanh_cdf", json_boolean(used[TERM_GELU_TANH] || used[TERM_GELU_TANH_GRAD])});
  for (TermKind kind = TERM_FIRST_FUNCTION; kind < TERM_COUNT; ++kind)
    json_object_set_new(uses, kTerms[kind].name, json_boolean(used[kind]));
  return uses;
}

static json_t *bind_config_lines(Arena *arena, const Operation *op) {
  json_t *lines = json_array();
  for (const char *at = operation_format_epilogue(arena, op, ""); *at; at += *at == '\n') {
    const size_t length = strcspn(at, "\n");
    json_array_append_new(lines, json_stringn(at, length));
    at += length;
  }
  return lines;
}

// Its expression gives a real, and the joining kernel converts the total.
static json_t *bind_reduced(Binder *binder, json_t *value, const Tensor *output) {
  static const char *const kJoins[REDUCTION_COUNT] = {[REDUCTION_SUM] = "JoinSum",
                                                      [REDUCTION_MAX] = "JoinMax",
                                                      [REDUCTION_MIN] = "JoinMin",
                                                      [REDUCTION_LOGSUMEXP] = "JoinLogSumExp"};
  static const char *const kKept[] = {
      [PER_SCALAR] = "Per::kScalar", [PER_ROW] = "Per::kRow", [PER_COLUMN] = "Per::kColumn"};
  Arena *arena = binder->arena;
  const TypeId real = operation_real(&binder->plan->product);
  const char *total = convert(binder, "total", real, output->type),
             *narrow = narrowing(binder, output->type);
  return BIND(
      bind_result(binder, value, output->value, real),
      {"join", json_string(kJoins[output->reduction])},
      {"kept", json_string(kKept[tensor_per(output)])},
      {"batched", json_boolean(!output->unbatched)},
      {"partials", json_string(arena_format(arena, "problem.partials_%s", output->name))},
      {"stored", json_string(*narrow ? arena_format(arena, "%s(%s)", narrow, total) : total)});
}

// The indices that the expressions read, in the kernel's terms.
static json_t *bind_indices(const Plan *plan) {
  json_t *indices = json_array();
  for (TermKind kind = TERM_ROW; kind <= TERM_COLUMN; ++kind) {
    const bool is_row = (kind == TERM_ROW) != plan->swapped;
    if (operation_count_terms(&plan->product, kind, 0) > 0)
      json_array_append_new(indices, json_pack("{ss ss sb}", "axis", is_row ? "row" : "column",
                                               "letter", is_row ? "i" : "j", "along_lines",
                                               is_row != plan->product.d.row_major));
  }
  return indices;
}

// Adds a named tensor to the lists of `object` that it belongs in.
static void bind_named(Binder *binder, json_t *object, const Tensor *tensor) {
  static const char *const kLists[] = {[PER_SCALAR] = "scalars",
                                       [PER_ROW] = "vectors",
                                       [PER_COLUMN] = "vectors",
                                       [PER_ELEMENT] = "matrices"};
  Arena *arena = binder->arena;
  const char *name = arena_format(arena, "%s_%s", tensor->value ? "out" : "in", tensor->name);
  if (!tensor_is_used(tensor))
    return;
  const Per per = tensor_per(tensor);
  json_t *value =
      BIND(bind_value(binder, name, arena_format(arena, "problem.%s", name), tensor->type),
           {"by_value", json_boolean(tensor->by_value)},
           {"side", json_string(per == PER_ROW ? "Row" : "Column")},
           {"axis", json_string(per == PER_ROW ? "row" : "column")},
           {"per_row", json_boolean(per == PER_ROW)},
           {"along_lines", json_boolean((per == PER_COLUMN) == binder->plan->product.d.row_major)});
  if (tensor_is_reduced(tensor)) {
    json_array_append(json_object_get(object, "reduced"), bind_reduced(binder, value, tensor));
    json_array_insert_new(json_object_get(object, "reduced_backwards"), 0, value);
    return;
  }
  if (per == PER_ELEMENT)
    bind_matrix(binder, value, tensor);
  if (tensor->value)
    bind_result(binder, value, tensor->value, tensor->type);
  else
    json_array_append(json_object_get(object, "values"), value);
  json_array_append_new(json_object_get(object, tensor->value ? "outputs" : kLists[per]), value);
}

static void bind_built_ins(Binder *binder, json_t *object) {
  const Operation *op = &binder->plan->product;
  json_t *values = json_object_get(object, "values");
  for (TermKind kind = TERM_ALPHA; kind <= TERM_BETA; ++kind) {
    if (!operation_has_factor(op, kind))
      continue;
    json_t *factor = bind_value(binder, kTerms[kind].name, "", op->scalar);
    json_array_append(values, factor);
    json_array_append_new(json_object_get(object, "factors"), factor);
  }
  if (op->c.use == LAUNCHER_USE_NEVER)
    return;
  json_t *c = bind_matrix(binder, bind_value(binder, "c", "c_of(problem)", op->d.type), &op->c);
  json_array_append(values, c);
  json_array_append_new(json_object_get(object, "matrices"), c);
}

// The sides along which each thread loads its own elements of a vector. An early epilogue has no
// registers for all of a thread's columns.
static json_t *bind_own_vectors(const Plan *plan) {
  json_t *sides = json_array();
  for (Side side = SIDE_A; side < (plan->epilogue.early ? SIDE_B : SIDE_COUNT); ++side)
    json_array_append_new(sides, json_pack("{ss ss sb}", "name", side == SIDE_A ? "Row" : "Column",
                                           "axis", side == SIDE_A ? "row" : "column", "has_vectors",
                                           plan->ownership[side].vector_elements > 1));
  return sides;
}

static json_t *bind_ldmatrix_loads(const Plan *plan) {
  const Operation *op = &plan->product;
  Tally ldmatrix = {0};
  for (const Tensor *x = op->tensors; x < op->tensors + op->tensor_count; ++x)
    if (fusion_is_matrix(op, x) && x->role == LAUNCHER_ROLE_INPUT)
      tally_add(&ldmatrix, plan->epilogue.ldmatrix && kTypes[x->type].bits == 16);
  return bind_tally(ldmatrix);
}

// What the plan has decided. The linear epilogue has these names too.
static json_t *bind_timing(const EpiloguePlan *epilogue) {
  return BIND(json_object(), {"early", json_boolean(epilogue->early)},
              {"prefetches", json_boolean(epilogue->prefetches)},
              {"buffered", json_boolean(epilogue->buffered)},
              {"fetches", json_boolean(epilogue->fetches)},
              {"subtile_columns", json_integer(epilogue->subtile_columns)});
}

static json_t *join_lists(json_t *first, json_t *second) {
  json_t *both = json_copy(first);
  json_array_extend(both, second);
  return both;
}

json_t *bind_epilogue(Arena *arena, const Plan *plan) {
  static const char *const kLists[] = {"values",   "factors", "scalars", "vectors",
                                       "matrices", "outputs", "reduced", "reduced_backwards"};
  const Operation *op = &plan->product;
  json_t *object =
      BIND(bind_timing(&plan->epilogue), {"doubles", json_boolean(operation_real(op) == TYPE_F64)},
           {"pins_rounding",
            json_boolean(op->batch_invariant && (op->fused || !type_is_integer(op->accumulator)))});
  if (!op->fused)
    return object;
  for (int i = 0; i < COUNT_OF(kLists); ++i)
    json_object_set_new(object, kLists[i], json_array());
  Binder binder = {.arena = arena, .plan = plan, .uses = bind_uses(op), .previous_matrix = ""};
  bind_built_ins(&binder, object);
  for (int i = 0; i < op->named_count; ++i)
    bind_named(&binder, object, operation_named(op, i));
  json_t *outputs = json_object_get(object, "outputs");
  json_t *streams = join_lists(json_object_get(object, "matrices"), outputs);
  json_t *members = join_lists(json_object_get(object, "vectors"), streams);
  json_t *indices = bind_indices(plan);
  return BIND(object, {"d", bind_d(&binder)}, {"uses", binder.uses},
              {"config_lines", bind_config_lines(arena, plan->operation)},
              {"real", json_string(kTypes[operation_real(op)].storage)},
              {"float_abs", json_boolean(expression_code_has_float_abs(op))},
              {"stores_d", json_boolean(operation_stores_d(op))}, {"indices", indices},
              {"keeps_tile", json_boolean(plan_scales_d(plan) || operation_reduces(op) ||
                                          json_array_size(indices) > 0)},
              {"streams", streams}, {"members", members},
              {"has_members", json_boolean(json_array_size(members) > 0)},
              {"has_vectors", json_boolean(fusion_reads_vector(op))},
              {"own_vectors", bind_own_vectors(plan)},
              {"reads_matrices", json_boolean(fusion_reads_matrix(op))},
              {"ldmatrix_loads", bind_ldmatrix_loads(plan)},
              {"has_matrices", json_boolean(json_array_size(streams) > 0)},
              {"has_outputs", json_boolean(json_array_size(outputs) > 0)},
              {"reads_c", json_boolean(op->c.use != LAUNCHER_USE_NEVER)},
              {"c_needs_beta", json_boolean(op->c.use == LAUNCHER_USE_WITH_BETA)});
}

json_t *bind_elementwise(Arena *arena, const Operation *op, TypeId sums, int compute_capability) {
  const Plan plan = {.operation = op, .product = *op};
  return BIND(
      json_object(), {"fused", json_true()}, {"reduces", json_false()},
      {"arguments", bind_elementwise_arguments(arena, op)}, {"gated", json_boolean(op->gated)},
      {"epilogue", bind_epilogue(arena, &plan)}, {"output", json_string(bind_storage(op->d.type))},
      {"sums", bind_value(&(Binder){.arena = arena}, "acc", "", sums)},
      {"accumulator", json_pack("{ss sb}", "storage", kTypes[operation_sum(op)].storage, "integer",
                                type_is_integer(op->accumulator))},
      {"length", json_string(op->d.row_major ? "n" : "m")},
      {"lines", json_string(op->d.row_major ? "m" : "n")},
      {"vector_elements", json_integer(kElementwiseVector)},
      {"from_ampere", json_boolean(compute_capability >= kTypes[TYPE_BF16].mma_sync_capability)},
      {"converts_fp8", json_boolean(capability_converts_fp8(compute_capability))});
}
