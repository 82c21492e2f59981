#include "run/trial.h"

#include "base/numbers.h"
#include "base/text.h"

enum { kOperands = 4, kGuardBytes = 4096 };

typedef struct {
  long long ld, stride;
  size_t offset_bytes, bytes; // of the matrix within its buffer, and of the buffer; 0 if unused
  int align_bytes;
} Buffer;

static Matrix matrix_of(const Operation *operation, LauncherOperand operand) {
  return operand == LAUNCHER_A ? operation->a : operand == LAUNCHER_B ? operation->b : operation->d;
}

static Buffer lay_out(const Operation *operation, const Trial *trial, LauncherOperand operand) {
  const Size *size = &trial->size;
  const Problem sizes = {.m = size->m, .n = size->n, .k = size->k, .batch = size->batch};
  const LauncherOperation launcher_operation = plan_launcher_operation(operation);
  const LauncherMatrix x = launcher_matrix(&launcher_operation, &sizes, operand);
  const Placement place = operand <= LAUNCHER_B ? trial->inputs : trial->outputs;
  const int align = max_int(place.align, 1);
  // C gets a different leading dimension from D's, unless it is D.
  const int padding =
      place.padding + (operand == LAUNCHER_C && !trial->in_place && place.padding ? align : 0);

  Buffer buffer = {.ld = launcher_divide_up(x.length + padding, align) * align,
                   .align_bytes = max_int(align * x.element_bytes, kMaxVectorBytes)};
  if (operand == LAUNCHER_D || !trial->broadcast[operand])
    buffer.stride = x.lines * buffer.ld + round_up(padding, align);
  if (x.length == 0 || x.lines == 0 || size->batch == 0 ||
      (operand == LAUNCHER_C && (trial->beta == 0 || trial->in_place)))
    return buffer;
  const long long span = (size->batch - 1) * buffer.stride + (x.lines - 1) * buffer.ld + x.length;
  const size_t guard_bytes = trial->unguarded ? 0 : kGuardBytes;
  buffer.offset_bytes = guard_bytes + (size_t)place.shift * (size_t)x.element_bytes;
  buffer.bytes = buffer.offset_bytes + (size_t)(span * x.element_bytes) + guard_bytes;
  return buffer;
}

static Problem assemble(const Trial *trial, const Buffer *buffers, const uintptr_t *bases) {
  void *data[kOperands];
  for (int i = 0; i < kOperands; ++i)
    // NOLINTNEXTLINE(performance-no-int-to-ptr): device addresses, some of them made up.
    data[i] = buffers[i].bytes ? (void *)(bases[i] + buffers[i].offset_bytes) : NULL;
  const Size *size = &trial->size;
  return (Problem){data[0],
                   data[1],
                   data[trial->in_place ? 3 : 2],
                   data[3],
                   size->m,
                   size->n,
                   size->k,
                   size->batch,
                   buffers[0].ld,
                   buffers[1].ld,
                   buffers[2].ld,
                   buffers[3].ld,
                   buffers[0].stride,
                   buffers[1].stride,
                   buffers[2].stride,
                   buffers[3].stride,
                   trial->alpha,
                   trial->beta,
                   NULL,
                   0};
}

Problem trial_problem(const Operation *operation, const Trial *trial) {
  Buffer buffers[kOperands];
  uintptr_t bases[kOperands];
  for (int i = 0; i < kOperands; ++i) {
    buffers[i] = lay_out(operation, trial, i);
    bases[i] = (uintptr_t)(i + 1) << 48;
  }
  return assemble(trial, buffers, bases);
}

bool trial_fits(Device *device, const Operation *operation, Size size) {
  const double m = (double)size.m, n = (double)size.n, k = (double)size.k;
  // Even an empty batch must have strides that fit their type.
  const double bytes =
      fmax((double)size.batch, 1) *
      ((m + n) * k * kTypes[operation->a.type].bytes + 2 * m * n * kTypes[operation->d.type].bytes);
  return bytes <= device->memory_bytes ||
         run_fail(device->run, "its matrices need %.3g GB, and %s has %.3g GB", bytes / 1e9,
                  device->name, device->memory_bytes / 1e9);
}

