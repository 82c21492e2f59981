#include "weights.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CALLS(op)                                                                                  \
  static NarrowArgs op##_init(int64_t m, int64_t n, int64_t k) {                                   \
    const union {                                                                                  \
      api_##op##_args own;                                                                         \
      NarrowArgs shared;                                                                           \
    } g = {api_##op##_init(m, n, k)};                                                              \
    return g.shared;                                                                               \
  }                                                                                                \
  static size_t op##_workspace(const NarrowArgs *g) {                                              \
    return api_##op##_workspace_max((const void *)g);                                              \
  }                                                                                                \
  static int op##_call(const api_kernel *kernel, const NarrowArgs *g) {                            \
    return api_##op##_with(kernel, (const void *)g, NULL);                                         \
  }
#define PACKING(op)                                                                                \
  CALLS(op)                                                                                        \
  static size_t op##_bytes(const Stored *w) { return api_##op##_packed_bytes((const void *)w); }   \
  static int op##_pack(const Stored *w, void *packed) {                                            \
    return api_##op##_pack((const void *)w, packed, NULL);                                         \
  }
#define ROW(op, type)                                                                              \
  .name = #op, .activations = (type), .init = op##_init, .workspace = op##_workspace,              \
  .call = op##_call
#define PACKED_ROW(op, type) ROW(op, type), .packed_bytes = op##_bytes, .pack = op##_pack

// clang-format off
PACKING(gptq) PACKING(act_order) PACKING(gptq8) PACKING(awq) PACKING(symmetric) PACKING(asymmetric)
PACKING(symmetric8) PACKING(nvfp4) PACKING(mxfp4) CALLS(e4m3_weights)

const NarrowOperation kOps[] = {
    [OP_GPTQ] = {PACKED_ROW(gptq, BF16)},
    [OP_ACT_ORDER] = {PACKED_ROW(act_order, F16)},
    [OP_GPTQ8] = {PACKED_ROW(gptq8, BF16)},
    [OP_AWQ] = {PACKED_ROW(awq, F16)},
    [OP_SYMMETRIC] = {PACKED_ROW(symmetric, BF16)},
    [OP_ASYMMETRIC] = {PACKED_ROW(asymmetric, BF16)},
    [OP_SYMMETRIC8] = {PACKED_ROW(symmetric8, F16)},
    [OP_NVFP4] = {PACKED_ROW(nvfp4, F16)},
    [OP_MXFP4] = {PACKED_ROW(mxfp4, BF16)},
    [OP_E4M3] = {ROW(e4m3_weights, BF16)}};
// clang-format on

// Null for nothing.
static void *upload(Bytes bytes) {
  void *device = NULL;
  if (bytes.bytes > 0)
    EXPECT(cudaMalloc(&device, bytes.bytes) == cudaSuccess &&
           cudaMemcpy(device, bytes.host, bytes.bytes, cudaMemcpyHostToDevice) == cudaSuccess);
  return device;
}

// The checkpoint is gone before any product runs.
static void *make_b(const NarrowOperation *op, const Layer *layer) {
  if (!op->pack)
    return upload(layer->codes);
  void *tensors[] = {upload(layer->codes), upload(layer->scales), upload(layer->zeros),
                     upload(layer->order)};
  const Stored stored = {layer->n, layer->k, tensors[0], tensors[1], tensors[2], tensors[3]};
  void *packed = NULL;
  EXPECT(cudaMalloc(&packed, op->packed_bytes(&stored)) == cudaSuccess);
  EXPECT(op->pack(&stored, packed) == API_OK && cudaDeviceSynchronize() == cudaSuccess);
  for (size_t i = 0; i < sizeof tensors / sizeof *tensors; ++i)
    if (tensors[i])
      cudaFree(tensors[i]);
  return packed;
}

static void *make_identity(Type type, int k, int first_k, int count) {
  const size_t bytes = (size_t)count * (size_t)k * sizeof(short);
  unsigned short *host = calloc(bytes, 1);
  for (int i = 0; i < count; ++i)
    put(type, &host[i * k + first_k + i], 1);
  void *device = upload((Bytes){host, bytes});
  free(host);
  return device;
}

static void compare(const char *kernel, const Layer *layer, int first_k, int count, const float *d,
                    const float *weights) {
  for (int i = 0; i < count * layer->n; ++i) {
    const int n = i % layer->n, k = first_k + i / layer->n;
    const float wanted = weights[n * layer->k + k];
    if (!EXPECT(d[i] == wanted || (isnan(d[i]) && isnan(wanted)))) {
      printf("%s: weight (%d, %d) is %.9g instead of %.9g\n", kernel, n, k, d[i], wanted);
      return;
    }
  }
}

void expect_weights(const NarrowOperation *op, const Layer *layer, int first_k, int count,
                    const float *weights) {
  const size_t d_bytes = (size_t)count * (size_t)layer->n * sizeof(float);
  void *a = make_identity(op->activations, layer->k, first_k, count), *b = make_b(op, layer);
  float *d = malloc(d_bytes);
  NarrowArgs g = op->init(count, layer->n, layer->k);
  g.a = a;
  g.b = b;
  g.alpha = layer->alpha;
  g.workspace_bytes = op->workspace(&g) + 1;
  EXPECT(cudaMalloc(&g.d, d_bytes) == cudaSuccess &&
         cudaMalloc(&g.workspace, g.workspace_bytes) == cudaSuccess);
  int kernels = 0, ran = 0;
  for (const api_kernel *kernel = api_kernels(&kernels); kernels-- > 0; ++kernel) {
    if (strcmp(kernel->operation, op->name) != 0)
      continue;
    ++ran;
    EXPECT(cudaMemset(g.d, 1, d_bytes) == cudaSuccess && op->call(kernel, &g) == API_OK);
    EXPECT(cudaMemcpy(d, g.d, d_bytes, cudaMemcpyDeviceToHost) == cudaSuccess);
    compare(kernel->name, layer, first_k, count, d, weights);
  }
  EXPECT(ran > 0);
  void *const allocations[] = {a, b, g.d, g.workspace};
  for (size_t i = 0; i < sizeof allocations / sizeof *allocations; ++i)
    cudaFree(allocations[i]);
  free(d);
}
