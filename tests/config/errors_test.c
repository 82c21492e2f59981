// Each kind of mistake in a config gets a message that gives its place and its cause.
#include "config/foreign_keys.h"
#include "support.h"

#define OP(body) "operations:\n  op: {" body "}\n"

static const char *const kMistakes[][2] = {
    {"", "test.yaml:1:1: error: the file is empty"},
    {"# only a comment\n", "the file is empty"},
    {"- 1\n", "1:1: error: a config must be a mapping"},
    {"name: x\n", "a config needs `operations`"},
    {"operations: {}\n", "must map at least one name"},
    {"operations:\n\top: {}\n", "2:1: error: this line is indented with a tab"},
    {"# a\u00A0comment\noperations: {op: [}\n", "invalid YAML"},
    {"name:\u00A0x\n" OP(F32), "1:6: error: the character <U+00A0> only looks like a space"},
    {"name: x\narch\uFF1Asm_80\n" OP(F32), "2:5: error: the character <U+FF1A>"},
    {"name: caf\xE9\n", "1:10: error: the file is not UTF-8"},
    {"name: a\nname: b\n" OP(F32), "2:1: error: duplicate key `name`; it is also on line 1"},
    {"name: a\nName: b\n" OP(F32), "2:1: error: duplicate key `Name`"},
    {OP(F32) "  op: {" F32 "}\n", "3:3: error: duplicate key `op`"},
    {OP(F32) "---\n" OP(F32), "3:1: error: a second YAML document"},
    {"x-a: &a [*a]\n" OP(F32), "1:10: error: alias `*a` lies inside its own anchor"},
    {"operations: *nothing\n", "has no anchor"},
    {OP("<<: 3, " F32), "`<<` needs a mapping"},
    {"version: 2\nnovelty: 1\n",
     "1:10: error: this config has version 2; this tilegen reads version 1"},
    {"opertions: {}\n",
     "1:1: error: unknown top-level key `opertions`; did you mean `operations`?"},
    {OP(F32 ", kernels: [{stgaes: 2}]"), "did you mean `stages`?"},
    {OP(F32 ", kernels: [{tile: 64x64}]"), "tile must be MxNxK"},
    {OP(F32 ", kernels: [{tile: -64x64x8}]"), "tile must be MxNxK"},
    {OP(F32 ", kernels: [{tile: 99999999999999999999x1x1}]"), "passes the limit"},
    {OP(F32 ", kernels: [{stages: 2.5}]"), "must be a whole number"},
    {OP(F32 ", kernels: [{stages: [2, 3]}]"), "to try several, write `sweep"},
    {OP(F32 ", kernels: []"), "`kernels` is empty"},
    {OP(F32 ", kernels: [{sweep: {}}]"), "this sweep is empty"},
    {OP(F32 ", kernels: [{sweep: {tile: []}}]"), "the list for `tile` is empty"},
    {OP(F32 ", kernels: [{sweep: {stages: [1, 33]}}]"), "none of its 2 points is legal"},
#define SCALED(a, b) "a: {type: e4m3, layout: row, " a "}, b: {type: e4m3, layout: col, " b "}"
    {OP(SCALED("scale: 1x32", "")),
     "its blocks are 1x128 or 128x128, not 1x32\n  try: scale: 1x128"},
    {OP(SCALED("", "scale: {block: 1x128}")),
     "B is K x N, and its blocks are 128x1 or 128x128, not 1x128\n  try: block: 128x1"},
    {OP(SCALED("scale: {type: f32}", "")), "`scale` needs a `block`"},
    {OP(SCALED("scale: {block: 1x128, type: f16}", "")), "scales are f32 or bf16"},
    {OP(SCALED("scale: {block: 1x128, round: power_of_two}", "")), "`round` is for scales that"},
    {OP(SCALED("from: bf16", "")), "needs such scales\n  try: scale: 1x128"},
    {OP(SCALED("scale: 1x128, from: f32", "")), "quantizes A from bf16 or f16"},
    {OP(SCALED("scale: {block: 1x128, type: bf16}, from: f16", "")), "a call computes are f32"},
    {OP(SCALED("", "scale: 128x1, from: bf16")), "a call quantizes only A"},
    {OP(BF16 ", d: {type: e4m3, scale: 128x128}"), "the blocks of D are 1x128, not 128x128"},
    {OP(BF16 ", d: {scale: 1x128}"), "not of bf16\n  try: type: e4m3"},
    {OP(BF16 ", d: {type: u8, scale: 1x128}"), "which u8 lacks"},
    {OP(BF16 ", d: {type: s8, layout: col, scale: 1x128}"), "a scaled D is row-major"},
    {OP(BF16 ", d: {type: s8, scale: 1x128}, epilogue: acc + c"), "codes without their scales"},
    {OP(BF16 ", d: {type: s8, scale: 1x128}, kernels: {tile: 128x256x64}"),
     "its N must be 128, not 256\n  try: tile: 128x128x64"},
    {OP(BF16 ", d: {type: s8, scale: 1x128}, kernels: {tile: 16x128x64, reduce: cluster}"),
     "that share a scale of D"},
    {OP(SCALED("scale: 1x128", "") ", fast_accum: true"), "`fast_accum` has no meaning"},
    {OP(SCALED("scale: 1x128", "") ", inputs: {a_scale: scalar}, epilogue: acc * a_scale"),
     "`scale` gives this operation the field `a_scale`"},
    {OP(SCALED("scale: 1x128", "") ", kernels: {tile: 64x64x96}"),
     "must divide that or be a multiple, and 96 does not\n  try: tile: 64x64x"},
    {OP(SCALED("scale: 1x128", "") ", kernels: {mma: sliced}"),
     "a sliced kernel takes and computes no scales"},
    {OP(SCALED("scale: 1x128, from: f16", "") ", kernels: {repack: false}"),
     "repacking is what quantizes A"},
    {OP("a: {type: bf16, layout: row, scale: 1x128}, b: {type: bf16, layout: col}"),
     "`scale` is for a matrix of e4m3, e5m2, s8 or u8, not of bf16"},
    {OP("a: {type: s8, layout: row, scale: 1x128}, b: {type: s8, layout: col}, accumulator: s32"),
     "where A is s8 and there are scales, it must be f32"},
    {OP(F32 ", kernels: [{stages: 2, sweep: {stages: [2]}}]"), "both swept and fixed"},
    {OP(MATRICES("int4", "row", "col")), "give B the `format` of their checkpoint"},
    {OP(MATRICES("fp4", "row", "col")), "4-bit weights have no `type`"},
    {OP(MATRICES("u32", "row", "col")), "unknown type `u32`; expected f64, f32"},
    {OP(MATRICES("s16", "row", "col")), "unknown type `s16`"},
    {OP(MATRICES("e4m3fnuz", "row", "col")), "unknown type `e4m3fnuz`"},
    {OP(MATRICES("c32", "row", "col")), "there are no complex types"},
    {OP(MATRICES("cf32", "row", "col")), "there are no complex types"},
    {OP(MATRICES("complex64", "row", "col")), "there are no complex types"},
    {OP(MATRICES("cuComplex", "row", "col")), "there are no complex types"},
    {OP(MATRICES("torch.bfloat16", "row", "col")), "is written `bf16` here"},
    {OP(MATRICES("half_t", "row", "col")), "is written `f16` here"},
    {OP(MATRICES("float_e4m3_t", "row", "col")), "is written `e4m3` here"},
    // Triton's and CUTLASS's keys, wherever they are put.
    {OP(F32 ", kernels: {num_warps: 4}"), "warps follows from a kernel's `tile` and its `warp`"},
    {OP(F32 ", kernels: {BLOCK_M: 64}"), "are a kernel's `tile`\n  try: tile: 128x256x64"},
    {OP(F32 ", kernels: {sweep: {BLOCK_SIZE_K: [32, 64]}}"), "are a kernel's `tile`"},
    {OP(F32 ", kernels: {GROUP_M: 8}"), "no key sets the order of the tiles"},
    {OP(F32 ", kernels: {num_ctas: 2}"), "try: cluster: 2x1"},
    {OP(F32 ", kernels: {ThreadblockShape: 8x8x8}"), "are a kernel's `tile`"},
    {OP(F32 ", kernels: {ClusterShape: 2x1x1}"), "try: cluster: 2x1"},
    {OP(F32 ", num_stages: 3"), "unknown operation key `num_stages`; the number of K tiles"},
    {OP(F32 ", ElementA: float"), "try: a: {type: bf16, layout: row}"},
    {"ArchTag: Sm80\n" OP(F32), "try: arch: sm_80"},
    {OP(MATRICES("fp8", "row", "col")), "give e4m3 or e5m2"},
    {OP(MATRICES("s32", "row", "col")), "s32 is a type for sums and D"},
    {OP("a: {type: f32, layout: row, constant: true}, b: {type: f32, layout: row}"),
     "2:46: error: only B, which holds the weights, can be `constant`\n  try: constant: false"},
    {OP(BF16 ", d: {constant: true}"), "only B, which holds the weights, can be `constant`"},
    {OP(BF16 ", fast_accum: true"), "`fast_accum` is for e4m3 and e5m2, not for bf16"},
    {OP(BF16 ", math: tf32x3"), "`math: tf32x3` is for f32, not for bf16"},
    {OP(F32 ", math: tf32"), "unknown kind of math `tf32`"},
    {OP(F32 ", kernels: [{thread_map: warp_rakd}]"), "did you mean `warp_raked`?"},
    {OP(F32 ", sizes: [64x64]"), "a size must be MxNxK or MxNxKxBATCH"},
    {"arch: sm_91\n" OP(F32), "1:7: error: unknown arch `sm_91`"},
    {"arch: sm_80, sm_90\n" OP(F32), "a list needs brackets"},
    {OP("a: {type: f32, layout: row}"), "this operation needs `b`"},
    {OP("a: {type: f32}, b: {type: f32, layout: row}"), "`a` needs a `layout`"},
    {OP("a: {type: f32\xC2\xA0, layout: row}, b: {type: f32, layout: row}"), "`f32<U+00A0>`"},
    {OP("a: {type: f32, layout: row}, b: {type: f16, layout: row}"),
     "B is f16; where A is f32, it must be f32\n  try: type: f32"},
    {OP("a: {type: f32, layout: col}, b: {type: f32, layout: row}"), "D's layout has no default"},
    {OP(BF16 ", d: {type: tf32}"), "only A and B can be tf32"},
    {OP(BF16 ", accumulator: f16"), "the accumulator is f16; where A is bf16, it must be f32"},
    // A name never becomes code, a path or a shell word.
    {"name: ../x\n" OP(F32), "is no C identifier"},
    {"name: \"a; rm -rf\"\n" OP(F32), "is no C identifier"},
    {"name: \"a\\n\"\n" OP(F32), "is no C identifier"},
    {"name: \"a\\0b\"\n" OP(F32), "NUL"},
    {"name: class\n" OP(F32), "is a C or C++ keyword"},
    {"operations: {\"*/x\": {" F32 "}}", "is no C identifier"},
    {"operations: {up: {" F32 "}, up_init: {" F32 "}}",
     "collides with operation `up` over the symbol `test_up_init`"},
    {"operations: {prepare: {" F32 "}}", "collides with the catalog"},
    {"name: static\noperations: {cast: {" F32 "}}", "keyword"},
    {"name: size\noperations: {t: {" F32 "}}", "collides with C or C++"},
};

