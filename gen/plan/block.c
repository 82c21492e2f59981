#include "plan/block.h"

#include <math.h>

#include "base/numbers.h"
#include "plan/accesses.h"
#include "plan/copy.h"
#include "plan/d_scales.h"
#include "plan/fusion.h"
#include "plan/layout.h"
#include "plan/narrow.h"
#include "plan/reductions.h"
#include "plan/routing.h"
#include "plan/scales.h"
#include "plan/split.h"
#include "plan/traffic.h"

enum {
  kMaxStages = 32,
  kFragmentSets = 2,        // one step loads while the step before it multiplies
  kMaxSteps = 64,           // the main loop is unrolled over them
  kOverheadRegisters = 32,  // addresses, bounds and counters
  kPromotionRegisters = 80, // the partial sums of the instructions in flight
  kScaleRegisters = 16,     // for finding the scales
};

bool block_allows_maps(Planner *planner, const char *backend, const bool transposes[SIDE_COUNT]) {
  for (Side side = SIDE_A; side < SIDE_COUNT; ++side) {
    const int id = planner_given_map(planner, side);
    if (id != kPartOmitted && thread_map_is_transposed(id) && !transposes[side])
      return planner_refuse(planner, KEY_THREAD_MAP,
                            "%s is for a transposing store, and %s does not transpose %c in this "
                            "type and layout",
                            thread_map_name(id), backend, side_letter(side));
  }
  return true;
}

// The registers that hold one step's fragments.
static int fragment_words(const Plan *plan) {
  int bytes = 0;
  FOR_EACH_STREAM (stream, plan)
    bytes += stream->fragments.loads * stream->fragments.load_bytes;
  return bytes / kWordBytes;
}

// How many loads a thread makes of a stream for each k-tile.
static int thread_copies(const Plan *plan, const Stream *stream) {
  if (stream->has_planes)
    return narrow_thread_copies(plan, stream);
  return stream->packed ? divide_up(stream->extent / kStripRows * kWarpThreads, plan->threads)
                        : copy_loads(&stream->copy);
}

// What a stream's copies need. cp.async holds no data in registers, but the compiler keeps about
// one for each copy's addresses. Loads into registers need about one for every four.
static int transit_registers(const Plan *plan, const Stream *stream) {
  enum { kLoadsPerAddress = 4, kPlaneRegisters = 8 }; // the latter say where packed weights lie
  const int loads = thread_copies(plan, stream);
  if (stream->packed) {
    const int each = !stream->has_planes                 ? narrow_slab_registers(plan)
                     : stream->loader == LOADER_CP_ASYNC ? 1
                                                         : kMaxVectorBytes / kWordBytes;
    return kPlaneRegisters + loads * each;
  }
  return routing_index_registers(stream) +
         (stream->loader == LOADER_CP_ASYNC ? loads
                                            : copy_registers(stream) + loads / kLoadsPerAddress);
}

static int estimate_registers(const Plan *plan) {
  int registers = kOverheadRegisters + plan_accumulator_words(plan) +
                  kFragmentSets * fragment_words(plan) + (plan->promotes ? kPromotionRegisters : 0);
  // Each sum of a k-tile has a register of its own, and so has a scale and its offset.
  if (plan_is_scaled(plan))
    registers += plan_accumulator_words(plan) + kScaleRegisters + 2 * scales_thread_count(plan);
  FOR_EACH_STREAM (stream, plan)
    registers += transit_registers(plan, stream) +
                 (stream->has_planes ? plan->warp.m / kStripRows * narrow_slab_registers(plan) : 0);
  return registers;
}

// Gives each stream a thread map. They all use cp.async, or else they all go through registers.
static bool plan_loaders(Planner *planner) {
  Plan *plan = planner->plan;
  bool async = plan->best_loader == LOADER_CP_ASYNC && plan->arch->from_ampere;
  FOR_EACH_MUTABLE_STREAM (stream, plan) {
    if (!(stream->packed ? narrow_plan_stream : copy_plan)(planner, stream))
      return false;
    async = async && (stream->packed || copy_can_be_async(stream));
  }
  FOR_EACH_MUTABLE_STREAM (stream, plan)
    stream->loader = async ? LOADER_CP_ASYNC : LOADER_REGISTERS;
  plan->mainloop = async ? MAINLOOP_MULTISTAGE : MAINLOOP_DOUBLE_BUFFER;
  return true;
}

