#include "emit/argument_bindings.h"
#include "emit/bindings.h"
#include "plan/accesses.h"
#include "plan/fusion.h"
#include "plan/sliced.h"
#include "plan/split.h"

json_t *bind_all(json_t *object, const Binding *names, int count) {
  for (int i = 0; i < count; ++i)
    json_object_set_new(object, names[i].name, names[i].value);
  return object;
}

json_t *bind_tally(Tally tally) {
  return json_pack("{sb sb sb sb}", "any", tally.yes, "all", !tally.no, "none", !tally.yes, "mixed",
                   tally.yes && tally.no);
}

// As the caller has it.
static json_t *bind_matrix(Arena *arena, const Tensor *matrix) {
  const TypeId type = tensor_given_type(matrix);
  return BIND(json_object(), {"type", json_string(kTypes[type].name)},
              {"layout", json_string(matrix->row_major ? "row" : "col")},
              {"order", json_string(matrix->row_major ? "row" : "column")},
              {"row_major", json_boolean(matrix->row_major)},
              {"stored", json_boolean(tensor_is_used(matrix))},
              {"line_axis", json_string(matrix->row_major ? "row" : "column")},
              {"position_axis", json_string(matrix->row_major ? "column" : "row")},
              {"constant", json_boolean(matrix->constant)},
              {"packed", json_boolean(tensor_is_packed(matrix))},
              {"scaled", json_boolean(scale_exists(matrix->scale))},
              {"quantized", json_boolean(matrix->scale.computed)},
              {"code_type", json_string(kTypes[matrix->type].name)},
              {"bytes", json_integer(type_bytes(type))},
              {"keys", json_string(operation_format_matrix(arena, matrix))});
}

json_t *bind_operation(Arena *arena, const Operation *operation) {
  return json_pack("{sb ss ss ss sb so so so ss sb sb so}", "derived", operation->purpose != NULL,
                   "purpose", operation->purpose ? operation->purpose : "", "name", operation->name,
                   "formula", operation_format_formula(arena, operation), "batch_invariant",
                   operation->batch_invariant, "a", bind_matrix(arena, &operation->a), "b",
                   bind_matrix(arena, &operation->b), "d", bind_matrix(arena, &operation->d),
                   "accumulator", kTypes[operation->accumulator].name, "fast_accum",
                   operation->fast_accum, "tf32x3", operation->tf32x3, "routing",
                   bind_routing_keys(operation));
}

json_t *bind_resources(const Plan *plan) {
  return json_pack("{si si si si si}", "threads", plan->threads, "shared_bytes", plan->shared_bytes,
                   "registers", plan->registers, "accumulators", plan->accumulators,
                   "blocks_per_sm", plan->blocks_per_sm);
}

// For the linear epilogue: the function that converts a type to another, or that type's alias
// where a cast will do.
static json_t *bind_conversion(Arena *arena, const char *verb, TypeId narrow, TypeId wide,
                               const char *alias) {
  return json_string(narrow == wide ? alias
                                    : arena_format(arena, "ptx::%s_%s", verb, kTypes[narrow].name));
}

static json_t *bind_output(Arena *arena, const Plan *plan, json_t *epilogue) {
  const Tensor *d = &plan->product.d;
  const TypeId sum = operation_sum(&plan->product);
  json_t *narrow = plan->product.fused
                       ? json_incref(json_object_get(json_object_get(epilogue, "d"), "narrow"))
                       : bind_conversion(arena, "narrow", d->type, sum, "Output");
  return BIND(bind_matrix(arena, d), {"storage", json_string(bind_storage(d->type))},
              {"widen", bind_conversion(arena, "widen", d->type, sum, "Accumulator")},
              {"narrow", narrow});
}

static json_t *bind_accumulator(const Plan *plan) {
  const TypeId type = plan->product.accumulator;
  return json_pack("{ss ss ss sb sb}", "type", kTypes[type].name, "constraint",
                   type_is_integer(type) ? "r" : "f", "storage",
                   kTypes[operation_sum(&plan->product)].storage, "integer", type_is_integer(type),
                   "packed", type == TYPE_F16);
}

static json_t *bind_shape(Shape shape) {
  return json_pack("{si si si}", "m", shape.m, "n", shape.n, "k", shape.k);
}

static json_t *bind_cluster(const Plan *plan) {
  return json_pack("{si si sb}", "m", plan->cluster_m, "n", plan->cluster_n, "auto",
                   plan->auto_cluster);
}

