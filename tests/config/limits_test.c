// Input past a stated limit is refused by name.
#include "support.h"

static const char *repeat(const char *text, int count) {
  const size_t length = strlen(text);
  char *result = arena_alloc(&arena, length * (size_t)count + 1);
  for (size_t i = 0; i < length * (size_t)count; ++i)
    result[i] = text[i % length];
  return result;
}

START_TEST(an_alias_bomb) {
  const char *yaml = "x-0: &a0 [x, x, x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 30; ++i)
    yaml = arena_format(&arena, "%sx-%d: &a%d [%s]\n", yaml, i, i,
                        repeat(arena_format(&arena, "*a%d, ", i - 1), 10));
  ASSERT_CONTAINS(plan_yaml(yaml).messages,
                  "with its aliases expanded, the file passes the limit of 500000 nodes");
}

static const char *const kOpeners[] = {"[", "{a: ", "- ", "? "};

START_TEST(deep_nesting) {
  ASSERT_CONTAINS(plan_yaml(repeat(kOpeners[_i], 100000)).messages,
                  "nesting passes the limit of 32 levels");
}

START_TEST(a_sweep_of_a_billion_points) {
  const char *sweep =
      arena_format(&arena, "[{sweep: {tile: [%s], stages: [%s], align: [%s]}}]",
                   repeat("64x64x64, ", 1000), repeat("2, ", 1000), repeat("8, ", 1000));
  ASSERT_CONTAINS(plan_kernels(BF16, sweep).messages,
                  "brings the config to 1000000000 kernels; the limit is 10000");
}

START_TEST(a_huge_file) {
  ASSERT_CONTAINS(plan_yaml(repeat("#\n", kMaxConfigBytes)).messages,
                  "passes the limit of 2097152 bytes");
}

START_TEST(a_long_name) {
  ASSERT_CONTAINS(plan_yaml(arena_format(&arena, "name: %s", repeat("a", 65))).messages,
                  "is longer than 64 characters");
}

void add_limits_tests(TCase *tests) {
  tcase_add_test(tests, an_alias_bomb);
  ADD_TABLE_TEST(tests, deep_nesting, kOpeners);
  tcase_add_test(tests, a_sweep_of_a_billion_points);
  tcase_add_test(tests, a_huge_file);
  tcase_add_test(tests, a_long_name);
}
