#include "plan/proof_slices.h"

#include "plan/sliced.h"

// One pass of the main loop, in which each slice takes `depth` positions of K in runs of `run`.
typedef struct {
  int slices, depth, run;
  int load_elements;
} Pass;

// Follows each slice's loads as the kernel does. Together they must read each element once, and
// each must start at a multiple of its length.
static bool prove_pass(Proof *proof, const Stream *stream, Pass pass) {
  const char *name = proof->plan->product.tensors[stream->tensor].name;
  const OperandCoord load = operand_coord(stream->k_major, (PitchCoord){pass.load_elements, 1});
  Cover elements = cover_make(proof, stream->extent * pass.slices * pass.depth);
  for (int i = 0; i < pass.slices * pass.depth; i += load.k) {
    const int slice = i / pass.depth, step = i % pass.depth;
    const int k = (slice + step / pass.run * pass.slices) * pass.run + step % pass.run;
    for (int mn = 0; mn < stream->extent; mn += load.mn) {
      bool sound = k % load.k == 0 && mn + load.mn <= stream->extent;
      for (int e = 0; e < pass.load_elements; ++e)
        sound =
            sound && cover_mark(&elements, (k + e % load.k) * stream->extent + mn + e % load.mn);
      if (!HOLDS(proof, sound, "with %d slices, a load of %s at (%d, %d) is misplaced", pass.slices,
                 name, mn, k))
        return false;
    }
  }
  return HOLDS(proof, elements.marked == elements.count, "%d elements of %s are never loaded",
               elements.count - elements.marked, name);
}

bool prove_slices(Proof *proof) {
  const Plan *plan = proof->plan;
  const Region *sums = &plan->regions[REGION_SLICE_SUMS];
  const int single_k = plan->tile.k / sliced_register_elements(plan);
  for (int slices = 1; slices <= plan->threads; slices *= 2) {
    FOR_EACH_STREAM (stream, plan) {
      const Pass vectors = {.slices = slices,
                            .depth = plan->tile.k,
                            .run = plan->run_k,
                            .load_elements = stream->copy.load_elements};
      const Pass singles = {.slices = slices, .depth = single_k, .run = 1, .load_elements = 1};
      if (!prove_pass(proof, stream, vectors) || !prove_pass(proof, stream, singles))
        return false;
    }
  }
  return HOLDS(proof, plan->tile.k % plan->run_k == 0, "a split of K could end inside a run") &&
         HOLDS(proof,
               sums->count >= plan->accumulators &&
                   sums->item_bytes >= plan->threads * type_bytes(operation_sum(&plan->product)),
               "the slices' sums have no place of their own");
}
