// A recursive-descent parser for
//
//   whole   = sum [("<" | "<=" | ">" | ">=" | "==" | "!=") sum]
//   sum     = product {("+" | "-") product}
//   product = factor {("*" | "/") factor}
//   factor  = ("-" | "+") factor | number | name | name "(" [whole {"," whole}] ")" | "(" whole ")"
//
// It stops at the first error, since later ones would mostly follow from that.
#include "config/expression.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "config/names.h"
#include "config/values.h"

const TermInfo kTerms[TERM_COUNT] = {
    [TERM_NUMBER] = {.name = "", .integer = true},
    [TERM_INPUT] = {.name = "", .integer = true, .instructions = 1},
    [TERM_ACC] = {.name = "acc", .integer = true},
    [TERM_ACC2] = {.name = "acc2", .integer = true},
    [TERM_C] = {.name = "c", .integer = true, .instructions = 1},
    [TERM_ALPHA] = {.name = "alpha", .integer = true},
    [TERM_BETA] = {.name = "beta", .integer = true},
    [TERM_NEGATE] = {.name = "-", .operands = 1, .integer = true},
    [TERM_ADD] = {.name = "+", .operands = 2, .integer = true, .instructions = 1},
    [TERM_SUBTRACT] = {.name = "-", .operands = 2, .integer = true, .instructions = 1},
    [TERM_MULTIPLY] = {.name = "*", .operands = 2, .integer = true, .instructions = 1},
    [TERM_DIVIDE] = {.name = "/", .operands = 2, .instructions = 10, .special = 1},
    [TERM_LESS_EQUAL] = {.name = "<=", .operands = 2, .integer = true, .instructions = 1},
    [TERM_GREATER_EQUAL] = {.name = ">=", .operands = 2, .integer = true, .instructions = 1},
    [TERM_LESS] = {.name = "<", .operands = 2, .integer = true, .instructions = 1},
    [TERM_GREATER] = {.name = ">", .operands = 2, .integer = true, .instructions = 1},
    [TERM_EQUAL] = {.name = "==", .operands = 2, .integer = true, .instructions = 1},
    [TERM_NOT_EQUAL] = {.name = "!=", .operands = 2, .integer = true, .instructions = 1},
    [TERM_RELU] = {.name = "relu", .operands = 1, .integer = true, .instructions = 2},
    [TERM_ABS] = {.name = "abs", .operands = 1, .integer = true, .instructions = 1},
    [TERM_MIN] = {.name = "min", .operands = 2, .integer = true, .instructions = 3},
    [TERM_MAX] = {.name = "max", .operands = 2, .integer = true, .instructions = 3},
    [TERM_CLAMP] = {.name = "clamp", .operands = 3, .integer = true, .instructions = 4},
    [TERM_LEAKY_RELU] = {.name = "leaky_relu", .operands = 2, .integer = true, .instructions = 2},
    [TERM_EXP] = {.name = "exp", .operands = 1, .instructions = 2, .special = 1},
    [TERM_SIGMOID] = {.name = "sigmoid", .operands = 1, .instructions = 4, .special = 2},
    [TERM_TANH] = {.name = "tanh", .operands = 1, .instructions = 12, .special = 2},
    [TERM_SILU] = {.name = "silu", .operands = 1, .instructions = 5, .special = 2},
    [TERM_GELU] = {.name = "gelu", .operands = 1, .instructions = 13, .special = 1},
    [TERM_GELU_TANH] = {.name = "gelu_tanh", .operands = 1, .instructions = 7, .special = 2},
    [TERM_SILU_GRAD] = {.name = "silu_grad", .operands = 1, .instructions = 7, .special = 2},
    [TERM_GELU_GRAD] = {.name = "gelu_grad", .operands = 1, .instructions = 17, .special = 2},
    [TERM_GELU_TANH_GRAD] = {.name = "gelu_tanh_grad",
                             .operands = 1,
                             .instructions = 11,
                             .special = 2},
    [TERM_SQRT] = {.name = "sqrt", .operands = 1, .instructions = 4, .special = 1},
    [TERM_RSQRT] = {.name = "rsqrt", .operands = 1, .instructions = 4, .special = 1},
    [TERM_LOG] = {.name = "log", .operands = 1, .instructions = 5, .special = 1},
    [TERM_ERF] = {.name = "erf", .operands = 1, .instructions = 19, .special = 1},
    [TERM_WHERE] = {.name = "where", .operands = 3, .integer = true, .instructions = 1},
    [TERM_ROW] = {.name = "row", .integer = true},
    [TERM_COLUMN] = {.name = "column", .integer = true}};

