#include "config/operands.h"

#include <string.h>

#include "base/text.h"

const Vocabulary kMatrixKeys = {.noun = "matrix key", .words = {"type", "layout", "constant"}};

const Vocabulary kTypeWords = {
    .noun = "type",
    .words = {[TYPE_F64] = "f64|fp64|float64|double",
              [TYPE_F32] = "f32|fp32|float32|float|single",
              [TYPE_TF32] = "tf32|tfloat32|tensorfloat32",
              [TYPE_F16] = "f16|fp16|float16|half",
              [TYPE_BF16] = "bf16|bfloat16",
              [TYPE_E4M3] = "e4m3|e4m3fn|fp8_e4m3|float8_e4m3|float8_e4m3fn",
              [TYPE_E5M2] = "e5m2|fp8_e5m2|float8_e5m2",
              [TYPE_S8] = "s8|i8|int8|int8_t",
              [TYPE_U8] = "u8|uint8|uint8_t",
              [TYPE_S32] = "s32|i32|int32|int32_t|int"},
    .never_guess = true};
enum { LAYOUT_ROW, LAYOUT_COL };
const Vocabulary kLayoutWords = {
    .noun = "layout",
    .words = {[LAYOUT_ROW] = "row|row_major", [LAYOUT_COL] = "col|column|col_major|column_major"}};
const Vocabulary kMathWords = {.noun = "kind of math", .words = {"tf32x3"}, .never_guess = true};

static bool is_complex(const Node *node) {
  return node->kind == NODE_SCALAR &&
         (strcasestr(node->text, "complex") ||
          is_word(node, "c16|c32|c64|c128|cf16|cf32|cf64|cbf16|ctf32|chalf|cfloat|cdouble|z64|"
                        "torch.chalf|torch.cfloat|torch.cdouble"));
}

// The type that is meant by a name such as torch.float16, tl.float16 or cutlass::half_t, or -1.
static int find_library_type(Arena *arena, const Node *node) {
  static const char *const kPrefixes[] = {"torch.", "tl.", "cutlass::", "float_"};
  if (node->kind != NODE_SCALAR)
    return -1;
  Node bare = *node;
  for (int i = 0; i < COUNT_OF(kPrefixes); ++i)
    if (text_starts_with(bare.text, kPrefixes[i]))
      bare.text += strlen(kPrefixes[i]);
  const char *suffix = strrchr(bare.text, '_');
  if (suffix && strcmp(suffix, "_t") == 0)
    bare.text = arena_copy(arena, bare.text, (size_t)(suffix - bare.text));
  return vocabulary_find(&kTypeWords, &bare);
}

static bool read_type(Diagnostics *diagnostics, const Node *node, TypeId *type) {
  int index = 0;
  if (is_word(node, "fp8|f8|float8"))
    return diagnose_advice(diagnostics, node->location,
                           "there are two 8-bit floats: give e4m3 or e5m2", NULL);
  if (is_complex(node))
    return diagnose_advice(diagnostics, node->location,
                           "there are no complex types; multiply the real and imaginary parts as "
                           "separate matrices",
                           NULL);
  const int meant = find_library_type(diagnostics->arena, node);
  if (meant >= 0 && vocabulary_find(&kTypeWords, node) < 0) {
    diagnose_error(diagnostics, node->location, "the type %s is written `%s` here",
                   node_describe(diagnostics->arena, node), kTypes[meant].name);
    return false;
  }
  const bool ok = read_keyword(diagnostics, node, &kTypeWords, &index);
  *type = ok ? (TypeId)index : *type;
  return ok;
}

bool operands_read_stored_type(Diagnostics *diagnostics, const Node *node, TypeId *type) {
  return read_type(diagnostics, node, type) &&
         (*type != TYPE_TF32 ||
          diagnose_advice(diagnostics, node->location, "only A and B can be tf32", "type: f32"));
}

// A matrix's keys. The nodes are null where a key is left out.
typedef struct {
  const Node *type, *layout, *constant;
} MatrixNodes;

