#include "launcher/memo.h"
#include "launcher/schedule.h"
#include "plan/defaults.h"
#include "support.h"
#include "verify/trial.h"

typedef struct {
  Catalog catalog;
  LauncherOperation operation;
  LauncherChoices choices;
} Selector;

// The default kernels on a card that holds as many clusters as an H100 does.
static Selector *selector_of(const char *matrices, const LauncherDevice *device) {
  static const LauncherResidency kHeld[] = {
      {.resident_blocks = {132, 132, 117, 120, 110, 102, 105, 120}},
      {.resident_blocks = {264, 264, 237, 248, 235, 234, 224, 240}}};
  Selector *s = ARENA_ARRAY(&arena, Selector, 1);
  s->catalog = plan_kernels(matrices, "default").catalog;
  const KernelRange *range = s->catalog.ranges;
  LauncherKernel *kernels = ARENA_ARRAY(&arena, LauncherKernel, range->count);
  LauncherResidency *residency = ARENA_ARRAY(&arena, LauncherResidency, range->count);
  for (int i = 0; i < range->count; ++i) {
    kernels[i] = plan_launcher_kernel(&s->catalog.kernels[i].plan);
    residency[i] =
        kernels[i].sliced
            ? (LauncherResidency){.resident_blocks = {device->sm_count * kernels[i].blocks_per_sm}}
            : kHeld[kernels[i].blocks_per_sm - 1];
  }
  s->operation = plan_launcher_operation(s->catalog.config.operations);
  s->choices = (LauncherChoices){.kernels = kernels,
                                 .count = range->count,
                                 .general_count = range->general_count,
                                 .tuned = range->tuned,
                                 .tuned_count = range->tuned_count,
                                 .device = device,
                                 .residency = residency};
  return s;
}

static LauncherJob job_of(const Selector *s, Size size, size_t workspace_bytes) {
  const Problem problem = trial_problem(s->catalog.config.operations, &(Trial){.size = size});
  return launcher_with_workspace(launcher_job(&s->operation, &problem), workspace_bytes);
}

static const LauncherDevice kUntuned = {.compute_capability = 90,
                                        .sm_count = 132,
                                        .shared_limit_bytes = 232448,
                                        .memory_bytes_per_cycle = 1910,
                                        .name = "another Hopper card"};

static const struct {
  long long m, n, k;
  size_t workspace_bytes;
  const char *kernel; // the start of its tile
  bool splits;
} kSelections[] = {{4096, 4096, 4096, 0, "wgmma_128x256x64", false},
                   {8192, 50257, 768, 0, "wgmma_128x192x64", false},
                   {512, 4096, 4096, 0, "wgmma_128x128x64", false},
                   {8, 4096, 4096, 0, "wgmma_64x32x128", false},
                   {16, 256, 100000, 0, "wgmma_", true},
                   {4096, 4096, 4093, 0, "mma_sync_128x64x32", false},
                   {4096, 4096, 4093, 1 << 30, "wgmma_", false},
                   {7, 7, 7, 1 << 30, "sliced_", false},
                   {1, 3000, 3001, 1 << 30, "sliced_1x4x", false},
                   {3000, 1, 3001, 0, "sliced_4x1x", false},
                   {3, 2, 5000001, 1 << 30, "sliced_", true}};

START_TEST(the_estimate_picks_what_suits) {
  const Selector *s = selector_of(BF16, &kUntuned);
  const Size size = {
      .m = kSelections[_i].m, .n = kSelections[_i].n, .k = kSelections[_i].k, .batch = 1};
  const LauncherJob job = job_of(s, size, kSelections[_i].workspace_bytes);
  LauncherChoice choice;
  ck_assert_int_eq(launcher_select(&s->choices, &job, &choice), LAUNCHER_OK);
  ASSERT_CONTAINS(s->catalog.kernels[choice.kernel].name, kSelections[_i].kernel);
  ck_assert(!choice.tuned && (!kSelections[_i].splits || choice.partition.split_count > 0));
}

