#include "plan/defaults.h"

#include <string.h>

#include "base/numbers.h"
#include "plan/default_tables.h"
#include "plan/derive.h"
#include "plan/descriptor.h"
#include "plan/fusion.h"

static void add(const Recipe *recipe, int most, const Operation *operation, Setting arch,
                Defaults *defaults) {
  for (const int end = min_int(defaults->count + most, kMaxDefaultKernels);
       recipe->tile.m != 0 && defaults->count < end; ++recipe)
    defaults->count +=
        recipe_request(*recipe, operation, arch, &defaults->requests[defaults->count]);
}

// Small tiles win where a block has only one, and then no schedule hides its epilogue.
static bool exposes_epilogue(const Recipe *recipe) {
  return !(recipe->options & RECIPE_PING_PONG) && recipe->tile.m * recipe->tile.n > 128 * 128;
}

// A size counts only for operations that move the same bytes in the same way as the one it was
// tuned on, or for their mirror images. A gated operation does so at half of N, unless mirrored.
static void add_sizes(const DefaultSize *sizes, const Recipe *recipes, const Operation *op,
                      Setting arch, Defaults *defaults) {
  const bool mirrored = !op->d.row_major;
  const bool a_k_major = mirrored ? !op->b.row_major : op->a.row_major;
  for (const DefaultSize *size = sizes; size->m != 0 && !(mirrored && op->gated); ++size) {
    TunedSize *tuned = &defaults->tuned[defaults->tuned_count];
    if (size->recipes != recipes || size->a_k_major != a_k_major ||
        size->input_bytes != type_bytes(op->a.type) || size->output_bytes != type_bytes(op->d.type))
      continue;
    const Recipe *recipe = recipes;
    while (memcmp(&recipe->tile, &size->tile, sizeof(Shape)) != 0)
      ++recipe;
    if (size->n % operation_products(op) != 0 || (fusion_is_heavy(op) && exposes_epilogue(recipe)))
      continue;
    const long long m = mirrored ? size->n : size->m,
                    n = mirrored ? size->m : size->n / operation_products(op);
    const LauncherVariant v = size->variant;
    *tuned = (TunedSize){.card = kDefaultCard,
                         .size = {.m = m, .n = n, .k = size->k, .batch = size->batch},
                         .variant =
                             mirrored ? (LauncherVariant){v.cluster_n, v.cluster_m, v.splits} : v};
    Plan plan;
    Refusal refusal;
    defaults->tuned_count += recipe_request(*recipe, op, arch, &tuned->request) &&
                             plan_kernel(op, &tuned->request, &plan, &refusal) &&
                             !plan_variant_fault(&plan, tuned->variant);
  }
}

static const Recipe *aligned_recipes(const Operation *op, MmaId mma) {
  const bool b_k_major = op->d.row_major ? !op->b.row_major : op->a.row_major;
  if (mma == MMA_WGMMA)
    return type_is_fp8(op->a.type) && !op->fast_accum ? kWgmmaPromoting
           : b_k_major                                ? kWgmmaAlongK
                                                      : kWgmmaAlongN;
  if (mma == MMA_MMA_SYNC)
    return op->a.type == TYPE_F64 ? kMmaSyncF64 : kMmaSync;
  return mma == MMA_VOLTA ? kVolta : kSimt;
}

void defaults_choose(const Operation *operation, Setting arch, Defaults *defaults) {
  enum { kFallbacks = 3 };
  Refusal refusal;
  const MmaId mma =
      plan_derive_mma(operation, &(KernelRequest){.settings = {[KEY_ARCH] = arch}}, &refusal);
  const Recipe *recipes = aligned_recipes(operation, mma);
  defaults->count = defaults->tuned_count = 0;
  add(recipes, kMaxDefaultKernels - kFallbacks, operation, arch, defaults);
  add_sizes(kDefaultSizes, recipes, operation, arch, defaults);
  if (fusion_is_heavy(operation))
    add_sizes(kHeavySizes, recipes, operation, arch, defaults);
  if (operation->gated)
    add_sizes(kGatedSizes, recipes, operation, arch, defaults);
  if (mma == MMA_SIMT) // its list takes any alignment
    return;
  add(kWordAligned, 1, operation, arch, defaults);
  add(kUnaligned, kFallbacks - 1, operation, arch, defaults);
}
