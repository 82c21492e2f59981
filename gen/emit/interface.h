// The structure in which a generated catalog's caller passes an operation's arguments.
#ifndef EMIT_INTERFACE_H
#define EMIT_INTERFACE_H

#include "config/operation.h"

// The field that has a tensor's leading dimension, or "" for one that is a single line.
const char *interface_ld_field(Arena *arena, const Operation *operation, int tensor);
// The field that has its batch stride.
const char *interface_stride_field(Arena *arena, const Operation *operation, int tensor);

// The field that has the number of batches, which with groups is theirs.
static inline const char *interface_batch_field(const Operation *operation) {
  return operation_is_grouped(operation) ? "groups" : "batch";
}

typedef enum {
  INTERFACE_INT64,
  INTERFACE_SIZE,
  INTERFACE_POINTER,
  INTERFACE_INT32,
  INTERFACE_FLOAT,
  INTERFACE_DOUBLE
} InterfaceType;

typedef struct {
  const char *name;
  InterfaceType type;
  int offset_bytes, bytes;
} InterfaceField;

typedef struct {
  InterfaceField *fields;
  int count;
  int bytes;
} Interface;

// Every field, in order. The Python package builds its structure from this list, and catalog.c
// asserts that the header's structure agrees with it.
Interface interface_of(Arena *arena, const Operation *operation);

// That function, or one that finds the same fields in another structure.
typedef Interface (*InterfaceOf)(Arena *arena, const Operation *operation);

#endif
