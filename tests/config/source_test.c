// Kernel entries with a `source`. tests/scripts/source_test.sh compiles and runs such kernels.
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "config/source_file.h"
#include "emit/emit.h"
#include "support.h"
#include "tune/winner.h"

#define KEYS "tile: 64x64x32, stages: 3"
#define BIASED BF16 ", inputs: {bias: column}, epilogue: relu(acc + bias)"

static const char *folder;
static const char *original; // the emitted kernel of KEYS, which is also in the file my.cu

static const char *emit_first(Planned planned) {
  const char *error = NULL;
  ck_assert_msg(planned.error_count == 0, "%s", planned.messages);
  const char *text =
      emit_kernel(&arena, &kTemplates, &planned.catalog, planned.catalog.kernels, &error);
  ck_assert_msg(text, "%s", error);
  return text;
}

static const char *replaced(const char *text, const char *part, const char *replacement) {
  ASSERT_CONTAINS(text, part);
  Text result;
  text_open(&result);
  for (const char *at; (at = strstr(text, part)); text = at + strlen(part))
    fprintf(result.stream, "%.*s%s", (int)(at - text), text, replacement);
  fputs(text, result.stream);
  return text_close(&result, &arena);
}

static void enter_scratch_folder(void) {
  folder = mkdtemp(arena_format(&arena, "/tmp/tilegen-test-XXXXXX"));
  ck_assert(folder && chdir(folder) == 0 && mkdir("sub", S_IRWXU) == 0);
  original = emit_first(plan_kernels(BF16, "{" KEYS "}"));
  ck_assert(file_write("my.cu", original));
}

static void remove_scratch_folder(void) {
  directory_remove("sub");
  directory_remove(folder);
}

static const char *name_of(const char *kernel) {
  const Planned planned = plan_kernels(BF16, kernel);
  ck_assert_str_eq(planned.messages, "");
  return planned.catalog.kernels[0].name;
}

static const char *keys_of(const char *matrices, const char *kernel) {
  const Plan plan = plan_one(matrices, kernel);
  return request_format(&arena, &plan.resolved);
}

static const struct {
  const char *matrices, *kernel;
} kKernels[] = {
    {BF16, "{tile: 16x64x64, split_k: auto, repack: true}"},
    {BF16, "{tile: 64x64x64, schedule: ping_pong, cluster: auto, split_k: stream}"},
    {BIASED ", outputs: {pre: {value: acc + bias, type: f32}}", "{arch: sm_80, align: 2}"},
    {F16 ", epilogue: silu(acc) * acc2", "{arch: sm_70}"},
    {"a: {type: f16, layout: row}, b: {type: f16, layout: col, constant: true}", "{}"},
    {MATRICES("e4m3", "row", "col") ", fast_accum: true", "{cluster: 2x1}"},
    {MATRICES("tf32", "row", "row"), "{mma: wgmma, swap: false}"},
    {TF32X3, "{tile: 64x64x32}"},
    {F32, "{thread_map: {a: warp_raked}, residue: loop}"}};

START_TEST(the_banner_supplies_every_key) {
  const char *matrices = kKernels[_i].matrices;
  ck_assert(file_write("my.cu", emit_first(plan_kernels(matrices, kKernels[_i].kernel))));
  ck_assert_str_eq(keys_of(matrices, "{source: my.cu}"), keys_of(matrices, kKernels[_i].kernel));
  ck_assert_str_eq(plan_kernels(matrices, "{source: my.cu}").messages, "");
}

START_TEST(a_key_in_the_entry_wins) {
  ck_assert_str_eq(keys_of(BF16, "{source: my.cu, stages: 2, tile: 64x64x64}"),
                   keys_of(BF16, "{stages: 2, tile: 64x64x64}"));
  ASSERT_CONTAINS(plan_kernels(BF16, "{source: my.cu, split_k: 2}").messages,
                  "warning: `split_k` is 2 here and left at its default in the banner of my.cu");
}

START_TEST(neither_an_edit_nor_a_move_renames_the_kernel) {
  const char *name = name_of("{source: my.cu}");
  ck_assert_str_ne(name, name_of("{" KEYS "}"));
  ck_assert(file_write("sub/my.cu", arena_format(&arena, "/* mine */\n%s// edited", original)));
  ck_assert_str_eq(name, name_of("{source: sub/my.cu}"));
  const Planned planned = plan_kernels(BF16, "[{source: my.cu}, {source: ./my.cu}, {" KEYS "}]");
  ck_assert(planned.error_count == 0 && planned.catalog.kernel_count == 2);
}

START_TEST(a_byte_order_mark_and_crlf_change_nothing) {
  const char *copy = emit_first(plan_kernels(BF16, "{source: my.cu}"));
  const char *windows = replaced(original, "\n", "\r\n");
  ck_assert(file_write("my.cu", arena_format(&arena, "%s%s", kByteOrderMark, windows)));
  ck_assert_str_eq(emit_first(plan_kernels(BF16, "{source: my.cu}")), copy);
}

