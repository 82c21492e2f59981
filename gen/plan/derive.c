#include "plan/derive.h"

#include <math.h>

#include "base/numbers.h"
#include "plan/d_scales.h"
#include "plan/fusion.h"
#include "plan/invariance.h"
#include "plan/narrow.h"
#include "plan/reductions.h"
#include "plan/routing.h"
#include "plan/scales.h"

enum { kMaxTileExtent = 1024, kMaxAlignBytes = 256 };

static const Backend *const kBackends[MMA_COUNT] = {[MMA_SLICED] = &kSlicedBackend,
                                                    [MMA_SIMT] = &kSimtBackend,
                                                    [MMA_VOLTA] = &kVoltaBackend,
                                                    [MMA_MMA_SYNC] = &kMmaSyncBackend,
                                                    [MMA_WGMMA] = &kWgmmaBackend};

static Plan start_plan(const Operation *operation, const KernelRequest *request) {
  const int arch = request->settings[KEY_ARCH].part[0];
  Plan plan = {.operation = operation,
               .product = *operation,
               .arch = &kArchs[arch],
               .cluster_m = 1,
               .cluster_n = 1};
  // A quantized or reordered copy is K-major, whatever the caller's operand is.
  plan.product.a.row_major |= operation->a.scale.computed || operation->b.weights.act_order;
  plan.product.b.row_major &= !operation->b.scale.computed && !operation->a.weights.act_order;
  const TypeId activations = (operation->a.narrow ? &operation->b : &operation->a)->type;
  for (int i = 0; i < operation->tensor_count; ++i)
    if (operation->tensors[i].narrow)
      plan.product.tensors[i].type = activations;
  plan.resolved.settings[KEY_ARCH] = setting_of_one(arch);
  return plan;
}

MmaId plan_derive_mma(const Operation *operation, const KernelRequest *request, Refusal *refusal) {
  Plan plan = start_plan(operation, request);
  Planner planner = {request, &plan, refusal};
  Reason too_old = {0}; // only later architectures have mma.sync for this type
  refusal->fallback = too_old;
  for (MmaId mma = MMA_WGMMA; mma > MMA_SIMT; --mma) {
    if (kBackends[mma]->allows(&planner))
      return mma;
    if (refusal->cause.key != KEY_MMA)
      refusal->fallback = refusal->cause;
    else if (mma == MMA_MMA_SYNC && kTypes[operation->a.type].mma_sync_capability != 0)
      too_old = refusal->cause;
  }
  if (!*refusal->fallback.message)
    refusal->fallback = too_old;
  return MMA_SIMT;
}

static bool choose_backend(Planner *planner) {
  Plan *plan = planner->plan;
  const KernelRequest *request = planner->request;
  const int input_bytes = plan_input_bytes(plan);
  const int given_align = request_get(request, KEY_ALIGN, 1);
  if (!is_power_of_two(given_align) || given_align > kMaxAlignBytes / input_bytes)
    return planner_refuse(planner, KEY_ALIGN,
                          "align counts elements and must be a power of two up to %d, not %d",
                          kMaxAlignBytes / input_bytes, given_align);

  const int mma = request->settings[KEY_MMA].given
                      ? request->settings[KEY_MMA].part[0]
                      : (int)plan_derive_mma(&plan->product, request, planner->refusal);
  const Backend *backend = plan->backend = kBackends[mma];
  planner->refusal->mma = mma;
  plan->resolved.settings[KEY_MMA] = setting_of_one(mma);
  const bool wants_vectors =
      backend->traits.tensor_cores && !routing_needs_elements(&plan->product);
  plan->align = request_get(request, KEY_ALIGN, wants_vectors ? kMaxVectorBytes / input_bytes : 1);
  plan->best_loader = backend->traits.loader;
  plan->mainloop = backend->traits.mainloop;
  // TMA's coordinates have 32 bits in any case, so the launcher keeps larger sizes from it. It
  // does the same for a sliced kernel, whose threads have too little work to hide wider arithmetic.
  plan->index_bits = backend->traits.loader == LOADER_TMA || plan_is_sliced(plan) ? 32 : 64;
  plan->step_k = plan_step_k(&plan->product, mma);
  // wgmma applies scales as it promotes. The other back ends do so after each k-tile, whose sums
  // are then short enough as they are.
  plan->promotes = plan_is_scaled(plan)
                       ? plan_is_warp_specialized(plan)
                       : backend->traits.tensor_cores && type_is_fp8(plan->product.a.type) &&
                             !plan->product.fast_accum;
  const bool quantizes = operation_quantizes(&plan->product);
  const bool reorders = operation_reorders(&plan->product);
  plan->repacks = request_get(request, KEY_REPACK, quantizes || reorders);
  if (reorders && !plan->repacks)
    return planner_refuse(planner, KEY_REPACK, "with `act_order`, repacking is what reorders A");
  if (quantizes && !plan->repacks)
    return planner_refuse(planner, KEY_REPACK, "with `from`, repacking is what quantizes A");
  plan->ping_pong = request_get(request, KEY_SCHEDULE, SCHEDULE_COOPERATIVE) == SCHEDULE_PING_PONG;
  if (!backend->allows(planner) || !routing_allows_keys(planner) ||
      !reductions_allow_keys(planner) || !invariance_allows_keys(planner))
    return false;
  if (backend->demand_copies)
    backend->demand_copies(plan);
  if (plan->ping_pong && !plan_is_warp_specialized(plan))
    return planner_refuse(planner, KEY_SCHEDULE, "only wgmma kernels have consumers to take turns");
  return !plan->repacks || plan->align > 1 || quantizes || reorders ||
         planner_refuse(
             planner, KEY_REPACK,
             "with align 1, a kernel reads any A and B in place and has nothing to repack");
}

