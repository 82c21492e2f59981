// The sliced back end, for thin, long and tiny products, which memory or latency bounds. Its tile
// is one thread's, and its threads load straight into registers. Each call chooses how many threads
// share a tile, so that one kernel serves both a long K and many small matrices.
#include "plan/sliced.h"

#include "base/numbers.h"
#include "plan/fusion.h"
#include "plan/planner.h"
#include "plan/split.h"

enum {
  // A wider vector of narrow elements would serve fewer alignments, and save few instructions.
  kMostVectorElements = 4,
  kMostBlocksPerSm = 4,
  kOverheadRegisters = 20,  // bounds, counters and the epilogue's addresses
  kOlderCardRegisters = 10, // what ptxas needs more before sm_90
  kAddressRegisters = 2,
  kFusedRegisters = 24,
  kMostSharedBytes = 48 * 1024, // the reducing pass needs as much, and asks for no more than this
};

// A step is 16 bytes of K, whatever the type.
static int sliced_step_k(const Operation *operation) {
  return kMaxVectorBytes / type_bytes(operation->a.type);
}

static bool sliced_allows(Planner *planner) {
  if (operation_has_any_scales(&planner->plan->product))
    return planner_refuse(planner, KEY_MMA, "a sliced kernel takes and computes no scales");
  if (plan_is_narrow(planner->plan))
    return planner_refuse(planner, KEY_MMA, "a sliced kernel takes no narrow weights");
  return planner->plan->align == 1 ||
         planner_refuse(planner, KEY_ALIGN,
                        "a sliced kernel takes any alignment, and loads vectors where it can, so "
                        "its align is 1, not %d",
                        planner->plan->align);
}

// The keys that describe stages, and how threads share them, have one value or none.
static bool settle_keys(Planner *planner) {
  Plan *plan = planner->plan;
  const KernelRequest *request = planner->request;
  plan->residue = RESIDUE_LOOP;
  plan->store = STORE_DIRECT;
  plan->warp = plan->tile;
  if (request->settings[KEY_WARP].given && !planner_take_warp(planner))
    return false;
  if (plan->warp.m != plan->tile.m || plan->warp.n != plan->tile.n || plan->warp.k != plan->tile.k)
    return planner_refuse(planner, KEY_WARP,
                          "a sliced kernel's thread has a whole tile, so warp must equal tile");
  if (request_get(request, KEY_STAGES, 0) != 0)
    return planner_refuse(planner, KEY_STAGES, "a sliced kernel has no stages");
  if (request->settings[KEY_THREAD_MAP].given)
    return planner_refuse(planner, KEY_THREAD_MAP,
                          "a sliced kernel's threads load what they multiply, with no thread map");
  if (request_get(request, KEY_RESIDUE, RESIDUE_LOOP) != RESIDUE_LOOP)
    return planner_refuse(planner, KEY_RESIDUE, "a sliced kernel takes its residue in the loop");
  const Store store = request_get(request, KEY_STORE, STORE_AUTO);
  if (store != STORE_AUTO && store != STORE_DIRECT)
    return planner_refuse(planner, KEY_STORE, "a sliced kernel stores straight from registers");
  return planner_allows_no_cluster(planner) &&
         (plan->tile.k % plan->step_k == 0 ||
          planner_refuse(planner, KEY_TILE,
                         "sliced takes %s in steps of %d along K: a tile's K must be a multiple of "
                         "that, not %d",
                         kTypes[plan->product.a.type].name, plan->step_k, plan->tile.k));
}

int sliced_register_elements(const Plan *plan) {
  return divide_up(kWordBytes, plan_input_bytes(plan));
}

// A run is as long as the vectors that lie along K.
static void plan_loads(Plan *plan) {
  const int widest = min_int(plan->step_k, kMostVectorElements);
  const TypeId sum = operation_sum(&plan->product);
  plan->run_k = 1;
  FOR_EACH_MUTABLE_STREAM (stream, plan) {
    stream->stage_type = type_is_integer(stream->type) ? stream->type : sum;
    stream->copy.load_elements =
        stream->k_major ? widest : greatest_common_divisor(stream->extent, widest);
    if (stream->k_major)
      plan->run_k = widest;
  }
  for (Side side = SIDE_A; side < SIDE_COUNT; ++side) {
    const int count = side_extent(plan->tile, side);
    plan->ownership[side] = (Ownership){
        .count = count,
        .vector_elements = greatest_common_divisor(count, kMaxVectorBytes / type_bytes(sum)),
        .period = count};
  }
}

static int sum_bytes(const Plan *plan) {
  return plan->accumulators * type_bytes(operation_sum(&plan->product));
}

