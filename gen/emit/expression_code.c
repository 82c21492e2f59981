#include "emit/expression_code.h"

typedef struct {
  const Plan *plan;
  TypeId arithmetic;
} Language;

static const char *format_in(Arena *arena, const Term *term, const Language *language);

static const char *cast(Arena *arena, TypeId arithmetic, const char *text) {
  return arena_format(arena, "%s(%s)",
                      arithmetic == TYPE_S32 ? "Integer" : kTypes[arithmetic].storage, text);
}

static bool is_index(const Term *term) {
  return term->kind == TERM_ROW || term->kind == TERM_COLUMN;
}

// A swapped kernel's rows are the operation's columns.
static const char *axis_of(const Plan *plan, const Term *index) {
  return (index->kind == TERM_ROW) != plan->swapped ? "row" : "column";
}

static const char *member_of(Arena *arena, const Plan *plan, const Term *leaf) {
  if (is_index(leaf))
    return arena_format(arena, "v.%s + v.%s_offset", axis_of(plan, leaf), axis_of(plan, leaf));
  return leaf->kind == TERM_INPUT
             ? arena_format(arena, "v.in_%s", operation_named(&plan->product, leaf->input)->name)
             : arena_format(arena, "v.%s", kTerms[leaf->kind].name);
}

static const char *spell_leaf(Arena *arena, const Term *leaf, const Language *language) {
  const TypeId arithmetic = language->arithmetic;
  const bool integer = arithmetic == TYPE_S32, single = arithmetic == TYPE_F32;
  if (leaf->kind == TERM_NUMBER)
    return integer
               ? arena_format(arena, "%.0fll", leaf->number)
               : arena_format(arena, "%s%s", expression_format_real(arena, leaf->number, single),
                              single ? "f" : "");
  const char *member = member_of(arena, language->plan, leaf);
  return !integer && type_widened(operation_leaf_type(&language->plan->product, leaf)) == arithmetic
             ? member
             : cast(arena, arithmetic, member);
}

// Whether an index equals an input, as `column() == label` asks. The subtraction is the same for
// many outputs, so no register need hold each one's index. Null for any other comparison.
static const char *spell_match(Arena *arena, const Term *term, const Plan *plan) {
  const bool index_is_second = is_index(term->operands[1]);
  const Term *index = term->operands[index_is_second], *input = term->operands[!index_is_second];
  if (term->kind != TERM_EQUAL || !is_index(index) || input->kind != TERM_INPUT ||
      plan->index_bits != 32 || !operation_compares_integers(&plan->product, term))
    return NULL;
  return arena_format(arena, "unsigned(v.%s_offset) == unsigned(%s) - unsigned(v.%s)",
                      axis_of(plan, index), member_of(arena, plan, input), axis_of(plan, index));
}

static const char *spell_comparison(Arena *arena, const Term *term, const Language *language) {
  const char *match = spell_match(arena, term, language->plan);
  if (match)
    return cast(arena, language->arithmetic, match);
  const Language inner = {.plan = language->plan,
                          .arithmetic = operation_compares_integers(&language->plan->product, term)
                                            ? TYPE_S32
                                            : language->arithmetic};
  return cast(arena, language->arithmetic,
              arena_format(arena, "%s %s %s", format_in(arena, term->operands[0], &inner),
                           kTerms[term->kind].name, format_in(arena, term->operands[1], &inner)));
}

// With `batch_invariant`, no kernel may make an FMA where another does not.
static const char *spell_pinned(Arena *arena, const Term *term, const Language *language) {
  const char *right = format_in(arena, term->operands[1], language);
  return arena_format(arena, "ptx::rounded_%s(%s, %s)",
                      term->kind == TERM_MULTIPLY ? "product" : "sum",
                      format_in(arena, term->operands[0], language),
                      term->kind == TERM_SUBTRACT ? arena_format(arena, "-(%s)", right) : right);
}

static const char *spell(Arena *arena, const Term *term, const void *context) {
  const Language *language = context;
  if (kTerms[term->kind].operands == 0)
    return spell_leaf(arena, term, language);
  if (term_is_comparison(term))
    return spell_comparison(arena, term, language);
  const bool may_fuse =
      term->kind == TERM_ADD || term->kind == TERM_SUBTRACT || term->kind == TERM_MULTIPLY;
  return may_fuse && language->plan->product.batch_invariant && language->arithmetic != TYPE_S32
             ? spell_pinned(arena, term, language)
             : NULL;
}

static const char *format_in(Arena *arena, const Term *term, const Language *language) {
  return expression_format(
      arena, term, &(Spelling){.own = spell, .context = language, .function_prefix = "fn::"});
}

const char *expression_code(Arena *arena, const Plan *plan, const Term *term) {
  return format_in(arena, term, &(Language){plan, operation_arithmetic(&plan->product, term)});
}

static bool has_integer_abs(const Operation *operation, const Term *term) {
  bool has =
      operation_compares_integers(operation, term) && expression_count(term, TERM_ABS, 0) > 0;
  for (int i = 0; !has && i < kTerms[term->kind].operands; ++i)
    has = has_integer_abs(operation, term->operands[i]);
  return has;
}

bool expression_code_has_float_abs(const Operation *operation) {
  bool only = operation->accumulator != TYPE_F64 && !type_is_integer(operation->accumulator);
  for (const Tensor *x = operation->tensors;
       only && x < operation->tensors + operation->tensor_count; ++x)
    only = !x->value || !has_integer_abs(operation, x->value);
  return only;
}
