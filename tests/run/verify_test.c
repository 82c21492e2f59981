#include "run/verify.h"
#include "support.h"

// The workspace is sized before the buffers exist, and they may be aligned to only 16 bytes.
START_TEST(a_repacking_kernel_gets_its_workspace_at_any_shift) {
  const Planned planned =
      plan_kernels(BF16, "{arch: sm_80, tile: 64x64x64, align: 16, repack: true}");
  ck_assert_msg(planned.error_count == 0, "%s", planned.messages);
  Run run = {.arena = &arena, .templates = &kTemplates, .catalog = &planned.catalog};
  Device *device = model_open(&run);
  ck_assert_msg(device, "%s", run.error);
  for (int shift = 0; shift <= 32; shift += 4) {
    const Trial trial = {.size = {.m = 8, .n = 8, .k = 16, .batch = 1},
                         .inputs = {.align = 8, .shift = shift},
                         .alpha = 1,
                         .integers = true};
    const Verdict verdict = verify_trials(device, 0, &trial, 1);
    ck_assert_msg(verdict.outcome == VERDICT_RIGHT, "%s", verdict.reason);
  }
  device->close(device);
}

void add_verify_tests(TCase *tests) {
  tcase_add_test(tests, a_repacking_kernel_gets_its_workspace_at_any_shift);
}
