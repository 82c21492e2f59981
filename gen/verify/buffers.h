// Where a trial's operands lie in memory, and how the reference sees them.
#ifndef VERIFY_BUFFERS_H
#define VERIFY_BUFFERS_H

#include "verify/trial_case.h"

// A slot is a LauncherOperand, or a gated operation's second B.
enum { kTwinSlot = LAUNCHER_MAX_OPERANDS, kSlots, kGuardBytes = 4096 };

typedef struct {
  long long ld, stride;
  size_t offset_bytes,
      bytes; // of the matrix within its buffer, and of the buffer; 0 if it has none
  int align_bytes;
  int host; // the slot whose buffer it lies in
} Slot;

void slots_lay_out(const Operation *operation, const Trial *trial, Slot slots[kSlots]);
// `bases` has the address of each slot's buffer.
Problem slots_problem(const Operation *operation, const Trial *trial, const Slot slots[kSlots],
                      const uintptr_t bases[kSlots]);

// For a job that fills or checks it. It has no data if it is not in memory.
CheckMatrix slot_matrix(const Operation *operation, const Problem *problem, int slot);
// The expression of an output; null for an input, and for the linear epilogue's D.
const Term *slot_expression(const Operation *operation, int slot);
static inline bool slot_is_output(const Operation *operation, int slot) {
  return slot == LAUNCHER_D || slot_expression(operation, slot);
}
const char *slot_name(const Operation *operation, int slot);

#endif
