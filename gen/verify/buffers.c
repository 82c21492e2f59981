#include "verify/buffers.h"

#include "base/numbers.h"
#include "base/text.h"
#include "plan/descriptor.h"
#include "plan/narrow.h"
#include "verify/indices.h"

const Term *buffer_expression(const Operation *operation, int index) {
  return operation->fused ? operation->tensors[index].value : NULL;
}

const char *buffer_name(Arena *arena, const Operation *operation, int index) {
  const char *name = operation->tensors[index].name;
  return operation_has_own_statuses(operation, index) ? name : text_upper(arena, name);
}

// The input that a trial in place puts where D is: C or, if C is never read, the first that is like
// it.
static int in_place_input(const Operation *operation) {
  for (int i = TENSOR_C; i < operation->tensor_count; ++i) {
    const Tensor *tensor = &operation->tensors[i];
    if (tensor->role == LAUNCHER_ROLE_INPUT && tensor_is_used(tensor) &&
        tensor_per(tensor) == PER_ELEMENT && tensor->type == operation->d.type)
      return i;
  }
  return TENSOR_C;
}

// How many vectors of padding a tensor gets beyond D's. Each tensor of the epilogue gets a
// different number, so that a kernel which mixes up their leading dimensions fails.
static int padding_vectors(int index) {
  if (index > TENSOR_D)
    return index - TENSOR_C;
  return index == TENSOR_C ? 1 : 0;
}

// A trial's placement of the inputs counts A's elements. Narrow weights get as many bytes of
// alignment, and packed ones what they must have.
static Placement place_of(const Tensor *tensor, const Trial *trial) {
  Placement place = tensor->role == LAUNCHER_ROLE_OPERAND ? trial->inputs : trial->outputs;
  if (tensor_is_packed(tensor))
    place.align = LAUNCHER_PACKED_ALIGN_BYTES;
  else if (tensor->narrow && place.align > 1)
    place.align *= 2;
  if (tensor->narrow)
    place.shift = round_up(place.shift, max_int(place.align, 1));
  return place;
}

// Packed weights cannot continue each other.
static bool is_joined(const LauncherJob *job, const Trial *trial, int index) {
  return trial->joined && !job->operation->tensors[index].packed;
}

// For a tensor that owns its strides.
static Buffer lay_out(const LauncherJob *job, const Trial *trial, Placement place, int index) {
  const LauncherTensor *tensor = &job->operation->tensors[index];
  const long long batch = trial->size.batch;
  LauncherMatrix x = job->matrices[index];
  if (is_joined(job, trial, index))
    *(tensor->row_major ? &x.length : &x.lines) *= x.matrix_count;
  const int align = max_int(place.align, 1);
  const int padding = place.padding + (place.padding ? padding_vectors(index) * align : 0);

  Buffer buffer = {.ld = launcher_divide_up(x.length + padding, align) * align,
                   .align_bytes = max_int((int)launcher_bytes(&x, align), kMaxVectorBytes),
                   .host = index};
  if (!tensor->unbatched &&
      (tensor->role == LAUNCHER_ROLE_OUTPUT || !trial->broadcast[min_int(index, TENSOR_C)]))
    buffer.stride = x.lines * buffer.ld + round_up(padding, align);
  if (x.length == 0 || x.lines == 0 || batch == 0 || !launcher_is_used(tensor, &job->problem))
    return buffer;
  const long long span = (batch - 1) * buffer.stride + (x.lines - 1) * buffer.ld + x.length;
  const size_t guard_bytes = trial->unguarded ? 0 : kGuardBytes;
  buffer.offset_bytes = guard_bytes + (size_t)launcher_bytes(&x, place.shift);
  buffer.bytes = buffer.offset_bytes + (size_t)launcher_bytes(&x, span) + guard_bytes;
  return buffer;
}

// For a tensor that has the strides of an earlier one. In a joined trial it continues the columns
// of the one before it; otherwise it has an allocation of the same size.
static Buffer lay_out_after(const LauncherJob *job, const Trial *trial, int index, Buffer before) {
  const LauncherMatrix *x = &job->matrices[index];
  const bool row_major = job->operation->tensors[index].row_major;
  Buffer buffer = before;
  if (is_joined(job, trial, index)) {
    buffer.offset_bytes += (size_t)launcher_bytes(x, row_major ? x->length : x->lines * before.ld);
    buffer.bytes = 0;
  } else {
    buffer.host = index;
  }
  return buffer;
}

static Problem problem_without_tensors(const Operation *operation, const Trial *trial) {
  Problem problem = {.m = trial->size.m,
                     .n = trial->size.n,
                     .k = trial->size.k,
                     .batch = trial->size.batch,
                     .alpha = trial->alpha,
                     .beta = trial->beta};
  indices_count_rows(operation, trial, &problem);
  return problem;
}