// Everything that follows from the warp shape.
static bool plan_warps(Planner *planner, KernelKey blame) {
  Plan *plan = planner->plan;
  const Shape tile = plan->tile, warp = plan->warp;
  if (!plan->backend->arrange_warp(plan))
    return planner_refuse(planner, blame, "a warp's shape must be a multiple of %s, not %dx%d",
                          plan->backend->warp_rule, warp.m, warp.n);
  plan->threads = plan->mma_threads =
      tile.m / warp.m * (tile.n / warp.n) * plan_warp_slices(plan) * kWarpThreads;
  if (plan->threads > kMaxBlockThreads)
    return planner_refuse(
        planner, blame,
        "tile %dx%dx%d in warps of %dx%dx%d needs %d threads; a block has at most %d", tile.m,
        tile.n, tile.k, warp.m, warp.n, warp.k, plan->threads, kMaxBlockThreads);
  if (!narrow_allows_warp(planner, blame) || !plan_loaders(planner))
    return false;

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

static double arithmetic_cycles(const Plan *plan, int fmas_per_cycle) {
  return (double)plan_loaded_extent(plan, SIDE_A) * plan_loaded_extent(plan, SIDE_B) *
         plan->tile.k / fmas_per_cycle;
}

// An SM's time for one k-tile.
static double estimate_k_tile_cycles(const Plan *plan, int fmas_per_cycle) {
  const Shape tile = plan->tile;
  const int warps = plan->threads / kWarpThreads, steps = plan_warp_steps(plan);
  const double math = arithmetic_cycles(plan, fmas_per_cycle);
  int reads = 0, copies = 0, tile_bytes = 0;
  FOR_EACH_STREAM (stream, plan) {
    reads += fragment_loads(plan, stream);
    copies += thread_copies(plan, stream);
    tile_bytes += stream->has_planes ? stream_span_bytes(stream)
                                     : stream->extent * tile.k * stream_element_bytes(stream);
  }
  if (!plan_traits(plan)->tensor_cores) {
    // Every other instruction takes the issue slots of a few multiply-adds.
    enum { kReadSlots = 2, kCopySlots = 4, kLoopSlots = 16 };
    const double other_slots = kReadSlots * reads + kCopySlots * copies + kLoopSlots;
    return math * (1 + other_slots / steps / plan->accumulators);
  }
  // Shared memory moves a row of banks a cycle, beside the tensor cores. A quarter of the shorter
  // of the two times is not hidden behind the longer.
  enum { kAsyncCopyPasses = 2, kRegisterCopyPasses = 3, kExposedFraction = 4 };
  const int copy_cycles = max_int(tile_bytes / kSharedRowBytes, warps * copies);
  const int passes = plan->mainloop == MAINLOOP_MULTISTAGE ? kAsyncCopyPasses : kRegisterCopyPasses;
  const double memory = warps * steps * fragment_words(plan) + passes * copy_cycles;
  const double feeding = fmax(memory, narrow_cycles(plan));
  return fmax(math, feeding) + fmin(math, feeding) / kExposedFraction;
}

// Tries every warp shape that divides the tile, and takes the one with the lowest estimate.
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
      planner_set_warp(planner, m, n);
      if (!plan_warps(planner, KEY_TILE)) {
        if (planner->refusal->cause.key == KEY_THREAD_MAP)
          map_fault = planner->refusal->cause;
        continue;
      }
      // With fewer than four warps, a block leaves some of an SM's schedulers idle.
      const double cost = estimate_k_tile_cycles(plan, fmas_per_cycle) *
                          max_int(1, kSmSchedulers * kWarpThreads / plan->threads);
      if (best.m == 0 || cost < best_cost) {
        best = plan->warp;
        best_cost = cost;
      }
    }
  }
  planner_set_warp(planner, best.m ? best.m : tile.m, best.m ? best.n : tile.n);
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
          kWordBytes,
      kOverheadRegisters);
}

