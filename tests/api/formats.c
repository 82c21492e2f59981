// Small layers in each format, with the weights that the format's own makers unpack them to:
// AutoGPTQ 0.7.1, AutoAWQ, compressed-tensors 0.21, NVIDIA's ModelOpt 0.49 and OpenAI's gpt-oss.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "weights.h"

enum { kMostWeights = 64, kMostBytes = 256, kMostK = 64, kLegalGroup = 32 };

// The shape of the codes, in 32-bit words.
typedef enum { K_WORDS_BY_N, K_BY_N_WORDS, N_BY_K_WORDS } CodeLayout;

typedef struct {
  const NarrowOperation *op;
  const char *codes, *scales, *zeros; // the stored bytes, in hex
  CodeLayout layout;
  int bits, group, n, k;
  int order[8];
  float alpha; // NVFP4's scale of the whole tensor
  double weights[kMostWeights];
} Example;

static const Example kExamples[] = {
    // GPTQ
    {.op = &kOps[OP_GPTQ],
     .layout = K_WORDS_BY_N,
     .bits = 4,
     .group = 4,
     .n = 8,
     .k = 8,
     .codes = "1032dcfe1032dcfe1032dcfe1032dcfe1032dcfe1032dcfe1032dcfe1032dcfe",
     .scales = "0038003800380038003800380038003800400040004000400040004000400040",
     .zeros = "0721436533333333",
     .alpha = 1,
     .weights = {-4, -3.5, -3, -2.5, 16, 18, 20, 22, -0.5, 0,  0.5,  1,  16, 18, 20, 22,
                 -1, -0.5, 0,  0.5,  16, 18, 20, 22, -1.5, -1, -0.5, 0,  16, 18, 20, 22,
                 -2, -1.5, -1, -0.5, 16, 18, 20, 22, -2.5, -2, -1.5, -1, 16, 18, 20, 22,
                 -3, -2.5, -2, -1.5, 16, 18, 20, 22, -3.5, -3, -2.5, -2, 16, 18, 20, 22}},
    // GPTQ with act-order
    {.op = &kOps[OP_ACT_ORDER],
     .layout = K_WORDS_BY_N,
     .bits = 4,
     .group = 4,
     .n = 8,
     .k = 8,
     .codes = "1032dcfe1032dcfe1032dcfe1032dcfe1032dcfe1032dcfe1032dcfe1032dcfe",
     .scales = "0038003800380038003800380038003800400040004000400040004000400040",
     .zeros = "0721436533333333",
     .order = {1, 0, 0, 1, 0, 1, 1, 0},
     .alpha = 1,
     .weights = {-8, -3.5, -3, -2, 2, 18, 20, 3.5, -8, 0,  0.5,  -2, 5.5, 18, 20, 7,
                 -8, -0.5, 0,  -2, 5, 18, 20, 6.5, -8, -1, -0.5, -2, 4.5, 18, 20, 6,
                 -8, -1.5, -1, -2, 4, 18, 20, 5.5, -8, -2, -1.5, -2, 3.5, 18, 20, 5,
                 -8, -2.5, -2, -2, 3, 18, 20, 4.5, -8, -3, -2.5, -2, 2.5, 18, 20, 4}},
    // GPTQ of 8 bits
    {.op = &kOps[OP_GPTQ8],
     .layout = K_WORDS_BY_N,
     .bits = 8,
     .group = 4,
     .n = 4,
     .k = 4,
     .codes = "7f8081ff7f8081ff7f8081ff7f8081ff",
     .scales = "0038003800380038",
     .zeros = "7f7f7f7f",
     .alpha = 1,
     .weights = {-0.5, 0, 0.5, 63.5, -0.5, 0, 0.5, 63.5, -0.5, 0, 0.5, 63.5, -0.5, 0, 0.5, 63.5}},
    // AWQ
    {.op = &kOps[OP_AWQ],
     .layout = K_BY_N_WORDS,
     .bits = 4,
     .group = 2,
     .n = 8,
     .k = 2,
     .codes = "1032547698badcfe",
     .scales = "00380038003800380038003800380038",
     .zeros = "21888888",
     .alpha = 1,
     .weights = {-0.5, 3.5, -2, 2, -0.5, 3.5, -1.5, 2.5, -3, 1, -1, 3, -2.5, 1.5, -0.5, 3.5}},
    // pack-quantized
    {.op = &kOps[OP_SYMMETRIC],
     .layout = N_BY_K_WORDS,
     .bits = 4,
     .group = 4,
     .n = 1,
     .k = 8,
     .codes = "1032dcfe",
     .scales = "003f0040",
     .alpha = 1,
     .weights = {-4, -3.5, -3, -2.5, 8, 10, 12, 14}},
    // pack-quantized with zero points
    {.op = &kOps[OP_ASYMMETRIC],
     .layout = N_BY_K_WORDS,
     .bits = 4,
     .group = 4,
     .n = 2,
     .k = 8,
     .codes = "1032dcfe1032dcfe",
     .scales = "003f0040003f0040",
     .zeros = "130000008c000000",
     .alpha = 1,
     .weights = {-1.5, -1, -0.5, 0, 0, 2, 4, 6, -0.5, 0, 0.5, 1, 8, 10, 12, 14}},
    // pack-quantized of 8 bits
    {.op = &kOps[OP_SYMMETRIC8],
     .layout = N_BY_K_WORDS,
     .bits = 8,
     .group = 4,
     .n = 1,
     .k = 4,
     .codes = "7f8081ff",
     .scales = "003f",
     .alpha = 1,
     .weights = {-0.5, 0, 0.5, 63.5}},
    // compressed-tensors' NVFP4
    {.op = &kOps[OP_NVFP4],
     .layout = N_BY_K_WORDS,
     .bits = 4,
     .group = 16,
     .n = 1,
     .k = 16,
     .codes = "1032547698badcfe",
     .scales = "44",
     .alpha = 1 / 4.0F,
     .weights = {0, 0.375, 0.75, 1.125, 1.5, 2.25, 3, 4.5, 0, -0.375, -0.75, -1.125, -1.5, -2.25,
                 -3, -4.5}},
    // ModelOpt's NVFP4
    {.op = &kOps[OP_NVFP4],
     .layout = N_BY_K_WORDS,
     .bits = 4,
     .group = 16,
     .n = 1,
     .k = 16,
     .codes = "1032547698badcfe",
     .scales = "44",
     .alpha = 4,
     .weights = {0, 6, 12, 18, 24, 36, 48, 72, 0, -6, -12, -18, -24, -36, -48, -72}},
    // MXFP4
    {.op = &kOps[OP_MXFP4],
     .layout = N_BY_K_WORDS,
     .bits = 4,
     .group = 32,
     .n = 1,
     .k = 32,
     .codes = "1032547698badcfe1032547698badcfe",
     .scales = "7d",
     .alpha = 1,
     .weights = {0,      0.125, 0.25,  0.375,  0.5,   0.75,   1,     1.5,   0,     -0.125, -0.25,
                 -0.375, -0.5,  -0.75, -1,     -1.5,  0,      0.125, 0.25,  0.375, 0.5,    0.75,
                 1,      1.5,   0,     -0.125, -0.25, -0.375, -0.5,  -0.75, -1,    -1.5}}};

