// The SIMT back end: loads through registers, two stages, and one outer product per thread and
// step.
#include "base/numbers.h"
#include "plan/layout.h"
#include "plan/traffic.h"

enum {
  kStages = 2,
  kMaxTileK = 64,              // the main loop is unrolled over it
  kOverheadRegisters = 32,     // addresses, bounds and counters
  kReservedSharedBytes = 1024, // the driver's, in each block
};

static int accumulator_bytes(const Plan *plan) {
  return kTypes[plan->operation->accumulator].bytes;
}

static int fragment_elements(const RegisterStream *stream) { return stream->run * stream->runs; }

// Shared-memory loads for one step of K.
static int fragment_loads(const Plan *plan) {
  return plan->operands[0].registers.runs + plan->operands[1].registers.runs;
}

static void split_line(const Plan *plan, int warp_extent, int lanes, RegisterStream *stream) {
  const int elements = warp_extent / lanes;
  stream->lanes = lanes;
  stream->run = greatest_common_divisor(elements, kMaxVectorBytes / accumulator_bytes(plan));
  stream->runs = elements / stream->run;
}

// Lays the 32 lanes over the warp's shape so that a step needs the fewest loads and registers. Of
// equals it takes the one with the most lanes along D's lines, for the sake of the stores.
static bool arrange_lanes(Plan *plan) {
  RegisterStream *a = &plan->operands[0].registers, *b = &plan->operands[1].registers;
  int best_lanes_m = 0, best_cost = 0;
  for (int turn = 0; turn < 4; ++turn) {
    const int lanes_m = plan->operation->d.row_major ? 2 << turn : 16 >> turn;
    if (plan->warp.m % lanes_m != 0 || plan->warp.n % (kWarpThreads / lanes_m) != 0)
      continue;
    split_line(plan, plan->warp.m, lanes_m, a);
    split_line(plan, plan->warp.n, kWarpThreads / lanes_m, b);
    const int cost = 4 * fragment_loads(plan) + fragment_elements(a) + fragment_elements(b);
    if (best_lanes_m == 0 || cost < best_cost) {
      best_lanes_m = lanes_m;
      best_cost = cost;
    }
  }
  if (best_lanes_m == 0)
    return false;
  split_line(plan, plan->warp.m, best_lanes_m, a);
  split_line(plan, plan->warp.n, kWarpThreads / best_lanes_m, b);
  return true;
}

// The widest load that the alignment allows and that still leaves work for every thread.
static void map_threads(const Plan *plan, OperandPlan *operand) {
  const PitchCoord shape = operand_shape(plan, operand);
  int elements = min_int(plan->align, kMaxVectorBytes / kTypes[plan->operation->a.type].bytes);
  elements = greatest_common_divisor(elements, shape.contiguous);
  while (elements > 1 && shape.contiguous * shape.strided / elements < plan->threads)
    elements /= 2;
  operand->registers.map = thread_map_stripmined(shape, plan->threads, elements);
}

static int needed_registers(const Plan *plan) {
  const int words = accumulator_bytes(plan) / 4;
  int registers = kOverheadRegisters + plan->accumulators * words;
  for (int i = 0; i < 2; ++i) {
    const RegisterStream *stream = &plan->operands[i].registers;
    const int access_bytes =
        stream->map.elements_per_access * kTypes[plan->operation->a.type].bytes;
    registers += 2 * fragment_elements(stream) * words +
                 thread_map_accesses(&stream->map) * divide_up(access_bytes, 4);
  }
  return registers;
}

