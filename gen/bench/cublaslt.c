#include "bench/cublaslt.h"

#include "bench/cublaslt_api.h"

struct CublasLt {
  Gpu *gpu;
  Lt lt;
  void *handle, *preference;
  unsigned char *workspace;
};

// cuBLASLt's operands. Its A and B are our B and A if D is row-major. C has D's layout.
enum { kLayoutA, kLayoutB, kLayoutD, kLayouts };

struct CublasLtGemm {
  CublasLt *cublaslt;
  const Route *route;
  void *description, *layouts[kLayouts];
  LtHeuristicResult algorithms[kMaxAlgorithms];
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
      .description =
          "cuBLASLt, which bench compares with; install the CUDA toolkit, or set CUDA_HOME to it",
      .files = {{.soname = "libcublasLt.so.13", .cuda_major = 13},
                {.soname = "libcublasLt.so.12", .cuda_major = 12}},
      .symbols = kSymbols,
      .symbol_count = COUNT_OF(kSymbols)};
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
  cublaslt->workspace = gpu->device.allocate(&gpu->device, workspace_bytes, kGpuAlignBytes);
  return cublaslt->workspace ? cublaslt : NULL;
}

void cublaslt_destroy_gemm(CublasLtGemm *gemm) {
  const Lt *lt = &gemm->cublaslt->lt;
  if (gemm->description)
    lt->cublasLtMatmulDescDestroy(gemm->description);
  for (int i = 0; i < COUNT_OF(gemm->layouts); ++i)
    if (gemm->layouts[i])
      lt->cublasLtMatrixLayoutDestroy(gemm->layouts[i]);
}

void cublaslt_close(CublasLt *cublaslt) {
  Device *device = &cublaslt->gpu->device;
  device->release(device, cublaslt->workspace, kTimedWorkspaceBytes);
  cublaslt->lt.cublasLtMatmulPreferenceDestroy(cublaslt->preference);
  if (!device->lost)
    cublaslt->lt.cublasLtDestroy(cublaslt->handle);
}

const char *cublaslt_version(const CublasLt *cublaslt) {
  int parts[3] = {0}; // major, minor and patch level
  for (int i = 0; i < COUNT_OF(parts); ++i)
    cublaslt->lt.cublasLtGetProperty(i, &parts[i]);
  return arena_format(cublaslt->gpu->device.runner->arena, "%d.%d.%d", parts[0], parts[1],
                      parts[2]);
}

static bool describe_matrix(const CublasLtGemm *gemm, const Problem *p, int operand, TypeId type,
                            void **layout) {
  const Lt *lt = &gemm->cublaslt->lt;
  const LauncherOperation operation = plan_launcher_operation(gemm->route->operation);
  const LauncherMatrix x = launcher_matrix(&operation, p, operand);
  const int32_t batch = (int32_t)p->batch;
  const int64_t stride = x.stride;
  return batch == p->batch &&
         !lt->cublasLtMatrixLayoutCreate(layout, kLtTypes[type], (uint64_t)x.length,
                                         (uint64_t)x.lines, x.ld ? x.ld : x.length) &&
         !lt->cublasLtMatrixLayoutSetAttribute(*layout, kLtBatchCount, &batch, sizeof batch) &&
         !lt->cublasLtMatrixLayoutSetAttribute(*layout, kLtBatchStride, &stride, sizeof stride);
}

// Sets an attribute of the GEMM's description, and is true on success.
#define SET(gemm, name, Type, value)                                                               \
  (!(gemm)->cublaslt->lt.cublasLtMatmulDescSetAttribute((gemm)->description, name, &(Type){value}, \
                                                        sizeof(Type)))

