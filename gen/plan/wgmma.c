// The Hopper back end: a producer feeds a ring of stages through TMA, and consumer warpgroups
// multiply them with wgmma.
#include "base/numbers.h"
#include "plan/fusion.h"
#include "plan/layout.h"
#include "plan/split.h"

enum {
  kInstructionKBytes = 32,
  kMaxInstructionN = 256,
  kMaxConsumers = 4,
  kMinStages = 2, // a stage is released only once the next one's products have started
  kMaxStages = 32,
  kMaxDerivedStages = 8,
  kMaxBoxExtent = 256,
  kMaxSwizzleBytes = 128,
  kSwizzleRepeatBytes = 1024,
  kBarrierBytes = 8,
  kFmaBytesPerCycle = 4096,        // an SM's multiply-adds, times the size of an input
  kInstructionSpareRegisters = 26, // what ptxas wants beside one instruction's accumulators
  kEpilogueRegisters = 56,         // what a consumer needs beside its accumulators, not to spill
};

static const char kPromotionNote[] = ", counting the partial sums that `fast_accum` would save";

// How the register file divides between the producer and each number of consumers. The totals must
// not pass what the block gets at launch, or setmaxnreg waits for ever.
static const struct {
  int producer, consumer, max_accumulators;
} kRegisterSplits[kMaxConsumers + 1] = {
    [1] = {0, 255, 208}, [2] = {40, 232, 200}, [3] = {32, 160, 128}, [4] = {32, 112, 80}};

static int wgmma_step_k(const Operation *operation) {
  return kInstructionKBytes / type_bytes(operation->a.type);
}

static bool wgmma_allows(Planner *planner) {
  const Plan *plan = planner->plan;
  const Operation *op = &plan->product;
  const Type *input = &kTypes[op->a.type];
  const int least_align = kMaxVectorBytes / type_bytes(op->a.type);
  const int align = request_get(planner->request, KEY_ALIGN, least_align);
  if (!plan->arch->has_wgmma)
    return planner_refuse(planner, KEY_MMA, "wgmma needs sm_90a, not %s", plan->arch->name);
  if (!input->has_wgmma)
    return planner_refuse(planner, KEY_MMA, "wgmma does not multiply %s", input->name);
  if (op->accumulator == TYPE_F16)
    return planner_refuse(planner, KEY_MMA, "f16 accumulators need volta or mma_sync, not wgmma");
  if (input->bits != 16 && (!op->a.row_major || op->b.row_major))
    return planner_refuse(planner, KEY_MMA,
                          "wgmma takes %s only with a row-major A and a column-major B",
                          input->name);
  if (align < least_align)
    return planner_refuse(planner, KEY_ALIGN,
                          "wgmma loads through TMA, which needs align %d (16 bytes), not %d",
                          least_align, align);
  return !planner->request->settings[KEY_THREAD_MAP].given ||
         planner_refuse(planner, KEY_THREAD_MAP,
                        "wgmma loads through TMA, which uses no thread map");
}

static bool lacks_integer_width(const Plan *plan, int n) {
  return type_is_integer(plan->product.a.type) && n > 32 && n % 16 != 0;
}

// One instruction takes a warpgroup's columns of B and those of its twin.
static int instruction_n(const Plan *plan) { return plan->warp.n * plan->operands[1].matrices; }

// The short sums of one instruction, on their way into the accumulators.
static int partial_sums(const Plan *plan) { return plan->promotes ? instruction_n(plan) / 2 : 0; }

static int multiply_cycles(const Plan *plan, int m, int n) {
  return m * n / 8 * operation_products(&plan->product) * plan->tile.k * plan_input_bytes(plan) /
         (kFmaBytesPerCycle / 8);
}