// Everything that follows from the warp shape.
static bool plan_warps(Planner *planner, KernelKey blame) {
  Plan *plan = planner->plan;
  const Shape tile = plan->tile, warp = plan->warp;
  if (!arrange_lanes(plan))
    return planner_refuse(
        planner, blame,
        "32 lanes cannot cover warp %dx%d: it needs a multiple of 2x16, 4x8, 8x4 or 16x2", warp.m,
        warp.n);
  plan->threads = plan->mma_threads = tile.m / warp.m * (tile.n / warp.n) * kWarpThreads;
  if (plan->threads > kMaxBlockThreads)
    return planner_refuse(planner, blame,
                          "tile %dx%d in warps of %dx%d needs %d threads; a block has at most %d",
                          tile.m, tile.n, warp.m, warp.n, plan->threads, kMaxBlockThreads);
  plan->accumulators = warp.m * warp.n / kWarpThreads;
  for (int i = 0; i < 2; ++i)
    map_threads(plan, &plan->operands[i]);
  const int limit = arch_registers_per_thread(plan->threads);
  if (needed_registers(plan) > limit)
    return planner_refuse(planner, blame,
                          "tile %dx%dx%d in warps of %dx%d needs about %d registers a thread for "
                          "%d accumulators and their operands; %d threads can have %d each",
                          tile.m, tile.n, tile.k, warp.m, warp.n, needed_registers(plan),
                          plan->accumulators, plan->threads, limit);
  return true;
}

// Instructions issued for each multiply-add, with a load weighted by the issue slots it costs.
static double relative_cost(const Plan *plan) {
  const double accesses = thread_map_accesses(&plan->operands[0].registers.map) +
                          thread_map_accesses(&plan->operands[1].registers.map);
  return 1 + (2 * fragment_loads(plan) + (4 * accesses + 16) / plan->tile.k) / plan->accumulators;
}

static bool derive_warp(Planner *planner) {
  Plan *plan = planner->plan;
  const Shape tile = plan->tile;
  Shape best = {0};
  double best_cost = 0;
  for (int m = 2; m <= tile.m; m += 2) {
    for (int n = 2; n <= tile.n && tile.m % m == 0; n += 2) {
      plan->warp = (Shape){m, n, tile.k};
      if (tile.n % n != 0 || !plan_warps(planner, KEY_TILE))
        continue;
      // With fewer than four warps, a block leaves some of an SM's schedulers idle.
      const double cost = relative_cost(plan) * max_int(1, 4 * kWarpThreads / plan->threads);
      if (best.m == 0 || cost < best_cost) {
        best = plan->warp;
        best_cost = cost;
      }
    }
  }
  plan->warp = best;
  if (best.m > 0)
    return true;
  if (tile.m % 2 != 0 || tile.n % 2 != 0 || tile.m * tile.n % kWarpThreads != 0)
    return planner_refuse(
        planner, KEY_TILE,
        "warps cannot cover tile %dx%d: it needs a multiple of 2x16, 4x8, 8x4 or 16x2", tile.m,
        tile.n);
  return planner_refuse(
      planner, KEY_TILE,
      "no warp shape fits SIMT tile %dx%dx%d into %d threads and an SM's %d registers: it needs %d "
      "for accumulators, at least %d to load A and B, and %d a thread and its fragments besides",
      tile.m, tile.n, tile.k, kMaxBlockThreads, kSmRegisters,
      tile.m * tile.n * accumulator_bytes(plan) / 4,
      (tile.m + tile.n) * tile.k * kTypes[plan->operation->a.type].bytes / 4, kOverheadRegisters);
}

// Pads the lines of a stage just enough for the fewest bank conflicts when they are written.
static void choose_pitch(const Plan *plan, OperandPlan *operand) {
  RegisterStream *stream = &operand->registers;
  const int step = max_int(stream->run, operand->k_major ? 1 : stream->map.elements_per_access);
  int best_pitch = 0, best_ways = 0;
  for (int pad = 0; pad < kSharedBanks && best_ways != 1; pad += step) {
    stream->pitch = operand->extent + pad;
    const int ways = traffic_commit_ways(plan, operand);
    if (best_pitch == 0 || ways < best_ways) {
      best_pitch = stream->pitch;
      best_ways = ways;
    }
  }
  stream->pitch = best_pitch;
  operand->bytes = plan->tile.k * best_pitch * accumulator_bytes(plan);
}

