// Where a trial's tensors lie in memory, and how the reference sees them. Every array and every
// `index` here follows the operation's table of tensors.
#ifndef VERIFY_BUFFERS_H
#define VERIFY_BUFFERS_H

#include "verify/trial_case.h"

enum { kGuardBytes = 4096 };

typedef struct {
  long long ld, stride;
  int host;            // the tensor whose allocation it lies in; usually its own
  size_t offset_bytes; // within that allocation
  size_t bytes;        // of its own allocation; 0 if it has none
  int align_bytes;
} Buffer;

// Entries past the end of the table get no memory.
void buffers_lay_out(const Operation *operation, const Trial *trial, Buffer buffers[kMaxTensors]);
// `bases` has the address of each allocation.
Problem buffers_problem(const Operation *operation, const Trial *trial,
                        const Buffer buffers[kMaxTensors], const uintptr_t bases[kMaxTensors]);

// A tensor for a job that fills or checks it. It has no data if it is not in memory.
CheckMatrix buffer_matrix(const Operation *operation, const Problem *problem, int index);
// A matrix that has nothing but a type.
CheckMatrix buffer_format(TypeId id);
// The expression of an output; null for an input, and for the linear epilogue's D.
const Term *buffer_expression(const Operation *operation, int index);
static inline bool buffer_is_output(const Operation *operation, int index) {
  return operation->tensors[index].role == LAUNCHER_ROLE_OUTPUT;
}
// For a message: the config's name for it, or a capital one such as "B2".
const char *buffer_name(Arena *arena, const Operation *operation, int index);

#endif