static const struct {
  const char *matrices, *kernels;
  const char *part, *replacement; // an edit to my.cu
  const char *message;
} kErrors[] = {
    {BF16, "{source: absent.cu}",
     .message = "test.yaml:2:21: error: the source absent.cu cannot be read: No such file"},
    {BF16, "{source: sub}", .message = "the source sub is not a regular file"},
    {BF16, "{source: [my.cu, b.cu]}", .message = "must be the path of one file, not a list of 2"},
    {BF16, "{source: ''}", .message = "must be the path of one file"},
    {BF16, "{source: \"a\\nb\"}", .message = "must be the path of one file"},
    {BF16, "{source: my.cu, sweep: {stages: [2, 3]}}", .message = "cannot be part of a sweep"},
    {BF16, "{sweep: {source: [my.cu]}}", .message = "cannot be part of a sweep"},
    {BF16, "{source: my.cu, arch: [sm_80, sm_90a]}", .message = "takes one `arch`"},
    {BF16, "{source: my.cu, stages: 99}", .message = "test.yaml:2:36: error: "},
    {BF16, "{source: my.cu, tile: 64x48x32}", .message = "test.yaml:2:21: error: warpgroups of"},
    {BF16, "[{source: my.cu}, {source: sub/my.cu}]", .message = "rename one file"},
    {F16, "{source: my.cu}",
     .message = "its banner has `a: {type: bf16, layout: row}` where `op` has `a: {type: f16,"},
    {BF16 ", d: {layout: col}", "{source: my.cu}", .message = "`d: {type: bf16, layout: col}`"},
    {BF16 ", epilogue: relu(acc)", "{source: my.cu}",
     .message = "has nothing more where `op` has `epilogue: \"relu(acc)\"`"},
    {BF16, "{source: my.cu}", "operations:", "", "is not a kernel file that tilegen emitted"},
    {BF16, "{source: my.cu}", "namespace kernel_", "namespace mine_", "lacks the line `namespace"},
    {BF16, "{source: my.cu}", "_sm90a_", "_", "has lost its kernel's name"},
    {BF16, "{source: my.cu}", "stages: 3", "stages: few", "has an error in its banner, on line "},
    {BF16, "{source: my.cu}", "stages: 3", "source: my.cu", "keys of exactly one kernel"},
    {BF16, "{source: my.cu}", "kInterfaceVersion", "kOther", "from tilegen 0.1.0"},
    {BF16, "{source: my.cu}", "kInterfaceVersion = ", "kInterfaceVersion = 90",
     "and this tilegen launches kernels of version"}};

START_TEST(an_error_names_its_cause) {
  ck_assert(file_write("sub/my.cu", original));
  if (kErrors[_i].part)
    ck_assert(file_write("my.cu", replaced(original, kErrors[_i].part, kErrors[_i].replacement)));
  const Planned planned = plan_kernels(kErrors[_i].matrices, kErrors[_i].kernels);
  ASSERT_CONTAINS(planned.messages, kErrors[_i].message);
  ck_assert_int_eq(planned.error_count, 1);
}

START_TEST(other_files_are_refused) {
  ck_assert(file_write("copy.cu", emit_first(plan_kernels(BF16, "{source: my.cu}"))));
  ASSERT_CONTAINS(plan_kernels(BF16, "{source: copy.cu}").messages, "name the original instead");
  ck_assert_int_eq(truncate("my.cu", kMaxSourceBytes), 0);
  ASSERT_CONTAINS(plan_kernels(BF16, "{source: my.cu}").messages, "contains a NUL character");
  ck_assert_int_eq(truncate("my.cu", kMaxSourceBytes + 1), 0);
  ASSERT_CONTAINS(plan_kernels(BF16, "{source: my.cu}").messages, "passes the limit");
}

START_TEST(a_written_config_finds_the_file_from_its_own_folder) {
  const Config config = plan_kernels(BF16, "{source: my.cu, stages: 2}").catalog.config;
  ASSERT_CONTAINS(config_format(&arena, &config, "sub/tuned.yaml"),
                  "- {source: \"../my.cu\", stages: 2}\n");
  ASSERT_CONTAINS(config_format(&arena, &config, "../tuned.yaml"),
                  arena_format(&arena, "\"%s/my.cu\"", strrchr(folder, '/') + 1));
  const char *absolute = arena_format(&arena, "{source: \"%s/my.cu\"}", folder);
  const Config fixed = plan_kernels(BF16, absolute).catalog.config;
  ASSERT_CONTAINS(config_format(&arena, &fixed, "sub/tuned.yaml"), absolute);
}

START_TEST(tune_tries_it_and_can_name_it_as_the_winner) {
  const Size size = {.m = 64, .n = 64, .k = 64, .batch = 1};
  const Catalog catalog = plan_kernels(BF16, "{source: my.cu}").catalog;
  const SearchSpace space = search_space(&arena, &catalog, 0, &kH100);
  const Shortlist list = shortlist_make(&arena, &space, size, 2);
  const Kernel *kernel = &list.catalog.kernels[list.candidates[0].kernel];
  ck_assert_str_eq(kernel->name, catalog.kernels[0].name);

  tuned_put(&arena, &catalog.config.operations->tuned,
            winner_entry(&kernel->plan, list.candidates[0].variant, "card", size));
  const Planned tuned = plan_yaml(config_format(&arena, &catalog.config, "test.yaml"));
  ck_assert_str_eq(tuned.messages, "");
  ck_assert(tuned.catalog.kernel_count == 1 && tuned.catalog.ranges->tuned_count == 1);
  ck_assert_str_eq(tuned.catalog.kernels[0].name, kernel->name);
}

void add_source_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, enter_scratch_folder, remove_scratch_folder);
  ADD_TABLE_TEST(tests, the_banner_supplies_every_key, kKernels);
  tcase_add_test(tests, a_key_in_the_entry_wins);
  tcase_add_test(tests, neither_an_edit_nor_a_move_renames_the_kernel);
  tcase_add_test(tests, a_byte_order_mark_and_crlf_change_nothing);
  ADD_TABLE_TEST(tests, an_error_names_its_cause, kErrors);
  tcase_add_test(tests, other_files_are_refused);
  tcase_add_test(tests, a_written_config_finds_the_file_from_its_own_folder);
  tcase_add_test(tests, tune_tries_it_and_can_name_it_as_the_winner);
}
