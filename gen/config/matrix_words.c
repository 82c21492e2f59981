#include "config/matrix_words.h"

#include <string.h>

#include "base/text.h"

const Vocabulary kTypeWords = {.noun = "type",
                               .words = {[TYPE_F64] = "f64|fp64|float64|double",
                                         [TYPE_F32] = F32_SPELLINGS,
                                         [TYPE_TF32] = "tf32|tfloat32|tensorfloat32",
                                         [TYPE_F16] = F16_SPELLINGS,
                                         [TYPE_BF16] = BF16_SPELLINGS,
                                         [TYPE_E4M3] = E4M3_SPELLINGS,
                                         [TYPE_E5M2] = "e5m2|fp8_e5m2|float8_e5m2",
                                         [TYPE_S8] = "s8|i8|int8|int8_t",
                                         [TYPE_U8] = "u8|uint8|uint8_t",
                                         [TYPE_S32] = "s32|i32|int32|int32_t|int"},
                               .never_guess = true};
enum { LAYOUT_ROW, LAYOUT_COL };
const Vocabulary kLayoutWords = {
    .noun = "layout",
    .words = {[LAYOUT_ROW] = "row|row_major", [LAYOUT_COL] = "col|column|col_major|column_major"}};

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

bool read_type(Diagnostics *diagnostics, const Node *node, TypeId *type) {
  int index = 0;
  if (is_word(node, "fp8|f8|float8"))
    return diagnose_advice(diagnostics, node->location,
                           "there are two 8-bit floats: give e4m3 or e5m2", NULL);
  if (is_word(node, "int4|uint4|i4|s4|u4|fp4|f4|e2m1|mxfp4|nvfp4"))
    return diagnose_advice(diagnostics, node->location,
                           "4-bit weights have no `type`; give B the `format` of their checkpoint",
                           "b: {format: gptq, group: 128}");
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

bool read_stored_type(Diagnostics *diagnostics, const Node *node, TypeId *type) {
  return read_type(diagnostics, node, type) &&
         (*type != TYPE_TF32 ||
          diagnose_advice(diagnostics, node->location, "only A and B can be tf32", "type: f32"));
}

bool read_layout(Diagnostics *diagnostics, const Node *node, bool *row_major) {
  int layout = *row_major ? LAYOUT_ROW : LAYOUT_COL;
  const bool ok = read_keyword(diagnostics, node, &kLayoutWords, &layout);
  *row_major = layout == LAYOUT_ROW;
  return ok;
}
