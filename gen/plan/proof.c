#include "plan/proof.h"

#include "base/numbers.h"
#include "plan/block.h"
#include "plan/copy.h"
#include "plan/layout.h"
#include "plan/split.h"

typedef struct {
  const Plan *plan;
  Arena scratch;
  const char *fault;
} Proof;

// Returns the condition, and records the first one that fails.
#define HOLDS(proof, condition, ...)                                                               \
  ((condition) || ((proof)->fault = arena_format(&(proof)->scratch, __VA_ARGS__), false))

// Marks each of `count` cells at most once.
typedef struct {
  unsigned char *marks;
  int count, marked;
} Cover;

static Cover cover_make(Proof *proof, int count) {
  return (Cover){arena_alloc(&proof->scratch, (size_t)count), count, 0};
}

static bool cover_mark(Cover *cover, int cell) {
  if (cell < 0 || cell >= cover->count || cover->marks[cell])
    return false;
  cover->marks[cell] = 1;
  ++cover->marked;
  return true;
}

static bool prove_resources(Proof *proof) {
  const Plan *plan = proof->plan;
  const int at_launch = arch_registers_per_thread(plan->threads * plan->blocks_per_sm);
  const int others = plan->producer_registers ? plan->producer_registers : plan->registers;
  const int total =
      plan->mma_threads * plan->registers + (plan->threads - plan->mma_threads) * others;
  const int words = plan_accumulator_words(plan);
  return HOLDS(proof, plan->threads % kWarpThreads == 0 && plan->threads <= kMaxBlockThreads,
               "a block cannot have %d threads", plan->threads) &&
         HOLDS(proof,
               plan->cluster_m * plan->cluster_n *
                       (plan->split == LAUNCHER_SPLIT_CLUSTER ? plan->most_splits : 1) <=
                   kMaxClusterBlocks,
               "a cluster cannot have %dx%d blocks", plan->cluster_m, plan->cluster_n) &&
         HOLDS(proof, plan->registers <= kMaxThreadRegisters && total <= plan->threads * at_launch,
               "the block needs %d registers and gets %d", total, plan->threads * at_launch) &&
         HOLDS(proof, words < plan->registers, "%d accumulator words do not fit %d registers",
               words, plan->registers) &&
         HOLDS(proof, plan->shared_bytes <= plan->arch->block_shared_bytes,
               "%d bytes of shared memory do not fit %s", plan->shared_bytes, plan->arch->name);
}

static bool claim(Proof *proof, Cover *chunks, int offset_bytes, int bytes, int align_bytes,
                  const char *what) {
  enum { kChunkBytes = 8 };
  bool apart = true;
  for (int at = offset_bytes; apart && at < offset_bytes + bytes; at += kChunkBytes)
    apart = cover_mark(chunks, at / kChunkBytes);
  return HOLDS(proof, offset_bytes % align_bytes == 0, "%s at byte %d is not aligned to %d", what,
               offset_bytes, align_bytes) &&
         HOLDS(proof, apart, "%s at byte %d overlaps another region or leaves shared memory", what,
               offset_bytes);
}

static bool prove_regions(Proof *proof) {
  const Plan *plan = proof->plan;
  const bool tma = plan->loader == LOADER_TMA;
  Cover chunks = cover_make(proof, plan->shared_bytes / 8);
  bool ok = true;
  for (int i = 0; ok && i < 2 * plan->stages; ++i) {
    const OperandPlan *operand = &plan->operands[i % 2];
    ok = claim(proof, &chunks, i / 2 * plan->stage_bytes + operand->offset_bytes, operand->bytes,
               tma ? 8 * operand->layout.line_bytes : kSharedRowBytes, "a stage");
  }
  if (tma && plan->store != STORE_DIRECT) {
    const PitchCoord panel = panel_shape(plan);
    const int line_bytes = panel.contiguous * plan_output_bytes(plan);
    const int buffers =
        plan->mma_threads / kWarpThreads / plan->panel.team_warps * plan->panel.buffers;
    for (int i = 0; ok && i < buffers; ++i)
      ok = claim(proof, &chunks, plan->panel.offset_bytes + i * panel.strided * line_bytes,
                 panel.strided * line_bytes, 8 * line_bytes, "a buffer of D");
  }
  if (ok && plan->patch.warp_bytes > 0)
    ok = claim(proof, &chunks, plan->patch.offset_bytes,
               plan->mma_threads / kWarpThreads * plan->patch.warp_bytes, kSharedRowBytes,
               "the epilogue's buffers");
  return ok && (!tma || claim(proof, &chunks, plan->barriers_offset_bytes, 8 * plan->barriers, 8,
                              "the barriers"));
}

