#include "config/epilogue.h"

#include "base/text.h"
#include "config/config.h"

int epilogue_count(const Epilogue *epilogue, TermKind kind, int input) {
  int count = expression_count(epilogue->value, kind, input);
  for (int i = 0; i < epilogue->extra_count; ++i)
    if (epilogue->extras[i].value)
      count += expression_count(epilogue->extras[i].value, kind, input);
  return count;
}

TypeId operation_leaf_type(const Operation *operation, const Term *leaf) {
  switch (leaf->kind) {
  case TERM_NUMBER:
    return leaf->whole ? TYPE_S32 : TYPE_F64;
  case TERM_INPUT:
    return operation->epilogue->extras[leaf->input].type;
  case TERM_C:
    return operation->d.type;
  case TERM_ALPHA:
  case TERM_BETA:
    return operation_scalar(operation);
  default:
    return operation_sum(operation);
  }
}

static bool is_all_integer(const Operation *operation, const Term *term) {
  const TermInfo *info = &kTerms[term->kind];
  bool integer =
      info->operands > 0 ? info->integer : type_is_integer(operation_leaf_type(operation, term));
  for (int i = 0; integer && i < info->operands; ++i)
    integer = is_all_integer(operation, term->operands[i]);
  return integer;
}

TypeId operation_arithmetic(const Operation *operation, const Term *term) {
  return type_is_integer(operation->accumulator) && is_all_integer(operation, term)
             ? TYPE_S32
             : operation_real(operation);
}

const char *per_name(Per per) {
  return (const char *[]){"scalar", "row", "column", "element"}[per];
}

static const char *spell_leaf(Arena *arena, const Term *term, const void *context) {
  const Epilogue *epilogue = context;
  if (term->kind == TERM_NUMBER)
    return term->whole ? arena_format(arena, "%.0f", term->number)
                       : expression_format_real(arena, term->number, false);
  return term->kind == TERM_INPUT ? epilogue->extras[term->input].name : kTerms[term->kind].name;
}

const char *epilogue_format(Arena *arena, const Epilogue *epilogue, const Term *term) {
  return expression_format(arena, term, &(Spelling){spell_leaf, epilogue, ""});
}

const char *operation_expression(Arena *arena, const Operation *operation) {
  const Epilogue *epilogue = operation->epilogue;
  return epilogue ? epilogue_format(arena, epilogue, epilogue->value) : "alpha * acc + beta * c";
}

const char *epilogue_format_keys(Arena *arena, const Epilogue *epilogue, const char *indent) {
  Text text;
  text_open(&text);
  for (int i = 0; i < epilogue->extra_count; ++i) {
    const Extra *extra = &epilogue->extras[i];
    if (i == 0 || !extra->value != !extra[-1].value)
      fprintf(text.stream, "%s%s:\n", indent, extra->value ? "outputs" : "inputs");
    fprintf(text.stream, "%s  %s: {type: %s, ", indent, extra->name, kTypes[extra->type].name);
    if (extra->value)
      fprintf(text.stream, "value: \"%s\"}\n", epilogue_format(arena, epilogue, extra->value));
    else
      fprintf(text.stream, "per: %s%s}\n", per_name(extra->per),
              extra->per == PER_SCALAR && !extra->by_value ? ", on: device" : "");
  }
  fprintf(text.stream, "%sepilogue: \"%s\"", indent,
          epilogue_format(arena, epilogue, epilogue->value));
  return text_close(&text, arena);
}