void buffers_lay_out(const Operation *operation, const Trial *trial, Buffer buffers[kMaxTensors]) {
  const LauncherOperation descriptor = plan_launcher_operation(operation);
  const Problem sizes = problem_without_tensors(operation, trial);
  const LauncherJob job = launcher_job(&descriptor, &sizes);
  Buffer latest[kMaxTensors] = {0}; // by the owner of the strides
  for (int i = 0; i < kMaxTensors; ++i)
    buffers[i] = (Buffer){.host = i};
  for (int i = 0; i < operation->tensor_count; ++i) {
    const int owner = operation->tensors[i].strides_from;
    buffers[i] = owner == i ? lay_out(&job, trial, place_of(&operation->tensors[i], trial), i)
                            : lay_out_after(&job, trial, i, latest[owner]);
    latest[owner] = buffers[i];
  }
  if (trial->in_place && operation_stores_d(operation)) {
    Buffer *input = &buffers[in_place_input(operation)];
    *input = buffers[TENSOR_D];
    input->bytes = 0;
  }
}

Problem buffers_problem(const Operation *operation, const Trial *trial,
                        const Buffer buffers[kMaxTensors], const uintptr_t bases[kMaxTensors]) {
  Problem problem = problem_without_tensors(operation, trial);
  const CheckJob job = {.integers = trial_integer_bound(operation, trial)};
  for (int i = 0; i < operation->tensor_count; ++i) {
    const Buffer *buffer = &buffers[i];
    if (operation->tensors[i].by_value) {
      const CheckMatrix scalar = buffer_matrix(operation, &problem, i);
      problem.tensors[i].value = check_value(&job, &scalar, 0, 0, 0);
      continue;
    }
    const uintptr_t address =
        buffers[buffer->host].bytes > 0 ? bases[buffer->host] + buffer->offset_bytes : 0;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): device addresses, some of them made up.
    problem.tensors[i].data = (const void *)address;
    problem.tensors[i].ld = buffer->ld;
    problem.tensors[i].stride = buffer->stride;
  }
  return problem;
}

// A named tensor holds few values, and they must still find a kernel's faults.
static void vary_named(const Operation *operation, const Problem *p, TypeId type, CheckMatrix *x) {
  enum { kScaleSpreadBits = 14, kIntegerSpreadBits = 32, kDistinctTrials = 1000 };
  if (type == TYPE_S32)
    x->spread_bits = kIntegerSpreadBits;
  else if (type_is_integer(operation->accumulator) && !type_is_integer(type))
    x->spread_bits = kScaleSpreadBits;
  // Trials differ in K, so each gets other values.
  x->seed += (unsigned)(kMaxTensors * (p->k % kDistinctTrials));
}

CheckMatrix buffer_format(TypeId id) {
  return (CheckMatrix){.bytes = type_bytes(id),
                       .exponent_bits = kTypes[id].exponent_bits,
                       .fraction_bits = kTypes[id].fraction_bits,
                       .is_unsigned = id == TYPE_U8};
}

// Scales bring integers down to about the size of the reals, so that a narrow D does not overflow.
static void vary_scales(const Operation *operation, const Tensor *tensor, CheckMatrix *x) {
  enum { kIntegerBits = 7 };
  x->block_rows = tensor->block_rows;
  x->block_columns = tensor->block_columns;
  if (type_is_integer(operation->a.type))
    x->shrink_bits = scale_exists(operation->a.scale) && scale_exists(operation->b.scale)
                         ? kIntegerBits
                         : 2 * kIntegerBits;
  else if (type_is_integer(operation->b.type))
    x->shrink_bits = kIntegerBits;
}

CheckMatrix buffer_matrix(const Operation *operation, const Problem *p, int index) {
  const Tensor *tensor = &operation->tensors[index];
  const ProblemTensor *strides = &p->tensors[tensor->strides_from];
  CheckMatrix x = buffer_format(tensor_given_type(tensor));
  x.data = (unsigned char *)p->tensors[index].data;
  x.rows = launcher_rows(p, &(LauncherTensor){.role = tensor->role,
                                              .row_axis = tensor->row_axis,
                                              .block_rows = tensor->block_rows,
                                              .indexed = tensor->indexed});
  x.columns = launcher_extent(p, tensor->column_axis, tensor->block_columns);
  if (tensor_is_packed(tensor)) { // one column of bytes
    const LauncherPacking packing = narrow_packing(operation);
    x.rows = launcher_packed_bytes(&packing, p->n, p->k);
    x.columns = 1;
  }
  x.batches = strides->stride ? p->batch : 1;
  x.ld = strides->ld;
  x.stride = strides->stride;
  x.row_major = tensor->row_major;
  x.seed = (unsigned)index + 1;
  x.quantized_columns = tensor->scale.computed ? tensor->scale.block_columns : 0;
  if (tensor_holds_scales(tensor))
    vary_scales(operation, tensor, &x);
  if (operation_is_named(operation, index))
    vary_named(operation, p, tensor->type, &x);
  return x;
}
