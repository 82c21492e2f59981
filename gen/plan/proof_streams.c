#include "plan/proof_streams.h"

#include "base/numbers.h"
#include "plan/accesses.h"
#include "plan/layout.h"
#include "plan/proof_packed.h"

// One stream's tile, as its copies are enumerated.
typedef struct {
  const Stream *stream;
  int extent;     // along M or N, with what TMA loads beyond the tile
  Cover elements; // of the tile
  Cover *stage;   // its bytes, which all the streams share
} Copies;

static bool is_inside(const Proof *proof, const Copies *copies, OperandCoord at) {
  return at.mn >= 0 && at.mn < copies->extent && at.k >= 0 && at.k < plan_loaded_k(proof->plan);
}

// One instruction's `count` elements of a stage must lie in the tile, together and aligned.
static bool prove_vector(Proof *proof, const Copies *copies, OperandCoord first, int count) {
  const Stream *stream = copies->stream;
  const int bytes = stream_staged_bytes(stream), start = stream_offset_bytes(stream, first);
  const OperandCoord last = stream_following(stream, first, count - 1);
  return HOLDS(proof, is_inside(proof, copies, first) && is_inside(proof, copies, last),
               "the vector at (%d, %d) lies outside the tile", first.mn, first.k) &&
         HOLDS(proof,
               start % (count * bytes) == 0 &&
                   stream_offset_bytes(stream, last) == start + (count - 1) * bytes,
               "the vector at (%d, %d) is split or misaligned in shared memory", first.mn, first.k);
}

static bool claim_place(Copies *copies, OperandCoord at) {
  const int first = stream_offset_bytes(copies->stream, at);
  const int end = first + stream_staged_bytes(copies->stream);
  for (int byte = first; byte < end; ++byte)
    if (!cover_mark(copies->stage, byte))
      return false;
  return true;
}

static bool prove_write(Proof *proof, Copies *copies, OperandCoord first, int count) {
  if (!prove_vector(proof, copies, first, count))
    return false;
  for (int e = 0; e < count; ++e) {
    const OperandCoord at = stream_following(copies->stream, first, e);
    if (!HOLDS(proof, cover_mark(&copies->elements, at.k * copies->extent + at.mn),
               "element (%d, %d) is copied twice", at.mn, at.k) ||
        !HOLDS(proof, claim_place(copies, at),
               "element (%d, %d) has no place of its own in the stage", at.mn, at.k))
      return false;
  }
  return true;
}

static bool prove_thread_copy(Proof *proof, Copies *copies, int thread) {
  const Stream *stream = copies->stream;
  const ThreadCopy *copy = &stream->copy;
  const int stores = copy_stores(copy), pieces = stores / thread_map_accesses(&copy->load);
  for (int load = 0; load < copy_loads(copy); ++load) {
    PitchCoord at;
    if (copy_load_at(copy, thread, load, &at) &&
        !HOLDS(proof,
               at.contiguous % copy->load_elements == 0 &&
                   stream->align_elements % copy->load_elements == 0,
               "thread %d's load of %d elements is misaligned in global memory", thread,
               copy->load_elements))
      return false;
  }
  for (int store = 0; store < stores; ++store) {
    OperandCoord at;
    const bool written = copy_store_at(stream, thread, store, &at);
    const OperandCoord loaded = operand_coord(
        stream->k_major,
        thread_map_position(&copy->load, copy_loader_of(copy, thread), store / pieces));
    if (!HOLDS(proof, store % pieces != 0 || (at.mn == loaded.mn && at.k == loaded.k),
               "element (%d, %d) is stored as (%d, %d)", loaded.mn, loaded.k, at.mn, at.k) ||
        (written && !prove_write(proof, copies, at, copy->piece.mn * copy->piece.k)))
      return false;
  }
  return true;
}

// Warps in the same row of the tile read the same fragments of A, and those in the same column the
// same of B. So the first column, or row, of warps stands for all.
static bool prove_fragments(Proof *proof, const Copies *copies) {
  const Plan *plan = proof->plan;
  const Stream *stream = copies->stream;
  // A register gets two narrow weights, in one load if they lie together.
  const int count = stream->dequantizes
                        ? 1 + stream->layout.k_major
                        : stream->fragments.load_bytes / stream_staged_bytes(stream);
  for (int thread = 0; thread < plan->threads; ++thread) {
    const TileCoord corner = warp_corner(plan, thread);
    if ((stream->side == SIDE_A ? corner.column : corner.row) != 0)
      continue;
    for (int load = 0; load < fragment_loads(plan, stream); ++load)
      if (!prove_vector(proof, copies, fragment_load_at(plan, stream, thread, load), count))
        return false;
  }
  return true;
}

// A loop over the steps moves from one to the next by adding a line's bytes to the address.
static bool prove_rolled_steps(Proof *proof, const Stream *stream) {
  const Plan *plan = proof->plan;
  for (int step = 0; step < plan->tile.k / plan->step_k; ++step)
    if (!HOLDS(proof,
               stream_offset_bytes(stream, (OperandCoord){.k = step * plan->step_k}) ==
                   stream->offset_bytes + step * stream->layout.line_bytes,
               "step %d is not one line after the step before it", step))
      return false;
  return true;
}

static bool prove_thread_stream(Proof *proof, Copies *copies) {
  for (int thread = 0; thread < proof->plan->threads; ++thread)
    if (!prove_thread_copy(proof, copies, thread))
      return false;
  return prove_fragments(proof, copies) &&
         (!proof->plan->rolls_steps || prove_rolled_steps(proof, copies->stream));
}