START_TEST(a_mistake_is_named) {
  const Planned planned = plan_yaml(kMistakes[_i][0]);
  ck_assert_int_gt(planned.error_count, 0);
  ASSERT_CONTAINS(planned.messages, kMistakes[_i][1]);
}

START_TEST(one_run_reports_reading_and_planning_errors_in_order) {
  const Planned planned = plan_yaml("operations:\n"
                                    "  up:\n"
                                    "    a: {type: f16, layout: row}\n"
                                    "    b: {type: f16, layout: col}\n"
                                    "    kernels:\n"
                                    "      - {tile: 128x256x64, stages: 6}\n"
                                    "      - {tlie: 128x256x64}\n"
                                    "      - {tile: 128x100x64}\n");
  ck_assert_str_eq(planned.messages,
                   "test.yaml:6:36: error: 6 stages of tile 128x256x64 need 311392 bytes of shared "
                   "memory; sm_90a has 232448\n"
                   "  try: stages: 4\n"
                   "test.yaml:7:10: error: unknown kernel key `tlie`; did you mean `tile`?\n"
                   "test.yaml:8:16: error: tile 128x100x64 is no multiple of wgmma's smallest "
                   "instruction, 64x8x16\n"
                   "  try: tile: 128x96x64\n");
}

START_TEST(a_run_prints_at_most_twenty) {
  const char *kernels = "";
  for (int i = 0; i < 30; ++i)
    kernels = arena_format(&arena, "%s{stages: %d},\n", kernels, 33 + i);
  const Planned planned = plan_kernels(F32, arena_format(&arena, "[%s]", kernels));
  int shown = 0;
  for (const char *at = planned.messages; (at = strstr(at, ": error: ")); ++at)
    ++shown;
  ck_assert_int_eq(shown, 20);
  ASSERT_CONTAINS(planned.messages, "more follow");
}