#define S8_ROW_ROW MATRICES("s8", "row", "row")
#define TF32_COL_ROW MATRICES("tf32", "col", "row") ", d: {layout: row}"

static const struct {
  const char *matrices;
  long long m, n, k;
  size_t workspace_bytes;
  const char *mma;
  long long copied_bytes;
} kCopies[] = {{MATRICES("tf32", "row", "row"), 3072, 3072, 3072, 0, "wgmma", 0},
               {TF32_COL_ROW, 1024, 8192, 2048, SIZE_MAX, "wgmma", 4LL * 1024 * 2048},
               {TF32_COL_ROW, 8192, 1024, 2048, SIZE_MAX, "wgmma", 4LL * 1024 * 2048},
               {TF32_COL_ROW, 8192, 1024, 2048, 0, "mma_sync", 0},
               {S8_ROW_ROW, 3072, 3072, 3072, SIZE_MAX, "wgmma", 3072LL * 3072},
               {S8_ROW_ROW, 16, 8192, 8192, SIZE_MAX, "mma_sync", 0},
               {TF32X3, 3072, 3072, 3072, SIZE_MAX, "wgmma", 16LL * 3072 * 3072},
               {TF32X3, 3072, 3072, 3072, 0, "simt", 0},
               {TF32X3, 4, 8192, 8192, SIZE_MAX, "sliced", 0}};

START_TEST(an_operand_is_copied_only_where_that_pays) {
  const Selector *s = selector_of(kCopies[_i].matrices, &kUntuned);
  const Size size = {.m = kCopies[_i].m, .n = kCopies[_i].n, .k = kCopies[_i].k, .batch = 1};
  const LauncherJob job = job_of(s, size, kCopies[_i].workspace_bytes);
  LauncherChoice choice;
  ck_assert_int_eq(launcher_select(&s->choices, &job, &choice), LAUNCHER_OK);
  ASSERT_CONTAINS(s->catalog.kernels[choice.kernel].name, kCopies[_i].mma);
  ck_assert_int_eq(choice.partition.fit.repack_bytes, kCopies[_i].copied_bytes);
}

static const char *const kTunedOperations[] = {BF16,
                                               F16,
                                               MATRICES("f16", "row", "row"),
                                               MATRICES("bf16", "col", "row") ", d: {layout: row}",
                                               MATRICES("s8", "row", "col"),
                                               MATRICES("tf32", "row", "col"),
                                               MATRICES("e4m3", "row", "col"),
                                               BF16 ", d: {layout: col}"};

START_TEST(the_defaults_tuned_sizes_are_found_and_add_no_kernel) {
  const Selector *s = selector_of(kTunedOperations[_i], &kH100);
  ck_assert(s->choices.tuned_count > 0 && s->choices.count == s->choices.general_count);
  ck_assert_int_le(s->choices.count, kMaxDefaultKernels);
  for (const LauncherTuned *t = s->choices.tuned; t < s->choices.tuned + s->choices.tuned_count;
       ++t) {
    const LauncherJob job =
        job_of(s, (Size){.m = t->m, .n = t->n, .k = t->k, .batch = t->batch}, 64 << 20);
    LauncherChoice choice = {0};
    ck_assert_int_eq(launcher_select(&s->choices, &job, &choice), LAUNCHER_OK);
    ck_assert(choice.tuned && choice.kernel == t->kernel);
    ck_assert_mem_eq(&choice.partition.variant, &t->variant, sizeof t->variant);
  }
}

// For tiles of 128x128, whose own band has 11 rows.
static const struct {
  long long tile_rows, n, k;
  int cluster_m;
  unsigned band_rows;
} kBands[] = {{16, 1024, 16384, 1, 4}, // one wave
              {44, 2048, 1024, 1, 4},  // the L2 keeps B
              {44, 8192, 8192, 1, 11}, // it would not
              {44, 2048, 1024, 2, 6},  // clusters are dealt to the GPCs in turn
              {3, 1024, 1024, 1, 3},   // all rows
              {9, 1024, 1024, 1, 6},   // an even number of rows
              {13, 1024, 1024, 1, 5}}; // unless that would leave one over

