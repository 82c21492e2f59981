// libtilegen's calls, which go through the same steps as a generated catalog's.
#include <math.h>
#include <stddef.h>

#include "library/launcher_hooks.h"

#define SAME_STATUS(name, message)                                                                 \
  _Static_assert((int)TILEGEN_##name == (int)LAUNCHER_##name, #name);
LAUNCHER_STATUSES(SAME_STATUS)
_Static_assert((int)TILEGEN_MAX_EXTRAS == (int)LAUNCHER_MAX_EXTRAS,
               "the arguments have room for every extra");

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
  default:
    return launcher_strerror(status);
  }
}

static int check_catalog(const tilegen_catalog *catalog) {
  return catalog ? catalog->status : TILEGEN_ERROR_INVALID_ARGS;
}

int tilegen_prepare(tilegen_catalog *catalog) {
  return check_catalog(catalog) != TILEGEN_OK ? check_catalog(catalog)
                                              : (int)launcher_prepare(&catalog->launcher);
}

int tilegen_init(tilegen_args *args, size_t size, tilegen_catalog *catalog, const char *name,
                 int64_t m, int64_t n, int64_t k) {
  if (!args || size < sizeof *args || !name)
    return TILEGEN_ERROR_INVALID_ARGS;
  memset(args, 0, size);
  if (check_catalog(catalog) != TILEGEN_OK)
    return check_catalog(catalog);
  const struct tilegen_operation *found = catalog->operations,
                                 *end = found + catalog->planned.config.operation_count;
  while (found < end && strcmp(found->operation->name, name) != 0)
    ++found;
  if (found == end)
    return TILEGEN_ERROR_OPERATION;

  const Operation *op = found->operation;
  const int64_t ldd = op->d.row_major ? n : m;
  *args = (tilegen_args){size,
                         found,
                         m,
                         n,
                         k,
                         .batch = 1,
                         .lda = op->a.row_major ? k : m,
                         .ldb = op->b.row_major ? n : k,
                         .ldc = ldd,
                         .ldd = ldd,
                         .stride_a = launcher_area(m, k),
                         .stride_b = launcher_area(k, n),
                         .stride_c = launcher_area(m, n),
                         .stride_d = launcher_area(m, n),
                         .alpha = 1};
  for (int i = 0; i < op->named_count; ++i)
    if (tensor_per(operation_named(op, i)) == PER_ELEMENT)
      args->extras[i] = (tilegen_extra){.ld = ldd, .stride = launcher_area(m, n)};
  return TILEGEN_OK;
}

tilegen_extra *tilegen_extra_of(tilegen_args *args, const char *name) {
  const Operation *op = args && args->operation && name ? args->operation->operation : NULL;
  for (int i = 0; op && i < op->named_count; ++i)
    if (strcmp(operation_named(op, i)->name, name) == 0)
      return &args->extras[i];
  return NULL;
}

// A generated catalog's fields have the scalar's own type, so they cannot hold what it cannot.
static bool take_scalar(TypeId type, double *value) {
  if (type == TYPE_F32)
    *value = (float)*value;
  return type != TYPE_S32 || (*value == rint(*value) && *value >= INT32_MIN && *value <= INT32_MAX);
}

// Its function is null if the arguments name no operation.
static LauncherCall call_of(const tilegen_args *g) {
  if (!g || !g->operation)
    return (LauncherCall){.status = LAUNCHER_ERROR_INVALID_ARGS};
  const Operation *op = g->operation->operation;
  Problem p = {.a = g->a,
               .b = g->b,
               .b2 = op->gated ? g->b2 : NULL,
               .c = g->c,
               .d = g->d,
               .m = g->m,
               .n = g->n,
               .k = g->k,
               .batch = g->batch,
               .lda = g->lda,
               .ldb = g->ldb,
               .ldc = g->ldc,
               .ldd = g->ldd,
               .stride_a = g->stride_a,
               .stride_b = g->stride_b,
               .stride_c = g->stride_c,
               .stride_d = g->stride_d,
               .alpha = g->alpha,
               .beta = g->beta,
               .workspace = g->workspace,
               .workspace_bytes = g->workspace_bytes};
  bool valid = take_scalar(op->scalar, &p.alpha) && take_scalar(op->scalar, &p.beta);
  for (int i = 0; i < op->named_count; ++i) {
    const tilegen_extra *x = &g->extras[i];
    p.extras[i] = (ProblemExtra){x->data, x->ld, x->stride, x->value};
    valid &= !operation_named(op, i)->by_value ||
             take_scalar(operation_named(op, i)->type, &p.extras[i].value);
  }
  return launcher_call(&g->operation->function, valid ? &p : NULL);
}

static const char *name_kernel(const LauncherCatalog *catalog, int index) {
  return ((const tilegen_catalog *)catalog)->planned.kernels[index].name;
}
static const char *name_status(const LauncherCatalog *catalog, int status) {
  return tilegen_strerror((const tilegen_catalog *)catalog, status);
}

int tilegen_call(const tilegen_args *args, struct CUstream_st *stream) {
  const LauncherCall call = call_of(args);
  return launcher_run(&call, stream);
}

const char *tilegen_select(const tilegen_args *args) {
  const LauncherCall call = call_of(args);
  const int index = launcher_selected(&call);
  return index < 0 ? NULL : name_kernel(call.function->catalog, index);
}

size_t tilegen_why(const tilegen_args *args, char *buffer, size_t size) {
  const LauncherCall call = call_of(args);
  return call.function
             ? launcher_explain(&call, (LauncherWords){name_kernel, name_status}, buffer, size)
             : launcher_append(buffer, size, 0, "no kernel: %s\n",
                               tilegen_strerror(NULL, call.status));
}

size_t tilegen_workspace(const tilegen_args *args) {
  const LauncherCall call = call_of(args);
  return launcher_workspace(&call, false);
}

size_t tilegen_workspace_max(const tilegen_args *args) {
  const LauncherCall call = call_of(args);
  return launcher_workspace(&call, true);
}
