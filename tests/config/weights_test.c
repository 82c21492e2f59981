// The keys of narrow weights: what they refuse, how they may be spelled, and what they pack.
#include "plan/narrow.h"
#include "support.h"

static const char *config_with(const char *b, const char *kernels) {
  return arena_format(
      &arena, "operations: {op: {a: {type: bf16, layout: row}, b: {%s}, kernels: %s}}", b, kernels);
}

#define OP(body) "operations: {op: {" body "}}"

static const char *const kMistakes[][2] = {
    {OP(NARROW("format: gguf")), "unknown format `gguf`"},
    {OP(NARROW("format: gptq, bits: 3")), "tilegen reads gptq only with 4 or 8 bits, not with `3`"},
    {OP(NARROW("format: awq, bits: 8")), "awq only with 4 bits"},
    {OP(NARROW("format: gptq, group: 16")), "groups of 32, 64, 128 or `all`"},
    {OP(NARROW("format: gptq, group: 0")), "groups of 32, 64, 128 or `all`"},
    {OP(NARROW("format: mxfp4, group: 128")), "groups of 32, not with `128`"},
    {OP(NARROW("format: nvfp4, group: all")), "groups of 16"},
    {OP(NARROW("format: mxfp4, symmetric: false")), "only with `symmetric: true`"},
    {OP(NARROW("format: awq, act_order: true")), "only with `act_order: false`"},
    {OP(NARROW("format: gptq, scale_type: e4m3")), "scales of f16, bf16 or f32"},
    {OP(NARROW("format: nvfp4, scale_type: f16")), "only with scales of e4m3"},
    {OP(NARROW("format: awq, zero_point: true")), "unless it says `symmetric: true`"},
    {OP(NARROW("quant_method: awq")), "is the `format` of"},
    {OP(NARROW("format: gptq, layout: row")), "a `format` says how B and its scales are stored"},
    {OP(NARROW("format: gptq, scale: 128x1")), "a `format` says how B and its scales are stored"},
    {OP(NARROW("type: s8, layout: col, group: 128")), "`group` is for a B that has a `format`"},
    {OP(NARROW("type: e5m2, layout: col")), "it must be bf16, e4m3, s8 or u8"},
    {OP(NARROW("format: awq") ", sizes: [1x128x128, 16x100x128]"),
     "awq cannot store the weights of 16x100x128: N must be a multiple of 8"},
    {OP(NARROW("format: mxfp4") ", sizes: [16x100x48]"), "K must be a multiple of 32"},
    {OP(NARROW("format: gptq") ", d: {format: gptq}"), "only B, which holds the weights"},
    {OP("a: {format: gptq}, b: {type: f16, layout: col}"), "only B, which holds the weights"},
    {OP("a: {type: e4m3, layout: row}, b: {format: gptq}"), "A must be bf16 or f16, not e4m3"},
    {OP("a: {type: f16, layout: row}, b: {format: awq}, accumulator: f16"), "added up in f32"},
    {"operations: {up: {" NARROW("format: awq") "}, up_pack: {" F32 "}}", "`test_up_pack`"},
    {"operations: {up_weights: {" F32 "}, up: {" NARROW("format: awq") "}}", "`test_up_weights`"}};

START_TEST(a_mistake_is_named) {
  const Planned planned = plan_yaml(kMistakes[_i][0]);
  ck_assert_int_eq(planned.error_count, 1);
  ASSERT_CONTAINS(planned.messages, kMistakes[_i][1]);
}

// Release 0.1.0 accepted these names.
START_TEST(an_operation_without_a_format_leaves_the_packing_names_free) {
  ck_assert_int_eq(plan_yaml("operations: {up: {" F32 "}, up_pack: {" F32 "}}").error_count, 0);
}

