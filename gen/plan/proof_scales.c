#include "plan/proof_scales.h"

#include "plan/d_scales.h"
#include "plan/scales.h"

// Wherever a tile lies, each group of its rows, or of its columns, stays within one block.
static bool prove_scale_groups(Proof *proof, Side side) {
  const Plan *plan = proof->plan;
  const int block = scales_block(plan, side), group = scales_group(plan, side);
  return block == 0 || HOLDS(proof,
                             block % group == 0 && side_extent(plan->tile, side) % group == 0 &&
                                 side_extent(plan->warp, side) % group == 0,
                             "a group of %d on %c's side can cross the edge of a block of scales",
                             group, side_letter(side));
}

static bool prove_operand_scales(Proof *proof) {
  const Plan *plan = proof->plan;
  if (!plan_is_scaled(plan))
    return true;
  const bool staged = plan_is_warp_specialized(plan);
  const Region needed = scales_region(plan), *region = &plan->regions[REGION_SCALES];
  return HOLDS(proof,
               kScaleBlock % plan->tile.k == 0 || (staged && plan->tile.k % kScaleBlock == 0),
               "sums of two blocks of K would get one scale") &&
         prove_scale_groups(proof, SIDE_A) && prove_scale_groups(proof, SIDE_B) &&
         HOLDS(proof, plan->promotes == staged, "the scales would be applied never, or twice") &&
         HOLDS(proof,
               !staged ||
                   (region->count >= needed.count && region->item_bytes >= needed.item_bytes),
               "there is no room for the scales of every stage");
}

static int line_of(const Plan *plan, int thread, int index) {
  const TileCoord at = plan->backend->accumulator(plan, thread, index);
  return plan->product.d.row_major ? at.row : at.column;
}

// The lanes that join their magnitudes have the same lines, and all the warps' add up to a block.
static bool prove_d_scales(Proof *proof) {
  const Plan *plan = proof->plan;
  if (!plan_scales_d(plan))
    return true;
  const int mask = d_scales_lane_mask(plan);
  int positions = 0;
  for (int index = 0; index < plan_outputs(plan); ++index) {
    positions += line_of(plan, 0, index) == 0;
    for (int lane = 0; lane < kWarpThreads; ++lane)
      if (!HOLDS(proof, line_of(plan, lane, index) == line_of(plan, lane & ~mask, index),
                 "lane %d would join the magnitude of another line of D", lane))
        return false;
  }
  const int covered = (positions << __builtin_popcount((unsigned)mask)) * d_scales_warps(plan);
  return HOLDS(proof,
               covered == kScaleBlock && side_extent(plan->tile, plan_line_side(plan)) == covered,
               "a scale of D would see %d elements, in a tile that is %d wide", covered,
               side_extent(plan->tile, plan_line_side(plan))) &&
         HOLDS(proof, plan->regions[REGION_MAGNITUDES].count >= d_scales_region(plan).count,
               "there is no room for the magnitudes of D") &&
         HOLDS(proof, d_scales_warps(plan) == 1 || plan->split != LAUNCHER_SPLIT_CLUSTER,
               "the warps that share a scale of D would wait for some that have left");
}

bool prove_scales(Proof *proof) { return prove_operand_scales(proof) && prove_d_scales(proof); }