static const char kNameCharacters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

typedef struct {
  Diagnostics *diagnostics;
  const Node *node;
  const Scope *scope;
  const char *at; // the next token
  int depth;
} Parser;

// Reports an error at `at`, and returns null.
PRINTF_LIKE(3, 4)
static const Term *refuse(const Parser *parser, const char *at, const char *format, ...) {
  Diagnostics *diagnostics = parser->diagnostics;
  if (diagnostics_full(diagnostics)) {
    ++diagnostics->error_count;
    return NULL;
  }
  va_list values;
  va_start(values, format);
  diagnose_error(diagnostics, node_locate(parser->node, (size_t)(at - parser->node->text)), "%s",
                 arena_vformat(diagnostics->arena, format, values));
  va_end(values);
  return NULL;
}

static void skip(Parser *parser, size_t length) {
  parser->at += length;
  parser->at += strspn(parser->at, " \t\r\n");
}

static bool accept(Parser *parser, char sign) {
  const bool found = *parser->at == sign;
  skip(parser, found);
  return found;
}

static const Term *refuse_token(const Parser *parser, const char *expected) {
  Arena *arena = parser->diagnostics->arena;
  const char *at = parser->at;
  if (!*at)
    return refuse(parser, at, "the expression ends where it needs %s%s", expected,
                  parser->node->in_flow ? "; within braces, quote an expression that has commas"
                                        : "");
  size_t length = strspn(at, kNameCharacters);
  if (length == 0)
    for (length = 1; utf8_is_continuation(at[length]);)
      ++length;
  return refuse(parser, at, "expected %s, not `%s`%s", expected,
                text_printable(arena, arena_copy(arena, at, length)),
                !isascii(*at) ? "; an expression is written in ASCII"
                : *at == '='  ? "; a test for equality is `==`"
                : *at == '?'  ? "; a choice is written where(condition, x, y)"
                              : "");
}

static const Term *refuse_depth(const Parser *parser, const char *at) {
  return refuse(parser, at, "the expression passes the limit of %d levels", kMaxExpressionDepth);
}

// Copies a term into the arena. Null if an operand is, because it had an error.
static const Term *make(const Parser *parser, const char *at, Term term) {
  term.count = 1;
  for (int i = 0; i < kTerms[term.kind].operands; ++i) {
    if (!term.operands[i])
      return NULL;
    term.count += term.operands[i]->count;
  }
  if (term.count > kMaxTerms)
    return refuse(parser, at, "the expression passes the limit of %d terms", kMaxTerms);
  Term *copy = ARENA_ARRAY(parser->diagnostics->arena, Term, 1);
  *copy = term;
  return copy;
}

// C's suffix `f` is allowed. Like a decimal point, it makes the number a float.
static const Term *parse_number(Parser *parser) {
  const char *start = parser->at;
  char *end = NULL;
  const double number = strtod(start, &end);
  const size_t length = (size_t)(end - start) + (tolower((unsigned char)*end) == 'f');
  if (end == start || start + strspn(start, "0123456789.eE+-") < end ||
      strspn(start + length, kNameCharacters) > 0 || start[length] == '.')
    return refuse(parser, start, "this is no decimal number; a product needs its `*`");
  if (number > parser->scope->largest_number)
    return refuse(parser, start, "this number is beyond the arithmetic's largest, %g",
                  parser->scope->largest_number);
  const bool whole = strspn(start, "0123456789") == length;
  if (whole && number >= 0x1p53)
    return refuse(parser, start, "an integer must be below 2^53; write a float with a point");
  skip(parser, length);
  return make(parser, start, (Term){.kind = TERM_NUMBER, .number = number, .whole = whole});
}

