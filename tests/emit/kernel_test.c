#include "base/text.h"
#include "emit/emit.h"
#include "emit/manifest.h"
#include "emit/wrap.h"
#include "support.h"

static const char *source_of(const Planned *planned) {
  const char *error = NULL;
  ck_assert_msg(planned->error_count == 0, "%s", planned->messages);
  const char *source =
      emit_kernel(&arena, &kTemplates, &planned->catalog, planned->catalog.kernels, &error);
  ck_assert_msg(source, "%s", error);
  return source;
}

static const char *const kKernels[][2] = {
    {BF16, "{tile: 128x200x64, cluster: 2x1}"},
    {BF16 ", d: {type: f32, layout: col}", "{store: staged}"},
    {BF16, "{arch: sm_70, mma: simt}"},
    {F32, "{tile: 48x96x6}"},
    {F16 ", accumulator: f16", "{arch: sm_70}"},
    {BF16, "{arch: sm_80, residue: loop, thread_map: {a: warp_striped}}"},
    {MATRICES("s8", "row", "row"), "{}"},
    {MATRICES("e4m3", "row", "col") ", fast_accum: true", "{}"}};

static Planned plan_banner(const char *source) {
  Text yaml;
  text_open(&yaml);
  for (const char *line = strstr(source, "//   name:"); text_starts_with(line, "//   ");
       line = strchr(line, '\n') + 1)
    fprintf(yaml.stream, "%.*s", (int)strcspn(line, "\n") - 4, line + 5);
  return plan_yaml(text_close(&yaml, &arena));
}

START_TEST(the_banner_regenerates_the_file) {
  const Planned planned = plan_kernels(kKernels[_i][0], kKernels[_i][1]);
  const char *source = source_of(&planned);
  const Planned again = plan_banner(source);
  ck_assert(strcmp(source_of(&again), source) == 0);
}

START_TEST(the_manifest_holds_a_config_for_each_kernel) {
  const Planned planned = plan_kernels(kKernels[_i][0], kKernels[_i][1]);
  json_t *manifest = manifest_describe(&arena, &planned.catalog);
  Text entry;
  text_open(&entry);
  json_dumpf(json_object_get(json_array_get(json_object_get(manifest, "kernels"), 0), "config"),
             entry.stream, 0);
  json_decref(manifest);
  const Planned again = plan_kernels(kKernels[_i][0], text_close(&entry, &arena));
  ck_assert(strcmp(source_of(&again), source_of(&planned)) == 0);
}

START_TEST(a_kernel_holds_only_what_it_uses) {
  const Planned simt = plan_kernels(F32, "{tile: 64x32x8}"),
                direct = plan_kernels(BF16, "{store: direct}");
  ASSERT_CONTAINS(source_of(&simt), "kM = 64, kN = 32, kK = 8;");
  ck_assert(!strstr(source_of(&simt), "asm") && !strstr(source_of(&simt), "TensorMap"));
  ASSERT_CONTAINS(source_of(&direct), "wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16");
  static const char *const kAbsent[] = {"stmatrix", "tma_store", "multicast", "ClusterShape",
                                        "_f16"};
  for (int i = 0; i < COUNT_OF(kAbsent); ++i)
    ck_assert_msg(!strstr(source_of(&direct), kAbsent[i]), "it holds %s", kAbsent[i]);
}

START_TEST(only_the_standalone_launcher_includes_a_header) {
  const Planned planned = plan_kernels(kKernels[_i][0], kKernels[_i][1]);
  const char *source = source_of(&planned);
  const char *launcher = strstr(source, "\n#ifdef TILEGEN_STANDALONE\n");
  ck_assert(launcher && strstr(source, "\n#include") > launcher);
}

static const char *const kParts[][3] = {
    {F32, "{thread_map: stripmined}", "StripminedThreadMapA"},
    {F32, "{tile: 32x32x32, warp: 32x32, thread_map: {a: thread_contiguous}}",
     "ThreadContiguousThreadMapA"},
    {F32, "{thread_map: thread_strided}", "ThreadStridedThreadMapA"},
    {F32, "{thread_map: {b: warp_raked}}", "WarpRakedThreadMapB"},
    {F32, "{thread_map: warp_striped}", "WarpStripedThreadMapA"},
    {F32, "{thread_map: thread_tile_2d}", "ThreadTile2dThreadMapA"},
    {F32, "{thread_map: transposed_simt}", "TransposedSimtThreadMapA"},
    {F32, "{thread_map: transposed_warp}", "TransposedWarpThreadMapA"},
    {MATRICES("s8", "row", "row"), "{}", "TransposedTile2dThreadMapB"},
    {F32, "{residue: prologue}", "void rollback()"},
    {F32, "{store: staged}", "struct StagedStore"},
    {F16, "{arch: sm_70}", "mma.sync.aligned.m8n8k4"},
    {F16, "{arch: sm_75}", "mma.sync.aligned.m16n8k8"},
    {F16, "{arch: sm_80}", "cp.async.cg"},
    {MATRICES("s8", "row", "col"), "{mma: simt}", "dp4a.s32.s32"}};

START_TEST(a_chosen_part_shows_by_name) {
  const Planned planned = plan_kernels(kParts[_i][0], kParts[_i][1]);
  ASSERT_CONTAINS(source_of(&planned), kParts[_i][2]);
}

START_TEST(a_long_expression_is_wrapped_and_still_regenerates_the_file) {
  Text terms;
  text_open(&terms);
  for (int i = 0; i < 8; ++i)
    fprintf(terms.stream, "%s relu(acc * %d - a_rather_long_name)", i % 2 ? " -" : " +", i + 2);
  const char *sum = text_close(&terms, &arena);
  const char *keys = arena_format(&arena,
                                  BF16 ", inputs: {a_rather_long_name: column}, "
                                       "outputs: {y: 'acc%s'}, epilogue: 'acc%s'",
                                  sum, sum);
  const Planned planned = plan_kernels(keys, "{tile: 64x64x64}");
  const char *source = source_of(&planned);
  for (const char *line = source; *line; line = strchr(line, '\n') + 1)
    ck_assert_int_le(strcspn(line, "\n"), kSourceColumns);
  const Planned again = plan_banner(source);
  ck_assert(strcmp(source_of(&again), source) == 0);
}

void add_kernel_tests(TCase *tests) {
  ADD_TABLE_TEST(tests, a_chosen_part_shows_by_name, kParts);
  ADD_TABLE_TEST(tests, the_banner_regenerates_the_file, kKernels);
  ADD_TABLE_TEST(tests, the_manifest_holds_a_config_for_each_kernel, kKernels);
  tcase_add_test(tests, a_long_expression_is_wrapped_and_still_regenerates_the_file);
  tcase_add_test(tests, a_kernel_holds_only_what_it_uses);
  ADD_TABLE_TEST(tests, only_the_standalone_launcher_includes_a_header, kKernels);
}
