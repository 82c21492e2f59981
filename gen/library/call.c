// libtilegen's calls, which go through the same steps as a generated catalog's.
#include <math.h>
#include <stddef.h>

#include "library/launcher_hooks.h"
#include "library/on_demand.h"

#define SAME_STATUS(name, message)                                                                 \
  _Static_assert((int)TILEGEN_##name == (int)LAUNCHER_##name, #name);
LAUNCHER_ALL_STATUSES(SAME_STATUS)
_Static_assert((int)TILEGEN_ERROR_FIRST_EXTRA == (int)LAUNCHER_FIRST_OWN_STATUS,
               "named tensors' statuses start where a generated catalog's do");
_Static_assert((int)TILEGEN_MAX_EXTRAS == (int)kMaxNamedTensors,
               "the arguments have room for every named tensor");

#define FIELDS(pointer, ld_field, matrix)                                                          \
  {                                                                                                \
    .data = offsetof(tilegen_args, pointer), .ld = offsetof(tilegen_args, ld_field),               \
    .stride = offsetof(tilegen_args, stride_##matrix)                                              \
  }

// The tensors that have fields of their own in tilegen_args.
static const struct {
  const char *name;
  TensorFields fields;
} kBuiltInFields[] = {{"a", FIELDS(a, lda, a)},
                      {"b", FIELDS(b, ldb, b)},
                      {"b2", FIELDS(b2, ldb, b)},
                      {"c", FIELDS(c, ldc, c)},
                      {"d", FIELDS(d, ldd, d)},
                      {"a_scale", FIELDS(a_scale, ld_a_scale, a_scale)},
                      {"b_scale", FIELDS(b_scale, ld_b_scale, b_scale)},
                      {"b2_scale", FIELDS(b2_scale, ld_b_scale, b_scale)},
                      {"d_scale", FIELDS(d_scale, ld_d_scale, d_scale)},
                      {"group_ends", {.data = offsetof(tilegen_args, group_ends)}},
                      {"a_rows", {.data = offsetof(tilegen_args, a_rows)}},
                      {"d_rows", {.data = offsetof(tilegen_args, d_rows)}}};

// A program that was built with 0.1.0's header has the fields up to here.
enum { kLeastArgsBytes = offsetof(tilegen_args, a_scale) };

TensorFields library_tensor_fields(const Operation *operation, int index) {
  for (int i = 0; i < COUNT_OF(kBuiltInFields) && !operation_is_named(operation, index); ++i)
    if (strcmp(kBuiltInFields[i].name, operation->tensors[index].name) == 0)
      return kBuiltInFields[i].fields;
  const size_t entry =
      offsetof(tilegen_args, extras) + (size_t)(index - TENSOR_FIRST_NAMED) * sizeof(tilegen_extra);
  return (TensorFields){.data = entry + offsetof(tilegen_extra, data),
                        .ld = entry + offsetof(tilegen_extra, ld),
                        .stride = entry + offsetof(tilegen_extra, stride),
                        .value = entry + offsetof(tilegen_extra, value)};
}

// Leading dimensions and strides are copied between the two structures byte by byte.
_Static_assert(sizeof(int64_t) == sizeof(long long), "tilegen_args and Problem count alike");

static void write_count(tilegen_args *args, size_t offset_bytes, int64_t count) {
  memcpy((char *)args + offset_bytes, &count, sizeof count);
}

static ProblemTensor read_tensor(const tilegen_args *args, const TensorFields *fields) {
  const char *bytes = (const char *)args;
  ProblemTensor tensor = {0};
  memcpy(&tensor.data, bytes + fields->data, sizeof tensor.data);
  if (fields->stride != 0) {
    memcpy(&tensor.ld, bytes + fields->ld, sizeof tensor.ld);
    memcpy(&tensor.stride, bytes + fields->stride, sizeof tensor.stride);
  }
  if (fields->value != 0)
    memcpy(&tensor.value, bytes + fields->value, sizeof tensor.value);
  return tensor;
}

const char *tilegen_strerror(const tilegen_catalog *catalog, int status) {
  if (status >= TILEGEN_ERROR_FIRST_EXTRA && catalog &&
      status - TILEGEN_ERROR_FIRST_EXTRA < catalog->extra_message_count)
    return catalog->extra_messages[status - TILEGEN_ERROR_FIRST_EXTRA];
  switch (status) {
  case TILEGEN_ERROR_INVALID_ARGS:
    return "an argument is null or not from tilegen_init, or an integer scalar is no int32_t";
  case TILEGEN_ERROR_CONFIG:
    return "the config has errors; see tilegen_diagnostics";
  case TILEGEN_ERROR_COMPILER:
    return "NVRTC is missing, or cannot compile a kernel; see tilegen_diagnostics";
  case TILEGEN_ERROR_OPERATION:
    return "the catalog has no operation of that name";
  case TILEGEN_ERROR_NO_FORMAT:
    return "the operation's B has no `format`, so there is nothing to pack";
  default:
    return catalog ? launcher_describe_status(&catalog->launcher, status)
                   : launcher_strerror(status);
  }
}

static int check_catalog(const tilegen_catalog *catalog) {
  return catalog ? catalog->status : TILEGEN_ERROR_INVALID_ARGS;
}

int tilegen_prepare(tilegen_catalog *catalog) {
  return check_catalog(catalog) != TILEGEN_OK ? check_catalog(catalog)
                                              : (int)launcher_prepare(&catalog->launcher);
}

int library_find_operation(const tilegen_catalog *catalog, const char *name,
                           const struct tilegen_operation **found) {
  if (check_catalog(catalog) != TILEGEN_OK)
    return check_catalog(catalog);
  for (int i = 0; i < catalog->planned.config.operation_count; ++i) {
    *found = &catalog->operations[i];
    if (strcmp((*found)->operation->name, name) == 0)
      return TILEGEN_OK;
  }
  return TILEGEN_ERROR_OPERATION;
}

int tilegen_init(tilegen_args *args, size_t size, tilegen_catalog *catalog, const char *name,
                 int64_t m, int64_t n, int64_t k) {
  if (!args || size < kLeastArgsBytes || !name)
    return TILEGEN_ERROR_INVALID_ARGS;
  memset(args, 0, size);
  const struct tilegen_operation *found = NULL;
  const int status = library_find_operation(catalog, name, &found);
  if (status != TILEGEN_OK)
    return status;

  const Operation *op = found->operation;
  const Problem sizes = {.m = m, .n = n, .k = k};
  if ((operation_has_any_scales(op) || operation_is_routed(op)) && size < sizeof *args)
    return TILEGEN_ERROR_INVALID_ARGS;
  const tilegen_args start = {
      .size = size, .operation = found, .m = m, .n = n, .k = k, .batch = 1, .alpha = 1};
  memcpy(args, &start, kLeastArgsBytes);
  if (operation_is_routed(op))
    args->groups = args->a_row_count = args->d_row_count = -1; // so that none can be forgotten
  for (int i = 0; i < op->tensor_count; ++i) {
    if (tensor_per(&op->tensors[i]) != PER_ELEMENT)
      continue; // all batches share a vector or a scalar
    const LauncherMatrix x = launcher_matrix(&found->function.operation, &sizes, i);
    write_count(args, found->fields[i].ld, x.length);
    write_count(args, found->fields[i].stride, launcher_area(x.length, x.lines));
  }
  return TILEGEN_OK;
}

tilegen_extra *tilegen_extra_of(tilegen_args *args, const char *name) {
  const Operation *op = args && args->operation && name ? args->operation->operation : NULL;
  for (int i = 0; op && i < op->named_count; ++i)
    if (strcmp(operation_named(op, i)->name, name) == 0)
      return &args->extras[i];
  return NULL;
}

// tilegen_args holds every scalar as a double, where a generated catalog uses the scalar's own
// type. This rounds it as that type would, and returns false for a value that is no int32_t but
// must be.
static bool take_scalar(TypeId type, double *value) {
  if (type == TYPE_F32)
    *value = (float)*value;
  return type != TYPE_S32 || (*value == rint(*value) && *value >= INT32_MIN && *value <= INT32_MAX);
}

// The call's function is null if the arguments name no operation.
static void begin_call(LauncherCall *call, const tilegen_args *args) {
  if (!args || !args->operation) {
    launcher_begin(call, NULL, NULL);
    return;
  }
  const Operation *op = args->operation->operation;
  Problem p = {.m = args->m,
               .n = args->n,
               .k = args->k,
               .batch = operation_is_grouped(op) ? args->groups : args->batch,
               .a_row_count = op->routing.gathers ? args->a_row_count : 0,
               .d_row_count = op->routing.scatters ? args->d_row_count : 0,
               .alpha = args->alpha,
               .beta = args->beta,
               .workspace = args->workspace,
               .workspace_bytes = args->workspace_bytes};
  bool valid = take_scalar(op->scalar, &p.alpha) && take_scalar(op->scalar, &p.beta);
  for (int i = 0; i < op->tensor_count; ++i) {
    p.tensors[i] = read_tensor(args, &args->operation->fields[i]);
    valid &= !op->tensors[i].by_value || take_scalar(op->tensors[i].type, &p.tensors[i].value);
  }
  launcher_begin(call, &args->operation->function, valid ? &p : NULL);
}

static const char *name_kernel(const LauncherCatalog *catalog, int index) {
  return ((const tilegen_catalog *)catalog)->planned.kernels[index].name;
}
static const char *name_status(const LauncherCatalog *catalog, int status) {
  return tilegen_strerror((const tilegen_catalog *)catalog, status);
}

int tilegen_call(const tilegen_args *args, struct CUstream_st *stream) {
  LauncherCall call;
  begin_call(&call, args);
  if (call.status != LAUNCHER_OK || launcher_is_idle(call.job.operation, &call.job.problem))
    return call.status;
  LauncherDecision decision;
  int status = launcher_decide(&call, &decision);
  if (status == TILEGEN_OK && catalog_owner(call.function->catalog)->on_demand)
    status = on_demand_require(call.function->catalog, decision.loaded,
                               call.function->first + decision.choice.kernel);
  return status != TILEGEN_OK ? status : (int)launcher_run_decided(&call, &decision, stream);
}

const char *tilegen_select(const tilegen_args *args) {
  LauncherCall call;
  begin_call(&call, args);
  const int index = launcher_selected(&call);
  return index < 0 ? NULL : name_kernel(call.function->catalog, index);
}

size_t tilegen_why(const tilegen_args *args, char *buffer, size_t size) {
  LauncherCall call;
  begin_call(&call, args);
  return call.function
             ? launcher_explain(&call,
                                (LauncherWords){.kernel = name_kernel, .status = name_status},
                                buffer, size)
             : launcher_append(buffer, size, 0, "no kernel: %s\n",
                               tilegen_strerror(NULL, call.status));
}

size_t tilegen_workspace(const tilegen_args *args) {
  LauncherCall call;
  begin_call(&call, args);
  return launcher_workspace(&call, false);
}

size_t tilegen_workspace_max(const tilegen_args *args) {
  LauncherCall call;
  begin_call(&call, args);
  return launcher_workspace(&call, true);
}