CheckMatrix trial_matrix(const Operation *operation, const Problem *p, LauncherOperand operand) {
  const void *const data[] = {p->a, p->b, p->c, p->d};
  const long long ld[] = {p->lda, p->ldb, p->ldc, p->ldd};
  const long long stride[] = {p->stride_a, p->stride_b, p->stride_c, p->stride_d};
  const Matrix matrix = matrix_of(operation, operand);
  const Type *type = &kTypes[matrix.type];
  return (CheckMatrix){.data = (unsigned char *)data[operand],
                       .rows = operand == LAUNCHER_B ? p->k : p->m,
                       .columns = operand == LAUNCHER_A ? p->k : p->n,
                       .batches = stride[operand] ? p->batch : 1,
                       .ld = ld[operand],
                       .stride = stride[operand],
                       .row_major = matrix.row_major,
                       .bytes = type->bytes,
                       .exponent_bits = type->exponent_bits,
                       .fraction_bits = type->fraction_bits,
                       .seed = operand + 1,
                       .is_unsigned = matrix.type == TYPE_U8};
}

typedef struct {
  Device *device;
  Buffer buffers[kOperands];
  unsigned char *memory[kOperands];
  CheckMatrix matrices[kOperands];
  unsigned char *workspace; // with its guard zones
  CheckJob job;
} Operands;

static bool run_step(Operands *operands, CheckStep step, int operand, CheckReport *report) {
  CheckJob job = operands->job;
  job.step = step;
  job.x = operands->matrices[operand];
  job.count = check_indices(step, &job.x);
  if (step == CHECK_SCAN) {
    job.x.data = operands->memory[operand];
    job.count = (long long)operands->buffers[operand].bytes;
  }
  return operands->device->check(operands->device, &job, report);
}

// Each check poisons what it has seen, so that in the end a buffer must hold nothing but poison.
static bool check_operand(Operands *operands, int operand) {
  Run *run = operands->device->run;
  const char name = (char)('A' + operand);
  CheckReport r;
  if (!run_step(operands, operand == LAUNCHER_D ? CHECK_COMPARE : CHECK_ERASE, operand, &r))
    return false;
  if (r.faults > 0)
    return run_fail(run,
                    "%llu elements of %c are %s, such as row %lld, column %lld of batch %lld: %.9g "
                    "instead of %.9g%s",
                    r.faults, name, operand == LAUNCHER_D ? "wrong" : "overwritten", r.row,
                    r.column, r.batch, r.found, r.expected,
                    r.bound > 0 ? arena_format(run->arena, " +- %.3g", r.bound) : "");
  if (!run_step(operands, CHECK_SCAN, operand, &r))
    return false;
  return r.faults == 0 ||
         run_fail(run, "%llu bytes outside %c are overwritten, such as byte %lld from its start",
                  r.faults, name, r.column - (long long)operands->buffers[operand].offset_bytes);
}

static bool check_workspace(Operands *operands, size_t bytes) {
  for (int i = 0; i < 2; ++i) {
    const CheckJob job = {.step = CHECK_SCAN,
                          .count = kGuardBytes,
                          .x = {.data = operands->workspace + (i ? kGuardBytes + bytes : 0)}};
    CheckReport r;
    if (!operands->device->check(operands->device, &job, &r))
      return false;
    if (r.faults > 0)
      return run_fail(operands->device->run, "%llu bytes outside the workspace are overwritten",
                      r.faults);
  }
  return true;
}

// The worst cases of a sum of K terms in any order. docs/verification.md gives the reasons.
static void set_accuracy(CheckJob *job, const Operation *op, const Trial *trial) {
  enum { kIntegers = 4, kFp8InstructionK = 32, kFp8Truncations = kFp8InstructionK + 2 };
  const double k = (double)trial->size.k;
  int fraction_bits = kTypes[op->accumulator].fraction_bits;
  job->epsilon = ldexp(1, -kTypes[operation_scalar(op)].fraction_bits);
  job->sum_error = ldexp(k, -fraction_bits);
  job->sum_floor = op->accumulator == TYPE_F16 ? k * 0x1p-24 : 0;
  if (type_is_fp8(op->a.type)) {
    const double short_k = op->fast_accum ? k : fmin(k, kFp8PromotionK);
    job->sum_error +=
        ldexp(ceil(short_k / kFp8InstructionK) * kFp8Truncations, -kFp8SumFractionBits);
    fraction_bits = op->fast_accum ? kFp8SumFractionBits : fraction_bits;
  }
  job->exact_magnitude = ldexp(2, fraction_bits);
  // Smaller integers keep a long sum exact in a short format. A product's mean size is about 5.
  const bool roomy = type_is_integer(op->accumulator) || 8 * k < job->exact_magnitude;
  job->integers = !trial->integers ? 0 : roomy ? kIntegers : 1;
}

