// Fused epilogues as a user calls them, against plain C and known values.
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "buffers.h"

enum { kM = 70, kN = 40, kK = 72, kBatch = 2 };

typedef struct {
  unsigned short a[kBatch][kM][kK], b[2][kBatch][kN][kK];
  float bias[kN], gain[kBatch][kM], skip[kBatch][kM][kN], shift;
  float d[kBatch][kM][kN], pre[kBatch][kM][kN];
} Gate;

static float small(unsigned *state) {
  return (float)((*state = *state * 1103515245 + 12345) >> 16 & 7) - 4;
}

static api_gate_args gate_make(Gate *x) {
  unsigned state = 1;
  for (int batch = 0; batch < kBatch; ++batch) {
    for (int i = 0; i < kM * kK; ++i)
      put(F16, &x->a[batch][i / kK][i % kK], small(&state));
    for (int i = 0; i < 2 * kN * kK; ++i)
      put(F16, &x->b[i % 2][batch][i / 2 / kK][i / 2 % kK], small(&state));
    for (int i = 0; i < kM * kN; ++i) {
      x->skip[batch][i / kN][i % kN] = small(&state);
      x->gain[batch][i / kN] = small(&state);
      x->bias[i % kN] = small(&state);
    }
  }
  x->shift = 5;
  api_gate_args g = api_gate_init(kM, kN, kK);
  g.batch = kBatch;
  g.a = on_device(x->a, sizeof x->a);
  g.b = on_device(x->b[0], sizeof x->b[0]);
  g.b2 = on_device(x->b[1], sizeof x->b[1]);
  g.bias = on_device(x->bias, sizeof x->bias);
  g.gain = on_device(x->gain, sizeof x->gain);
  g.stride_gain = kM;
  g.skip = g.d = on_device(x->skip, sizeof x->skip);
  g.shift = on_device(&x->shift, sizeof x->shift);
  g.pre = on_device(NULL, sizeof x->pre);
  g.scale = 0.5F;
  return g;
}

static int gate_faults(const Gate *x) {
  int faults = 0;
  for (int i = 0; i < kBatch * kM * kN; ++i) {
    const int batch = i / kN / kM, row = i / kN % kM, column = i % kN;
    double sums[2] = {0, 0};
    for (int k = 0; k < 2 * kK; ++k)
      sums[k % 2] +=
          get(F16, &x->a[batch][row][k / 2]) * get(F16, &x->b[k % 2][batch][column][k / 2]);
    const double pre = sums[0] * x->gain[batch][row] + x->bias[column];
    faults +=
        x->pre[batch][row][column] != pre ||
        x->d[batch][row][column] != fmax(pre, 0) * sums[1] / 2 + x->skip[batch][row][column] - 5;
  }
  return faults;
}

static void every_kind_of_input_reaches_its_place(void) {
  static Gate x;
  int kernels = 0;
  for (const api_kernel *k = NULL; (k = next_kernel("gate", k)); ++kernels) {
    const api_gate_args g = gate_make(&x);
    EXPECT(api_gate_with(k, &g, NULL) == API_OK);
    download(x.d, g.d, sizeof x.d);
    download(x.pre, g.pre, sizeof x.pre);
    EXPECT(gate_faults(&x) == 0);
    free_buffers();
  }
  EXPECT(kernels == 3);
}

#define EXPECT_REFUSED(change, status, named)                                                      \
  do {                                                                                             \
    api_gate_args g = good;                                                                        \
    (change);                                                                                      \
    EXPECT(api_gate(&g, NULL) == (status));                                                        \
    EXPECT(strncmp(api_strerror(status), named, strlen(named)) == 0);                              \
  } while (0)

static void bad_inputs_are_named(void) {
  static Gate x;
  const api_gate_args good = gate_make(&x);
  EXPECT_REFUSED(g.b2 = NULL, API_ERROR_INVALID_B2, "b2 ");
  EXPECT_REFUSED(g.bias = NULL, API_ERROR_INVALID_BIAS, "bias ");
  EXPECT_REFUSED(g.shift = (const char *)g.shift + 2, API_ERROR_INVALID_SHIFT, "shift ");
  EXPECT_REFUSED(g.stride_gain = -1, API_ERROR_INVALID_STRIDE_GAIN, "stride_gain ");
  EXPECT_REFUSED(--g.ld_skip, API_ERROR_INVALID_LD_SKIP, "ld_skip ");
  EXPECT_REFUSED(g.pre = NULL, API_ERROR_INVALID_PRE, "pre ");
  EXPECT_REFUSED(g.stride_pre = 0, API_ERROR_INVALID_STRIDE_PRE, "stride_pre ");
  EXPECT_REFUSED(g.pre = g.d, API_ERROR_OVERLAP, "an output ");
  EXPECT_REFUSED(g.bias = g.d, API_ERROR_OVERLAP, "an output ");
  EXPECT_REFUSED(g.b2 = g.pre, API_ERROR_OVERLAP, "an output ");
  EXPECT_REFUSED(g.stride_skip = 0, API_ERROR_OVERLAP, "an output ");
  EXPECT_REFUSED((g.workspace = (void *)g.gain, g.workspace_bytes = 4), API_ERROR_INVALID_WORKSPACE,
                 "workspace ");
  char why[64];
  api_gate_args without = good;
  without.bias = NULL;
  api_gate_why(&without, why, sizeof why);
  EXPECT(strstr(why, "bias is null") != NULL);
  download(x.d, good.d, sizeof x.d);
  for (int i = 0; i < kM * kN; ++i)
    EXPECT(x.d[0][i / kN][i % kN] == x.skip[0][i / kN][i % kN]);
  free_buffers();
}

