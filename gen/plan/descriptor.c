#include "plan/descriptor.h"

#include "base/numbers.h"
#include "launcher/select.h"
#include "plan/accesses.h"
#include "plan/arguments.h"
#include "plan/layout.h"
#include "plan/narrow.h"
#include "plan/reductions.h"
#include "plan/sliced.h"
#include "plan/warpgroups.h"

_Static_assert((int)LAUNCHER_MAX_TENSORS == (int)kMaxTensors && (int)LAUNCHER_A == (int)TENSOR_A &&
                   (int)LAUNCHER_B == (int)TENSOR_B && (int)LAUNCHER_C == (int)TENSOR_C &&
                   (int)LAUNCHER_D == (int)TENSOR_D,
               "the launcher's table of tensors has the rows of the config's");

_Static_assert((int)LAUNCHER_MAX_REDUCED == (int)kMaxOutputs, "every output may be reduced");

_Static_assert((int)LAUNCHER_QUANTIZED_BLOCK == (int)kScaleBlock, "the launcher places the scales");

// The statuses that every catalog has. A tensor that has another's strides needs only the first.
static const struct {
  const char *name;
  LauncherFaults faults;
} kBuiltInFaults[] = {
#define FAULTS(NAME)                                                                               \
  .pointer = LAUNCHER_ERROR_INVALID_##NAME, .ld = LAUNCHER_ERROR_INVALID_LD##NAME,                 \
  .stride = LAUNCHER_ERROR_INVALID_STRIDE_##NAME
    {"a", {FAULTS(A), .alignment = LAUNCHER_ERROR_ALIGNMENT_A}},
    {"b", {FAULTS(B), .alignment = LAUNCHER_ERROR_ALIGNMENT_B}},
    {"c", {FAULTS(C)}},
    {"d", {FAULTS(D)}},
    {"b2", {.pointer = LAUNCHER_ERROR_INVALID_B2}},
    {"group_ends", {.pointer = LAUNCHER_ERROR_ROUTING_GROUP_ENDS}},
    {"a_rows", {.pointer = LAUNCHER_ERROR_ROUTING_A_ROWS}},
    {"d_rows", {.pointer = LAUNCHER_ERROR_ROUTING_D_ROWS}},
#undef FAULTS
};

LauncherFaults plan_own_faults(int first_status) {
  return (LauncherFaults){
      .pointer = first_status, .ld = first_status + 1, .stride = first_status + 2};
}

static LauncherFaults faults_of(const Tensor *tensor) {
  for (int i = 0; i < COUNT_OF(kBuiltInFaults); ++i)
    if (strcmp(kBuiltInFaults[i].name, tensor->name) == 0)
      return kBuiltInFaults[i].faults;
  return plan_own_faults(LAUNCHER_FIRST_OWN_STATUS);
}

LauncherOperation plan_launcher_operation(const Operation *operation) {
  LauncherOperation result = {
      .sum_bytes = type_bytes(operation_sum(operation)) * operation_products(operation),
      .partial_bytes = operation_reduces(operation) ? type_bytes(operation_real(operation)) : 0,
      .batch_invariant = operation->batch_invariant,
      .tensor_count = operation->tensor_count,
      .packing = narrow_packing(operation),
      .routing = operation->routing};
  for (int i = 0; i < operation->tensor_count; ++i) {
    const Tensor *tensor = &operation->tensors[i];
    result.tensors[i] = (LauncherTensor){.element_bits = kTypes[tensor_given_type(tensor)].bits,
                                         .role = tensor->role,
                                         .use = tensor->by_value ? LAUNCHER_USE_NEVER : tensor->use,
                                         .row_axis = tensor->row_axis,
                                         .column_axis = tensor->column_axis,
                                         .block_rows = tensor->block_rows,
                                         .block_columns = tensor->block_columns,
                                         .row_major = tensor->row_major,
                                         .rounds_to_tf32 = tensor->role == LAUNCHER_ROLE_OPERAND &&
                                                           tensor->type == TYPE_TF32,
                                         .packed = tensor_is_packed(tensor),
                                         .indexed = tensor->indexed,
                                         .unbatched = tensor->unbatched,
                                         .strides_from = tensor->strides_from,
                                         .faults = faults_of(tensor)};
  }
  return result;
}

// The plan's tensors are the product's, and the launcher's are the operation's.
static LauncherAccess *access_of(const Plan *plan, LauncherKernel *kernel, int tensor) {
  return &kernel->tensors[plan->swapped ? operation_transposed_index(tensor) : tensor];
}

