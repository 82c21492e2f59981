#include "config/derivative.h"

#include <math.h>

const Term kZeroTerm = {.kind = TERM_NUMBER, .count = 1, .number = 0, .whole = true};
const Term kOneTerm = {.kind = TERM_NUMBER, .count = 1, .number = 1, .whole = true};
static const Term kHalf = {.kind = TERM_NUMBER, .count = 1, .number = 0.5};
static const Term kErfSlope = {.kind = TERM_NUMBER, .count = 1, .number = M_2_SQRTPI}; // at 0

static bool term_is_number(const Term *term, double number) {
  return term->kind == TERM_NUMBER && term->number == number;
}

static const Term *make(Arena *arena, TermKind kind, const Term *x, const Term *y, const Term *z) {
  Term *term = ARENA_ARRAY(arena, Term, 1);
  *term = (Term){.kind = kind, .operands = {x, y, z}, .count = 1};
  for (int i = 0; i < kMaxTermOperands; ++i)
    term->count += term->operands[i] ? term->operands[i]->count : 0;
  return term;
}

static const Term *binary(Arena *arena, TermKind kind, const Term *x, const Term *y) {
  return make(arena, kind, x, y, NULL);
}

const Term *term_call(Arena *arena, TermKind function, const Term *x) {
  return make(arena, function, x, NULL, NULL);
}

static const Term *negative(Arena *arena, const Term *x) {
  return term_is_number(x, 0)     ? x
         : x->kind == TERM_NEGATE ? x->operands[0]
                                  : term_call(arena, TERM_NEGATE, x);
}

const Term *term_sum(Arena *arena, const Term *x, const Term *y) {
  return term_is_number(x, 0) ? y : term_is_number(y, 0) ? x : binary(arena, TERM_ADD, x, y);
}

const Term *term_difference(Arena *arena, const Term *x, const Term *y) {
  return term_is_number(y, 0)   ? x
         : term_is_number(x, 0) ? negative(arena, y)
                                : binary(arena, TERM_SUBTRACT, x, y);
}

const Term *term_product(Arena *arena, const Term *x, const Term *y) {
  if (term_is_number(x, 0) || term_is_number(y, 1))
    return x;
  return term_is_number(y, 0) || term_is_number(x, 1) ? y : binary(arena, TERM_MULTIPLY, x, y);
}

static const Term *quotient(Arena *arena, const Term *x, const Term *y) {
  return term_is_number(x, 0) ? x : binary(arena, TERM_DIVIDE, x, y);
}

// Choosing, unlike multiplying by 0, keeps out the infinities and NaNs of the other branch.
static const Term *choice(Arena *arena, const Term *condition, const Term *x, const Term *y) {
  return expression_equals(x, y) ? x : make(arena, TERM_WHERE, condition, x, y);
}

static const Term *if_greater(Arena *arena, const Term *left, const Term *right, const Term *x,
                              const Term *y) {
  return choice(arena, binary(arena, TERM_GREATER, left, right), x, y);
}

// Of a function of one operand.
static const Term *slope(Arena *arena, const Term *call) {
  const Term *x = call->operands[0];
  switch (call->kind) {
  case TERM_ABS:
    return term_difference(arena, binary(arena, TERM_GREATER, x, &kZeroTerm),
                           binary(arena, TERM_LESS, x, &kZeroTerm));
  case TERM_SIGMOID:
    return term_product(arena, call, term_difference(arena, &kOneTerm, call));
  case TERM_TANH:
    return term_difference(arena, &kOneTerm, term_product(arena, call, call));
  case TERM_SILU:
    return term_call(arena, TERM_SILU_GRAD, x);
  case TERM_GELU:
    return term_call(arena, TERM_GELU_GRAD, x);
  case TERM_GELU_TANH:
    return term_call(arena, TERM_GELU_TANH_GRAD, x);
  case TERM_SQRT:
    return term_product(arena, &kHalf, term_call(arena, TERM_RSQRT, x));
  case TERM_RSQRT:
    return quotient(arena, term_product(arena, negative(arena, &kHalf), call), x);
  case TERM_LOG:
    return quotient(arena, &kOneTerm, x);
  case TERM_ERF:
    return term_product(arena, &kErfSlope,
                        term_call(arena, TERM_EXP, term_product(arena, negative(arena, x), x)));
  default: // exp
    return call;
  }
}