static bool settle_keys(Planner *planner) {
  Plan *plan = planner->plan;
  if (!planner_allows_no_cluster(planner))
    return false;
  plan->residue = request_get(planner->request, KEY_RESIDUE,
                              plan->product.batch_invariant ? RESIDUE_LOOP : RESIDUE_PROLOGUE);
  plan->store = reductions_requested_store(planner);
  if (plan->store == STORE_TMA)
    return planner_refuse(planner, KEY_STORE, "only wgmma kernels store through TMA");
  // The two sets of fragments alternate, and each k-tile must start with the first.
  const int multiple_k = kFragmentSets * plan->step_k, most_k = kMaxSteps * plan->step_k;
  return (plan->tile.k % multiple_k == 0 && plan->tile.k <= most_k) ||
         planner_refuse(planner, KEY_TILE,
                        "%s takes %s in steps of %d along K, two at a time: a tile's K must be a "
                        "multiple of %d up to %d, not %d",
                        plan_keyword(plan, KEY_MMA), kTypes[plan->product.a.type].name,
                        plan->step_k, multiple_k, most_k, plan->tile.k);
}

static bool take_warp(Planner *planner) {
  const Plan *plan = planner->plan;
  const int multiple_k = kFragmentSets * plan->step_k;
  if (!planner_take_warp(planner))
    return false;
  if (plan->warp.k % multiple_k != 0)
    return planner_refuse(planner, KEY_WARP,
                          "a warp's K must be a multiple of %d, as the tile's is, not %d",
                          multiple_k, plan->warp.k);
  return plan_warp_slices(plan) == 1 || plan->product.accumulator != TYPE_F16 ||
         planner_refuse(planner, KEY_WARP,
                        "with f16 accumulators, a warp's K must be the tile's, %d", plan->tile.k);
}

static bool registers_hold_two_blocks(const Plan *plan) {
  return 2 * plan->threads <= min_int(kMaxBlockThreads, plan->arch->sm_threads) &&
         plan->needed_registers <= arch_registers_per_thread(2 * plan->threads);
}

// Gives up a fourth stage to make room for a second block on the SM, but keeps a third.
static int derive_stages(const Plan *plan) {
  const Arch *arch = plan->arch;
  for (int stages = kMaxDerivedBlockStages; stages > kMinBlockStages; --stages)
    if (registers_hold_two_blocks(plan) &&
        arch_blocks_by_shared(arch, stages * plan_stage_bytes(plan)) >= 2)
      return stages;
  return max_int(kMinBlockStages, min_int(kMaxDerivedBlockStages,
                                          arch->block_shared_bytes / plan_stage_bytes(plan)));
}

// Why a kernel has no cp.async.
static const char *why_registers(const Plan *plan) {
  if (plan->best_loader != LOADER_CP_ASYNC)
    return "cp.async is for mma_sync, and for f32 and f64 on simt";
  if (!plan->arch->from_ampere)
    return "cp.async needs sm_80";
  FOR_EACH_STREAM (stream, plan) {
    if (stream->copy.store.id == MAP_TRANSPOSED_WARP)
      return "transposed_warp shuffles the elements";
    if (stream_transposes(stream) && !copy_can_be_async(stream))
      return "an 8-bit operand that is not K-major must be transposed";
  }
  return "cp.async copies at least 4 aligned bytes";
}

