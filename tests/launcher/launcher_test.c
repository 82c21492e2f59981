#include "launcher/validate.h"
#include "support.h"
#include "verify/trial.h"

static const LauncherOperation kF32 = {.input_bytes = 4,
                                       .output_bytes = 4,
                                       .sum_bytes = 4,
                                       .a_row_major = true,
                                       .b_row_major = true,
                                       .d_row_major = true};

START_TEST(overlap_of_operands_is_exact) {
  uint64_t state = 1;
  int overlapping = 0;
  for (int i = 0; i < 100000; ++i) {
    const long long batch = 1 + draw(&state, 3);
    LauncherMatrix x[2] = {0};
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
  const LauncherMatrix c = {1 << 20, 64, 64, 64, 4096, 4, false, 0},
                       d = {(1 << 20) + 69999ULL * 4096 * 4, 64, 64, 64, 4096, 4, false, 0};
  ck_assert(launcher_overlaps(&c, &d, 70000) && !launcher_overlaps(&c, &d, 69999));
}

START_TEST(overlap_of_batches_is_exact) {
  for (int i = 0; i < 3 * 5 * 14 * 40 * 7; ++i) {
    const long long length = 1 + i % 3, lines = 1 + i / 3 % 5, batch = 1 + i / 8400;
    const LauncherMatrix d = {0, length, lines, lines > 1 ? length + i / 15 % 14 : 0, i / 210 % 40,
                              1, false,  0};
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
  const Plan plans[] = {plan_one(BF16, "{cluster: 2x2}"), plan_one(F32, "{}"),
                        plan_one(BF16, "{cluster: auto, split_k: stream, repack: true}"),
                        plan_one(F32, "{align: 4, split_k: 1024, repack: true}")};
  const LauncherResidency residency = {LAUNCHER_OK, {132, 132, 117, 120, 110, 102, 105, 120}};
  uint64_t state = 1;
  int valid = 0;
  for (int i = 0; i < 200000; ++i) {
    long long v[12];
    for (int j = 0; j < COUNT_OF(v); ++j)
      v[j] = kValues[draw(&state, COUNT_OF(kValues))];
    const Problem p = {memory, memory + 1, NULL, memory + 3, v[0], v[1],  v[2],  v[3],      v[4],
                       v[5],   v[6],       v[7], v[8],       v[9], v[10], v[11], .alpha = 1};
    const LauncherKernel kernel = plan_launcher_kernel(&plans[i % COUNT_OF(plans)]);
    const LauncherChoices choices = {&kernel, 1, 1, NULL, 0, &kH100, &residency};
    const LauncherJob given = launcher_job(&kF32, &p),
                      job = launcher_with_workspace(given, SIZE_MAX);
    LauncherChoice choice;
    if (launcher_has_valid_shape(&job) && !launcher_is_empty(&p) &&
        launcher_workspace_bound(&job, &kernel, &residency) > 1ULL << 62)
      ck_abort_msg("draw %d wants too much workspace", i);
    if (launcher_validate(&given) == LAUNCHER_OK &&
        launcher_select(&choices, &job, &choice) == LAUNCHER_OK && !launcher_is_empty(&p)) {
      ck_assert_int_gt(choice.way.units, 0);
      ck_assert_int_ge(launcher_schedule(&kernel, &choice.way).total_split_k_tiles, 0);
      ++valid;
    }
  }
  ck_assert_int_gt(valid, 100);
}

START_TEST(a_grid_past_its_first_dimension_counts_on_in_the_second) {
  const Plan plan = plan_one(F32, "{tile: 64x64x8}");
  const LauncherKernel kernel = plan_launcher_kernel(&plan);
  const Problem problem = {.m = 1, .n = 1, .batch = (1LL << 32) + 1};
  const LauncherJob job = launcher_job(&kF32, &problem);
  const LauncherChoices choices = {
      &kernel, 1, 1, NULL, 0, &kH100, &(LauncherResidency){LAUNCHER_OK, {1}}};
  LauncherChoice choice;
  LauncherLaunch launch;
  ck_assert_int_eq(launcher_select(&choices, &job, &choice), LAUNCHER_OK);
  ck_assert_int_eq(launcher_prepare_launch(&job, &kernel, &choice.way, NULL, &launch), 0);
  const LauncherGrid grid = launch.grids[LAUNCHER_MULTIPLY];
  ck_assert_uint_eq(grid.y, 5);
  ck_assert_int_lt((long long)grid.x * grid.y - problem.batch, 5);
  ck_assert_int_ge((long long)grid.x * grid.y, problem.batch);
}

START_TEST(a_divisor_is_exact_below_its_limit) {
  uint64_t state = 1;
  for (int i = 0; i < 100000; ++i) {
    const long long value = 1 + draw(&state, 1 << (1 + i % 30)) % ((1 << 30) - 1);
    const Divisor by = launcher_divisor(value);
    const long long top = ((1 << 30) - 1) / value * value;
    const long long numbers[] = {value - 1, value,         top - 1,
                                 top,       (1 << 30) - 1, draw(&state, 1 << 30)};
    for (int j = 0; j < COUNT_OF(numbers); ++j)
      if (numbers[j] * by.multiplier >> by.shift != numbers[j] / value)
        ck_abort_msg("%lld / %lld", numbers[j], value);
  }
}

START_TEST(only_simt_kernels_run_on_newer_devices) {
  const Plan plans[] = {plan_one(BF16, "{}"), plan_one(F32, "{}")};
  const LauncherKernel wgmma = plan_launcher_kernel(&plans[0]),
                       simt = plan_launcher_kernel(&plans[1]);
  const LauncherDevice older = {80, 108, 166912, 0, ""}, newer = {100, 148, 232448, 0, ""},
                       small = {120, 170, 1024, 0, ""};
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
  tcase_add_test(tests, a_divisor_is_exact_below_its_limit);
  tcase_add_test(tests, only_simt_kernels_run_on_newer_devices);
}
