#include "launcher/validate.h"
#include "run/trial.h"
#include "support.h"

static const LauncherOperation kF32 = {4, 4, true, true, true, false};

static long long draw(uint64_t *state, int limit) {
  *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
  return (long long)((*state >> 33) % (unsigned)limit);
}

START_TEST(overlap_of_operands_is_exact) {
  uint64_t state = 1;
  int overlapping = 0;
  for (int i = 0; i < 100000; ++i) {
    const long long batch = 1 + draw(&state, 3);
    LauncherMatrix x[2];
    unsigned char owners[512] = {0};
    bool shared = false;
    for (int own = 0; own < 2; ++own) {
      LauncherMatrix *m = &x[own];
      m->element_bytes = 1 << draw(&state, 2);
      m->address = (uintptr_t)draw(&state, 60);
      m->length = 1 + draw(&state, 3);
      m->lines = 1 + draw(&state, 4);
      m->ld = m->lines > 1 ? 3 * (1 + draw(&state, 4)) : 0;
      m->stride = batch > 1 ? 4 * draw(&state, 10) : 0;
      for (long long line = 0; line < batch * m->lines; ++line) {
        unsigned char *owner =
            owners + m->address +
            (line / m->lines * m->stride + line % m->lines * m->ld) * m->element_bytes;
        for (long long byte = 0; byte < m->length * m->element_bytes; ++byte)
          shared |= (owner[byte] |= (unsigned char)(1 << own)) == 3;
      }
    }
    if (launcher_overlaps(&x[0], &x[1], batch) != shared)
      ck_abort_msg("draw %d is misjudged", i);
    overlapping += shared;
  }
  ck_assert(overlapping > 10000 && overlapping < 90000);
}

START_TEST(a_shift_by_one_of_many_batches_is_seen) {
  const LauncherMatrix c = {1 << 20, 64, 64, 64, 4096, 4},
                       d = {(1 << 20) + 69999ULL * 4096 * 4, 64, 64, 64, 4096, 4};
  ck_assert(launcher_overlaps(&c, &d, 70000) && !launcher_overlaps(&c, &d, 69999));
}

START_TEST(overlap_of_batches_is_exact) {
  for (int i = 0; i < 3 * 5 * 14 * 40 * 7; ++i) {
    const long long length = 1 + i % 3, lines = 1 + i / 3 % 5, batch = 1 + i / 8400;
    const LauncherMatrix d = {0, length, lines, lines > 1 ? length + i / 15 % 14 : 0, i / 210 % 40,
                              1};
    bool written[400] = {0}, twice = false;
    for (long long e = 0; e < batch * lines * length; ++e) {
      bool *cell = &written[e / length / lines * d.stride + e / length % lines * d.ld + e % length];
      twice = twice || *cell;
      *cell = true;
    }
    if (launcher_batches_overlap(&d, batch) != twice)
      ck_abort_msg("%lld lines of %lld, ld %lld, stride %lld, batch %lld", lines, length, d.ld,
                   d.stride, batch);
  }
}

START_TEST(extreme_arguments_overflow_nothing) {
  static const long long kValues[] = {INT64_MIN, -1, 0, 1, 2, INT32_MAX, 1LL << 40, INT64_MAX};
  static float memory[4];
  const Plan plans[] = {plan_one(BF16, "{cluster: 2x2}"), plan_one(F32, "{}")};
  uint64_t state = 1;
  int valid = 0;
  for (int i = 0; i < 200000; ++i) {
    long long v[12];
    for (int j = 0; j < COUNT_OF(v); ++j)
      v[j] = kValues[draw(&state, COUNT_OF(kValues))];
    const Problem p = {memory, memory + 1, NULL, memory + 3, v[0], v[1],  v[2],  v[3], v[4],
                       v[5],   v[6],       v[7], v[8],       v[9], v[10], v[11], 1,    0};
    const LauncherKernel kernel = plan_launcher_kernel(&plans[i % 2]);
    if (launcher_validate(&kF32, &p) == LAUNCHER_OK &&
        launcher_check_problem(&kF32, &kernel, &p) == LAUNCHER_OK && !launcher_is_empty(&p)) {
      ck_assert_int_gt(launcher_blocks(&kernel, &p), 0);
      ++valid;
    }
  }
  ck_assert_int_gt(valid, 100);
}

