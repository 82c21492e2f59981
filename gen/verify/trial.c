#include "verify/trial.h"

#include "base/numbers.h"
#include "base/text.h"
#include "plan/fusion.h"
#include "verify/buffers.h"
#include "verify/checkpoint.h"
#include "verify/indices.h"
#include "verify/postfix.h"

Problem trial_problem(const Operation *operation, const Trial *trial) {
  enum { kApartBits = 48 }; // so far apart that no two tensors overlap
  Buffer buffers[kMaxTensors];
  uintptr_t bases[kMaxTensors];
  buffers_lay_out(operation, trial, buffers);
  for (int i = 0; i < kMaxTensors; ++i)
    bases[i] = (uintptr_t)(i + 1) << kApartBits;
  return buffers_problem(operation, trial, buffers, bases);
}

bool trial_fits(Device *device, const Operation *operation, Size size) {
  const double m = (double)size.m, n = (double)size.n, k = (double)size.k;
  // Even an empty batch must have strides that fit their type.
  const double batch = fmax((double)size.batch, 1);
  const double operand_lines =
      m * (operation->a.unbatched ? 1 : batch) +
      n * operation_products(operation) * (operation->b.unbatched ? 1 : batch);
  const double bytes =
      operand_lines * k * type_bytes(tensor_given_type(&operation->a)) +
      m * n * (operation->d.unbatched ? 1 : batch) *
          (2 * type_bytes(operation->d.type) + fusion_matrix_bytes(operation).total +
           (operation_reduces(operation) ? (double)sizeof(CheckRange) / kCheckPatch : 0));
  return bytes <= device->memory_bytes ||
         runner_fail(device->runner, "its matrices need %.3g GB, and %s has %.3g GB", bytes / 1e9,
                     device->name, device->memory_bytes / 1e9);
}

typedef struct {
  Device *device;
  const Operation *operation;
  Size size;
  Buffer buffers[kMaxTensors];
  unsigned char *memory[kMaxTensors];
  CheckMatrix matrices[kMaxTensors];
  unsigned char *workspace; // with its guard zones
  CheckJob job;
  Arena scratch;
  CheckRouting *parts; // of a routed problem
  int part_count;
  double slack;
  Coverage *coverage;
} Operands;

// The reference first reduces each patch of the product by itself, and then joins those.
static bool run_reduction(Operands *operands, CheckJob job, const Tensor *output,
                          CheckReport *report) {
  static const CheckReduction kReductions[REDUCTION_COUNT] = {[REDUCTION_SUM] = CHECK_SUM,
                                                              [REDUCTION_MAX] = CHECK_LARGEST,
                                                              [REDUCTION_MIN] = CHECK_SMALLEST,
                                                              [REDUCTION_LOGSUMEXP] =
                                                                  CHECK_LOG_SUM_EXP};
  Device *device = operands->device;
  job.reduction = (unsigned char)kReductions[output->reduction];
  job.per_row = tensor_per(output) == PER_ROW;
  job.per_column = tensor_per(output) == PER_COLUMN;
  job.reduces_in_f32 = operation_real(operands->operation) == TYPE_F32;
  job.x.rows = operands->size.m;
  job.x.columns = operands->size.n;
  const CheckMatrix covered = {.rows = check_end_row(&job) - job.routing.first_row,
                               .columns = job.x.columns,
                               .batches = job.routing.batches ? job.routing.batches
                                                              : operands->size.batch};
  const long long down = check_ranges_down(&job), across = check_ranges_across(&job);
  const size_t bytes = (size_t)(covered.batches * down * across + 1) * sizeof(CheckRange);
  unsigned char *ranges = device->allocate(device, bytes, kMaxVectorBytes);
  if (!ranges)
    return false;
  job.ranges = (CheckRange *)ranges;
  job.count = check_indices(CHECK_COMPARE, &covered);
  bool ok = device->check(device, &job, report);
  job.step = CHECK_REDUCED;
  job.count = covered.batches * (job.per_row ? down : job.per_column ? across : 1);
  ok = ok && device->check(device, &job, report);
  device->release(device, ranges, bytes);
  // Coverage counts the elements of the product.
  report->unjudged *= (unsigned long long)((job.per_row ? 1 : covered.rows) *
                                           (job.per_column ? 1 : covered.columns));
  return ok;
}

