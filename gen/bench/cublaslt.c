#include "bench/cublaslt.h"

#include "bench/cublaslt_api.h"

struct CublasLt {
  Gpu *gpu;
  Lt lt;
  void *handle, *preference;
  unsigned char *workspace;
};

struct CublasLtGemm {
  CublasLt *cublaslt;
  const Route *route;
  void *description, *layouts[3]; // of cuBLASLt's A, B and D
  LtChoice choices[kMaxAlgorithms];
};

static const int kLtTypes[TYPE_COUNT] = {
    [TYPE_F64] = kLtF64,  [TYPE_F32] = kLtF32,   [TYPE_F16] = kLtF16,   [TYPE_BF16] = kLtBf16,
    [TYPE_TF32] = kLtF32, [TYPE_E4M3] = kLtE4m3, [TYPE_E5M2] = kLtE5m2, [TYPE_S8] = kLtS8,
    [TYPE_U8] = kLtU8,    [TYPE_S32] = kLtS32};

static int compute_type(const Operation *op) {
  static const int kByAccumulator[TYPE_COUNT] = {[TYPE_F64] = kLtComputeF64,
                                                 [TYPE_F32] = kLtComputeF32,
                                                 [TYPE_F16] = kLtComputeF16,
                                                 [TYPE_S32] = kLtComputeS32};
  return op->a.type == TYPE_TF32 ? kLtComputeTf32 : kByAccumulator[op->accumulator];
}

CublasLt *cublaslt_open(Gpu *gpu) {
  static const char *const kSymbols[] = {LT_FUNCTIONS(LIBRARY_NAME)};
  static const Library kLibrary = {
      "cuBLASLt, which bench compares with; install the CUDA toolkit, or set CUDA_HOME to it",
      {"libcublasLt.so.13", "libcublasLt.so.12"},
      kSymbols,
      COUNT_OF(kSymbols)};
  Runner *runner = gpu->device.runner;
  CublasLt *cublaslt = ARENA_ARRAY(runner->arena, CublasLt, 1);
  const Lt *lt = &cublaslt->lt;
  const size_t workspace_bytes = kTimedWorkspaceBytes;
  cublaslt->gpu = gpu;
  if (!library_load(runner, &kLibrary, &cublaslt->lt))
    return NULL;
  if (lt->cublasLtCreate(&cublaslt->handle) ||
      lt->cublasLtMatmulPreferenceCreate(&cublaslt->preference) ||
      lt->cublasLtMatmulPreferenceSetAttribute(cublaslt->preference, kLtMaxWorkspaceBytes,
                                               &workspace_bytes, sizeof workspace_bytes)) {
    runner_lacks(runner, "cuBLASLt does not start on this GPU");
    return NULL;
  }
  cublaslt->workspace = gpu->device.allocate(&gpu->device, workspace_bytes, 256);
  return cublaslt->workspace ? cublaslt : NULL;
}

void cublaslt_destroy_gemm(CublasLtGemm *product) {
  const Lt *lt = &product->cublaslt->lt;
  if (product->description)
    lt->cublasLtMatmulDescDestroy(product->description);
  for (int i = 0; i < COUNT_OF(product->layouts); ++i)
    if (product->layouts[i])
      lt->cublasLtMatrixLayoutDestroy(product->layouts[i]);
}

void cublaslt_close(CublasLt *cublaslt) {
  Device *device = &cublaslt->gpu->device;
  device->release(device, cublaslt->workspace, kTimedWorkspaceBytes);
  cublaslt->lt.cublasLtMatmulPreferenceDestroy(cublaslt->preference);
  if (!device->lost)
    cublaslt->lt.cublasLtDestroy(cublaslt->handle);
}

const char *cublaslt_version(const CublasLt *cublaslt) {
  int parts[3] = {0};
  for (int i = 0; i < COUNT_OF(parts); ++i)
    cublaslt->lt.cublasLtGetProperty(i, &parts[i]);
  return arena_format(cublaslt->gpu->device.runner->arena, "%d.%d.%d", parts[0], parts[1],
                      parts[2]);
}

static bool describe_matrix(const CublasLtGemm *product, const Problem *p, LauncherOperand operand,
                            TypeId type, void **layout) {
  const Lt *lt = &product->cublaslt->lt;
  const LauncherOperation operation = plan_launcher_operation(product->route->operation);
  const LauncherMatrix x = launcher_matrix(&operation, p, operand);
  const int32_t batch = (int32_t)p->batch;
  const int64_t stride = x.stride;
  return batch == p->batch &&
         !lt->cublasLtMatrixLayoutCreate(layout, kLtTypes[type], (uint64_t)x.length,
                                         (uint64_t)x.lines, x.ld ? x.ld : x.length) &&
         !lt->cublasLtMatrixLayoutSetAttribute(*layout, kLtBatchCount, &batch, sizeof batch) &&
         !lt->cublasLtMatrixLayoutSetAttribute(*layout, kLtBatchStride, &stride, sizeof stride);
}

#define SET(product, name, Type, value)                                                            \
  (!(product)->cublaslt->lt.cublasLtMatmulDescSetAttribute((product)->description, name,           \
                                                           &(Type){value}, sizeof(Type)))

// The part of the description that changes with the problem's addresses.
static bool point_at_inputs(const CublasLtGemm *product, const Problem *p) {
  const Operation *op = product->route->operation;
  const BuiltinEpilogue *own = &product->route->own;
  bool ok = !own->bias || SET(product, kLtBias, const void *, p->extras[own->bias->input].data);
  for (int i = 0; ok && i < 2; ++i)
    ok = !own->scales[i] || SET(product, i != op->d.row_major ? kLtScaleB : kLtScaleA, const void *,
                                p->extras[own->scales[i]->input].data);
  return ok && (!own->keeps_operand ||
                SET(product, kLtAux, const void *, p->extras[op->named_count - 1].data));
}