// Checkpoints' own words come first.
static const char *const kSynonyms[][2] = {
    {"format: GPTQ, bits: 4, group_size: 128, sym: false, desc_act: false", "format: gptq"},
    {"format: gptq, group_size: -1, sym: true, desc_act: true",
     "format: gptq, group: all, symmetric: true, act_order: true"},
    {"format: pack-quantized, num_bits: 8, scale_type: bfloat16",
     "format: pack_quantized, bits: 8"},
    {"checkpoint_format: gptq_v2", "format: gptq_v2"},
    {"format: pack-quantized, group_size: null, actorder: null",
     "format: pack_quantized, group: all"},
    {"format: pack-quantized, actorder: weight", "format: pack_quantized"},
    {"format: pack-quantized, actorder: group", "format: pack_quantized, act_order: true"},
    {"format: nvfp4-pack-quantized", "format: nvfp4"},
    {"format: MXFP4, group: 32, symmetric: true, scale_type: e8m0", "format: mxfp4"},
    {"format: nvfp4, group_size: 16, scale_type: float8_e4m3fn", "format: nvfp4"}};

START_TEST(respelling_changes_nothing) {
  ck_assert(strcmp(generate_all(config_with(kSynonyms[_i][0], "{}")),
                   generate_all(config_with(kSynonyms[_i][1], "{}"))) == 0);
}

// They all differ in what the kernel does with the same bytes.
static const char *const kKinds[] = {"format: gptq",
                                     "format: gptq_v2",
                                     "format: awq",
                                     "format: pack_quantized",
                                     "format: mxfp4",
                                     "format: nvfp4",
                                     "format: gptq, bits: 8",
                                     "format: gptq, group: 32",
                                     "format: gptq, group: all",
                                     "format: gptq, symmetric: true",
                                     "format: gptq, act_order: true",
                                     "format: gptq, scale_type: f32",
                                     "type: u8, layout: col"};

static const char *kernel_name(const char *yaml) {
  const Planned planned = plan_yaml(yaml);
  ck_assert_msg(planned.error_count == 0, "%s", planned.messages);
  return planned.catalog.kernels[0].name;
}

START_TEST(each_kind_has_its_own_name_and_survives_being_written) {
  const char *yaml = config_with(kKinds[_i], "{tile: 16x64x128}");
  const Config config = plan_yaml(yaml).catalog.config;
  ck_assert_str_eq(kernel_name(config_format(&arena, &config, "test.yaml")), kernel_name(yaml));
  for (int other = 0; other < _i; ++other)
    ck_assert_str_ne(kernel_name(config_with(kKinds[other], "{tile: 16x64x128}")),
                     kernel_name(yaml));
}

// The layers of Llama 3 8B, Qwen2.5 0.5B, gpt-oss and DeepSeek-V2-Lite, and GPT-2's odd vocabulary.
START_TEST(packing_adds_at_most_a_twentieth) {
  static const long long kLayers[][2] = {
      {14336, 4096}, {896, 4864}, {5760, 2880}, {2048, 10944}, {50257, 768}};
  const Catalog catalog = plan_yaml(config_with(kKinds[_i], "{}")).catalog;
  const Weights *weights = &catalog.config.operations->b.weights;
  const LauncherPacking packing = narrow_packing(catalog.config.operations);
  for (int i = 0; i < COUNT_OF(kLayers); ++i) {
    const long long n = kLayers[i][0], k = kLayers[i][1];
    const long long factor_bits =
        8 * kGroupScaleTypes[weights->scale_type].bytes + (weights->symmetric ? 0 : weights->bits);
    const long long stored_bits = n * k * weights->bits + (weights->act_order ? 32 * k : 0) +
                                  n * launcher_divide_up(k, weights->group) * factor_bits;
    ck_assert_int_le(100 * 8 * launcher_packed_bytes(&packing, n, k), 105 * stored_bits);
  }
}

void add_weights_tests(TCase *tests) {
  ADD_TABLE_TEST(tests, a_mistake_is_named, kMistakes);
  tcase_add_test(tests, an_operation_without_a_format_leaves_the_packing_names_free);
  ADD_TABLE_TEST(tests, respelling_changes_nothing, kSynonyms);
  ADD_TABLE_TEST(tests, each_kind_has_its_own_name_and_survives_being_written, kKinds);
  // The last kind has no format.
  tcase_add_loop_test(tests, packing_adds_at_most_a_twentieth, 0, COUNT_OF(kKinds) - 1);
}