// One operand's tile, as its copies are enumerated.
typedef struct {
  const OperandPlan *operand;
  int extent; // along M or N, with what TMA loads beyond the tile
  Cover elements, places;
} Copies;

static bool is_inside(const Proof *proof, const Copies *copies, OperandCoord at) {
  return at.mn >= 0 && at.mn < copies->extent && at.k >= 0 && at.k < proof->plan->tile.k;
}

// One instruction's `count` elements of a stage must lie in the tile, together and aligned.
static bool prove_vector(Proof *proof, const Copies *copies, OperandCoord first, int count) {
  const OperandPlan *operand = copies->operand;
  const int bytes = operand->layout.element_bytes, start = operand_offset_bytes(operand, first);
  const OperandCoord last = operand_following(operand, first, count - 1);
  return HOLDS(proof, is_inside(proof, copies, first) && is_inside(proof, copies, last),
               "the vector at (%d, %d) lies outside the tile", first.mn, first.k) &&
         HOLDS(proof,
               start % (count * bytes) == 0 &&
                   operand_offset_bytes(operand, last) == start + (count - 1) * bytes,
               "the vector at (%d, %d) is split or misaligned in shared memory", first.mn, first.k);
}

static bool prove_write(Proof *proof, Copies *copies, OperandCoord first, int count) {
  const OperandPlan *operand = copies->operand;
  if (!prove_vector(proof, copies, first, count))
    return false;
  for (int e = 0; e < count; ++e) {
    const OperandCoord at = operand_following(operand, first, e);
    const int place =
        (operand_offset_bytes(operand, at) - operand->offset_bytes) / operand->layout.element_bytes;
    if (!HOLDS(proof, cover_mark(&copies->elements, at.k * copies->extent + at.mn),
               "element (%d, %d) is copied twice", at.mn, at.k) ||
        !HOLDS(proof, cover_mark(&copies->places, place),
               "element (%d, %d) has no place of its own in the stage", at.mn, at.k))
      return false;
  }
  return true;
}

static bool prove_thread_copy(Proof *proof, Copies *copies, int thread) {
  const OperandPlan *operand = copies->operand;
  const ThreadCopy *copy = &operand->copy;
  const int stores = copy_stores(copy), pieces = stores / thread_map_accesses(&copy->load);
  for (int load = 0; load < copy_loads(copy); ++load) {
    PitchCoord at;
    if (copy_load_at(copy, thread, load, &at) &&
        !HOLDS(proof,
               at.contiguous % copy->load_elements == 0 &&
                   proof->plan->align % copy->load_elements == 0,
               "thread %d's load of %d elements is misaligned in global memory", thread,
               copy->load_elements))
      return false;
  }
  for (int store = 0; store < stores; ++store) {
    OperandCoord at;
    const bool written = copy_store_at(operand, thread, store, &at);
    const OperandCoord loaded = operand_coord(
        operand->k_major,
        thread_map_position(&copy->load, copy_loader_of(copy, thread), store / pieces));
    if (!HOLDS(proof, store % pieces != 0 || (at.mn == loaded.mn && at.k == loaded.k),
               "element (%d, %d) is stored as (%d, %d)", loaded.mn, loaded.k, at.mn, at.k) ||
        (written && !prove_write(proof, copies, at, copy->piece.mn * copy->piece.k)))
      return false;
  }
  return true;
}

// Warps that share this side of the tile read the same fragments, so one row or column of them will
// do.
static bool prove_fragments(Proof *proof, const Copies *copies, int index) {
  const Plan *plan = proof->plan;
  const int count = copies->operand->fragments.load_bytes / copies->operand->layout.element_bytes;
  for (int thread = 0; thread < plan->threads; ++thread) {
    const TileCoord corner = block_warp_corner(plan, thread);
    const int loads =
        (index == 0 ? corner.column : corner.row) == 0 ? block_fragment_loads(plan, index) : 0;
    for (int load = 0; load < loads; ++load)
      if (!prove_vector(proof, copies, block_fragment_at(plan, index, thread, load), count))
        return false;
  }
  return true;
}

static bool prove_thread_stream(Proof *proof, Copies *copies, int index) {
  for (int thread = 0; thread < proof->plan->threads; ++thread)
    if (!prove_thread_copy(proof, copies, thread))
      return false;
  return prove_fragments(proof, copies, index);
}