// What only a kernel that uses TMA has.
static void describe_boxes(const Plan *plan, LauncherKernel *kernel) {
  // A direct store has no subtiles, so the estimate takes this many of a thread's outputs for one.
  enum { kDirectSubtileOutputs = 32 };
  FOR_EACH_STREAM (stream, plan) {
    if (stream->has_planes) {
      kernel->stage_boxes +=
          stream->planes[PLANE_CODES].slabs + stream->planes[PLANE_FACTORS].slabs;
      continue;
    }
    if (stream->gathered)
      continue;
    access_of(plan, kernel, stream->tensor)->box =
        (LauncherBox){.line_bytes = stream->layout.line_bytes, .lines = stream->tma.box_lines};
    kernel->stage_boxes += stream->layout.panels;
  }
  kernel->subtiles = plan->store == STORE_DIRECT
                         ? divide_up(plan_outputs(plan), kDirectSubtileOutputs)
                         : subtile_count(plan);
  kernel->deferred_subtiles = plan->subtile_store.deferred_subtiles;
  if (plan_stores_by_tma(plan)) {
    const PitchCoord subtile = subtile_shape(plan);
    kernel->tensors[TENSOR_D].box = (LauncherBox){
        .line_bytes = subtile.contiguous * plan_output_bytes(plan), .lines = subtile.strided};
  }
}

static void describe_slices(const Plan *plan, LauncherKernel *kernel) {
  kernel->tensors[TENSOR_D].vector_bytes =
      plan->ownership[plan_line_side(plan)].vector_elements * plan_output_bytes(plan);
  kernel->run_k = plan->run_k;
  kernel->single_tile_k = plan->tile.k / sliced_register_elements(plan);
  FOR_EACH_STREAM (stream, plan)
    access_of(plan, kernel, stream->tensor)->vector_bytes = copy_load_bytes(stream);
}

// An edited file may have been generated for an architecture whose kernels never wait.
static bool file_waits(const Plan *plan) {
  const KernelSource *source = plan->resolved.source;
  return !source || strstr(source->file->text, "ptx::wait_for_previous_grid();");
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
                           .needs_d_map = plan->store == STORE_TMA,
                           .persistent = traits->persistent,
                           .sliced = plan_is_sliced(plan),
                           .dependent_launch = plan_launches_early(plan),
                           .dependent_reduce = plan_reduces_early(plan) && file_waits(plan),
                           .dependent_join = plan_joins_early(plan),
                           .swapped = swapped,
                           .auto_cluster = plan->auto_cluster,
                           .ping_pong = plan->ping_pong,
                           .repacks = plan->repacks,
                           .packs = plan_is_packed(plan),
                           .split = plan->split,
                           .least_splits = plan->least_splits,
                           .most_splits = plan->most_splits,
                           .k_tile_cycles = plan->k_tile_cycles,
                           .tile_cycles = plan->tile_cycles,
                           .stores_direct = plan->store == STORE_DIRECT,
                           .epilogue_cycles = plan->epilogue_cycles};
  FOR_EACH_STREAM (stream, plan) {
    const Tensor *tensor = &plan->product.tensors[stream->tensor];
    *access_of(plan, &kernel, stream->tensor) =
        (LauncherAccess){.align_bytes = stream->align_elements * stream_element_bytes(stream),
                         .transposed = stream->repack_transposes,
                         .in_parts = plan->in_parts,
                         .reordered = plan_reorders(plan, stream),
                         .scales_at = tensor->scale.computed ? tensor->scales_at : 0};
  }
  if (plan_is_warp_specialized(plan)) {
    describe_boxes(plan, &kernel);
    kernel.consumers = warpgroups_consumers(plan);
  }
  if (operation_reduces(&plan->product)) {
    const TileCoord cell = reductions_cell(plan).extent;
    kernel.cell_m = swapped ? cell.column : cell.row;
    kernel.cell_n = swapped ? cell.row : cell.column;
  }
  if (plan_is_sliced(plan))
    describe_slices(plan, &kernel);
  for (LauncherArgument argument = 0; argument < LAUNCHER_MAX_ARGUMENTS; ++argument) {
    const ArgumentList list = arguments_of_kernel(plan, argument);
    kernel.arguments[argument] = arguments_layout(&list);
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
  if (variant.slices != 0 && !kernel.sliced)
    return "only a kernel with `mma: sliced` has slices";
  if (variant.slices != 0 && (!is_power_of_two(variant.slices) || variant.slices > kernel.threads))
    return "`slices` must be a power of two up to 256";
  if (variant.splits != 0 &&
      (variant.splits < plan->least_splits || variant.splits > plan->most_splits))
    return plan->least_splits < plan->most_splits ? "the kernel cannot split K so many ways"
                                                  : "these splits are not the kernel's; to choose "
                                                    "them here, give the kernel `split_k: auto`";
  return NULL;
}
