#include "verify/buffers.h"

#include "base/numbers.h"

static const Tensor *extra_of(const Operation *operation, int slot) {
  const int index = slot - LAUNCHER_FIRST_EXTRA;
  return index >= 0 && index < operation->named_count ? operation_named(operation, index) : NULL;
}

const Term *slot_expression(const Operation *operation, int slot) {
  const Tensor *extra = extra_of(operation, slot);
  return extra ? extra->value : slot == LAUNCHER_D && operation->fused ? operation->d.value : NULL;
}

const char *slot_name(const Operation *operation, int slot) {
  const Tensor *extra = extra_of(operation, slot);
  return extra               ? extra->name
         : slot == kTwinSlot ? "B2"
                             : (const char *[]){"A", "B", "C", "D"}[slot];
}

// The input that a trial in place puts where D is: C or, failing that, the first that is like it.
static int in_place_slot(const Operation *operation) {
  for (int slot = LAUNCHER_FIRST_EXTRA;
       operation->c.use == LAUNCHER_USE_NEVER && extra_of(operation, slot); ++slot) {
    const Tensor *extra = extra_of(operation, slot);
    if (tensor_is_used(extra) && !extra->value && tensor_per(extra) == PER_ELEMENT &&
        extra->type == operation->d.type)
      return slot;
  }
  return LAUNCHER_C;
}

static Slot lay_out(const Operation *operation, const Trial *trial, LauncherOperand operand) {
  const Size *size = &trial->size;
  const Problem sizes = {
      .m = size->m, .n = size->n, .k = size->k, .batch = size->batch, .beta = trial->beta};
  const LauncherOperation descriptor = plan_launcher_operation(operation);
  LauncherMatrix x = launcher_matrix(&descriptor, &sizes, operand);
  if (x.has_twin && trial->joined)
    *(operation->b.row_major ? &x.length : &x.lines) *= 2;
  const Placement place = operand <= LAUNCHER_B ? trial->inputs : trial->outputs;
  const int align = max_int(place.align, 1);
  // Each matrix of D's shape gets a leading dimension of its own.
  const int turn = operand == LAUNCHER_C ? 1 : operand > LAUNCHER_D ? (int)operand - LAUNCHER_C : 0;
  const int padding = place.padding + (place.padding ? turn * align : 0);

  Slot slot = {.ld = launcher_divide_up(x.length + padding, align) * align,
               .align_bytes = max_int(align * x.element_bytes, kMaxVectorBytes),
               .host = (int)operand};
  if (launcher_is_written(&descriptor, operand) ||
      !trial->broadcast[min_int((int)operand, LAUNCHER_C)])
    slot.stride = x.lines * slot.ld + round_up(padding, align);
  if (x.length == 0 || x.lines == 0 || size->batch == 0 ||
      !launcher_is_used(&descriptor, &sizes, operand))
    return slot;
  const long long span = (size->batch - 1) * slot.stride + (x.lines - 1) * slot.ld + x.length;
  const size_t guard_bytes = trial->unguarded ? 0 : kGuardBytes;
  slot.offset_bytes = guard_bytes + (size_t)place.shift * (size_t)x.element_bytes;
  slot.bytes = slot.offset_bytes + (size_t)(span * x.element_bytes) + guard_bytes;
  return slot;
}

void slots_lay_out(const Operation *operation, const Trial *trial, Slot slots[kSlots]) {
  for (int i = 0; i < kSlots; ++i)
    slots[i] = i <= LAUNCHER_D || extra_of(operation, i) ? lay_out(operation, trial, i)
                                                         : (Slot){.host = i};
  if (trial->in_place) {
    slots[in_place_slot(operation)] = slots[LAUNCHER_D];
    slots[in_place_slot(operation)].bytes = 0;
  }
  if (!operation->gated)
    return;
  Slot *twin = &slots[kTwinSlot];
  *twin = slots[LAUNCHER_B];
  if (trial->joined) {
    twin->offset_bytes += (size_t)(trial->size.n * (operation->b.row_major ? 1 : twin->ld) *
                                   type_bytes(operation->b.type));
    twin->bytes = 0;
  } else {
    twin->host = kTwinSlot;
  }
}

