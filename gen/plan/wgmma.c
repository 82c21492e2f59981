// The Hopper back end. It is warp-specialized: a producer feeds a ring of stages through TMA, and
// consumer warpgroups multiply them with wgmma.
#include "base/numbers.h"
#include "plan/d_scales.h"
#include "plan/layout.h"
#include "plan/narrow.h"
#include "plan/routing.h"
#include "plan/scales.h"
#include "plan/split.h"
#include "plan/subtile_store.h"
#include "plan/warpgroups.h"

_Static_assert((int)kScaleBlock == (int)kFp8PromotionK,
               "each promotion applies one block's scales");

enum {
  kInstructionKBytes = 32,
  kMinStages = 2, // a stage is released only once the next one's products have started
  kMaxStages = 32,
  kMaxDerivedStages = 8,
  kSwizzleRepeatBytes = 1024,
  kBarrierBytes = 8,
  kFragmentSets = 2, // of an A in registers: one is loaded while the other is multiplied
};

static int wgmma_step_k(const Operation *operation) {
  return kInstructionKBytes / type_bytes(operation->a.type);
}

// Only for 16-bit types can wgmma read a tile that is not K-major.
static bool is_unreadable(const Tensor *tensor) {
  return tensor->role == LAUNCHER_ROLE_OPERAND && kTypes[tensor->type].bits != 16 &&
         !tensor->narrow && !tensor_is_k_major(tensor);
}

// It can also take A from registers. One of those holds one tf32 element, so any layout fills them.
static bool takes_registers(const Tensor *tensor) {
  return is_unreadable(tensor) && tensor->type == TYPE_TF32 && tensor->row_axis == LAUNCHER_AXIS_M;
}

static bool needs_transposing(const Tensor *tensor) {
  return is_unreadable(tensor) && !takes_registers(tensor);
}

int wgmma_copied_parts(const Operation *operation, const Tensor *tensor) {
  if (operation->tf32x3 && tensor->role == LAUNCHER_ROLE_OPERAND)
    return kTf32x3Parts;
  return kTypes[tensor->type].has_wgmma && is_unreadable(tensor);
}

bool wgmma_saves_copy_by_swap(const Operation *operation) {
  return operation->a.type == TYPE_TF32 && !is_unreadable(&operation->a) &&
         is_unreadable(&operation->b);
}

// Operands that wgmma cannot read may cost every call a workspace, so it takes them only if `math`
// or `mma` asks for that.
static bool allows_layouts(Planner *planner) {
  const Operation *op = &planner->plan->product;
  const char *type = kTypes[op->a.type].name;
  if (!op->tf32x3 && !planner->request->settings[KEY_MMA].given &&
      (is_unreadable(&op->a) || is_unreadable(&op->b)))
    return planner_refuse(planner, KEY_MMA, "wgmma reads %s only from K-major tiles", type);
  if (request_get(planner->request, KEY_REPACK, true))
    return true;
  if (op->tf32x3)
    return planner_refuse(planner, KEY_REPACK, "for tf32x3, wgmma must repack A and B into parts");
  return !(needs_transposing(&op->a) || needs_transposing(&op->b)) ||
         planner_refuse(planner, KEY_REPACK, "wgmma must repack a %s of %s, to transpose it",
                        needs_transposing(&op->a) ? "column-major A" : "row-major B", type);
}

static void wgmma_demand_copies(Plan *plan) {
  Operation *op = &plan->product;
  plan->in_parts = op->tf32x3;
  plan->a_in_registers = takes_registers(&op->a) || op->a.narrow;
  for (Tensor *tensor = op->tensors; tensor < op->tensors + op->tensor_count; ++tensor) {
    if (needs_transposing(tensor)) {
      tensor->row_major = !tensor->row_major;
      plan->repacks = true;
    }
    if (plan->in_parts && tensor->role == LAUNCHER_ROLE_OPERAND) {
      tensor->type = TYPE_TF32;
      plan->repacks = true;
    }
  }
}