// Sets the addresses of the epilogue's tensors, which change from one launch to the next.
static bool point_at_inputs(const CublasLtGemm *gemm, const Problem *p) {
  const Operation *op = gemm->route->operation;
  const BuiltinEpilogue *builtin = &gemm->route->builtin;
  bool ok = !builtin->bias || SET(gemm, kLtBias, const void *,
                                  p->tensors[TENSOR_FIRST_NAMED + builtin->bias->input].data);
  const int scale_attributes[] = {op->d.row_major ? kLtScaleB : kLtScaleA,
                                  op->d.row_major ? kLtScaleA : kLtScaleB};
  for (int i = 0; ok && i < COUNT_OF(scale_attributes); ++i)
    if (builtin->scales[i])
      ok = SET(gemm, scale_attributes[i], const void *,
               p->tensors[TENSOR_FIRST_NAMED + builtin->scales[i]->input].data);
  return ok &&
         (!builtin->stores_aux || SET(gemm, kLtAux, const void *,
                                      p->tensors[TENSOR_FIRST_NAMED + op->named_count - 1].data));
}

// The problem must have the scales as block_scales.h lays them out.
static bool describe_block_scales(const CublasLtGemm *gemm, const Problem *p) {
  const Operation *op = gemm->route->operation;
  bool ok = true;
  for (int i = TENSOR_A; ok && operation_is_scaled(op) && i <= TENSOR_B; ++i) {
    const Tensor *x = &op->tensors[i];
    const bool is_its_a = (i == TENSOR_A) != op->d.row_major;
    const bool each_line = x->scale.block_rows != x->scale.block_columns;
    ok = SET(gemm, is_its_a ? kLtScaleModeA : kLtScaleModeB, int32_t,
             each_line ? kLtScaleBy1x128 : kLtScaleBy128x128) &&
         SET(gemm, is_its_a ? kLtScaleA : kLtScaleB, const void *, p->tensors[x->scales_at].data);
  }
  return ok;
}

static uint32_t epilogue_kind(const BuiltinEpilogue *builtin) {
  uint32_t kind = builtin->bias ? kLtEpilogueBias : 0;
  if (builtin->activation && builtin->activation->kind == TERM_RELU)
    kind |= kLtEpilogueRelu;
  else if (builtin->activation)
    kind |= builtin->stores_aux ? kLtEpilogueGeluAux : kLtEpilogueGelu;
  return kind ? kind : kLtEpilogueDefault;
}

static bool describe_epilogue(const CublasLtGemm *gemm, const Problem *p) {
  const Operation *op = gemm->route->operation;
  const BuiltinEpilogue *builtin = &gemm->route->builtin;
  bool ok = SET(gemm, kLtEpilogue, uint32_t, epilogue_kind(builtin));
  if (builtin->bias)
    ok &= SET(gemm, kLtBiasType, int32_t,
              kLtTypes[operation_named(op, builtin->bias->input)->type]) &&
          SET(gemm, kLtBiasStride, int64_t,
              p->batch > 1 ? p->tensors[TENSOR_FIRST_NAMED + builtin->bias->input].stride : 0);
  if (builtin->stores_aux)
    ok &= SET(gemm, kLtAuxLd, int64_t, p->tensors[TENSOR_FIRST_NAMED + op->named_count - 1].ld) &&
          SET(gemm, kLtAuxStride, int64_t,
              p->tensors[TENSOR_FIRST_NAMED + op->named_count - 1].stride);
  if (builtin->scales[0] &&
      tensor_per(operation_named(op, builtin->scales[0]->input)) != PER_SCALAR)
    ok &= SET(gemm, kLtScaleModeA, int32_t, kLtScaleByVector) &&
          SET(gemm, kLtScaleModeB, int32_t, kLtScaleByVector);
  return ok && point_at_inputs(gemm, p);
}

