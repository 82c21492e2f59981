// A variable's gradient is the sum, over the outputs, of the output's gradient times a slope: the
// derivative of that output's expression by the variable.
#include "config/gradients.h"

#include <math.h>

#include "config/derivative.h"

enum { kMaxResults = 1 + kMaxOutputs }; // D and the named outputs
// What the gradients read beyond the operation's own leaves: each result's gradient and value, and
// what is kept.
enum { kMaxSymbols = 2 * kMaxResults + kMaxOutputs };

static const Term kAcc = {.kind = TERM_ACC, .count = 1}, kAcc2 = {.kind = TERM_ACC2, .count = 1};
static const Term kC = {.kind = TERM_C, .count = 1};
static const Term kAlpha = {.kind = TERM_ALPHA, .count = 1},
                  kBeta = {.kind = TERM_BETA, .count = 1};

typedef struct {
  const Term *leaf;
  GradientTensor tensor; // as the operation has it
  const Term *slopes[kMaxResults];
  const Term *gradient;
} Variable;

// In a term, a symbol is an input with a number beyond those of the named tensors.
typedef struct {
  Term leaf;
  GradientTensor tensor;
  const Term *kept; // the term of the forward pass that it stands for, if it does
} Symbol;

typedef struct {
  Arena *arena;
  const Operation *op;
  Gradients *gradients;
  const Tensor *results[kMaxResults];
  Variable variables[kMaxVariables];
  Symbol symbols[kMaxSymbols];
  int result_count, variable_count, symbol_count;
  const Term *d_gradient; // null if none flows through D
} Deriver;

bool gradients_reach(const Tensor *tensor) {
  const bool is_extreme = tensor_is_reduced(tensor) && (tensor->reduction == REDUCTION_MAX ||
                                                        tensor->reduction == REDUCTION_MIN);
  return tensor_in_memory(tensor) && !type_is_integer(tensor->type) && !type_is_fp8(tensor->type) &&
         !is_extreme;
}

static GradientTensor describe(const char *name, const Tensor *tensor) {
  return (GradientTensor){
      .name = name, .type = tensor->type, .per = tensor_per(tensor), .by_value = tensor->by_value};
}

static Term *input_leaf(Arena *arena, int index) {
  Term *leaf = ARENA_ARRAY(arena, Term, 1);
  *leaf = (Term){.kind = TERM_INPUT, .count = 1, .input = index};
  return leaf;
}

static void add_variable(Deriver *deriver, const Term *leaf, GradientTensor tensor) {
  Variable *variable = &deriver->variables[deriver->variable_count++];
  *variable = (Variable){.leaf = leaf, .tensor = tensor};
  for (int i = 0; i < deriver->result_count; ++i)
    variable->slopes[i] =
        derivative_of(deriver->arena, deriver->results[i]->value, leaf, &kOneTerm);
}

static void find_slopes(Deriver *deriver) {
  const Operation *op = deriver->op;
  for (const Tensor *x = op->tensors; x < op->tensors + op->tensor_count; ++x)
    if (x->value && gradients_reach(x))
      deriver->results[deriver->result_count++] = x;
  const GradientTensor product = {.name = "acc", .type = gradients_type(op), .per = PER_ELEMENT};
  add_variable(deriver, &kAcc, product);
  if (op->gated)
    add_variable(deriver, &kAcc2,
                 (GradientTensor){.name = "acc2", .type = product.type, .per = PER_ELEMENT});
  if (gradients_reach(&op->c))
    add_variable(deriver, &kC, describe("c", &op->c));
  for (int i = 0; i < op->named_count; ++i) {
    const Tensor *input = operation_named(op, i);
    if (!input->value && gradients_reach(input))
      add_variable(deriver, input_leaf(deriver->arena, i), describe(input->name, input));
  }
}

static Symbol *add_symbol(Deriver *deriver, GradientTensor tensor) {
  Symbol *symbol = &deriver->symbols[deriver->symbol_count];
  *symbol = (Symbol){
      .leaf = {.kind = TERM_INPUT, .count = 1, .input = kMaxNamedTensors + deriver->symbol_count},
      .tensor = tensor};
  ++deriver->symbol_count;
  return symbol;
}

