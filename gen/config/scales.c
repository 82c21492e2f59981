#include "config/scales.h"

#include <strings.h>

#include "config/matrix_words.h"
#include "config/names.h"

enum { BLOCK, TYPE, LAYOUT, ROUND, FIELD_COUNT };
const Vocabulary kScaleKeys = {.noun = "scale key", .words = {"block", "type", "layout", "round"}};
const Vocabulary kRoundWords = {.noun = "rounding", .words = {"power_of_two"}, .never_guess = true};

static const char *block_advice(Arena *arena, const char *key, int tensor, int mn) {
  const bool is_b = tensor == TENSOR_B;
  return arena_format(arena, "%s: %dx%d", key, is_b ? kScaleBlock : mn, is_b ? mn : kScaleBlock);
}

static bool read_block(Diagnostics *diagnostics, const Node *node, const char *key, int tensor,
                       Scale *scale) {
  static const Dimensions kBlock = {
      .form = "ROWSxCOLUMNS", .least = 2, .most = 2, .limit = INT32_MAX};
  static const char *const kRules[] = {
      [TENSOR_A] = "A is M x K, and its blocks are 1x128 or 128x128",
      [TENSOR_B] = "B is K x N, and its blocks are 128x1 or 128x128",
      [TENSOR_D] = "the blocks of D are 1x128"};
  long long block[kMaxDimensions] = {0};
  if (!read_dimensions(diagnostics, node, "a block of scales", &kBlock, block))
    return false;
  scale->block_rows = (int)block[0];
  scale->block_columns = (int)block[1];
  const long long mn = block[tensor == TENSOR_B], length = block[tensor != TENSOR_B];
  const bool each_line = mn == 1 || length == 1 || tensor == TENSOR_D;
  if (length == kScaleBlock && mn == (each_line ? 1 : kScaleBlock))
    return true;
  return diagnose_advice(
      diagnostics, node->location,
      arena_format(diagnostics->arena, "%s, not %lldx%lld", kRules[tensor], block[0], block[1]),
      block_advice(diagnostics->arena, key, tensor, each_line ? 1 : kScaleBlock));
}

static bool read_scale_type(Diagnostics *diagnostics, const Node *node, bool computed,
                            Scale *scale) {
  if (!read_stored_type(diagnostics, node, &scale->type))
    return false;
  return scale->type == TYPE_F32 || (scale->type == TYPE_BF16 && !computed) ||
         diagnose_advice(diagnostics, node->location,
                         computed ? "the scales that a call computes are f32"
                                  : "scales are f32 or bf16",
                         "type: f32");
}

static bool read_round(Diagnostics *diagnostics, const Item *item, bool computed, Scale *scale) {
  scale->rounds_up = read_keyword(diagnostics, item->value, &kRoundWords, &(int){0});
  return scale->rounds_up &&
         (computed ||
          diagnose_advice(diagnostics, item->key->location,
                          "`round` is for scales that the call computes, for D or with `from`; "
                          "given scales are used as they are, so leave it out",
                          NULL));
}

// `scale: 1x128` is short for `scale: {block: 1x128}`.
static bool read_scale(Diagnostics *diagnostics, const Node *node, int tensor, bool computed,
                       Scale *scale) {
  if (node->kind != NODE_MAP)
    return read_block(diagnostics, node, "scale", tensor, scale);
  const Item *fields[FIELD_COUNT];
  const int errors_before = diagnostics->error_count;
  read_fields(diagnostics, node, "`scale`", &kScaleKeys, fields);
  if (diagnostics->error_count > errors_before)
    return false;
  if (!fields[BLOCK])
    return diagnose_advice(
        diagnostics, node->location, "`scale` needs a `block`",
        block_advice(diagnostics->arena, "block", tensor, tensor == TENSOR_B ? kScaleBlock : 1));
  bool ok = read_block(diagnostics, fields[BLOCK]->value, "block", tensor, scale);
  ok &= !fields[TYPE] || read_scale_type(diagnostics, fields[TYPE]->value, computed, scale);
  ok &= !fields[LAYOUT] || read_layout(diagnostics, fields[LAYOUT]->value, &scale->row_major);
  return ok & (!fields[ROUND] || read_round(diagnostics, fields[ROUND], computed, scale));
}

static bool read_from(Diagnostics *diagnostics, const Node *node, int tensor, Matrix *matrix) {
  Scale *scale = &matrix->scale;
  if (tensor != TENSOR_A)
    return diagnose_advice(diagnostics, node->location,
                           tensor == TENSOR_B
                               ? "a call quantizes only A; quantize B once, and leave out `from`"
                               : "only A has `from`; `scale` is enough to quantize D",
                           NULL);
  if (scale->block_rows != 1)
    return diagnose_advice(diagnostics, node->location,
                           "`from` quantizes each row of A by itself, and needs such scales",
                           block_advice(diagnostics->arena, "scale", tensor, 1));
  scale->computed = true;
  scale->row_major = false; // no caller sees them, and a tile's rows then lie together
  return read_stored_type(diagnostics, node, &scale->from) &&
         (scale->from == TYPE_BF16 || scale->from == TYPE_F16 ||
          diagnose_advice(diagnostics, node->location, "a call quantizes A from bf16 or f16",
                          "from: bf16"));
}

bool scales_read(Diagnostics *diagnostics, const Node *scale, const Node *from, int tensor,
                 Matrix *matrix) {
  if (!scale && !from)
    return true;
  if (kTypes[matrix->type].bits != 8)
    return diagnose_advice(diagnostics, (scale ? scale : from)->location,
                           arena_format(diagnostics->arena,
                                        "`%s` is for a matrix of e4m3, e5m2, s8 or u8, not of %s",
                                        scale ? "scale" : "from", kTypes[matrix->type].name),
                           "type: e4m3");
  if (matrix->type == TYPE_U8 && (from || tensor == TENSOR_D))
    return diagnose_advice(diagnostics, (from ? from : scale)->location,
                           "quantizing needs a type that has negative numbers, which u8 lacks",
                           "type: s8");
  if (tensor == TENSOR_D && !matrix->row_major)
    return diagnose_advice(diagnostics, (from ? from : scale)->location,
                           "a scaled D is row-major, so that its blocks lie along its lines",
                           "layout: row");
  matrix->scale = (Scale){.type = TYPE_F32, .row_major = matrix->row_major};
  return (!scale ||
          read_scale(diagnostics, scale, tensor, from || tensor == TENSOR_D, &matrix->scale)) &&
         (!from || read_from(diagnostics, from, tensor, matrix));
}

static bool take_name(Diagnostics *diagnostics, Location location, const char *catalog,
                      json_t *symbols, const Operation *op, const Tensor *scales) {
  for (int i = 0; i < op->named_count; ++i) {
    if (strcasecmp(operation_named(op, i)->name, scales->name) != 0)
      continue;
    diagnose_error(diagnostics, location,
                   "`scale` gives this operation the field `%s`, so its input or output of that "
                   "name needs another",
                   scales->name);
    return false;
  }
  const Node name = {.kind = NODE_SCALAR, .text = scales->name, .location = location};
  return name_check_tensor(diagnostics, &name, catalog, symbols);
}

bool scales_add(Diagnostics *diagnostics, Location location, const char *catalog, json_t *symbols,
                Operation *op) {
  const int first = op->tensor_count;
  operation_add_scales(op);
  for (int i = first; i < op->tensor_count; ++i)
    if (!take_name(diagnostics, location, catalog, symbols, op, &op->tensors[i]))
      return false;
  return true;
}