// The bounds are those that docs/epilogues.md gives.
static void activations_match_libm(void) {
  enum { kSide = 256, kCount = kSide * kSide, kCurves = 5 };
  static float x[kCount], y[kCurves][kCount];
  for (int i = 0; i < kCount; ++i) // half of them evenly, and half by their exponents
    x[i] = i % 2 ? (float)i * (24.0F / kCount) - 12
                 : (float)(i % 4 - 1) * exp2f((float)i * (36.0F / kCount) - 30);
  x[0] = NAN;
  x[1] = 1e30F;
  x[2] = -1e30F;
  x[3] = INFINITY;
  api_curves_args g = api_curves_init(kSide, kSide, 0);
  g.x = on_device(x, sizeof x);
  void **outputs[kCurves] = {&g.by_erf, &g.by_tanh, &g.hyperbolic, &g.logistic, &g.d};
  for (int i = 0; i < kCurves; ++i)
    *outputs[i] = on_device(NULL, sizeof x);
  EXPECT(api_curves(&g, NULL) == API_OK);
  int faults[kCurves] = {0};
  for (int curve = 0; curve < kCurves; ++curve) {
    download(y[curve], *outputs[curve], sizeof x);
    for (int i = 1; i < kCount; ++i) {
      const double v = x[i], growing = (4 + 2 * fabs(v)) * FLT_EPSILON;
      const double exact[] = {v * (1 + erf(v / sqrt(2))) / 2,
                              v * (1 + tanh(0.7978845608028654 * (v + 0.044715 * v * v * v))) / 2,
                              tanh(v), 1 / (1 + exp(-v)), exp(v)};
      const double bounds[] = {5e-7 * fabs(v), 5e-7 * fabs(v), 5e-7 * fabs(exact[2]),
                               growing * exact[3], growing * exact[4]};
      faults[curve] +=
          y[curve][i] != exact[curve] &&
          !(isfinite(y[curve][i]) && fabs(y[curve][i] - exact[curve]) <= bounds[curve]);
    }
    EXPECT(isnan(y[curve][0]));
  }
  EXPECT(faults[0] == 0 && faults[1] == 0);
  EXPECT(faults[2] == 0);
  EXPECT(faults[3] == 0 && faults[4] == 0);
  free_buffers();
}

static void conversions_round_to_even_and_saturate(void) {
  static const struct {
    float x;
    int s8, e4m3, e5m2, s32;
  } kCases[] = {{0.5F, 0, 0x30, 0x38, 0},
                {1.5F, 2, 0x3C, 0x3E, 2},
                {-2.5F, -2, 0xC2, 0xC1, -2},
                {17, 17, 0x58, 0x4C, 17},
                {19, 19, 0x5A, 0x4D, 19},
                {18, 18, 0x59, 0x4C, 18},
                {127.5F, 127, 0x70, 0x58, 128},
                {-470, -128, 0xFE, 0xDF, -470},
                {0x1p-10F, 0, 0x00, 0x14, 0},
                {0x3p-10F, 0, 0x02, 0x1A, 0},
                {0x3p-17F, 0, 0x00, 0x02, 0},
                {0xFp-10F, 0, 0x08, 0x24, 0},
                {3e9F, 127, 0x7E, 0x7B, INT32_MAX},
                {-INFINITY, -128, 0xFE, 0xFB, INT32_MIN},
                {NAN, 0, 0x7F, 0x7F, 0}};
  enum { kCount = sizeof kCases / sizeof *kCases };
  float x[kCount], bounded[kCount];
  for (int i = 0; i < kCount; ++i)
    x[i] = kCases[i].x;
  for (const api_kernel *k = NULL; (k = next_kernel("conversions", k));) {
    api_conversions_args g = api_conversions_init(1, kCount, 0);
    g.x = on_device(x, sizeof x), g.bounded = on_device(NULL, sizeof x),
    g.word = on_device(NULL, sizeof x);
    g.d = on_device(NULL, kCount), g.e4m3 = on_device(NULL, kCount),
    g.e5m2 = on_device(NULL, kCount);
    EXPECT(api_conversions_with(k, &g, NULL) == API_OK);
    int8_t s8[kCount];
    uint8_t e4m3[kCount], e5m2[kCount];
    int32_t s32[kCount];
    download(s8, g.d, kCount);
    download(e4m3, g.e4m3, kCount);
    download(e5m2, g.e5m2, kCount);
    download(s32, g.word, sizeof s32);
    download(bounded, g.bounded, sizeof bounded);
    for (int i = 0; i < kCount; ++i) {
      EXPECT(s8[i] == kCases[i].s8 && s32[i] == kCases[i].s32);
      EXPECT(e4m3[i] == kCases[i].e4m3 && e5m2[i] == kCases[i].e5m2);
      EXPECT(isnan(x[i]) ? isnan(bounded[i]) : bounded[i] == fminf(fmaxf(x[i], 0), 2));
    }
    free_buffers();
  }
}

const Test kFusedTests[] = {
    {"every kind of input reaches its place", .run_once = every_kind_of_input_reaches_its_place},
    {"a bad input or output is named", .run_once = bad_inputs_are_named},
    {"activations match libm", .run_once = activations_match_libm},
    {"conversions round to even and saturate", .run_once = conversions_round_to_even_and_saturate},
    {.name = NULL}};