int plan_step_k(const Operation *operation, MmaId mma) { return kBackends[mma]->step_k(operation); }

// The tiles in flight need the least of A and B when they cover a square of D. A band of this
// height comes closest to that.
static int choose_band(const Plan *plan) {
  enum { kTypicalSms = 128 };
  const double clusters =
      (double)kTypicalSms * plan->blocks_per_sm / plan->cluster_m / plan->cluster_n;
  const double aspect = (double)plan_loaded_extent(plan, SIDE_B) * plan->cluster_n /
                        plan_loaded_extent(plan, SIDE_A) / plan->cluster_m;
  // A group's bands run along its own rows, which are a swapped kernel's columns.
  const bool turned = plan->product.routing.groups == LAUNCHER_AXIS_N;
  return max_int(1, (int)lround(sqrt(turned ? clusters / aspect : clusters * aspect)));
}

// Narrow weights are aligned to as many bytes as the activations, or with `align: 1` to none.
static int align_elements(const Plan *plan, const Tensor *operand) {
  if (tensor_is_packed(operand))
    return LAUNCHER_PACKED_ALIGN_BYTES;
  return operand->narrow && plan->align > 1 ? plan->align * plan_input_bytes(plan) : plan->align;
}

// One for each operand in the product's table. Here `operation` is still the product as given.
static void list_streams(Plan *plan) {
  for (int i = 0; i < plan->product.tensor_count; ++i) {
    const Tensor *tensor = &plan->product.tensors[i];
    if (tensor->role != LAUNCHER_ROLE_OPERAND)
      continue;
    const Side side = tensor->row_axis == LAUNCHER_AXIS_M ? SIDE_A : SIDE_B;
    const bool given_k_major = tensor_is_k_major(&plan->operation->tensors[i]);
    const TypeId type = tensor->narrow ? plan->operation->tensors[i].type : tensor->type;
    const bool dequantizes = tensor->narrow && plan_traits(plan)->tensor_cores;
    plan->streams[plan->stream_count++] =
        (Stream){.tensor = i,
                 .side = side,
                 .type = type,
                 .stage_type = type,
                 .k_major = tensor_is_k_major(tensor),
                 .repack_transposes = tensor_is_k_major(tensor) != given_k_major,
                 .packed = tensor_is_packed(tensor),
                 .gathered = tensor->indexed,
                 .dequantizes = dequantizes,
                 .has_planes = dequantizes && tensor_is_packed(tensor),
                 .align_elements = align_elements(plan, tensor),
                 .extent = side_extent(plan->tile, side),
                 .loader = plan_traits(plan)->loader};
  }
}

