#include "plan/layout.h"

#include "base/numbers.h"

// Permutes the chunks of a line by the number of the 128-byte row that they are in.
static int swizzle(int offset_bytes, int line_bytes, int chunk_bytes) {
  return offset_bytes ^ (offset_bytes / kSharedRowBytes % (line_bytes / chunk_bytes) * chunk_bytes);
}

PitchCoord operand_shape(const Plan *plan, const OperandPlan *operand) {
  return pitch_coord(operand->k_major, (OperandCoord){operand->extent, plan->tile.k});
}

bool operand_transposes(const OperandPlan *operand) {
  return operand->k_major != (operand->layout.k_major || operand->layout.interleave > 1);
}

// As (elements along a line, line).
static PitchCoord stage_coord(const StageLayout *layout, OperandCoord at) {
  if (layout->k_major)
    return (PitchCoord){at.k, at.mn};
  return (PitchCoord){at.mn * layout->interleave + at.k % layout->interleave,
                      at.k / layout->interleave};
}

int operand_offset_bytes(const OperandPlan *operand, OperandCoord element) {
  const StageLayout *layout = &operand->layout;
  const PitchCoord at = stage_coord(layout, element);
  const int along_bytes = at.contiguous * layout->element_bytes, width = layout->line_bytes;
  const int plain =
      (along_bytes / width * layout->panel_lines + at.strided) * width + along_bytes % width;
  return operand->offset_bytes +
         (layout->swizzle_bytes ? swizzle(plain, width, layout->swizzle_bytes) : plain);
}

OperandCoord operand_following(const OperandPlan *operand, OperandCoord first, int count) {
  const int interleave = operand->layout.interleave;
  if (operand->layout.k_major)
    return (OperandCoord){first.mn, first.k + count};
  return (OperandCoord){first.mn + count / interleave, first.k + count % interleave};
}

static PitchCoord stage_shape(const Plan *plan, const OperandPlan *operand) {
  return stage_coord(&operand->layout, (OperandCoord){operand->extent, plan->tile.k});
}

int layout_length_bytes(const Plan *plan, const OperandPlan *operand) {
  return stage_shape(plan, operand).contiguous * operand->layout.element_bytes;
}

static void set_width(const Plan *plan, OperandPlan *operand, int line_bytes) {
  StageLayout *layout = &operand->layout;
  layout->line_bytes = line_bytes;
  layout->lines = stage_shape(plan, operand).strided;
  layout->panels = divide_up(layout_length_bytes(plan, operand), line_bytes);
  const int bytes = layout->panels * layout->lines * line_bytes;
  // For wgmma a twin continues the first matrix along M or N, so that one instruction takes both.
  const bool within_panels = plan->loader == LOADER_TMA && layout->k_major;
  layout->panel_lines = layout->lines * (within_panels ? operand->matrices : 1);
  operand->twin_offset_bytes =
      within_panels ? layout->lines * line_bytes : round_up(bytes, kSharedRowBytes);
  operand->bytes =
      bytes + (operand->matrices - 1) * (within_panels ? bytes : operand->twin_offset_bytes);
}

void layout_swizzle(const Plan *plan, OperandPlan *operand, int unit_bytes) {
  set_width(plan, operand, greatest_common_divisor(unit_bytes, kSharedRowBytes));
}

void layout_pad(const Plan *plan, OperandPlan *operand, int pad_bytes) {
  set_width(plan, operand, layout_length_bytes(plan, operand) + pad_bytes);
}

void layout_stage(Plan *plan, int align_bytes) {
  plan->stage_bytes = 0;
  for (int i = 0; i < 2; ++i) {
    plan->operands[i].offset_bytes = plan->stage_bytes;
    plan->stage_bytes += round_up(plan->operands[i].bytes, align_bytes);
  }
}

PitchCoord output_coord(const Plan *plan, TileCoord at) {
  return plan->product.d.row_major ? (PitchCoord){at.column, at.row}
                                   : (PitchCoord){at.row, at.column};
}

int slice_offset_bytes(const Plan *plan, int thread, int accumulator) {
  const PitchCoord at = output_coord(plan, plan->backend->accumulator(plan, thread, accumulator));
  return at.strided % plan->slice.lines * plan->slice.pitch_bytes +
         at.contiguous % plan->slice.places * plan_output_bytes(plan);
}

PitchCoord panel_shape(const Plan *plan) {
  return output_coord(plan, (TileCoord){16 * plan->panel.team_warps, plan->panel.columns});
}

int panel_count(const Plan *plan) {
  return plan->warp.m / kWgmmaRows * divide_up(plan->warp.n, plan->panel.columns);
}

int panel_offset_bytes(const Plan *plan, PitchCoord element) {
  const int bytes = plan_output_bytes(plan), line_bytes = panel_shape(plan).contiguous * bytes;
  return swizzle(element.strided * line_bytes + element.contiguous * bytes, line_bytes,
                 kMaxVectorBytes);
}
