// The language of epilogues: parsed into a tree, and written out again from that.
#ifndef CONFIG_EXPRESSION_H
#define CONFIG_EXPRESSION_H

#include "config/yaml_tree.h"

enum { kMaxTerms = 256, kMaxExpressionDepth = 32, kMaxTermOperands = 3 };

typedef enum {
  TERM_NUMBER,
  TERM_INPUT,
  TERM_ACC,
  TERM_ACC2,
  TERM_C,
  TERM_ALPHA,
  TERM_BETA,
  TERM_NEGATE,
  TERM_ADD,
  TERM_SUBTRACT,
  TERM_MULTIPLY,
  TERM_DIVIDE,
  TERM_LESS_EQUAL, // a sign comes before any that is the start of it
  TERM_GREATER_EQUAL,
  TERM_LESS,
  TERM_GREATER,
  TERM_EQUAL,
  TERM_NOT_EQUAL,
  TERM_RELU,
  TERM_ABS,
  TERM_MIN,
  TERM_MAX,
  TERM_CLAMP,
  TERM_LEAKY_RELU,
  TERM_EXP,
  TERM_SIGMOID,
  TERM_TANH,
  TERM_SILU,
  TERM_GELU,
  TERM_GELU_TANH,
  TERM_SILU_GRAD,
  TERM_GELU_GRAD,
  TERM_GELU_TANH_GRAD,
  TERM_SQRT,
  TERM_RSQRT,
  TERM_LOG,
  TERM_ERF,
  TERM_WHERE,
  TERM_ROW,
  TERM_COLUMN,
  TERM_COUNT,
  TERM_FIRST_COMPARISON = TERM_LESS_EQUAL,
  TERM_FIRST_FUNCTION = TERM_RELU
} TermKind;

typedef struct {
  const char *name; // or an operator's sign
  int operands;
  bool integer; // integer operands give an integer result
  // For the cost model: how many instructions it takes in f32, and how many of those run on the
  // special-function unit.
  int instructions, special;
} TermInfo;

extern const TermInfo kTerms[TERM_COUNT];

typedef struct Term Term;
struct Term {
  TermKind kind;
  const Term *operands[kMaxTermOperands];
  int count;     // of the terms in this tree
  double number; // never negative
  bool whole;    // the number was written as an integer
  int input;     // its index among the operation's named tensors
};

static inline bool term_is_comparison(const Term *term) {
  return term->kind >= TERM_FIRST_COMPARISON && term->kind < TERM_FIRST_FUNCTION;
}

// The names that a config has declared, and what each stands for. A reduced output's has no term.
typedef struct {
  const char *const *names;
  const Term *const *terms;
  int count;
  double largest_number;
} Scope;

// Null after an error, which is reported at its column.
const Term *expression_parse(Diagnostics *diagnostics, const Node *node, const Scope *scope);

// How to write an expression in one language. `own` must write the terms without operands, and may
// write others. It returns null for one that is written as in a config.
typedef struct {
  const char *(*own)(Arena *arena, const Term *term, const void *context);
  const void *context;
  const char *function_prefix;
} Spelling;

// With the parentheses that C, and this language, need to give the same tree.
const char *expression_format(Arena *arena, const Term *term, const Spelling *spelling);
// The shortest text that reads back as the same f32, or f64. It has a point or an exponent.
const char *expression_format_real(Arena *arena, double number, bool single);

// How often a kind of term occurs. For TERM_INPUT, only those with this index count.
int expression_count(const Term *term, TermKind kind, int input);
// How deeply parentheses, calls and signs nest in it, once it is written out.
int expression_levels(const Term *term);
bool expression_equals(const Term *x, const Term *y);

#endif
