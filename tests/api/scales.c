// Block scales as checkpoints store them, and the quantizing of A and of D, on known values.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "harness.h"

// Both sides have a short last block.
enum { kN = 129, kK = 130, kBlocks = 2 };
enum { kOne = 0x38 }; // in e4m3

// Row i of the identity picks out position i of K, so that D is the weights' transpose.
typedef struct {
  _Alignas(16) unsigned char a[kK][kK], b[kN][kK];
  float a_scale[kK][kBlocks];
  unsigned short b_scale[kBlocks][kBlocks];
  float d[kK][kN];
} Checkpoint;

static const struct {
  int n, k;
  unsigned char code;
  float value;
} kWeights[] = {{0, 0, kOne, 0.5F},     {0, 1, 0xC4, -1.5F},      {0, 2, 0x7E, 224},
                {0, 3, 0x01, 0x1p-10F}, {127, 127, kOne, 0.5F},   {0, 128, 0x7E, 896},
                {128, 0, 0xC4, -0.75F}, {128, 129, 0x01, 0x1p-6F}};
enum { kWeightCount = sizeof kWeights / sizeof *kWeights };

static void fill_checkpoint(Checkpoint *x) {
  static const double kScales[kBlocks][kBlocks] = {{0.5, 2}, {0.25, 8}};
  memset(x, 0, sizeof *x);
  memset(x->b, kOne, sizeof x->b);
  for (int i = 0; i < kK; ++i) {
    x->a[i][i] = kOne;
    x->a_scale[i][0] = x->a_scale[i][1] = 1;
  }
  for (int i = 0; i < kWeightCount; ++i)
    x->b[kWeights[i].n][kWeights[i].k] = kWeights[i].code;
  for (int i = 0; i < kBlocks; ++i)
    for (int j = 0; j < kBlocks; ++j)
      put(BF16, &x->b_scale[i][j], kScales[i][j]);
}

static api_blocks_args checkpoint_arguments(Checkpoint *device) {
  api_blocks_args g = api_blocks_init(kK, kN, kK);
  g.a = device->a;
  g.b = device->b;
  g.a_scale = device->a_scale;
  g.b_scale = device->b_scale;
  g.d = device->d;
  return g;
}

static void weights_mean_code_times_scale(void) {
  static Checkpoint host;
  Checkpoint *device = NULL;
  if (!EXPECT(cudaMalloc((void **)&device, sizeof host) == cudaSuccess))
    return;
  api_blocks_args g = checkpoint_arguments(device);
  g.workspace_bytes = api_blocks_workspace_max(&g);
  EXPECT(cudaMalloc(&g.workspace, g.workspace_bytes) == cudaSuccess);
  int count = 0;
  for (const api_kernel *kernel = api_kernels(&count); count-- > 0; ++kernel) {
    if (strcmp(kernel->operation, "blocks") != 0)
      continue;
    fill_checkpoint(&host);
    EXPECT(cudaMemcpy(device, &host, sizeof host, cudaMemcpyHostToDevice) == cudaSuccess);
    EXPECT(api_blocks_with(kernel, &g, NULL) == API_OK);
    EXPECT(cudaMemcpy(&host, device, sizeof host, cudaMemcpyDeviceToHost) == cudaSuccess);
    for (int i = 0; i < kWeightCount; ++i)
      if (!EXPECT(host.d[kWeights[i].k][kWeights[i].n] == kWeights[i].value))
        printf("%s: weight %d is %g\n", kernel->name, i, host.d[kWeights[i].k][kWeights[i].n]);
  }
  cudaFree(g.workspace);
  cudaFree(device);
}

#define EXPECT_REFUSED(change, status, named)                                                      \
  do {                                                                                             \
    api_blocks_args g = checkpoint_arguments(&unused);                                             \
    (change);                                                                                      \
    EXPECT(api_blocks(&g, NULL) == (status));                                                      \
    EXPECT(strncmp(api_strerror(status), named, strlen(named)) == 0);                              \
  } while (0)

static void bad_scales_are_named(void) {
  static Checkpoint unused; // a refused call touches no memory
  const api_blocks_args dense = api_blocks_init(3, 257, 129);
  EXPECT(dense.ld_a_scale == 2 && dense.stride_a_scale == 6);
  EXPECT(dense.ld_b_scale == 2 && dense.stride_b_scale == 6);
  EXPECT_REFUSED(g.a_scale = NULL, API_ERROR_INVALID_A_SCALE, "a_scale ");
  EXPECT_REFUSED(g.a_scale = (const char *)g.a_scale + 2, API_ERROR_INVALID_A_SCALE, "a_scale ");
  EXPECT_REFUSED(g.b_scale = (const char *)g.b_scale + 1, API_ERROR_INVALID_B_SCALE, "b_scale ");
  EXPECT_REFUSED(g.ld_b_scale = 1, API_ERROR_INVALID_LD_B_SCALE, "ld_b_scale ");
  EXPECT_REFUSED((g.batch = 2, g.stride_a_scale = -1), API_ERROR_INVALID_STRIDE_A_SCALE,
                 "stride_a_scale ");
  EXPECT_REFUSED(g.ld_a_scale = 1 << 30, API_ERROR_TOO_LARGE, "a size or stride ");
  EXPECT_REFUSED(g.a_scale = g.d, API_ERROR_OVERLAP, "an output overlaps ");
}

enum { kRows = 4, kGiven = 4, kBf16Nan = 0x7FC0 };

// B is the identity, so that D has what A's codes and scales mean.
typedef struct {
  _Alignas(16) unsigned short a[kRows][kK];
  unsigned char b[kK][kK];
  float d[kRows][kK];
  unsigned char codes[kRows][kK];
  float scales[kRows][kBlocks];
} Activations;

