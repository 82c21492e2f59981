#include "plan/defaults.h"

#include <string.h>

#include "base/numbers.h"
#include "plan/default_tables.h"
#include "plan/derive.h"
#include "plan/descriptor.h"
#include "plan/fusion.h"

enum { kFallbacks = 3, kSlicedKernels = 3 };

static void add(const Recipe *recipe, int most, const Operation *operation, Setting arch,
                Defaults *defaults) {
  for (const int end = min_int(defaults->count + most, kMaxDefaultKernels);
       recipe->tile.m != 0 && defaults->count < end; ++recipe)
    defaults->count +=
        recipe_request(*recipe, operation, arch, &defaults->requests[defaults->count]);
}

// Whether a costly epilogue would slow the kernel down. That is not held against a small tile,
// which wins where each block has only one tile, so that no schedule could hide the epilogue.
static bool exposes_epilogue(const Recipe *recipe) {
  return !(recipe->options & RECIPE_PING_PONG) && recipe->tile.m * recipe->tile.n > 128 * 128;
}

// For a column-major D, that is the family of the mirror image.
static bool is_in_family(const Operation *op, const Recipe *recipes, const Family *family) {
  const Tensor *a = op->d.row_major ? &op->a : &op->b;
  return family->recipes == recipes && family->a_k_major == tensor_is_k_major(a) &&
         family->input_bytes == type_bytes(op->a.type) &&
         family->output_bytes == type_bytes(op->d.type);
}

// An entry's size and variant for this operation. A gated one does the same work at half of N.
static TunedSize translate(const DefaultSize *entry, const Operation *op) {
  TunedSize tuned = {.card = kDefaultCard, .size = entry->size, .variant = entry->variant};
  if (op->d.row_major) {
    tuned.size.n /= operation_products(op);
    return tuned;
  }
  tuned.size.m = entry->size.n;
  tuned.size.n = entry->size.m;
  tuned.variant.cluster_m = entry->variant.cluster_n;
  tuned.variant.cluster_n = entry->variant.cluster_m;
  return tuned;
}

static void add_sizes(const DefaultSize *entries, const Recipe *recipes, const Operation *op,
                      Setting arch, Defaults *defaults) {
  // In a mirror image the second B is on the other side, so no entry says anything about it.
  // Nor was any measured with scales, with routing or without D.
  if ((op->gated && !op->d.row_major) || operation_is_scaled(op) || operation_is_routed(op) ||
      !operation_stores_d(op))
    return;
  for (const DefaultSize *entry = entries; entry->family; ++entry) {
    if (!is_in_family(op, recipes, entry->family))
      continue;
    const Recipe *recipe = recipes;
    while (memcmp(&recipe->tile, &entry->tile, sizeof(Shape)) != 0)
      ++recipe;
    if (entry->size.n % operation_products(op) != 0 ||
        (fusion_is_heavy(op) && exposes_epilogue(recipe)))
      continue;
    TunedSize *tuned = &defaults->tuned[defaults->tuned_count];
    *tuned = translate(entry, op);
    Plan plan;
    Refusal refusal;
    defaults->tuned_count += recipe_request(*recipe, op, arch, &tuned->request) &&
                             plan_kernel(op, &tuned->request, &plan, &refusal) &&
                             !plan_variant_fault(&plan, tuned->variant);
  }
}

static bool promotes(const Operation *op) {
  return operation_is_scaled(op) || (type_is_fp8(op->a.type) && !op->fast_accum);
}

static bool are_both_k_major(const Operation *op) {
  return (tensor_is_k_major(&op->a) || op->a.scale.computed) && tensor_is_k_major(&op->b);
}

// mma.sync wants 8-bit operands K-major. cp.async cannot transpose others, so they pass through
// registers.
static bool transposes_bytes(const Operation *op) {
  return kTypes[op->a.type].bits == 8 && !are_both_k_major(op);
}

static const Recipe *mma_sync_recipes(const Operation *op, const Arch *arch) {
  if (op->a.type == TYPE_F64)
    return kMmaSyncF64;
  if (!arch->from_ampere || transposes_bytes(op))
    return kMmaSyncDoubleBuffered;
  return promotes(op) ? kMmaSyncPromoting : kMmaSync;
}

static const Recipe *aligned_recipes(const Operation *op, const Arch *arch, MmaId mma) {
  const bool b_k_major = tensor_is_k_major(op->d.row_major ? &op->b : &op->a);
  if (mma == MMA_WGMMA && operation_is_grouped(op))
    return operation_groups_k(op) ? kWgmmaGroupedK
           : promotes(op)         ? kWgmmaGroupedPromoting
                                  : kWgmmaGroupedM;
  if (mma == MMA_WGMMA)
    return promotes(op) ? kWgmmaPromoting : b_k_major ? kWgmmaAlongK : kWgmmaAlongN;
  if (mma == MMA_MMA_SYNC)
    return mma_sync_recipes(op, arch);
  if (mma == MMA_VOLTA)
    return kVolta;
  return op->a.type == TYPE_F32 && arch->from_ampere ? kSimtMultistage : kSimt;
}

