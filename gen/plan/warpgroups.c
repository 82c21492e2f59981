#include "plan/warpgroups.h"

#include "base/numbers.h"
#include "plan/fusion.h"
#include "plan/narrow.h"
#include "plan/routing.h"
#include "plan/scales.h"

enum {
  kMaxInstructionN = 256,
  kMaxConsumers = 4,
  kPingPongConsumers = 2,
  kNarrowestPanel = 16,            // in elements, of a tile whose lines run along N
  kInstructionSpareRegisters = 26, // what ptxas wants beside one instruction's accumulators
  kEpilogueRegisters = 56,         // what a consumer needs beside its accumulators, not to spill
  kComfortRegisters = 32,          // with fewer than these to spare, it takes the producer's
};

// How the register file divides between the producer and each number of consumers. The totals must
// not pass what the block gets at launch, or setmaxnreg waits for ever.
static const struct {
  int producer, consumer, max_accumulators;
} kRegisterSplits[kMaxConsumers + 1] = {
    [1] = {.producer = 0, .consumer = 255, .max_accumulators = 208},
    [2] = {.producer = 40, .consumer = 232, .max_accumulators = 200},
    [3] = {.producer = 32, .consumer = 160, .max_accumulators = 128},
    [4] = {.producer = 32, .consumer = 112, .max_accumulators = 80}};

// Integer instructions come in every width of 8 up to 32, and then only in multiples of 16.
static bool lacks_integer_width(const Plan *plan, int n) {
  return type_is_integer(plan->product.a.type) && n > 32 && n % 16 != 0;
}

// One instruction takes a warpgroup's columns of all the streams on B's side, unless their partial
// sums would then leave no registers for the accumulators.
static bool needs_column_passes(const Plan *plan) {
  return plan->promotes && plan_side_streams(plan, SIDE_B) > 1 &&
         2 * plan->warp.n > kRegisterSplits[1].max_accumulators;
}

static int instruction_n(const Plan *plan) {
  return plan->warp.n * (needs_column_passes(plan) ? 1 : plan_side_streams(plan, SIDE_B));
}

static int instruction_sums(const Plan *plan) {
  return kWgmmaRows * instruction_n(plan) / kWarpgroupThreads;
}

// The short sums of one instruction, on their way into the accumulators. The products that have a
// low part keep sums of their own, for the whole tile.
static int partial_sums(const Plan *plan) {
  if (plan->in_parts)
    return instruction_sums(plan) + plan->accumulators;
  if (plan->scales_sums)
    return plan->accumulators;
  return plan->promotes ? instruction_sums(plan) : 0;
}

static int passes_of_a(const Plan *plan) {
  return plan->warp.m * plan_side_streams(plan, SIDE_A) / kWgmmaRows;
}

// Narrow weights pass through two sets of fragments, each as long as a slab where the registers
// allow. With promotion, one set has a whole block of K.
static int choose_held_k(const Plan *plan) {
  if (!plan_is_narrow(plan))
    return plan->a_in_registers ? plan->tile.k : 0;
  if (plan->promotes)
    return min_int(plan->tile.k, kScaleBlock);
  return greatest_common_divisor(plan->tile.k, passes_of_a(plan) == 1 ? 2 * kSlabK : kSlabK);
}

// The fragments of an A in registers, and the packed k-tile that they are made from.
static int fragment_registers(const Plan *plan) {
  const int pass_registers =
      kWgmmaRows * plan->held_k * plan_input_bytes(plan) / (kWarpgroupThreads * kWordBytes);
  const int slabs = plan_is_packed(plan) ? passes_of_a(plan) * plan->tile.k / kSlabK : 0;
  return (plan->promotes ? 1 : passes_of_a(plan)) * pass_registers +
         slabs * narrow_slab_registers(plan);
}

// What the main loop holds in registers beside the accumulators.
static int working_registers(const Plan *plan) {
  enum { kFreeScales = 4 }; // the margins of kRegisterSplits have room for so many
  return partial_sums(plan) + fragment_registers(plan) +
         max_int(0, scales_thread_count(plan) - kFreeScales);
}

static const char *working_registers_note(const Plan *plan) {
  if (plan->a_in_registers)
    return ", counting the fragments of A";
  if (plan->in_parts)
    return ", counting the partial sums of tf32x3";
  if (plan_is_scaled(plan))
    return ", counting the partial sums and their scales";
  return plan->promotes ? ", counting the partial sums that `fast_accum` would save" : "";
}

