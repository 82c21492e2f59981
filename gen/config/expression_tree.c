// Questions about a parsed expression, and writing it out.
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "config/expression.h"

typedef enum {
  PRECEDENCE_COMPARISON,
  PRECEDENCE_SUM,
  PRECEDENCE_PRODUCT,
  PRECEDENCE_SIGN,
  PRECEDENCE_ATOM
} Precedence;

static Precedence precedence(const Term *term) {
  if (term_is_comparison(term))
    return PRECEDENCE_COMPARISON;
  if (term->kind == TERM_ADD || term->kind == TERM_SUBTRACT)
    return PRECEDENCE_SUM;
  if (term->kind == TERM_MULTIPLY || term->kind == TERM_DIVIDE)
    return PRECEDENCE_PRODUCT;
  return term->kind == TERM_NEGATE ? PRECEDENCE_SIGN : PRECEDENCE_ATOM;
}

// Operators group from the left and float arithmetic is not associative, so the right operand,
// whose index is 1, needs them even at equal precedence. Comparisons do not group at all.
static bool needs_parentheses(const Term *term, int operand) {
  return term->kind < TERM_FIRST_FUNCTION &&
         precedence(term->operands[operand]) <
             precedence(term) + (operand == 1 || term_is_comparison(term));
}

static const char *format_operand(Arena *arena, const Term *term, int operand,
                                  const Spelling *spelling) {
  const char *text = expression_format(arena, term->operands[operand], spelling);
  return needs_parentheses(term, operand) ? arena_format(arena, "(%s)", text) : text;
}

const char *expression_format(Arena *arena, const Term *term, const Spelling *spelling) {
  const TermInfo *info = &kTerms[term->kind];
  const char *own = spelling->own(arena, term, spelling->context);
  if (own)
    return own;
  if (term->kind == TERM_NEGATE) { // C reads two signs in a row as a decrement
    const char *operand = format_operand(arena, term, 0, spelling);
    return arena_format(arena, *operand == '-' ? "- %s" : "-%s", operand);
  }
  if (term->kind < TERM_FIRST_FUNCTION)
    return arena_format(arena, "%s %s %s", format_operand(arena, term, 0, spelling), info->name,
                        format_operand(arena, term, 1, spelling));
  const char *text = arena_format(arena, "%s%s(", spelling->function_prefix, info->name);
  for (int i = 0; i < info->operands; ++i)
    text = arena_format(arena, "%s%s%s", text, format_operand(arena, term, i, spelling),
                        i + 1 < info->operands ? ", " : ")");
  return text;
}

const char *expression_format_real(Arena *arena, double number, bool single) {
  enum { kUsualDigits = 6, kMostDigits = 17 };
  number = single ? (float)number : number;
  char text[32];
  for (int digits = kUsualDigits; digits <= kMostDigits; ++digits) {
    snprintf(text, sizeof text, "%.*g", digits, number);
    if ((single ? strtof(text, NULL) : strtod(text, NULL)) == number)
      break;
  }
  return arena_format(arena, "%s%s", text, strpbrk(text, ".e") ? "" : ".0");
}

int expression_count(const Term *term, TermKind kind, int input) {
  int count = term->kind == kind && (kind != TERM_INPUT || term->input == input);
  for (int i = 0; i < kTerms[term->kind].operands; ++i)
    count += expression_count(term->operands[i], kind, input);
  return count;
}

int expression_levels(const Term *term) {
  const bool nests = term->kind == TERM_NEGATE || term->kind >= TERM_FIRST_FUNCTION;
  int levels = 0;
  for (int i = 0; i < kTerms[term->kind].operands; ++i)
    levels =
        max_int(levels, nests + needs_parentheses(term, i) + expression_levels(term->operands[i]));
  return levels;
}

bool expression_equals(const Term *x, const Term *y) {
  bool equal = x->kind == y->kind && x->number == y->number && x->input == y->input;
  for (int i = 0; equal && i < kTerms[x->kind].operands; ++i)
    equal = expression_equals(x->operands[i], y->operands[i]);
  return equal;
}
