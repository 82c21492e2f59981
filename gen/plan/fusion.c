#include "plan/fusion.h"

#include "base/numbers.h"

FusedBytes fusion_matrix_bytes(const Operation *operation) {
  const Epilogue *epilogue = operation->epilogue;
  const int c_bytes =
      epilogue && epilogue->c_use != LAUNCHER_USE_NEVER ? kTypes[operation->d.type].bytes : 0;
  FusedBytes bytes = {c_bytes, c_bytes};
  for (int i = 0; epilogue && i < epilogue->extra_count; ++i) {
    const Extra *extra = &epilogue->extras[i];
    const int own = extra->used && extra->per == PER_ELEMENT ? kTypes[extra->type].bytes : 0;
    bytes = (FusedBytes){bytes.total + own, max_int(bytes.widest, own)};
  }
  return bytes;
}

bool fusion_reads_matrix(const Operation *operation) {
  const Epilogue *epilogue = operation->epilogue;
  bool reads = epilogue && epilogue->c_use != LAUNCHER_USE_NEVER;
  for (int i = 0; epilogue && i < epilogue->extra_count; ++i)
    reads |= epilogue->extras[i].used && epilogue->extras[i].per == PER_ELEMENT &&
             !epilogue->extras[i].value;
  return reads;
}

Per fusion_per(const Plan *plan, const Extra *extra) {
  if (!plan->swapped || (extra->per != PER_ROW && extra->per != PER_COLUMN))
    return extra->per;
  return extra->per == PER_ROW ? PER_COLUMN : PER_ROW;
}

int fusion_early_registers(const Plan *plan) {
  const int elements[] = {[PER_SCALAR] = 1,
                          [PER_ROW] = 2 * plan->warp.m / kWgmmaRows,
                          [PER_COLUMN] = divide_up(plan->warp.n, kWarpThreads),
                          [PER_ELEMENT] = 0};
  int registers = 0;
  for (int i = 0; i < operation_extra_count(&plan->product); ++i) {
    const Extra *extra = &plan->product.epilogue->extras[i];
    if (extra_in_memory(extra))
      registers += elements[fusion_per(plan, extra)] * divide_up(kTypes[extra->type].bytes, 4);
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

static int output_cycles(const Epilogue *epilogue) {
  int cycles = term_cycles(epilogue->value);
  for (int i = 0; i < epilogue->extra_count; ++i)
    if (epilogue->extras[i].value)
      cycles = max_int(cycles, term_cycles(epilogue->extras[i].value));
  return cycles;
}

bool fusion_is_heavy(const Operation *operation) {
  enum { kHeavyCycles = 8 };
  return operation->epilogue && (output_cycles(operation->epilogue) >= kHeavyCycles ||
                                 fusion_matrix_bytes(operation).total > 0);
}

int fusion_cycles(const Plan *plan) {
  // The part of a patch's way from memory that its predecessor does not hide.
  enum { kFetchCycles = 900 };
  const Operation *op = &plan->product;
  if (!op->epilogue)
    return 0;
  const int cycles =
      output_cycles(op->epilogue) + fusion_matrix_bytes(op).total; // about one a byte
  const int fetches = plan->loader == LOADER_TMA && fusion_reads_matrix(op)
                          ? plan->warp.m / kWgmmaRows * divide_up(plan->warp.n, plan->patch.columns)
                          : 0;
  return plan_outputs(plan) * divide_up(plan_tile_threads(plan), 4 * kWarpThreads) * cycles +
         fetches * kFetchCycles;
}
