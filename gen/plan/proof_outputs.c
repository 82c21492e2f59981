#include "plan/proof_outputs.h"

#include "base/numbers.h"
#include "plan/fusion.h"
#include "plan/layout.h"
#include "plan/reductions.h"
#include "plan/split.h"

static bool prove_owners(Proof *proof) {
  const Plan *plan = proof->plan;
  Cover outputs = cover_make(proof, plan->tile.m * plan->tile.n);
  for (int thread = 0; thread < plan_tile_threads(plan); ++thread) {
    for (int i = 0; i < plan_outputs(plan); ++i) {
      const TileCoord at = plan->backend->accumulator(plan, thread, i);
      if (!HOLDS(proof,
                 at.column < plan->tile.n &&
                     cover_mark(&outputs, at.row * plan->tile.n + at.column),
                 "output (%d, %d) has two owners or lies outside the tile", at.row, at.column))
        return false;
    }
  }
  return HOLDS(proof, outputs.marked == outputs.count, "%d outputs have no owner",
               outputs.count - outputs.marked);
}

// For each number of splits, places every warp's sums from every other block as the kernel does.
static bool prove_received_sums(Proof *proof) {
  const Plan *plan = proof->plan;
  const Region *region = &plan->regions[REGION_RECEIVED_SUMS];
  const int group_warps = split_group_warps(plan), warps = plan_mma_warps(plan);
  if (!HOLDS(proof, region->item_bytes >= kWarpThreads * plan_accumulator_words(plan) * kWordBytes,
             "a warp's sums do not fit %d bytes", region->item_bytes))
    return false;
  for (int splits = plan->least_splits; splits <= plan->most_splits; ++splits) {
    Cover items = cover_make(proof, region->count * splits); // in all the blocks
    for (int i = 0; i < warps * (splits - 1); ++i) {
      const int warp = i % warps, sender = i / warps;
      const int group = warp / group_warps, receiver = group % splits;
      const int item = (group / splits * group_warps + warp % group_warps) * (splits - 1) + sender;
      if (!HOLDS(proof, item < region->count && cover_mark(&items, receiver * region->count + item),
                 "with %d splits, warp %d's sums have no place of their own", splits, warp))
        return false;
    }
  }
  return true;
}

// The slices cover a k-tile, and each thread of a later one passes all its sums on.
static bool prove_warp_slices(Proof *proof) {
  const Plan *plan = proof->plan;
  const int senders = plan_tile_threads(plan) * (plan_warp_slices(plan) - 1);
  return HOLDS(proof, plan_warp_slices(plan) * plan_warp_steps(plan) * plan->step_k == plan->tile.k,
               "slices of %d do not cover a k-tile", plan->warp.k) &&
         HOLDS(proof,
               region_bytes(&plan->regions[REGION_WARP_SUMS]) >=
                   1LL * senders * plan_accumulator_words(plan) * kWordBytes,
               "the sums of %d slices have no room", plan_warp_slices(plan));
}

// Each warp needs a subtile of each matrix, and each starts a swizzle's pattern afresh.
static bool prove_epilogue_buffers(Proof *proof) {
  const Plan *plan = proof->plan;
  const Operation *op = &plan->product;
  const Region *region = &plan->regions[REGION_EPILOGUE_BUFFERS];
  Cover rows = cover_make(proof, region->item_bytes / kSharedRowBytes);
  bool apart = region->count >= plan_mma_warps(plan);
  for (int i = 0; i < op->tensor_count; ++i) {
    if (!fusion_is_matrix(op, &op->tensors[i]))
      continue;
    const int first = plan->epilogue.buffer_offsets_bytes[i];
    const int bytes =
        kWgmmaWarpRows * plan->epilogue.subtile_columns * type_bytes(op->tensors[i].type);
    for (int at = first; at < first + bytes; at += kSharedRowBytes)
      apart = apart && at % kSharedRowBytes == 0 && cover_mark(&rows, at / kSharedRowBytes);
    if (!HOLDS(proof, apart, "%s has no buffer of its own in each warp", op->tensors[i].name))
      return false;
  }
  return true;
}