// Decodes the descriptor as the hardware does, for the first instruction at each place along M or
// N.
static bool prove_descriptor(Proof *proof, const OperandPlan *operand, int instruction_extent) {
  const uint64_t bits = operand->tma.descriptor;
  const int line_bytes = 256 >> (bits >> 62), step_k = proof->plan->step_k;
  const int leading_bytes = (int)(bits >> 16 & 0x3FFF) * 16,
            stride_bytes = (int)(bits >> 32 & 0x3FFF) * 16;
  for (int first = 0; first < operand->extent; first += instruction_extent) {
    const int start = operand_offset_bytes(operand, (OperandCoord){first, 0});
    for (int i = 0; i < instruction_extent * step_k; ++i) {
      const OperandCoord at = {i / step_k, i % step_k};
      const PitchCoord place = pitch_coord(operand->k_major, at);
      const int along_bytes = place.contiguous * operand->layout.element_bytes;
      const int plain = start + place.strided % 8 * line_bytes + place.strided / 8 * stride_bytes +
                        along_bytes % line_bytes + along_bytes / line_bytes * leading_bytes;
      if (!HOLDS(proof,
                 (plain ^ (plain >> 7 & (line_bytes / 16 - 1)) << 4) ==
                     operand_offset_bytes(operand, (OperandCoord){first + at.mn, at.k}),
                 "the descriptor misses element (%d, %d)", first + at.mn, at.k))
        return false;
    }
  }
  return true;
}

static bool prove_tma_stream(Proof *proof, Copies *copies, int index) {
  const OperandPlan *operand = copies->operand;
  const StageLayout *layout = &operand->layout;
  const int chunk = kMaxVectorBytes / layout->element_bytes; // what a swizzle keeps together
  const int length = layout->panels * layout->line_bytes / layout->element_bytes;
  const int box_lines = operand->tma.box_lines;
  if (!HOLDS(proof, box_lines % 8 == 0 && box_lines <= 256, "a box cannot have %d lines",
             box_lines))
    return false;
  for (int line = 0; line < layout->lines / box_lines * box_lines; ++line)
    for (int place = 0; place < length; place += chunk)
      if (!prove_write(proof, copies, operand_coord(operand->k_major, (PitchCoord){place, line}),
                       chunk))
        return false;
  const Shape instruction = proof->plan->instruction;
  return prove_descriptor(proof, operand, index == 0 ? instruction.m : instruction.n);
}

// wgmma sees an operand and its twin as one tile. Threads treat each alone, and alike.
static OperandPlan as_multiplied(const Plan *plan, int index) {
  OperandPlan operand = plan->operands[index];
  if (plan->loader == LOADER_TMA) {
    operand.extent *= operand.matrices;
    *(operand.k_major ? &operand.layout.lines : &operand.layout.panels) *= operand.matrices;
  } else if (operand.matrices > 1) {
    operand.bytes = min_int(operand.twin_offset_bytes, operand.bytes - operand.twin_offset_bytes);
  }
  return operand;
}

static bool prove_operand(Proof *proof, int index) {
  const Plan *plan = proof->plan;
  const bool tma = plan->loader == LOADER_TMA;
  const OperandPlan seen = as_multiplied(plan, index), *operand = &seen;
  const OperandCoord twin = {plan->operands[index].extent, 0};
  if (!HOLDS(proof,
             !tma || operand->matrices == 1 ||
                 operand_offset_bytes(operand, twin) ==
                     operand->offset_bytes + operand->twin_offset_bytes,
             "the second B does not continue the first"))
    return false;
  const int bytes = operand->layout.element_bytes;
  const int unit = tma && !operand->k_major ? operand->layout.line_bytes / bytes : 1;
  Copies copies = {.operand = operand, .extent = round_up(operand->extent, unit)};
  copies.elements = cover_make(proof, copies.extent * plan->tile.k);
  copies.places = cover_make(proof, operand->bytes / bytes);
  return (tma ? prove_tma_stream : prove_thread_stream)(proof, &copies, index) &&
         HOLDS(proof, copies.elements.marked == copies.elements.count,
               "%d elements of %c's tile are never copied",
               copies.elements.count - copies.elements.marked, 'A' + index);
}

static bool prove_owners(Proof *proof) {
  const Plan *plan = proof->plan;
  Cover outputs = cover_make(proof, plan->tile.m * plan->tile.n);
  for (int thread = 0; thread < plan_tile_threads(plan); ++thread) {
    for (int i = 0; i < plan_outputs(plan); ++i) {
      const TileCoord at = plan->backend->accumulator(plan, thread, i);
      if (!HOLDS(proof,
                 at.column < plan->tile.n &&
                     cover_mark(&outputs, at.row * plan->tile.n + at.column),
                 "output (%d, %d) has two owners or lies outside the tile", at.row, at.column))
        return false;
    }
  }
  return HOLDS(proof, outputs.marked == outputs.count, "%d outputs have no owner",
               outputs.count - outputs.marked);
}