static bool plan_stages(Planner *planner) {
  Plan *plan = planner->plan;
  const bool async = plan->mainloop == MAINLOOP_MULTISTAGE;
  layout_stage(plan, kSharedRowBytes);
  plan->stages =
      request_get(planner->request, KEY_STAGES, async ? derive_stages(plan) : kMinBlockStages);
  if (!async && plan->stages != kMinBlockStages)
    return planner_refuse(planner, KEY_STAGES,
                          "a kernel that loads through registers has %d stages, not %d; this one "
                          "does because %s",
                          kMinBlockStages, plan->stages, why_registers(plan));
  if (plan->stages < kMinBlockStages || plan->stages > kMaxStages)
    return planner_refuse(planner, KEY_STAGES,
                          "a multistage kernel has from %d to %d stages, not %d", kMinBlockStages,
                          kMaxStages, plan->stages);
  plan->regions[REGION_STAGES].count = plan->stages;
  plan->shared_bytes = (int)regions_place(plan->regions);
  return plan->shared_bytes <= plan->arch->block_shared_bytes ||
         planner_refuse(planner, plan->stages > kMinBlockStages ? KEY_STAGES : KEY_TILE,
                        "%d stages of tile %dx%dx%d need %d bytes of shared memory; %s has %d",
                        plan->stages, plan->tile.m, plan->tile.n, plan->tile.k, plan->shared_bytes,
                        plan->arch->name, plan->arch->block_shared_bytes);
}

// A warp's subtile has as many lines as the pattern of its accumulators. They are padded for the
// fewest bank conflicts. Returns the warps' buffers.
static Region plan_staged_store(Plan *plan) {
  const Side along = plan_line_side(plan), across = along == SIDE_A ? SIDE_B : SIDE_A;
  StagedStore *store = &plan->staged_store;
  store->lines = plan->ownership[across].period;
  store->line_elements = side_extent(plan->warp, along);
  const int line_bytes = store->line_elements * plan_output_bytes(plan);
  const int read_bytes = greatest_common_divisor(line_bytes, kMaxVectorBytes);
  const int write_bytes = plan->ownership[along].vector_elements * plan_output_bytes(plan);
  const int align_bytes = max_int(read_bytes, write_bytes);
  store->vector_elements = read_bytes / plan_output_bytes(plan);
  int best_pitch_bytes = 0, best_ways = 0;
  for (int pad_bytes = 0; pad_bytes < kSharedRowBytes; pad_bytes += align_bytes) {
    store->pitch_bytes = line_bytes + pad_bytes;
    const int ways = traffic_staged_write_ways(plan) + traffic_staged_read_ways(plan);
    if (best_ways == 0 || ways < best_ways) {
      best_pitch_bytes = store->pitch_bytes;
      best_ways = ways;
    }
  }
  store->pitch_bytes = best_pitch_bytes;
  return (Region){.count = plan_tile_threads(plan) / kWarpThreads,
                  .item_bytes = store->lines * store->pitch_bytes,
                  .align_bytes = align_bytes,
                  .reuses_stages = true};
}

// With `store: auto`, D is staged only where a direct store would fill sectors in part, and where
// that needs no more shared memory.
static bool plan_store(Planner *planner) {
  Plan *plan = planner->plan;
  const bool given = plan->store != STORE_AUTO;
  const Coalescing direct = traffic_direct_store(plan);
  if (!given)
    plan->store = direct.sectors > direct.ideal_sectors ? STORE_STAGED : STORE_DIRECT;
  if (plan->store == STORE_DIRECT)
    return true;
  const Region buffers = plan_staged_store(plan);
  const int bytes = (int)region_bytes(&buffers);
  if (!given && bytes > plan->shared_bytes) {
    plan->store = STORE_DIRECT;
    return true;
  }
  plan->regions[REGION_D_BUFFERS] = buffers;
  plan->shared_bytes = round_up((int)regions_place(plan->regions), kMaxVectorBytes);
  return plan->shared_bytes <= plan->arch->block_shared_bytes ||
         planner_refuse(planner, KEY_STORE,
                        "a staged store from %d warps of %dx%d needs %d bytes of shared memory; %s "
                        "has %d",
                        buffers.count, plan->warp.m, plan->warp.n, bytes, plan->arch->name,
                        plan->arch->block_shared_bytes);
}