// `part` is null for all of the tensor as it lies in memory.
static bool run_step(Operands *operands, CheckStep step, int index, const CheckRouting *part,
                     CheckReport *report) {
  CheckJob job = operands->job;
  job.step = step;
  CheckMatrix covered = job.x = operands->matrices[index];
  if (part) {
    job.routing = *part;
    job.routing.x_rows = operands->operation->tensors[index].indexed ? part->x_rows : NULL;
    covered.rows = part->end_row - part->first_row;
    covered.batches = part->batches;
  }
  job.count = check_indices(step, &covered);
  const Tensor *d = &operands->operation->d;
  const bool of_scaled_d = d->scales_at && (index == TENSOR_D || index == d->scales_at);
  if (of_scaled_d) {
    job.d = operands->matrices[TENSOR_D];
    job.d_scale = operands->matrices[d->scales_at];
    job.rounds_d_scales_up = d->scale.rounds_up;
  }
  const Term *term = buffer_expression(operands->operation, of_scaled_d ? TENSOR_D : index);
  if (step == CHECK_SCAN) {
    job.x.data = operands->memory[index];
    job.count = (long long)operands->buffers[index].bytes;
  } else if (term) {
    job.expression = postfix_of(operands->operation, term);
    job.expression.slack = operands->slack;
  }
  if (step == CHECK_COMPARE && tensor_is_reduced(&operands->operation->tensors[index]))
    return run_reduction(operands, job, &operands->operation->tensors[index], report);
  return operands->device->check(operands->device, &job, report);
}

static bool check_part(Operands *operands, CheckStep step, int index, const CheckRouting *part) {
  Runner *runner = operands->device->runner;
  const bool output = buffer_is_output(operands->operation, index);
  CheckReport r;
  if (!run_step(operands, step, index, part, &r))
    return false;
  if (output)
    operands->coverage->unjudged[index] += r.unjudged;
  const CheckFinding at = r.fault;
  return r.faults == 0 ||
         runner_fail(
             runner,
             "%llu elements of %s are %s, such as row %lld, column %lld of batch %lld: %.9g "
             "instead of %.9g%s",
             r.faults, buffer_name(operands->device->runner->arena, operands->operation, index),
             output ? "wrong" : "overwritten", at.row, at.column, at.batch, at.found, at.expected,
             at.bound > 0 ? arena_format(runner->arena, " +- %.3g", at.bound) : "");
}

// Whatever no part covers must still be poison in the end.
static bool check_elements(Operands *operands, CheckStep step, int index) {
  if (!operands->parts || !buffer_is_output(operands->operation, index))
    return check_part(operands, step, index, NULL);
  // A group without rows has nothing but the outputs that are reduced over them.
  const bool has_rows = operands->operation->tensors[index].row_axis == LAUNCHER_AXIS_M;
  bool ok = true;
  for (const CheckRouting *part = operands->parts;
       ok && part < operands->parts + operands->part_count; ++part)
    ok = (has_rows && part->first_row == part->end_row) || check_part(operands, step, index, part);
  return ok;
}

static bool check_surroundings(Operands *operands, int index) {
  CheckReport r;
  if (!run_step(operands, CHECK_SCAN, index, NULL, &r))
    return false;
  return r.faults == 0 ||
         runner_fail(operands->device->runner,
                     "%llu bytes outside %s are overwritten, such as byte %lld from its start",
                     r.faults,
                     buffer_name(operands->device->runner->arena, operands->operation, index),
                     r.fault.column - (long long)operands->buffers[index].offset_bytes);
}

// D's scales have been checked before, and the reference cannot know the bytes of packed weights,
// or indices.
static CheckStep final_step(const Operation *operation, int index) {
  const bool is_d_scales = index > TENSOR_D && index == operation->d.scales_at;
  if (is_d_scales || tensor_is_packed(&operation->tensors[index]) ||
      operation->tensors[index].role == LAUNCHER_ROLE_INDEX)
    return CHECK_POISON;
  return buffer_is_output(operation, index) ? CHECK_COMPARE : CHECK_ERASE;
}

