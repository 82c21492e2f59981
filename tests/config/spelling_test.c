// A file as people really type it generates the same bytes as a clean one.
#include "support.h"

static const char kClean[] = "name: mlp\n"
                             "arch: sm_90a\n"
                             "operations:\n"
                             "  up:\n"
                             "    a: {type: f16, layout: row}\n"
                             "    b: {type: f16, layout: col}\n"
                             "    d: {type: f32}\n"
                             "    kernels:\n"
                             "      - {tile: 128x256x64, cluster: 2x1, stages: 3}\n"
                             "      - {arch: sm_80, mma: simt, tile: 64x64x8}\n";

// Each replaces every occurrence of the first text.
static const char *const kRespellings[][2] = {
    {"f16", "half"},
    {"f16", "FP16"},
    {"f16", "float16"},
    {"f32", "float"},
    {"f32", "fp32"},
    {"row", "row_major"},
    {"row", "RowMajor"},
    {"col", "column"},
    {"col", "column_major"},
    {"col", "Column-Major"},
    {"sm_90a", "sm90a"},
    {"sm_90a", "sm_90"},
    {"sm_90a", "[SM_90A]"},
    {"sm_80", "80"},
    {"sm_80", "'8.0'"},
    {"simt", "SIMT"},
    {"tile:", "Tile:"},
    {"operations:", "OPERATIONS:"},
    {"    a:", "    A:"},
    {"128x256x64", "128 X 256 X 64"},
    {"128x256x64", "128\xC3\x97"
                   "256\xC3\x97"
                   "64"},
    {"128x256x64", "[128, 256, 64]"},
    {"128x256x64", "['128', \"256\", 64]"},
    {"128x256x64", "{m: 128, n: 256, k: 64}"},
    {"128x256x64", "{K: 64, M: 128, N: 256}"},
    {"2x1", "[2, 1, 1]"},
    {"stages: 3", "stages: \"3\""},
    {"\n", "\r\n"},
    {"\n", "\r"},
    {"\n", "  \t\n\n"},
    {"\n", " # \xD0\xBF\xD0\xBB\xD0\xB8\xD1\x82\xD0\xBA\xD0\xB0 \xE7\x93\xA6 \xF0\x9F\x99\x82\n"},
    {"name:", "\xEF\xBB\xBFname:"},
    {"name:", "---\nname:"},
    {"name:", "%YAML 1.1\n---\nversion: 1\nname:"},
    {"64x64x8}\n", "64x64x8}\n...\n"},
    {"64x64x8}\n", "64x64x8}\n---\n"},
    {"64x64x8}\n", "64x64x8}"},
    {"arch: sm_90a\n", ""},
    {"    kernels:\n", "    accumulator: f32\n    sizes: [1x2x3]\n    kernels:\n"},
    {"stages: 3}", "stages: 3, mma: wgmma, warp: 64x256, align: 8, residue: loop}"},
};

static const char *replace(const char *text, const char *from, const char *to) {
  const char *found = strstr(text, from);
  return found ? arena_format(&arena, "%.*s%s%s", (int)(found - text), text, to,
                              replace(found + strlen(from), from, to))
               : text;
}

START_TEST(respelling_changes_nothing) {
  const char *respelled = replace(kClean, kRespellings[_i][0], kRespellings[_i][1]);
  ck_assert_str_ne(respelled, kClean);
  ck_assert_msg(strcmp(generate_all(respelled), generate_all(kClean)) == 0, "differs:\n%s",
                respelled);
}

static const char *const kRewritings[] = {
    "{\"name\":\"mlp\",\"operations\":{\"up\":{\"a\":{\"type\":\"f16\",\"layout\":\"row\"},\n"
    "\t\"b\":{\"type\":\"f16\",\"layout\":\"col\"},\"d\":{\"type\":\"f32\"},\"kernels\":[\n"
    "\t{\"tile\":[128,256,64],\"cluster\":[2,1],\"stages\":3},\n"
    "\t{\"arch\":80,\"mma\":\"simt\",\"tile\":\"64x64x8\"}]}}}",

    "x-half: &half {type: f16, layout: row}\n"
    "x-big: &big {tile: 128x256x64, stages: 7}\n"
    "x-pair: &pair {cluster: 2x1, tile: 64x64x64}\n"
    "name: mlp\n"
    "operations:\n"
    "  up:\n"
    "    a: *half\n"
    "    b: {Layout: col, <<: *half}\n"
    "    d: {type: f32}\n"
    "    kernels:\n"
    "    - <<: [*big, *pair]\n"
    "      stages: 3\n"
    "    - {arch: sm_80, mma: simt, sweep: {tile: [64x64x8, 63x64x8]}}\n"};

START_TEST(rewriting_changes_nothing) {
  ck_assert(strcmp(generate_all(kRewritings[_i]), generate_all(kClean)) == 0);
}

START_TEST(users_names_keep_their_case) {
  ASSERT_CONTAINS(generate_all("name: MyNet\noperations: {UpProj: {" F32 "}}"),
                  "int MyNet_UpProj(");
}

static const char *const kStems[][2] = {{"configs/my-model.v2.yaml", "my_model_v2"},
                                        {"7b.yml", "gemm_7b"},
                                        {"/a.b/int.yaml", "gemm_int"},
                                        {"$(x) `y`;.yaml", "__x___y__"}};

START_TEST(the_default_name_is_the_stem_made_an_identifier) {
  Diagnostics diagnostics = {.arena = &arena, .path = kStems[_i][0]};
  ck_assert_str_eq(config_parse("", 0, &diagnostics).name, kStems[_i][1]);
}

void add_spelling_tests(TCase *tests) {
  ADD_TABLE_TEST(tests, respelling_changes_nothing, kRespellings);
  ADD_TABLE_TEST(tests, rewriting_changes_nothing, kRewritings);
  tcase_add_test(tests, users_names_keep_their_case);
  ADD_TABLE_TEST(tests, the_default_name_is_the_stem_made_an_identifier, kStems);
}