static bool describe_epilogue(const CublasLtGemm *product, const Problem *p) {
  const Operation *op = product->route->operation;
  const BuiltinEpilogue *own = &product->route->own;
  const uint32_t kind =
      (own->bias ? kLtEpilogueBias : 0) | (!own->activation                     ? 0
                                           : own->activation->kind == TERM_RELU ? kLtEpilogueRelu
                                           : own->keeps_operand                 ? kLtEpilogueGeluAux
                                                                                : kLtEpilogueGelu);
  bool ok = SET(product, kLtEpilogue, uint32_t, kind ? kind : kLtEpilogueDefault);
  if (own->bias)
    ok &=
        SET(product, kLtBiasType, int32_t, kLtTypes[operation_named(op, own->bias->input)->type]) &&
        SET(product, kLtBiasStride, int64_t, p->batch > 1 ? p->extras[own->bias->input].stride : 0);
  if (own->keeps_operand)
    ok &= SET(product, kLtAuxLd, int64_t, p->extras[op->named_count - 1].ld) &&
          SET(product, kLtAuxStride, int64_t, p->extras[op->named_count - 1].stride);
  if (own->scales[0] && tensor_per(operation_named(op, own->scales[0]->input)) != PER_SCALAR)
    ok &= SET(product, kLtScaleModeA, int32_t, kLtScaleByVector) &&
          SET(product, kLtScaleModeB, int32_t, kLtScaleByVector);
  return ok && point_at_inputs(product, p);
}

// cuBLASLt is column-major. A row-major D is its transpose, the product of B's and A's transposes.
CublasLtGemm *cublaslt_create_gemm(CublasLt *cublaslt, const Route *route, const Problem *problem,
                                   int *choices) {
  const Lt *lt = &cublaslt->lt;
  const Operation *op = route->operation;
  const bool swapped = op->d.row_major;
  const int32_t transposed[] = {op->a.row_major != swapped, op->b.row_major != swapped};
  CublasLtGemm *product = ARENA_ARRAY(cublaslt->gpu->device.runner->arena, CublasLtGemm, 1);
  *product = (CublasLtGemm){.cublaslt = cublaslt, .route = route};
  void **layouts = product->layouts;
  if (lt->cublasLtMatmulDescCreate(&product->description, compute_type(op),
                                   kLtTypes[op->accumulator]) ||
      !SET(product, kLtTransposeA, int32_t, transposed[swapped]) ||
      !SET(product, kLtTransposeB, int32_t, transposed[!swapped]) ||
      (op->fast_accum && !SET(product, kLtFastAccum, int8_t, 1)) ||
      !describe_epilogue(product, problem) ||
      !describe_matrix(product, problem, LAUNCHER_A, op->a.type, &layouts[swapped]) ||
      !describe_matrix(product, problem, LAUNCHER_B, op->b.type, &layouts[!swapped]) ||
      !describe_matrix(product, problem, LAUNCHER_D, route->result, &layouts[2]) ||
      lt->cublasLtMatmulAlgoGetHeuristic(cublaslt->handle, product->description, layouts[0],
                                         layouts[1], layouts[2], layouts[2], cublaslt->preference,
                                         kMaxAlgorithms, product->choices, choices))
    *choices = 0;
  return product;
}

typedef union {
  double f64;
  unsigned word;
  unsigned short half;
  unsigned char first;
} Factor;

static Factor factor_of(const Operation *op, double value) {
  const Type *sums = &kTypes[op->accumulator];
  const CheckMatrix scalar = {.bytes = type_bytes(op->accumulator),
                              .exponent_bits = sums->exponent_bits,
                              .fraction_bits = sums->fraction_bits};
  Factor factor;
  check_store(&scalar, &factor.first, value);
  return factor;
}

bool cublaslt_launch(CublasLtGemm *product, int choice, const Problem *p) {
  const CublasLt *cublaslt = product->cublaslt;
  const Operation *op = product->route->operation;
  const BuiltinEpilogue *own = &product->route->own;
  const bool swapped = op->d.row_major;
  const void *c = !own->addend                  ? NULL
                  : own->addend->kind == TERM_C ? p->c
                                                : p->extras[own->addend->input].data;
  const Factor alpha =
      factor_of(op, !own->alpha                      ? 1
                    : own->alpha->kind == TERM_ALPHA ? p->alpha
                                                     : p->extras[own->alpha->input].value);
  const Factor beta = factor_of(op, !c ? 0 : own->addend_has_beta ? p->beta : 1);
  void *const *layouts = product->layouts;
  if (op->fused && !point_at_inputs(product, p))
    return runner_fail(cublaslt->gpu->device.runner, "cuBLASLt refuses the epilogue's inputs");
  const int status = cublaslt->lt.cublasLtMatmul(
      cublaslt->handle, product->description, &alpha, swapped ? p->b : p->a, layouts[0],
      swapped ? p->a : p->b, layouts[1], &beta, c ? c : p->d, layouts[2], p->d, layouts[2],
      product->choices[choice].algorithm, cublaslt->workspace, kTimedWorkspaceBytes,
      cublaslt->gpu->stream);
  return status == 0 ||
         runner_fail(cublaslt->gpu->device.runner, "cublasLtMatmul failed with status %d", status);
}