static bool prove_panel(Proof *proof) {
  const Plan *plan = proof->plan;
  const PitchCoord shape = panel_shape(plan);
  const int bytes = plan_output_bytes(plan), chunk = kMaxVectorBytes / bytes;
  if (!HOLDS(proof,
             plan->panel.columns <= plan->warp.n && shape.contiguous % chunk == 0 &&
                 (plan->store == STORE_STAGED || !plan->product.d.row_major ||
                  plan->warp.n % chunk == 0),
             "a panel of %d columns does not suit a warpgroup of %d", plan->panel.columns,
             plan->warp.n))
    return false;
  Cover places = cover_make(proof, shape.contiguous * shape.strided);
  for (int i = 0, start = 0; i < places.count; ++i) {
    const int offset =
        panel_offset_bytes(plan, (PitchCoord){i % shape.contiguous, i / shape.contiguous});
    start = i % chunk == 0 ? offset : start;
    if (!HOLDS(proof,
               cover_mark(&places, offset / bytes) && start % kMaxVectorBytes == 0 &&
                   offset == start + i % chunk * bytes,
               "element %d of a panel shares its place or leaves its vector", i))
      return false;
  }
  return true;
}

// Every warp's buffer has the first one's layout.
static bool prove_slices(Proof *proof) {
  const Plan *plan = proof->plan;
  const SliceStore *slice = &plan->slice;
  const int bytes = plan_output_bytes(plan), buffer_bytes = slice->lines * slice->pitch_bytes;
  const int run = plan->operands[plan->product.d.row_major].fragments.run;
  if (!HOLDS(proof, plan->threads / kWarpThreads * buffer_bytes <= plan->shared_bytes,
             "the buffers of D leave shared memory") ||
      !HOLDS(proof, slice->pitch_bytes % (max_int(run, slice->vector_elements) * bytes) == 0,
             "a pitch of %d bytes misaligns the vectors of D", slice->pitch_bytes))
    return false;
  const int lines = output_coord(plan, (TileCoord){plan->warp.m, plan->warp.n}).strided;
  Cover places = cover_make(proof, lines * slice->pitch_bytes / bytes);
  for (int i = 0; i < kWarpThreads * plan_outputs(plan); ++i) {
    const int lane = i % kWarpThreads, index = i / kWarpThreads;
    const int turn =
        output_coord(plan, plan->backend->accumulator(plan, lane, index)).strided / slice->lines;
    if (!HOLDS(proof,
               cover_mark(&places,
                          (turn * buffer_bytes + slice_offset_bytes(plan, lane, index)) / bytes),
               "lane %d's accumulator %d shares its place in a slice of D", lane, index))
      return false;
  }
  return true;
}

// Places each warp's sums from every other block as the kernel does, for each number of splits.
static bool prove_received_sums(Proof *proof) {
  const Plan *plan = proof->plan;
  const int team_warps = split_team_warps(plan), warps = plan->mma_threads / kWarpThreads;
  const int room = plan->stages * plan->stage_bytes / (kWarpThreads * plan->accumulators * 4);
  for (int splits = plan->least_splits; splits <= plan->most_splits; ++splits) {
    Cover places = cover_make(proof, room * splits); // in all the blocks
    for (int i = 0; i < warps * (splits - 1); ++i) {
      const int warp = i % warps, team = warp / team_warps;
      const int place = (team / splits * team_warps + warp % team_warps) * (splits - 1) + i / warps;
      if (!HOLDS(proof, place < room && cover_mark(&places, team % splits * room + place),
                 "with %d splits, warp %d's sums have no place of their own", splits, warp))
        return false;
    }
  }
  return true;
}

const char *plan_prove(Arena *arena, const Plan *plan) {
  Proof proof = {.plan = plan};
  const bool sound = prove_resources(&proof) && prove_regions(&proof) && prove_operand(&proof, 0) &&
                     prove_operand(&proof, 1) && prove_owners(&proof) &&
                     (plan->split != LAUNCHER_SPLIT_CLUSTER || prove_received_sums(&proof)) &&
                     (plan->store == STORE_DIRECT ||
                      (plan->loader == LOADER_TMA ? prove_panel : prove_slices)(&proof));
  const char *fault = sound ? NULL : arena_format(arena, "%s", proof.fault);
  arena_free(&proof.scratch);
  return fault;
}