static bool reads_products(const Term *term) {
  return expression_count(term, TERM_ACC, 0) + expression_count(term, TERM_ACC2, 0) > 0;
}

static bool is_log_sum_exp(const Tensor *result) {
  return tensor_is_reduced(result) && result->reduction == REDUCTION_LOGSUMEXP;
}

static void keep(Deriver *deriver, const Term *term, TypeId type) {
  Arena *arena = deriver->arena;
  Gradients *gradients = deriver->gradients;
  const int number = gradients->kept_count + 1;
  GradientTensor tensor = {.name = number == 1 ? "kept" : arena_format(arena, "kept%d", number),
                           .type = type,
                           .per = PER_ELEMENT};
  add_symbol(deriver, tensor)->kept = term;
  tensor.value = operation_format_term(arena, deriver->op, term);
  *ARENA_PUSH(arena, gradients->kept, gradients->kept_count) = tensor;
}

// The slopes and values that the gradients need, as far as they read the products. No two are
// alike.
static int list_needs(const Deriver *deriver, const Term *needs[kMaxResults * (kMaxVariables + 1)],
                      bool *has_value) {
  int count = 0;
  for (int i = 0; i < deriver->result_count; ++i) {
    for (int j = 0; j <= deriver->variable_count; ++j) {
      const bool is_value = j == deriver->variable_count;
      const Term *term = is_value ? deriver->results[i]->value : deriver->variables[j].slopes[i];
      bool is_new = reads_products(term) && (!is_value || is_log_sum_exp(deriver->results[i]));
      *has_value |= is_new && is_value;
      for (int earlier = 0; is_new && earlier < count; ++earlier)
        is_new = !expression_equals(needs[earlier], term);
      if (is_new)
        needs[count++] = term;
    }
  }
  return count;
}

// A slope may be rounded as the gradient that it multiplies is. A product may not: relu(acc + bias)
// would then turn on other elements than it did. The forward pass keeps whichever takes less
// memory.
static void choose_kept(Deriver *deriver) {
  const Operation *op = deriver->op;
  const Term *needs[kMaxResults * (kMaxVariables + 1)];
  bool has_value = false, reads[] = {false, false};
  const int count = list_needs(deriver, needs, &has_value);
  int room = kMaxOutputs;
  for (int i = 0; i < op->named_count; ++i)
    room -= operation_named(op, i)->value != NULL;
  for (int i = 0; i < count; ++i) {
    reads[0] |= expression_count(needs[i], TERM_ACC, 0) > 0;
    reads[1] |= expression_count(needs[i], TERM_ACC2, 0) > 0;
  }
  const TypeId wide = operation_real(op);
  TypeId narrow =
      kTypes[op->d.type].bits > kTypes[op->a.type].bits ? op->d.type : gradients_type(op);
  enum { kLargestF16 = 65504 }; // which a slope can pass where neither D nor any gradient does
  for (int i = 0; i < count; ++i)
    narrow = narrow == TYPE_F16 && !(derivative_bound(needs[i]) < kLargestF16) ? wide : narrow;
  const bool keeps_slopes = !has_value && count <= room &&
                            count * type_bytes(narrow) <= (reads[0] + reads[1]) * type_bytes(wide);
  for (int i = 0; keeps_slopes && i < count; ++i)
    keep(deriver, needs[i], narrow);
  for (int i = 0; !keeps_slopes && i < COUNT_OF(reads); ++i)
    if (reads[i])
      keep(deriver, i == 0 ? &kAcc : &kAcc2, wide);
}

// Copies a term of the forward pass, with each part that is kept as its symbol.
static const Term *with_kept(const Deriver *deriver, const Term *term) {
  for (const Symbol *symbol = deriver->symbols; symbol < deriver->symbols + deriver->symbol_count;
       ++symbol)
    if (symbol->kept && expression_equals(symbol->kept, term))
      return &symbol->leaf;
  if (kTerms[term->kind].operands == 0)
    return term;
  Term *copy = ARENA_ARRAY(deriver->arena, Term, 1);
  *copy = *term;
  for (int i = 0; i < kTerms[term->kind].operands; ++i)
    copy->operands[i] = with_kept(deriver, term->operands[i]);
  return copy;
}

