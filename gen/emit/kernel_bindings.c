#include <inttypes.h>

#include "emit/bindings.h"
#include "plan/layout.h"

static json_t *bind_matrix(Matrix matrix) {
  const Type *type = &kTypes[matrix.type];
  return json_pack("{ss ss ss sb si}", "type", type->name, "layout",
                   matrix.row_major ? "row" : "col", "order", matrix.row_major ? "row" : "column",
                   "row_major", matrix.row_major, "bytes", type->bytes);
}

json_t *bind_operation(const Operation *operation) {
  return json_pack("{ss so so so ss}", "name", operation->name, "a", bind_matrix(operation->a), "b",
                   bind_matrix(operation->b), "d", bind_matrix(operation->d), "accumulator",
                   kTypes[operation->accumulator].name);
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

// With the functions that convert it to and from the accumulator's type, if it differs.
static json_t *bind_element(Arena *arena, const Plan *plan, Matrix matrix) {
  const Type *type = &kTypes[matrix.type];
  const bool converts = matrix.type != plan->operation->accumulator;
  json_t *element = bind_matrix(matrix);
  json_object_update_new(
      element,
      json_pack("{ss ss ss ss}", "name", type->name, "storage", type->storage, "widen",
                converts ? arena_format(arena, "ptx::widen_%s", type->name) : "Accumulator",
                "narrow", converts ? arena_format(arena, "ptx::narrow_%s", type->name) : "Output"));
  return element;
}

static json_t *bind_shape(Shape shape) {
  return json_pack("{si si si}", "m", shape.m, "n", shape.n, "k", shape.k);
}

// Ranks run down M first. The masks are those of the first row and the first column.
static json_t *bind_cluster(const Plan *plan) {
  int row_mask = 0;
  for (int column = 0; column < plan->cluster_n; ++column)
    row_mask |= 1 << column * plan->cluster_m;
  return json_pack("{si si si si}", "m", plan->cluster_m, "n", plan->cluster_n, "row_mask",
                   row_mask, "column_mask", (1 << plan->cluster_m) - 1);
}

static json_t *bind_register_stream(const RegisterStream *stream) {
  const ThreadMap *map = &stream->map;
  return json_pack("{si si si si s{ss ss si si si si si si si si}}", "pitch", stream->pitch, "run",
                   stream->run, "runs", stream->runs, "lanes", stream->lanes, "map", "name",
                   "stripmined", "type_name", "Stripmined", "contiguous", map->shape.contiguous,
                   "strided", map->shape.strided, "elements_per_access", map->elements_per_access,
                   "threads_contiguous", map->threads_contiguous, "iterations_contiguous",
                   map->iterations.contiguous, "iterations_strided", map->iterations.strided,
                   "delta_contiguous", map->delta.contiguous, "delta_strided", map->delta.strided);
}

static json_t *bind_tma_stream(Arena *arena, const Plan *plan, const TmaStream *tma) {
  return json_pack("{si si si si si ss}", "panels", tma->panels, "lines", tma->lines, "line_bytes",
                   tma->line_bytes, "box_lines", tma->box_lines, "panel_elements",
                   tma->line_bytes / kTypes[plan->operation->a.type].bytes, "descriptor",
                   arena_format(arena, "0x%016" PRIX64, tma->descriptor));
}

static json_t *bind_operand(Arena *arena, const Plan *plan, int index) {
  const OperandPlan *operand = &plan->operands[index];
  json_t *x = plan->backend->uses_tma ? bind_tma_stream(arena, plan, &operand->tma)
                                      : bind_register_stream(&operand->registers);
  json_object_update_new(x, json_pack("{ss ss ss ss sb si}", "name", index ? "B" : "A", "axis",
                                      index ? "N" : "M", "other_axis", index ? "M" : "N",
                                      "line_name", index ? "column" : "row", "k_major",
                                      operand->k_major, "offset_bytes", operand->offset_bytes));
  return x;
}

// wgmma's asm operands: the accumulators, in rows that fit a line of source, and then the rest.
static json_t *bind_wgmma(const Plan *plan) {
  enum { kRowRegisters = 8 };
  const int registers = plan->warp.n / 2;
  json_t *rows = json_array();
  for (int i = 0; i < registers; ++i) {
    if (i % kRowRegisters == 0)
      json_array_append_new(rows, json_array());
    json_array_append_new(json_array_get(rows, (size_t)(i / kRowRegisters)), json_integer(i));
  }
  return json_pack("{si si so s{si si si si si}}", "k", 16, "registers", registers, "register_rows",
                   rows, "operand", "a", registers, "b", registers + 1, "accumulate", registers + 2,
                   "transpose_a", registers + 3, "transpose_b", registers + 4);
}

static json_t *bind_store(const Plan *plan) {
  const bool direct = plan->store == STORE_DIRECT, either = plan->store == STORE_AUTO;
  const PanelStore *panel = &plan->panel;
  return json_pack(
      "{ss sb si sb sb sb si sb si si si sb}", "part", direct ? "direct" : "panel", "holds",
      panel->held > 0, "held_panels", panel->held, "tma", either || plan->store == STORE_TMA,
      "staged", either || plan->store == STORE_STAGED, "either", either, "team_warps",
      panel->team_warps, "single_warp", panel->team_warps == 1, "panel_columns", panel->columns,
      "offset_bytes", panel->offset_bytes, "buffers", panel->buffers, "stmatrix", panel->stmatrix);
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
  const Operation *op = plan->operation;
  const Backend *backend = plan->backend;
  const struct {
    const char *name;
    json_t *value;
  } names[] = {
      {"name", json_string(kernel->name)},
      {"hash", json_string(kernel->hash)},
      {"catalog", json_string(catalog->config.name)},
      {"operation", bind_operation(op)},
      {"config_entries", bind_config_entries(arena, &plan->resolved)},
      {"resources", bind_resources(plan)},
      {"gencode", json_string(bind_gencode(arena, plan))},
      {"backend", json_pack("{ss ss ss ss}", "stream", backend->stream, "mma", backend->mma,
                            "mainloop", backend->mainloop, "unit", backend->unit)},
      {"uses_tma", json_boolean(backend->uses_tma)},
      {"has_bf16_cvt", json_boolean(plan->arch->has_bf16_cvt)},
      {"tile", bind_shape(plan->tile)},
      {"warp", bind_shape(plan->warp)},
      {"clustered", json_boolean(plan->cluster_m * plan->cluster_n > 1)},
      {"cluster", bind_cluster(plan)},
      {"stages", json_integer(plan->stages)},
      {"stage_bytes", json_integer(plan->stage_bytes)},
      {"barriers_offset_bytes", json_integer(plan->barriers_offset_bytes)},
      {"band", json_integer(plan->band)},
      {"input", bind_element(arena, plan, op->a)},
      {"output", bind_element(arena, plan, op->d)},
      {"accumulator", json_pack("{ss}", "storage", kTypes[op->accumulator].storage)},
      // TMA's coordinates are 32-bit in any case.
      {"index_type", json_string(backend->uses_tma ? "int" : "long long")},
      {"moves_registers", json_boolean(plan->producer_registers != 0)},
      {"producer_registers", json_integer(plan->producer_registers)},
      {"operands", json_pack("[oo]", bind_operand(arena, plan, 0), bind_operand(arena, plan, 1))},
      {"instruction", backend->uses_tma ? bind_wgmma(plan) : json_null()},
      {"store", bind_store(plan)}};
  json_t *context = json_object();
  for (int i = 0; i < COUNT_OF(names); ++i)
    json_object_set_new(context, names[i].name, names[i].value);
  return context;
}
