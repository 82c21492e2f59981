#include "plan/fusion.h"

#include "base/numbers.h"

// C, or a named input or output that has rows and columns.
static bool is_fused_matrix(const Operation *operation, const Tensor *tensor) {
  return operation->fused && tensor != &operation->d && tensor->role != LAUNCHER_ROLE_OPERAND &&
         tensor_is_used(tensor) && tensor_per(tensor) == PER_ELEMENT;
}

FusedBytes fusion_matrix_bytes(const Operation *operation) {
  FusedBytes bytes = {0};
  for (int i = 0; i < operation->tensor_count; ++i) {
    const Tensor *tensor = &operation->tensors[i];
    if (!is_fused_matrix(operation, tensor))
      continue;
    bytes.total += type_bytes(tensor->type);
    bytes.widest = max_int(bytes.widest, type_bytes(tensor->type));
  }
  return bytes;
}

bool fusion_reads_matrix(const Operation *operation) {
  for (int i = 0; i < operation->tensor_count; ++i)
    if (is_fused_matrix(operation, &operation->tensors[i]) &&
        operation->tensors[i].role == LAUNCHER_ROLE_INPUT)
      return true;
  return false;
}

int fusion_early_registers(const Plan *plan) {
  const int elements[] = {[PER_SCALAR] = 1,
                          [PER_ROW] = 2 * plan->warp.m / kWgmmaRows,
                          [PER_COLUMN] = divide_up(plan->warp.n, kWarpThreads),
                          [PER_ELEMENT] = 0};
  int registers = 0;
  for (int i = 0; i < plan->product.named_count; ++i) {
    const Tensor *extra = operation_named(&plan->product, i);
    if (tensor_in_memory(extra))
      registers += elements[tensor_per(extra)] * divide_up(type_bytes(extra->type), 4);
  }
  return registers;
}

static void count_instructions(const Term *term, int *instructions, int *special) {
  const TermInfo *info = &kTerms[term->kind];
  *instructions += info->instructions, *special += info->special;
  for (int i = 0; i < info->operands; ++i)
    count_instructions(term->operands[i], instructions, special);
}

// Each of an SM's four schedulers issues an instruction a cycle, and one for the special-function
// unit every eight. Outputs mostly share their terms with D, so the largest expression counts.
static int term_cycles(const Term *term) {
  int instructions = 0, special = 0;
  count_instructions(term, &instructions, &special);
  return max_int(instructions * 6 / 5, 8 * special);
}

static int output_cycles(const Operation *operation) {
  int cycles = 0;
  for (int i = 0; i < operation->tensor_count; ++i)
    if (operation->tensors[i].value)
      cycles = max_int(cycles, term_cycles(operation->tensors[i].value));
  return cycles;
}

bool fusion_is_heavy(const Operation *operation) {
  enum { kHeavyCycles = 8 };
  return operation->fused &&
         (output_cycles(operation) >= kHeavyCycles || fusion_matrix_bytes(operation).total > 0);
}

int fusion_cycles(const Plan *plan) {
  // The part of a patch's way from memory that its predecessor does not hide.
  enum { kFetchCycles = 900 };
  const Operation *op = &plan->product;
  if (!op->fused)
    return 0;
  const int cycles = output_cycles(op) + fusion_matrix_bytes(op).total; // about one a byte
  const int fetches = plan->loader == LOADER_TMA && fusion_reads_matrix(op)
                          ? plan->warp.m / kWgmmaRows * divide_up(plan->warp.n, plan->patch.columns)
                          : 0;
  return plan_outputs(plan) * divide_up(plan_tile_threads(plan), 4 * kWarpThreads) * cycles +
         fetches * kFetchCycles;
}