// Looks a name up, in any case, among the kinds from `first` to before `end`. TERM_COUNT if it is
// none of them.
static TermKind find_built_in(const char *name, TermKind first, TermKind end) {
  while (first < end && strcasecmp(name, kTerms[first].name) != 0)
    ++first;
  return first < end ? first : TERM_COUNT;
}

static const Term *refuse_name(const Parser *parser, const char *at, const char *name, bool call) {
  Arena *arena = parser->diagnostics->arena;
  const Scope *scope = parser->scope;
  const char **words = ARENA_ARRAY(arena, const char *, TERM_COUNT + scope->count);
  int count = 0;
  for (int i = 0; !call && i < scope->count; ++i)
    words[count++] = scope->names[i];
  for (int kind = call ? TERM_FIRST_FUNCTION : TERM_ACC; kind < (call ? TERM_COUNT : TERM_NEGATE);
       ++kind)
    words[count++] = kTerms[kind].name;
  const int nearest = text_nearest(name, words, count);
  const char *shown = text_printable(arena, name), *noun = call ? "function" : "name";
  const TermKind function = find_built_in(name, TERM_FIRST_FUNCTION, TERM_COUNT);
  if (!call && function != TERM_COUNT)
    return refuse(parser, at, "`%s` is a function, as in %s(%s)", shown, shown,
                  kTerms[function].operands > 0 ? "acc" : "");
  if (nearest >= 0)
    return refuse(parser, at, "unknown %s `%s`; did you mean `%s`?", noun, shown, words[nearest]);
  return refuse(parser, at, "unknown %s `%s`; %s %s", noun, shown,
                call ? "expected" : "declare it under `inputs`, or use",
                text_alternatives(arena, words, count));
}

static const Term *parse_whole(Parser *parser);

// Parses a function's arguments. The opening parenthesis has been read.
static const Term *parse_call(Parser *parser, const char *at, TermKind kind) {
  static const Term kUsualSlope = {.kind = TERM_NUMBER, .count = 1, .number = 0.01};
  const int wanted = kTerms[kind].operands;
  Term call = {.kind = kind, .operands = {NULL, kind == TERM_LEAKY_RELU ? &kUsualSlope : NULL}};
  if (wanted == 0)
    return accept(parser, ')')
               ? make(parser, at, call)
               : refuse(parser, parser->at, "%s takes no arguments", kTerms[kind].name);
  int count = 0;
  do {
    if (!(call.operands[count++] = parse_whole(parser)))
      return NULL;
  } while (count < wanted && accept(parser, ','));
  if (*parser->at == ',' || (*parser->at == ')' && !call.operands[wanted - 1]))
    return refuse(parser, parser->at, "%s takes %s%d argument%s", kTerms[kind].name,
                  kind == TERM_LEAKY_RELU ? "1 or " : "", wanted, wanted == 1 ? "" : "s");
  return accept(parser, ')') ? make(parser, at, call)
                             : refuse_token(parser, call.operands[wanted - 1] ? "`)`" : "`,`");
}

static const Term *parse_name(Parser *parser) {
  const char *start = parser->at;
  const size_t length = strspn(start, kNameCharacters);
  const char *name = arena_copy(parser->diagnostics->arena, start,
                                length > kMaxNameBytes ? kMaxNameBytes + 1 : length);
  skip(parser, length);
  const bool call = accept(parser, '(');
  for (int i = 0; !call && i < parser->scope->count; ++i) {
    const Term *term = parser->scope->terms[i];
    if (strcmp(name, parser->scope->names[i]) != 0)
      continue;
    if (!term)
      return refuse(parser, start,
                    "`%s` is only complete when the call is, so no expression can use it; make it "
                    "an input of a second operation",
                    name);
    // An output's name stands for its expression in parentheses.
    return term->count == 1 || parser->depth + expression_levels(term) <= kMaxExpressionDepth
               ? term
               : refuse_depth(parser, start);
  }
  const TermKind kind = call ? find_built_in(name, TERM_FIRST_FUNCTION, TERM_COUNT)
                             : find_built_in(name, TERM_ACC, TERM_NEGATE);
  if (kind == TERM_COUNT)
    return refuse_name(parser, start, name, call);
  return call ? parse_call(parser, start, kind) : make(parser, start, (Term){.kind = kind});
}