static bool wgmma_allows(Planner *planner) {
  const Plan *plan = planner->plan;
  const Operation *op = &plan->product;
  const Type *input = &kTypes[op->a.type];
  const int least_align = kMaxVectorBytes / type_bytes(op->a.type);
  const int align = request_get(planner->request, KEY_ALIGN, least_align);
  if (!plan->arch->has_wgmma)
    return planner_refuse(planner, KEY_MMA, "wgmma needs sm_90a, not %s", plan->arch->name);
  if (!input->has_wgmma && !op->tf32x3)
    return planner_refuse(planner, KEY_MMA, "wgmma does not multiply %s", input->name);
  if (op->accumulator == TYPE_F16)
    return planner_refuse(planner, KEY_MMA, "f16 accumulators need volta or mma_sync, not wgmma");
  if (!routing_allows_wgmma(planner) || !allows_layouts(planner))
    return false;
  if (align < least_align)
    return planner_refuse(planner, KEY_ALIGN,
                          "wgmma loads through TMA, which needs align %d (16 bytes), not %d",
                          least_align, align);
  return !planner->request->settings[KEY_THREAD_MAP].given ||
         planner_refuse(planner, KEY_THREAD_MAP,
                        "wgmma loads through TMA, which uses no thread map");
}

static bool take_cluster(Planner *planner) {
  Plan *plan = planner->plan;
  const Setting *cluster = &planner->request->settings[KEY_CLUSTER];
  if (setting_word(cluster) == CLUSTER_AUTO) {
    plan->auto_cluster = true;
    plan->resolved.settings[KEY_CLUSTER] = *cluster;
    return true;
  }
  if (cluster->given) {
    plan->cluster_m = cluster->part[0];
    plan->cluster_n = cluster->part[1];
    if (cluster->part[2] != 1 && cluster->part[2] != kPartOmitted)
      return planner_refuse(planner, KEY_CLUSTER, "a cluster's K must be 1, not %d",
                            cluster->part[2]);
  }
  const long long blocks = (long long)plan->cluster_m * plan->cluster_n;
  if (blocks < 1 || blocks > kMaxClusterBlocks)
    return planner_refuse(planner, KEY_CLUSTER,
                          "cluster %dx%d has %lld blocks; it must have from 1 to %d",
                          plan->cluster_m, plan->cluster_n, blocks, kMaxClusterBlocks);
  plan->resolved.settings[KEY_CLUSTER] = setting_of(plan->cluster_m, plan->cluster_n, kPartOmitted);
  return true;
}

// The tallest box that divides the panels evenly among the blocks of a multicast, if that keeps the
// boxes few. Otherwise some of those blocks load more than others.
static int choose_box_lines(const StageLayout *layout, int multicast_blocks) {
  int tallest = 0;
  for (int lines = min_int(layout->lines, kMaxBoxExtent); lines > 0; lines -= kCoreMatrixLines) {
    if (layout->lines % lines != 0)
      continue;
    tallest = max_int(tallest, lines);
    const int boxes = layout->lines / lines * layout->panels;
    if (boxes % multicast_blocks == 0 && lines * multicast_blocks >= tallest)
      return lines;
  }
  return tallest;
}

// A matrix descriptor counts in chunks of 16 bytes. Its stride offset steps over 8 lines. Its
// leading offset steps to the next panel along M or N, and goes unused in a K-major tile.
static uint64_t matrix_descriptor(const StageLayout *layout) {
  enum { kLeadingShift = 16, kStrideShift = 32, kModeShift = 62 };
  enum { kSwizzle128 = 1, kSwizzle64 = 2, kSwizzle32 = 3 };
  const uint64_t mode = layout->line_bytes == 128  ? kSwizzle128
                        : layout->line_bytes == 64 ? kSwizzle64
                                                   : kSwizzle32;
  const uint64_t line_chunks = (uint64_t)layout->line_bytes / kMaxVectorBytes;
  const uint64_t stride = kCoreMatrixLines * line_chunks;
  const uint64_t leading = layout->k_major ? 1 : (uint64_t)layout->lines * line_chunks;
  return mode << kModeShift | stride << kStrideShift | leading << kLeadingShift;
}

