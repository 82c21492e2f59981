#include "bench/baseline_routes.h"

static const Tensor *input_of(const Operation *op, const Term *term) {
  return term->kind == TERM_INPUT ? operation_named(op, term->input) : NULL;
}

// Assigns a term to a part of the built-in epilogue. Fails if that part already has one.
static bool take(const Term **part, const Term *term) {
  if (*part)
    return false;
  *part = term;
  return true;
}

// Matches alpha * scales * acc, with the factors in any order.
static bool match_factor(const Operation *op, const Term *term, BuiltinEpilogue *builtin) {
  const Tensor *input = input_of(op, term);
  if (term->kind == TERM_MULTIPLY)
    return match_factor(op, term->operands[0], builtin) &&
           match_factor(op, term->operands[1], builtin);
  if (term->kind == TERM_ALPHA || (input && input->by_value && input->type == op->accumulator))
    return take(&builtin->alpha, term);
  const bool is_scale = input && input->type == TYPE_F32 && tensor_per(input) != PER_ELEMENT &&
                        type_is_fp8(op->a.type);
  if (!is_scale)
    return term->kind == TERM_ACC;
  // Of two scalars, the first is taken as A's. A vector with a value for each column is B's.
  const bool scales_b = tensor_per(input) == PER_SCALAR ? builtin->scales[0] != NULL
                                                        : tensor_per(input) == PER_COLUMN;
  return take(&builtin->scales[scales_b], term);
}

// Matches the scaled product + addend + bias, with the summands in any order.
static bool match_sum(const Operation *op, const Term *term, BuiltinEpilogue *builtin) {
  const Tensor *input = input_of(op, term);
  const Term *const *operands = term->operands;
  if (term->kind == TERM_ADD)
    return match_sum(op, operands[0], builtin) && match_sum(op, operands[1], builtin);
  if (expression_count(term, TERM_ACC, 0) > 0)
    return match_factor(op, term, builtin);
  if (input && tensor_per(input) == (op->d.row_major ? PER_COLUMN : PER_ROW))
    return take(&builtin->bias, term);
  const bool beta_first = term->kind == TERM_MULTIPLY && operands[0]->kind == TERM_BETA;
  builtin->addend_has_beta =
      beta_first || (term->kind == TERM_MULTIPLY && operands[1]->kind == TERM_BETA);
  term = builtin->addend_has_beta ? operands[beta_first ? 1 : 0] : term;
  input = input_of(op, term);
  return (term->kind == TERM_C ||
          (input && tensor_per(input) == PER_ELEMENT && input->type == op->d.type)) &&
         take(&builtin->addend, term);
}

static bool match(const Operation *op, const Term *term, BuiltinEpilogue *builtin) {
  const bool activates = term->kind == TERM_RELU || term->kind == TERM_GELU_TANH;
  *builtin = (BuiltinEpilogue){.activation = activates ? term : NULL};
  if (expression_count(term, TERM_ACC, 0) != 1 ||
      !match_sum(op, activates ? term->operands[0] : term, builtin))
    return false;
  int vectors = 0;
  for (int i = 0; i < 2; ++i)
    vectors += builtin->scales[i] && tensor_per(input_of(op, builtin->scales[i])) != PER_SCALAR;
  return vectors != 1; // cuBLASLt takes a vector of scales for both A and B, or for neither
}

// Copies `term` with `acc` in place of each `part`. Null if `acc` also occurs outside of them.
static const Term *replace(Arena *arena, const Term *term, const Term *part) {
  static const Term kAcc = {.kind = TERM_ACC, .count = 1};
  if (expression_equals(term, part))
    return &kAcc;
  Term *copy = ARENA_ARRAY(arena, Term, 1);
  *copy = *term;
  for (int i = 0; i < kTerms[term->kind].operands; ++i)
    if (!(copy->operands[i] = replace(arena, term->operands[i], part)))
      return NULL;
  return term->kind == TERM_ACC ? NULL : copy;
}

