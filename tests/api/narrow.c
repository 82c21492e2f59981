// Narrow weights at their edges: rounding, special codes and scales, bad orders, and statuses.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "weights.h"

enum { kGroup = 32, kNibbles = 8 };

static float rounded(Type type, double value) {
  unsigned short bits = 0;
  put(type, &bits, value);
  return (float)get(type, &bits);
}

// Rounding an f16 scale to bf16 first would be a second rounding. A stored 15 is a zero point
// of 16.
static void a_weight_is_rounded_once(void) {
  enum { kN = 1024, kOne = 0x3C00 };
  static unsigned codes[kGroup / kNibbles][kN], zeros[kN / kNibbles];
  static unsigned short scales[kN];
  static float weights[kN][kGroup];
  for (int n = 0; n < kN; ++n) {
    const int stored_zero = n % 3 == 0 ? 15 : n % 16;
    scales[n] = (unsigned short)(n % 4 == 3 ? n : kOne + n); // every fraction; some are subnormal
    zeros[n / kNibbles] |= (unsigned)stored_zero << 4 * (n % kNibbles);
    for (int k = 0; k < kGroup; ++k) {
      codes[k / kNibbles][n] |= (unsigned)(k % 16) << 4 * (k % kNibbles);
      weights[n][k] = rounded(BF16, get(F16, &scales[n]) * (k % 16 - stored_zero - 1));
    }
  }
  const Layer layer = {
      kN,        kGroup, {codes, sizeof codes}, {scales, sizeof scales}, {zeros, sizeof zeros},
      .alpha = 1};
  expect_weights(&kOps[OP_GPTQ], &layer, 0, 16, &weights[0][0]);
}

static double e4m3_value(unsigned char code) {
  const int exponent = code >> 3 & 15, fraction = code & 7;
  const double magnitude = exponent == 0 ? ldexp(fraction, -9) : ldexp(8 + fraction, exponent - 10);
  return (code & 0x7F) == 0x7F ? NAN : code & 0x80 ? -magnitude : magnitude;
}

static void every_e4m3_keeps_its_value(void) {
  enum { kN = 256, kK = 16 };
  static unsigned char plain[kN][kK], codes[kN][kK / 2], scales[kN];
  static float weights[kN][kK];
  memset(codes, 0x22, sizeof codes); // e2m1's 1
  for (int n = 0; n < kN; ++n) {
    memset(plain[n], n, kK);
    scales[n] = (unsigned char)n;
    for (int k = 0; k < kK; ++k)
      weights[n][k] = (float)e4m3_value((unsigned char)n);
  }
  expect_weights(&kOps[OP_E4M3], &(Layer){kN, kK, {plain, sizeof plain}, .alpha = 1}, 0, 2,
                 &weights[0][0]);
  expect_weights(&kOps[OP_NVFP4],
                 &(Layer){kN, kK, {codes, sizeof codes}, {scales, sizeof scales}, .alpha = 1}, 0, 2,
                 &weights[0][0]);
}

static void every_e8m0_keeps_its_value(void) {
  enum { kN = 256 };
  static unsigned char codes[kN][kGroup / 2], scales[kN];
  static float weights[kN][kGroup];
  memset(codes, 0xB4, sizeof codes);          // 2, then -1.5
  memset(codes[kN - 2], 0xB2, sizeof *codes); // 1 in place of the 2, which would overflow
  for (int n = 0; n < kN; ++n) {
    scales[n] = (unsigned char)n;
    const float scale = n == kN - 1 ? NAN : ldexpf(1, n - 127);
    weights[n][0] = scale * (n == kN - 2 ? 1.0F : 2.0F);
    weights[n][1] = scale * -1.5F;
  }
  expect_weights(&kOps[OP_MXFP4],
                 &(Layer){kN, kGroup, {codes, sizeof codes}, {scales, sizeof scales}, .alpha = 1},
                 0, 2, &weights[0][0]);
}

