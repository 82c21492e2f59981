#include "plan/proof.h"

#include "base/numbers.h"
#include "plan/layout.h"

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
  const int words = plan->accumulators * kTypes[plan->operation->accumulator].bytes / 4;
  return HOLDS(proof, plan->threads % kWarpThreads == 0 && plan->threads <= kMaxBlockThreads,
               "a block cannot have %d threads", plan->threads) &&
         HOLDS(proof, plan->cluster_m * plan->cluster_n <= kMaxClusterBlocks,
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
  const bool tma = plan->backend->uses_tma;
  Cover chunks = cover_make(proof, plan->shared_bytes / 8);
  bool ok = true;
  for (int i = 0; ok && i < 2 * plan->stages; ++i) {
    const OperandPlan *operand = &plan->operands[i % 2];
    ok = claim(proof, &chunks, i / 2 * plan->stage_bytes + operand->offset_bytes, operand->bytes,
               tma ? 8 * operand->tma.line_bytes : 2 * kMaxVectorBytes, "a stage");
  }
  if (plan->store != STORE_DIRECT) {
    const PitchCoord panel = panel_shape(plan);
    const int line_bytes = panel.contiguous * kTypes[plan->operation->d.type].bytes;
    const int buffers =
        plan->mma_threads / kWarpThreads / plan->panel.team_warps * plan->panel.buffers;
    for (int i = 0; ok && i < buffers; ++i)
      ok = claim(proof, &chunks, plan->panel.offset_bytes + i * panel.strided * line_bytes,
                 panel.strided * line_bytes, 8 * line_bytes, "a buffer of D");
  }
  return ok && (!tma || claim(proof, &chunks, plan->barriers_offset_bytes, 16 * plan->stages, 8,
                              "the barriers"));
}

// One operand's tile, as its copies are enumerated.
typedef struct {
  const OperandPlan *operand;
  PitchCoord shape;
  int stored_bytes; // of an element in shared memory
  Cover elements, places;
} Copies;

// Follows one access of `count` elements. They are stored `width` at a time.
static bool prove_access(Proof *proof, Copies *copies, PitchCoord first, int count, int width) {
  const int bytes = copies->stored_bytes;
  for (int e = 0, start = 0; e < count; ++e) {
    const PitchCoord at = {first.contiguous + e, first.strided};
    const int offset = operand_offset_bytes(proof->plan, copies->operand, at);
    start = e % width == 0 ? offset : start;
    if (!HOLDS(proof,
               at.contiguous < copies->shape.contiguous &&
                   cover_mark(&copies->elements,
                              at.strided * copies->shape.contiguous + at.contiguous),
               "element (%d, %d) is copied twice or lies outside the tile", at.contiguous,
               at.strided) ||
        !HOLDS(proof, cover_mark(&copies->places, (offset - copies->operand->offset_bytes) / bytes),
               "element (%d, %d) has no place of its own in the stage", at.contiguous,
               at.strided) ||
        !HOLDS(proof, start % (width * bytes) == 0 && offset == start + e % width * bytes,
               "the vector at (%d, %d) is split or misaligned in shared memory", first.contiguous,
               first.strided))
      return false;
  }
  return true;
}

static bool prove_register_stream(Proof *proof, Copies *copies) {
  const Plan *plan = proof->plan;
  const RegisterStream *stream = &copies->operand->registers;
  const int count = stream->map.elements_per_access;
  if (!HOLDS(proof, plan->align % count == 0 && copies->shape.contiguous % count == 0,
             "loads of %d elements are misaligned in global memory", count) ||
      !HOLDS(proof, stream->pitch % stream->run == 0,
             "pitch %d misaligns fragment loads of %d elements", stream->pitch, stream->run))
    return false;
  for (int thread = 0; thread < plan->threads; ++thread) {
    for (int access = 0; access < thread_map_accesses(&stream->map); ++access) {
      const PitchCoord at = thread_map_position(&stream->map, thread, access);
      if (at.strided < copies->shape.strided &&
          !(HOLDS(proof, at.contiguous % count == 0, "thread %d's load is misaligned", thread) &&
            prove_access(proof, copies, at, count, copies->operand->k_major ? 1 : count)))
        return false;
    }
  }
  return true;
}