// The warps of the first slice receive the sums of all the others.
static bool plan_warp_sums(Planner *planner) {
  Plan *plan = planner->plan;
  Region *sums = &plan->regions[REGION_WARP_SUMS];
  if (plan_warp_slices(plan) == 1)
    return true;
  *sums = (Region){.count = (plan->threads - plan_tile_threads(plan)) / kWarpThreads,
                   .item_bytes = kWarpThreads * plan_accumulator_words(plan) * kWordBytes,
                   .align_bytes = kMaxVectorBytes,
                   .reuses_stages = true};
  plan->shared_bytes = (int)regions_place(plan->regions);
  return plan->shared_bytes <= plan->arch->block_shared_bytes ||
         planner_refuse(planner, KEY_WARP,
                        "adding up %d slices of tile %dx%d needs %d bytes of shared memory; %s has "
                        "%d",
                        plan_warp_slices(plan), plan->tile.m, plan->tile.n, plan->shared_bytes,
                        plan->arch->name, plan->arch->block_shared_bytes);
}

static bool plan_magnitudes(Planner *planner) {
  Plan *plan = planner->plan;
  plan->regions[REGION_MAGNITUDES] = d_scales_region(plan);
  plan->shared_bytes = (int)regions_place(plan->regions);
  return plan->shared_bytes <= plan->arch->block_shared_bytes ||
         planner_refuse(
             planner, KEY_TILE,
             "finding the scales of tile %dx%d needs %d bytes of shared memory; %s has %d",
             plan->tile.m, plan->tile.n, plan->shared_bytes, plan->arch->name,
             plan->arch->block_shared_bytes);
}

static void estimate_cycles(Plan *plan, int fmas_per_cycle) {
  enum { kBarrierCycles = 128, kTileStartCycles = 500, kStoreBytesPerCycle = 32 };
  static const double kLoneBlockSlowdown = 1.15; // no other block runs while it waits
  const double slowdown = plan->blocks_per_sm > 1 ? 1 : kLoneBlockSlowdown;
  // SIMT's estimate already counts its barrier.
  const int barrier_cycles = plan_traits(plan)->tensor_cores ? kBarrierCycles : 1;
  const double cycles = estimate_k_tile_cycles(plan, fmas_per_cycle);
  // For f32 and f64, the launcher's estimate has its own terms for the loads and the waiting.
  if (plan->product.a.type != TYPE_F32 && plan->product.a.type != TYPE_F64)
    plan->k_tile_cycles = barrier_cycles + (int)(slowdown * cycles);
  else if (plan_traits(plan)->tensor_cores)
    plan->k_tile_cycles = (int)ceil(arithmetic_cycles(plan, fmas_per_cycle));
  else
    plan->k_tile_cycles = (int)ceil(cycles);
  const int tile_bytes = plan->tile.m * plan->tile.n * plan_output_bytes(plan);
  plan->tile_cycles = kTileStartCycles + plan_warp_slices(plan) * tile_bytes / kStoreBytesPerCycle;
}

bool plan_block(Planner *planner, int fmas_per_cycle) {
  Plan *plan = planner->plan;
  if (!settle_keys(planner))
    return false;
  const bool given = planner->request->settings[KEY_WARP].given;
  if (!(given ? take_warp(planner) : derive_warp(planner, fmas_per_cycle)) ||
      !plan_warps(planner, KEY_WARP))
    return false;
  FOR_EACH_MUTABLE_STREAM (stream, plan) {
    if (stream->packed)
      continue;
    if (stream->layout.swizzle_bytes != 0)
      layout_swizzle(plan, stream, stream_line_bytes(plan, stream));
    copy_refine(planner, stream);
  }
  plan->needed_registers = estimate_registers(plan);
  if (!plan_stages(planner) || !plan_store(planner) || !plan_warp_sums(planner) ||
      !plan_magnitudes(planner) || !plan_split(planner))
    return false;

  // A second block hides the first one's barriers and epilogue, so ask for one wherever it fits.
  const bool two_fit =
      registers_hold_two_blocks(plan) && arch_blocks_by_shared(plan->arch, plan->shared_bytes) >= 2;
  plan->blocks_per_sm = two_fit ? 2 : 1;
  plan->registers = arch_registers_per_thread(plan->blocks_per_sm * plan->threads);
  plan->epilogue.prefetches = fusion_reads_vector(&plan->product);
  estimate_cycles(plan, fmas_per_cycle);
  return true;
}