static bool run_allocated(Operands *operands, const Operation *operation, const Trial *trial,
                          Contender contender) {
  Device *device = operands->device;
  uintptr_t bases[kOperands];
  for (int i = 0; i < kOperands; ++i)
    bases[i] = (uintptr_t)operands->memory[i];
  Problem problem = assemble(trial, operands->buffers, bases);
  problem.workspace = operands->workspace ? operands->workspace + kGuardBytes : NULL;
  problem.workspace_bytes = contender.workspace_bytes;
  CheckMatrix *x = operands->matrices;
  for (int i = 0; i < kOperands; ++i)
    x[i] = trial_matrix(operation, &problem, i);
  operands->job =
      (CheckJob){.a = x[0], .b = x[1], .c = x[2], .alpha = trial->alpha, .beta = trial->beta};
  set_accuracy(&operands->job, operation, trial);

  for (int i = LAUNCHER_A; i <= LAUNCHER_C; ++i)
    if (x[i].data && !run_step(operands, CHECK_FILL, i, NULL))
      return false;
  // Far longer than the slowest kernel takes, also under a sanitizer.
  const double seconds =
      30 + (double)problem.m * (double)problem.n * (double)problem.k * (double)problem.batch / 1e9;
  if (!contender.launch(contender.context, &problem) || !device->wait(device, seconds))
    return false;
  for (int i = LAUNCHER_D; i >= LAUNCHER_A; --i)
    if (operands->memory[i] && !check_operand(operands, i))
      return false;
  return !operands->workspace || check_workspace(operands, contender.workspace_bytes);
}

bool trial_run(Device *device, const Operation *operation, const Trial *trial,
               Contender contender) {
  Operands operands = {.device = device};
  bool ok = true;
  for (int i = 0; ok && i < kOperands; ++i) {
    const Buffer buffer = operands.buffers[i] = lay_out(operation, trial, i);
    if (buffer.bytes > 0)
      ok =
          (operands.memory[i] = device->allocate(device, buffer.bytes, buffer.align_bytes)) != NULL;
  }
  const size_t guarded_bytes = contender.workspace_bytes + 2 * (size_t)kGuardBytes;
  if (ok && contender.workspace_bytes > 0)
    ok = (operands.workspace =
              device->allocate(device, guarded_bytes, LAUNCHER_WORKSPACE_ALIGN_BYTES)) != NULL;
  ok = ok && run_allocated(&operands, operation, trial, contender);
  if (operands.workspace)
    device->release(device, operands.workspace, guarded_bytes);
  for (int i = 0; i < kOperands; ++i)
    if (operands.memory[i])
      device->release(device, operands.memory[i], operands.buffers[i].bytes);
  return ok;
}

const char *trial_describe(Arena *arena, const Trial *trial) {
  const Size *size = &trial->size;
  Text text;
  text_open(&text);
  fprintf(text.stream, "%lldx%lldx%lld", size->m, size->n, size->k);
  if (size->batch != 1)
    fprintf(text.stream, "x%lld", size->batch);
  fputs(trial->inputs.padding || trial->outputs.padding ? ", padded" : "", text.stream);
  fputs(trial->inputs.shift || trial->outputs.shift ? ", shifted" : "", text.stream);
  for (int i = 0; i < COUNT_OF(trial->broadcast); ++i)
    if (trial->broadcast[i])
      fprintf(text.stream, ", one %c", 'A' + i);
  fprintf(text.stream, "%s, alpha %g, beta %g, %s", trial->in_place ? ", in place" : "",
          trial->alpha, trial->beta, trial->integers ? "small integers" : "random values");
  return text_close(&text, arena);
}