static bool plan_tma_stream(Planner *planner, Stream *stream) {
  enum { kNarrowestPanel = 16 };
  const Plan *plan = planner->plan;
  StageLayout *layout = &stream->layout;
  *layout =
      (StageLayout){.k_major = stream->k_major, .interleave = 1, .swizzle_bytes = kMaxVectorBytes};
  // Along M or N, an instruction must start at the edge of a panel. The narrowest panel holds 16
  // elements, so a width such as 200 loads 8 that no one reads.
  const int multiple = stream->k_major
                           ? plan_loaded_k(plan)
                           : round_up(side_extent(plan->warp, stream->side), kNarrowestPanel);
  layout_swizzle(plan, stream, multiple * stream_staged_bytes(stream));
  // The blocks in a cluster's row need the same tile of A, and those in its column the same of B.
  stream->tma.box_lines =
      choose_box_lines(layout, stream->side == SIDE_A ? plan->cluster_n : plan->cluster_m);
  stream->tma.descriptor = matrix_descriptor(layout);
  return !plan->auto_cluster || layout->lines <= kMaxBoxExtent ||
         planner_refuse(planner, KEY_CLUSTER,
                        "with cluster: auto, a tile of %c has at most %d lines in memory, not %d",
                        side_letter(stream->side), kMaxBoxExtent, layout->lines);
}

// Two for each stage. Ping-pong adds one for each consumer's turn. Otherwise a split may reduce in
// a cluster, which needs one for the block and one for each warp.
static int count_barriers(const Planner *planner, int stages) {
  const Plan *plan = planner->plan;
  if (plan->ping_pong)
    return 2 * stages + plan->mma_threads / kWarpgroupThreads;
  return 2 * stages + (split_is_requested(planner->request) ? 1 + plan_mma_warps(plan) : 0);
}

// Returns the total, which can be more than an int holds.
static long long place_regions(Planner *planner, int stages, int group_buffers) {
  Plan *plan = planner->plan;
  plan->stages = plan->regions[REGION_STAGES].count = stages;
  subtile_store_set_buffers(plan, group_buffers);
  plan->regions[REGION_SCALES] = scales_region(plan);
  plan->regions[REGION_MAGNITUDES] = d_scales_region(plan);
  plan->regions[REGION_BARRIERS] = (Region){.count = count_barriers(planner, stages),
                                            .item_bytes = kBarrierBytes,
                                            .align_bytes = kBarrierBytes};
  return regions_place(plan->regions);
}

// Takes as many stages as fit. D then gets a second buffer for each store group, unless that would
// cost the room for a second block.
static bool plan_shared_memory(Planner *planner) {
  Plan *plan = planner->plan;
  const Arch *arch = plan->arch;
  const bool given = planner->request->settings[KEY_STAGES].given;
  const int most = request_get(planner->request, KEY_STAGES, kMaxDerivedStages);
  const int least = given ? most : kMinStages;
  if (most < kMinStages || most > kMaxStages)
    return planner_refuse(planner, KEY_STAGES, "a wgmma kernel has from %d to %d stages, not %d",
                          kMinStages, kMaxStages, most);
  long long total = 0;
  for (int stages = most; stages >= least; --stages) {
    total = place_regions(planner, stages, 1);
    if (total > arch->block_shared_bytes)
      continue;
    const int blocks = min_int(2, arch_blocks_by_shared(arch, (int)total));
    plan->shared_bytes = (int)place_regions(planner, stages, 2);
    if (arch_blocks_by_shared(arch, plan->shared_bytes) < blocks)
      plan->shared_bytes = (int)place_regions(planner, stages, 1);
    return true;
  }
  return planner_refuse(planner, given ? KEY_STAGES : KEY_TILE,
                        "%d stages of tile %dx%dx%d need %lld bytes of shared memory; %s has %d",
                        least, plan->tile.m, plan->tile.n, plan->tile.k, total, arch->name,
                        arch->block_shared_bytes);
}