// The epilogue finishes a patch of 16 rows at a time, with lines of up to 128 bytes if it is
// row-major. It has all the matrices' elements of a patch in registers, so many matrices or many
// accumulators make it narrower.
static int choose_patch_columns(const Plan *plan) {
  enum {
    kMostColumns = 64,
    kLeastShrunkColumns = 16,
    kMostRowBytes = 256,
    kRoomyAccumulators = 160
  };
  const FusedBytes bytes = fusion_matrix_bytes(&plan->product);
  int columns =
      min_int(kMostColumns, kMaxSwizzleBytes / max_int(plan_output_bytes(plan), bytes.widest));
  while (columns > plan->warp.n ||
         (columns > kLeastShrunkColumns && columns * bytes.total > kMostRowBytes))
    columns /= 2;
  return columns == kMostColumns && bytes.total > 0 && plan->accumulators > kRoomyAccumulators
             ? columns / 2
             : columns;
}

static int epilogue_registers(const Plan *plan) {
  return kEpilogueRegisters + fusion_early_registers(plan) +
         plan->patch.columns * fusion_matrix_bytes(&plan->product).total / 8;
}

static int consumer_count(const Plan *plan) {
  return plan->ping_pong ? 2 : plan->tile.m / plan->warp.m * (plan->tile.n / plan->warp.n);
}

static bool check_twin_columns(Planner *planner, KernelKey blame) {
  const Plan *plan = planner->plan;
  const int n = plan->warp.n;
  if (n != plan->tile.n || 2 * n > kMaxInstructionN)
    return planner_refuse(
        planner, blame,
        "a gated warpgroup takes all its tile's columns of both B matrices in one instruction, so "
        "the two have the same N, up to %d; they have %d and %d",
        kMaxInstructionN / 2, n, plan->tile.n);
  return plan->operands[1].k_major || n % 16 == 0 ||
         planner_refuse(planner, blame,
                        "with a row-major B, a gated tile's N must be a multiple of 16, not %d", n);
}

// Everything that follows from the warpgroup's shape.
static bool plan_warpgroups(Planner *planner, KernelKey blame) {
  Plan *plan = planner->plan;
  const Shape tile = plan->tile, warp = plan->warp;
  if (warp.m % kWgmmaRows != 0 || warp.n % 8 != 0 || warp.n > kMaxInstructionN)
    return planner_refuse(planner, blame,
                          "a warpgroup's M must be a multiple of %d, and its N a multiple of 8 up "
                          "to %d; it is %dx%d",
                          kWgmmaRows, kMaxInstructionN, warp.m, warp.n);
  const int width = instruction_n(plan);
  if (width > warp.n && !check_twin_columns(planner, blame))
    return false;
  if (lacks_integer_width(plan, width))
    return planner_refuse(planner, blame,
                          "above 32, an integer warpgroup's N must be a multiple of 16, not %d",
                          warp.n);
  if (plan->ping_pong && (warp.m != tile.m || warp.n != tile.n))
    return planner_refuse(planner, blame,
                          "with ping_pong a warpgroup has the whole tile, %dx%d, not %dx%d", tile.m,
                          tile.n, warp.m, warp.n);
  const int consumers = consumer_count(plan);
  if (consumers > kMaxConsumers)
    return planner_refuse(
        planner, blame,
        "tile %dx%d in warpgroups of %dx%d needs %d consumers; a block has at most %d", tile.m,
        tile.n, warp.m, warp.n, consumers, kMaxConsumers);
  if (!plan->operands[1].k_major && warp.n < tile.n && warp.n % 16 != 0)
    return planner_refuse(
        planner, blame,
        "warpgroups can only divide a row-major B at multiples of 16 columns, not at %d", warp.n);

  plan->accumulators = warp.m * warp.n / kWarpgroupThreads * operation_products(&plan->product);
  plan->mma_threads = consumers * kWarpgroupThreads;
  plan->threads = plan->mma_threads + kWarpgroupThreads;
  const int sums = plan->accumulators + partial_sums(plan);
  if (sums > kRegisterSplits[consumers].max_accumulators)
    return planner_refuse(
        planner, blame,
        "tile %dx%d in warpgroups of %dx%d needs %d accumulators a thread%s; with "
        "%d consumer%s there are registers for %d",
        tile.m, tile.n, warp.m, warp.n, sums, plan->promotes ? kPromotionNote : "", consumers,
        consumers == 1 ? "" : "s", kRegisterSplits[consumers].max_accumulators);
  plan->blocks_per_sm = 1;
  plan->registers = arch_registers_per_thread(plan->threads);
  plan->producer_registers = 0;
  // ptxas holds a single instruction to the registers at launch, whatever setmaxnreg adds later.
  if (width / 2 + kInstructionSpareRegisters > plan->registers)
    return planner_refuse(
        planner, blame,
        "a wgmma %d wide needs %d registers, and a block of %d consumers starts with %d a thread",
        width, width / 2 + kInstructionSpareRegisters, consumers, plan->registers);
  plan->patch.columns = choose_patch_columns(plan);
  plan->needed_registers = max_int(sums + kInstructionSpareRegisters + fusion_early_registers(plan),
                                   plan->accumulators + epilogue_registers(plan));
  if (consumers > 1 && sums + epilogue_registers(plan) + 32 > plan->registers) {
    plan->registers = kRegisterSplits[consumers].consumer;
    plan->producer_registers = kRegisterSplits[consumers].producer;
  }
  return true;
}