static int estimate_registers(const Plan *plan) {
  int bytes = sum_bytes(plan), registers = kOverheadRegisters;
  if (plan->arch->compute_capability < kArchs[ARCH_SM90A].compute_capability)
    registers += kOlderCardRegisters;
  FOR_EACH_STREAM (stream, plan) {
    bytes += stream->extent * plan->tile.k * stream_element_bytes(stream);
    registers += kAddressRegisters;
  }
  return registers + bytes / kWordBytes + (plan->product.fused ? kFusedRegisters : 0);
}

static bool plan_resources(Planner *planner) {
  Plan *plan = planner->plan;
  const Shape tile = plan->tile;
  plan->threads = plan->mma_threads = LAUNCHER_MOST_SLICES;
  plan->accumulators = tile.m * tile.n * operation_products(&plan->product);
  if (sum_bytes(plan) > kMostSharedBytes / plan->threads)
    return planner_refuse(planner, KEY_TILE,
                          "a sliced kernel's tile is one thread's, whose sums may take %d bytes; "
                          "those of %dx%d take %d",
                          kMostSharedBytes / plan->threads, tile.m, tile.n, sum_bytes(plan));
  plan->regions[REGION_SLICE_SUMS] =
      (Region){.count = plan->accumulators,
               .item_bytes = plan->threads * type_bytes(operation_sum(&plan->product)),
               .align_bytes = kMaxVectorBytes};
  plan->shared_bytes = (int)regions_place(plan->regions);

  plan->needed_registers = estimate_registers(plan);
  plan->blocks_per_sm =
      min_int(kMostBlocksPerSm, arch_blocks_by_shared(plan->arch, plan->shared_bytes));
  while (plan->blocks_per_sm > 1 &&
         plan->needed_registers > arch_registers_per_thread(plan->blocks_per_sm * plan->threads))
    --plan->blocks_per_sm;
  plan->registers = arch_registers_per_thread(plan->blocks_per_sm * plan->threads);
  return plan->needed_registers <= plan->registers ||
         planner_refuse(planner, KEY_TILE,
                        "tile %dx%dx%d needs about %d registers for a thread's sums and operands; "
                        "it can have %d",
                        tile.m, tile.n, tile.k, plan->needed_registers, plan->registers);
}

// To take one element out of a vector, and convert it to the type of the sums.
static int widening_instructions(const Arch *arch, TypeId type) {
  enum { kFp8Instructions = 3, kEmulatedE4m3Instructions = 8 };
  if (type == TYPE_E4M3 && !capability_converts_fp8(arch->compute_capability))
    return kEmulatedE4m3Instructions;
  return type_is_fp8(type) ? kFp8Instructions : type != TYPE_F32 && type != TYPE_F64;
}

// An SM's time for the arithmetic of one k-tile in each of a block's threads.
static int k_tile_cycles(const Plan *plan) {
  const Arch *arch = plan->arch;
  const TypeId type = plan->product.a.type;
  // Integers multiply at half the rate of f32.
  const int lanes = type == TYPE_F64        ? arch->f64_lanes
                    : type_is_integer(type) ? arch->f32_lanes / 2
                                            : arch->f32_lanes;
  int widening = 0;
  FOR_EACH_STREAM (stream, plan)
    widening += stream->extent * widening_instructions(arch, stream->type);
  const int steps = plan->threads * plan->tile.k;
  return steps * plan->accumulators / lanes + steps * widening / arch->f32_lanes;
}

static bool plan_sliced(Planner *planner) {
  Plan *plan = planner->plan;
  plan->instruction = (Shape){.m = 1, .n = 1, .k = 1};
  // Enough tiles for 128 bytes of the operand that lies along the band.
  plan->band =
      min_int(kWarpThreads, divide_up(kSharedRowBytes, plan->tile.m * plan_input_bytes(plan)));
  if (!settle_keys(planner))
    return false;
  plan_loads(plan);
  if (!plan_resources(planner) || !plan_split(planner))
    return false;
  plan->k_tile_cycles = k_tile_cycles(plan);
  return true;
}

static TileCoord sliced_accumulator(const Plan *plan, int thread, int index) {
  (void)thread; // each has the whole tile
  return (TileCoord){.row = index / plan->tile.n, .column = index % plan->tile.n};
}

const Backend kSlicedBackend = {
    .mma = "sliced",
    .warp_name = "thread",
    .traits = {.mainloop = MAINLOOP_SLICED, .loader = LOADER_DIRECT, .dependent_launch = true},
    .allows = sliced_allows,
    .plan = plan_sliced,
    .accumulator = sliced_accumulator,
    .step_k = sliced_step_k,
    .default_tiles = {{4, 4, 1}, {4, 2, 1}, {2, 2, 1}, {1, 1, 1}}};