static Bytes from_hex(const char *hex, unsigned char bytes[kMostBytes]) {
  const size_t count = hex ? strlen(hex) / 2 : 0;
  for (size_t i = 0; i < count; ++i)
    bytes[i] = (unsigned char)strtol((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
  return (Bytes){bytes, count};
}

// Where a code starts, in a layer that is `length` long. AWQ's order within a word does not matter,
// since only K grows.
static int bit_of(const Example *x, int length, int n, int k) {
  const int fields = 32 / x->bits;
  if (x->layout == K_WORDS_BY_N)
    return ((k / fields * x->n + n) * fields + k % fields) * x->bits;
  return (x->layout == K_BY_N_WORDS ? k * x->n + n : n * length + k) * x->bits;
}

// Each position along K is repeated until its group has a legal size.
static void check_example(const Example *x) {
  const int repeats = x->group < kLegalGroup / 2 ? kLegalGroup / x->group : 1, k = x->k * repeats;
  unsigned char given[kMostBytes] = {0}, codes[kMostBytes] = {0};
  unsigned char scales[kMostBytes], zeros[kMostBytes];
  int order[kMostK];
  float weights[kMostWeights * kLegalGroup];
  from_hex(x->codes, given);
  for (int i = 0; i < x->n * k; ++i) {
    const int from = bit_of(x, x->k, i / k, i % k / repeats), to = bit_of(x, k, i / k, i % k);
    codes[to / 8] |= (given[from / 8] >> from % 8 & ((1 << x->bits) - 1)) << to % 8;
    weights[i] = (float)x->weights[i / repeats];
    order[i % k] = x->order[i % k / repeats % 8];
  }
  const Layer layer = {.n = x->n,
                       .k = k,
                       .codes = {codes, (size_t)(x->n * k * x->bits / 8)},
                       .scales = from_hex(x->scales, scales),
                       .zeros = from_hex(x->zeros, zeros),
                       .order = {order, (size_t)k * sizeof *order},
                       .alpha = x->alpha};
  expect_weights(x->op, &layer, 0, k, weights);
}

static void examples_give_their_makers_weights(void) {
  for (size_t i = 0; i < sizeof kExamples / sizeof *kExamples; ++i)
    check_example(&kExamples[i]);
}

const Test kFormatTests[] = {{"each format means what its makers' code says",
                              .run_once = examples_give_their_makers_weights},
                             {0}};
