#include "bench/baseline_routes.h"

static const Tensor *input_of(const Operation *op, const Term *term) {
  return term->kind == TERM_INPUT ? operation_named(op, term->input) : NULL;
}

// Fills a part, unless it is taken.
static bool take(const Term **part, const Term *term) { return !*part && (*part = term); }

static bool match_factor(const Operation *op, const Term *term, BuiltinEpilogue *own) {
  const Tensor *input = input_of(op, term);
  if (term->kind == TERM_MULTIPLY)
    return match_factor(op, term->operands[0], own) && match_factor(op, term->operands[1], own);
  if (term->kind == TERM_ALPHA || (input && input->by_value && input->type == op->accumulator))
    return take(&own->alpha, term);
  if (!input || input->type != TYPE_F32 || tensor_per(input) == PER_ELEMENT ||
      !type_is_fp8(op->a.type))
    return term->kind == TERM_ACC;
  return take(&own->scales[tensor_per(input) == PER_SCALAR ? own->scales[0] != NULL
                                                           : tensor_per(input) == PER_COLUMN],
              term);
}

static bool match_sum(const Operation *op, const Term *term, BuiltinEpilogue *own) {
  const Tensor *input = input_of(op, term);
  const Term *const *operands = term->operands;
  if (term->kind == TERM_ADD)
    return match_sum(op, operands[0], own) && match_sum(op, operands[1], own);
  if (expression_count(term, TERM_ACC, 0) > 0)
    return match_factor(op, term, own);
  if (input && tensor_per(input) == (op->d.row_major ? PER_COLUMN : PER_ROW))
    return take(&own->bias, term);
  const bool beta_first = term->kind == TERM_MULTIPLY && operands[0]->kind == TERM_BETA;
  own->addend_has_beta =
      beta_first || (term->kind == TERM_MULTIPLY && operands[1]->kind == TERM_BETA);
  term = own->addend_has_beta ? operands[beta_first] : term;
  input = input_of(op, term);
  return (term->kind == TERM_C ||
          (input && tensor_per(input) == PER_ELEMENT && input->type == op->d.type)) &&
         take(&own->addend, term);
}

static bool match(const Operation *op, const Term *term, BuiltinEpilogue *own) {
  const bool activates = term->kind == TERM_RELU || term->kind == TERM_GELU_TANH;
  *own = (BuiltinEpilogue){.activation = activates ? term : NULL};
  if (expression_count(term, TERM_ACC, 0) != 1 ||
      !match_sum(op, activates ? term->operands[0] : term, own))
    return false;
  int vectors = 0;
  for (int i = 0; i < 2; ++i)
    vectors += own->scales[i] && tensor_per(input_of(op, own->scales[i])) != PER_SCALAR;
  return vectors != 1;
}

// Null if `acc` also occurs outside of `part`.
static const Term *replace(Arena *arena, const Term *term, const Term *part) {
  static const Term kAcc = {TERM_ACC, .count = 1};
  if (expression_equals(term, part))
    return &kAcc;
  Term *copy = ARENA_ARRAY(arena, Term, 1);
  *copy = *term;
  for (int i = 0; i < kTerms[term->kind].operands; ++i)
    if (!(copy->operands[i] = replace(arena, term->operands[i], part)))
      return NULL;
  return term->kind == TERM_ACC ? NULL : copy;
}

static const Operation *leave(Arena *arena, const Operation *op, const Term *part) {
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

// Whether cuBLASLt's epilogue gives every output.
static bool completes(const Operation *op, const Term *part, BuiltinEpilogue *own) {
  const int count = op->named_count;
  const Tensor *last =
      count > 0 && operation_named(op, count - 1)->value ? operation_named(op, count - 1) : NULL;
  if (part != op->d.value || !type_choices_have(kTypes[op->a.type].outputs, op->d.type))
    return false;
  own->keeps_operand = last && (count == 1 || !last[-1].value) && part->kind == TERM_GELU_TANH &&
                       last->type == op->d.type &&
                       expression_equals(last->value, part->operands[0]);
  return !last || own->keeps_operand;
}

// Finds the outermost part of `term` that cuBLASLt can take over.
static bool find_own(Arena *arena, const Term *term, Route *route) {
  const Operation *op = route->operation;
  if (term->kind != TERM_ACC && match(op, term, &route->own) &&
      (!route->own.addend || route->result == op->d.type)) {
    route->rest = NULL;
    if (completes(op, term, &route->own) || (route->rest = leave(arena, op, term)))
      return true;
  }
  for (int i = 0; i < kTerms[term->kind].operands; ++i)
    if (find_own(arena, term->operands[i], route))
      return true;
  return false;
}

int routes_find(Arena *arena, const Operation *op, Route routes[kMaxRoutes]) {
  static const Term kAlpha = {TERM_ALPHA, .count = 1};
  const TypeChoices usual = kTypes[op->a.type].outputs;
  const TypeId result = type_choices_have(usual, op->d.type) ? op->d.type : usual.of[0];
  routes[0] = routes[1] = (Route){op, .result = result, .rest = op->fused ? op : NULL};
  if (!op->fused) {
    routes[0].own.alpha = &kAlpha;
    return 1;
  }
  return 1 + (!op->gated && !type_is_integer(op->accumulator) &&
              find_own(arena, op->d.value, &routes[1]));
}

const char *route_describe(Arena *arena, const Route *route) {
  const BuiltinEpilogue *own = &route->own;
  const char *const parts[] = {own->alpha ? "alpha" : NULL,
                               own->scales[0] || own->scales[1] ? "scales" : NULL,
                               own->addend ? "C" : NULL,
                               own->bias ? "bias" : NULL,
                               !own->activation                     ? NULL
                               : own->activation->kind == TERM_RELU ? "ReLU"
                                                                    : "GELU",
                               own->keeps_operand ? "aux" : NULL};
  const char *text = NULL;
  for (int i = 0; i < COUNT_OF(parts); ++i)
    if (parts[i])
      text = arena_format(arena, "%s%s%s", text ? text : "own ", text ? " + " : "", parts[i]);
  return arena_format(arena, "%s%s", text ? text : "bare GEMM",
                      route->rest ? ", then elementwise" : "");
}
