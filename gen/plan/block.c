#include "plan/block.h"

#include <math.h>

#include "base/numbers.h"
#include "plan/copy.h"
#include "plan/layout.h"
#include "plan/split.h"
#include "plan/traffic.h"

enum {
  kMinStages = 2,
  kMaxStages = 32,
  kMaxDerivedStages = 4,
  kMaxSteps = 64,           // the main loop is unrolled over them
  kOverheadRegisters = 32,  // addresses, bounds and counters
  kPromotionRegisters = 80, // the partial sums of the instructions in flight
};

TileCoord block_warp_corner(const Plan *plan, int thread) {
  const int warp = thread / kWarpThreads, down = plan->tile.m / plan->warp.m;
  return (TileCoord){warp % down * plan->warp.m, warp / down * plan->warp.n};
}

int block_fragment_loads(const Plan *plan, int operand) {
  return plan->tile.k / plan->step_k * plan->operands[operand].fragments.loads;
}

OperandCoord block_fragment_at(const Plan *plan, int operand, int thread, int load) {
  const int loads = plan->operands[operand].fragments.loads;
  const TileCoord corner = block_warp_corner(plan, thread);
  const OperandCoord at =
      plan->backend->fragment(plan, operand, thread % kWarpThreads, load % loads);
  return (OperandCoord){at.mn + (operand == 0 ? corner.row : corner.column),
                        at.k + load / loads * plan->step_k};
}

bool block_allows_maps(Planner *planner, const char *backend, const bool transposes[2]) {
  for (int i = 0; i < 2; ++i) {
    const int id = planner_given_map(planner, i);
    if (id != kPartOmitted && thread_map_is_transposed(id) && !transposes[i])
      return planner_refuse(planner, KEY_THREAD_MAP,
                            "%s is for a transposing store, and %s does not transpose %c in this "
                            "type and layout",
                            thread_map_name(id), backend, 'A' + i);
  }
  return true;
}

static int fragment_words(const Plan *plan) {
  int bytes = 0;
  for (const OperandPlan *x = plan->operands; x < plan->operands + 2; ++x)
    bytes += x->matrices * x->fragments.loads * x->fragments.load_bytes;
  return bytes / 4;
}

// cp.async holds no data in registers, but the compiler keeps about one for each copy's addresses.
// Loads into registers share their addresses more.
static int transit_registers(const Plan *plan, const OperandPlan *operand) {
  const int loads = copy_loads(&operand->copy);
  return operand->matrices *
         (plan->loader == LOADER_CP_ASYNC ? loads : copy_registers(plan, operand) + loads / 4);
}

static int estimate_registers(const Plan *plan) {
  return kOverheadRegisters + plan_accumulator_words(plan) + 2 * fragment_words(plan) +
         transit_registers(plan, &plan->operands[0]) + transit_registers(plan, &plan->operands[1]) +
         (plan->promotes ? kPromotionRegisters : 0);
}

// Everything that follows from the warp shape.
static bool plan_warps(Planner *planner, KernelKey blame) {
  Plan *plan = planner->plan;
  const Shape tile = plan->tile, warp = plan->warp;
  OperandPlan *a = &plan->operands[0], *b = &plan->operands[1];
  if (!plan->backend->arrange_warp(plan))
    return planner_refuse(planner, blame, "a warp's shape must be a multiple of %s, not %dx%d",
                          plan->backend->warp_rule, warp.m, warp.n);
  plan->threads = plan->mma_threads = tile.m / warp.m * (tile.n / warp.n) * kWarpThreads;
  if (plan->threads > kMaxBlockThreads)
    return planner_refuse(planner, blame,
                          "tile %dx%d in warps of %dx%d needs %d threads; a block has at most %d",
                          tile.m, tile.n, warp.m, warp.n, plan->threads, kMaxBlockThreads);
  if (!copy_plan(planner, 0) || !copy_plan(planner, 1))
    return false;
  const bool async = plan->backend->loader == LOADER_CP_ASYNC && plan->arch->from_ampere &&
                     copy_can_be_async(plan, a) && copy_can_be_async(plan, b);
  plan->loader = async ? LOADER_CP_ASYNC : LOADER_REGISTERS;

  plan->accumulators = warp.m * warp.n / kWarpThreads * operation_products(&plan->product);
  plan->needed_registers = estimate_registers(plan);
  const int limit = arch_registers_per_thread(plan->threads);
  return plan->needed_registers <= limit ||
         planner_refuse(planner, blame,
                        "tile %dx%dx%d in warps of %dx%d needs about %d registers a thread for "
                        "%d accumulators and their operands; %d threads can have %d each",
                        tile.m, tile.n, tile.k, warp.m, warp.n, plan->needed_registers,
                        plan->accumulators, plan->threads, limit);
}

