// The fields of a kernel's arguments. The kernel's structures and the launcher's filling of them
// both come from these lists, so their layout is written once.
#ifndef PLAN_ARGUMENTS_H
#define PLAN_ARGUMENTS_H

#include "plan/plan.h"

typedef struct {
  const char *name;   // `@` stands for the tensor's name
  const char *member; // if the field is part of an EpilogueTensor, that part's name; or null
  const char *type;   // in C++
  int type_bytes, align_bytes;
  int padding_bytes;   // before it, beyond what its alignment asks for
  const char *comment; // adjacent fields that have the same one are declared together

  // The launcher's value is its member `source` or, for a tensor, `tensors[tensor].source`.
  const char *source;
  const Tensor *owner; // as the operation has it; null if the field belongs to no tensor
  int tensor;
  const char *own_name; // of the tensor in the kernel, where a swapped kernel's "a" is B
  LauncherField place;
} ArgumentField;

// One of a kernel's structures. It has no fields if the kernel does not take it.
typedef struct {
  ArgumentField fields[LAUNCHER_MAX_FIELDS];
  int count;
  int bytes, align_bytes;
  bool tensors_have_ld; // whether an EpilogueTensor has that member
} ArgumentList;

ArgumentList arguments_of_kernel(const Plan *plan, LauncherArgument argument);
// The Problem of bench's elementwise kernel, which finds the product where a Problem has A, and a
// gated operation's second product where it has B.
ArgumentList arguments_of_elementwise(const Operation *operation);

LauncherLayout arguments_layout(const ArgumentList *list);

#endif
