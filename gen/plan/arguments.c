// A kernel takes a field only if its code reads it. When a template starts or stops reading one,
// change its condition here; tests/scripts/arguments_test.sh finds the fields that nothing reads.
#include "plan/arguments.h"

#include "base/numbers.h"

// A member of one of the launcher's structures, and the type that the kernel gives it.
#define SOURCE(Structure, member, Type)                                                            \
  .source = #member, .type = #Type, .type_bytes = sizeof(Type), .align_bytes = _Alignof(Type),     \
  .place.from_bytes = offsetof(Structure, member)
#define FIELD(Structure, member, Type, ...)                                                        \
  (ArgumentField) { SOURCE(Structure, member, Type), .place.bytes = sizeof(Type), __VA_ARGS__ }
// For a field that the kernel names as the launcher does.
#define SAME_FIELD(Structure, member, Type, text)                                                  \
  FIELD(Structure, member, Type, .name = #member, .comment = (text))

typedef struct {
  ArgumentList list;
  const Operation *operation;
  bool swapped;
  // Where the launcher's structure has its tensors, and the size of each.
  size_t tensors_offset_bytes, tensor_bytes;
} Builder;

// Lays the field out as C++ does.
static void add(Builder *builder, bool wanted, ArgumentField field) {
  ArgumentList *list = &builder->list;
  if (!wanted)
    return;
  field.place.to_bytes = (uint16_t)round_up(list->bytes + field.padding_bytes, field.align_bytes);
  list->bytes = field.place.to_bytes + field.place.bytes;
  list->align_bytes = max_int(list->align_bytes, field.align_bytes);
  list->fields[list->count++] = field;
}

// Scales keep their rows in a swapped kernel, which names them after the operand that they scale.
static const char *own_name(const Builder *builder, int index) {
  const Operation *op = builder->operation;
  if (builder->swapped && index > TENSOR_D && index == op->a.scales_at)
    return "b_scale";
  if (builder->swapped && index > TENSOR_D && index == op->b.scales_at)
    return "a_scale";
  return op->tensors[index].name;
}

// `index` is the tensor's place in the kernel, so a swapped kernel gets B's values for its A.
static void add_for_tensor(Builder *builder, bool wanted, int index, ArgumentField field) {
  field.tensor = builder->swapped ? operation_transposed_index(index) : index;
  field.owner = &builder->operation->tensors[field.tensor];
  field.own_name = own_name(builder, index);
  field.place.from_bytes +=
      (uint16_t)(builder->tensors_offset_bytes + (size_t)field.tensor * builder->tensor_bytes);
  add(builder, wanted, field);
}

static ArgumentList finish(Builder *builder) {
  if (builder->list.count > 0)
    builder->list.bytes = round_up(builder->list.bytes, builder->list.align_bytes);
  return builder->list;
}

typedef struct {
  bool pointer, ld, stride;
} TensorUse;

static TensorUse use_all_if(bool used) {
  return (TensorUse){.pointer = used, .ld = used, .stride = used};
}

// What a kernel reads of a Problem, other than what its epilogue's expressions imply.
typedef struct {
  TensorUse tensors[kMaxTensors]; // those that the config does not name, by place in the kernel
  bool k, batch, workspace;
  bool vectors_have_ld;
} ProblemUse;

// A named tensor is one EpilogueTensor, or a number if it is passed by value.
static void add_named(Builder *builder, int index) {
  const Tensor *tensor = &builder->operation->tensors[index];
  const char *name = tensor->role == LAUNCHER_ROLE_OUTPUT ? "out_@" : "in_@";
  const bool in_memory = tensor_in_memory(tensor);
  add_for_tensor(builder, tensor_is_used(tensor) && tensor->by_value, index,
                 FIELD(ProblemTensor, value, double, .name = name));
  add_for_tensor(builder, in_memory, index,
                 FIELD(ProblemTensor, data, const void *, .name = name, .member = "data"));
  add_for_tensor(builder, in_memory && builder->list.tensors_have_ld, index,
                 FIELD(ProblemTensor, ld, long long, .name = name, .member = "ld"));
  add_for_tensor(builder, in_memory, index,
                 FIELD(ProblemTensor, stride, long long, .name = name, .member = "stride"));
}

// A reduced output's partial results are named after it.
static void add_partials(Builder *builder) {
  const Operation *op = builder->operation;
  static const char *const kSources[kMaxOutputs] = {"partials[0]", "partials[1]", "partials[2]",
                                                    "partials[3]"};
  for (int i = 0, count = 0; i < op->named_count; ++i) {
    if (!tensor_is_reduced(operation_named(op, i)))
      continue;
    ArgumentField field = FIELD(Problem, partials, Partials, .name = "partials_@",
                                .own_name = operation_named(op, i)->name);
    field.source = kSources[count];
    field.place.from_bytes += (uint16_t)(count++ * sizeof(Partials));
    add(builder, true, field);
  }
}

// These keep the operation's names in a swapped kernel.
static void add_routing(Builder *builder) {
  const Operation *op = builder->operation;
  for (int i = 0; i < op->tensor_count; ++i)
    add_for_tensor(builder, op->tensors[i].role == LAUNCHER_ROLE_INDEX, i,
                   FIELD(ProblemTensor, data, const int *, .name = "@"));
  add(builder, op->routing.gathers, SAME_FIELD(Problem, a_row_count, long long, NULL));
  add(builder, op->routing.scatters, SAME_FIELD(Problem, d_row_count, long long, NULL));
}

static bool epilogue_has_matrix(const Operation *op) {
  for (int i = 0; i < op->tensor_count; ++i) {
    const Tensor *tensor = &op->tensors[i];
    if (i != TENSOR_D && tensor_in_epilogue(tensor) && tensor_is_used(tensor) &&
        tensor_per(tensor) == PER_ELEMENT)
      return true;
  }
  return false;
}

static ArgumentList list_problem(const Operation *op, bool swapped, ProblemUse use) {
  static const char kSizes[] = "D is m x n", kLd[] = "elements between rows, or between columns",
                    kStride[] = "elements between batches";
  Builder b = {.list.tensors_have_ld = use.vectors_have_ld || epilogue_has_matrix(op),
               .operation = op,
               .swapped = swapped,
               .tensors_offset_bytes = offsetof(Problem, tensors),
               .tensor_bytes = sizeof(ProblemTensor)};
  use.tensors[TENSOR_C] = use_all_if(tensor_is_used(&op->c));

  for (int i = 0; i < op->tensor_count; ++i)
    add_for_tensor(&b, use.tensors[i].pointer, i,
                   op->tensors[i].role == LAUNCHER_ROLE_OUTPUT
                       ? FIELD(ProblemTensor, data, void *, .name = "@")
                       : FIELD(ProblemTensor, data, const void *, .name = "@"));
  add(&b, !swapped, SAME_FIELD(Problem, m, long long, kSizes));
  add(&b, !swapped, SAME_FIELD(Problem, n, long long, kSizes));
  add(&b, swapped, FIELD(Problem, n, long long, .name = "m", .comment = kSizes));
  add(&b, swapped, FIELD(Problem, m, long long, .name = "n", .comment = kSizes));
  add(&b, use.k, SAME_FIELD(Problem, k, long long, kSizes));
  add(&b, use.batch, SAME_FIELD(Problem, batch, long long, kSizes));
  for (int i = 0; i < op->tensor_count; ++i)
    add_for_tensor(&b, use.tensors[i].ld, i,
                   FIELD(ProblemTensor, ld, long long, .name = i <= TENSOR_D ? "ld@" : "ld_@",
                         .comment = kLd));
  for (int i = 0; i < op->tensor_count; ++i)
    add_for_tensor(&b, use.tensors[i].stride, i,
                   FIELD(ProblemTensor, stride, long long, .name = "stride_@", .comment = kStride));
  add(&b, operation_has_factor(op, TERM_ALPHA), SAME_FIELD(Problem, alpha, double, NULL));
  add(&b, operation_has_factor(op, TERM_BETA), SAME_FIELD(Problem, beta, double, NULL));
  add(&b, use.workspace, SAME_FIELD(Problem, workspace, void *, "for the sums of the splits"));
  for (int i = 0; i < op->named_count; ++i)
    add_named(&b, TENSOR_FIRST_NAMED + i);
  add_partials(&b);
  add_routing(&b);
  return finish(&b);
}

static ArgumentList list_kernel_problem(const Plan *plan) {
  const Operation *op = &plan->product;
  const bool reduces = plan->split >= LAUNCHER_SPLIT_WORKSPACE;
  // TMA finds a tensor through its map. Of an operand it needs only the batch stride, to see
  // whether all batches share it.
  const bool addresses_operands = !plan_is_warp_specialized(plan) || plan->repacks;
  const bool addresses_d = operation_stores_d(op) && (plan->store != STORE_TMA || reduces);
  // A schedule says how many tiles there are. Without one, the kernel counts them. A sliced
  // kernel's schedule only counts its blocks.
  const bool counts_batches = !plan_is_scheduled(plan) || plan_is_sliced(plan) || plan->repacks ||
                              plan_is_grouped(plan) || operation_reduces(op);
  ProblemUse use = {.k = true, .batch = counts_batches, .workspace = reduces};
  for (int i = 0; i < op->tensor_count; ++i) {
    const bool owns_strides = op->tensors[i].strides_from == i;
    const bool addressed = addresses_operands || op->tensors[i].indexed;
    if (tensor_is_packed(&op->tensors[i]))
      use.tensors[i] = (TensorUse){.pointer = true, .stride = owns_strides};
    else if (op->tensors[i].role == LAUNCHER_ROLE_OPERAND)
      use.tensors[i] = (TensorUse){
          .pointer = addressed, .ld = addressed && owns_strides, .stride = owns_strides};
    else if (tensor_holds_scales(&op->tensors[i]))
      use.tensors[i] = (TensorUse){.pointer = true, .ld = owns_strides, .stride = owns_strides};
  }
  use.tensors[TENSOR_D] = use_all_if(addresses_d);
  return list_problem(plan->operation, plan->swapped, use);
}

// ptxas loads two aligned words at once where it can, and its allocation of registers follows from
// that. So where fields are left out, the next one starts a pair of words afresh, at the place that
// it has in the launcher's Schedule. A kernel's code then does not depend on what it leaves out.
static int padding_to_keep_pairs(const ArgumentList *list, const ArgumentField *field) {
  enum { kPairBytes = 8 };
  return round_up(list->bytes, kPairBytes) + field->place.from_bytes % kPairBytes - list->bytes;
}

static ArgumentList list_schedule(const Plan *plan) {
  // Only the device knows how the tiles of groups of rows lie.
  const bool many_tiles = plan_has_many_tiles(plan) && !operation_groups_rows(&plan->product);
  const bool sliced = plan_is_sliced(plan);
  const bool splits = plan->split != LAUNCHER_SPLIT_NONE;
  const struct {
    bool wanted;
    ArgumentField field;
  } rows[] = {
#define ROW(wanted, member, Type, comment) {wanted, SAME_FIELD(Schedule, member, Type, comment)}
      ROW(plan_is_scheduled(plan), whole_tiles, long long,
          "those that are multiplied in one piece"),
      ROW(splits, total_split_k_tiles, int, "of all the other tiles together"),
      ROW(splits, k_tiles_per_split, int, NULL),
      ROW(splits, k_tiles_per_tile, Divisor, "with the empty ones that fill up its last split"),
      ROW(plan->split >= LAUNCHER_SPLIT_WORKSPACE && !sliced, spans_tiles, int,
          "1 if a split can pass from one tile into the next"),
      ROW(plan->split == LAUNCHER_SPLIT_CLUSTER || plan_multicasts(plan), cluster_splits, Divisor,
          "how many splits a cluster holds"),
      ROW(plan->auto_cluster, cluster_m_bits, int, "the cluster's shape, as powers of two"),
      ROW(plan->auto_cluster, cluster_n_bits, int, "the cluster's shape, as powers of two"),
      ROW(many_tiles, batch_tiles, Divisor, "in one batch, and in one band of rows"),
      ROW(many_tiles, band_tiles, Divisor, "in one batch, and in one band of rows"),
      ROW(many_tiles, band_rows, Divisor, "rows of tiles"),
      ROW(many_tiles, last_band_rows, Divisor, "rows of tiles"),
      ROW(many_tiles, across, int, "tiles in one row"),
      ROW(many_tiles, last_band, int, "its number within a batch"),
      ROW(sliced, slice_bits, int, "so many bits of a thread's number count its team's slices"),
      ROW(sliced, first_slice_bit, int, "where those start, and where the others do"),
      ROW(sliced, first_tile_bit, int, "where those start, and where the others do"),
#undef ROW
  };
  Builder b = {0};
  for (int i = 0; i < COUNT_OF(rows); ++i) {
    ArgumentField field = rows[i].field;
    if (i > 0 && !rows[i - 1].wanted)
      field.padding_bytes = padding_to_keep_pairs(&b.list, &field);
    add(&b, rows[i].wanted, field);
  }
  return finish(&b);
}

static bool is_mapped_operand(const Tensor *tensor) {
  return tensor->role == LAUNCHER_ROLE_OPERAND && !tensor_is_packed(tensor) && !tensor->indexed;
}

static ArgumentList list_tensor_maps(const Plan *plan) {
  static const char kPolicy[] = "how the L2 should keep them";
  const Operation *op = &plan->product;
  const bool loads = plan_is_warp_specialized(plan);
  const bool stores = plan_stores_by_tma(plan);
  Builder b = {.operation = plan->operation,
               .swapped = plan->swapped,
               .tensors_offset_bytes = offsetof(TensorMaps, tensors),
               .tensor_bytes = sizeof(MappedTensor)};
  const ArgumentField both_maps = {SOURCE(MappedTensor, maps, TensorMap),
                                   .place.bytes = sizeof((MappedTensor *)NULL)->maps, .name = "@",
                                   .comment = "the second has a box that ends with the last line"};
  for (int i = 0; i < op->tensor_count; ++i)
    add_for_tensor(&b, loads && is_mapped_operand(&op->tensors[i]), i, both_maps);
  add_for_tensor(&b, stores, TENSOR_D, FIELD(MappedTensor, maps, TensorMap, .name = "@"));
  for (int i = 0; i < op->tensor_count; ++i) {
    const Tensor *tensor = &op->tensors[i];
    const bool loaded = loads && tensor->role == LAUNCHER_ROLE_OPERAND &&
                        tensor->strides_from == i && !tensor->indexed;
    add_for_tensor(
        &b, loaded || (stores && i == TENSOR_D), i,
        FIELD(MappedTensor, policy, unsigned long long, .name = "@_policy", .comment = kPolicy));
  }
  for (int i = 0; i < op->tensor_count; ++i)
    add_for_tensor(&b,
                   loads && op->tensors[i].role == LAUNCHER_ROLE_OPERAND &&
                       !op->tensors[i].indexed && !plan_is_grouped(plan),
                   i, FIELD(MappedTensor, prefetch, PrefetchArea, .name = "@_prefetch"));
  for (int i = TENSOR_A; i <= TENSOR_B; ++i)
    add_for_tensor(&b, plan_loads_early(plan) && op->tensors[i].constant, i,
                   FIELD(MappedTensor, in_place, int, .name = "@_in_place",
                         .comment = "0 if it was repacked"));
  add(&b, loads && (is_mapped_operand(&op->a) || is_mapped_operand(&op->b)),
      SAME_FIELD(TensorMaps, has_edges, int, "whether any second map is used"));
  add_for_tensor(&b, stores, TENSOR_D,
                 FIELD(MappedTensor, is_mapped, int, .name = "has_@",
                       .comment = "whether D is aligned enough to have a tensor map"));
  return finish(&b);
}

ArgumentList arguments_of_kernel(const Plan *plan, LauncherArgument argument) {
  if (argument == LAUNCHER_PROBLEM)
    return list_kernel_problem(plan);
  return argument == LAUNCHER_SCHEDULE ? list_schedule(plan) : list_tensor_maps(plan);
}

ArgumentList arguments_of_elementwise(const Operation *operation) {
  ProblemUse use = {.vectors_have_ld = true};
  use.tensors[TENSOR_A] = use_all_if(true);
  use.tensors[TENSOR_D] = use_all_if(true);
  use.tensors[TENSOR_B].pointer = operation->gated;
  return list_problem(operation, false, use);
}

LauncherLayout arguments_layout(const ArgumentList *list) {
  LauncherLayout layout = {.field_count = list->count};
  for (int i = 0; i < list->count; ++i)
    layout.fields[i] = list->fields[i].place;
  return layout;
}
