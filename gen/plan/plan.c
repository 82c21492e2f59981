#include "plan/plan.h"

#include <math.h>

#include "base/numbers.h"
#include "plan/layout.h"

enum { kMaxTileExtent = 1024, kMaxAlignBytes = 256 };

static const Backend *const kBackends[MMA_COUNT] = {
    [MMA_SIMT] = &kSimtBackend, [MMA_WGMMA] = &kWgmmaBackend};

bool planner_refuse(Planner *planner, KernelKey key, const char *format, ...) {
  va_list values;
  va_start(values, format);
  Reason *cause = &planner->refusal->cause;
  cause->key = key;
  vsnprintf(cause->message, sizeof cause->message, format, values);
  va_end(values);
  return false;
}

bool planner_fix(Planner *planner, KernelKey key, int value, const char *reason) {
  planner->plan->resolved.settings[key] = setting_of(value, kPartOmitted, kPartOmitted);
  return request_get(planner->request, key, value) == value ||
         planner_refuse(planner, key, "%s", reason);
}

bool planner_take_warp(Planner *planner) {
  Plan *plan = planner->plan;
  const int *given = planner->request->settings[KEY_WARP].part;
  const Shape tile = plan->tile;
  const Shape warp = {given[0], given[1], given[2] == kPartOmitted ? tile.k : given[2]};
  plan->warp = warp;
  if (warp.k != tile.k)
    return planner_refuse(planner, KEY_WARP,
                          "the warp's K is %d and the tile's is %d; they must be equal", warp.k,
                          tile.k);
  if (warp.m == 0 || warp.n == 0 || tile.m % warp.m != 0 || tile.n % warp.n != 0)
    return planner_refuse(planner, KEY_WARP, "%ss of %dx%d do not cover tile %dx%d exactly",
                          plan->backend->unit, warp.m, warp.n, tile.m, tile.n);
  return true;
}

// Refuses, blaming `mma`, unless wgmma can serve the request whatever its shapes are.
static bool allows_wgmma(Planner *planner) {
  const Plan *plan = planner->plan;
  const Type *input = &kTypes[plan->operation->a.type];
  const int least_align = kMaxVectorBytes / input->bytes;
  const int align = request_get(planner->request, KEY_ALIGN, least_align);
  if (!plan->arch->has_wgmma)
    return planner_refuse(planner, KEY_MMA, "wgmma needs sm_90a, not %s", plan->arch->name);
  if (input->bytes != 2)
    return planner_refuse(planner, KEY_MMA, "wgmma multiplies f16 or bf16, not %s", input->name);
  if (align < least_align)
    return planner_refuse(planner, KEY_ALIGN,
                          "wgmma loads through TMA, which needs align %d (16 bytes), not %d",
                          least_align, align);
  if (planner->request->settings[KEY_THREAD_MAP].given)
    return planner_refuse(planner, KEY_THREAD_MAP,
                          "wgmma loads through TMA, which uses no thread map");
  return true;
}

static bool choose_backend(Planner *planner) {
  Plan *plan = planner->plan;
  const int input_bytes = kTypes[plan->operation->a.type].bytes;
  const int given_align = request_get(planner->request, KEY_ALIGN, 1);
  if (!is_power_of_two(given_align) || given_align > kMaxAlignBytes / input_bytes)
    return planner_refuse(planner, KEY_ALIGN,
                          "align counts elements and must be a power of two up to %d, not %d",
                          kMaxAlignBytes / input_bytes, given_align);

  const bool wgmma = allows_wgmma(planner);
  const int mma = request_get(planner->request, KEY_MMA, wgmma ? MMA_WGMMA : MMA_SIMT);
  if (!wgmma && input_bytes == 2 && !planner->request->settings[KEY_MMA].given)
    planner->refusal->fallback = planner->refusal->cause;
  plan->backend = kBackends[mma];
  plan->resolved.settings[KEY_MMA] = setting_of(mma, kPartOmitted, kPartOmitted);
  plan->align = request_get(planner->request, KEY_ALIGN,
                            plan->backend->uses_tma ? kMaxVectorBytes / input_bytes : 1);
  return mma != MMA_WGMMA || wgmma;
}

// The patch of tiles in flight is squarest, and so needs the least of A and B, at this height.
static int choose_band(const Plan *plan) {
  enum { kTypicalSms = 128 };
  const double units =
      (double)kTypicalSms * plan->blocks_per_sm / plan->cluster_m / plan->cluster_n;
  const double aspect = (double)plan->tile.n * plan->cluster_n / plan->tile.m / plan->cluster_m;
  return max_int(1, (int)lround(sqrt(units * aspect)));
}

