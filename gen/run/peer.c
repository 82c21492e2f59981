#include "run/peer.h"

#include "run/cublaslt.h"

struct Peer {
  Gpu *gpu;
  Lt lt;
  void *handle, *preference;
  unsigned char *workspace;

  // Of the prepared problem.
  const Operation *operation;
  void *product, *layouts[3]; // of cuBLASLt's A, B and D
  LtChoice choices[kMaxPeerChoices];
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

Peer *peer_open(Gpu *gpu) {
  static const char *const kSymbols[] = {LT_FUNCTIONS(LIBRARY_NAME)};
  static const Library kLibrary = {
      "cuBLASLt, which bench compares with; install the CUDA toolkit, or set CUDA_HOME to it",
      {"libcublasLt.so.13", "libcublasLt.so.12"},
      kSymbols,
      COUNT_OF(kSymbols)};
  Run *run = gpu->device.run;
  Peer *peer = ARENA_ARRAY(run->arena, Peer, 1);
  const Lt *lt = &peer->lt;
  const size_t workspace_bytes = kTimedWorkspaceBytes;
  peer->gpu = gpu;
  if (!library_load(run, &kLibrary, &peer->lt))
    return NULL;
  if (lt->cublasLtCreate(&peer->handle) || lt->cublasLtMatmulPreferenceCreate(&peer->preference) ||
      lt->cublasLtMatmulPreferenceSetAttribute(peer->preference, kLtMaxWorkspaceBytes,
                                               &workspace_bytes, sizeof workspace_bytes)) {
    run_lacks(run, "cuBLASLt does not start on this GPU");
    return NULL;
  }
  peer->workspace = gpu->device.allocate(&gpu->device, workspace_bytes, 256);
  return peer->workspace ? peer : NULL;
}

static void forget_problem(Peer *peer) {
  if (peer->product)
    peer->lt.cublasLtMatmulDescDestroy(peer->product);
  peer->product = NULL;
  for (int i = 0; i < COUNT_OF(peer->layouts); ++i) {
    if (peer->layouts[i])
      peer->lt.cublasLtMatrixLayoutDestroy(peer->layouts[i]);
    peer->layouts[i] = NULL;
  }
}

void peer_close(Peer *peer) {
  Device *device = &peer->gpu->device;
  forget_problem(peer);
  device->release(device, peer->workspace, kTimedWorkspaceBytes);
  peer->lt.cublasLtMatmulPreferenceDestroy(peer->preference);
  if (!device->lost)
    peer->lt.cublasLtDestroy(peer->handle);
}

const char *peer_version(const Peer *peer) {
  int parts[3] = {0};
  for (int i = 0; i < COUNT_OF(parts); ++i)
    peer->lt.cublasLtGetProperty(i, &parts[i]);
  return arena_format(peer->gpu->device.run->arena, "%d.%d.%d", parts[0], parts[1], parts[2]);
}

static bool describe_matrix(Peer *peer, const Problem *p, LauncherOperand operand, TypeId type,
                            void **layout) {
  const LauncherOperation operation = plan_launcher_operation(peer->operation);
  const LauncherMatrix x = launcher_matrix(&operation, p, operand);
  const int32_t batch = (int32_t)p->batch;
  const int64_t stride = x.stride;
  return batch == p->batch &&
         !peer->lt.cublasLtMatrixLayoutCreate(layout, kLtTypes[type], (uint64_t)x.length,
                                              (uint64_t)x.lines, x.ld ? x.ld : x.length) &&
         !peer->lt.cublasLtMatrixLayoutSetAttribute(*layout, kLtBatchCount, &batch, sizeof batch) &&
         !peer->lt.cublasLtMatrixLayoutSetAttribute(*layout, kLtBatchStride, &stride,
                                                    sizeof stride);
}

// cuBLASLt is column-major. A row-major D is its transpose, the product of B's and A's transposes.
int peer_prepare(Peer *peer, const Operation *op, const Problem *problem) {
  const Lt *lt = &peer->lt;
  const bool swapped = op->d.row_major;
  const int32_t transposed[] = {op->a.row_major != swapped, op->b.row_major != swapped};
  const int8_t yes = 1;
  void **layouts = peer->layouts;
  int count = 0;
  forget_problem(peer);
  peer->operation = op;
  if (lt->cublasLtMatmulDescCreate(&peer->product, compute_type(op), kLtTypes[op->accumulator]) ||
      lt->cublasLtMatmulDescSetAttribute(peer->product, kLtTransposeA, &transposed[swapped],
                                         sizeof(int32_t)) ||
      lt->cublasLtMatmulDescSetAttribute(peer->product, kLtTransposeB, &transposed[!swapped],
                                         sizeof(int32_t)) ||
      (op->fast_accum &&
       lt->cublasLtMatmulDescSetAttribute(peer->product, kLtFastAccum, &yes, sizeof yes)) ||
      !describe_matrix(peer, problem, LAUNCHER_A, op->a.type, &layouts[swapped]) ||
      !describe_matrix(peer, problem, LAUNCHER_B, op->b.type, &layouts[!swapped]) ||
      !describe_matrix(peer, problem, LAUNCHER_D, op->d.type, &layouts[2]) ||
      lt->cublasLtMatmulAlgoGetHeuristic(peer->handle, peer->product, layouts[0], layouts[1],
                                         layouts[2], layouts[2], peer->preference, kMaxPeerChoices,
                                         peer->choices, &count))
    return 0;
  return count;
}

bool peer_launch(Peer *peer, int choice, const Problem *p) {
  const bool swapped = peer->operation->d.row_major;
  const Type *sums = &kTypes[peer->operation->accumulator];
  const CheckMatrix scalar = {.bytes = sums->bytes,
                              .exponent_bits = sums->exponent_bits,
                              .fraction_bits = sums->fraction_bits};
  union {
    double f64;
    unsigned word;
    unsigned short half;
    unsigned char first;
  } alpha;
  check_store(&scalar, &alpha.first, p->alpha);
  const double zero = 0; // in any type
  void *const *layouts = peer->layouts;
  const int status = peer->lt.cublasLtMatmul(
      peer->handle, peer->product, &alpha, swapped ? p->b : p->a, layouts[0], swapped ? p->a : p->b,
      layouts[1], &zero, p->d, layouts[2], p->d, layouts[2], peer->choices[choice].algorithm,
      peer->workspace, kTimedWorkspaceBytes, peer->gpu->stream);
  return status == 0 ||
         run_fail(peer->gpu->device.run, "cublasLtMatmul failed with status %d", status);
}
