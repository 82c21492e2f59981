// What the launcher is told about a plan.
#include "base/numbers.h"
#include "plan/layout.h"

LauncherOperation plan_launcher_operation(const Operation *operation) {
  return (LauncherOperation){.input_bytes = kTypes[operation->a.type].bytes,
                             .output_bytes = kTypes[operation->d.type].bytes,
                             .sum_bytes = kTypes[operation_scalar(operation)].bytes,
                             .a_row_major = operation->a.row_major,
                             .b_row_major = operation->b.row_major,
                             .d_row_major = operation->d.row_major,
                             .tf32 = operation->a.type == TYPE_TF32};
}

static LauncherBox operand_box(const Plan *plan, int index) {
  const OperandPlan *operand = &plan->operands[index];
  return (LauncherBox){operand->layout.line_bytes, operand->tma.box_lines};
}

LauncherKernel plan_launcher_kernel(const Plan *plan) {
  const bool tma = plan->loader == LOADER_TMA, swapped = plan->swapped;
  LauncherKernel kernel = {.compute_capability = plan->arch->compute_capability,
                           .exact_capability = tma,
                           .tile_m = swapped ? plan->tile.n : plan->tile.m,
                           .tile_n = swapped ? plan->tile.m : plan->tile.n,
                           .tile_k = plan->tile.k,
                           .cluster_m = swapped ? plan->cluster_n : plan->cluster_m,
                           .cluster_n = swapped ? plan->cluster_m : plan->cluster_n,
                           .threads = plan->threads,
                           .shared_bytes = plan->shared_bytes,
                           .blocks_per_sm = plan->blocks_per_sm,
                           .stages = plan->stages,
                           .band = plan->band,
                           .input_align_bytes = plan->align * plan_input_bytes(plan),
                           .needs_d_map = plan->store == STORE_TMA,
                           .persistent = tma,
                           .dependent_launch = tma,
                           .swapped = swapped,
                           .auto_cluster = plan->auto_cluster,
                           .ping_pong = plan->ping_pong,
                           .repacks = plan->repacks,
                           .split = plan->split,
                           .least_splits = plan->least_splits,
                           .most_splits = plan->most_splits,
                           .step_cycles = plan->step_cycles,
                           .tile_cycles = plan->tile_cycles};
  if (!tma)
    return kernel;
  kernel.a_box = operand_box(plan, swapped);
  kernel.b_box = operand_box(plan, !swapped);
  kernel.stage_boxes = plan->operands[0].layout.panels + plan->operands[1].layout.panels;
  kernel.panels =
      plan->store == STORE_DIRECT ? divide_up(plan->accumulators, 32) : panel_count(plan);
  kernel.held_panels = plan->panel.held;
  if (plan->store == STORE_TMA || plan->store == STORE_AUTO) {
    const PitchCoord panel = panel_shape(plan);
    kernel.d_box = (LauncherBox){panel.contiguous * plan_output_bytes(plan), panel.strided};
  }
  return kernel;
}
