#include "plan/recipe.h"

#include "base/numbers.h"
#include "plan/block.h"
#include "plan/derive.h"
#include "plan/narrow.h"
#include "plan/warpgroups.h"

enum {
  kLeastStages = 3,
  kLeastSteps = 2,        // of a k-tile
  kThinRows = kWgmmaRows, // a tile with fewer is for few tokens
};

// Gives the request as many stages as fit, or as leave room for a second block if the recipe asks
// for that. False if those are too few to hide the loads, or if the kernel may spill.
static bool fill_stages(Recipe recipe, const Operation *operation, int most_stages,
                        KernelRequest *request) {
  Plan plan;
  Refusal refusal;
  for (int stages = most_stages; stages >= kLeastStages; --stages) {
    request->settings[KEY_STAGES] = setting_of_one(stages);
    if (plan_kernel(operation, request, &plan, &refusal)) {
      if (warpgroups_may_spill(&plan))
        return false;
      if (plan.blocks_per_sm > 1 || !(recipe.options & RECIPE_TWO_BLOCKS))
        return true;
    } else if (refusal.cause.key != KEY_STAGES) {
      break;
    }
  }
  return false;
}

static void mirror(Setting *shape) {
  if (shape->given)
    *shape = setting_of(shape->part[1], shape->part[0], shape->part[2]);
}

static void mirror_tile(KernelRequest *request) {
  mirror(&request->settings[KEY_TILE]);
  mirror(&request->settings[KEY_WARP]);
}

// An M that is no multiple of the instruction's rows can only run along its columns.
static bool runs_along_columns(Recipe recipe) { return recipe.tile.m % kWgmmaRows != 0; }

// Whether the recipe's M is the operation's. D's layout decides, except that the side with a scale
// for each line comes first: wgmma applies those of rows with far fewer registers.
static bool is_upright(const Operation *op) {
  const bool each_row = op->a.scale.block_rows == 1, each_column = op->b.scale.block_columns == 1;
  return each_row == each_column || operation_scales_d(op) ? op->d.row_major : each_row;
}

// A tf32 operand that is not K-major needs no copy if it is the kernel's A.
static bool is_swapped(Recipe recipe, const Operation *op) {
  const bool a_k_major = tensor_is_k_major(&op->a), b_k_major = tensor_is_k_major(&op->b);
  if (op->tf32x3 && op->gated) // in the mirror image, three stages of parts would not fit
    return runs_along_columns(recipe);
  if (op->a.type != TYPE_TF32 || (a_k_major && b_k_major))
    return runs_along_columns(recipe) == is_upright(op);
  return a_k_major == b_k_major ? recipe.options & RECIPE_COPY_A : a_k_major;
}

// A wgmma kernel takes the widest instruction that it can. Its mirror image is the same kernel,
// swapped.
static bool complete_wgmma(Recipe recipe, const Operation *operation, KernelRequest *request) {
  enum { kMostStages = 16 };
  Setting *settings = request->settings;
  if (operation_is_narrow(operation)) // it has no mirror image, and is always swapped
    return fill_stages(recipe, operation, kMostStages, request);
  const bool swapped = is_swapped(recipe, operation), swaps = runs_along_columns(recipe);
  if (swapped != swaps)
    mirror_tile(request);
  settings[KEY_SWAP] = setting_of_one(swapped);
  if ((swaps ? recipe.tile.n : recipe.tile.m) == kWgmmaRows && recipe.tile.m >= kThinRows)
    settings[KEY_WARP] = settings[KEY_TILE];
  return fill_stages(recipe, operation, kMostStages, request);
}

// For the other back ends, whose large tiles serve either layout of D as they are.
static bool complete_block(Recipe recipe, const Operation *operation, KernelRequest *request) {
  enum { kLargeRows = 128, kMostStages = 8 };
  if (!operation->d.row_major && recipe.tile.m < kLargeRows && !operation_is_narrow(operation))
    mirror_tile(request);
  Plan plan;
  Refusal refusal;
  if (!(recipe.options & RECIPE_PIPELINED))
    return plan_kernel(operation, request, &plan, &refusal);

  // Only a second block is worth more stages than the planner derives.
  const int most_stages = recipe.options & RECIPE_TWO_BLOCKS ? kMostStages : kMaxDerivedBlockStages;
  KernelRequest halved = *request;
  halved.settings[KEY_TILE].part[2] /= 2;
  if (fill_stages(recipe, operation, most_stages, request))
    return true;
  *request = halved;
  return fill_stages(recipe, operation, most_stages, request);
}

MmaId recipe_in_place_mma(const Operation *operation, Setting arch) {
  const KernelRequest request = {
      .settings = {[KEY_ARCH] = arch, [KEY_REPACK] = setting_of_one(false)}};
  Refusal refusal;
  return plan_derive_mma(operation, &request, &refusal);
}