// The rows' first elements. The others are 0, but for a 3 at the start of the second block.
static const double kActivations[kRows][kGiven] = {
    {7, -3.5, 1, 0.5}, {10, -3.5, 1.0625, 0.5}, {0, 0, 0, 0}, {1, 1, 1, 1}};

static void fill_activations(Activations *x) {
  memset(x, 0, sizeof *x);
  for (int i = 0; i < kK; ++i)
    x->b[i][i] = kOne;
  for (int i = 0; i < kRows; ++i) {
    for (int j = 0; j < kGiven; ++j)
      put(BF16, &x->a[i][j], kActivations[i][j]);
    put(BF16, &x->a[i][kK - 2], 3);
  }
  x->a[kRows - 1][1] = kBf16Nan;
}

// The first row's scale is 1/64, and the second's 10/448 rounded up to 1/32. That leaves 1.0625
// halfway between two codes, of which it takes the even one.
static void expect_quantized(const Activations *x) {
  static const float kMeant[][kGiven] = {{7, -3.5F, 1, 0.5F}, {10, -3.5F, 1, 0.5F}, {0, 0, 0, 0}};
  for (int i = 0; i < kRows - 1; ++i) {
    for (int j = 0; j < kGiven; ++j)
      EXPECT(x->d[i][j] == kMeant[i][j]);
    EXPECT(x->d[i][kGiven] == 0 && x->d[i][kK - 2] == 3);
  }
  EXPECT(isnan(x->d[kRows - 1][0]) && isnan(x->d[kRows - 1][kK - 2]));
}

static void a_call_quantizes_a(void) {
  static Activations host;
  Activations *device = NULL;
  if (!EXPECT(cudaMalloc((void **)&device, sizeof host) == cudaSuccess))
    return;
  api_quantizing_args g = api_quantizing_init(kRows, kK, kK);
  g.a = device->a;
  g.b = device->b;
  g.d = device->d;
  EXPECT(api_quantizing(&g, NULL) == API_ERROR_WORKSPACE_TOO_SMALL);
  g.workspace_bytes = api_quantizing_workspace_max(&g);
  EXPECT(cudaMalloc(&g.workspace, g.workspace_bytes) == cudaSuccess);
  int count = 0;
  for (const api_kernel *kernel = api_kernels(&count); count-- > 0; ++kernel) {
    if (strcmp(kernel->operation, "quantizing") != 0)
      continue;
    fill_activations(&host);
    EXPECT(cudaMemcpy(device, &host, sizeof host, cudaMemcpyHostToDevice) == cudaSuccess);
    EXPECT(api_quantizing_with(kernel, &g, NULL) == API_OK);
    EXPECT(cudaMemcpy(&host, device, sizeof host, cudaMemcpyDeviceToHost) == cudaSuccess);
    expect_quantized(&host);
  }
  cudaFree(g.workspace);
  cudaFree(device);
}

static void expect_codes(const Activations *x) {
  static const unsigned char kCodes[][kGiven] = {
      {0x7E, 0xF6, 0x68, 0x60}, {0x7A, 0xEE, 0x60, 0x58}, {0, 0, 0, 0}};
  static const float kScales[] = {0x1p-6F, 0x1p-5F, 0x1p-22F}; // the last is 1e-4 / 448, rounded up
  for (int i = 0; i < kRows - 1; ++i) {
    EXPECT(memcmp(x->codes[i], kCodes[i], kGiven) == 0 && x->scales[i][0] == kScales[i]);
    EXPECT(x->codes[i][kK - 2] == 0x7C && x->scales[i][1] == 0x1p-7F);
  }
  EXPECT(isnan(x->scales[kRows - 1][0]));
}

static void d_gets_codes_and_scales(void) {
  static Activations host;
  Activations *device = NULL;
  if (!EXPECT(cudaMalloc((void **)&device, sizeof host) == cudaSuccess))
    return;
  api_requantizing_args g = api_requantizing_init(kRows, kK, kK);
  g.a = device->a;
  g.b = device->b;
  g.d = device->codes;
  g.workspace_bytes = api_requantizing_workspace_max(&g);
  EXPECT(cudaMalloc(&g.workspace, g.workspace_bytes) == cudaSuccess);
  EXPECT(api_requantizing(&g, NULL) == API_ERROR_INVALID_D_SCALE);
  g.d_scale = device->scales;
  int count = 0;
  for (const api_kernel *kernel = api_kernels(&count); count-- > 0; ++kernel) {
    if (strcmp(kernel->operation, "requantizing") != 0)
      continue;
    fill_activations(&host);
    EXPECT(cudaMemcpy(device, &host, sizeof host, cudaMemcpyHostToDevice) == cudaSuccess);
    EXPECT(api_requantizing_with(kernel, &g, NULL) == API_OK);
    EXPECT(cudaMemcpy(&host, device, sizeof host, cudaMemcpyDeviceToHost) == cudaSuccess);
    expect_codes(&host);
  }
  cudaFree(g.workspace);
  cudaFree(device);
}

const Test kScaleTests[] = {
    {"a checkpoint's weight is its code times its block's scale",
     .run_once = weights_mean_code_times_scale},
    {"a fault in the scales' fields is named", .run_once = bad_scales_are_named},
    {"`from` quantizes each block by itself, keeps zeros and passes on NaNs",
     .run_once = a_call_quantizes_a},
    {"a scaled D gets its codes and its scales", .run_once = d_gets_codes_and_scales},
    {0}};