// The operand that loses gets nothing, and at a tie each gets half.
static const Term *through_extreme(Arena *arena, const Term *term, const Term *variable,
                                   const Term *flow) {
  const Term *is_tie = binary(arena, TERM_EQUAL, term->operands[0], term->operands[1]);
  const Term *share = term_product(arena, flow, choice(arena, is_tie, &kHalf, &kOneTerm));
  const Term *sum = &kZeroTerm;
  for (int i = 0; i < 2; ++i) {
    const Term *loses = binary(arena, term->kind == TERM_MAX ? TERM_LESS : TERM_GREATER,
                               term->operands[i], term->operands[!i]);
    sum = term_sum(
        arena, sum,
        choice(arena, loses, &kZeroTerm, derivative_of(arena, term->operands[i], variable, share)));
  }
  return sum;
}

// What flows on into one operand, where that is the one that counts.
static const Term *flow_into(Arena *arena, const Term *term, int operand, const Term *flow) {
  const Term *other = term->operands[!operand];
  switch (term->kind) {
  case TERM_ADD:
  case TERM_RELU:
  case TERM_CLAMP:
  case TERM_WHERE:
    return flow;
  case TERM_NEGATE:
    return negative(arena, flow);
  case TERM_SUBTRACT:
    return operand == 0 ? flow : negative(arena, flow);
  case TERM_MULTIPLY:
    return term_product(arena, flow, other);
  case TERM_DIVIDE:
    return quotient(arena, operand == 0 ? flow : term_product(arena, negative(arena, flow), term),
                    term->operands[1]);
  case TERM_LEAKY_RELU:
    return term_product(arena, flow,
                        if_greater(arena, term->operands[0], &kZeroTerm,
                                   operand == 0 ? &kOneTerm : &kZeroTerm, other));
  default:
    return term_product(arena, flow, slope(arena, term));
  }
}

// The factors go down to the variable, so that each choice encloses all of them.
const Term *derivative_of(Arena *arena, const Term *term, const Term *variable, const Term *flow) {
  if (term_is_comparison(term) || expression_count(term, variable->kind, variable->input) == 0)
    return &kZeroTerm;
  if (kTerms[term->kind].operands == 0)
    return flow;
  if (term->kind == TERM_MIN || term->kind == TERM_MAX)
    return through_extreme(arena, term, variable, flow);
  const Term *x = term->operands[0], *y = term->operands[1], *z = term->operands[2];
  const Term *d[kMaxTermOperands] = {&kZeroTerm, &kZeroTerm, &kZeroTerm};
  for (int i = 0; i < kTerms[term->kind].operands; ++i)
    d[i] = derivative_of(arena, term->operands[i], variable, flow_into(arena, term, i, flow));
  switch (term->kind) {
  case TERM_RELU:
    return choice(arena, binary(arena, TERM_LESS_EQUAL, x, &kZeroTerm), &kZeroTerm, d[0]);
  case TERM_CLAMP:
    return if_greater(arena, binary(arena, TERM_MAX, x, y), z, d[2],
                      if_greater(arena, y, x, d[1], d[0]));
  case TERM_WHERE:
    return choice(arena, x, d[1], d[2]);
  default:
    return term_sum(arena, d[0], d[1]);
  }
}

const Term *term_unless_zero(Arena *arena, const Term *condition, const Term *x) {
  return choice(arena, condition, x, &kZeroTerm);
}

double derivative_bound(const Term *term) {
  const Term *const *operands = term->operands;
  switch (term->kind) {
  case TERM_NUMBER:
    return term->number;
  case TERM_NEGATE:
    return derivative_bound(operands[0]);
  case TERM_ADD:
  case TERM_SUBTRACT:
    return derivative_bound(operands[0]) + derivative_bound(operands[1]);
  case TERM_MULTIPLY:
    return derivative_bound(operands[0]) * derivative_bound(operands[1]);
  case TERM_WHERE:
    return derivative_bound(operands[1]) + derivative_bound(operands[2]);
  case TERM_SIGMOID:
  case TERM_TANH:
  case TERM_SILU_GRAD:
  case TERM_GELU_GRAD:
  case TERM_GELU_TANH_GRAD:
    return 2;
  default:
    return term_is_comparison(term) ? 1 : INFINITY;
  }
}

const Term *derivative_find_obstacle(const Term *term) {
  const Term *found =
      term->kind >= TERM_SILU_GRAD && term->kind <= TERM_GELU_TANH_GRAD ? term : NULL;
  for (int i = 0; !found && i < kTerms[term->kind].operands; ++i)
    found = derivative_find_obstacle(term->operands[i]);
  return found;
}