// The operation that remains once cuBLASLt has computed `part`, or null if it needs the bare
// product too.
static const Operation *remainder_after(Arena *arena, const Operation *op, const Term *part) {
  Operation *rest = ARENA_ARRAY(arena, Operation, 1);
  *rest = *op;
  for (Tensor *x = rest->tensors; x < rest->tensors + rest->tensor_count; ++x)
    if (x->value && !(x->value = replace(arena, x->value, part)))
      return NULL;
  for (int i = 0; i < rest->named_count; ++i)
    if (!operation_named(rest, i)->value && operation_count_terms(rest, TERM_INPUT, i) == 0)
      rest->tensors[TENSOR_FIRST_NAMED + i].use = LAUNCHER_USE_NEVER;
  if (operation_count_terms(rest, TERM_C, 0) == 0)
    rest->c.use = LAUNCHER_USE_NEVER;
  return rest;
}

// Whether computing `part` gives every output. cuBLASLt can store one output besides D: GELU's
// operand.
static bool completes(const Operation *op, const Term *part, BuiltinEpilogue *builtin) {
  const int count = op->named_count;
  const Tensor *last_output =
      count > 0 && operation_named(op, count - 1)->value ? operation_named(op, count - 1) : NULL;
  if (part != op->d.value || !type_choices_have(operation_family(op)->outputs, op->d.type))
    return false;
  const bool is_only_output = last_output && (count == 1 || !operation_named(op, count - 2)->value);
  builtin->stores_aux = is_only_output && part->kind == TERM_GELU_TANH &&
                        last_output->type == op->d.type &&
                        expression_equals(last_output->value, part->operands[0]);
  return !last_output || builtin->stores_aux;
}

// Finds the outermost part of `term` that cuBLASLt can take over.
static bool find_builtin(Arena *arena, const Term *term, Route *route) {
  const Operation *op = route->operation;
  if (term->kind != TERM_ACC && match(op, term, &route->builtin) &&
      (!route->builtin.addend || route->result == op->d.type)) {
    route->rest = NULL;
    if (completes(op, term, &route->builtin) || (route->rest = remainder_after(arena, op, term)))
      return true;
  }
  for (int i = 0; i < kTerms[term->kind].operands; ++i)
    if (find_builtin(arena, term->operands[i], route))
      return true;
  return false;
}

bool routes_exist(const Operation *op) {
  return !operation_is_routed(op) && !operation_reduces(op) && operation_stores_d(op);
}

int routes_find(Arena *arena, const Operation *op, Route routes[kMaxRoutes]) {
  static const Term kAlpha = {.kind = TERM_ALPHA, .count = 1};
  if (!routes_exist(op))
    return 0;
  const TypeChoices usual = operation_family(op)->outputs;
  const TypeId result = type_choices_have(usual, op->d.type) ? op->d.type : usual.of[0];
  routes[0] = routes[1] = (Route){.operation = op, .result = result, .rest = op->fused ? op : NULL};
  if (!op->fused) {
    routes[0].builtin.alpha = &kAlpha;
    return 1;
  }
  const bool has_builtin = !op->gated && !type_is_integer(op->accumulator) &&
                           find_builtin(arena, op->d.value, &routes[1]);
  // Block scales take the place in cuBLASLt that the epilogue's would.
  const bool clashes =
      operation_is_scaled(op) && (routes[1].builtin.scales[0] || routes[1].builtin.scales[1]);
  return has_builtin && !clashes ? 2 : 1;
}

const char *route_describe(Arena *arena, const Route *route) {
  const BuiltinEpilogue *builtin = &route->builtin;
  const char *const parts[] = {builtin->alpha ? "alpha" : NULL,
                               builtin->scales[0] || builtin->scales[1] ? "scales" : NULL,
                               builtin->addend ? "C" : NULL,
                               builtin->bias ? "bias" : NULL,
                               !builtin->activation                     ? NULL
                               : builtin->activation->kind == TERM_RELU ? "ReLU"
                                                                        : "GELU",
                               builtin->stores_aux ? "aux" : NULL};
  const char *text = NULL;
  for (int i = 0; i < COUNT_OF(parts); ++i)
    if (parts[i])
      text = arena_format(arena, "%s%s%s", text ? text : "own ", text ? " + " : "", parts[i]);
  return arena_format(arena, "%s%s", text ? text : "bare GEMM",
                      route->rest ? ", then elementwise" : "");
}