static bool plan_tile(Planner *planner, const Plan *start, Shape tile) {
  Plan *plan = planner->plan;
  *plan = *start;
  plan->tile = tile;
  if (min_int(tile.m, min_int(tile.n, tile.k)) < 1 ||
      max_int(tile.m, max_int(tile.n, tile.k)) > kMaxTileExtent)
    return planner_refuse(planner, KEY_TILE, "each side of tile %dx%dx%d must be from 1 to %d",
                          tile.m, tile.n, tile.k, kMaxTileExtent);
  list_streams(plan);
  if (!scales_allow_tile(planner) || !d_scales_allow_tile(planner) ||
      !narrow_allows_tile(planner) || !plan->backend->plan(planner))
    return false;

  if (!plan_is_sliced(plan))
    plan->band = choose_band(plan);
  plan->epilogue_cycles = fusion_cycles(plan);
  Setting *resolved = plan->resolved.settings;
  resolved[KEY_TILE] = setting_of(tile.m, tile.n, tile.k);
  resolved[KEY_WARP] = setting_of(plan->warp.m, plan->warp.n, plan->warp.k);
  resolved[KEY_STAGES] = setting_of_one(plan->stages);
  resolved[KEY_ALIGN] = setting_of_one(plan->align);
  resolved[KEY_RESIDUE] = setting_of_one((int)plan->residue);
  resolved[KEY_STORE] = setting_of_one((int)plan->store);
  // These appear only where they are in use, so that they change no other kernel's name.
  if (plan->ping_pong)
    resolved[KEY_SCHEDULE] = setting_of_one(SCHEDULE_PING_PONG);
  if (plan->repacks)
    resolved[KEY_REPACK] = setting_of_one(true);
  return true;
}

// With no tile given, tries the back end's default tiles in order, and then tiles made of a few of
// the given warps. A given thread map may need a longer K to have work for every thread, so then
// all of them are tried again with K stretched.
static bool derive_tile(Planner *planner, const Plan *start) {
  static const TileCoord kWarpGrids[] = {
      {.row = 2, .column = 2}, {.row = 2, .column = 1}, {.row = 1, .column = 1}};
  enum { kMostStretch = 8 };
  const Setting *warp = &planner->request->settings[KEY_WARP];
  const Shape *defaults = start->backend->default_tiles;
  const int warp_k = warp->given ? warp->part[2] : kPartOmitted;
  const int count = kDefaultTileCount + (warp->given ? COUNT_OF(kWarpGrids) : 0);
  const int most_stretch = planner->request->settings[KEY_THREAD_MAP].given ? kMostStretch : 1;
  Reason last = {0};
  for (int stretch = 1; stretch <= most_stretch; stretch *= 2) {
    for (int i = 0; i < count; ++i) {
      Shape tile = defaults[i < kDefaultTileCount ? i : 0];
      if (i >= kDefaultTileCount) {
        tile.m = warp->part[0] * kWarpGrids[i - kDefaultTileCount].row;
        tile.n = warp->part[1] * kWarpGrids[i - kDefaultTileCount].column;
      }
      if (plan_scales_d(start))
        *(start->product.d.row_major ? &tile.n : &tile.m) = kScaleBlock;
      tile.k = warp_k != kPartOmitted ? warp_k : tile.k * stretch * start->step_k;
      if (plan_is_packed(start) && warp_k == kPartOmitted)
        tile.k = round_up(tile.k, plan_traits(start)->tensor_cores ? kSlabK : kNarrowStepK);
      if (plan_tile(planner, start, tile))
        return true;
    }
    last = stretch == 1 ? planner->refusal->cause : last;
  }
  planner->refusal->cause = last;
  return warp->given && last.key == KEY_TILE &&
         planner_refuse(planner, KEY_WARP, "no tile suits this warp; as a tile of its own, %s",
                        last.message);
}

static bool plan_product(const Operation *product, bool swapped, const KernelRequest *request,
                         Plan *plan, Refusal *refusal) {
  *plan = start_plan(product, request);
  plan->swapped = swapped;
  refusal->fallback.message[0] = '\0';
  Planner planner = {request, plan, refusal};
  if (!choose_backend(&planner))
    return false;

  const Plan start = *plan;
  const Setting *tile = &request->settings[KEY_TILE];
  if (!tile->given)
    return derive_tile(&planner, &start);
  return plan_tile(&planner, &start, (Shape){tile->part[0], tile->part[1], tile->part[2]});
}

