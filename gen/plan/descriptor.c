#include "plan/descriptor.h"

#include "base/numbers.h"
#include "launcher/select.h"
#include "plan/layout.h"

LauncherOperation plan_launcher_operation(const Operation *operation) {
  LauncherOperation result = {.input_bytes = type_bytes(operation->a.type),
                              .output_bytes = type_bytes(operation->d.type),
                              .sum_bytes = type_bytes(operation_sum(operation)) *
                                           operation_products(operation),
                              .a_row_major = operation->a.row_major,
                              .b_row_major = operation->b.row_major,
                              .d_row_major = operation->d.row_major,
                              .tf32 = operation->a.type == TYPE_TF32,
                              .gated = operation->gated,
                              .c_use = operation->c.use,
                              .extra_count = operation->named_count};
  for (int i = 0; i < result.extra_count; ++i) {
    const Tensor *extra = operation_named(operation, i);
    result.extras[i] = (LauncherExtra){
        .element_bytes = tensor_in_memory(extra) ? type_bytes(extra->type) : 0,
        .has_rows = tensor_per(extra) == PER_ROW || tensor_per(extra) == PER_ELEMENT,
        .has_columns = tensor_per(extra) == PER_COLUMN || tensor_per(extra) == PER_ELEMENT,
        .written = extra->value != NULL,
        .first_status = LAUNCHER_FIRST_OWN_STATUS};
  }
  return result;
}

static LauncherBox operand_box(const Plan *plan, int index) {
  const Stream *stream = &plan->streams[index];
  return (LauncherBox){stream->layout.line_bytes, stream->tma.box_lines};
}

LauncherKernel plan_launcher_kernel(const Plan *plan) {
  const BackendTraits *traits = plan_traits(plan);
  const bool swapped = plan->swapped;
  LauncherKernel kernel = {.compute_capability = plan->arch->compute_capability,
                           .exact_capability = traits->exact_architecture,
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
                           .persistent = traits->persistent,
                           .dependent_launch = traits->dependent_launch,
                           .swapped = swapped,
                           .auto_cluster = plan->auto_cluster,
                           .ping_pong = plan->ping_pong,
                           .repacks = plan->repacks,
                           .split = plan->split,
                           .least_splits = plan->least_splits,
                           .most_splits = plan->most_splits,
                           .step_cycles = plan->k_tile_cycles,
                           .tile_cycles = plan->tile_cycles,
                           .epilogue_cycles = plan->epilogue_cycles};
  if (!plan_is_warp_specialized(plan))
    return kernel;
  kernel.a_box = operand_box(plan, swapped);
  kernel.b_box = operand_box(plan, !swapped);
  FOR_EACH_STREAM (stream, plan)
    kernel.stage_boxes += stream->layout.panels;
  kernel.panels =
      plan->store == STORE_DIRECT ? divide_up(plan_outputs(plan), 32) : subtile_count(plan);
  kernel.held_panels = plan->subtile_store.deferred_subtiles;
  if (plan_stores_by_tma(plan)) {
    const PitchCoord subtile = subtile_shape(plan);
    kernel.d_box = (LauncherBox){subtile.contiguous * plan_output_bytes(plan), subtile.strided};
  }
  return kernel;
}

const char *plan_variant_fault(const Plan *plan, LauncherVariant variant) {
  const LauncherKernel kernel = plan_launcher_kernel(plan);
  const bool known =
      variant.cluster_m == 0 ||
      (variant.cluster_m == kernel.cluster_m && variant.cluster_n == kernel.cluster_n) ||
      (launcher_cluster_index(&kernel, variant) > 0 && launcher_can_multicast(&kernel, variant));
  if (!known)
    return kernel.auto_cluster ? "`cluster: auto` cannot choose this cluster for this tile"
                               : "this cluster is not the kernel's; to choose one here, give the "
                                 "kernel `cluster: auto`";
  if (variant.splits != 0 &&
      (variant.splits < plan->least_splits || variant.splits > plan->most_splits))
    return plan->least_splits < plan->most_splits ? "the kernel cannot split K so many ways"
                                                  : "these splits are not the kernel's; to choose "
                                                    "them here, give the kernel `split_k: auto`";
  return NULL;
}
