#include "plan/layout.h"

#include "base/numbers.h"

// Permutes the 16-byte chunks of a line by the number of the 128-byte row that they are in.
static int swizzle(int offset_bytes, int line_bytes) {
  return offset_bytes ^ (offset_bytes / 128 % (line_bytes / 16) * 16);
}

PitchCoord operand_shape(const Plan *plan, const OperandPlan *operand) {
  return operand->k_major ? (PitchCoord){plan->tile.k, operand->extent}
                          : (PitchCoord){operand->extent, plan->tile.k};
}

int operand_offset_bytes(const Plan *plan, const OperandPlan *operand, PitchCoord element) {
  if (plan->backend->uses_tma) {
    const TmaStream *tma = &operand->tma;
    const int along_bytes = element.contiguous * kTypes[plan->operation->a.type].bytes;
    const int line = along_bytes / tma->line_bytes * tma->lines + element.strided;
    return swizzle(operand->offset_bytes + line * tma->line_bytes + along_bytes % tma->line_bytes,
                   tma->line_bytes);
  }
  const int k = operand->k_major ? element.contiguous : element.strided;
  const int mn = operand->k_major ? element.strided : element.contiguous;
  return operand->offset_bytes +
         (k * operand->registers.pitch + mn) * kTypes[plan->operation->accumulator].bytes;
}

PitchCoord panel_shape(const Plan *plan) {
  const int rows = 16 * plan->panel.team_warps, columns = plan->panel.columns;
  return plan->operation->d.row_major ? (PitchCoord){columns, rows} : (PitchCoord){rows, columns};
}

int panel_offset_bytes(const Plan *plan, PitchCoord element) {
  const int bytes = kTypes[plan->operation->d.type].bytes;
  const int line_bytes = panel_shape(plan).contiguous * bytes;
  return swizzle(element.strided * line_bytes + element.contiguous * bytes, line_bytes);
}

void layout_stage(Plan *plan, int align_bytes) {
  plan->stage_bytes = 0;
  for (int i = 0; i < 2; ++i) {
    plan->operands[i].offset_bytes = plan->stage_bytes;
    plan->stage_bytes += round_up(plan->operands[i].bytes, align_bytes);
  }
}