static bool settle_keys(Planner *planner) {
  Plan *plan = planner->plan;
  const Setting *cluster = &planner->request->settings[KEY_CLUSTER];
  if (cluster->given && (cluster->part[0] != 1 || cluster->part[1] != 1 ||
                         (cluster->part[2] != 1 && cluster->part[2] != kPartOmitted)))
    return planner_refuse(planner, KEY_CLUSTER, "a SIMT kernel has no clusters, so not %dx%d",
                          cluster->part[0], cluster->part[1]);
  plan->stages = request_get(planner->request, KEY_STAGES, kStages);
  if (plan->stages != kStages)
    return planner_refuse(planner, KEY_STAGES,
                          "a SIMT kernel is double-buffered: it has %d stages, not %d", kStages,
                          plan->stages);
  plan->store = STORE_DIRECT;
  plan->resolved.settings[KEY_THREAD_MAP] =
      setting_of(MAP_STRIPMINED, MAP_STRIPMINED, kPartOmitted);
  return (request_get(planner->request, KEY_STORE, STORE_AUTO) == STORE_AUTO ||
          planner_fix(planner, KEY_STORE, STORE_DIRECT, "a SIMT kernel stores D directly")) &&
         planner_fix(planner, KEY_RESIDUE, RESIDUE_PROLOGUE,
                     "a SIMT kernel multiplies the partial K tile in its prologue");
}

static bool plan_simt(Planner *planner) {
  Plan *plan = planner->plan;
  const Shape tile = plan->tile;
  if (!settle_keys(planner))
    return false;
  if (tile.k % 2 != 0 || tile.k > kMaxTileK)
    return planner_refuse(planner, KEY_TILE, "a SIMT tile's K must be even and at most %d, not %d",
                          kMaxTileK, tile.k);
  const bool given = planner->request->settings[KEY_WARP].given;
  if (!(given ? planner_take_warp(planner) : derive_warp(planner)) ||
      !plan_warps(planner, KEY_WARP))
    return false;

  for (int i = 0; i < 2; ++i)
    choose_pitch(plan, &plan->operands[i]);
  layout_stage(plan, 128);
  plan->shared_bytes = kStages * plan->stage_bytes;
  if (plan->shared_bytes > plan->arch->block_shared_bytes)
    return planner_refuse(planner, KEY_TILE,
                          "%d stages of tile %dx%dx%d need %d bytes of shared memory; %s has %d",
                          kStages, tile.m, tile.n, tile.k, plan->shared_bytes, plan->arch->name,
                          plan->arch->block_shared_bytes);

  // A second block hides the first one's barriers and epilogue, so ask for one wherever it fits.
  const bool two_fit =
      2 * plan->threads <= kMaxBlockThreads &&
      needed_registers(plan) <= arch_registers_per_thread(2 * plan->threads) &&
      2 * (plan->shared_bytes + kReservedSharedBytes) <= plan->arch->sm_shared_bytes;
  plan->blocks_per_sm = two_fit ? 2 : 1;
  plan->registers = arch_registers_per_thread(plan->blocks_per_sm * plan->threads);

  const int lanes = accumulator_bytes(plan) == 8 ? plan->arch->f64_lanes : plan->arch->f32_lanes;
  const double stalls = two_fit ? 1 : 1.15;
  plan->step_cycles = 1 + (int)(stalls * relative_cost(plan) * tile.m * tile.n * tile.k / lanes);
  plan->tile_cycles = 500 + tile.m * tile.n * kTypes[plan->operation->d.type].bytes / 32;
  return true;
}

static TileCoord simt_accumulator(const Plan *plan, int thread, int index) {
  const RegisterStream *a = &plan->operands[0].registers, *b = &plan->operands[1].registers;
  const int warp = thread / kWarpThreads, lane = thread % kWarpThreads;
  const int warps_m = plan->tile.m / plan->warp.m;
  const int lane_m = lane / (2 * b->lanes) * 2 + lane % 2, lane_n = lane / 2 % b->lanes;
  const int i = index / fragment_elements(b), j = index % fragment_elements(b);
  return (TileCoord){
      warp % warps_m * plan->warp.m + (i / a->run * a->lanes + lane_m) * a->run + i % a->run,
      warp / warps_m * plan->warp.n + (j / b->run * b->lanes + lane_n) * b->run + j % b->run};
}

const Backend kSimtBackend = {
    .stream = "registers",
    .mma = "fma",
    .mainloop = "double_buffer",
    .unit = "warp",
    .plan = plan_simt,
    .accumulator = simt_accumulator,
    .default_tiles = {{128, 128, 8}, {128, 64, 8}, {64, 64, 8}, {32, 32, 8}}};