static bool plan_tile(Planner *planner, const Plan *start, Shape tile) {
  Plan *plan = planner->plan;
  *plan = *start;
  plan->tile = tile;
  if (min_int(tile.m, min_int(tile.n, tile.k)) < 1 ||
      max_int(tile.m, max_int(tile.n, tile.k)) > kMaxTileExtent)
    return planner_refuse(planner, KEY_TILE, "each side of tile %dx%dx%d must be from 1 to %d",
                          tile.m, tile.n, tile.k, kMaxTileExtent);
  plan->operands[0] = (OperandPlan){.k_major = plan->operation->a.row_major, .extent = tile.m};
  plan->operands[1] = (OperandPlan){.k_major = !plan->operation->b.row_major, .extent = tile.n};
  if (!plan->backend->plan(planner))
    return false;

  plan->band = choose_band(plan);
  Setting *resolved = plan->resolved.settings;
  resolved[KEY_TILE] = setting_of(tile.m, tile.n, tile.k);
  resolved[KEY_WARP] = setting_of(plan->warp.m, plan->warp.n, plan->warp.k);
  resolved[KEY_STAGES] = setting_of(plan->stages, kPartOmitted, kPartOmitted);
  resolved[KEY_ALIGN] = setting_of(plan->align, kPartOmitted, kPartOmitted);
  resolved[KEY_STORE] = setting_of((int)plan->store, kPartOmitted, kPartOmitted);
  return true;
}

// With no tile given, takes the first of the back end's own that suits the other keys, or else a
// few of the given warps side by side.
static bool derive_tile(Planner *planner, const Plan *start) {
  static const TileCoord kWarpGrids[] = {{2, 2}, {2, 1}, {1, 1}};
  const Setting *warp = &planner->request->settings[KEY_WARP];
  const Shape *defaults = start->backend->default_tiles;
  const int warp_k = warp->given ? warp->part[2] : kPartOmitted;
  const int default_count = COUNT_OF(start->backend->default_tiles);
  const int count = default_count + (warp->given ? COUNT_OF(kWarpGrids) : 0);
  for (int i = 0; i < count; ++i) {
    Shape tile = defaults[i < default_count ? i : 0];
    if (i >= default_count) {
      tile.m = warp->part[0] * kWarpGrids[i - default_count].row;
      tile.n = warp->part[1] * kWarpGrids[i - default_count].column;
    }
    if (warp_k != kPartOmitted)
      tile.k = warp_k;
    if (plan_tile(planner, start, tile))
      return true;
  }
  const Reason last = planner->refusal->cause;
  return warp->given && last.key == KEY_TILE &&
         planner_refuse(planner, KEY_WARP, "no tile suits this warp; as a tile of its own, %s",
                        last.message);
}

bool plan_kernel(const Operation *operation, const KernelRequest *request, Plan *plan,
                 Refusal *refusal) {
  const int arch = request->settings[KEY_ARCH].part[0];
  *plan = (Plan){.operation = operation, .arch = &kArchs[arch], .cluster_m = 1, .cluster_n = 1};
  plan->resolved.settings[KEY_ARCH] = setting_of(arch, kPartOmitted, kPartOmitted);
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

LauncherOperation plan_launcher_operation(const Operation *operation) {
  return (LauncherOperation){kTypes[operation->a.type].bytes, kTypes[operation->d.type].bytes,
                             operation->a.row_major, operation->b.row_major,
                             operation->d.row_major};
}

LauncherKernel plan_launcher_kernel(const Plan *plan) {
  const Operation *operation = plan->operation;
  const bool tma = plan->backend->uses_tma;
  LauncherKernel kernel = {
      .compute_capability = plan->arch->compute_capability,
      .exact_capability = tma,
      .tile_m = plan->tile.m,
      .tile_n = plan->tile.n,
      .tile_k = plan->tile.k,
      .cluster_m = plan->cluster_m,
      .cluster_n = plan->cluster_n,
      .threads = plan->threads,
      .shared_bytes = plan->shared_bytes,
      .input_align_bytes = plan->align * kTypes[operation->a.type].bytes,
      .needs_d_map = plan->store == STORE_TMA,
      .persistent = tma,
      .dependent_launch = tma,
      .a_box = {plan->operands[0].tma.line_bytes, plan->operands[0].tma.box_lines},
      .b_box = {plan->operands[1].tma.line_bytes, plan->operands[1].tma.box_lines},
      .step_cycles = plan->step_cycles,
      .tile_cycles = plan->tile_cycles};
  if (plan->store == STORE_TMA || plan->store == STORE_AUTO) {
    const PitchCoord panel = panel_shape(plan);
    kernel.d_box = (LauncherBox){panel.contiguous * kTypes[operation->d.type].bytes, panel.strided};
  }
  return kernel;
}
