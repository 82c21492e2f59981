// Packs a layer for any of api.yaml's operations with a format, and reads its weights back.
#ifndef TESTS_API_WEIGHTS_H
#define TESTS_API_WEIGHTS_H

#include "harness.h"

// All those operations have these arguments, and a prefix of these weights.
typedef api_act_order_args NarrowArgs;
typedef api_act_order_weights Stored;

typedef struct {
  const char *name;
  Type activations;
  NarrowArgs (*init)(int64_t m, int64_t n, int64_t k);
  size_t (*packed_bytes)(const Stored *weights);
  int (*pack)(const Stored *weights, void *packed);
  size_t (*workspace)(const NarrowArgs *args);
  int (*call)(const api_kernel *kernel, const NarrowArgs *args);
} NarrowOperation;

enum {
  OP_GPTQ,
  OP_ACT_ORDER,
  OP_GPTQ8,
  OP_AWQ,
  OP_SYMMETRIC,
  OP_ASYMMETRIC,
  OP_SYMMETRIC8,
  OP_NVFP4,
  OP_MXFP4,
  OP_E4M3
};
extern const NarrowOperation kOps[];

typedef struct {
  const void *host;
  size_t bytes;
} Bytes;

// A layer in the host's memory. For an operation without a format, `codes` is B.
typedef struct {
  int n, k;
  Bytes codes, scales, zeros, order;
  float alpha;
} Layer;

// Multiplies rows of the identity by the layer, with each of the operation's kernels. It expects
// `weights`, which is n x k, at the `count` positions along K from `first_k` on. NaN equals NaN.
void expect_weights(const NarrowOperation *op, const Layer *layer, int first_k, int count,
                    const float *weights);

#endif
