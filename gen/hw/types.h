// Element types.
#ifndef HW_TYPES_H
#define HW_TYPES_H

#include <stdbool.h>

typedef enum {
  TYPE_F64,
  TYPE_F32,
  TYPE_TF32,
  TYPE_F16,
  TYPE_BF16,
  TYPE_E4M3,
  TYPE_E5M2,
  TYPE_S8,
  TYPE_U8,
  TYPE_S32,
  TYPE_COUNT
} TypeId;

enum { kMaxTypeChoices = 3 };

typedef struct {
  int count;
  TypeId of[kMaxTypeChoices]; // the default first
} TypeChoices;

typedef struct {
  const char *name;
  int bits;                         // in memory
  int exponent_bits, fraction_bits; // both 0 for an integer
  const char *storage;              // the C type that holds one

  // The rest describes a product whose A has this type. The choices are empty if there is none.
  TypeChoices partners; // the types that B may have
  TypeChoices accumulators;
  TypeChoices outputs;     // the types of D that the linear epilogue can store
  int mma_sync_capability; // the first compute capability with mma.sync for it, or 0
  bool has_wgmma;
} Type;

extern const Type kTypes[TYPE_COUNT];
// The types that B may also have where A has 16 bits. Kernels widen it as they multiply.
extern const TypeChoices kNarrowTypes;

static inline bool type_choices_have(TypeChoices choices, TypeId type) {
  for (int i = 0; i < choices.count; ++i)
    if (choices.of[i] == type)
      return true;
  return false;
}
// The memory that a number of adjacent elements take.
static inline long long type_span_bytes(TypeId type, long long elements) {
  return (elements * kTypes[type].bits + 7) / 8;
}
static inline int type_bytes(TypeId type) { return (int)type_span_bytes(type, 1); }
static inline bool type_is_integer(TypeId type) { return kTypes[type].exponent_bits == 0; }
static inline bool type_is_fp8(TypeId type) { return type == TYPE_E4M3 || type == TYPE_E5M2; }

// Whether an architecture has instructions that convert to the 8-bit floats.
static inline bool capability_converts_fp8(int compute_capability) {
  return compute_capability >= kTypes[TYPE_E4M3].mma_sync_capability;
}

// Tensor cores keep only 13 fraction bits when they add products of 8-bit floats. Unless
// `fast_accum` is set, kernels move those sums into true f32 after at most this much of K.
enum { kFp8SumFractionBits = 13, kFp8PromotionK = 128 };

// With `math: tf32x3`, an element has a high and a low part, and a step has three products. The
// tensor cores truncate their sums, so those of the high parts move into true f32 every so often.
enum { kTf32x3Parts = 2, kTf32x3Products = 3, kTf32x3PromotionK = 32 };

#endif
