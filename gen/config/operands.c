#include "config/operands.h"

#include "base/text.h"
#include "config/scales.h"
#include "config/weight_keys.h"

const Vocabulary kMatrixKeys = {
    .noun = "matrix key",
    .words = {"type", "layout", "constant", "scale|scales", "from", WEIGHT_KEYS}};

const Vocabulary kMathWords = {.noun = "kind of math", .words = {"tf32x3"}, .never_guess = true};

const Vocabulary kNoneWords = {.noun = "`d`", .words = {"none"}};

// A matrix's keys. The nodes are null where a key is left out.
typedef struct {
  const Node *type, *layout, *constant, *scale, *from, *format;
} MatrixNodes;

static bool read_matrix(Diagnostics *diagnostics, const Item *item, const char *what,
                        Matrix *matrix, MatrixNodes *nodes) {
  enum { TYPE, LAYOUT, CONSTANT, SCALE, FROM, FORMAT, FIELD_COUNT = FORMAT + WEIGHT_FIELD_COUNT };
  const Item *fields[FIELD_COUNT];
  const int errors_before = diagnostics->error_count;
  if (!read_fields(diagnostics, item->value, what, &kMatrixKeys, fields))
    return false;
  *nodes = (MatrixNodes){.type = fields[TYPE] ? fields[TYPE]->value : NULL,
                         .layout = fields[LAYOUT] ? fields[LAYOUT]->value : NULL,
                         .constant = fields[CONSTANT] ? fields[CONSTANT]->value : NULL,
                         .scale = fields[SCALE] ? fields[SCALE]->value : NULL,
                         .from = fields[FROM] ? fields[FROM]->value : NULL,
                         .format = fields[FORMAT] ? fields[FORMAT]->value : NULL};
  bool ok = !nodes->type || read_type(diagnostics, nodes->type, &matrix->type);
  ok &= !nodes->layout || read_layout(diagnostics, nodes->layout, &matrix->row_major);
  ok &= read_flag(diagnostics, fields[CONSTANT], &matrix->constant);
  ok &= weights_read(diagnostics, fields + FORMAT, &matrix->weights);
  // A misspelled key has been reported. Failing here avoids a second error that says it is missing.
  return ok && diagnostics->error_count == errors_before;
}

static bool refuse_format(Diagnostics *diagnostics, const MatrixNodes *nodes) {
  return !nodes->format ||
         diagnose_advice(diagnostics, nodes->format->location,
                         "only B, which holds the weights, can have a `format`", NULL);
}

// The packed weights are a line of bytes, and count as column-major, as a linear layer's do.
static bool complete_packed(Diagnostics *diagnostics, const MatrixNodes *nodes, Matrix *matrix) {
  const Node *const implied[] = {nodes->type, nodes->layout, nodes->scale, nodes->from};
  matrix->type = TYPE_U8;
  matrix->row_major = false;
  for (int i = 0; i < COUNT_OF(implied); ++i)
    if (implied[i])
      return diagnose_advice(diagnostics, implied[i]->location,
                             "a `format` says how B and its scales are stored, so leave out "
                             "`type`, `layout`, `scale` and `from`",
                             NULL);
  return true;
}

static bool read_input(Diagnostics *diagnostics, const Item *item, int tensor, Location operation,
                       Matrix *matrix, MatrixNodes *nodes) {
  const char *what = tensor == TENSOR_A ? "`a`" : "`b`";
  if (!item) {
    diagnose_error(diagnostics, operation,
                   "this operation needs %s, such as {type: bf16, layout: row}", what);
    return false;
  }
  if (!read_matrix(diagnostics, item, what, matrix, nodes))
    return false;
  if (nodes->format)
    return tensor == TENSOR_B ? complete_packed(diagnostics, nodes, matrix)
                              : refuse_format(diagnostics, nodes);
  if (!nodes->type)
    diagnose_error(diagnostics, item->key->location, "%s needs a `type`", what);
  if (!nodes->layout)
    diagnose_error(diagnostics, item->key->location, "%s needs a `layout`: row or col", what);
  return nodes->type && nodes->layout &&
         scales_read(diagnostics, nodes->scale, nodes->from, tensor, matrix);
}

// Refuses a type, given as `node` under `key`, unless it is one of `choices`, which A's type
// allows.
static bool check_type(Diagnostics *diagnostics, const Operation *op, const char *what,
                       const Node *node, const char *key, TypeId type, TypeChoices choices) {
  Arena *arena = diagnostics->arena;
  const char *names[kMaxTypeChoices] = {0};
  if (!node || type_choices_have(choices, type))
    return true;
  for (int i = 0; i < choices.count; ++i)
    names[i] = kTypes[choices.of[i]].name;
  return diagnose_advice(diagnostics, node->location,
                         arena_format(arena, "%s is %s; where A is %s%s, it must be %s", what,
                                      kTypes[type].name, kTypes[op->a.type].name,
                                      operation_is_scaled(op) ? " and there are scales" : "",
                                      text_alternatives(arena, names, choices.count)),
                         arena_format(arena, "%s: %s", key, names[0]));
}

static bool check_b_type(Diagnostics *diagnostics, const Operation *op, const Node *node) {
  const Type *a = &kTypes[op->a.type];
  if (a->bits != 16 || op->b.type == op->a.type)
    return check_type(diagnostics, op, "B", node, "type", op->b.type, a->partners);
  return diagnose_advice(diagnostics, node->location,
                         arena_format(diagnostics->arena,
                                      "B is %s; where A is %s, it must be %s, e4m3, s8 or u8",
                                      kTypes[op->b.type].name, a->name, a->name),
                         arena_format(diagnostics->arena, "type: %s", a->name));
}