static bool prove_subtile_store(Proof *proof) {
  const Plan *plan = proof->plan;
  const SubtileStore *store = &plan->subtile_store;
  const Region *buffers = &plan->regions[REGION_D_BUFFERS];
  const PitchCoord shape = subtile_shape(plan);
  const int columns = plan->epilogue.subtile_columns;
  const int bytes = plan_output_bytes(plan), chunk = kMaxVectorBytes / bytes;
  const bool boxes_aligned = !plan->product.d.row_major || plan->warp.n % chunk == 0;
  if (!HOLDS(proof,
             columns <= plan->warp.n && shape.contiguous % chunk == 0 &&
                 (boxes_aligned || !plan_stores_by_tma(plan)),
             "a subtile of %d columns does not suit a warpgroup of %d", columns, plan->warp.n) ||
      !HOLDS(proof,
             store->group_buffers > 0 &&
                 buffers->count * store->group_warps >= plan_mma_warps(plan) * store->group_buffers,
             "a store group lacks its buffers") ||
      !HOLDS(proof, store->deferred_subtiles < subtile_count(plan),
             "%d subtiles cannot be deferred", store->deferred_subtiles))
    return false;
  Cover places = cover_make(proof, buffers->item_bytes / bytes);
  for (int i = 0, start = 0; i < shape.contiguous * shape.strided; ++i) {
    const int offset = subtile_offset_bytes(
        plan, (PitchCoord){.contiguous = i % shape.contiguous, .strided = i / shape.contiguous});
    start = i % chunk == 0 ? offset : start;
    if (!HOLDS(proof,
               cover_mark(&places, offset / bytes) && start % kMaxVectorBytes == 0 &&
                   offset == start + i % chunk * bytes,
               "element %d of a subtile has no place of its own, or leaves its vector", i))
      return false;
  }
  return true;
}

// Every warp's buffer has the first one's layout.
static bool prove_staged_store(Proof *proof) {
  const Plan *plan = proof->plan;
  const StagedStore *store = &plan->staged_store;
  const Region *buffers = &plan->regions[REGION_D_BUFFERS];
  const int bytes = plan_output_bytes(plan), buffer_bytes = store->lines * store->pitch_bytes;
  const int widest_elements =
      max_int(plan->ownership[plan_line_side(plan)].vector_elements, store->vector_elements);
  if (!HOLDS(proof,
             buffers->count * kWarpThreads >= plan_tile_threads(plan) &&
                 buffer_bytes <= buffers->item_bytes,
             "a warp's subtile of D does not fit its buffer") ||
      !HOLDS(proof, store->pitch_bytes % (widest_elements * bytes) == 0,
             "a pitch of %d bytes misaligns the vectors of D", store->pitch_bytes))
    return false;
  const TileCoord warp_end = {.row = plan->warp.m, .column = plan->warp.n};
  Cover places = cover_make(proof, output_coord(plan, warp_end).strided * store->pitch_bytes);
  for (int i = 0; i < kWarpThreads * plan_outputs(plan); ++i) {
    const int lane = i % kWarpThreads, index = i / kWarpThreads;
    const int subtile =
        output_coord(plan, plan->backend->accumulator(plan, lane, index)).strided / store->lines;
    if (!HOLDS(proof,
               cover_mark(&places, subtile * buffer_bytes + staged_offset_bytes(plan, lane, index)),
               "lane %d's accumulator %d shares its place in a subtile of D", lane, index))
      return false;
  }
  return true;
}

// A cell's outputs all belong to one warp, and the lanes that share a row or a column are those
// that the masks say.
static bool prove_cells(Proof *proof) {
  const Plan *plan = proof->plan;
  const Cell cell = reductions_cell(plan);
  const int across = plan->tile.n / cell.extent.column;
  int *owners =
      ARENA_ARRAY(&proof->scratch, int, plan->tile.m / cell.extent.row * across); // warps, from 1
  for (int thread = 0; thread < plan_tile_threads(plan); ++thread) {
    for (int i = 0; i < plan_outputs(plan); ++i) {
      const TileCoord at = plan->backend->accumulator(plan, thread, i);
      const TileCoord left = plan->backend->accumulator(plan, thread & ~cell.lane_masks.column, i);
      const TileCoord above = plan->backend->accumulator(plan, thread & ~cell.lane_masks.row, i);
      int *owner = &owners[at.row / cell.extent.row * across + at.column / cell.extent.column];
      const int warp = 1 + thread / kWarpThreads;
      if (!HOLDS(proof,
                 (*owner == 0 || *owner == warp) && left.row == at.row && above.column == at.column,
                 "output (%d, %d) cannot be reduced within its warp", at.row, at.column))
        return false;
      *owner = warp;
    }
  }
  return true;
}

bool prove_outputs(Proof *proof) {
  const Plan *plan = proof->plan;
  return prove_owners(proof) && prove_warp_slices(proof) &&
         (!operation_reduces(&plan->product) || prove_cells(proof)) &&
         (plan->split != LAUNCHER_SPLIT_CLUSTER || prove_received_sums(proof)) &&
         (!plan->epilogue.buffered || prove_epilogue_buffers(proof)) &&
         (!plan_stages_d(plan, STAGING_OWN_BUFFERS) || prove_subtile_store(proof)) &&
         (!plan_stages_d(plan, STAGING_IN_STAGES) || prove_staged_store(proof));
}
