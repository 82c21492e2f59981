#include "plan/proof_packed.h"

#include "plan/layout.h"
#include "plan/narrow.h"

static bool claim_bytes(Cover *stage, int first, int count) {
  for (int byte = first; byte < first + count; ++byte)
    if (!cover_mark(stage, byte))
      return false;
  return true;
}

// Wherever a k-tile starts, the plane's slabs in a stage must be those of all its positions.
static bool prove_plane(Proof *proof, const Stream *stream, const Plane *plane, Cover *stage) {
  const int tile_k = proof->plan->tile.k;
  const int first = stream->offset_bytes + plane->offset_bytes;
  const int bytes = plane->slabs * (stream->extent / kStripRows) * plane->strip_bytes;
  const bool is_one_slab = plane->slab_k >= LAUNCHER_MAX_PACKED_K + tile_k;
  return HOLDS(proof, is_one_slab || tile_k % plane->slab_k == 0 || plane->slab_k % tile_k == 0,
               "a k-tile of %d can start within one slab of %d, and end in another", tile_k,
               plane->slab_k) &&
         HOLDS(proof, (long long)plane->slabs * plane->slab_k >= tile_k,
               "%d slabs of %d do not cover a k-tile", plane->slabs, plane->slab_k) &&
         HOLDS(proof,
               first % kMaxVectorBytes == 0 && plane->strip_bytes % kMaxVectorBytes == 0 &&
                   plan_stage_bytes(proof->plan) % kMaxVectorBytes == 0,
               "a strip of packed weights is not aligned to %d", kMaxVectorBytes) &&
         HOLDS(proof, claim_bytes(stage, first, bytes),
               "a plane of packed weights has no place of its own in the stage");
}

// The weights are dequantized on their way into the stage, and each element is written by itself.
static bool prove_dequantized(Proof *proof, const Stream *stream, Cover *stage) {
  const int tile_k = proof->plan->tile.k;
  if (!HOLDS(proof, tile_k % kNarrowStepK == 0 && kSlabK % tile_k == 0,
             "a k-tile of %d is no whole fragments of one slab", tile_k))
    return false;
  for (OperandCoord at = {0}; at.k < tile_k; ++at.k)
    for (at.mn = 0; at.mn < stream->extent; ++at.mn)
      if (!HOLDS(proof,
                 claim_bytes(stage, stream_offset_bytes(stream, at), stream_staged_bytes(stream)),
                 "element (%d, %d) has no place of its own in the stage", at.mn, at.k))
        return false;
  return true;
}

bool prove_packed_stream(Proof *proof, const Stream *stream, Cover *stage) {
  const Plan *plan = proof->plan;
  const LauncherPacking packing = narrow_packing(plan->operation);
  if (!HOLDS(proof, stream->side == SIDE_A && stream->extent % kStripRows == 0,
             "the tile is no whole strips of packed weights"))
    return false;
  if (!stream->has_planes)
    return prove_dequantized(proof, stream, stage);
  return HOLDS(proof, plan->warp.m % kStripRows == 0 && plan->warp.k % kSlabK == 0,
               "a warp would start within a strip or a slab") &&
         HOLDS(proof,
               !plan->scales_sums ||
                   (packing.group % kScaledSumK == 0 && plan->tile.k % kScaledSumK == 0),
               "the sums of two groups would get one scale") &&
         HOLDS(proof,
               stream->planes[PLANE_CODES].strip_bytes ==
                       launcher_slab_bytes(&packing, kStripRows) &&
                   stream->planes[PLANE_FACTORS].strip_bytes == packing.factor_strip_bytes,
               "the kernel would read other strips than the operation packs") &&
         prove_plane(proof, stream, &stream->planes[PLANE_CODES], stage) &&
         prove_plane(proof, stream, &stream->planes[PLANE_FACTORS], stage);
}