START_TEST(a_grid_past_its_first_dimension_counts_on_in_the_second) {
  const Plan plan = plan_one(F32, "{tile: 64x64x8}");
  const LauncherKernel kernel = plan_launcher_kernel(&plan);
  const Problem problem = {.m = 1, .n = 1, .batch = (1LL << 32) + 1};
  LauncherLaunch launch;
  ck_assert_int_eq(launcher_prepare_launch(&kF32, &kernel, &problem, 1, NULL, &launch), 0);
  ck_assert_uint_eq(launch.grid_y, 5);
  ck_assert_int_lt((long long)launch.grid_x * launch.grid_y - problem.batch, 5);
  ck_assert_int_ge((long long)launch.grid_x * launch.grid_y, problem.batch);
}

static const struct {
  Size size;
  const char *kernel;
} kSelections[] = {{{4096, 4096, 4096, 1, NULL}, "wgmma_128x256x64"},
                   {{8192, 50257, 768, 1, NULL}, "wgmma_128x256x64"},
                   {{512, 4096, 4096, 1, NULL}, "wgmma_128x128x64"},
                   {{16, 4096, 4096, 1, NULL}, "wgmma_64x64x64"},
                   {{4096, 4096, 4093, 1, NULL}, "mma_sync_128x64x32"}};

START_TEST(selection_on_an_h100) {
  const Catalog catalog = plan_kernels(BF16, "default").catalog;
  LauncherKernel kernels[8];
  LauncherResidency residency[8];
  ck_assert_int_le(catalog.kernel_count, COUNT_OF(kernels));
  for (int i = 0; i < catalog.kernel_count; ++i) {
    kernels[i] = plan_launcher_kernel(&catalog.kernels[i].plan);
    residency[i] = (LauncherResidency){LAUNCHER_OK, 132};
  }
  const LauncherOperation operation = plan_launcher_operation(catalog.config.operations);
  const LauncherChoices choices = {&operation, kernels, catalog.kernel_count,
                                   &(LauncherDevice){90, 132, 232448}, residency};
  const Problem problem =
      trial_problem(catalog.config.operations, &(Trial){.size = kSelections[_i].size});
  int index = 0;
  ck_assert_int_eq(launcher_select(&choices, &problem, &index), LAUNCHER_OK);
  ASSERT_CONTAINS(catalog.kernels[index].name, kSelections[_i].kernel);
}

START_TEST(only_simt_kernels_run_on_newer_devices) {
  const Plan plans[] = {plan_one(BF16, "{}"), plan_one(F32, "{}")};
  const LauncherKernel wgmma = plan_launcher_kernel(&plans[0]),
                       simt = plan_launcher_kernel(&plans[1]);
  const LauncherDevice older = {80, 108, 166912}, newer = {100, 148, 232448},
                       small = {120, 170, 1024};
  ck_assert_int_eq(launcher_check_device(&wgmma, &newer), LAUNCHER_ERROR_ARCH);
  ck_assert_int_eq(launcher_check_device(&simt, &newer), LAUNCHER_OK);
  ck_assert_int_eq(launcher_check_device(&simt, &older), LAUNCHER_ERROR_ARCH);
  ck_assert_int_eq(launcher_check_device(&simt, &small), LAUNCHER_ERROR_RESOURCES);
}

void add_launcher_tests(TCase *tests) {
  tcase_add_test(tests, overlap_of_operands_is_exact);
  tcase_add_test(tests, a_shift_by_one_of_many_batches_is_seen);
  tcase_add_test(tests, overlap_of_batches_is_exact);
  tcase_add_test(tests, extreme_arguments_overflow_nothing);
  tcase_add_test(tests, a_grid_past_its_first_dimension_counts_on_in_the_second);
  ADD_TABLE_TEST(tests, selection_on_an_h100, kSelections);
  tcase_add_test(tests, only_simt_kernels_run_on_newer_devices);
}