static bool check_narrow(Diagnostics *diagnostics, const Operation *op, const MatrixNodes *a,
                         const Node *accumulator) {
  if (kTypes[op->a.type].bits != 16)
    return diagnose_advice(diagnostics, a->type->location,
                           arena_format(diagnostics->arena,
                                        "where B has a `format`, A must be bf16 or f16, not %s",
                                        kTypes[op->a.type].name),
                           "type: bf16");
  return op->accumulator == TYPE_F32 ||
         diagnose_advice(diagnostics, accumulator->location,
                         "products with narrow weights are added up in f32", "accumulator: f32");
}

static bool check_fast_accum(Diagnostics *diagnostics, const Item *item, const Operation *op) {
  if (!item || !op->fast_accum || (type_is_fp8(op->a.type) && !operation_is_scaled(op)))
    return true;
  return diagnose_advice(diagnostics, item->value->location,
                         operation_is_scaled(op)
                             ? "with scales, sums leave the tensor cores after each block, so "
                               "`fast_accum` has no meaning"
                             : arena_format(diagnostics->arena,
                                            "`fast_accum` is for e4m3 and e5m2, not for %s",
                                            kTypes[op->a.type].name),
                         "fast_accum: false");
}

static bool read_math(Diagnostics *diagnostics, const Item *item, Operation *op) {
  int word = 0;
  op->tf32x3 = item && read_keyword(diagnostics, item->value, &kMathWords, &word);
  if (!op->tf32x3)
    return !item;
  return op->a.type == TYPE_F32 ||
         diagnose_advice(diagnostics, item->value->location,
                         arena_format(diagnostics->arena,
                                      "`math: tf32x3` is for f32, not for %s; leave it out, or "
                                      "change both A and B",
                                      kTypes[op->a.type].name),
                         "type: f32");
}

bool operands_read(Diagnostics *diagnostics, const Item **fields, Location location,
                   Operation *op) {
  MatrixNodes a = {0}, b = {0}, d = {0};
  Matrix a_matrix = {0}, b_matrix = {0};
  bool ok = read_input(diagnostics, fields[OP_A], TENSOR_A, location, &a_matrix, &a);
  ok &= read_input(diagnostics, fields[OP_B], TENSOR_B, location, &b_matrix, &b);
  const Type *input = &kTypes[a_matrix.type];
  op->a = (Tensor){.type = a_matrix.type, .scale = a_matrix.scale};
  const bool narrow = operation_takes_narrow(a_matrix, b_matrix);
  op->b = (Tensor){.scale = b_matrix.scale, .narrow = narrow};
  const Type *family = operation_family(op);
  Matrix d_matrix = {.type = family->outputs.of[0], .row_major = true};
  const bool has_no_d = fields[OP_D] && vocabulary_find(&kNoneWords, fields[OP_D]->value) >= 0;
  ok &= !fields[OP_D] || has_no_d ||
        (read_matrix(diagnostics, fields[OP_D], "`d`", &d_matrix, &d) &&
         refuse_format(diagnostics, &d) &&
         scales_read(diagnostics, d.scale, d.from, TENSOR_D, &d_matrix));
  const Node *accumulator = fields[OP_ACCUMULATOR] ? fields[OP_ACCUMULATOR]->value : NULL;
  op->accumulator = family->accumulators.of[0];
  ok &= !accumulator || read_type(diagnostics, accumulator, &op->accumulator);
  ok &= read_flag(diagnostics, fields[OP_FAST_ACCUM], &op->fast_accum);
  ok &= read_flag(diagnostics, fields[OP_BATCH_INVARIANT], &op->batch_invariant);
  operation_set_linear(op, a_matrix, b_matrix, d_matrix, op->accumulator);
  op->d.use = has_no_d ? LAUNCHER_USE_NEVER : LAUNCHER_USE_ALWAYS;
  if (!ok || (narrow && !check_narrow(diagnostics, op, &a, accumulator)))
    return false;
  if (input->partners.count == 0)
    return diagnose_advice(diagnostics, a.type->location,
                           "s32 is a type for sums and D; A and B are at most 8-bit integers",
                           "type: s8");

  ok &= narrow || check_b_type(diagnostics, op, b.type);
  ok &= !d.type || read_stored_type(diagnostics, d.type, &op->d.type);
  ok &= check_type(diagnostics, op, "the accumulator", accumulator, "accumulator", op->accumulator,
                   family->accumulators);
  ok &= check_fast_accum(diagnostics, fields[OP_FAST_ACCUM], op);
  ok &= read_math(diagnostics, fields[OP_MATH], op);
  if (op->a.constant || op->d.constant)
    ok = diagnose_advice(diagnostics, (op->a.constant ? a : d).constant->location,
                         "only B, which holds the weights, can be `constant`", "constant: false");
  if (!op->a.row_major && !d.layout && !has_no_d)
    ok = diagnose_advice(diagnostics, fields[OP_D] ? fields[OP_D]->key->location : location,
                         "A is column-major, so D's layout has no default: give row or col",
                         fields[OP_D] ? "layout: col" : "d: {layout: col}");
  return ok;
}