// gpt-oss's K is 45 slabs, and a k-tile may have several. A NaN scale follows the last row's.
static void nothing_past_the_scales_is_read(void) {
  enum { kN = 3, kK = 2880, kGroups = kK / kGroup };
  static unsigned char codes[kN][kK / 2], scales[kN * kGroups + kGroups];
  static float weights[kN][kK];
  memset(codes, 0x55, sizeof codes); // 3
  memset(scales, 0xFF, sizeof scales);
  for (int i = 0; i < kN * kK; ++i) {
    scales[i / kGroup] = (unsigned char)(120 + i / kGroup % 11);
    weights[i / kK][i % kK] = ldexpf(3, i / kGroup % 11 - 7);
  }
  expect_weights(&kOps[OP_MXFP4],
                 &(Layer){kN, kK, {codes, sizeof codes}, {scales, sizeof scales}, .alpha = 1},
                 kK - 40, 40, &weights[0][0]);
}

static void a_bad_order_gives_nan(void) {
  enum { kN = 8, kK = 3 * kGroup };
  static const int kFaults[] = {-1, 3, 1 << 30, INT32_MIN, 0}; // the last overfills its group
  static unsigned codes[kK / kNibbles][kN], zeros[kK / kGroup];
  static unsigned short scales[kK / kGroup][kN];
  static float weights[kN][kK];
  int order[kK];
  for (int i = 0; i < kN * kK; ++i)
    weights[i / kK][i % kK] = NAN;
  for (size_t fault = 0; fault < sizeof kFaults / sizeof *kFaults; ++fault) {
    for (int k = 0; k < kK; ++k)
      order[k] = k == kK - 1 ? kFaults[fault] : k % 3;
    const Layer layer = {kN,
                         kK,
                         {codes, sizeof codes},
                         {scales, sizeof scales},
                         {zeros, sizeof zeros},
                         {order, sizeof order},
                         1};
    expect_weights(&kOps[OP_ACT_ORDER], &layer, 0, 2, &weights[0][0]);
  }
}

// A refused call touches no memory, so these addresses are made up.
static void *address(int mebibytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return (void *)((uintptr_t)mebibytes << 20);
}

#define EXPECT_REFUSED(op, change, status, words)                                                  \
  do {                                                                                             \
    Stored w = {64, 128, address(1), address(2), address(3), address(4)};                          \
    char *packed = address(5);                                                                     \
    (change);                                                                                      \
    EXPECT(kOps[op].pack(&w, packed) == (status));                                                 \
    EXPECT(strstr(api_strerror(status), words) != NULL);                                           \
  } while (0)

static void packing_names_what_is_wrong(void) {
  EXPECT_REFUSED(OP_GPTQ, w.n = 60, API_ERROR_WEIGHTS_N, "store this n");
  EXPECT_REFUSED(OP_GPTQ, w.k = 100, API_ERROR_WEIGHTS_K, "store this k");
  EXPECT_REFUSED(OP_AWQ, w.k = 136, API_ERROR_WEIGHTS_K, "store this k");
  EXPECT_REFUSED(OP_MXFP4, w.k = 48, API_ERROR_WEIGHTS_K, "store this k");
  EXPECT_REFUSED(OP_NVFP4, w.k = 24, API_ERROR_WEIGHTS_K, "store this k");
  EXPECT_REFUSED(OP_GPTQ, w.n = -8, API_ERROR_INVALID_N, "n is negative");
  EXPECT_REFUSED(OP_GPTQ, w.k = 1LL << 40, API_ERROR_TOO_LARGE, "a size");
  EXPECT_REFUSED(OP_GPTQ, w.codes = NULL, API_ERROR_WEIGHTS_CODES, "codes is");
  EXPECT_REFUSED(OP_GPTQ, w.scales = NULL, API_ERROR_WEIGHTS_SCALES, "scales is");
  EXPECT_REFUSED(OP_GPTQ, w.scales = packed - 999999, API_ERROR_WEIGHTS_SCALES, "scales is");
  EXPECT_REFUSED(OP_GPTQ, w.zeros = NULL, API_ERROR_WEIGHTS_ZEROS, "zeros is");
  EXPECT_REFUSED(OP_ACT_ORDER, w.order = NULL, API_ERROR_WEIGHTS_ORDER, "order is");
  EXPECT_REFUSED(OP_GPTQ, packed = NULL, API_ERROR_WEIGHTS_PACKED, "packed is");
  EXPECT_REFUSED(OP_GPTQ, packed += 8, API_ERROR_WEIGHTS_PACKED, "packed is");
  EXPECT_REFUSED(OP_GPTQ, w.codes = packed - 16, API_ERROR_WEIGHTS_PACKED, "overlaps");
  EXPECT_REFUSED(OP_GPTQ, w.zeros = packed + 4000, API_ERROR_WEIGHTS_PACKED, "overlaps");
  EXPECT(api_gptq_pack(NULL, address(5), NULL) == API_ERROR_INVALID_ARGS);
  const api_gptq_weights empty = api_gptq_weights_init(8, 0);
  EXPECT(api_gptq_packed_bytes(&empty) == 0 && api_gptq_pack(&empty, NULL, NULL) == API_OK);
}