START_TEST(a_system_headers_name_gets_a_warning) {
  const Planned planned = plan_yaml("name: math\n" OP(F32));
  ck_assert_int_eq(planned.error_count, 0);
  ASSERT_CONTAINS(planned.messages,
                  "1:7: warning: the catalog's math.h will hide the system header");
}

static bool is_legal_in_operation(const char *keys) {
  return plan_yaml(arena_format(&arena, OP("<<: {" BF16 "}, %s"), keys)).error_count == 0;
}

START_TEST(the_example_for_a_foreign_key_is_legal) {
  for (const ForeignKey *key = kForeignKeys; key->spellings; ++key) {
    if (!key->example || strstr(key->example, "tf32")) // that one needs B to change too
      continue;
    const char *as_kernel = arena_format(&arena, "kernels: [%s]", key->example);
    ck_assert_msg(is_legal_in_operation(as_kernel) || is_legal_in_operation(key->example), "%s",
                  key->example);
  }
}

void add_errors_tests(TCase *tests) {
  tcase_add_test(tests, the_example_for_a_foreign_key_is_legal);
  tcase_add_test(tests, a_system_headers_name_gets_a_warning);
  ADD_TABLE_TEST(tests, a_mistake_is_named, kMistakes);
  tcase_add_test(tests, one_run_reports_reading_and_planning_errors_in_order);
  tcase_add_test(tests, a_run_prints_at_most_twenty);
}
