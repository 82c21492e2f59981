// Runs the C API's tests, on a GPU or, when linked with model_runtime.c, on the CPU model.
// Given a text, it runs only the tests that have it in their names.
#include <stdio.h>
#include <string.h>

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

int compute_capability(void) {
  int major = 0, minor = 0;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
  cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, 0);
  return 10 * major + minor;
}

int main(int argc, char **argv) {
  const Test *const groups[] = {kGpuTests,     kBehaviourTests, kStatusTests,    kFusedTests,
                                kTf32x3Tests,  kScaleTests,     kFormatTests,    kNarrowTests,
                                kRoutingTests, kReductionTests, kInvarianceTests};
  const char *unfit = compute_capability() < 90 ? "it needs a GPU of sm_90 or newer" : NULL;

  int passed = 0, failed = 0, skipped = 0;
  for (size_t group = 0; group < sizeof groups / sizeof(const Test *); ++group) {
    for (const Test *test = groups[group]; test->name; ++test) {
      if (argc > 1 && !strstr(test->name, argv[1]))
        continue;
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
