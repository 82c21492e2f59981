// Runs the unit tests. CK_RUN_CASE=NAME picks one group.
#include "support.h"

// clang-format off
#define GROUPS(X) \
  X(spelling) X(errors) X(limits) X(thread_map) X(planner) X(proof) X(traffic) X(template) \
  X(kernel) X(output) X(launcher) X(select) X(reference) X(tuned) X(supervisor) X(candidates) \
  X(epilogue) X(source) X(tidy) X(weights) X(routing) X(training)
// clang-format on
#define DECLARE(name) void add_##name##_tests(TCase *tests);
#define LIST(name) {#name, add_##name##_tests},
GROUPS(DECLARE)

static void free_arena(void) { arena_free(&arena); }

int main(void) {
  enum { kTimeoutSeconds = 120 }; // of one test
  static const struct {
    const char *name;
    void (*add)(TCase *tests);
  } kGroups[] = {GROUPS(LIST)};
  Suite *suite = suite_create("tilegen");
  for (int i = 0; i < COUNT_OF(kGroups); ++i) {
    TCase *tests = tcase_create(kGroups[i].name);
    tcase_set_timeout(tests, kTimeoutSeconds);
    tcase_add_checked_fixture(tests, NULL, free_arena);
    kGroups[i].add(tests);
    suite_add_tcase(suite, tests);
  }
  SRunner *runner = srunner_create(suite);
  srunner_run_all(runner, CK_ENV);
  const int failed = srunner_ntests_failed(runner);
  printf("%d passed, %d failed\n", srunner_ntests_run(runner) - failed, failed);
  srunner_free(runner);
  return failed > 0;
}