static bool prove_tma_stream(Proof *proof, Copies *copies) {
  enum { kChunk = 8 }; // elements in the 16 bytes that a swizzle keeps together
  const TmaStream *tma = &copies->operand->tma;
  const int width = tma->line_bytes / copies->stored_bytes;
  if (!HOLDS(proof, tma->box_lines % 8 == 0 && tma->box_lines <= 256, "a box cannot have %d lines",
             tma->box_lines))
    return false;
  copies->shape.contiguous = round_up(copies->shape.contiguous, width);
  copies->elements = cover_make(proof, copies->shape.contiguous * copies->shape.strided);
  for (int panel = 0; panel < tma->panels; ++panel)
    for (int box = 0; box < tma->lines / tma->box_lines; ++box)
      for (int line = 0; line < tma->box_lines; ++line)
        if (!prove_access(proof, copies, (PitchCoord){panel * width, box * tma->box_lines + line},
                          width, kChunk))
          return false;
  return true;
}

// Decodes the descriptor as the hardware does, for the first instruction of each warpgroup.
static bool prove_descriptor(Proof *proof, const OperandPlan *operand, int warp_extent,
                             int instruction_extent) {
  const uint64_t bits = operand->tma.descriptor;
  const int line_bytes = 256 >> (bits >> 62);
  const int leading_bytes = (int)(bits >> 16 & 0x3FFF) * 16,
            stride_bytes = (int)(bits >> 32 & 0x3FFF) * 16;
  for (int first = 0; first < operand->extent; first += warp_extent) {
    const int start = operand_offset_bytes(
        proof->plan, operand, operand->k_major ? (PitchCoord){0, first} : (PitchCoord){first, 0});
    for (int i = 0; i < instruction_extent * 16; ++i) {
      const int mn = i / 16, k = i % 16;
      const int line = operand->k_major ? mn : k, along_bytes = 2 * (operand->k_major ? k : mn);
      const int plain = start + line % 8 * line_bytes + line / 8 * stride_bytes +
                        along_bytes % line_bytes + along_bytes / line_bytes * leading_bytes;
      const PitchCoord at =
          operand->k_major ? (PitchCoord){k, first + mn} : (PitchCoord){first + mn, k};
      if (!HOLDS(proof,
                 (plain ^ (plain >> 7 & (line_bytes / 16 - 1)) << 4) ==
                     operand_offset_bytes(proof->plan, operand, at),
                 "the descriptor misses element (%d, %d)", at.contiguous, at.strided))
        return false;
    }
  }
  return true;
}

static bool prove_operand(Proof *proof, int index) {
  const Plan *plan = proof->plan;
  const bool tma = plan->backend->uses_tma;
  Copies copies = {.operand = &plan->operands[index]};
  copies.shape = operand_shape(plan, copies.operand);
  copies.stored_bytes = kTypes[tma ? plan->operation->a.type : plan->operation->accumulator].bytes;
  copies.elements = cover_make(proof, copies.shape.contiguous * copies.shape.strided);
  copies.places = cover_make(proof, copies.operand->bytes / copies.stored_bytes);
  return (tma ? prove_tma_stream : prove_register_stream)(proof, &copies) &&
         HOLDS(proof, copies.elements.marked == copies.elements.count,
               "%d elements of %c's tile are never copied",
               copies.elements.count - copies.elements.marked, 'A' + index) &&
         (!tma ||
          (index == 0 ? prove_descriptor(proof, copies.operand, 64, 64)
                      : prove_descriptor(proof, copies.operand, plan->warp.n, plan->warp.n)));
}

static bool prove_owners(Proof *proof) {
  const Plan *plan = proof->plan;
  Cover outputs = cover_make(proof, plan->tile.m * plan->tile.n);
  for (int thread = 0; thread < plan->mma_threads; ++thread) {
    for (int i = 0; i < plan->accumulators; ++i) {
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
  const int bytes = kTypes[plan->operation->d.type].bytes, chunk = kMaxVectorBytes / bytes;
  if (!HOLDS(proof, plan->panel.columns <= plan->warp.n && shape.contiguous % chunk == 0,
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

const char *plan_prove(Arena *arena, const Plan *plan) {
  Proof proof = {.plan = plan};
  const bool sound = prove_resources(&proof) && prove_regions(&proof) && prove_operand(&proof, 0) &&
                     prove_operand(&proof, 1) && prove_owners(&proof) &&
                     (plan->store == STORE_DIRECT || prove_panel(&proof));
  const char *fault = sound ? NULL : arena_format(arena, "%s", proof.fault);
  arena_free(&proof.scratch);
  return fault;
}
