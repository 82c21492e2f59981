#include "config/weight_format.h"

const GroupScaleType kGroupScaleTypes[GROUP_SCALE_COUNT] = {
    [GROUP_SCALE_F16] = {.name = "f16", .bytes = 2},
    [GROUP_SCALE_BF16] = {.name = "bf16", .bytes = 2},
    [GROUP_SCALE_F32] = {.name = "f32", .bytes = 4},
    [GROUP_SCALE_E4M3] = {.name = "e4m3", .bytes = 1},
    [GROUP_SCALE_E8M0] = {.name = "e8m0", .bytes = 1}};

const WeightFormat kWeightFormats[FORMAT_COUNT] = {
    [FORMAT_GPTQ] = {.name = "gptq",
                     .codes = {.packs_along_k = true},
                     .zero_offset = 1,
                     .short_groups = true,
                     .has_8_bits = true,
                     .has_act_order = true,
                     .scale_type = GROUP_SCALE_F16},
    [FORMAT_GPTQ_V2] = {.name = "gptq_v2",
                        .codes = {.packs_along_k = true},
                        .short_groups = true,
                        .has_8_bits = true,
                        .has_act_order = true,
                        .scale_type = GROUP_SCALE_F16},
    [FORMAT_AWQ] = {.name = "awq", .interleaves = true, .scale_type = GROUP_SCALE_F16},
    [FORMAT_PACK_QUANTIZED] = {.name = "pack_quantized",
                               .codes = {.packs_along_k = true, .k_major = true},
                               .zeros = {.k_major = true},
                               .scales_k_major = true,
                               .pads_words = true,
                               .short_groups = true,
                               .has_8_bits = true,
                               .has_act_order = true,
                               .scale_type = GROUP_SCALE_BF16},
    [FORMAT_MXFP4] = {.name = "mxfp4",
                      .e2m1 = true,
                      .codes = {.packs_along_k = true, .k_major = true},
                      .scales_k_major = true,
                      .fixed_group = 32,
                      .scale_type = GROUP_SCALE_E8M0},
    [FORMAT_NVFP4] = {.name = "nvfp4",
                      .e2m1 = true,
                      .codes = {.packs_along_k = true, .k_major = true},
                      .scales_k_major = true,
                      .fixed_group = 16,
                      .scale_type = GROUP_SCALE_E4M3}};

// So many fields must come together, in the direction in which they are packed.
static int word_multiple(const Weights *weights) {
  enum { kWordBits = 32 };
  return weights->format->pads_words ? 1 : kWordBits / weights->bits;
}

int weights_n_multiple(const Weights *weights) {
  return weights->format->codes.packs_along_k && weights->symmetric ? 1 : word_multiple(weights);
}

int weights_k_multiple(const Weights *weights) {
  if (!weights->format->short_groups && weights->group != kWholeGroup)
    return weights->group;
  return weights->format->codes.packs_along_k ? word_multiple(weights) : 1;
}