// An SM's time for one tile of K.
static double estimate_step_cycles(const Plan *plan, int fmas_per_cycle) {
  const OperandPlan *a = &plan->operands[0], *b = &plan->operands[1];
  const Shape tile = plan->tile;
  const int warps = plan->threads / kWarpThreads, steps = tile.k / plan->step_k;
  const int rows = plan_loaded_extent(plan, 0), columns = plan_loaded_extent(plan, 1);
  const double math = (double)rows * columns * tile.k / fmas_per_cycle;
  const int fragment_loads =
      steps * (a->matrices * a->fragments.loads + b->matrices * b->fragments.loads);
  const int copies = a->matrices * copy_loads(&a->copy) + b->matrices * copy_loads(&b->copy);
  if (!plan->backend->tensor_cores) {
    // Each load takes the issue slots of a few multiply-adds.
    return math * (1 + (2.0 * fragment_loads + 4 * copies + 16) / steps / plan->accumulators);
  }
  // Shared memory works beside the tensor cores, a row a cycle, but is never hidden entirely.
  const int tile_rows = (rows + columns) * tile.k * plan_input_bytes(plan) / kSharedRowBytes;
  const int copy_cycles = max_int(tile_rows, warps * copies);
  const double memory = warps * steps * fragment_words(plan) +
                        (plan->loader == LOADER_CP_ASYNC ? 2 : 3) * copy_cycles;
  return fmax(math, memory) + fmin(math, memory) / 4;
}

static bool derive_warp(Planner *planner, int fmas_per_cycle) {
  Plan *plan = planner->plan;
  const Shape tile = plan->tile;
  Shape best = {0};
  double best_cost = 0;
  Reason map_fault = {0};
  for (int m = 2; m <= tile.m; m += 2) {
    for (int n = 2; n <= tile.n && tile.m % m == 0; n += 2) {
      if (tile.n % n != 0)
        continue;
      plan_set_warp(plan, m, n);
      if (!plan_warps(planner, KEY_TILE)) {
        if (planner->refusal->cause.key == KEY_THREAD_MAP)
          map_fault = planner->refusal->cause;
        continue;
      }
      // With fewer than four warps, a block leaves some of an SM's schedulers idle.
      const double cost =
          estimate_step_cycles(plan, fmas_per_cycle) * max_int(1, 4 * kWarpThreads / plan->threads);
      if (best.m == 0 || cost < best_cost) {
        best = plan->warp;
        best_cost = cost;
      }
    }
  }
  plan_set_warp(plan, best.m ? best.m : tile.m, best.m ? best.n : tile.n);
  if (best.m > 0)
    return true;
  if (!plan->backend->arrange_warp(plan))
    return planner_refuse(planner, KEY_TILE,
                          "warps cannot cover tile %dx%d: it needs a multiple of %s", tile.m,
                          tile.n, plan->backend->warp_rule);
  if (*map_fault.message)
    return planner_refuse(planner, KEY_THREAD_MAP, "%s. No other shape of warp fits either",
                          map_fault.message);
  return planner_refuse(
      planner, KEY_TILE,
      "no warp shape fits tile %dx%dx%d into %d threads and an SM's %d registers: it needs %d for "
      "accumulators, and %d a thread and its operands besides",
      tile.m, tile.n, tile.k, kMaxBlockThreads, kSmRegisters,
      tile.m * tile.n * operation_products(&plan->product) * type_bytes(plan->product.accumulator) /
          4,
      kOverheadRegisters);
}

