// The reference judges every kernel, so it is itself checked against known values.
#include <stdlib.h>

#include "reference/reference.h"
#include "support.h"

static const CheckMatrix kF16 = {.bytes = 2, .exponent_bits = 5, .fraction_bits = 10};
static const CheckMatrix kBf16 = {.bytes = 2, .exponent_bits = 8, .fraction_bits = 7};
static const CheckMatrix kE4m3 = {.bytes = 1, .exponent_bits = 4, .fraction_bits = 3};
static const CheckMatrix kE5m2 = {.bytes = 1, .exponent_bits = 5, .fraction_bits = 2};
static const CheckMatrix kS8 = {.bytes = 1}, kU8 = {.bytes = 1, .is_unsigned = true};

static const struct {
  const CheckMatrix *type;
  double value;
  unsigned short bits; // of the nearest number
} kNumbers[] = {{&kF16, 1, 0x3C00},       {&kF16, -2.5, 0xC100},  {&kF16, 2049, 0x6800},
                {&kF16, 2051, 0x6802},    {&kF16, 65519, 0x7BFF}, {&kF16, 0x1p-24, 0x0001},
                {&kF16, 0x3p-25, 0x0002}, {&kF16, 0.1, 0x2E66},   {&kBf16, 1, 0x3F80},
                {&kBf16, 257, 0x4380},    {&kBf16, -259, 0xC382}, {&kBf16, 3.14159, 0x4049},
                {&kE4m3, 1, 0x38},        {&kE4m3, -19, 0xDA},    {&kE4m3, 0x1p-9, 0x01},
                {&kE5m2, 1, 0x3C},        {&kE5m2, 57344, 0x7B},  {&kS8, -128, 0x80},
                {&kU8, 200, 0xC8}};

START_TEST(numbers_round_to_known_bits) {
  const CheckMatrix *type = kNumbers[_i].type;
  const double rounded = check_round(type, kNumbers[_i].value);
  unsigned short bits = 0;
  check_store(type, (unsigned char *)&bits, rounded);
  ck_assert_uint_eq(bits, kNumbers[_i].bits);
  ck_assert(check_load(type, (unsigned char *)&bits) == rounded);
}

START_TEST(poison_and_overflow_are_no_numbers) {
  const unsigned short poison = 0xFFFF, infinity = 0x7C00;
  ck_assert(isnan(check_load(&kF16, (const unsigned char *)&poison)) &&
            isnan(check_load(&kBf16, (const unsigned char *)&poison)));
  ck_assert(isinf(check_load(&kF16, (const unsigned char *)&infinity)) &&
            isinf(check_round(&kF16, 65520)));
}

START_TEST(tf32_rounds_and_s32_wraps) {
  const CheckMatrix tf32 = {.bytes = 4, .exponent_bits = 8, .fraction_bits = 10},
                    s32 = {.bytes = 4};
  const float values[] = {2048.9F, 2049, -2049};
  ck_assert(check_load(&tf32, (const unsigned char *)&values[0]) == 2048);
  ck_assert(check_load(&tf32, (const unsigned char *)&values[1]) == 2050); // ties go away from zero
  ck_assert(check_load(&tf32, (const unsigned char *)&values[2]) == -2050);
  ck_assert(check_round(&s32, 0x1p31) == -0x1p31 && check_round(&s32, -0x1p31 - 1) == 0x1p31 - 1);
}

static CheckMatrix dense_f32(void *data, long long rows, long long columns, bool row_major) {
  return (CheckMatrix){.data = data,
                       .rows = rows,
                       .columns = columns,
                       .batches = 1,
                       .ld = row_major ? columns : rows,
                       .row_major = row_major,
                       .bytes = 4,
                       .exponent_bits = 8,
                       .fraction_bits = 23};
}

