// Reads and prints the keys of a B that comes in a checkpoint's format.
#ifndef CONFIG_WEIGHT_KEYS_H
#define CONFIG_WEIGHT_KEYS_H

#include "config/values.h"
#include "config/weight_format.h"

// They are among the keys of a matrix, in this order.
enum {
  WEIGHT_FORMAT,
  WEIGHT_BITS,
  WEIGHT_GROUP,
  WEIGHT_SYMMETRIC,
  WEIGHT_ACT_ORDER,
  WEIGHT_SCALE_TYPE,
  WEIGHT_FIELD_COUNT
};
#define WEIGHT_KEYS                                                                                \
  "format|checkpoint_format", "bits|num_bits", "group|group_size", "symmetric|sym",                \
      "act_order|desc_act", "scale_type"

extern const Vocabulary kFormatWords, kGroupWords, kActOrderWords, kGroupScaleWords;

// Leaves `weights` without a format if the matrix has none of these keys.
bool weights_read(Diagnostics *diagnostics, const Item *const *fields, Weights *weights);

// The number, or "all".
const char *weights_format_group(Arena *arena, const Weights *weights);
// The keys as YAML, without braces.
const char *weights_format_keys(Arena *arena, const Weights *weights);

#endif
