// Element types.
#ifndef HW_TYPES_H
#define HW_TYPES_H

typedef enum { TYPE_F64, TYPE_F32, TYPE_F16, TYPE_BF16, TYPE_COUNT } TypeId;

typedef struct {
  const char *name;
  int bytes;
  int exponent_bits, fraction_bits;
  TypeId accumulator;
  const char *storage; // the C type that holds one
} Type;

extern const Type kTypes[TYPE_COUNT];

#endif
