#include "plan/plan.h"

int plan_side_streams(const Plan *plan, Side side) {
  int count = 0;
  FOR_EACH_STREAM (stream, plan)
    count += stream->side == side;
  return count;
}

bool plan_always_repacks(const Plan *plan) {
  bool always =
      plan->in_parts || operation_quantizes(&plan->product) || operation_reorders(&plan->product);
  FOR_EACH_STREAM (stream, plan)
    always |= stream->repack_transposes;
  return always;
}

const char *plan_mainloop(const Plan *plan) {
  static const char *const kNames[MAINLOOP_COUNT] = {[MAINLOOP_DOUBLE_BUFFER] = "double_buffer",
                                                     [MAINLOOP_MULTISTAGE] = "multistage",
                                                     [MAINLOOP_WARP_SPECIALIZED] =
                                                         "producer_consumer",
                                                     [MAINLOOP_SLICED] = "sliced"};
  return kNames[plan->mainloop];
}