// Each check poisons what it has seen, so that in the end a buffer must hold nothing but poison.
// The outputs go first, since their reference reads A and B.
// D and its scales are each held against the other, so the scales are poisoned only after both.
static bool check_buffers(Operands *operands) {
  const int d_scales = operands->operation->d.scales_at;
  bool ok = !d_scales || !operands->matrices[d_scales].data ||
            check_elements(operands, CHECK_SCALES, d_scales);
  for (int outputs = 1; outputs >= 0; --outputs) {
    for (int i = 0; ok && i < operands->operation->tensor_count; ++i) {
      const bool overwritten = i != TENSOR_D && operands->buffers[i].host == TENSOR_D;
      if (operands->matrices[i].data && !overwritten &&
          buffer_is_output(operands->operation, i) == outputs)
        ok = check_elements(operands, final_step(operands->operation, i), i);
    }
  }
  for (int i = 0; ok && i < kMaxTensors; ++i)
    ok = !operands->memory[i] || check_surroundings(operands, i);
  return ok;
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
      return runner_fail(operands->device->runner,
                         "%llu bytes outside the workspace are overwritten", r.faults);
  }
  return true;
}

// The worst cases of a sum of K terms in any order. docs/verification.md gives the reasons.
static void set_accuracy(CheckJob *job, const Operation *op, const Trial *trial) {
  enum { kFp8InstructionK = 32, kFp8Truncations = kFp8InstructionK + 2 };
  enum { kTf32x3Epsilons = 5, kScaleEpsilons = 2 };
  static const double kSmallestF16 = 0x1p-24;
  const double k = (double)trial->size.k;
  job->epsilon = ldexp(1, -kTypes[operation_sum(op)].fraction_bits);
  job->sum_error = ldexp(k, -kTypes[op->accumulator].fraction_bits);
  job->sum_floor = op->accumulator == TYPE_F16 ? k * kSmallestF16 : 0;
  if (op->tf32x3)
    job->sum_error += kTf32x3Epsilons * job->epsilon;
  if (operation_is_scaled(op) || job->exact_weights)
    job->sum_error += kScaleEpsilons * job->epsilon;
  if (type_is_fp8(op->a.type)) {
    const double short_k = op->fast_accum ? k : fmin(k, kFp8PromotionK);
    job->sum_error +=
        ldexp(ceil(short_k / kFp8InstructionK) * kFp8Truncations, -kFp8SumFractionBits);
  }
  // A computed scale is no integer.
  job->exact_magnitude = operation_quantizes(op) ? 0 : trial_exact_magnitude(op);
  job->integers = trial_integer_bound(op, trial);
}

// Those after D. `x` has a matrix for each tensor.
static void describe_later_tensors(CheckJob *job, const Operation *op, const CheckMatrix *x) {
  const CheckMatrix none = {0};
  for (int i = TENSOR_FIRST_NAMED; i < op->tensor_count; ++i) {
    const Tensor *tensor = &op->tensors[i];
    if (tensor->role == LAUNCHER_ROLE_INPUT) {
      job->inputs[job->input_count++] = x[i];
    } else if (tensor->role == LAUNCHER_ROLE_OPERAND) {
      job->b2 = x[i];
      job->b2_scale = tensor->scales_at ? x[tensor->scales_at] : none;
    }
  }
  job->scaled = operation_is_scaled(op);
  job->a_scale = op->a.scales_at ? x[op->a.scales_at] : none;
  job->b_scale = op->b.scales_at ? x[op->b.scales_at] : none;
  job->codes = buffer_format(op->a.type);
  job->rounds_scales_up = op->a.scale.rounds_up;
}

// Packed weights get their values through a checkpoint, which stays for the reference to read.
static bool fill_input(Operands *operands, const Trial *trial, const Problem *problem, int index) {
  const Operation *op = operands->operation;
  if (op->tensors[index].role == LAUNCHER_ROLE_INDEX)
    return indices_write(operands->device, op, trial, index, problem);
  if (!tensor_is_packed(&op->tensors[index]))
    return run_step(operands, CHECK_FILL, index, NULL, NULL);
  CheckJob *job = &operands->job;
  CheckWeights *weights = index == TENSOR_B ? &job->b_weights : &job->b2_weights;
  return checkpoint_open(weights, operands->device, op, index, problem, job->integers != 0) &&
         checkpoint_pack(weights, operands->device, op, index, problem);
}

