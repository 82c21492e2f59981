#include "emit/interface.h"

#include <stdint.h>

#include "base/numbers.h"

const char *interface_ld_field(Arena *arena, const Operation *operation, int tensor) {
  const int owner = operation->tensors[tensor].strides_from;
  if (tensor_per(&operation->tensors[owner]) != PER_ELEMENT)
    return "";
  return arena_format(arena, "%s%s", owner <= TENSOR_D ? "ld" : "ld_",
                      operation->tensors[owner].name);
}

const char *interface_stride_field(Arena *arena, const Operation *operation, int tensor) {
  const int owner = operation->tensors[tensor].strides_from;
  return arena_format(arena, "stride_%s", operation->tensors[owner].name);
}

// Each type is aligned to its size.
static void add(Arena *arena, Interface *interface, const char *name, InterfaceType type) {
  static const int kBytes[] = {
      [INTERFACE_INT64] = sizeof(int64_t),  [INTERFACE_SIZE] = sizeof(size_t),
      [INTERFACE_POINTER] = sizeof(void *), [INTERFACE_INT32] = sizeof(int32_t),
      [INTERFACE_FLOAT] = sizeof(float),    [INTERFACE_DOUBLE] = sizeof(double)};
  const int offset_bytes = round_up(interface->bytes, kBytes[type]);
  *ARENA_PUSH(arena, interface->fields, interface->count) = (InterfaceField){
      .name = name, .type = type, .offset_bytes = offset_bytes, .bytes = kBytes[type]};
  interface->bytes = offset_bytes + kBytes[type];
}

static InterfaceType value_type(TypeId type) {
  return type == TYPE_S32 ? INTERFACE_INT32 : type == TYPE_F64 ? INTERFACE_DOUBLE : INTERFACE_FLOAT;
}

// A tensor's own, and then those of the tensors that have its strides.
static void add_pointers(Arena *arena, Interface *interface, const Operation *op, int owner) {
  for (int i = owner; i < op->tensor_count; ++i)
    if (op->tensors[i].strides_from == owner)
      add(arena, interface, op->tensors[i].name, INTERFACE_POINTER);
}

// The pointers of A, B, C and D, then their leading dimensions, and then their batch strides.
static void add_main_tensors(Arena *arena, Interface *interface, const Operation *op) {
  for (int owner = TENSOR_A; owner <= TENSOR_D; ++owner)
    add_pointers(arena, interface, op, owner);
  for (int i = TENSOR_A; i <= TENSOR_D; ++i)
    add(arena, interface, interface_ld_field(arena, op, i), INTERFACE_INT64);
  for (int i = TENSOR_A; i <= TENSOR_D; ++i)
    add(arena, interface, interface_stride_field(arena, op, i), INTERFACE_INT64);
}

// Any other tensor has its fields side by side.
static void add_other_tensor(Arena *arena, Interface *interface, const Operation *op, int index) {
  const Tensor *tensor = &op->tensors[index];
  if (tensor->by_value) {
    add(arena, interface, tensor->name, value_type(tensor->type));
    return;
  }
  add_pointers(arena, interface, op, index);
  if (tensor->role == LAUNCHER_ROLE_INDEX)
    return;
  const char *ld = interface_ld_field(arena, op, index);
  if (*ld)
    add(arena, interface, ld, INTERFACE_INT64);
  add(arena, interface, interface_stride_field(arena, op, index), INTERFACE_INT64);
}

Interface interface_of(Arena *arena, const Operation *operation) {
  const char *const sizes[] = {"m", "n", "k", interface_batch_field(operation)};
  Interface interface = {0};
  for (int i = 0; i < COUNT_OF(sizes); ++i)
    add(arena, &interface, sizes[i], INTERFACE_INT64);
  add_main_tensors(arena, &interface, operation);
  for (TermKind factor = TERM_ALPHA; factor <= TERM_BETA; ++factor)
    if (operation_has_factor(operation, factor))
      add(arena, &interface, kTerms[factor].name, value_type(operation->scalar));
  for (int i = TENSOR_D + 1; i < operation->tensor_count; ++i)
    if (operation->tensors[i].strides_from == i && !tensor_is_internal(&operation->tensors[i]))
      add_other_tensor(arena, &interface, operation, i);
  if (operation->routing.gathers)
    add(arena, &interface, "a_row_count", INTERFACE_INT64);
  if (operation->routing.scatters)
    add(arena, &interface, "d_row_count", INTERFACE_INT64);
  add(arena, &interface, "workspace", INTERFACE_POINTER);
  add(arena, &interface, "workspace_bytes", INTERFACE_SIZE);
  return interface;
}