int warpgroups_step_products(const Plan *plan) { return plan->in_parts ? kTf32x3Products : 1; }

int warpgroups_multiply_cycles(const Plan *plan, Shape part) {
  enum { kFmaBytesPerCycle = 4096 }; // an SM's multiply-adds, times the size of an input
  const long long fmas = (long long)part.m * part.n * part.k * operation_products(&plan->product);
  return (int)(fmas * warpgroups_step_products(plan) * plan_input_bytes(plan) / kFmaBytesPerCycle);
}

int warpgroups_read_cycles(const Plan *plan) {
  const Shape instruction = plan->instruction;
  const int instructions = plan_loaded_extent(plan, SIDE_A) / kWgmmaRows *
                           (plan_loaded_extent(plan, SIDE_B) / instruction.n) *
                           warpgroups_step_products(plan);
  const int read_rows =
      plan_is_narrow(plan) ? 0 : instruction.m; // weights are small, and in registers
  return instructions * (read_rows + instruction.n) * plan->tile.k * plan_input_bytes(plan) /
         kSharedRowBytes;
}

// A warp finishes its results a subtile of 16 rows at a time. A row of one is at most 128 bytes
// long in any matrix. All the matrices' subtiles are in registers together, so many matrices or
// many accumulators make it narrower.
static int choose_subtile_columns(const Plan *plan) {
  enum {
    kMostColumns = 64,
    kLeastShrunkColumns = 16,
    kMostRowBytes = 256, // of all the matrices together
    kRoomyAccumulators = 160,
    kRoomyToReduce = 128 // beside a costly reduction, which holds a subtile of values
  };
  const FusedBytes bytes = fusion_matrix_bytes(&plan->product);
  int columns =
      min_int(kMostColumns, kSharedRowBytes / max_int(plan_output_bytes(plan), bytes.widest));
  while (columns > plan->warp.n ||
         (columns > kLeastShrunkColumns && columns * bytes.total > kMostRowBytes))
    columns /= 2;
  const bool is_cramped = (bytes.total > 0 && plan->accumulators > kRoomyAccumulators) ||
                          (operation_reduces(&plan->product) && fusion_is_heavy(&plan->product) &&
                           plan->accumulators > kRoomyToReduce);
  // The order of a row's reduction follows the subtiles, so those leave room for what `backward`
  // keeps.
  const bool fixes_order = plan->product.batch_invariant && operation_stores_d(&plan->product) &&
                           operation_reduces_per(plan->operation, PER_ROW);
  return columns == kMostColumns && (is_cramped || fixes_order) ? columns / 2 : columns;
}

// Those that hold one subtile of each of the epilogue's matrices.
static int matrix_registers(const Plan *plan) {
  const int subtile_bytes =
      kWgmmaWarpRows * plan->epilogue.subtile_columns * fusion_matrix_bytes(&plan->product).total;
  return subtile_bytes / (kWarpThreads * kWordBytes);
}

static int epilogue_registers(const Plan *plan) {
  enum { kColumnTotalRegisters = 16 };
  return kEpilogueRegisters + fusion_early_registers(plan) + matrix_registers(plan) +
         (operation_reduces_per(plan->operation, PER_COLUMN) ? kColumnTotalRegisters : 0);
}

// As seen with ptxas 13.0. Plain weights may take more registers than the planner counts. With
// packed ones, many accumulators leave no room for a third pass, or for two and a cluster's splits.
static bool lacks_room_to_dequantize(const Plan *plan) {
  enum { kPlainMarginRegisters = 16, kManyAccumulators = 64, kTooManyToReduce = 128 };
  if (!plan_is_narrow(plan))
    return false;
  if (!plan_is_packed(plan))
    return plan->needed_registers + (plan->promotes ? 0 : kPlainMarginRegisters) > plan->registers;
  const int passes = passes_of_a(plan);
  if (passes > 2)
    return plan->needed_registers > plan->registers || plan->accumulators >= kManyAccumulators;
  return passes == 2 && plan->split == LAUNCHER_SPLIT_CLUSTER &&
         plan->accumulators >= kTooManyToReduce;
}