static bool request_sliced(Recipe recipe, const Operation *operation, KernelRequest *request) {
  // With two B matrices, half the tile takes about as many registers.
  const int columns = divide_up(recipe.tile.n, operation_products(operation));
  const int rows = divide_up(recipe.tile.m, recipe.tile.n == 1 ? operation_products(operation) : 1);
  Setting *settings = request->settings;
  settings[KEY_MMA] = setting_of_one(MMA_SLICED);
  settings[KEY_ALIGN] = setting_of_one(1);
  settings[KEY_TILE] =
      setting_of(rows, columns, recipe.tile.k * plan_step_k(operation, MMA_SLICED));
  settings[KEY_SPLIT_K] = setting_of_word(SPLIT_AUTO);
  Plan plan;
  Refusal refusal;
  return plan_kernel(operation, request, &plan, &refusal);
}

// A scaled D needs all of a tile's columns. So do wgmma's consumers with narrow weights, since each
// would otherwise dequantize those of the others.
static bool keeps_columns(const Operation *operation, MmaId mma) {
  return operation_scales_d(operation) || (operation_is_narrow(operation) && mma == MMA_WGMMA);
}

// Halving must leave packed weights a whole group, whose sums can be scaled together.
static int least_steps(const Operation *operation, Recipe recipe) {
  return operation_is_packed(operation) ? min_int(recipe.tile.k, kScaledSumK / kNarrowStepK)
                                        : kLeastSteps;
}

bool recipe_request(Recipe recipe, const Operation *operation, Setting arch,
                    KernelRequest *request) {
  const int align = max_int(1, recipe.align_bytes / type_bytes(operation->a.type));
  *request = (KernelRequest){.settings = {[KEY_ARCH] = arch, [KEY_ALIGN] = setting_of_one(align)}};
  if (recipe.options & RECIPE_SLICED)
    return request_sliced(recipe, operation, request);
  Setting *settings = request->settings;
  Refusal refusal;
  if (recipe.options & RECIPE_WGMMA)
    settings[KEY_MMA] = setting_of_one(MMA_WGMMA);
  else if (recipe.options & RECIPE_MMA_SYNC)
    settings[KEY_MMA] = setting_of_one(MMA_MMA_SYNC);
  else if (operation->tf32x3)
    settings[KEY_MMA] = setting_of_one(MMA_SIMT);
  const MmaId mma =
      request_get(request, KEY_MMA, (int)plan_derive_mma(operation, request, &refusal));
  // With two B matrices, half the columns make as much work. A thin tile has no columns to spare,
  // so it halves K instead, unless that is divided among its warps.
  if (recipe.tile.m < kThinRows && recipe.warp.m == 0)
    recipe.tile.k =
        max_int(least_steps(operation, recipe), recipe.tile.k / operation_products(operation));
  else if (!keeps_columns(operation, mma))
    recipe.tile.n /= operation_products(operation);
  // Only wgmma applies scales within a k-tile.
  if (operation_is_scaled(operation) && mma != MMA_WGMMA)
    recipe.tile.k = min_int(recipe.tile.k, kScaleBlock / plan_step_k(operation, mma));
  const int slab_k = mma == MMA_SIMT ? kNarrowStepK : kSlabK;
  settings[KEY_TILE] = setting_of(recipe.tile.m, recipe.tile.n,
                                  round_up(recipe.tile.k * plan_step_k(operation, mma),
                                           operation_is_packed(operation) ? slab_k : 1));
  if (recipe.warp.m != 0)
    settings[KEY_WARP] = setting_of(recipe.warp.m, recipe.warp.n / operation_products(operation),
                                    recipe.warp.k * plan_step_k(operation, mma));
  if (recipe.stages != 0)
    settings[KEY_STAGES] = setting_of_one(recipe.stages);
  if (recipe.options & RECIPE_CLUSTER)
    settings[KEY_CLUSTER] = setting_of_word(CLUSTER_AUTO);
  const bool may_split = !operation_is_grouped(operation) && !operation->batch_invariant;
  if (recipe.options & RECIPE_SPLIT && may_split)
    settings[KEY_SPLIT_K] = setting_of_word(SPLIT_AUTO);
  else if (recipe.options & RECIPE_STREAM && may_split && !operation_reduces(operation))
    settings[KEY_SPLIT_K] = setting_of_word(SPLIT_STREAM);
  if (recipe.options & RECIPE_PING_PONG)
    settings[KEY_SCHEDULE] = setting_of_one(SCHEDULE_PING_PONG);
  if (recipe.options & RECIPE_STAGED && operation_stores_d(operation))
    settings[KEY_STORE] = setting_of_one(STORE_STAGED);
  if (recipe.options & RECIPE_REPACK)
    settings[KEY_REPACK] = setting_of_one(true);
  return (mma == MMA_WGMMA ? complete_wgmma : complete_block)(recipe, operation, request);
}