// What flows into each element of a result's expression.
static const Term *inflow(Deriver *deriver, const Tensor *result, const Term *gradient) {
  Arena *arena = deriver->arena;
  if (!is_log_sum_exp(result))
    return gradient;
  const Term *total = &add_symbol(deriver, describe(result->name, result))->leaf;
  return term_product(
      arena, gradient,
      term_call(arena, TERM_EXP, term_difference(arena, with_kept(deriver, result->value), total)));
}

// An element that a choice left out gets 0, even if what flows into it is infinite or NaN.
static const Term *through_result(const Deriver *deriver, int result, const Variable *x,
                                  const Term *flow) {
  Arena *arena = deriver->arena;
  const Term *slope = x->slopes[result], *kept = with_kept(deriver, slope);
  if (kept == slope || kTerms[kept->kind].operands > 0)
    return with_kept(deriver, derivative_of(arena, deriver->results[result]->value, x->leaf, flow));
  const Term *product = term_product(arena, flow, kept);
  return expression_count(slope, TERM_WHERE, 0) > 0 ? term_unless_zero(arena, kept, product)
                                                    : product;
}

static void add_up_gradients(Deriver *deriver) {
  Arena *arena = deriver->arena;
  for (int j = 0; j < deriver->variable_count; ++j)
    deriver->variables[j].gradient = &kZeroTerm;
  for (int i = 0; i < deriver->result_count; ++i) {
    const Tensor *result = deriver->results[i];
    const Term *gradient =
        &add_symbol(deriver, describe(arena_format(arena, "grad_%s", result->name), result))->leaf;
    if (result == &deriver->op->d)
      deriver->d_gradient = gradient;
    const Term *flow = inflow(deriver, result, gradient);
    for (Variable *x = deriver->variables; x < deriver->variables + deriver->variable_count; ++x) {
      const Term *slope = x->slopes[i], *part = through_result(deriver, i, x, flow);
      // A result that the loss does not use has a gradient of 0, which must hide an infinite slope.
      const bool is_finite =
          flow == gradient && (derivative_bound(slope) < INFINITY || slope->kind == TERM_ALPHA ||
                               slope->kind == TERM_BETA);
      x->gradient = term_sum(
          arena, x->gradient,
          deriver->result_count == 1 || is_finite ? part : term_unless_zero(arena, gradient, part));
    }
  }
}

// The gradients' operation has a `c`, an `alpha` and a `beta` of its own.
static const char *spell(Arena *arena, const Term *term, const void *context) {
  const Deriver *deriver = context;
  const Operation *op = deriver->op;
  if (kTerms[term->kind].operands > 0)
    return NULL;
  if (term->kind == TERM_C || term->kind == TERM_ALPHA || term->kind == TERM_BETA)
    return arena_format(arena, "forward_%s", kTerms[term->kind].name);
  if (term == deriver->d_gradient)
    return op->d.type == gradients_type(op) ? "(acc + beta * c)" : "(acc + grad_d)";
  return term->kind == TERM_INPUT && term->input >= kMaxNamedTensors
             ? deriver->symbols[term->input - kMaxNamedTensors].tensor.name
             : operation_format_term(arena, op, term);
}

// "" if a gradient is D's own, and a factor's name if it is D's times that. Otherwise null.
static const char *passing_factor(const Deriver *deriver, const Variable *x) {
  const Term *term = x->gradient;
  if (x->tensor.per != PER_ELEMENT || x->tensor.type != deriver->op->d.type || x->leaf == &kAcc2)
    return NULL;
  if (term == deriver->d_gradient)
    return "";
  const bool is_scaled =
      term->kind == TERM_MULTIPLY && term->operands[0] == deriver->d_gradient &&
      (term->operands[1]->kind == TERM_ALPHA || term->operands[1]->kind == TERM_BETA);
  return is_scaled ? kTerms[term->operands[1]->kind].name : NULL;
}

