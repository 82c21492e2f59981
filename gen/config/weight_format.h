// The formats in which checkpoints store narrow weights. Only the packing kernel knows them: a main
// loop sees codes, scales and zero points.
#ifndef CONFIG_WEIGHT_FORMAT_H
#define CONFIG_WEIGHT_FORMAT_H

#include <stdbool.h>

typedef enum {
  FORMAT_GPTQ,
  FORMAT_GPTQ_V2,
  FORMAT_AWQ,
  FORMAT_PACK_QUANTIZED,
  FORMAT_MXFP4,
  FORMAT_NVFP4,
  FORMAT_COUNT
} WeightFormatId;

// The types of a group's scale. e8m0 is a bare exponent, which no matrix can have as its type.
typedef enum {
  GROUP_SCALE_F16,
  GROUP_SCALE_BF16,
  GROUP_SCALE_F32,
  GROUP_SCALE_E4M3,
  GROUP_SCALE_E8M0,
  GROUP_SCALE_COUNT
} GroupScaleId;

typedef struct {
  const char *name;
  int bytes;
} GroupScaleType;

extern const GroupScaleType kGroupScaleTypes[GROUP_SCALE_COUNT];

// How a checkpoint stores a matrix of narrow fields, several to a 32-bit word. The matrix has a
// field for each position along N, and for each position or each group along K.
typedef struct {
  bool packs_along_k; // a word's fields are neighbours along K, rather than along N
  bool k_major;       // adjacent words are neighbours along K
} StoredFields;

typedef struct {
  const char *name;
  bool e2m1; // its codes are 4-bit floats, rather than unsigned integers with a zero point
  StoredFields codes, zeros;
  bool scales_k_major;
  bool interleaves;  // a word has its even neighbours first, and then the odd ones
  int zero_offset;   // what to add to a stored zero point
  bool pads_words;   // the last word of a line may be partly used
  bool short_groups; // the last group may end early
  bool has_8_bits, has_act_order;
  int fixed_group;         // 0 if the config chooses the group, and with it the scales' type
  GroupScaleId scale_type; // the usual one
} WeightFormat;

extern const WeightFormat kWeightFormats[FORMAT_COUNT];

// `group: all`. No K is longer.
enum { kWholeGroup = 1 << 30 };

// What a config says about a B that has a `format`.
typedef struct {
  const WeightFormat *format; // null for any other matrix
  int bits, group;
  bool symmetric; // it has no zero points
  bool act_order; // the members of a group may lie anywhere along K
  GroupScaleId scale_type;
} Weights;

// What N, and K, must be a multiple of for the format to store them.
int weights_n_multiple(const Weights *weights);
int weights_k_multiple(const Weights *weights);

#endif