// Prefers the widest instruction, which reads the least shared memory, and then two consumers.
static bool derive_warpgroups(Planner *planner) {
  static const int kPreferredConsumers[] = {2, 3, 4, 1};
  Plan *plan = planner->plan;
  const Shape tile = plan->tile;
  if (plan->ping_pong) {
    plan_set_warp(plan, tile.m, tile.n);
    return plan_warpgroups(planner, KEY_TILE);
  }
  for (int across = 1; across <= kMaxConsumers; ++across) {
    for (int i = 0; i < COUNT_OF(kPreferredConsumers); ++i) {
      const int down = kPreferredConsumers[i] / across;
      if (kPreferredConsumers[i] % across != 0 || tile.m % down != 0 || tile.n % across != 0)
        continue;
      plan_set_warp(plan, tile.m / down, tile.n / across);
      if (plan_warpgroups(planner, KEY_TILE))
        return true;
    }
  }
  plan_set_warp(plan, tile.m, tile.n);
  if (instruction_n(plan) > tile.n && !check_twin_columns(planner, KEY_TILE))
    return false;
  if (lacks_integer_width(plan, instruction_n(plan)))
    return planner_refuse(planner, KEY_TILE,
                          "above 32, an integer wgmma's N must be a multiple of 16, not %d",
                          tile.n);
  return planner_refuse(planner, KEY_TILE,
                        "tile %dx%d has %d accumulators, and does not divide into 1, 2, 3 or 4 "
                        "warpgroups at most %d wide, which have registers for %d, %d, %d or %d%s",
                        tile.m, tile.n, tile.m * tile.n * operation_products(&plan->product),
                        kMaxInstructionN, kRegisterSplits[1].max_accumulators * kWarpgroupThreads,
                        kRegisterSplits[2].max_accumulators * kWarpgroupThreads * 2,
                        kRegisterSplits[3].max_accumulators * kWarpgroupThreads * 3,
                        kRegisterSplits[4].max_accumulators * kWarpgroupThreads * 4,
                        plan->promotes ? kPromotionNote : "");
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

// The tallest box that divides the panels evenly among the sharers, if that keeps the boxes few.
// Otherwise some sharers load more than others.
static int choose_box_lines(const StageLayout *layout, int sharers) {
  int tallest = 0;
  for (int lines = min_int(layout->lines, kMaxBoxExtent); lines > 0; lines -= 8) {
    if (layout->lines % lines != 0)
      continue;
    tallest = max_int(tallest, lines);
    if (layout->lines / lines * layout->panels % sharers == 0 && lines * sharers >= tallest)
      return lines;
  }
  return tallest;
}

// A thread's accumulators lie in runs of `run` along this operand's side of the tile.
static void plan_tma_stream(const Plan *plan, OperandPlan *operand, int sharers, int run) {
  const int bytes = plan_input_bytes(plan);
  StageLayout *layout = &operand->layout;
  *layout = (StageLayout){operand->k_major, 1, bytes, .swizzle_bytes = kMaxVectorBytes};
  // An instruction starts at the edge of a panel along M or N. The narrowest panel holds 16
  // elements, so a width such as 200 loads 8 that no one reads.
  layout_swizzle(plan, operand,
                 (operand->k_major ? plan->tile.k : round_up(operand->warp_extent, 16)) * bytes);
  operand->fragments.run = run;
  operand->tma.box_lines = choose_box_lines(layout, sharers);

  // The stride offset steps over 8 lines. The leading offset steps to the next panel along M or N,
  // and is unused when K-major.
  const uint64_t mode = layout->line_bytes == 128 ? 1 : layout->line_bytes == 64 ? 2 : 3;
  const uint64_t stride_bytes = 8 * (uint64_t)layout->line_bytes;
  const uint64_t leading_bytes =
      operand->k_major ? 16 : (uint64_t)(layout->lines * layout->line_bytes);
  operand->tma.descriptor = mode << 62 | stride_bytes / 16 << 32 | leading_bytes / 16 << 16;
}

// A panel has lines of up to 128 bytes along D's contiguous side, which takes one warp's rows if D
// is row-major and several warps' if it is column-major.
static bool plan_panel(Planner *planner) {
  Plan *plan = planner->plan;
  const int output_bytes = plan_output_bytes(plan), columns = plan->patch.columns;
  const bool row_major = plan->product.d.row_major;
  // TMA starts a box only at a multiple of 16 bytes, which a warpgroup's 8-bit rows may miss.
  const int row_bytes = plan->warp.n * output_bytes;
  const Store best = !row_major || row_bytes % kMaxVectorBytes == 0 ? STORE_AUTO
                     : row_bytes > kMaxVectorBytes                  ? STORE_STAGED
                                                                    : STORE_DIRECT;
  plan->store = request_get(planner->request, KEY_STORE, STORE_AUTO);
  plan->store = plan->store == STORE_AUTO ? best : plan->store;
  if (plan->store == STORE_DIRECT)
    return true;
  plan->panel =
      (PanelStore){.team_warps = row_major ? 1 : min_int(4, kMaxSwizzleBytes / output_bytes / 16),
                   .columns = columns,
                   .stmatrix = output_bytes == 2 && columns >= 16};
  return best == STORE_AUTO || best == plan->store ||
         planner_refuse(planner, KEY_STORE,
                        "this store moves %d bytes at a time, and a warpgroup's rows of D have %d",
                        kMaxVectorBytes, row_bytes);
}

// Beside the stages' own: one for each consumer's turn, or else those of a cluster's reduction,
// which has one for the block and one for each warp.
static int extra_barriers(const Planner *planner) {
  const Plan *plan = planner->plan;
  if (plan->ping_pong)
    return 2;
  return split_is_asked(planner->request) ? 1 + plan->mma_threads / kWarpThreads : 0;
}

// Returns the total, which can pass what an int holds.
static long long lay_out_shared(Planner *planner, int stages, int buffers) {
  Plan *plan = planner->plan;
  plan->barriers = 2 * stages + extra_barriers(planner);
  PanelStore *panel = &plan->panel;
  panel->buffers = plan->store == STORE_DIRECT ? 0 : buffers;
  panel->bytes = panel->buffers * plan->mma_threads / kWarpThreads * 16 * panel->columns *
                 plan_output_bytes(plan);
  plan->patch.warp_bytes = 16 * plan->patch.columns * fusion_matrix_bytes(&plan->product).total;
  const int patch_bytes = plan->mma_threads / kWarpThreads * plan->patch.warp_bytes;
  const long long total = (long long)stages * plan->stage_bytes + panel->bytes + patch_bytes +
                          (long long)plan->barriers * kBarrierBytes;
  if (total <= plan->arch->block_shared_bytes) {
    plan->stages = stages;
    panel->offset_bytes = stages * plan->stage_bytes;
    plan->patch.offset_bytes = panel->offset_bytes + panel->bytes;
    plan->barriers_offset_bytes = plan->patch.offset_bytes + patch_bytes;
    plan->shared_bytes = (int)total;
  }
  return total;
}

// A stage, or room for a second block, is worth more than a second buffer for D.
static bool plan_shared_memory(Planner *planner) {
  Plan *plan = planner->plan;
  const bool given = planner->request->settings[KEY_STAGES].given;
  const int most = request_get(planner->request, KEY_STAGES, kMaxDerivedStages);
  const int least = given ? most : kMinStages;
  if (most < kMinStages || most > kMaxStages)
    return planner_refuse(planner, KEY_STAGES, "a wgmma kernel has from %d to %d stages, not %d",
                          kMinStages, kMaxStages, most);
  long long total = 0;
  for (int stages = most; stages >= least; --stages) {
    total = lay_out_shared(planner, stages, 1);
    if (total > plan->arch->block_shared_bytes)
      continue;
    const int blocks = min_int(2, arch_blocks_by_shared(plan->arch, (int)total));
    if (arch_blocks_by_shared(plan->arch, (int)lay_out_shared(planner, stages, 2)) < blocks)
      lay_out_shared(planner, stages, 1);
    return true;
  }
  return planner_refuse(planner, given ? KEY_STAGES : KEY_TILE,
                        "%d stages of tile %dx%dx%d need %lld bytes of shared memory; %s has %d",
                        least, plan->tile.m, plan->tile.n, plan->tile.k, total, plan->arch->name,
                        plan->arch->block_shared_bytes);
}

// Where an SM has room for a second block, the stream's next kernel starts up beside this one. A
// producer that hands over no registers can be a single warp, if that is what it takes.
static void admit_second_block(Plan *plan) {
  const int producers[] = {kWarpgroupThreads, kWarpThreads};
  for (int i = 0; i < COUNT_OF(producers) && plan->blocks_per_sm == 1; ++i) {
    const int threads = plan->mma_threads + producers[i];
    if (arch_blocks_by_shared(plan->arch, plan->shared_bytes) < 2 ||
        plan->needed_registers > arch_registers_per_thread(2 * threads))
      continue;
    plan->threads = threads;
    plan->blocks_per_sm = 2;
    plan->registers = arch_registers_per_thread(2 * threads);
    plan->producer_registers = 0;
  }
}

// Panels after the first wait in registers, as far as there are any to spare. That only pays where
// a warpgroup's products for one step outlast the sending of a panel.
static void hold_panels(Plan *plan) {
  enum { kSendCycles = 400, kSplitRegisters = 32, kStagedRegisters = 16 };
  PanelStore *panel = &plan->panel;
  const int panels = panel_count(plan);
  const int panel_registers = panel->columns * plan_output_bytes(plan) / 8;
  const int spare = plan->registers - plan->accumulators - partial_sums(plan) -
                    epilogue_registers(plan) - (plan->split ? kSplitRegisters : 0) -
                    (plan->store == STORE_STAGED ? kStagedRegisters : 0);
  if (multiply_cycles(plan, plan->warp.m, plan->warp.n) >= kSendCycles)
    panel->held = max_int(0, min_int(panels - 1, spare / panel_registers));
}

// A step takes as long as the slower of the tensor cores and shared memory. Promotion leaves the
// former idle while a consumer adds, unless another has products to start.
static void estimate_cycles(Plan *plan) {
  enum { kSharedBytesPerCycle = 128, kPromotionCycles = 120 };
  const Shape tile = plan->tile;
  const int instructions = plan_loaded_extent(plan, 0) / kWgmmaRows * (tile.n / plan->warp.n);
  const int shared_bytes =
      instructions * (kWgmmaRows + instruction_n(plan)) * tile.k * plan_input_bytes(plan);
  plan->step_cycles =
      max_int(multiply_cycles(plan, tile.m, tile.n), shared_bytes / kSharedBytesPerCycle);
  if (!plan->promotes)
    return;
  const int promotions =
      divide_up(tile.k, kFp8PromotionK) * plan->warp.m * plan->operands[0].matrices / kWgmmaRows;
  const int own_cycles = multiply_cycles(plan, plan->warp.m, plan->warp.n) +
                         promotions * (kPromotionCycles + 2 * instruction_n(plan));
  plan->step_cycles = max_int(plan->step_cycles, own_cycles);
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
  if (tile.m % kWgmmaRows != 0 || tile.n % 8 != 0 || tile.k % plan->step_k != 0)
    return planner_refuse(planner, KEY_TILE,
                          "tile %dx%dx%d is no multiple of wgmma's smallest instruction, %dx8x%d",
                          tile.m, tile.n, tile.k, kWgmmaRows, plan->step_k);
  if (planner->request->settings[KEY_WARP].given
          ? !planner_take_warp(planner) || !plan_warpgroups(planner, KEY_WARP)
          : !derive_warpgroups(planner))
    return false;

  plan->instruction = (Shape){kWgmmaRows, instruction_n(plan), plan->step_k};
  plan_tma_stream(plan, &plan->operands[0], plan->cluster_n, 1);
  plan_tma_stream(plan, &plan->operands[1], plan->cluster_m, 2);
  for (int i = 0; i < 2 && plan->auto_cluster; ++i)
    if (plan->operands[i].layout.lines > kMaxBoxExtent)
      return planner_refuse(
          planner, KEY_CLUSTER,
          "with cluster: auto, a tile of %c has at most %d lines in memory, not %d", 'A' + i,
          kMaxBoxExtent, plan->operands[i].layout.lines);
  layout_stage(plan, kSwizzleRepeatBytes);
  if (!plan_panel(planner) || !plan_shared_memory(planner))
    return false;
  admit_second_block(plan);
  if (!plan_split(planner))
    return false;
  plan->clears =
      plan->promotes || plan->accumulators + epilogue_registers(plan) + 16 >= plan->registers;
  if (plan->store != STORE_DIRECT && !plan->ping_pong)
    hold_panels(plan);
  estimate_cycles(plan);
  return true;
}

static TileCoord wgmma_accumulator(const Plan *plan, int thread, int index) {
  const int warpgroup = thread / kWarpgroupThreads, warp = thread / kWarpThreads % 4;
  const int lane = thread % kWarpThreads, down = plan->tile.m / plan->warp.m;
  const int pass = index / (plan->warp.n / 2), i = index % (plan->warp.n / 2);
  return (TileCoord){warpgroup % down * plan->warp.m + pass * kWgmmaRows + warp * 16 + lane / 4 +
                         i / 2 % 2 * 8,
                     warpgroup / down * plan->warp.n + i / 4 * 8 + lane % 4 * 2 + i % 2};
}

const Backend kWgmmaBackend = {
    .mma = "wgmma",
    .unit = "warpgroup",
    .loader = LOADER_TMA,
    .tensor_cores = true,
    .allows = wgmma_allows,
    .plan = plan_wgmma,
    .accumulator = wgmma_accumulator,
    .default_tiles = {{128, 256, 4}, {128, 128, 4}, {64, 128, 4}, {64, 64, 2}},
    .step_k = wgmma_step_k};