static int call_gptq(int64_t n, int64_t k, const void *b, void *d) {
  api_gptq_args g = api_gptq_init(4, n, k);
  g.a = address(1);
  g.b = b;
  g.d = d;
  return api_gptq(&g, NULL);
}

static void calls_name_what_is_wrong(void) {
  char *packed = address(2);
  const api_gptq_weights w = api_gptq_weights_init(64, 128);
  const size_t bytes = api_gptq_packed_bytes(&w);
  EXPECT(api_gptq_init(4, 64, 128).stride_b == (int64_t)bytes);
  EXPECT(call_gptq(60, 128, packed, address(3)) == API_ERROR_WEIGHTS_N);
  EXPECT(call_gptq(64, 100, packed, address(3)) == API_ERROR_WEIGHTS_K);
  EXPECT(call_gptq(64, 128, NULL, address(3)) == API_ERROR_INVALID_B);
  EXPECT(call_gptq(64, 128, packed + 8, address(3)) == API_ERROR_ALIGNMENT_B);
  EXPECT(call_gptq(64, 128, packed, packed + bytes - 4) == API_ERROR_OVERLAP);
  api_act_order_args g = api_act_order_init(4, 64, 128);
  g.a = address(1);
  g.b = packed;
  g.d = address(3);
  EXPECT(api_act_order(&g, NULL) == API_ERROR_WORKSPACE_TOO_SMALL);
}

// In groups of 32, the factors are the largest share that they can be.
static void packing_takes_little_more_room(void) {
  static const int kSizes[][2] = {
      {4096, 4096}, {576, 7168}, {2880, 2880}, {2048, 10944}, {1536, 576}};
  static const struct {
    int op;
    double bits; // that the checkpoint has for each weight
  } kFormats[] = {{OP_GPTQ, 4 + 20.0 / kGroup},
                  {OP_ACT_ORDER, 4 + 20.0 / kGroup},
                  {OP_GPTQ8, 8 + 24.0 / kGroup},
                  {OP_SYMMETRIC, 4 + 16.0 / kGroup},
                  {OP_NVFP4, 4.5},
                  {OP_MXFP4, 4.25}};
  for (size_t i = 0; i < sizeof kFormats / sizeof *kFormats; ++i) {
    for (size_t j = 0; j < sizeof kSizes / sizeof *kSizes; ++j) {
      const Stored w = {.n = kSizes[j][0], .k = kSizes[j][1]};
      const double stored_bytes = (double)(w.n * w.k) * kFormats[i].bits / 8;
      const double ratio = (double)kOps[kFormats[i].op].packed_bytes(&w) / stored_bytes;
      EXPECT(ratio >= 1 && ratio <= 1.05);
    }
  }
}

const Test kNarrowTests[] = {
    {"a weight is rounded once", .run_once = a_weight_is_rounded_once},
    {"every e4m3 weight and scale keeps its value", .run_once = every_e4m3_keeps_its_value},
    {"every e8m0 scale keeps its value", .run_once = every_e8m0_keeps_its_value},
    {"nothing past a checkpoint's scales is read", .run_once = nothing_past_the_scales_is_read},
    {"a bad order gives NaN", .run_once = a_bad_order_gives_nan},
    {"packing names what is wrong", .run_once = packing_names_what_is_wrong},
    {"a call with packed weights names what is wrong", .run_once = calls_name_what_is_wrong},
    {"packed weights take little more room than stored ones",
     .run_once = packing_takes_little_more_room},
    {0}};
