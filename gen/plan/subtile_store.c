#include "plan/subtile_store.h"

#include "base/numbers.h"
#include "plan/fusion.h"
#include "plan/layout.h"
#include "plan/reductions.h"
#include "plan/warpgroups.h"

// ldmatrix and stmatrix move four 8x8 matrices of 16-bit elements: a warp's rows by 16 columns.
enum { kMatrixInstructionBits = 16, kMatrixInstructionColumns = 16 };

// Each warp has one subtile of each of the epilogue's matrices.
static void plan_epilogue(Plan *plan) {
  const Operation *op = &plan->product;
  EpiloguePlan *epilogue = &plan->epilogue;
  int warp_bytes = 0;
  for (int i = 0; i < op->tensor_count; ++i) {
    if (!fusion_is_matrix(op, &op->tensors[i]))
      continue;
    epilogue->buffer_offsets_bytes[i] = warp_bytes;
    warp_bytes += kWgmmaWarpRows * epilogue->subtile_columns * type_bytes(op->tensors[i].type);
  }
  epilogue->early = op->fused;
  epilogue->buffered = warp_bytes > 0;
  epilogue->fetches = fusion_reads_matrix(op);
  epilogue->ldmatrix = epilogue->subtile_columns >= kMatrixInstructionColumns;
  if (epilogue->buffered)
    plan->regions[REGION_EPILOGUE_BUFFERS] = (Region){
        .count = plan_mma_warps(plan), .item_bytes = warp_bytes, .align_bytes = kSharedRowBytes};
}

// TMA starts a box only at a multiple of 16 bytes, which a warpgroup's rows of an 8-bit D may miss.
// The threads can still store those, unless they are shorter than one swizzled chunk.
static Store best_store(const Plan *plan) {
  const int row_bytes = plan->warp.n * plan_output_bytes(plan);
  if (!plan->product.d.row_major || row_bytes % kMaxVectorBytes == 0)
    return plan->product.routing.scatters ? STORE_STAGED : STORE_AUTO;
  return row_bytes > kMaxVectorBytes ? STORE_STAGED : STORE_DIRECT;
}

// A subtile's lines are up to 128 bytes long. If D is row-major, one warp holds whole lines. If it
// is column-major, a line runs through the rows of several warps.
static int store_group_warps(const Plan *plan) {
  const int line_rows = kSharedRowBytes / plan_output_bytes(plan);
  return plan->product.d.row_major
             ? 1
             : min_int(kWarpgroupThreads / kWarpThreads, line_rows / kWgmmaWarpRows);
}

bool plan_subtile_store(Planner *planner) {
  Plan *plan = planner->plan;
  plan_epilogue(plan);
  const Store best = best_store(plan), given = reductions_requested_store(planner);
  plan->store = given == STORE_AUTO ? best : given;
  if (plan->store == STORE_DIRECT)
    return true;
  plan->subtile_store =
      (SubtileStore){.group_warps = store_group_warps(plan),
                     .stmatrix = kTypes[plan->product.d.type].bits == kMatrixInstructionBits &&
                                 plan->epilogue.subtile_columns >= kMatrixInstructionColumns,
                     .plain_path = plan_stores_by_tma(plan) && !plan->product.fused,
                     .waits_early = plan_stores_by_tma(plan) && plan->epilogue.fetches};
  return best == STORE_AUTO || best == plan->store ||
         planner_refuse(planner, KEY_STORE,
                        "this store moves %d bytes at a time, and a warpgroup's rows of D have %d",
                        kMaxVectorBytes, plan->warp.n * plan_output_bytes(plan));
}

void subtile_store_set_buffers(Plan *plan, int group_buffers) {
  if (plan->store == STORE_DIRECT)
    return;
  SubtileStore *store = &plan->subtile_store;
  const PitchCoord shape = subtile_shape(plan);
  const int line_bytes = shape.contiguous * plan_output_bytes(plan);
  store->group_buffers = group_buffers;
  plan->regions[REGION_D_BUFFERS] =
      (Region){.count = plan_mma_warps(plan) / store->group_warps * group_buffers,
               .item_bytes = shape.strided * line_bytes,
               .align_bytes = kCoreMatrixLines * line_bytes};
}

// All subtiles but the first may wait, as far as there are registers to spare. That only pays where
// a warpgroup's products for one k-tile outlast the sending of a subtile. With ping-pong, the other
// consumer's products hide the whole store anyway.
void subtile_store_defer(Plan *plan) {
  enum { kSendCycles = 400, kSplitRegisters = 32, kThreadStoreRegisters = 16 };
  if (plan->store == STORE_DIRECT || plan->ping_pong ||
      warpgroups_multiply_cycles(plan, plan->warp) < kSendCycles)
    return;
  const int subtile_registers = kWgmmaWarpRows * plan->epilogue.subtile_columns *
                                plan_output_bytes(plan) / (kWarpThreads * kWordBytes);
  // Threads also store the epilogue's other matrices, which takes most addresses down the columns.
  const bool threads_store =
      plan->store == STORE_STAGED ||
      (plan->epilogue.buffered && !plan->epilogue.fetches && !plan->product.d.row_major);
  const int spare = warpgroups_spare_registers(plan) - (plan->split ? kSplitRegisters : 0) -
                    (threads_store ? kThreadStoreRegisters : 0);
  plan->subtile_store.deferred_subtiles =
      max_int(0, min_int(subtile_count(plan) - 1, spare / subtile_registers));
  plan->subtile_store.packs_bytes =
      plan->subtile_store.deferred_subtiles > 0 && plan_output_bytes(plan) == 1;
}
