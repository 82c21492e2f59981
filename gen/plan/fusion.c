#include "plan/fusion.h"

#include "base/numbers.h"
#include "plan/layout.h"

bool fusion_is_matrix(const Operation *operation, const Tensor *tensor) {
  return operation->fused && tensor != &operation->d && tensor_in_epilogue(tensor) &&
         tensor_is_used(tensor) && tensor_per(tensor) == PER_ELEMENT;
}

FusedBytes fusion_matrix_bytes(const Operation *operation) {
  FusedBytes bytes = {0};
  for (int i = 0; i < operation->tensor_count; ++i) {
    const Tensor *tensor = &operation->tensors[i];
    if (!fusion_is_matrix(operation, tensor))
      continue;
    bytes.total += type_bytes(tensor->type);
    bytes.widest = max_int(bytes.widest, type_bytes(tensor->type));
  }
  return bytes;
}

bool fusion_reads_matrix(const Operation *operation) {
  for (int i = 0; i < operation->tensor_count; ++i)
    if (fusion_is_matrix(operation, &operation->tensors[i]) &&
        operation->tensors[i].role == LAUNCHER_ROLE_INPUT)
      return true;
  return false;
}

bool fusion_reads_vector(const Operation *operation) {
  for (int i = 0; i < operation->named_count; ++i) {
    const Tensor *tensor = operation_named(operation, i);
    const Per per = tensor_per(tensor);
    if (tensor_is_used(tensor) && !tensor->value && (per == PER_ROW || per == PER_COLUMN))
      return true;
  }
  return false;
}

int fusion_early_registers(const Plan *plan) {
  // A thread has two rows of each instruction, and a warp's lanes share a vector along the columns.
  const int elements[] = {[PER_SCALAR] = 1,
                          [PER_ROW] = 2 * plan->warp.m / kWgmmaRows,
                          [PER_COLUMN] = divide_up(plan->warp.n, kWarpThreads),
                          [PER_ELEMENT] = 0};
  int registers = 0;
  for (int i = 0; i < plan->product.named_count; ++i) {
    const Tensor *tensor = operation_named(&plan->product, i);
    if (tensor_in_memory(tensor) && !tensor->value)
      registers += elements[tensor_per(tensor)] * divide_up(type_bytes(tensor->type), kWordBytes);
  }
  return registers;
}

static void count_instructions(const Term *term, int *instructions, int *special) {
  const TermInfo *info = &kTerms[term->kind];
  *instructions += info->instructions;
  *special += info->special;
  for (int i = 0; i < info->operands; ++i)
    count_instructions(term->operands[i], instructions, special);
}

// A scheduler issues five instructions in six cycles here, and one for the special-function unit
// in eight.
static int term_cycles(const Term *term) {
  enum { kIssuedInstructions = 5, kIssueCycles = 6, kSpecialCycles = 8 };
  int instructions = 0, special = 0;
  count_instructions(term, &instructions, &special);
  return max_int(instructions * kIssueCycles / kIssuedInstructions, kSpecialCycles * special);
}

// For each element. A reduction down the columns shuffles several values for each.
static int reduction_cycles(const Tensor *output) {
  enum { kPlainCycles = 1, kLogSumExpCycles = 10, kColumnFactor = 3 };
  return (output->reduction == REDUCTION_LOGSUMEXP ? kLogSumExpCycles : kPlainCycles) *
         (tensor_per(output) == PER_COLUMN ? kColumnFactor : 1);
}

// Outputs mostly share their terms with D, so only the largest expression counts.
static int output_cycles(const Operation *operation) {
  int largest = 0, reducing = 0;
  for (const Tensor *x = operation->tensors; x < operation->tensors + operation->tensor_count;
       ++x) {
    largest = max_int(largest, x->value ? term_cycles(x->value) : 0);
    reducing += tensor_is_reduced(x) ? reduction_cycles(x) : 0;
  }
  return largest + reducing;
}

bool fusion_is_heavy(const Operation *operation) {
  enum { kHeavyCycles = 8 };
  return operation->fused &&
         (output_cycles(operation) >= kHeavyCycles || fusion_matrix_bytes(operation).total > 0);
}

int fusion_cycles(const Plan *plan) {
  // How much of a subtile's latency is not hidden behind the subtile before it.
  enum { kFetchCycles = 900 };
  const Operation *op = &plan->product;
  if (!op->fused)
    return 0;
  // Moving the matrices takes about a cycle for each byte.
  const int element_cycles = output_cycles(op) + fusion_matrix_bytes(op).total;
  const int warps_per_scheduler = divide_up(plan_tile_threads(plan), kSmSchedulers * kWarpThreads);
  const int fetches = plan->epilogue.fetches ? subtile_count(plan) : 0;
  return plan_outputs(plan) * warps_per_scheduler * element_cycles + fetches * kFetchCycles;
}
