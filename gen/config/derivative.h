// Differentiates an expression, as a tree that shares the expression's own terms.
#ifndef CONFIG_DERIVATIVE_H
#define CONFIG_DERIVATIVE_H

#include "config/expression.h"

extern const Term kZeroTerm, kOneTerm;

// The derivative by `variable`, which is a term without operands, times `flow`: the gradient that
// reaches `term` from above. Where a function has a corner,
// it takes the slope that PyTorch does. The expression must have no term that
// derivative_find_obstacle finds.
const Term *derivative_of(Arena *arena, const Term *term, const Term *variable, const Term *flow);
// An upper bound on a term's magnitude, whatever its variables are. Infinity or NaN if none is
// known.
double derivative_bound(const Term *term);
// A function in the expression whose derivative the language cannot write, or null.
const Term *derivative_find_obstacle(const Term *term);

// These build terms, and leave out what a 0 or a 1 makes needless.
const Term *term_sum(Arena *arena, const Term *x, const Term *y);
const Term *term_difference(Arena *arena, const Term *x, const Term *y);
const Term *term_product(Arena *arena, const Term *x, const Term *y);
const Term *term_call(Arena *arena, TermKind function, const Term *x);
// `x`, or 0 where the condition is 0.
const Term *term_unless_zero(Arena *arena, const Term *condition, const Term *x);

#endif
