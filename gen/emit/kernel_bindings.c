#include "emit/argument_bindings.h"
#include "emit/bindings.h"
#include "plan/fusion.h"
#include "plan/split.h"

json_t *bind_all(json_t *object, const Binding *names, int count) {
  for (int i = 0; i < count; ++i)
    json_object_set_new(object, names[i].name, names[i].value);
  return object;
}

static json_t *bind_matrix(const Tensor *matrix) {
  const Type *type = &kTypes[matrix->type];
  return json_pack("{ss ss ss sb si}", "type", type->name, "layout",
                   matrix->row_major ? "row" : "col", "order", matrix->row_major ? "row" : "column",
                   "row_major", matrix->row_major, "bytes", type_bytes(matrix->type));
}

json_t *bind_operation(const Operation *operation) {
  return json_pack("{ss so so so ss sb}", "name", operation->name, "a", bind_matrix(&operation->a),
                   "b", bind_matrix(&operation->b), "d", bind_matrix(&operation->d), "accumulator",
                   kTypes[operation->accumulator].name, "fast_accum", operation->fast_accum);
}

json_t *bind_resources(const Plan *plan) {
  return json_pack("{si si si si si}", "threads", plan->threads, "shared_bytes", plan->shared_bytes,
                   "registers", plan->registers, "accumulators", plan->accumulators,
                   "blocks_per_sm", plan->blocks_per_sm);
}

const char *bind_gencode(Arena *arena, const Plan *plan) {
  const int capability = plan->arch->compute_capability;
  // -arch=sm_90a would also build plain sm_90, which has no wgmma. -arch=sm_NN embeds PTX too.
  return plan_launcher_kernel(plan).exact_capability
             ? arena_format(arena, "-gencode=arch=compute_%da,code=sm_%da", capability, capability)
             : arena_format(arena, "-arch=sm_%d", capability);
}

// For the linear epilogue: the function that converts a type to another, or that type's alias
// where a cast will do.
static json_t *bind_conversion(Arena *arena, const char *verb, TypeId narrow, TypeId wide,
                               const char *alias) {
  return json_string(narrow == wide ? alias
                                    : arena_format(arena, "ptx::%s_%s", verb, kTypes[narrow].name));
}

static json_t *bind_output(Arena *arena, const Plan *plan) {
  const Tensor *d = &plan->product.d;
  const TypeId sum = operation_sum(&plan->product);
  return BIND(bind_matrix(d), {"storage", json_string(bind_storage(d->type))},
              {"widen", bind_conversion(arena, "widen", d->type, sum, "Accumulator")},
              {"narrow", bind_conversion(arena, "narrow", d->type, sum, "Output")});
}

// A gated operation's second B is the twin of the product's B or, if that is swapped, of its A.
static json_t *bind_twin(const Plan *plan) {
  const Stream *first = &plan->streams[!plan->swapped],
               *last = &plan->streams[plan->stream_count - 1];
  return json_pack("{ss ss ss sb sb si}", "size", plan->swapped ? "m" : "n", "of",
                   plan->swapped ? "A" : "B", "field", plan->swapped ? "a" : "b", "on_a",
                   plan->product.gated && plan->swapped, "on_b",
                   plan->product.gated && !plan->swapped, "offset_bytes",
                   last->offset_bytes - first->offset_bytes);
}