static json_t *bind_split(const Plan *plan) {
  return BIND(json_object(), {"any", json_boolean(plan->split != LAUNCHER_SPLIT_NONE)},
              {"cluster", json_boolean(plan->split == LAUNCHER_SPLIT_CLUSTER)},
              {"workspace", json_boolean(plan->split >= LAUNCHER_SPLIT_WORKSPACE)},
              {"prefix", json_string(plan_is_sliced(plan) ? "sliced_" : "")},
              {"most", json_integer(plan->most_splits)},
              {"group_warps", json_integer(split_group_warps(plan))});
}

static json_t *bind_backend(const Plan *plan) {
  const bool swizzled = plan->streams[SIDE_B].layout.swizzle_bytes != 0;
  return json_pack("{ss ss ss ss}", "layout", swizzled ? "swizzled" : "padded", "mma",
                   plan->backend->mma, "mainloop", plan_mainloop(plan), "warp_name",
                   plan->backend->warp_name);
}

// Which of a kernel's cp.async copies have the widest size.
static json_t *bind_wide_copies(const Plan *plan) {
  const Operation *op = &plan->product;
  Tally wide = {0};
  FOR_EACH_STREAM (stream, plan)
    if (stream->loader == LOADER_CP_ASYNC)
      tally_add(&wide, stream->packed || copy_load_bytes(stream) == kMaxVectorBytes);
    else if (stream->loader == LOADER_TMA && stream->gathered)
      tally_add(&wide, true);
  const int line_elements = op->d.row_major ? plan->epilogue.subtile_columns : kWgmmaWarpRows;
  for (const Tensor *x = op->tensors; x < op->tensors + op->tensor_count; ++x)
    if (plan->epilogue.fetches && fusion_is_matrix(op, x) && x->role == LAUNCHER_ROLE_INPUT)
      tally_add(&wide, type_span_bytes(x->type, line_elements) >= kMaxVectorBytes);
  return bind_tally(wide);
}

static json_t *bind_config_entries(Arena *arena, const KernelRequest *resolved) {
  json_t *entries = json_array();
  for (int key = 0; key < KEY_COUNT; ++key)
    if (resolved->settings[key].given)
      json_array_append_new(entries,
                            json_pack("{ss ss}", "key", kKernelKeys[key].name, "value",
                                      setting_format(arena, key, &resolved->settings[key])));
  return entries;
}

// What the kernel computes, and for which architecture.
static void bind_product(json_t *object, Arena *arena, const Plan *plan) {
  const Operation *op = &plan->product;
  const Arch *arch = plan->arch;
  json_t *epilogue = bind_epilogue(arena, plan);
  const char *products = plan_is_scaled(plan) ? "UnscaledMma" : "Mma";
  BIND(object, {"operation", bind_operation(arena, plan->operation)},
       {"product", bind_operation(arena, op)}, {"swapped", json_boolean(plan->swapped)},
       {"fused", json_boolean(op->fused)}, {"gated", json_boolean(op->gated)},
       {"sums_name", json_string(op->gated ? "Product" : products)},
       {"products_name", json_string(products)},
       {"multiplier_name", json_string(plan_is_scaled(plan) ? "ScalingMma" : "Mma")},
       {"epilogue", epilogue}, {"output", bind_output(arena, plan, epilogue)},
       {"accumulator", bind_accumulator(plan)}, {"gencode", json_string(bind_gencode(arena, plan))},
       {"toolkit", bind_kernel_toolkit(arena, plan)},
       {"arch", json_pack("{ss si}", "name", arch->name, "shared_bytes", arch->block_shared_bytes)},
       {"from_ampere", json_boolean(arch->from_ampere)},
       {"converts_fp8", json_boolean(capability_converts_fp8(arch->compute_capability))});
}