static bool plan_wgmma(Planner *planner) {
  Plan *plan = planner->plan;
  const Shape tile = plan->tile;
  if (!take_cluster(planner))
    return false;
  plan->residue = request_get(planner->request, KEY_RESIDUE, RESIDUE_LOOP);
  if (plan->residue != RESIDUE_LOOP)
    return planner_refuse(
        planner, KEY_RESIDUE,
        "a wgmma kernel multiplies the partial K tile in its loop, where TMA zero-fills it");
  if (tile.m % kWgmmaRows != 0 || tile.n % kWgmmaColumnStep != 0 || tile.k % plan->step_k != 0)
    return planner_refuse(planner, KEY_TILE,
                          "tile %dx%dx%d is no multiple of wgmma's smallest instruction, %dx8x%d",
                          tile.m, tile.n, tile.k, kWgmmaRows, plan->step_k);
  if (plan->a_in_registers && tile.k % (kFragmentSets * plan->step_k) != 0)
    return planner_refuse(
        planner, KEY_TILE,
        "A passes through registers half a k-tile at a time, so the tile's K must "
        "be a multiple of %d, not %d",
        kFragmentSets * plan->step_k, tile.k);
  if (!plan_warpgroups(planner))
    return false;
  // Of each 8x8 block of D, a lane has two adjacent columns in one row.
  plan->ownership[SIDE_A].vector_elements = 1;
  plan->ownership[SIDE_B].vector_elements = 2;
  FOR_EACH_MUTABLE_STREAM (stream, plan)
    if (!(stream->packed ? narrow_plan_stream : plan_tma_stream)(planner, stream))
      return false;
  layout_stage(plan, kSwizzleRepeatBytes);
  if (!plan_subtile_store(planner) || !plan_shared_memory(planner))
    return false;
  warpgroups_admit_second_block(plan);
  if (!plan_split(planner))
    return false;

  plan->declares_cluster =
      plan->cluster_m * plan->cluster_n > 1 && plan->split != LAUNCHER_SPLIT_CLUSTER;
  // Accumulators that the next tile's first product overwrites stay live through the epilogue.
  // Where registers are scarce, clearing them frees each one as soon as it has been read. An empty
  // group along K has no product at all.
  enum { kScarceRegisters = 16 };
  plan->clears = operation_groups_k(&plan->product) || plan->promotes || plan->in_parts ||
                 plan->scales_sums || plan_scales_d(plan) ||
                 warpgroups_spare_registers(plan) <= kScarceRegisters;
  subtile_store_defer(plan);
  plan->k_tile_cycles =
      max_int(warpgroups_multiply_cycles(plan, plan->tile), warpgroups_read_cycles(plan));
  return true;
}

// For each instruction, a thread has four accumulators in every 8 columns: two adjacent ones in
// each of two rows that are 8 apart.
static TileCoord wgmma_accumulator(const Plan *plan, int thread, int index) {
  const int warpgroup = thread / kWarpgroupThreads, warpgroups_m = plan->tile.m / plan->warp.m;
  const int warp = thread % kWarpgroupThreads / kWarpThreads, lane = thread % kWarpThreads;
  const int pass = index / (plan->warp.n / 2), i = index % (plan->warp.n / 2);
  return (TileCoord){.row = warpgroup % warpgroups_m * plan->warp.m + pass * kWgmmaRows +
                            warp * kWgmmaWarpRows + lane / 4 + i / 2 % 2 * 8,
                     .column = warpgroup / warpgroups_m * plan->warp.n + i / 4 * 8 + lane % 4 * 2 +
                               i % 2};
}

const Backend kWgmmaBackend = {
    .mma = "wgmma",
    .warp_name = "warpgroup",
    .traits = {.mainloop = MAINLOOP_WARP_SPECIALIZED,
               .loader = LOADER_TMA,
               .staging = STAGING_OWN_BUFFERS,
               .tensor_cores = true,
               .reads_stages = true,
               .persistent = true,
               .dependent_launch = true,
               .clusters = true,
               .exact_architecture = true},
    .allows = wgmma_allows,
    .demand_copies = wgmma_demand_copies,
    .plan = plan_wgmma,
    .accumulator = wgmma_accumulator,
    .step_k = wgmma_step_k,
    .default_tiles = {{128, 256, 4}, {128, 128, 4}, {64, 128, 4}, {64, 64, 2}}};
