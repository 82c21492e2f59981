#include "plan/proof.h"

#include "plan/proof_outputs.h"
#include "plan/proof_routing.h"
#include "plan/proof_scales.h"
#include "plan/proof_slices.h"
#include "plan/proof_streams.h"

static bool prove_resources(Proof *proof) {
  const Plan *plan = proof->plan;
  const int at_launch = arch_registers_per_thread(plan->threads * plan->blocks_per_sm);
  const int others = plan->producer_registers ? plan->producer_registers : plan->registers;
  const int total =
      plan->mma_threads * plan->registers + (plan->threads - plan->mma_threads) * others;
  const int words = plan_accumulator_words(plan);
  return HOLDS(proof, plan->threads % kWarpThreads == 0 && plan->threads <= kMaxBlockThreads,
               "a block cannot have %d threads", plan->threads) &&
         HOLDS(proof,
               plan->cluster_m * plan->cluster_n *
                       (plan->split == LAUNCHER_SPLIT_CLUSTER ? plan->most_splits : 1) <=
                   kMaxClusterBlocks,
               "a cluster cannot have %dx%d blocks", plan->cluster_m, plan->cluster_n) &&
         HOLDS(proof, plan->registers <= kMaxThreadRegisters && total <= plan->threads * at_launch,
               "the block needs %d registers and gets %d", total, plan->threads * at_launch) &&
         HOLDS(proof, words < plan->registers, "%d accumulator words do not fit %d registers",
               words, plan->registers) &&
         HOLDS(proof, plan->shared_bytes <= plan->arch->block_shared_bytes,
               "%d bytes of shared memory do not fit %s", plan->shared_bytes, plan->arch->name);
}

// A region that reuses the stages may overlap them, and no other.
static bool regions_clash(const Region *regions, RegionId earlier, RegionId later) {
  const Region *x = &regions[earlier], *y = &regions[later];
  if (x->count == 0 || (earlier == REGION_STAGES && y->reuses_stages))
    return false;
  return x->offset_bytes < y->offset_bytes + region_bytes(y) &&
         y->offset_bytes < x->offset_bytes + region_bytes(x);
}

static bool prove_region(Proof *proof, RegionId id) {
  const Plan *plan = proof->plan;
  const Region *region = &plan->regions[id];
  if (!HOLDS(proof,
             region->offset_bytes % region->align_bytes == 0 &&
                 region->item_bytes % region->align_bytes == 0,
             "%s are not aligned to %d", region_name(id), region->align_bytes) ||
      !HOLDS(proof,
             region->offset_bytes >= 0 &&
                 region->offset_bytes + region_bytes(region) <= plan->shared_bytes,
             "%s leave shared memory", region_name(id)))
    return false;
  for (RegionId earlier = 0; earlier < id; ++earlier)
    if (!HOLDS(proof, !regions_clash(plan->regions, earlier, id), "%s overlap %s", region_name(id),
               region_name(earlier)))
      return false;
  return true;
}

// A full and an empty barrier for each stage, and then those of the schedule or of the split.
static int used_barriers(const Plan *plan) {
  if (!plan_is_warp_specialized(plan))
    return 0;
  const int turns = plan->ping_pong ? plan->mma_threads / kWarpgroupThreads : 0;
  const int split = plan->split == LAUNCHER_SPLIT_CLUSTER ? 1 + plan_mma_warps(plan) : 0;
  return 2 * plan->stages + turns + split;
}

static bool prove_regions(Proof *proof) {
  const Plan *plan = proof->plan;
  for (RegionId id = 0; id < REGION_COUNT; ++id)
    if (plan->regions[id].count > 0 && !prove_region(proof, id))
      return false;
  return HOLDS(proof, plan->regions[REGION_STAGES].count == plan->stages,
               "there is no room for %d stages", plan->stages) &&
         HOLDS(proof, plan->regions[REGION_BARRIERS].count >= used_barriers(plan),
               "there is no room for %d barriers", used_barriers(plan));
}

// What the templates take for granted when they combine the plan's choices.
static bool prove_choices(Proof *proof) {
  const Plan *plan = proof->plan;
  const EpiloguePlan *epilogue = &plan->epilogue;
  const bool cluster_split = plan->split == LAUNCHER_SPLIT_CLUSTER;
  return HOLDS(proof, plan_traits(plan)->clusters || !(plan_multicasts(plan) || cluster_split),
               "the back end has no clusters") &&
         HOLDS(proof, !plan->declares_cluster || !(plan->auto_cluster || cluster_split),
               "the kernel declares a cluster that calls can change") &&
         HOLDS(proof, !plan_traits(plan)->persistent || !plan_stages_d(plan, STAGING_IN_STAGES),
               "D would overwrite the next tile's stages") &&
         HOLDS(proof, !epilogue->fetches || (epilogue->early && epilogue->buffered),
               "the epilogue fetches before it is set up, or into no buffer") &&
         HOLDS(proof,
               plan->subtile_store.waits_early == (epilogue->fetches && plan_stores_by_tma(plan)),
               "the wait for a buffer of D does not suit the epilogue's fetches") &&
         HOLDS(proof, !plan->ping_pong || plan->subtile_store.deferred_subtiles == 0,
               "a ping-pong consumer cannot defer subtiles") &&
         HOLDS(proof,
               !plan->a_in_registers || plan_is_narrow(plan) ||
                   plan->streams[SIDE_A].layout.line_bytes == kSharedRowBytes,
               "the fragments of A would be read with another swizzle than it has") &&
         HOLDS(proof,
               !plan_is_narrow(plan) ||
                   (plan->swapped && (plan->a_in_registers || !plan_traits(plan)->reads_stages)),
               "the instruction would get narrow weights as they are") &&
         HOLDS(proof,
               !plan->a_in_registers ||
                   (plan->tile.k % plan->held_k == 0 && plan->held_k % (2 * plan->step_k) == 0),
               "a fragment of A would be overwritten while a product reads it") &&
         HOLDS(proof, plan->repacks || !plan_always_repacks(plan),
               "the kernel reads copies that nothing makes") &&
         HOLDS(proof,
               !(plan->promotes || plan->in_parts || plan->scales_sums) ||
                   !plan_traits(plan)->persistent || plan->clears,
               "partial sums would be added to the previous tile's");
}

const char *plan_prove(Arena *arena, const Plan *plan) {
  Proof proof = {.plan = plan};
  const bool sound = prove_resources(&proof) && prove_regions(&proof) && prove_choices(&proof) &&
                     prove_scales(&proof) && prove_routing(&proof) &&
                     (plan_is_sliced(plan) ? prove_slices : prove_streams)(&proof) &&
                     prove_outputs(&proof);
  const char *fault = sound ? NULL : arena_format(arena, "%s", proof.fault);
  arena_free(&proof.scratch);
  return fault;
}