// How its blocks share the work.
static void bind_grid(json_t *object, const Plan *plan) {
  BIND(object, {"tile", bind_shape(plan->tile)}, {"band", json_integer(plan->band)},
       {"persistent", json_boolean(plan_traits(plan)->persistent)},
       {"dependent_launch", json_boolean(plan_launches_early(plan))},
       {"dependent_reduce", json_boolean(plan_reduces_early(plan))},
       {"many_tiles", json_boolean(plan_has_many_tiles(plan))},
       {"scheduled", json_boolean(plan_is_scheduled(plan))}, {"split", bind_split(plan)},
       {"repacks", json_boolean(plan->repacks)},
       {"always_repacks", json_boolean(plan_always_repacks(plan))},
       {"in_parts", json_boolean(plan->in_parts)}, {"cluster", bind_cluster(plan)},
       {"clustered", json_boolean(plan_multicasts(plan))},
       {"syncs_cluster",
        json_boolean(plan_multicasts(plan) || plan->split == LAUNCHER_SPLIT_CLUSTER)},
       {"loads_early", json_boolean(plan_loads_early(plan))},
       {"constant_owner", json_string(plan->swapped ? "a" : "b")},
       {"fixed_cluster", json_boolean(plan->cluster_m * plan->cluster_n > 1)},
       {"declares_cluster", json_boolean(plan->declares_cluster)},
       {"index_type", json_string(plan->index_bits == 32 ? "int" : "long long")});
}

static json_t *bind_slices(const Plan *plan) {
  return BIND(json_object(), {"run_k", json_integer(plan->run_k)},
              {"register_elements", json_integer(sliced_register_elements(plan))},
              {"row_vector", json_integer(plan->ownership[SIDE_A].vector_elements)},
              {"column_vector", json_integer(plan->ownership[SIDE_B].vector_elements)});
}

// How one block's warps work through a tile.
static void bind_mainloop(json_t *object, Arena *arena, const Plan *plan) {
  const bool defers = plan->subtile_store.deferred_subtiles > 0;
  const bool looks_ahead = plan_is_grouped(plan) && !plan->ping_pong;
  BIND(object, {"backend", bind_backend(plan)}, {"resources", bind_resources(plan)},
       {"warp", bind_shape(plan->warp)}, {"instruction", bind_instruction(arena, plan)},
       {"step_k", json_integer(plan->step_k)}, {"stages", json_integer(plan->stages)},
       {"warp_specialized", json_boolean(plan_is_warp_specialized(plan))},
       {"loads_fragments", json_boolean(plan->streams[SIDE_A].fragments.loads > 0)},
       {"sliced", json_boolean(plan_is_sliced(plan))}, {"slices", bind_slices(plan)},
       {"double_buffered", json_boolean(plan->mainloop == MAINLOOP_DOUBLE_BUFFER)},
       {"warp_slices", json_boolean(plan_warp_slices(plan) > 1)},
       {"ping_pong", json_boolean(plan->ping_pong)},
       {"schedule", json_string(plan->ping_pong ? "ping_pong" : "cooperative")},
       {"looks_ahead", json_boolean(looks_ahead)},
       {"works_between_k_tiles", json_boolean(plan->ping_pong || defers || looks_ahead)},
       {"residue_first", json_boolean(plan->residue == RESIDUE_PROLOGUE)},
       {"rolls_steps", json_boolean(plan->rolls_steps)}, {"clears", json_boolean(plan->clears)},
       {"promotes", json_boolean(plan->promotes)},
       {"promotion_k", json_integer(plan->in_parts ? kTf32x3PromotionK : kFp8PromotionK)},
       {"a_in_registers", json_boolean(plan->a_in_registers)},
       {"wide_copies", bind_wide_copies(plan)},
       {"producer_warps", json_integer((plan->threads - plan->mma_threads) / kWarpThreads)},
       {"moves_registers", json_boolean(plan->producer_registers != 0)},
       {"producer_registers", json_integer(plan->producer_registers)});
}

json_t *bind_kernel(Arena *arena, const Catalog *catalog, const Kernel *kernel) {
  const Plan *plan = &kernel->plan;
  json_t *object =
      BIND(json_object(), {"name", json_string(kernel->name)}, {"hash", json_string(kernel->hash)},
           {"interface_version", json_integer(kKernelInterfaceVersion)},
           {"catalog", json_string(catalog->config.name)},
           {"config_entries", bind_config_entries(arena, &plan->resolved)},
           {"arguments", bind_arguments(arena, plan)}, {"standalone", bind_standalone(arena, plan)},
           {"store", bind_store(plan)});
  bind_product(object, arena, plan);
  bind_grid(object, plan);
  bind_routing(object, plan);
  bind_reductions(object, plan);
  bind_scales(object, arena, plan);
  bind_narrow(object, arena, plan);
  bind_mainloop(object, arena, plan);
  return bind_regions(bind_streams(object, arena, plan), plan);
}
