#include "launcher/validate.h"
#include "support.h"
#include "verify/trial.h"

static LauncherOperation f32_operation(void) {
  const Matrix matrix = {.type = TYPE_F32, .row_major = true};
  Operation operation = {0};
  operation_set_linear(&operation, matrix, matrix, matrix, TYPE_F32);
  return plan_launcher_operation(&operation);
}

// As many blocks as an H100 holds, of a kernel that fills an SM.
static const LauncherResidency kResidency = {
    .resident_blocks = {132, 132, 117, 120, 110, 102, 105, 120}};

static LauncherChoices only_choice(const LauncherKernel *kernel) {
  return (LauncherChoices){.kernels = kernel,
                           .count = 1,
                           .general_count = 1,
                           .device = &kH100,
                           .residency = &kResidency};
}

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
      const int element_bytes = 1 << draw(&state, 2);
      m->element_bits = LAUNCHER_BYTE_BITS * element_bytes;
      m->next = LAUNCHER_NO_TENSOR;
      m->address = (uintptr_t)draw(&state, 60);
      m->length = 1 + draw(&state, 3);
      m->lines = 1 + draw(&state, 4);
      m->ld = m->lines > 1 ? 3 * (1 + draw(&state, 4)) : 0;
      m->stride = batch > 1 ? 4 * draw(&state, 10) : 0;
      for (long long line = 0; line < batch * m->lines; ++line) {
        unsigned char *owner =
            owners + m->address +
            (line / m->lines * m->stride + line % m->lines * m->ld) * element_bytes;
        for (long long byte = 0; byte < m->length * element_bytes; ++byte)
          shared |= (owner[byte] |= (unsigned char)(1 << own)) == 3;
      }
    }
    if (launcher_overlaps(x, 0, &x[1], batch) != shared)
      ck_abort_msg("draw %d is misjudged", i);
    overlapping += shared;
  }
  ck_assert(overlapping > 10000 && overlapping < 90000);
}

START_TEST(a_shift_by_one_of_many_batches_is_seen) {
  const LauncherMatrix c = {.address = 1 << 20,
                            .length = 64,
                            .lines = 64,
                            .ld = 64,
                            .stride = 4096,
                            .element_bits = 32,
                            .next = LAUNCHER_NO_TENSOR};
  LauncherMatrix d = c;
  d.address += (uintptr_t)launcher_bytes(&c, 69999 * c.stride);
  ck_assert(launcher_overlaps(&c, 0, &d, 70000) && !launcher_overlaps(&c, 0, &d, 69999));
}

START_TEST(overlap_of_batches_is_exact) {
  for (int i = 0; i < 3 * 5 * 14 * 40 * 7; ++i) {
    const long long length = 1 + i % 3, lines = 1 + i / 3 % 5, batch = 1 + i / 8400;
    const LauncherMatrix d = {.length = length,
                              .lines = lines,
                              .ld = lines > 1 ? length + i / 15 % 14 : 0,
                              .stride = i / 210 % 40,
                              .element_bits = 8};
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
                        plan_one(F32, "{align: 4, split_k: 1024, repack: true}"),
                        plan_one(F32, "{mma: sliced, split_k: auto}")};
  const LauncherOperation operation = f32_operation();
  LauncherKernel kernels[COUNT_OF(plans)];
  for (int i = 0; i < COUNT_OF(plans); ++i)
    kernels[i] = plan_launcher_kernel(&plans[i]);
  uint64_t state = 1;
  int valid = 0;
  for (int i = 0; i < 200000; ++i) {
    Problem p = {.alpha = 1};
    long long *const sizes[] = {&p.m, &p.n, &p.k, &p.batch};
    for (int j = 0; j < COUNT_OF(sizes); ++j)
      *sizes[j] = kValues[draw(&state, COUNT_OF(kValues))];
    for (int j = 0; j < operation.tensor_count; ++j) {
      p.tensors[j].data = &memory[j];
      p.tensors[j].ld = kValues[draw(&state, COUNT_OF(kValues))];
      p.tensors[j].stride = kValues[draw(&state, COUNT_OF(kValues))];
    }
    const LauncherKernel *kernel = &kernels[i % COUNT_OF(kernels)];
    const LauncherChoices choices = only_choice(kernel);
    const LauncherJob given = launcher_job(&operation, &p),
                      job = launcher_with_workspace(given, SIZE_MAX);
    LauncherChoice choice;
    if (launcher_has_valid_shape(&job) && !launcher_is_empty(&p) &&
        launcher_workspace_bound(&job, kernel, &kResidency) > 1ULL << 62)
      ck_abort_msg("draw %d wants too much workspace", i);
    if (launcher_validate(&given) == LAUNCHER_OK &&
        launcher_select(&choices, &job, &choice) == LAUNCHER_OK && !launcher_is_empty(&p)) {
      ck_assert_int_gt(choice.partition.cluster_tiles, 0);
      ck_assert_int_ge(launcher_schedule(&job, kernel, &choice.partition).total_split_k_tiles, 0);
      ++valid;
    }
  }
  ck_assert_int_gt(valid, 100);
}