static bool read_matrix(Diagnostics *diagnostics, const Item *item, const char *what,
                        Matrix *matrix, MatrixNodes *nodes) {
  enum { TYPE, LAYOUT, CONSTANT, FIELD_COUNT };
  const Item *fields[FIELD_COUNT];
  const int errors_before = diagnostics->error_count;
  if (!read_fields(diagnostics, item->value, what, &kMatrixKeys, fields))
    return false;
  *nodes = (MatrixNodes){.type = fields[TYPE] ? fields[TYPE]->value : NULL,
                         .layout = fields[LAYOUT] ? fields[LAYOUT]->value : NULL,
                         .constant = fields[CONSTANT] ? fields[CONSTANT]->value : NULL};
  int layout = matrix->row_major ? LAYOUT_ROW : LAYOUT_COL;
  bool ok = !nodes->type || read_type(diagnostics, nodes->type, &matrix->type);
  ok &= !nodes->layout || read_keyword(diagnostics, nodes->layout, &kLayoutWords, &layout);
  matrix->row_major = layout == LAYOUT_ROW;
  int constant = 0;
  ok &= !nodes->constant || read_keyword(diagnostics, nodes->constant, &kFlagWords, &constant);
  matrix->constant = constant;
  // A misspelled key has been reported. Failing here avoids a second error that says it is missing.
  return ok && diagnostics->error_count == errors_before;
}

static bool read_input(Diagnostics *diagnostics, const Item *item, const char *what,
                       Location operation, Matrix *matrix, MatrixNodes *nodes) {
  if (!item) {
    diagnose_error(diagnostics, operation,
                   "this operation needs %s, such as {type: bf16, layout: row}", what);
    return false;
  }
  if (!read_matrix(diagnostics, item, what, matrix, nodes))
    return false;
  if (!nodes->type)
    diagnose_error(diagnostics, item->key->location, "%s needs a `type`", what);
  if (!nodes->layout)
    diagnose_error(diagnostics, item->key->location, "%s needs a `layout`: row or col", what);
  return nodes->type && nodes->layout;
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
                         arena_format(arena, "%s is %s; where A is %s, it must be %s", what,
                                      kTypes[type].name, kTypes[op->a.type].name,
                                      text_alternatives(arena, names, choices.count)),
                         arena_format(arena, "%s: %s", key, names[0]));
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
  bool ok = read_input(diagnostics, fields[OP_A], "`a`", location, &a_matrix, &a);
  ok &= read_input(diagnostics, fields[OP_B], "`b`", location, &b_matrix, &b);
  const Type *input = &kTypes[a_matrix.type];
  Matrix d_matrix = {.type = input->outputs.of[0], .row_major = true};
  ok &= !fields[OP_D] || read_matrix(diagnostics, fields[OP_D], "`d`", &d_matrix, &d);
  const Node *accumulator = fields[OP_ACCUMULATOR] ? fields[OP_ACCUMULATOR]->value : NULL;
  op->accumulator = input->accumulators.of[0];
  ok &= !accumulator || read_type(diagnostics, accumulator, &op->accumulator);
  int fast_accum = 0;
  ok &= !fields[OP_FAST_ACCUM] ||
        read_keyword(diagnostics, fields[OP_FAST_ACCUM]->value, &kFlagWords, &fast_accum);
  op->fast_accum = fast_accum;
  operation_set_linear(op, a_matrix, b_matrix, d_matrix, op->accumulator);
  if (!ok)
    return false;
  if (input->partners.count == 0)
    return diagnose_advice(diagnostics, a.type->location,
                           "s32 is a type for sums and D; A and B are at most 8-bit integers",
                           "type: s8");

  ok &= check_type(diagnostics, op, "B", b.type, "type", op->b.type, input->partners);
  ok &= !d.type || operands_read_stored_type(diagnostics, d.type, &op->d.type);
  ok &= check_type(diagnostics, op, "the accumulator", accumulator, "accumulator", op->accumulator,
                   input->accumulators);
  if (fields[OP_FAST_ACCUM] && op->fast_accum && !type_is_fp8(op->a.type))
    ok = diagnose_advice(diagnostics, fields[OP_FAST_ACCUM]->value->location,
                         arena_format(diagnostics->arena,
                                      "`fast_accum` is for e4m3 and e5m2, not for %s", input->name),
                         "fast_accum: false");
  ok &= read_math(diagnostics, fields[OP_MATH], op);
  if (op->a.constant || op->d.constant)
    ok = diagnose_advice(diagnostics, (op->a.constant ? a : d).constant->location,
                         "only B, which holds the weights, can be `constant`", "constant: false");
  if (!op->a.row_major && !d.layout)
    ok = diagnose_advice(diagnostics, fields[OP_D] ? fields[OP_D]->key->location : location,
                         "A is column-major, so D's layout has no default: give row or col",
                         fields[OP_D] ? "layout: col" : "d: {layout: col}");
  return ok;
}
