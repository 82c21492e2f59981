#include "plan/proof_routing.h"

#include "plan/scales.h"

enum { kHelperWarps = 3 };

// A group starts anywhere along its axis, and an index names a whole line.
static bool prove_stream_routing(Proof *proof, const Stream *stream) {
  const Plan *plan = proof->plan;
  const Tensor *tensor = &plan->product.tensors[stream->tensor];
  const bool cuts_lines =
      tensor->unbatched && stream->k_major == operation_groups_k(&plan->product);
  const bool has_own_scales = scales_block(plan, stream->side) <= 1;
  return HOLDS(proof, !cuts_lines || stream->align_elements == 1,
               "a group would start %s at an address that is not aligned", tensor->name) &&
         HOLDS(proof, has_own_scales || !(tensor->unbatched || tensor->indexed),
               "lines of %s from different blocks would get one scale", tensor->name) &&
         HOLDS(proof, stream->gathered == tensor->indexed && (stream->k_major || !stream->gathered),
               "the indices would not pick the lines of %s", tensor->name);
}

bool prove_routing(Proof *proof) {
  const Plan *plan = proof->plan;
  const Operation *op = &plan->product;
  FOR_EACH_STREAM (stream, plan)
    if (!prove_stream_routing(proof, stream))
      return false;
  return HOLDS(proof,
               !plan_has_helpers(plan) ||
                   plan->threads - plan->mma_threads > kHelperWarps * kWarpThreads,
               "the block lacks the warps that load the scales or gather the rows") &&
         HOLDS(proof, !plan_bounds_stores(plan) || plan->store != STORE_TMA,
               "a store would cross into other rows") &&
         HOLDS(proof, !op->routing.scatters || !plan_stores_by_tma(plan),
               "TMA would store rows that are not scattered") &&
         HOLDS(proof, !operation_is_grouped(op) || plan->split == LAUNCHER_SPLIT_NONE,
               "the launcher would split tiles that it cannot count") &&
         HOLDS(proof, !operation_groups_k(op) || !plan_traits(plan)->persistent || plan->clears,
               "an empty group would get the previous tile's sums");
}
