#include "plan/recipe.h"

#include "base/numbers.h"
#include "plan/derive.h"

// wgmma's kernels take as many stages as fit, and the widest instruction that they can.
static bool complete_wgmma(Recipe recipe, const Operation *operation, KernelRequest *request) {
  enum { kMostStages = 16, kLeastStages = 3 };
  Setting *settings = request->settings;
  const bool mirrored = !operation->d.row_major, thin = recipe.tile.m < kWgmmaRows;
  if (mirrored)
    settings[KEY_TILE] = setting_of(recipe.tile.n, recipe.tile.m, settings[KEY_TILE].part[2]);
  settings[KEY_SWAP] = setting_of_one(thin != mirrored);
  if (recipe.tile.m == kWgmmaRows)
    settings[KEY_WARP] = settings[KEY_TILE];
  Plan plan;
  Refusal refusal;
  for (int stages = kMostStages; stages >= kLeastStages; --stages) {
    settings[KEY_STAGES] = setting_of_one(stages);
    if (plan_kernel(operation, request, &plan, &refusal)) {
      if (plan.blocks_per_sm > 1 || !(recipe.options & RECIPE_TWO_BLOCKS))
        return true;
    } else if (refusal.cause.key != KEY_STAGES) {
      break;
    }
  }
  return false;
}

bool recipe_request(Recipe recipe, const Operation *operation, Setting arch,
                    KernelRequest *request) {
  const int align = max_int(1, recipe.align_bytes / type_bytes(operation->a.type));
  *request = (KernelRequest){.settings = {[KEY_ARCH] = arch, [KEY_ALIGN] = setting_of_one(align)}};
  Setting *settings = request->settings;
  Refusal refusal;
  const MmaId mma = plan_derive_mma(operation, request, &refusal);
  // With two B matrices, half the columns make as much work. A thin tile is swapped, and wgmma
  // needs all its 64 columns, so it halves K instead.
  if (mma == MMA_WGMMA && recipe.tile.m < kWgmmaRows)
    recipe.tile.k /= operation_products(operation);
  else
    recipe.tile.n /= operation_products(operation);
  settings[KEY_TILE] =
      setting_of(recipe.tile.m, recipe.tile.n, recipe.tile.k * plan_step_k(operation, mma));
  if (recipe.options & RECIPE_CLUSTER)
    settings[KEY_CLUSTER] = setting_of_word(CLUSTER_AUTO);
  if (recipe.options & (RECIPE_SPLIT | RECIPE_STREAM))
    settings[KEY_SPLIT_K] =
        setting_of_word(recipe.options & RECIPE_SPLIT ? SPLIT_AUTO : SPLIT_STREAM);
  if (recipe.options & RECIPE_PING_PONG)
    settings[KEY_SCHEDULE] = setting_of_one(SCHEDULE_PING_PONG);
  if (recipe.options & RECIPE_REPACK)
    settings[KEY_REPACK] = setting_of_one(true);
  Plan plan;
  return mma == MMA_WGMMA ? complete_wgmma(recipe, operation, request)
                          : plan_kernel(operation, request, &plan, &refusal);
}