static const Term *parse_factor(Parser *parser) {
  const char *start = parser->at;
  if (parser->depth > kMaxExpressionDepth)
    return refuse_depth(parser, start);
  ++parser->depth;
  const Term *term = NULL;
  if (accept(parser, '-')) {
    term = make(parser, start, (Term){.kind = TERM_NEGATE, .operands = {parse_factor(parser)}});
  } else if (accept(parser, '+')) {
    term = parse_factor(parser);
  } else if (accept(parser, '(')) {
    term = parse_whole(parser);
    term = !term || accept(parser, ')') ? term : refuse_token(parser, "`)`");
  } else if (isdigit((unsigned char)*start) || *start == '.') {
    term = parse_number(parser);
  } else {
    term = strspn(start, kNameCharacters) > 0 ? parse_name(parser)
                                              : refuse_token(parser, "a name, a number or `(`");
  }
  --parser->depth;
  return term;
}

// Parses operands that are joined by two operators of equal precedence, `first` and the kind after
// it. They group from the left.
static const Term *parse_chain(Parser *parser, TermKind first,
                               const Term *(*parse_operand)(Parser *parser)) {
  const Term *term = parse_operand(parser);
  while (term) {
    const char *at = parser->at;
    const TermKind kind = *at == *kTerms[first].name ? first : first + 1;
    if (!accept(parser, *kTerms[kind].name))
      break;
    term = make(parser, at, (Term){.kind = kind, .operands = {term, parse_operand(parser)}});
  }
  return term;
}

static const Term *parse_product(Parser *parser) {
  return parse_chain(parser, TERM_MULTIPLY, parse_factor);
}

static const Term *parse_sum(Parser *parser) {
  return parse_chain(parser, TERM_ADD, parse_product);
}

// The comparison whose sign is the next token, or TERM_COUNT.
static TermKind find_comparison(const Parser *parser) {
  for (TermKind kind = TERM_FIRST_COMPARISON; kind < TERM_FIRST_FUNCTION; ++kind)
    if (text_starts_with(parser->at, kTerms[kind].name))
      return kind;
  return TERM_COUNT;
}

static const Term *parse_whole(Parser *parser) {
  const Term *left = parse_sum(parser);
  const char *at = parser->at;
  const TermKind kind = find_comparison(parser);
  if (!left || kind == TERM_COUNT)
    return left;
  skip(parser, strlen(kTerms[kind].name));
  const Term *term = make(parser, at, (Term){.kind = kind, .operands = {left, parse_sum(parser)}});
  // C and Python each give `0 < x < 1` another meaning.
  return !term || find_comparison(parser) == TERM_COUNT
             ? term
             : refuse(parser, parser->at,
                      "comparisons cannot be chained; multiply them, as in (0 < acc) * (acc < 1)");
}

const Term *expression_parse(Diagnostics *diagnostics, const Node *node, const Scope *scope) {
  if (node->kind != NODE_SCALAR) {
    diagnose_error(diagnostics, node->location,
                   "an expression is text, such as relu(acc + bias), not %s",
                   node_describe(diagnostics->arena, node));
    return NULL;
  }
  Parser parser = {.diagnostics = diagnostics, .node = node, .scope = scope, .at = node->text};
  skip(&parser, 0);
  const Term *term = parse_whole(&parser);
  return !term || !*parser.at ? term : refuse_token(&parser, "`+`, `-`, `*` or `/`");
}