// The bound is the tightest that was seen with ptxas 13.0, over random epilogues. A matrix takes
// half as many registers again for its addresses and its widened elements.
bool warpgroups_may_spill(const Plan *plan) {
  enum { kLeastOtherRegisters = 28, kByteColumnRegisters = 32 };
  if (lacks_room_to_dequantize(plan))
    return true;
  // A column-major D of 8 bits is stored a byte at a time.
  const bool stores_bytes = plan_output_bytes(plan) == 1 && !plan->product.d.row_major;
  const int registers =
      plan->accumulators + fusion_early_registers(plan) +
      (stores_bytes ? kByteColumnRegisters : 0) +
      max_int(matrix_registers(plan) * 3 / 2, plan->promotes ? 0 : working_registers(plan));
  return plan->producer_registers != 0 && registers + kLeastOtherRegisters > plan->registers;
}

int warpgroups_spare_registers(const Plan *plan) {
  return plan->registers - plan->accumulators - working_registers(plan) - epilogue_registers(plan);
}

static int consumer_count(const Plan *plan) {
  return plan->ping_pong ? kPingPongConsumers
                         : plan->tile.m / plan->warp.m * (plan->tile.n / plan->warp.n);
}

static bool check_stacked_columns(Planner *planner, KernelKey blame) {
  const Plan *plan = planner->plan;
  const int n = plan->warp.n;
  if (n != plan->tile.n || 2 * n > kMaxInstructionN)
    return planner_refuse(
        planner, blame,
        "a gated warpgroup takes all its tile's columns of both B matrices in one instruction, so "
        "the two have the same N, up to %d; they have %d and %d",
        kMaxInstructionN / 2, n, plan->tile.n);
  return plan->streams[SIDE_B].k_major || n % kNarrowestPanel == 0 ||
         planner_refuse(planner, blame,
                        "with a row-major B, a gated tile's N must be a multiple of 16, not %d", n);
}

static bool check_shape(Planner *planner, KernelKey blame) {
  const Plan *plan = planner->plan;
  const Shape tile = plan->tile, warp = plan->warp;
  if (warp.m % kWgmmaRows != 0 || warp.n % kWgmmaColumnStep != 0 || warp.n > kMaxInstructionN)
    return planner_refuse(planner, blame,
                          "a warpgroup's M must be a multiple of %d, and its N a multiple of 8 up "
                          "to %d; it is %dx%d",
                          kWgmmaRows, kMaxInstructionN, warp.m, warp.n);
  const int width = instruction_n(plan);
  if (plan_side_streams(plan, SIDE_B) > 1 && !check_stacked_columns(planner, blame))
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
  if (!plan->streams[SIDE_B].k_major && warp.n < tile.n && warp.n % kNarrowestPanel != 0)
    return planner_refuse(
        planner, blame,
        "warpgroups can only divide a row-major B at multiples of 16 columns, not at %d", warp.n);
  return true;
}

// Everything that follows from the warpgroup's shape.
static bool plan_shape(Planner *planner, KernelKey blame) {
  if (!check_shape(planner, blame))
    return false;
  Plan *plan = planner->plan;
  const Shape tile = plan->tile, warp = plan->warp;
  const int consumers = consumer_count(plan);
  plan->instruction = (Shape){.m = kWgmmaRows, .n = instruction_n(plan), .k = plan->step_k};
  plan->column_passes = needs_column_passes(plan);
  plan->held_k = choose_held_k(plan);
  plan->accumulators = warp.m * warp.n / kWarpgroupThreads * operation_products(&plan->product);
  plan->mma_threads = consumers * kWarpgroupThreads;
  plan->threads = plan->mma_threads + kWarpgroupThreads;
  plan->scales_sums = narrow_gains_by_scaling_sums(plan) && !plan->product.batch_invariant;
  if (plan->accumulators + working_registers(plan) > kRegisterSplits[consumers].max_accumulators)
    plan->scales_sums = false;
  const int sums = plan->accumulators + working_registers(plan);
  if (sums > kRegisterSplits[consumers].max_accumulators)
    return planner_refuse(
        planner, blame,
        "tile %dx%d in warpgroups of %dx%d needs %d accumulators a thread%s; with "
        "%d consumer%s there are registers for %d",
        tile.m, tile.n, warp.m, warp.n, sums, working_registers_note(plan), consumers,
        consumers == 1 ? "" : "s", kRegisterSplits[consumers].max_accumulators);
  plan->blocks_per_sm = 1;
  plan->registers = arch_registers_per_thread(plan->threads);
  plan->producer_registers = 0;
  // ptxas holds a single instruction to the registers at launch, whatever setmaxnreg adds later.
  const int instruction_registers = instruction_sums(plan) + kInstructionSpareRegisters;
  if (instruction_registers > plan->registers)
    return planner_refuse(
        planner, blame,
        "a wgmma %d wide needs %d registers, and a block of %d consumers starts with %d a thread",
        plan->instruction.n, instruction_registers, consumers, plan->registers);
  plan->epilogue.subtile_columns = choose_subtile_columns(plan);
  const int temporaries = narrow_temporary_registers(plan, passes_of_a(plan));
  plan->needed_registers =
      max_int(sums + temporaries + kInstructionSpareRegisters + fusion_early_registers(plan),
              plan->accumulators + epilogue_registers(plan));
  if (consumers > 1 && warpgroups_spare_registers(plan) < max_int(kComfortRegisters, temporaries)) {
    plan->registers = kRegisterSplits[consumers].consumer;
    plan->producer_registers = kRegisterSplits[consumers].producer;
  }
  return true;
}

