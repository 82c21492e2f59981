// A plan's store of D and its regions of shared memory, as templates see them.
#include "emit/bindings.h"
#include "plan/layout.h"

typedef struct {
  const char *part, *type; // the names of its template, and of the struct that this defines
} Part;

static Part store_part(const Plan *plan) {
  if (!operation_stores_d(&plan->product))
    return (Part){.part = "none", .type = "NoStore"};
  if (plan_stages_d(plan, STAGING_OWN_BUFFERS))
    return (Part){.part = "subtile", .type = "SubtileStore"};
  if (plan_stages_d(plan, STAGING_IN_STAGES))
    return (Part){.part = "staged", .type = "StagedStore"};
  return (Part){.part = "direct", .type = "DirectStore"};
}

static json_t *bind_subtile_store(json_t *object, const Plan *plan) {
  const SubtileStore *store = &plan->subtile_store;
  const bool either = plan_stores_by_tma(plan) && plan_stores_by_threads(plan);
  const PitchCoord shape = subtile_shape(plan);
  return BIND(
      object, {"either", json_boolean(either)}, {"plain_path", json_boolean(store->plain_path)},
      {"stops_at_groups", json_boolean(either && plan_bounds_stores(plan))},
      {"plain_send", json_boolean(store->plain_path && either)},
      {"waits_early", json_boolean(store->waits_early)},
      {"defers", json_boolean(store->deferred_subtiles > 0)},
      {"deferred_subtiles", json_integer(store->deferred_subtiles)},
      {"group_warps", json_integer(store->group_warps)},
      {"single_warp", json_boolean(store->group_warps == 1)},
      {"group_buffers", json_integer(store->group_buffers)},
      {"stmatrix", json_boolean(store->stmatrix)},
      {"packs_bytes", json_boolean(store->packs_bytes)}, {"box_lines", json_integer(shape.strided)},
      {"box_line_bytes", json_integer(shape.contiguous * plan_output_bytes(plan))});
}

json_t *bind_store(const Plan *plan) {
  const StagedStore *staged = &plan->staged_store;
  const Part part = store_part(plan);
  const int pad_bytes = staged->pitch_bytes - staged->line_elements * plan_output_bytes(plan);
  return BIND(bind_subtile_store(json_object(), plan), {"part", json_string(part.part)},
              {"type", json_string(part.type)},
              {"direct", json_boolean(plan->store == STORE_DIRECT)},
              {"tma", json_boolean(plan_stores_by_tma(plan))},
              {"by_threads", json_boolean(plan_stores_by_threads(plan))},
              {"in_stages", json_boolean(plan_stages_d(plan, STAGING_IN_STAGES))},
              {"lines", json_integer(staged->lines)}, {"pad_bytes", json_integer(pad_bytes)},
              {"vector_elements", json_integer(staged->vector_elements)});
}

static Part region_part(const Plan *plan, RegionId id) {
  static const Part kParts[REGION_COUNT] = {
      [REGION_STAGES] = {.part = "stages", .type = "Stages"},
      [REGION_D_BUFFERS] = {.part = "subtile_buffers", .type = "DBuffers"},
      [REGION_EPILOGUE_BUFFERS] = {.part = "epilogue_buffers", .type = "EpilogueBuffers"},
      [REGION_SCALES] = {.part = "scales", .type = "StageScales"},
      [REGION_BARRIERS] = {.part = "barriers", .type = "Barriers"},
      [REGION_RECEIVED_SUMS] = {.part = "received_sums", .type = "ReceivedSums"},
      [REGION_SLICE_SUMS] = {.part = "slice_sums", .type = "SliceSums"},
      [REGION_WARP_SUMS] = {.part = "warp_sums", .type = "WarpSums"},
      [REGION_MAGNITUDES] = {.part = "magnitudes", .type = "Magnitudes"}};
  Part part = kParts[id];
  if (id == REGION_D_BUFFERS && plan_stages_d(plan, STAGING_IN_STAGES))
    part.part = "staged_buffers";
  return part;
}

json_t *bind_regions(json_t *object, const Plan *plan) {
  json_t *regions = json_array();
  const char *previous = "", *reused = ""; // the latest that has its own memory, and that has not
  for (RegionId id = 0; id < REGION_COUNT; ++id) {
    const Region *region = &plan->regions[id];
    if (region->count == 0)
      continue;
    const Part part = region_part(plan, id);
    json_array_append_new(
        regions,
        BIND(json_object(), {"part", json_string(part.part)}, {"type", json_string(part.type)},
             {"follows", json_string(previous)}, {"follows_reuse", json_boolean(*reused)},
             {"follows_reused", json_string(reused)}, {"count", json_integer(region->count)},
             {"bytes", json_integer(region_bytes(region))},
             {"offset_bytes", json_integer(region->offset_bytes)}));
    *(region->reuses_stages ? &reused : &previous) = part.type;
  }
  return BIND(object, {"regions", regions}, {"last_region", json_string(previous)},
              {"last_reused", json_string(reused)},
              {"ends_in_stages", json_boolean(*reused && !plan_is_warp_specialized(plan))});
}
