#include "plan/layout.h"

#include "base/numbers.h"

// Permutes the chunks of a line by the number of the 128-byte row of banks that they are in.
static int swizzle(int offset_bytes, int line_bytes, int chunk_bytes) {
  const int row = offset_bytes / kSharedRowBytes;
  return offset_bytes ^ (row % (line_bytes / chunk_bytes) * chunk_bytes);
}

static OperandCoord tile_end(const Plan *plan, const Stream *stream) {
  return (OperandCoord){.mn = stream->extent, .k = plan_loaded_k(plan)};
}

PitchCoord stream_shape(const Plan *plan, const Stream *stream) {
  return pitch_coord(stream->k_major, tile_end(plan, stream));
}

static PitchCoord stage_coord(const StageLayout *layout, OperandCoord at) {
  if (layout->k_major)
    return pitch_coord(true, at);
  return (PitchCoord){.contiguous = at.mn * layout->interleave + at.k % layout->interleave,
                      .strided = at.k / layout->interleave};
}

int stream_offset_bytes(const Stream *stream, OperandCoord element) {
  const StageLayout *layout = &stream->layout;
  const PitchCoord at = stage_coord(layout, element);
  const int along_bytes = at.contiguous * stream_staged_bytes(stream);
  const int line = along_bytes / layout->line_bytes * layout->panel_pitch_lines + at.strided;
  const int plain = line * layout->line_bytes + along_bytes % layout->line_bytes;
  if (layout->swizzle_bytes == 0)
    return stream->offset_bytes + plain;
  return stream->offset_bytes + swizzle(plain, layout->line_bytes, layout->swizzle_bytes);
}

OperandCoord stream_following(const Stream *stream, OperandCoord first, int count) {
  const int interleave = stream->layout.interleave;
  if (stream->layout.k_major)
    return (OperandCoord){.mn = first.mn, .k = first.k + count};
  return (OperandCoord){.mn = first.mn + count / interleave, .k = first.k + count % interleave};
}

int stream_line_bytes(const Plan *plan, const Stream *stream) {
  return stage_coord(&stream->layout, tile_end(plan, stream)).contiguous *
         stream_staged_bytes(stream);
}

// Stacking K-major tiles along M or N adds lines, so their panels alternate. Other tiles stack by
// adding panels.
static bool panels_alternate(const Plan *plan, const Stream *stream) {
  return plan_traits(plan)->reads_stages && stream->layout.k_major;
}

static void set_line_bytes(const Plan *plan, Stream *stream, int line_bytes) {
  StageLayout *layout = &stream->layout;
  layout->line_bytes = line_bytes;
  layout->lines = stage_coord(layout, tile_end(plan, stream)).strided;
  layout->panels = divide_up(stream_line_bytes(plan, stream), line_bytes);
  layout->panel_pitch_lines =
      layout->lines * (panels_alternate(plan, stream) ? plan_side_streams(plan, stream->side) : 1);
}

void layout_swizzle(const Plan *plan, Stream *stream, int multiple_bytes) {
  set_line_bytes(plan, stream, greatest_common_divisor(multiple_bytes, kSharedRowBytes));
}

void layout_pad(const Plan *plan, Stream *stream, int pad_bytes) {
  set_line_bytes(plan, stream, stream_line_bytes(plan, stream) + pad_bytes);
}

void layout_stage(Plan *plan, int align_bytes) {
  int end_bytes = 0;
  for (Side side = SIDE_A; side < SIDE_COUNT; ++side) {
    int next_bytes = end_bytes;
    FOR_EACH_MUTABLE_STREAM (stream, plan) {
      if (stream->side != side)
        continue;
      stream->offset_bytes = next_bytes;
      end_bytes = round_up(next_bytes + stream_span_bytes(stream), align_bytes);
      next_bytes += panels_alternate(plan, stream)
                        ? stream->layout.lines * stream->layout.line_bytes
                        : round_up(stream_span_bytes(stream), kSharedRowBytes);
    }
  }
  plan->regions[REGION_STAGES] = (Region){.item_bytes = end_bytes, .align_bytes = align_bytes};
}

PitchCoord output_coord(const Plan *plan, TileCoord at) {
  return plan->product.d.row_major ? (PitchCoord){.contiguous = at.column, .strided = at.row}
                                   : (PitchCoord){.contiguous = at.row, .strided = at.column};
}

int staged_offset_bytes(const Plan *plan, int thread, int accumulator) {
  const StagedStore *store = &plan->staged_store;
  const PitchCoord at = output_coord(plan, plan->backend->accumulator(plan, thread, accumulator));
  return at.strided % store->lines * store->pitch_bytes +
         at.contiguous % store->line_elements * plan_output_bytes(plan);
}

PitchCoord subtile_shape(const Plan *plan) {
  return output_coord(plan, (TileCoord){.row = kWgmmaWarpRows * plan->subtile_store.group_warps,
                                        .column = plan->epilogue.subtile_columns});
}

int subtile_count(const Plan *plan) {
  return plan->warp.m / kWgmmaRows * divide_up(plan->warp.n, plan->epilogue.subtile_columns);
}

int subtile_offset_bytes(const Plan *plan, PitchCoord element) {
  const int bytes = plan_output_bytes(plan);
  const int line_bytes = subtile_shape(plan).contiguous * bytes;
  return swizzle(element.strided * line_bytes + element.contiguous * bytes, line_bytes,
                 kMaxVectorBytes);
}
