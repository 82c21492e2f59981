#include "random.h"

typedef struct {
  Random *random;
  Arena *arena;
  const char *names[1 + kMaxInputs]; // `acc` and the inputs
  int count;
  bool integer; // draw only what keeps an expression in integers
} Drawer;

static TypeId draw_stored_type(Random *r, bool integer) {
  return integer ? PICK(r, TypeId, TYPE_S32, TYPE_S32, TYPE_S8, TYPE_U8)
                 : PICK(r, TypeId, TYPE_F32, TYPE_F32, TYPE_BF16, TYPE_BF16, TYPE_F16, TYPE_F64,
                        TYPE_E4M3, TYPE_E5M2, TYPE_S8, TYPE_U8, TYPE_S32);
}

static const char *draw_leaf(const Drawer *drawer) {
  Random *r = drawer->random;
  if (one_in(r, 10))
    return PICK(r, Word, "row()", "column()");
  if (!one_in(r, 5))
    return drawer->names[below(r, drawer->count)];
  return drawer->integer ? PICK(r, Word, "1", "3", "100")
                         : PICK(r, Word, "2", "0.5", "0.1", "1e-2", "6");
}

// An expression that contains `seed`.
static const char *draw_expression(const Drawer *drawer, const char *seed, int depth) {
  Random *r = drawer->random;
  if (depth == 0)
    return seed;
  TermKind kind = one_in(r, 2) ? PICK(r, TermKind, TERM_ADD, TERM_MULTIPLY)
                               : (TermKind)(TERM_NEGATE + below(r, TERM_ROW - TERM_NEGATE));
  kind = drawer->integer && !kTerms[kind].integer ? TERM_SUBTRACT : kind;
  const TermInfo *info = &kTerms[kind];
  const char *operands[kMaxTermOperands] = {"", "", ""};
  const int own = info->operands == 2 ? below(r, 2) : 0;
  for (int i = 0; i < info->operands; ++i) {
    const char *leaf = i == own ? seed : draw_leaf(drawer);
    operands[i] = draw_expression(drawer, leaf, i == own ? depth - 1 : below(r, 2) * (depth > 1));
  }
  if (kind >= TERM_SQRT && kind <= TERM_LOG) // or half of the results would be NaN
    operands[0] = arena_format(drawer->arena, "abs(%s) + 1", operands[0]);
  if (kind < TERM_FIRST_FUNCTION)
    return kind == TERM_NEGATE
               ? arena_format(drawer->arena, "-%s", operands[0])
               : arena_format(drawer->arena, "(%s %s %s)", operands[0], info->name, operands[1]);
  return arena_format(drawer->arena, "%s(%s%s%s%s%s)", info->name, operands[0],
                      info->operands > 1 ? ", " : "", operands[1], info->operands > 2 ? ", " : "",
                      operands[2]);
}

static const char *draw_input(const Drawer *drawer) {
  Random *r = drawer->random;
  const Per per = (Per)below(r, PER_ELEMENT + 1);
  const TypeId type = draw_stored_type(r, drawer->integer);
  const bool by_value = per == PER_SCALAR && type_bytes(type) >= 4 && one_in(r, 2);
  return arena_format(drawer->arena, "{per: %s, type: %s, on: %s}", per_name(per),
                      kTypes[type].name, by_value ? "host" : "device");
}

static const char *draw_reduced_output(const Drawer *drawer, const char *seed) {
  Random *r = drawer->random;
  const TypeId type = PICK(r, TypeId, TYPE_F32, TYPE_F32, TYPE_F32, TYPE_F64, TYPE_BF16);
  const char *reduction = PICK(r, Word, "sum", "sum", "max", "min", "logsumexp");
  const Per per = PICK(r, Per, PER_ROW, PER_COLUMN, PER_SCALAR);
  return arena_format(drawer->arena, "{type: %s, reduce: %s, per: %s, value: \"%s\"}",
                      kTypes[type].name, reduction, per_name(per),
                      draw_expression(drawer, seed, below(r, 2)));
}

const char *draw_epilogue(Random *r, Arena *arena, Operation *op, Results results) {
  Drawer drawer = {.random = r,
                   .arena = arena,
                   .names = {"acc"},
                   .count = 1,
                   .integer = type_is_integer(op->accumulator) && one_in(r, 2)};
  const bool scaled_d = operation_scales_d(op); // which keeps its type, and has no C
  if (!scaled_d && one_in(r, 2))
    op->d.type = draw_stored_type(r, drawer.integer);
  // The seed has every name, so that each input affects D.
  const char *inputs = "", *outputs = "", *seed = one_in(r, 3) ? "(acc * 2 - acc2)" : "acc";
  const int input_count = below(r, 4), output_count = PICK(r, int, 0, 0, 0, 1, 1, 2);
  for (int i = 0; i < input_count; ++i) {
    const char *name = drawer.names[drawer.count++] = arena_format(arena, "x%d", i);
    inputs = arena_format(arena, "%s%s: %s, ", inputs, name, draw_input(&drawer));
    seed = arena_format(arena, "(%s %s %s)", seed, PICK(r, Word, "+", "*"), name);
  }
  if (!scaled_d && results != RESULTS_WITHOUT_D)
    seed = arena_format(
        arena, PICK(r, Word, "%s", "%s", "%s", "(alpha * %s + beta * c)", "(%s - c)"), seed);
  for (int i = 0; i < output_count; ++i) {
    const char *type = kTypes[draw_stored_type(r, drawer.integer && one_in(r, 2))].name;
    outputs = arena_format(arena, "%sy%d: {type: %s, value: \"%s\"}, ", outputs, i, type,
                           draw_expression(&drawer, seed, below(r, 2)));
    if (one_in(r, 2))
      seed = arena_format(arena, "y%d", i);
  }
  for (int i = results == RESULTS_PLAIN ? 0 : 1 + below(r, 2); i > 0; --i)
    outputs = arena_format(arena, "%sz%d: %s, ", outputs, i, draw_reduced_output(&drawer, seed));
  if (results == RESULTS_WITHOUT_D)
    return arena_format(arena, ", inputs: {%s}, outputs: {%s}", inputs, outputs);
  return arena_format(arena, ", inputs: {%s}, outputs: {%s}, epilogue: \"%s\"", inputs, outputs,
                      draw_expression(&drawer, seed, below(r, 4)));
}