// cuBLASLt's D is column-major. A row-major D is computed as its transpose, B^T A^T, by swapping A
// and B.
CublasLtGemm *cublaslt_create_gemm(CublasLt *cublaslt, const Route *route, const Problem *problem,
                                   int *algorithm_count) {
  const Lt *lt = &cublaslt->lt;
  const Operation *op = route->operation;
  const bool swapped = op->d.row_major;
  const int32_t transposed[] = {op->a.row_major != swapped, op->b.row_major != swapped};
  CublasLtGemm *gemm = ARENA_ARRAY(cublaslt->gpu->device.runner->arena, CublasLtGemm, 1);
  *gemm = (CublasLtGemm){.cublaslt = cublaslt, .route = route};
  void **layouts = gemm->layouts;
  if (lt->cublasLtMatmulDescCreate(&gemm->description, compute_type(op),
                                   kLtTypes[op->accumulator]) ||
      !SET(gemm, kLtTransposeA, int32_t, transposed[swapped]) ||
      !SET(gemm, kLtTransposeB, int32_t, transposed[!swapped]) ||
      (op->fast_accum && !SET(gemm, kLtFastAccum, int8_t, 1)) ||
      !describe_block_scales(gemm, problem) || !describe_epilogue(gemm, problem) ||
      !describe_matrix(gemm, problem, LAUNCHER_A, op->a.type,
                       &layouts[swapped ? kLayoutB : kLayoutA]) ||
      !describe_matrix(gemm, problem, LAUNCHER_B, op->b.type,
                       &layouts[swapped ? kLayoutA : kLayoutB]) ||
      !describe_matrix(gemm, problem, LAUNCHER_D, route->result, &layouts[kLayoutD]) ||
      lt->cublasLtMatmulAlgoGetHeuristic(cublaslt->handle, gemm->description, layouts[kLayoutA],
                                         layouts[kLayoutB], layouts[kLayoutD], layouts[kLayoutD],
                                         cublaslt->preference, kMaxAlgorithms, gemm->algorithms,
                                         algorithm_count))
    *algorithm_count = 0;
  return gemm;
}

// alpha or beta, which cuBLASLt reads in the accumulator's type.
typedef union {
  double f64;
  unsigned word;
  unsigned short half;
  unsigned char first;
} Factor;

static Factor factor_of(const Operation *op, double value) {
  const CheckMatrix scalar = buffer_format(op->accumulator);
  Factor factor;
  check_store(&scalar, &factor.first, value);
  return factor;
}

bool cublaslt_launch(CublasLtGemm *gemm, int algorithm, const Problem *p) {
  const CublasLt *cublaslt = gemm->cublaslt;
  const Operation *op = gemm->route->operation;
  const BuiltinEpilogue *builtin = &gemm->route->builtin;
  const bool swapped = op->d.row_major;
  void *d = (void *)p->tensors[TENSOR_D].data;
  const void *c = !builtin->addend ? NULL
                  : builtin->addend->kind == TERM_C
                      ? p->tensors[TENSOR_C].data
                      : p->tensors[TENSOR_FIRST_NAMED + builtin->addend->input].data;
  const Factor alpha =
      factor_of(op, !builtin->alpha ? 1
                    : builtin->alpha->kind == TERM_ALPHA
                        ? p->alpha
                        : p->tensors[TENSOR_FIRST_NAMED + builtin->alpha->input].value);
  const Factor beta = factor_of(op, !c ? 0 : builtin->addend_has_beta ? p->beta : 1);
  void *const *layouts = gemm->layouts;
  if (op->fused && !point_at_inputs(gemm, p))
    return runner_fail(cublaslt->gpu->device.runner, "cuBLASLt refuses the epilogue's inputs");
  const int status = cublaslt->lt.cublasLtMatmul(
      cublaslt->handle, gemm->description, &alpha,
      swapped ? p->tensors[TENSOR_B].data : p->tensors[TENSOR_A].data, layouts[kLayoutA],
      swapped ? p->tensors[TENSOR_A].data : p->tensors[TENSOR_B].data, layouts[kLayoutB], &beta,
      c ? c : d, layouts[kLayoutD], d, layouts[kLayoutD], gemm->algorithms[algorithm].algorithm,
      cublaslt->workspace, kTimedWorkspaceBytes, cublaslt->gpu->stream);
  return status == 0 ||
         runner_fail(cublaslt->gpu->device.runner, "cublasLtMatmul failed with status %d", status);
}
