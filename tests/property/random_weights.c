#include "random.h"

void draw_weights(Random *r, Matrix *b) {
  if (one_in(r, 4)) {
    b->type = kNarrowTypes.of[below(r, kNarrowTypes.count)];
    return;
  }
  const WeightFormat *format = &kWeightFormats[below(r, FORMAT_COUNT)];
  Weights *weights = &b->weights;
  *weights = (Weights){.format = format,
                       .bits = format->has_8_bits && one_in(r, 3) ? 8 : 4,
                       .group = format->fixed_group,
                       .symmetric = true,
                       .scale_type = format->scale_type};
  if (format->fixed_group != 0)
    return;
  weights->group = PICK(r, int, 32, 64, 128, kWholeGroup);
  weights->symmetric = one_in(r, 2);
  weights->act_order = format->has_act_order && one_in(r, 3);
  weights->scale_type = PICK(r, GroupScaleId, GROUP_SCALE_F16, GROUP_SCALE_BF16, GROUP_SCALE_F32);
}