Problem slots_problem(const Operation *operation, const Trial *trial, const Slot slots[kSlots],
                      const uintptr_t bases[kSlots]) {
  void *data[kSlots];
  for (int i = 0; i < kSlots; ++i) {
    const int host = slots[i].host;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): device addresses, some of them made up.
    data[i] = slots[host].bytes ? (void *)(bases[host] + slots[i].offset_bytes) : NULL;
  }
  const Slot *a = &slots[LAUNCHER_A], *b = &slots[LAUNCHER_B], *c = &slots[LAUNCHER_C],
             *d = &slots[LAUNCHER_D];
  const Size *size = &trial->size;
  Problem problem = {.a = data[LAUNCHER_A],
                     .b = data[LAUNCHER_B],
                     .b2 = data[kTwinSlot],
                     .c = data[LAUNCHER_C],
                     .d = data[LAUNCHER_D],
                     .m = size->m,
                     .n = size->n,
                     .k = size->k,
                     .batch = size->batch,
                     .lda = a->ld,
                     .ldb = b->ld,
                     .ldc = c->ld,
                     .ldd = d->ld,
                     .stride_a = a->stride,
                     .stride_b = b->stride,
                     .stride_c = c->stride,
                     .stride_d = d->stride,
                     .alpha = trial->alpha,
                     .beta = trial->beta};
  const CheckJob job = {.integers = trial_integer_bound(operation, trial)};
  for (int i = LAUNCHER_FIRST_EXTRA; extra_of(operation, i); ++i) {
    ProblemExtra *extra = &problem.extras[i - LAUNCHER_FIRST_EXTRA];
    if (extra_of(operation, i)->by_value) {
      const CheckMatrix scalar = slot_matrix(operation, &problem, i);
      extra->value = check_value(&job, &scalar, 0, 0, 0);
    } else {
      *extra = (ProblemExtra){data[i], slots[i].ld, slots[i].stride, 0};
    }
  }
  return problem;
}

static CheckMatrix describe(const Problem *p, const Tensor *matrix, ProblemExtra place,
                            long long rows, long long columns) {
  const Type *type = &kTypes[matrix->type];
  return (CheckMatrix){.data = (unsigned char *)place.data,
                       .rows = rows,
                       .columns = columns,
                       .batches = place.stride ? p->batch : 1,
                       .ld = place.ld,
                       .stride = place.stride,
                       .row_major = matrix->row_major,
                       .bytes = type_bytes(matrix->type),
                       .exponent_bits = type->exponent_bits,
                       .fraction_bits = type->fraction_bits,
                       .is_unsigned = matrix->type == TYPE_U8};
}

static CheckMatrix describe_extra(const Operation *operation, const Problem *p, int slot) {
  enum { kScaleSpreadBits = 14, kIntegerSpreadBits = 32 };
  const Tensor *extra = extra_of(operation, slot);
  const Per per = tensor_per(extra);
  CheckMatrix x = describe(p, extra, p->extras[slot - LAUNCHER_FIRST_EXTRA],
                           per == PER_ROW || per == PER_ELEMENT ? p->m : 1,
                           per == PER_COLUMN || per == PER_ELEMENT ? p->n : 1);
  if (extra->type == TYPE_S32)
    x.spread_bits = kIntegerSpreadBits;
  else if (type_is_integer(operation->accumulator) && !type_is_integer(extra->type))
    x.spread_bits = kScaleSpreadBits;
  // With its few values, a scalar or vector should have others in each trial.
  x.seed = (unsigned long long)(kSlots * (p->k % 1000));
  return x;
}

CheckMatrix slot_matrix(const Operation *operation, const Problem *p, int slot) {
  CheckMatrix x = {0};
  if (slot == LAUNCHER_A)
    x = describe(p, &operation->a, (ProblemExtra){p->a, p->lda, p->stride_a, 0}, p->m, p->k);
  else if (slot == LAUNCHER_B || slot == kTwinSlot)
    x = describe(p, &operation->b,
                 (ProblemExtra){slot == kTwinSlot ? p->b2 : p->b, p->ldb, p->stride_b, 0}, p->k,
                 p->n);
  else if (slot == LAUNCHER_C)
    x = describe(p, &operation->d, (ProblemExtra){p->c, p->ldc, p->stride_c, 0}, p->m, p->n);
  else if (slot == LAUNCHER_D)
    x = describe(p, &operation->d, (ProblemExtra){p->d, p->ldd, p->stride_d, 0}, p->m, p->n);
  else if (extra_of(operation, slot))
    x = describe_extra(operation, p, slot);
  x.seed += (unsigned)slot + 1;
  return x;
}