static bool prove_tma_stream(Proof *proof, Copies *copies) {
  const Stream *stream = copies->stream;
  const StageLayout *layout = &stream->layout;
  const int chunk = kMaxVectorBytes / stream_staged_bytes(stream); // what a swizzle keeps together
  const int line_elements = layout->panels * layout->line_bytes / stream_staged_bytes(stream);
  const int box_lines = stream->tma.box_lines;
  const int repeat_bytes = kCoreMatrixLines * layout->line_bytes; // of the swizzle's pattern
  if (!HOLDS(proof, box_lines % kCoreMatrixLines == 0 && box_lines <= kMaxBoxExtent,
             "a box cannot have %d lines", box_lines) ||
      !HOLDS(proof,
             stream->offset_bytes % repeat_bytes == 0 &&
                 plan_stage_bytes(proof->plan) % repeat_bytes == 0,
             "a tile at byte %d of a stage is not aligned to %d", stream->offset_bytes,
             repeat_bytes))
    return false;
  for (PitchCoord at = {0}; at.strided < layout->lines / box_lines * box_lines; ++at.strided)
    for (at.contiguous = 0; at.contiguous < line_elements; at.contiguous += chunk)
      if (!prove_write(proof, copies, operand_coord(stream->k_major, at), chunk))
        return false;
  return true;
}

// Where an element lies when a side's streams are taken as one tile, stacked along M or N.
static int stacked_offset_bytes(const Plan *plan, Side side, OperandCoord at) {
  FOR_EACH_STREAM (stream, plan) {
    if (stream->side != side)
      continue;
    if (at.mn < stream->extent)
      return stream_offset_bytes(stream, at);
    at.mn -= stream->extent;
  }
  return -1;
}

// The address that wgmma reads, by the PTX manual's account of a matrix descriptor.
static int decode_descriptor(uint64_t bits, int start_bytes, int line, int along_bytes) {
  enum { kLeadingShift = 16, kStrideShift = 32, kModeShift = 62, kFieldMask = 0x3FFF };
  enum { kChunkBytes = 16 };
  const int line_bytes = 2 * kSharedRowBytes >> (bits >> kModeShift);
  const int leading_bytes = (int)(bits >> kLeadingShift & kFieldMask) * kChunkBytes;
  const int stride_bytes = (int)(bits >> kStrideShift & kFieldMask) * kChunkBytes;
  const int plain = start_bytes + line % kCoreMatrixLines * line_bytes +
                    line / kCoreMatrixLines * stride_bytes + along_bytes % line_bytes +
                    along_bytes / line_bytes * leading_bytes;
  return plain ^ (plain / kSharedRowBytes % (line_bytes / kChunkBytes) * kChunkBytes);
}

// Follows the first step's instruction at each position along M or N.
static bool prove_descriptor(Proof *proof, Side side) {
  const Plan *plan = proof->plan;
  const Stream *stream = &plan->streams[side];
  const int extent = side_extent(plan->instruction, side);
  for (int first = 0; first < plan_loaded_extent(plan, side); first += extent) {
    const int start_bytes = stream_offset_bytes(stream, (OperandCoord){.mn = first});
    for (int i = 0; i < extent * plan->step_k; ++i) {
      OperandCoord at = {.mn = i / plan->step_k, .k = i % plan->step_k};
      const PitchCoord pitch = pitch_coord(stream->k_major, at);
      const int read = decode_descriptor(stream->tma.descriptor, start_bytes, pitch.strided,
                                         pitch.contiguous * stream_staged_bytes(stream));
      at.mn += first;
      if (!HOLDS(proof, read == stacked_offset_bytes(plan, side, at),
                 "the descriptor misses element (%d, %d)", at.mn, at.k))
        return false;
    }
  }
  return true;
}

static bool prove_stream(Proof *proof, const Stream *stream, Cover *stage) {
  const Plan *plan = proof->plan;
  const bool tma = stream->loader == LOADER_TMA;
  if (stream->packed)
    return prove_packed_stream(proof, stream, stage) &&
           (stream->has_planes ||
            prove_fragments(proof, &(Copies){.stream = stream, .extent = stream->extent}));
  // TMA loads whole panels, so lines along M or N may be longer than the tile's.
  const int multiple =
      tma && !stream->k_major ? stream->layout.line_bytes / stream_staged_bytes(stream) : 1;
  Copies copies = {.stream = stream, .extent = round_up(stream->extent, multiple), .stage = stage};
  copies.elements = cover_make(proof, copies.extent * plan_loaded_k(plan));
  return (tma ? prove_tma_stream : prove_thread_stream)(proof, &copies) &&
         HOLDS(proof, copies.elements.marked == copies.elements.count,
               "%d elements of %s's tile are never copied",
               copies.elements.count - copies.elements.marked,
               plan->product.tensors[stream->tensor].name);
}

bool prove_streams(Proof *proof) {
  const Plan *plan = proof->plan;
  Cover stage = cover_make(proof, plan_stage_bytes(plan));
  FOR_EACH_STREAM (stream, plan)
    if (!prove_stream(proof, stream, &stage))
      return false;
  return !plan_traits(plan)->reads_stages ||
         ((plan->a_in_registers || prove_descriptor(proof, SIDE_A)) &&
          prove_descriptor(proof, SIDE_B));
}
