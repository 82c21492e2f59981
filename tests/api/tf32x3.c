// `math: tf32x3` at the ends of f32's range, where taking an element apart could go wrong.
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "buffers.h"

// Each is also used negated. Low parts of 0 and of either sign occur, and high parts that round up.
static const float kMagnitudes[] = {0,
                                    1,
                                    1 + 0x1p-12F,
                                    1 - 0x1p-13F,
                                    0.3F,
                                    2,
                                    INFINITY,
                                    NAN,
                                    FLT_MAX,
                                    FLT_MAX / 2,
                                    0x1.fffffep63F,
                                    FLT_MIN,
                                    FLT_TRUE_MIN,
                                    0x1.2345p-130F,
                                    0x1.234568p-120F,
                                    0x1.abcdeep100F};
enum { kValues = 2 * sizeof kMagnitudes / sizeof *kMagnitudes + 1, kK = 40, kPlace = 35 };

typedef struct {
  float a[kValues][kK], b[kValues][kK], d[kValues][kValues];
} Matrices;

static float value(int index) {
  if (index < kValues - 1)
    return index % 2 ? -kMagnitudes[index / 2] : kMagnitudes[index / 2];
  const unsigned bits = 0x7F800001; // a NaN that would be an infinity without its low bits
  float nan = 0;
  memcpy(&nan, &bits, sizeof nan);
  return nan;
}

// The bound is that of docs/config.md.
static bool is_product(float found, float a, float b) {
  const float expected = a * b;
  if (!isfinite(expected))
    return isnan(expected) ? isnan(found) : found == expected;
  const double exact = (double)a * b;
  return fabs(found - exact) <= 0x1p-20 * fabs(exact) + 0x1p-145 * (1.0 + fabsf(a) + fabsf(b));
}

static void expect_products(const Matrices *x, const api_kernel *kernel) {
  for (int i = 0; i < kValues; ++i)
    for (int j = 0; j < kValues; ++j)
      if (!EXPECT(is_product(x->d[i][j], value(i), value(j))))
        printf("%s: %a x %a gave %a\n", kernel->name, value(i), value(j), x->d[i][j]);
}

// Every element of D is one product, so each pair of values meets.
static void extremes_come_out_as_in_f32(void) {
  static Matrices host;
  for (int i = 0; i < kValues; ++i)
    host.a[i][kPlace] = host.b[i][kPlace] = value(i);
  Matrices *device = NULL;
  if (!EXPECT(cudaMalloc((void **)&device, sizeof host) == cudaSuccess))
    return;
  api_parts_args g = api_parts_init(kValues, kValues, kK);
  g.a = device->a;
  g.b = device->b;
  g.d = device->d;
  const api_kernel *without_workspace = api_parts_select(&g);
  EXPECT(without_workspace && strstr(without_workspace->name, "simt"));
  g.workspace_bytes = api_parts_workspace_max(&g);
  EXPECT(cudaMalloc(&g.workspace, g.workspace_bytes) == cudaSuccess);

  for (const api_kernel *kernel = NULL; (kernel = next_kernel("parts", kernel));) {
    memset(host.d, 0, sizeof host.d);
    EXPECT(cudaMemcpy(device, &host, sizeof host, cudaMemcpyHostToDevice) == cudaSuccess);
    EXPECT(api_parts_with(kernel, &g, NULL) == API_OK);
    EXPECT(cudaMemcpy(&host, device, sizeof host, cudaMemcpyDeviceToHost) == cudaSuccess);
    expect_products(&host, kernel);
  }
  cudaFree(g.workspace);
  cudaFree(device);
}

const Test kTf32x3Tests[] = {
    {"tf32x3 treats infinities, NaNs, and the largest and smallest numbers as f32 does",
     .run_once = extremes_come_out_as_in_f32},
    {0}};