START_TEST(a_band_is_low_where_that_reads_nothing_twice) {
  const Selector *s = selector_of(BF16, &kUntuned);
  int index = 0;
  while (s->choices.kernels[index].tile_m != 128 || s->choices.kernels[index].tile_n != 128)
    ++index;
  const Size size = {
      .m = 128 * kBands[_i].tile_rows, .n = kBands[_i].n, .k = kBands[_i].k, .batch = 1};
  const LauncherJob job = job_of(s, size, 0);
  const LauncherVariant variant = {.cluster_m = kBands[_i].cluster_m, .cluster_n = 1};
  LauncherChoice choice;
  ck_assert_int_eq(launcher_weigh(&s->choices, &job, index, variant, &choice), LAUNCHER_OK);
  const Schedule schedule = launcher_schedule(&job, &s->choices.kernels[index], &choice.partition);
  ck_assert_uint_eq(schedule.band_rows.value, kBands[_i].band_rows);
}

static Size draw_size(uint64_t *state) {
  const long long m = 1 + draw(state, 1 << draw(state, 14)),
                  n = 1 + draw(state, 1 << draw(state, 14));
  const long long k = draw(state, 1 << draw(state, 17)), multiple = draw(state, 3) ? 8 : 1;
  return (Size){.m = m,
                .n = (n + multiple - 1) / multiple * multiple,
                .k = k / multiple * multiple,
                .batch = draw(state, 4) ? 1 : 1 + draw(state, 40)};
}

// Pruning changes no choice, the memo recalls it, and the workspace that is promised suffices.
START_TEST(selection_agrees_with_itself) {
  const Selector *s =
      selector_of(_i ? MATRICES("f16", "col", "row") ", d: {layout: col}" : BF16, &kUntuned);
  LauncherMemo *memo = ARENA_ARRAY(&arena, LauncherMemo, 1);
  uint64_t state = 1;
  for (int i = 0; i < 1500; ++i) {
    const LauncherJob job =
        job_of(s, draw_size(&state), draw(&state, 3) ? SIZE_MAX : (size_t)draw(&state, 1 << 20));
    LauncherChoice first, again, own;
    bool sound =
        launcher_recall(memo, 0, &s->choices, &job, &first) == LAUNCHER_OK &&
        launcher_recall(memo, 0, &s->choices, &job, &again) == LAUNCHER_OK && again.cycles == 0 &&
        first.kernel == again.kernel &&
        first.partition.split_count == again.partition.split_count &&
        memcmp(&first.partition.variant, &again.partition.variant, sizeof(LauncherVariant)) == 0 &&
        launcher_workspace_bytes(&first.partition) <= job.problem.workspace_bytes;
    for (int j = 0; sound && j < s->choices.count; ++j)
      sound =
          launcher_weigh(&s->choices, &job, j, (LauncherVariant){0}, &own) != LAUNCHER_OK ||
          (own.cycles >= first.cycles &&
           launcher_workspace_bytes(&own.partition) <=
               launcher_workspace_bound(&job, &s->choices.kernels[j], &s->choices.residency[j]));
    if (!sound)
      ck_abort_msg("%lldx%lldx%lldx%lld", job.problem.m, job.problem.n, job.problem.k,
                   job.problem.batch);
  }
}

void add_select_tests(TCase *tests) {
  ADD_TABLE_TEST(tests, the_estimate_picks_what_suits, kSelections);
  ADD_TABLE_TEST(tests, an_operand_is_copied_only_where_that_pays, kCopies);
  ADD_TABLE_TEST(tests, the_defaults_tuned_sizes_are_found_and_add_no_kernel, kTunedOperations);
  ADD_TABLE_TEST(tests, a_band_is_low_where_that_reads_nothing_twice, kBands);
  tcase_add_loop_test(tests, selection_agrees_with_itself, 0, 2);
}