// Prefers the widest instruction, which reads the least shared memory, and then two consumers.
static bool derive_shape(Planner *planner) {
  static const int kPreferredConsumers[] = {2, 3, 4, 1};
  const Plan *plan = planner->plan;
  const Shape tile = plan->tile;
  if (plan->ping_pong) {
    planner_set_warp(planner, tile.m, tile.n);
    return plan_shape(planner, KEY_TILE);
  }
  for (int across = 1; across <= kMaxConsumers; ++across) {
    for (int i = 0; i < COUNT_OF(kPreferredConsumers); ++i) {
      const int down = kPreferredConsumers[i] / across;
      if (kPreferredConsumers[i] % across != 0 || tile.m % down != 0 || tile.n % across != 0)
        continue;
      planner_set_warp(planner, tile.m / down, tile.n / across);
      if (plan_shape(planner, KEY_TILE))
        return true;
    }
  }
  planner_set_warp(planner, tile.m, tile.n);
  if (plan_side_streams(plan, SIDE_B) > 1 && !check_stacked_columns(planner, KEY_TILE))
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
                        working_registers_note(plan));
}

bool plan_warpgroups(Planner *planner) {
  if (!planner->request->settings[KEY_WARP].given)
    return derive_shape(planner);
  return planner_take_warp(planner) && plan_shape(planner, KEY_WARP);
}

// A producer that hands over no registers can be a single warp, if that is what it takes, and if
// no others help it.
void warpgroups_admit_second_block(Plan *plan) {
  // A constant B is loaded early by a warp beside the producer, if there is room for one.
  const int producer_threads[] = {kWarpgroupThreads,
                                  (1 + plan->operation->b.constant) * kWarpThreads, kWarpThreads};
  const int choices = plan_has_helpers(plan) ? 1 : COUNT_OF(producer_threads);
  for (int i = 0; i < choices && plan->blocks_per_sm == 1; ++i) {
    const int threads = plan->mma_threads + producer_threads[i];
    if (arch_blocks_by_shared(plan->arch, plan->shared_bytes) < 2 ||
        plan->needed_registers > arch_registers_per_thread(2 * threads))
      continue;
    plan->threads = threads;
    plan->blocks_per_sm = 2;
    plan->registers = arch_registers_per_thread(2 * threads);
    plan->producer_registers = 0;
  }
}

LauncherConsumers warpgroups_consumers(const Plan *plan) {
  const int blocks_of_k = plan->promotes      ? divide_up(plan->tile.k, kFp8PromotionK)
                          : plan->scales_sums ? plan->tile.k / kScaledSumK
                                              : 0;
  const int consumers = plan->ping_pong ? 1 : consumer_count(plan);
  const int passes = plan->promotes ? plan->accumulators / instruction_sums(plan) : 1;
  return (LauncherConsumers){.count = consumers,
                             .read_cycles = warpgroups_read_cycles(plan),
                             .dequantizing =
                                 narrow_instructions(plan) / (consumers * kWarpgroupThreads),
                             .additions = blocks_of_k * plan->accumulators,
                             .scales = blocks_of_k * passes * scales_thread_count(plan),

                             .skipped_rows = routing_skips_passes(plan)       ? kWgmmaRows
                                             : routing_skips_warpgroups(plan) ? plan->warp.m
                                                                              : 0};
}