static json_t *bind_accumulator(const Plan *plan) {
  const TypeId type = plan->product.accumulator;
  return json_pack("{ss ss sb sb}", "type", kTypes[type].name, "storage",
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

static json_t *bind_store(const Plan *plan) {
  const bool either = plan->store == STORE_AUTO, panels = plan_stages_d(plan, STAGING_OWN_BUFFERS);
  const SubtileStore *panel = &plan->subtile_store;
  const StagedStore *slice = &plan->staged_store;
  return BIND(json_object(),
              {"part", json_string(plan->store == STORE_DIRECT ? "direct"
                                   : panels                    ? "panel"
                                                               : "staged")},
              {"tma", json_boolean(either || plan->store == STORE_TMA)},
              {"staged", json_boolean(either || plan->store == STORE_STAGED)},
              {"waits_early", json_boolean(panel->waits_early)}, {"either", json_boolean(either)},
              {"holds", json_boolean(panel->deferred_subtiles > 0)},
              {"held_panels", json_integer(panel->deferred_subtiles)},
              {"team_warps", json_integer(panel->group_warps)},
              {"single_warp", json_boolean(panel->group_warps == 1)},
              {"panel_columns", json_integer(plan->epilogue.subtile_columns)},
              {"offset_bytes", json_integer(plan->regions[REGION_D_BUFFERS].offset_bytes)},
              {"buffers", json_integer(panel->group_buffers)},
              {"stmatrix", json_boolean(panel->stmatrix)},
              {"slice_lines", json_integer(slice->lines)},
              {"slice_pitch_bytes", json_integer(slice->pitch_bytes)},
              {"vector_elements", json_integer(slice->vector_elements)});
}

static json_t *bind_split(const Plan *plan) {
  const bool cluster = plan->split == LAUNCHER_SPLIT_CLUSTER;
  return json_pack("{sb sb sb si}", "any", plan->split != LAUNCHER_SPLIT_NONE, "cluster", cluster,
                   "workspace", plan->split >= LAUNCHER_SPLIT_WORKSPACE, "team_warps",
                   cluster ? split_group_warps(plan) : 0);
}

static json_t *bind_backend(const Plan *plan) {
  return json_pack(
      "{ss ss ss ss}", "layout", plan->streams[SIDE_A].layout.swizzle_bytes ? "swizzled" : "padded",
      "mma", plan->backend->mma, "mainloop", plan_mainloop(plan), "unit", plan->backend->warp_name);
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

json_t *bind_kernel(Arena *arena, const Catalog *catalog, const Kernel *kernel) {
  const Plan *plan = &kernel->plan;
  const Operation *op = &plan->product;
  const Stream *a = &plan->streams[SIDE_A], *b = &plan->streams[SIDE_B];
  const bool tma = plan_is_warp_specialized(plan);
  const TypeId staged = a->stage_type;
  return BIND(
      json_object(), {"name", json_string(kernel->name)}, {"hash", json_string(kernel->hash)},
      {"interface_version", json_integer(kKernelInterfaceVersion)},
      {"catalog", json_string(catalog->config.name)},
      {"operation", bind_operation(plan->operation)}, {"product", bind_operation(op)},
      {"swapped", json_boolean(plan->swapped)}, {"ping_pong", json_boolean(plan->ping_pong)},
      {"repacks", json_boolean(plan->repacks)}, {"split", bind_split(plan)},
      {"scheduled", json_boolean(tma || plan->split != LAUNCHER_SPLIT_NONE)},
      {"consumer_warps", json_integer(plan->mma_threads / kWarpThreads)},
      {"config_entries", bind_config_entries(arena, &plan->resolved)},
      {"resources", bind_resources(plan)}, {"gencode", json_string(bind_gencode(arena, plan))},
      {"backend", bind_backend(plan)}, {"uses_tma", json_boolean(tma)},
      {"uses_cp_async", json_boolean(a->loader == LOADER_CP_ASYNC)},
      {"uses_ldmatrix", json_boolean(a->fragments.ldmatrix || b->fragments.ldmatrix)},
      {"exchanges_lanes", json_boolean(a->copy.store.id == MAP_TRANSPOSED_WARP ||
                                       b->copy.store.id == MAP_TRANSPOSED_WARP)},
      {"residue_first", json_boolean(plan->residue == RESIDUE_PROLOGUE)},
      {"rolls_steps", json_boolean(!plan_traits(plan)->tensor_cores)},
      {"rounds_fragments", json_boolean(staged == TYPE_TF32)},
      {"works_meanwhile",
       json_boolean(plan->ping_pong || plan->subtile_store.deferred_subtiles > 0)},
      {"fused", json_boolean(op->fused)}, {"epilogue", bind_epilogue(arena, plan)},
      {"early_epilogue", json_boolean(op->fused && tma)}, {"gated", json_boolean(op->gated)},
      {"twin", bind_twin(plan)},
      {"streams", op->gated ? json_pack("[sss]", "a", "b", "twin") : json_pack("[ss]", "a", "b")},
      {"sums_name", json_string(op->gated ? "Product" : "Mma")},
      {"converts_fp8",
       json_boolean(plan->arch->compute_capability >= kTypes[TYPE_E4M3].mma_sync_capability)},
      {"clears", json_boolean(plan->clears)}, {"promotes", json_boolean(plan->promotes)},
      {"promotion_k", json_integer(kFp8PromotionK)},
      {"from_ampere", json_boolean(plan->arch->from_ampere)}, {"tile", bind_shape(plan->tile)},
      {"warp", bind_shape(plan->warp)}, {"step_k", json_integer(plan->step_k)},
      {"clustered", json_boolean(plan_multicasts(plan))},
      {"fixed_cluster", json_boolean(plan->cluster_m * plan->cluster_n > 1 &&
                                     plan->split != LAUNCHER_SPLIT_CLUSTER)},
      {"cluster", bind_cluster(plan)}, {"stages", json_integer(plan->stages)},
      {"stage_bytes", json_integer(plan_stage_bytes(plan))},
      {"barriers_offset_bytes", json_integer(plan->regions[REGION_BARRIERS].offset_bytes)},
      {"band", json_integer(plan->band)},
      {"input_storage", json_string(kTypes[op->a.type].storage)},
      {"staged_storage", json_string(kTypes[staged].storage)}, {"output", bind_output(arena, plan)},
      {"accumulator", bind_accumulator(plan)},
      // TMA's coordinates are 32-bit in any case.
      {"index_type", json_string(tma ? "int" : "long long")},
      {"moves_registers", json_boolean(plan->producer_registers != 0)},
      {"producer_registers", json_integer(plan->producer_registers)},
      {"operands", json_pack("[oo]", bind_operand(arena, plan, 0), bind_operand(arena, plan, 1))},
      {"arguments", bind_arguments(arena, plan)}, {"standalone", bind_standalone(arena, plan)},
      {"instruction", bind_instruction(arena, plan)}, {"store", bind_store(plan)});
}
