#include "verify/postfix.h"

// Each term becomes one code, except that a clamp becomes two. A clamp has three operands, so at
// most a third of the terms are clamps, and at most two thirds are numbers.
_Static_assert(kCheckMaxCodes >= kMaxTerms * 4 / 3 && kCheckMaxNumbers > kMaxTerms * 2 / 3 &&
                   kCheckMaxStack > 5 * (kMaxExpressionDepth + 1) &&
                   (int)kCheckMaxInputs == kMaxInputs,
               "the reference has room for any expression");
_Static_assert(sizeof(CheckJob) + sizeof(void *) <= 4096, "a job fits a kernel's arguments");

// `mode` is CHECK_IN_INTEGERS within a comparison of integers, and else 0.
static void append(CheckExpression *e, int *numbers, const Operation *operation, const Term *term,
                   int mode) {
  static const unsigned char kCodes[TERM_COUNT] = {[TERM_NUMBER] = CHECK_NUMBER,
                                                   [TERM_INPUT] = CHECK_LEAF + kCheckFirstInput,
                                                   [TERM_ACC] = CHECK_LEAF + kCheckAcc,
                                                   [TERM_ACC2] = CHECK_LEAF + kCheckAcc2,
                                                   [TERM_C] = CHECK_LEAF + kCheckC,
                                                   [TERM_ALPHA] = CHECK_LEAF + kCheckAlpha,
                                                   [TERM_BETA] = CHECK_LEAF + kCheckBeta,
                                                   [TERM_NEGATE] = CHECK_NEGATE,
                                                   [TERM_ADD] = CHECK_ADD,
                                                   [TERM_SUBTRACT] = CHECK_SUBTRACT,
                                                   [TERM_MULTIPLY] = CHECK_MULTIPLY,
                                                   [TERM_DIVIDE] = CHECK_DIVIDE,
                                                   [TERM_RELU] = CHECK_RELU,
                                                   [TERM_ABS] = CHECK_ABS,
                                                   [TERM_MIN] = CHECK_MIN,
                                                   [TERM_MAX] = CHECK_MAX,
                                                   [TERM_CLAMP] = CHECK_MIN,
                                                   [TERM_LEAKY_RELU] = CHECK_LEAKY_RELU,
                                                   [TERM_EXP] = CHECK_EXP,
                                                   [TERM_SIGMOID] = CHECK_SIGMOID,
                                                   [TERM_TANH] = CHECK_TANH,
                                                   [TERM_SILU] = CHECK_SILU,
                                                   [TERM_GELU] = CHECK_GELU,
                                                   [TERM_GELU_TANH] = CHECK_GELU_TANH,
                                                   [TERM_SILU_GRAD] = CHECK_SILU_GRAD,
                                                   [TERM_GELU_GRAD] = CHECK_GELU_GRAD,
                                                   [TERM_GELU_TANH_GRAD] = CHECK_GELU_TANH_GRAD,
                                                   [TERM_SQRT] = CHECK_SQRT,
                                                   [TERM_RSQRT] = CHECK_RSQRT,
                                                   [TERM_LOG] = CHECK_LOG,
                                                   [TERM_ERF] = CHECK_ERF,
                                                   [TERM_LESS] = CHECK_LESS,
                                                   [TERM_LESS_EQUAL] = CHECK_LESS_EQUAL,
                                                   [TERM_GREATER] = CHECK_GREATER,
                                                   [TERM_GREATER_EQUAL] = CHECK_GREATER_EQUAL,
                                                   [TERM_EQUAL] = CHECK_EQUAL,
                                                   [TERM_NOT_EQUAL] = CHECK_NOT_EQUAL,
                                                   [TERM_WHERE] = CHECK_WHERE,
                                                   [TERM_ROW] = CHECK_LEAF + kCheckRow,
                                                   [TERM_COLUMN] = CHECK_LEAF + kCheckColumn};
  mode = operation_compares_integers(operation, term) ? CHECK_IN_INTEGERS : mode;
  for (int i = 0; i < kTerms[term->kind].operands; ++i) {
    append(e, numbers, operation, term->operands[i], mode);
    if (term->kind == TERM_CLAMP && i == 1)
      e->codes[e->count++] = (unsigned char)(CHECK_MAX + mode);
  }
  if (term->kind == TERM_NUMBER)
    e->numbers[(*numbers)++] = term->number;
  e->codes[e->count++] =
      (unsigned char)(kCodes[term->kind] + mode + (term->kind == TERM_INPUT ? term->input : 0));
}

CheckExpression postfix_of(const Operation *operation, const Term *term) {
  const TypeId arithmetic = operation_arithmetic(operation, term);
  CheckExpression e = {.integer = arithmetic == TYPE_S32, .single = arithmetic == TYPE_F32};
  int numbers = 0;
  append(&e, &numbers, operation, term, /*mode=*/0);
  return e;
}