// For operands that wgmma cannot read as they are. None fits a type or a card that it lacks.
static const Recipe *underived_wgmma_recipes(const Operation *op) {
  if (op->tf32x3)
    return kWgmmaInParts;
  if (op->a.type != TYPE_TF32)
    return kWgmmaTransposing;
  return tensor_is_k_major(&op->a) || tensor_is_k_major(&op->b) ? kWgmmaFromRegisters
                                                                : kWgmmaTransposingOne;
}

static void add_fallbacks(const Operation *operation, Setting arch, Defaults *defaults) {
  // From Blackwell on, ptxas needs more registers for narrow copies than the larger tiles leave. So
  // it does anywhere for gathering, where each of a thread's lines has an address of its own.
  const bool is_blackwell = arch.part[0] >= ARCH_SM100, gathers = operation->routing.gathers;
  add(gathers || (is_blackwell && transposes_bytes(operation)) ? kWordAlignedSmall : kWordAligned,
      1, operation, arch, defaults);
  add(gathers || is_blackwell ? kUnalignedSmall : kUnaligned, kFallbacks - 1, operation, arch,
      defaults);
}

static void add_for_scaled_d(const Operation *op, Setting arch, MmaId mma, Defaults *defaults) {
  add(kWgmmaScaledD, kMaxDefaultKernels, op, arch, defaults);
  if (!promotes(op))
    add(kWgmmaScaledDPingPong, kMaxDefaultKernels, op, arch, defaults);
  if (mma != MMA_WGMMA)
    add(mma == MMA_SIMT ? kSimtScaledD : kScaledD, kMaxDefaultKernels, op, arch, defaults);
  if (mma != MMA_SIMT)
    add(kUnalignedScaledD, 1, op, arch, defaults);
}

static void add_for_narrow(const Operation *op, Setting arch, MmaId mma, Defaults *defaults) {
  const Recipe *wgmma_recipes = operation_is_grouped(op) ? kWgmmaGroupedNarrow : kWgmmaNarrow;
  const Recipe *recipes = mma == MMA_WGMMA                   ? wgmma_recipes
                          : mma == MMA_SIMT                  ? kSimtNarrow
                          : kArchs[arch.part[0]].from_ampere ? kMmaSyncNarrow
                                                             : kMmaSyncNarrowDoubleBuffered;
  add(recipes, kMaxDefaultKernels - 1, op, arch, defaults);
  add(mma == MMA_SIMT ? kSimtNarrowUnaligned : kNarrowUnaligned, 1, op, arch, defaults);
}

static void add_recipes(const Operation *operation, Setting arch, Defaults *defaults) {
  const MmaId mma = recipe_in_place_mma(operation, arch);
  const Recipe *recipes = aligned_recipes(operation, &kArchs[arch.part[0]], mma);
  if (operation_scales_d(operation)) {
    add_for_scaled_d(operation, arch, mma, defaults);
    return;
  }
  if (operation_is_narrow(operation)) {
    add_for_narrow(operation, arch, mma, defaults);
    return;
  }
  if (mma != MMA_WGMMA)
    add(underived_wgmma_recipes(operation), kMaxDefaultKernels, operation, arch, defaults);
  add(recipes, kMaxDefaultKernels - kFallbacks - kSlicedKernels - defaults->count, operation, arch,
      defaults);
  add_sizes(kDefaultSizes, recipes, operation, arch, defaults);
  if (fusion_is_heavy(operation))
    add_sizes(kHeavySizes, recipes, operation, arch, defaults);
  if (operation->gated)
    add_sizes(kGatedSizes, recipes, operation, arch, defaults);
  if (recipes == kSimtMultistage && !are_both_k_major(operation))
    add(kSimtVectors, kMaxDefaultKernels - kSlicedKernels - defaults->count, operation, arch,
        defaults);
  if (mma == MMA_WGMMA && !operation_is_scaled(operation) && !operation_is_routed(operation))
    add(kBesideWgmma, kMaxDefaultKernels - kFallbacks - kSlicedKernels - defaults->count, operation,
        arch, defaults);
  if (mma != MMA_SIMT && recipes != kMmaSyncF64) // their lists take any alignment
    add_fallbacks(operation, arch, defaults);
  add(kSliced, kSlicedKernels, operation, arch, defaults);
}

void defaults_choose(const Operation *operation, Setting arch, Defaults *defaults) {
  defaults->count = defaults->tuned_count = 0;
  add_recipes(operation, arch, defaults);
  if (!operation->batch_invariant)
    return;
  // Only the recipes that round as the derived kernel does are left. That one, with repacking,
  // stands in for the fallbacks.
  KernelRequest *last = &defaults->requests[min_int(defaults->count, kMaxDefaultKernels - 1)];
  *last = (KernelRequest){.settings = {[KEY_ARCH] = arch, [KEY_REPACK] = setting_of_one(true)}};
  Plan plan;
  if (!plan_kernel(operation, last, &plan, &(Refusal){0}))
    last->settings[KEY_REPACK] = (Setting){0};
  defaults->count = (int)(last - defaults->requests) + 1;
}
