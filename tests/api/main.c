// Runs the C API's tests, on a GPU or, when linked with model_runtime.c, on the CPU model.
#include <stdio.h>

#include "harness.h"

static int failures;
static const char *skip_reason;

bool expect(bool condition, const char *text, const char *file, int line) {
  if (!condition) {
    printf("%s:%d: expected %s\n", file, line, text);
    ++failures;
  }
  return condition;
}

void skip(const char *reason) { skip_reason = reason; }

int main(void) {
  const Test *const groups[] = {kBehaviourTests, kStatusTests, kGpuTests};
  const int status = api_prepare();
  const char *unfit = status == API_ERROR_NO_DEVICE ? api_strerror(status) : NULL;
  const Args empty = kOperations[OP_F32].init(0, 0, 0);
  if (!unfit && status == API_OK && !kOperations[OP_F32].select(&empty))
    unfit = "the test catalog needs sm_90 or newer";

  int passed = 0, failed = 0, skipped = 0;
  for (size_t group = 0; group < sizeof groups / sizeof(const Test *); ++group) {
    for (const Test *test = groups[group]; test->name; ++test) {
      failures = 0;
      skip_reason = unfit;
      if (!unfit && test->run_once)
        test->run_once();
      for (int i = 0; !unfit && test->run && i < kGeneralOperations; ++i)
        test->run(&kOperations[i]);
      ++*(failures ? &failed : skip_reason ? &skipped : &passed);
      printf("%-7s %s%s%s\n",
             failures      ? "FAILED"
             : skip_reason ? "skipped"
                           : "ok",
             test->name, skip_reason ? ": " : "", skip_reason ? skip_reason : "");
      fflush(stdout);
    }
  }
  printf("%d passed, %d failed, %d skipped\n", passed, failed, skipped);
  return failed > 0;
}