static bool settle_keys(Planner *planner) {
  Plan *plan = planner->plan;
  const Setting *cluster = &planner->request->settings[KEY_CLUSTER];
  if (cluster->given && (cluster->part[0] != 1 || cluster->part[1] != 1 ||
                         (cluster->part[2] != 1 && cluster->part[2] != kPartOmitted)))
    return planner_refuse(planner, KEY_CLUSTER, "only wgmma kernels have clusters");
  plan->residue = request_get(planner->request, KEY_RESIDUE, RESIDUE_PROLOGUE);
  plan->store = request_get(planner->request, KEY_STORE, STORE_AUTO);
  if (plan->store == STORE_TMA)
    return planner_refuse(planner, KEY_STORE, "only wgmma kernels store through TMA");
  // The two sets of fragments alternate, and each tile must start with the first.
  const int unit_k = 2 * plan->step_k, most_k = kMaxSteps * plan->step_k;
  return (plan->tile.k % unit_k == 0 && plan->tile.k <= most_k) ||
         planner_refuse(planner, KEY_TILE,
                        "%s takes %s in steps of %d along K, two at a time: a tile's K must be a "
                        "multiple of %d up to %d, not %d",
                        plan_keyword(plan, KEY_MMA), kTypes[plan->product.a.type].name,
                        plan->step_k, unit_k, most_k, plan->tile.k);
}

static bool registers_hold_two_blocks(const Plan *plan) {
  return 2 * plan->threads <= min_int(kMaxBlockThreads, plan->arch->sm_threads) &&
         plan->needed_registers <= arch_registers_per_thread(2 * plan->threads);
}

// A second block on the SM is worth more than a fourth stage, but not than a third.
static int derive_stages(const Plan *plan) {
  const Arch *arch = plan->arch;
  for (int stages = kMaxDerivedStages; stages > kMinStages; --stages)
    if (registers_hold_two_blocks(plan) &&
        arch_blocks_by_shared(arch, stages * plan->stage_bytes) >= 2)
      return stages;
  return max_int(kMinStages,
                 min_int(kMaxDerivedStages, arch->block_shared_bytes / plan->stage_bytes));
}

static const char *why_registers(const Plan *plan) {
  if (plan->backend->loader != LOADER_CP_ASYNC)
    return "only mma_sync copies with cp.async";
  if (!plan->arch->from_ampere)
    return "cp.async needs sm_80";
  return operand_transposes(&plan->operands[0]) || operand_transposes(&plan->operands[1])
             ? "an 8-bit operand that is not K-major must be transposed"
             : "cp.async copies at least 4 aligned bytes";
}

static bool plan_stages(Planner *planner) {
  Plan *plan = planner->plan;
  const bool async = plan->loader == LOADER_CP_ASYNC;
  layout_stage(plan, kSharedRowBytes);
  plan->stages =
      request_get(planner->request, KEY_STAGES, async ? derive_stages(plan) : kMinStages);
  if (!async && plan->stages != kMinStages)
    return planner_refuse(planner, KEY_STAGES,
                          "a kernel that loads through registers has %d stages, not %d; this one "
                          "does because %s",
                          kMinStages, plan->stages, why_registers(plan));
  if (plan->stages < kMinStages || plan->stages > kMaxStages)
    return planner_refuse(planner, KEY_STAGES,
                          "a multistage kernel has from %d to %d stages, not %d", kMinStages,
                          kMaxStages, plan->stages);
  plan->shared_bytes = plan->stages * plan->stage_bytes;
  return plan->shared_bytes <= plan->arch->block_shared_bytes ||
         planner_refuse(planner, plan->stages > kMinStages ? KEY_STAGES : KEY_TILE,
                        "%d stages of tile %dx%dx%d need %d bytes of shared memory; %s has %d",
                        plan->stages, plan->tile.m, plan->tile.n, plan->tile.k, plan->shared_bytes,
                        plan->arch->name, plan->arch->block_shared_bytes);
}

