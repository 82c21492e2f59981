#include "config/weight_keys.h"

#include <stdint.h>
#include <string.h>

#include "config/matrix_words.h"

const Vocabulary kFormatWords = {.noun = "format",
                                 .words = {[FORMAT_GPTQ] = "gptq",
                                           [FORMAT_GPTQ_V2] = "gptq_v2",
                                           [FORMAT_AWQ] = "awq",
                                           [FORMAT_PACK_QUANTIZED] = "pack_quantized",
                                           [FORMAT_MXFP4] = "mxfp4|mxfp4_pack_quantized",
                                           [FORMAT_NVFP4] = "nvfp4|nvfp4_pack_quantized"},
                                 .never_guess = true};
const Vocabulary kGroupWords = {.noun = "group", .words = {"all"}};
// Beside the flags, these are the values of compressed-tensors' `actorder`.
const Vocabulary kActOrderWords = {
    .noun = "value", .words = {"false|no|off|0|weight|static", "true|yes|on|1|group|dynamic"}};
const Vocabulary kGroupScaleWords = {.noun = "type of scale",
                                     .words = {[GROUP_SCALE_F16] = F16_SPELLINGS,
                                               [GROUP_SCALE_BF16] = BF16_SPELLINGS,
                                               [GROUP_SCALE_F32] = F32_SPELLINGS,
                                               [GROUP_SCALE_E4M3] = E4M3_SPELLINGS,
                                               [GROUP_SCALE_E8M0] = "e8m0|ue8m0|float8_e8m0fnu"},
                                     .never_guess = true};

enum { kUsualBits = 4, kWideBits = 8, kUsualGroup = 128 };

// Refuses a value that the format rules out. It suggests no other, since the keys state facts about
// a checkpoint, and a false one gives wrong results.
static bool refuse(Diagnostics *diagnostics, const Item *item, const Weights *weights,
                   const char *rule) {
  Arena *arena = diagnostics->arena;
  return diagnose_advice(diagnostics, item->value->location,
                         arena_format(arena, "tilegen reads %s only with %s, not with %s",
                                      weights->format->name, rule,
                                      node_describe(arena, item->value)),
                         NULL);
}

static bool read_bits(Diagnostics *diagnostics, const Item *item, Weights *weights) {
  long long bits = 0;
  if (!read_integer(diagnostics, item->value, "`bits`", INT32_MAX, &bits))
    return false;
  const bool wide = weights->format->has_8_bits;
  if (bits != kUsualBits && !(wide && bits == kWideBits))
    return refuse(diagnostics, item, weights, wide ? "4 or 8 bits" : "4 bits");
  weights->bits = (int)bits;
  return true;
}

// Checkpoints write -1, or null, for all of K.
static bool is_whole_group(const Node *node) {
  return vocabulary_find(&kGroupWords, node) >= 0 || node->kind == NODE_NULL ||
         (node->kind == NODE_SCALAR && strcmp(node->text, "-1") == 0);
}

static bool read_group(Diagnostics *diagnostics, const Item *item, Weights *weights) {
  Arena *arena = diagnostics->arena;
  const int fixed = weights->format->fixed_group;
  long long group = kWholeGroup;
  const bool whole = is_whole_group(item->value);
  if (!whole && !read_integer(diagnostics, item->value, "`group`", INT32_MAX, &group))
    return false;
  if (fixed != 0)
    return group == fixed ||
           refuse(diagnostics, item, weights, arena_format(arena, "groups of %d", fixed));
  if (!whole && group != kUsualGroup && group != kUsualGroup / 2 && group != kUsualGroup / 4)
    return refuse(diagnostics, item, weights, "groups of 32, 64, 128 or `all`");
  weights->group = (int)group;
  return true;
}

static bool read_symmetric(Diagnostics *diagnostics, const Item *item, Weights *weights) {
  bool symmetric = false;
  if (!read_flag(diagnostics, item, &symmetric))
    return false;
  if (weights->format->e2m1 && !symmetric)
    return refuse(diagnostics, item, weights, "`symmetric: true`");
  weights->symmetric = symmetric;
  return true;
}

static bool read_act_order(Diagnostics *diagnostics, const Item *item, Weights *weights) {
  int act_order = 0;
  if (item->value->kind != NODE_NULL &&
      !read_keyword(diagnostics, item->value, &kActOrderWords, &act_order))
    return false;
  if (act_order && !weights->format->has_act_order)
    return refuse(diagnostics, item, weights, "`act_order: false`");
  weights->act_order = act_order;
  return true;
}

static bool read_scale_type(Diagnostics *diagnostics, const Item *item, Weights *weights) {
  Arena *arena = diagnostics->arena;
  const WeightFormat *format = weights->format;
  const char *usual = kGroupScaleTypes[format->scale_type].name;
  int type = 0;
  if (!read_keyword(diagnostics, item->value, &kGroupScaleWords, &type))
    return false;
  if (format->fixed_group != 0 ? type != (int)format->scale_type : type > GROUP_SCALE_F32)
    return refuse(
        diagnostics, item, weights,
        arena_format(arena, "scales of %s", format->fixed_group != 0 ? usual : "f16, bf16 or f32"));
  weights->scale_type = (GroupScaleId)type;
  return true;
}

bool weights_read(Diagnostics *diagnostics, const Item *const *fields, Weights *weights) {
  static bool (*const kReaders[WEIGHT_FIELD_COUNT])(Diagnostics *, const Item *, Weights *) = {
      [WEIGHT_BITS] = read_bits,
      [WEIGHT_GROUP] = read_group,
      [WEIGHT_SYMMETRIC] = read_symmetric,
      [WEIGHT_ACT_ORDER] = read_act_order,
      [WEIGHT_SCALE_TYPE] = read_scale_type};
  int id = 0;
  if (fields[WEIGHT_FORMAT]) {
    if (!read_keyword(diagnostics, fields[WEIGHT_FORMAT]->value, &kFormatWords, &id))
      return false;
    const WeightFormat *format = &kWeightFormats[id];
    *weights = (Weights){.format = format,
                         .bits = kUsualBits,
                         .group = format->fixed_group != 0 ? format->fixed_group : kUsualGroup,
                         .symmetric = format->e2m1,
                         .scale_type = format->scale_type};
  }
  bool ok = true;
  for (int i = WEIGHT_BITS; i < WEIGHT_FIELD_COUNT; ++i) {
    if (!fields[i])
      continue;
    if (!weights->format)
      return diagnose_advice(diagnostics, fields[i]->key->location,
                             arena_format(diagnostics->arena, "%s is for a B that has a `format`",
                                          node_describe(diagnostics->arena, fields[i]->key)),
                             NULL);
    ok &= kReaders[i](diagnostics, fields[i], weights);
  }
  return ok;
}

const char *weights_format_group(Arena *arena, const Weights *weights) {
  return weights->group == kWholeGroup ? "all" : arena_format(arena, "%d", weights->group);
}

const char *weights_format_keys(Arena *arena, const Weights *weights) {
  if (weights->format->fixed_group != 0)
    return arena_format(arena, "format: %s", weights->format->name);
  return arena_format(arena, "format: %s, bits: %d, group: %s, scale_type: %s%s%s",
                      weights->format->name, weights->bits, weights_format_group(arena, weights),
                      kGroupScaleTypes[weights->scale_type].name,
                      weights->symmetric ? ", symmetric: true" : "",
                      weights->act_order ? ", act_order: true" : "");
}
