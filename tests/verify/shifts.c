// verify sizes a repacking kernel's workspace before the buffers exist, and they may turn out
// aligned to only 16 bytes. This is a program of its own and not a unit test, since ASan cannot
// follow the CPU model's stacks.
#include <string.h>

#include "verify/verify.h"

static const char kConfig[] =
    "operations: {op: {a: {type: bf16, layout: row}, b: {type: bf16, layout: col},"
    " kernels: [{arch: sm_80, tile: 64x64x64, align: 16, repack: true}]}}";

int main(void) {
  Arena arena = {0};
  Diagnostics diagnostics = {.arena = &arena, .path = "shifts"};
  const Catalog catalog =
      catalog_plan(config_parse(kConfig, strlen(kConfig), &diagnostics), &diagnostics);
  const TemplateSet templates = {.files = kBuiltinTemplates};
  Runner runner = {
      .arena = &arena, .templates = &templates, .catalog = &catalog, .error = "no plan"};
  Device *device = diagnostics.error_count > 0 ? NULL : model_open(&runner);
  if (!device) {
    printf("FAILED: %s\n", runner.error);
    return 1;
  }
  int passed = 0, failed = 0;
  enum { kVectorElements = 8 }; // 16 bytes of bf16
  for (int shift = 0; shift <= 4 * kVectorElements; shift += kVectorElements) {
    const Trial trial = {.size = {.m = 8, .n = 8, .k = 16, .batch = 1},
                         .inputs = {.align = kVectorElements, .shift = shift},
                         .alpha = 1,
                         .integers = true};
    const Verdict verdict = verify_trials(device, 0, &trial, 1);
    ++*(verdict.outcome == VERDICT_RIGHT ? &passed : &failed);
    if (verdict.outcome != VERDICT_RIGHT)
      printf("FAILED at a shift of %d: %s\n", shift, verdict.reason);
  }
  printf("%d passed, %d failed\n", passed, failed);
  device->close(device);
  arena_free(&arena);
  return failed > 0;
}