// Converts a request from the operation's terms to a swapped product's, or back.
static KernelRequest swapped_request(KernelRequest request) {
  static const KernelKey kPairs[] = {KEY_TILE, KEY_WARP, KEY_CLUSTER, KEY_THREAD_MAP};
  for (int i = 0; i < COUNT_OF(kPairs); ++i) {
    int *part = request.settings[kPairs[i]].part;
    const int first = part[0];
    part[0] = part[1];
    part[1] = first;
  }
  return request;
}

// wgmma takes 64 rows at a time, but as few as 8 columns, so a tile with few rows is swapped. So
// is one whose B would otherwise be copied, if its shape allows.
// Narrow weights are dequantized in registers, from which wgmma takes only its A.
// A sliced kernel's lanes go down M first, which should be the way that D's lines run.
static bool derive_swap(const Operation *operation, const KernelRequest *request,
                        Refusal *refusal) {
  if (operation_is_narrow(operation))
    return true;
  if (request_get(request, KEY_MMA, MMA_SIMT) == MMA_SLICED)
    return operation->d.row_major;
  const Setting *tile = &request->settings[KEY_TILE];
  const bool can_swap =
      !tile->given || (tile->part[0] % kWgmmaColumnStep == 0 && tile->part[1] % kWgmmaRows == 0);
  const bool is_thin = tile->given && tile->part[0] < kWgmmaRows;
  return can_swap && (is_thin || wgmma_saves_copy_by_swap(operation)) &&
         request_get(request, KEY_MMA, (int)plan_derive_mma(operation, request, refusal)) ==
             MMA_WGMMA;
}

static bool plan_swapped(const Operation *operation, const KernelRequest *request, Plan *plan,
                         Refusal *refusal) {
  const Operation product = operation_transposed(operation);
  const KernelRequest swapped = swapped_request(*request);
  const bool legal = plan_product(&product, true, &swapped, plan, refusal);
  plan->operation = operation;
  plan->resolved = swapped_request(plan->resolved);
  plan->resolved.settings[KEY_SWAP] = setting_of_one(true);
  if (legal || refusal->cause.key == KEY_SPLIT_K) // a swap leaves K as it is
    return legal;
  const Reason cause = refusal->cause;
  return planner_refuse(&(Planner){request, plan, refusal}, cause.key,
                        "with A and B swapped, and so M and N, %s", cause.message);
}

// A scaled D fixes the tile's N, and only the swapped product may have the registers for that.
static bool may_retry_swapped(const Operation *operation, const KernelRequest *request) {
  return operation_scales_d(operation) && !request->settings[KEY_TILE].given &&
         !request->settings[KEY_SWAP].given;
}

static bool plan_either_way(const Operation *operation, const KernelRequest *request, Plan *plan,
                            Refusal *refusal) {
  if (request_get(request, KEY_SWAP, derive_swap(operation, request, refusal)))
    return plan_swapped(operation, request, plan, refusal);
  if (operation_is_narrow(operation)) {
    *refusal = (Refusal){0};
    return planner_refuse(&(Planner){request, plan, refusal}, KEY_SWAP,
                          "a kernel with narrow weights is always swapped");
  }
  if (!plan_product(operation, false, request, plan, refusal))
    return may_retry_swapped(operation, request) &&
           plan_swapped(operation, request, plan, &(Refusal){0});
  // The resolved keys must give the same kernel again.
  if (derive_swap(operation, &plan->resolved, &(Refusal){0}))
    plan->resolved.settings[KEY_SWAP] = setting_of_one(false);
  return true;
}

bool plan_kernel(const Operation *operation, const KernelRequest *request, Plan *plan,
                 Refusal *refusal) {
  if (!plan_either_way(operation, request, plan, refusal))
    return false;
  const KernelRequest bare = {.settings = {[KEY_ARCH] = request->settings[KEY_ARCH]}};
  Plan model;
  return !operation->batch_invariant ||
         (plan_either_way(operation->replaces ? operation->replaces : operation, &bare, &model,
                          &(Refusal){0}) &&
          invariance_agrees(&(Planner){request, plan, refusal}, &model));
}