static void add_input_if_read(Deriver *deriver, const Term *leaf, GradientTensor tensor) {
  Gradients *gradients = deriver->gradients;
  bool is_read = false;
  for (const Variable *x = deriver->variables; x < deriver->variables + deriver->variable_count;
       ++x)
    is_read |= (x->leaf == &kAcc || !passing_factor(deriver, x)) &&
               expression_count(x->gradient, leaf->kind, leaf->input) > 0;
  if (is_read)
    *ARENA_PUSH(deriver->arena, gradients->inputs, gradients->input_count) = tensor;
}

static void list_inputs(Deriver *deriver) {
  const Operation *op = deriver->op;
  for (const Symbol *symbol = deriver->symbols; symbol < deriver->symbols + deriver->symbol_count;
       ++symbol)
    if (&symbol->leaf != deriver->d_gradient || op->d.type != gradients_type(op))
      add_input_if_read(deriver, &symbol->leaf, symbol->tensor);
  for (int i = 0; i < op->named_count; ++i)
    add_input_if_read(deriver, input_leaf(deriver->arena, i),
                      describe(operation_named(op, i)->name, operation_named(op, i)));
  add_input_if_read(deriver, &kC, describe("forward_c", &op->c));
  add_input_if_read(
      deriver, &kAlpha,
      (GradientTensor){.name = "forward_alpha", .type = op->scalar, .by_value = true});
  add_input_if_read(deriver, &kBeta,
                    (GradientTensor){.name = "forward_beta", .type = op->scalar, .by_value = true});
}

static void list_outputs(Deriver *deriver) {
  Arena *arena = deriver->arena;
  Gradients *gradients = deriver->gradients;
  const Spelling spelling = {.own = spell, .context = deriver, .function_prefix = ""};
  const Term *stands_for_acc = gradients->recomputes ? &kAcc : deriver->d_gradient;
  bool reads_acc = false;
  for (const Variable *x = deriver->variables; x < deriver->variables + deriver->variable_count;
       ++x) {
    const char *factor = passing_factor(deriver, x),
               *value = expression_format(arena, x->gradient, &spelling);
    if (factor)
      *ARENA_PUSH(arena, gradients->passed, gradients->passed_count) =
          (PassedGradient){x->tensor.name, factor};
    if (factor && x->leaf != &kAcc)
      continue;
    const bool has_acc =
        expression_count(x->gradient, stands_for_acc->kind, stands_for_acc->input) > 0;
    reads_acc |= has_acc;
    if (x->leaf == &kAcc) {
      gradients->of_acc = value;
      gradients->passes_acc = factor;
      continue;
    }
    gradients->outputs_read_acc |= has_acc;
    *ARENA_PUSH(arena, gradients->outputs, gradients->output_count) = (GradientTensor){
        .name = arena_format(arena, "grad_%s", x->tensor.name),
        .type = x->tensor.per == PER_ELEMENT ? x->tensor.type : operation_real(deriver->op),
        .per = x->tensor.per,
        .value = value};
  }
  if (!reads_acc) // every operation must
    gradients->of_acc = arena_format(arena, "where(1, %s, acc)", gradients->of_acc);
}

const Gradients *gradients_derive(Arena *arena, const Operation *operation) {
  Gradients *gradients = ARENA_ARRAY(arena, Gradients, 1);
  Deriver *deriver = ARENA_ARRAY(arena, Deriver, 1);
  *deriver = (Deriver){.arena = arena, .op = operation, .gradients = gradients};
  // Without a D that gradients flow through, the user has chosen to store no matrix of that size.
  gradients->recomputes = !gradients_reach(&operation->d);
  find_slopes(deriver);
  if (!gradients->recomputes)
    choose_kept(deriver);
  add_up_gradients(deriver);
  list_inputs(deriver);
  list_outputs(deriver);
  return gradients;
}