// Pads a slice's lines for the fewest conflicts, and returns the bytes of all the warps' buffers.
static int plan_slice(Plan *plan) {
  const bool row_major = plan->product.d.row_major;
  SliceStore *slice = &plan->slice;
  slice->lines = plan->operands[!row_major].fragments.period;
  slice->places = plan->operands[row_major].warp_extent;
  const int length_bytes = slice->places * plan_output_bytes(plan);
  const int vector_bytes = greatest_common_divisor(length_bytes, kMaxVectorBytes);
  slice->vector_elements = vector_bytes / plan_output_bytes(plan);
  int best_pitch = 0, best_ways = 0;
  const int run_bytes = plan->operands[row_major].fragments.run * plan_output_bytes(plan);
  for (int pad = 0; pad < kSharedRowBytes; pad += max_int(vector_bytes, run_bytes)) {
    slice->pitch_bytes = length_bytes + pad;
    const int ways = traffic_slice_write_ways(plan) + traffic_slice_read_ways(plan);
    if (best_ways == 0 || ways < best_ways) {
      best_pitch = slice->pitch_bytes;
      best_ways = ways;
    }
  }
  slice->pitch_bytes = best_pitch;
  return plan->threads / kWarpThreads * slice->lines * slice->pitch_bytes;
}

// Left to choose, it stages D only where a direct store would fill sectors in part.
static bool plan_store(Planner *planner) {
  Plan *plan = planner->plan;
  const bool given = plan->store != STORE_AUTO;
  const Coalescing direct = traffic_direct_store(plan);
  if (!given)
    plan->store = direct.sectors > direct.ideal_sectors ? STORE_STAGED : STORE_DIRECT;
  if (plan->store == STORE_DIRECT)
    return true;
  const int bytes = plan_slice(plan);
  if (!given && bytes > plan->shared_bytes)
    plan->store = STORE_DIRECT;
  else
    plan->shared_bytes = max_int(plan->shared_bytes, round_up(bytes, kMaxVectorBytes));
  return plan->shared_bytes <= plan->arch->block_shared_bytes ||
         planner_refuse(planner, KEY_STORE,
                        "a staged store from %d warps of %dx%d needs %d bytes of shared memory; %s "
                        "has %d",
                        plan->threads / kWarpThreads, plan->warp.m, plan->warp.n, bytes,
                        plan->arch->name, plan->arch->block_shared_bytes);
}

bool plan_block(Planner *planner, int fmas_per_cycle) {
  Plan *plan = planner->plan;
  if (!settle_keys(planner))
    return false;
  const bool given = planner->request->settings[KEY_WARP].given;
  if (!(given ? planner_take_warp(planner) : derive_warp(planner, fmas_per_cycle)) ||
      !plan_warps(planner, KEY_WARP))
    return false;
  for (int i = 0; i < 2; ++i) {
    OperandPlan *operand = &plan->operands[i];
    if (operand->layout.swizzle_bytes != 0)
      layout_swizzle(plan, operand, layout_length_bytes(plan, operand));
    copy_refine(planner, i);
  }
  plan->needed_registers = estimate_registers(plan);
  if (!plan_stages(planner) || !plan_store(planner) || !plan_split(planner))
    return false;

  // A second block hides the first one's barriers and epilogue, so ask for one wherever it fits.
  const bool two_fit =
      registers_hold_two_blocks(plan) && arch_blocks_by_shared(plan->arch, plan->shared_bytes) >= 2;
  plan->blocks_per_sm = two_fit ? 2 : 1;
  plan->registers = arch_registers_per_thread(plan->blocks_per_sm * plan->threads);
  const double stalls = two_fit ? 1 : 1.15;
  const int barrier_cycles = plan->backend->tensor_cores ? 128 : 1; // SIMT's estimate has its own
  plan->step_cycles = barrier_cycles + (int)(stalls * estimate_step_cycles(plan, fmas_per_cycle));
  plan->tile_cycles = 500 + plan->tile.m * plan->tile.n * plan_output_bytes(plan) / 32;
  return true;
}