static bool run_allocated(Operands *operands, const Operation *operation, const Trial *trial,
                          Implementation implementation) {
  Device *device = operands->device;
  uintptr_t bases[kMaxTensors];
  for (int i = 0; i < kMaxTensors; ++i)
    bases[i] = (uintptr_t)operands->memory[i];
  Problem problem = buffers_problem(operation, trial, operands->buffers, bases);
  problem.workspace = operands->workspace ? operands->workspace + kGuardBytes : NULL;
  problem.workspace_bytes = implementation.workspace_bytes;
  CheckMatrix *x = operands->matrices;
  for (int i = 0; i < operation->tensor_count; ++i)
    x[i] = buffer_matrix(operation, &problem, i);
  const LauncherOperation descriptor = plan_launcher_operation(operation);
  CheckJob *job = &operands->job;
  *job = (CheckJob){.a = x[TENSOR_A],
                    .b = x[TENSOR_B],
                    .c = x[TENSOR_C],
                    .alpha = trial->alpha,
                    .beta = trial->beta,
                    .gated = operation->gated,
                    .exact_weights = implementation.exact_weights,
                    .reads_c = launcher_is_used(&descriptor.tensors[TENSOR_C], &problem)};
  describe_later_tensors(job, operation, x);
  set_accuracy(job, operation, trial);
  if (operation_is_routed(operation))
    operands->part_count = indices_parts(&operands->scratch, operation, trial,
                                         device->runner->routing_seed, &problem, &operands->parts);

  for (int i = 0; i < operation->tensor_count; ++i)
    if (x[i].data && !buffer_is_output(operation, i) && !fill_input(operands, trial, &problem, i))
      return false;
  // Far longer than the slowest kernel takes, also under a sanitizer.
  static const double kLeastSeconds = 30, kMultiplyAddsPerSecond = 1e9;
  const double multiply_adds =
      (double)problem.m * (double)problem.n * (double)problem.k * (double)problem.batch;
  const double seconds = kLeastSeconds + multiply_adds / kMultiplyAddsPerSecond;
  // A constant B must not be read while the kernel that fills it is in flight.
  if (operation->b.constant && !device->wait(device, seconds))
    return false;
  if (!implementation.launch(implementation.context, &problem) || !device->wait(device, seconds))
    return false;
  return check_buffers(operands) &&
         (!operands->workspace || check_workspace(operands, implementation.workspace_bytes));
}

bool trial_run(Device *device, const Operation *operation, const Trial *trial,
               Implementation implementation, Coverage *coverage) {
  Operands operands = {.device = device,
                       .operation = operation,
                       .size = trial->size,
                       .slack = implementation.slack,
                       .coverage = coverage};
  coverage->elements += (unsigned long long)(trial->size.m * trial->size.n *
                                             (operation->d.unbatched ? 1 : trial->size.batch));
  buffers_lay_out(operation, trial, operands.buffers);
  bool ok = true;
  for (int i = 0; ok && i < kMaxTensors; ++i) {
    const Buffer buffer = operands.buffers[i];
    if (buffer.bytes > 0)
      ok =
          (operands.memory[i] = device->allocate(device, buffer.bytes, buffer.align_bytes)) != NULL;
  }
  const size_t guarded_bytes = implementation.workspace_bytes + 2 * (size_t)kGuardBytes;
  if (ok && implementation.workspace_bytes > 0)
    ok = (operands.workspace =
              device->allocate(device, guarded_bytes, LAUNCHER_WORKSPACE_ALIGN_BYTES)) != NULL;
  ok = ok && run_allocated(&operands, operation, trial, implementation);
  arena_free(&operands.scratch);
  checkpoint_close(&operands.job.b_weights, device);
  checkpoint_close(&operands.job.b2_weights, device);
  if (operands.workspace)
    device->release(device, operands.workspace, guarded_bytes);
  for (int i = 0; i < kMaxTensors; ++i)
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
  static const char *const kIndices[] = {[INDICES_UNEVEN] = "",
                                         [INDICES_GAPS] = ", routing with gaps",
                                         [INDICES_WILD] = ", damaged routing",
                                         [INDICES_EMPTY] = ", empty routing"};
  fputs(kIndices[trial->indices], text.stream);
  fprintf(text.stream, "%s, alpha %g, beta %g, %s", trial->in_place ? ", in place" : "",
          trial->alpha, trial->beta, trial->integers ? "small integers" : "random values");
  return text_close(&text, arena);
}
