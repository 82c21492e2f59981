#include "support.h"

static Planned plan_tuned(const char *table) {
  return plan_yaml(arena_format(
      &arena, "operations: {op: {" BF16 ", kernels: {tile: 64x64x64},\n  tuned: %s}}", table));
}

static const char *const kRefused[][2] = {
    {"[card]", "maps the names of cards"},
    {"{card: 16x16x16}", "maps sizes to kernels"},
    {"{card: {16x16: {kernel: {}}}}", "must be MxNxK"},
    {"{card: {32-16x16x16: {kernel: {}}}}", "runs upwards"},
    {"{card: {0-16x16x16: {kernel: {}}}}", "runs upwards"},
    {"{card: {16x16x16: {splits: 2}}}", "needs a `kernel`"},
    {"{card: {16x16x16: {kernel: default}}}", "names one kernel"},
    {"{card: {16x16x16: {kernel: {arch: [80, 90]}}}}", "names one kernel"},
    {"{card: {16x16x16: {kernel: {}}, 16-16 X 16 X 16 X 1: {kernel: {}}}}", "is also on line 2"},
    {"{card: {16x16x16: {kernel: {tile: 60x64x64, swap: no}}}}", "no multiple of wgmma's"},
    {"{card: {16x16x16: {kernel: {}, splits: 0}}}", "counts from 1"},
    {"{card: {16x16x16: {kernel: {}, slices: 2}}}", "only a kernel with `mma: sliced`"},
    {"{card: {16x16x16: {kernel: {mma: sliced}, slices: 3}}}", "a power of two up to 256"},
    {"{card: {16x16x16: {kernel: {mma: sliced}, slices: 512}}}", "a power of two up to 256"},
    {"{card: {16x16x16: {kernel: {}, splits: 2}}}", "give the kernel `split_k: auto`"},
    {"{card: {16x16x16: {kernel: {split_k: auto}, splits: 9}}}", "cannot split K so many ways"},
    {"{card: {16x16x16: {kernel: {}, cluster: 2x1}}}", "give the kernel `cluster: auto`"},
    {"{card: {16x16x16: {kernel: {tile: 64x40x64, cluster: auto}, cluster: 2x1}}}",
     "cannot choose this cluster"}};

START_TEST(a_bad_table_is_refused) {
  const Planned planned = plan_tuned(kRefused[_i][0]);
  ck_assert_int_eq(planned.error_count, 1);
  ASSERT_CONTAINS(planned.messages, "test.yaml:2:");
  ASSERT_CONTAINS(planned.messages, kRefused[_i][1]);
}

START_TEST(a_table_adds_only_the_kernels_that_are_new) {
  const Planned planned = plan_tuned("{x: {1x8x8: &a {kernel: {tile: 64x8x16}}, 2x8x8: *a, 3x8x8: "
                                     "{kernel: {tile: 64x64x64}}}, y: {1x8x8: *a}}");
  const KernelRange *range = planned.catalog.ranges;
  ck_assert_msg(planned.error_count == 0, "%s", planned.messages);
  ck_assert(range->general_count == 1 && range->count == 2 && range->tuned_count == 4);
  ck_assert(range->tuned[0].kernel == 1 && range->tuned[2].kernel == 0 &&
            strcmp(range->tuned[3].card, "y") == 0);
}

START_TEST(a_tuned_range_replaces_the_defaults_entries) {
  const Planned planned =
      plan_yaml("operations: {op: {" BF16
                ", tuned: {NVIDIA H100 80GB HBM3: {1-20x4096x4096: {kernel: {tile: 24x64x64}}}}}}");
  const KernelRange *range = planned.catalog.ranges;
  const LauncherChoices choices = {
      .tuned = range->tuned, .tuned_count = range->tuned_count, .device = &kH100};
  const LauncherTuned *own = launcher_find_tuned(
                          &choices, &(Problem){.m = 16, .n = 4096, .k = 4096, .batch = 1}),
                      *other = launcher_find_tuned(
                          &choices, &(Problem){.m = 128, .n = 4096, .k = 4096, .batch = 1});
  ck_assert(own->kernel == range->general_count && other->kernel < range->general_count);
}

// Every key, and a card whose name would be code if it were pasted.
static const char kEverything[] =
    "name: 'null'\narch: [sm_80, sm_90a]\noperations:\n"
    "  'Null': {a: {type: e4m3, layout: col}, b: {type: e5m2, layout: row}, d: {type: f32, layout: "
    "col}, fast_accum: yes,\n"
    "           kernels: [{arch: 89, thread_map: {b: stripmined}, residue: loop, store: direct, "
    "warp: 32x32, align: 4}]}\n"
    "  up:\n    a: {type: half, layout: row}\n    b: {type: half, layout: col}\n    sizes: "
    "[1-16x64x64, [8, 8, 8, 2]]\n"
    "    kernels:\n      - {mma: simt, tile: 32x32x8, swap: true, split_k: 2, reduce: workspace}\n"
    "      - {arch: 90, schedule: PingPong, repack: true, sweep: {tile: 64x64x64, stages: [2, 3], "
    "split_k: [1, Stream-K]}}\n"
    "    tuned:\n      \"x\\\"}, \\\\ ?\?/ \\n# \\u00e9\":\n"
    "        1x1x999: {kernel: {arch: 90, mma: sliced}, slices: 64}\n"
    "        1-16x64x64x3: {kernel: {arch: 90, tile: 64x64x64, cluster: auto, split_k: auto}, "
    "cluster: 1x2, splits: 2}\n";

START_TEST(a_config_reads_back_as_it_was_written) {
  const Planned planned = plan_yaml(kEverything);
  ck_assert_msg(planned.error_count == 0, "%s", planned.messages);
  const char *written = config_format(&arena, &planned.catalog.config, "test.yaml"),
             *generated = generate_all(kEverything);
  const Config again = plan_yaml(written).catalog.config;
  ck_assert_str_eq(config_format(&arena, &again, "test.yaml"), written);
  ck_assert(strcmp(generate_all(written), generated) == 0);
  ASSERT_CONTAINS(written, "      - 1-16x64x64\n      - 8x8x8x2\n");
  ASSERT_CONTAINS(generated, ".slices = 64");
  ASSERT_CONTAINS(generated,
                  "{.card = \"x\\042\\175\\054 \\134 \\077\\077\\057 \\012\\043 \\303\\251\", "
                  ".least_m = 1, .m = 16, .n = 64, .k = 64, .batch = 3,");
}

void add_tuned_tests(TCase *tests) {
  ADD_TABLE_TEST(tests, a_bad_table_is_refused, kRefused);
  tcase_add_test(tests, a_table_adds_only_the_kernels_that_are_new);
  tcase_add_test(tests, a_tuned_range_replaces_the_defaults_entries);
  tcase_add_test(tests, a_config_reads_back_as_it_was_written);
}