// [1 2 3; 4 5 6] [7; 8; 9] = [50; 122], with `error` added to the second.
static CheckReport compare(bool integers, float error) {
  float a[] = {1, 2, 3, 4, 5, 6}, b[] = {7, 8, 9}, d[] = {50, 122 + error};
  const CheckJob job = {.step = CHECK_COMPARE,
                        .x = dense_f32(d, /*rows=*/2, /*columns=*/1, /*row_major=*/true),
                        .a = dense_f32(a, /*rows=*/2, /*columns=*/3, /*row_major=*/true),
                        .b = dense_f32(b, /*rows=*/3, /*columns=*/1, /*row_major=*/false),
                        .integers = integers,
                        .alpha = 1,
                        .epsilon = 0x1p-23,
                        .sum_error = 3 * 0x1p-23,
                        .exact_magnitude = 0x1p24};
  CheckReport report = {0};
  for (long long i = 0; i < check_indices(job.step, &job.x); ++i)
    check_index(&job, &report, i);
  return report;
}

START_TEST(integers_are_exact_and_reals_bounded) {
  // A unit in the last place of 122. The bound is 5 x 2^-23 x 122 plus half an ulp, or 10.03 ulps.
  const float ulp = 0x1p-17F;
  ck_assert_uint_eq(compare(true, 0).faults, 0);
  const CheckReport report = compare(true, ulp);
  ck_assert(report.faults == 1 && report.fault.row == 1 && report.fault.expected == 122);
  ck_assert_uint_eq(compare(false, 10 * ulp).faults, 0);
  ck_assert_uint_eq(compare(false, 11 * ulp).faults, 1);
  ck_assert_uint_eq(compare(false, NAN).faults, 1);
}

// D = -acc, with a K of 0.
static CheckJob negation(void *d, long long side, CheckSample *samples) {
  CheckJob job = {
      .step = CHECK_COMPARE,
      .x = dense_f32(d, side, side, /*row_major=*/true),
      .expression = {.count = 2, .single = true, .codes = {CHECK_LEAF + kCheckAcc, CHECK_NEGATE}},
      .samples = samples};
  job.count = check_indices(job.step, &job.x);
  return job;
}

// -acc is 0 here. So in a D of ones every element is wrong, and the host's count of faults shows
// how many elements were sampled.
static const struct {
  int side, least_sampled;
} kSampledSides[] = {{.side = 1, .least_sampled = 1},
                     {.side = 99, .least_sampled = 99 * 99},
                     {.side = 128, .least_sampled = 128 * 128},
                     {.side = 129, .least_sampled = 5000},
                     {.side = 700, .least_sampled = 15000}};

START_TEST(the_host_judges_a_sample_again) {
  const int side = kSampledSides[_i].side;
  float *d = calloc((size_t)side * side, sizeof *d);
  CheckSample *samples = memset(malloc(kCheckSamples * sizeof *samples), kCheckPoison,
                                kCheckSamples * sizeof *samples);
  const CheckJob job = negation(d, side, samples);
  for (int value = 0; value <= 1; ++value) {
    for (int i = 0; i < side * side; ++i)
      d[i] = (float)value;
    CheckReport report = {0};
    for (long long i = 0; i < job.count; ++i)
      check_index(&job, &report, i);
    const CheckReport host = check_samples(&job, samples);
    ck_assert_int_eq(report.faults, value * side * side);
    ck_assert_int_ge(host.faults, value * kSampledSides[_i].least_sampled);
    ck_assert_int_le(host.faults, report.faults);
  }
  free(samples);
  free(d);
}

void add_reference_tests(TCase *tests) {
  ADD_TABLE_TEST(tests, numbers_round_to_known_bits, kNumbers);
  tcase_add_test(tests, poison_and_overflow_are_no_numbers);
  tcase_add_test(tests, tf32_rounds_and_s32_wraps);
  tcase_add_test(tests, integers_are_exact_and_reals_bounded);
  ADD_TABLE_TEST(tests, the_host_judges_a_sample_again, kSampledSides);
}