START_TEST(a_grid_past_its_first_dimension_counts_on_in_the_second) {
  const Plan plan = plan_one(F32, "{tile: 64x64x8}");
  const LauncherKernel kernel = plan_launcher_kernel(&plan);
  const Problem problem = {.m = 1, .n = 1, .batch = (1LL << 32) + 1};
  const LauncherOperation operation = f32_operation();
  const LauncherJob job = launcher_job(&operation, &problem);
  const LauncherChoices choices = only_choice(&kernel);
  LauncherChoice choice;
  ck_assert_int_eq(launcher_select(&choices, &job, &choice), LAUNCHER_OK);
  const long long blocks = launcher_multiply_blocks(&kernel, &choice.partition);
  const LauncherGrid grid = launcher_grid(&kernel, LAUNCHER_MULTIPLY, blocks, 1);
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
  const LauncherDevice older = {.compute_capability = 80, .shared_limit_bytes = 166912};
  const LauncherDevice newer = {.compute_capability = 100, .shared_limit_bytes = 232448};
  const LauncherDevice small = {.compute_capability = 120, .shared_limit_bytes = 1024};
  ck_assert_int_eq(launcher_check_device(&wgmma, &newer), LAUNCHER_ERROR_ARCH);
  ck_assert_int_eq(launcher_check_device(&simt, &newer), LAUNCHER_OK);
  ck_assert_int_eq(launcher_check_device(&simt, &older), LAUNCHER_ERROR_ARCH);
  ck_assert_int_eq(launcher_check_device(&simt, &small), LAUNCHER_ERROR_RESOURCES);
}

// A row that the config cannot describe yet: one scale for each 1 x 128 block of A.
START_TEST(a_blocked_tensor_is_validated_by_its_row) {
  enum { kScale = TENSOR_D + 1, kApartBytes = 1 << 16 };
  static alignas(16) char memory[kScale + 1][kApartBytes];
  LauncherOperation operation = f32_operation();
  LauncherTensor *scale = &operation.tensors[operation.tensor_count++];
  *scale = operation.tensors[TENSOR_A];
  scale->block_columns = 128;
  scale->strides_from = kScale;
  scale->faults = plan_own_faults(LAUNCHER_FIRST_OWN_STATUS);
  Problem p = {.m = 8, .n = 8, .k = 300, .batch = 1};
  for (int i = 0; i < operation.tensor_count; ++i)
    p.tensors[i] = (ProblemTensor){.data = memory[i], .ld = p.k};

  p.tensors[kScale].ld = 3;
  LauncherJob job = launcher_job(&operation, &p);
  ck_assert_int_eq(launcher_validate(&job), LAUNCHER_OK);
  ck_assert_double_eq(job.operand_bytes[LAUNCHER_SIDE_M], 8 * (300 + 3) * sizeof(float));
  p.tensors[kScale].ld = 2;
  job = launcher_job(&operation, &p);
  ck_assert_int_eq(launcher_validate(&job), scale->faults.ld);
  p.tensors[kScale] = (ProblemTensor){.data = memory[TENSOR_D], .ld = 3};
  job = launcher_job(&operation, &p);
  ck_assert_int_eq(launcher_validate(&job), LAUNCHER_ERROR_OVERLAP);
}

START_TEST(a_second_b_is_checked_between_the_pointer_and_the_strides_of_b) {
  static float memory[64];
  const Plan plan = plan_one(F32 ", epilogue: acc * acc2", "{}");
  const LauncherOperation operation = plan_launcher_operation(plan.operation);
  Problem p = {.m = 2, .n = 2, .k = 2, .batch = 1};
  p.tensors[TENSOR_A] = (ProblemTensor){.data = memory, .ld = 2};
  const struct {
    int tensor;
    LauncherStatus before_it_is_set;
  } pointers[] = {{TENSOR_B, LAUNCHER_ERROR_INVALID_B},
                  {operation.tensor_count - 1, LAUNCHER_ERROR_INVALID_B2},
                  {TENSOR_D, LAUNCHER_ERROR_INVALID_LDB}};
  for (int i = 0; i < COUNT_OF(pointers); ++i) {
    const LauncherJob job = launcher_job(&operation, &p);
    ck_assert_int_eq(launcher_validate(&job), pointers[i].before_it_is_set);
    p.tensors[pointers[i].tensor].data = memory;
  }
}

void add_launcher_tests(TCase *tests) {
  tcase_add_test(tests, a_blocked_tensor_is_validated_by_its_row);
  tcase_add_test(tests, a_second_b_is_checked_between_the_pointer_and_the_strides_of_b);
  tcase_add_test(tests, overlap_of_operands_is_exact);
  tcase_add_test(tests, a_shift_by_one_of_many_batches_is_seen);
  tcase_add_test(tests, overlap_of_batches_is_exact);
  tcase_add_test(tests, extreme_arguments_overflow_nothing);
  tcase_add_test(tests, a_grid_past_its_first_dimension_counts_on_in_the_second);
  tcase_add_test(tests, a_divisor_is_exact_below_its_limit);
  tcase_add_test(tests, only_simt_kernels_run_on_newer_devices);
}
