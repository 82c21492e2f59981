#include "support.h"
#include "tune/winner.h"

static const struct {
  const char *matrices, *kernels;
  Size size;
} kSearches[] = {
    {BF16, "default", {.m = 16, .n = 4096, .k = 4096, .batch = 1}},
    {BF16 ", d: {layout: col}", "{tile: 64x64x64}", {.m = 1500, .n = 3072, .k = 1023, .batch = 1}},
    {GPTQ, "default", {.m = 16, .n = 4096, .k = 4096, .batch = 1}},
    {GPTQ, "{arch: sm_80}", {.m = 300, .n = 1024, .k = 2048, .batch = 1}},
    {BF16 ", groups: m", "default", {.m = 65536, .n = 768, .k = 2048, .batch = 128}},
    {F32, "default", {.m = 64, .n = 64, .k = 9000, .batch = 1}},
    {F32, "{}", {.m = 2, .n = 24, .k = 9000, .batch = 1}}};

START_TEST(a_shortlist_is_short_sound_and_in_order) {
  enum { kMostKernels = 12 };
  const Catalog catalog = plan_kernels(kSearches[_i].matrices, kSearches[_i].kernels).catalog;
  const SearchSpace space = search_space(&arena, &catalog, 0, &kH100);
  const Size size = kSearches[_i].size;
  const Shortlist list = shortlist_make(&arena, &space, size, kMostKernels);
  ck_assert(space.count > 2 * kMostKernels && list.count > list.catalog.kernel_count);
  ck_assert(list.catalog.kernel_count > 2 && list.catalog.kernel_count <= kMostKernels);
  for (int i = 2; i < list.count; ++i)
    ck_assert(list.candidates[i - 1].cycles <= list.candidates[i].cycles);
  // Whichever candidate wins, planning its tuned entry must give the same kernel again.
  for (int i = 0; i < list.count; i += 3) {
    const Kernel *kernel = &list.catalog.kernels[list.candidates[i].kernel];
    Config config = catalog.config;
    Operation op = *config.operations;
    TunedSize entry = winner_entry(&kernel->plan, list.candidates[i].variant, "card", size);
    op.entries = &(KernelEntry){.kind = ENTRY_EXPLICIT, .choices = {[KEY_ARCH] = config.archs}};
    op.entry_count = 1;
    op.tuned = (TunedTable){.items = &entry, .count = 1};
    config.operations = &op;
    const Planned planned = plan_yaml(config_format(&arena, &config, "test.yaml"));
    ck_assert_msg(planned.error_count == 0, "%s", planned.messages);
    ck_assert_str_eq(planned.catalog.kernels[planned.catalog.ranges->tuned->kernel].name,
                     kernel->name);
  }
}

START_TEST(nothing_is_searched_on_a_card_that_runs_no_kernel) {
  const Catalog catalog = plan_kernels(BF16, "{}").catalog;
  const LauncherDevice a100 = {.compute_capability = 80,
                               .sm_count = 108,
                               .shared_limit_bytes = 166912,
                               .memory_bytes_per_cycle = 1000};
  ck_assert_int_eq(search_space(&arena, &catalog, 0, &a100).count, 0);
}

START_TEST(a_new_kernel_must_win_clearly) {
  const Catalog kept = plan_kernels(BF16, "{tile: 64x64x64}").catalog;
  const Shortlist list = {.catalog =
                              plan_kernels(BF16, "[{tile: 64x64x64}, {tile: 64x32x64}]").catalog,
                          .candidates = (Candidate[]){{.kernel = 0}, {.kernel = 1}},
                          .count = 2};
  ck_assert_int_eq(
      winner_choose(&list, (CandidateTime[]){{.microseconds = 100}, {.microseconds = 99.5}}, &kept),
      0);
  ck_assert_int_eq(
      winner_choose(&list, (CandidateTime[]){{.microseconds = 100}, {.microseconds = 98}}, &kept),
      1);
  ck_assert_int_eq(
      winner_choose(&list, (CandidateTime[]){{.microseconds = 0}, {.microseconds = 200}}, &kept),
      1);
}

void add_candidates_tests(TCase *tests) {
  ADD_TABLE_TEST(tests, a_shortlist_is_short_sound_and_in_order, kSearches);
  tcase_add_test(tests, nothing_is_searched_on_a_card_that_runs_no_kernel);
  tcase_add_test(tests, a_new_kernel_must_win_clearly);
}
