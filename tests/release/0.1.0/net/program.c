// Calls every kernel of the catalog on the CPU model, whose device memory the host can read too.
#include <cuda_runtime_api.h>
#include <net.h>
#include <stdbool.h>
#include <string.h>

#include "../expect.h"

enum { kM = 70, kN = 24, kK = 80, kBatch = 2 };
enum { kE4m3Two = 0x40, kE5m2One = 0x3C };

static void *allocate(size_t bytes) {
  void *memory = NULL;
  EXPECT(cudaMalloc(&memory, bytes) == cudaSuccess);
  return memory;
}

// From -3 to 3, so that every type holds them and no sum rounds.
static int small_integer(int index, int seed) { return (index * index + seed * index + 1) % 7 - 3; }

static float *make_f32(int count, int seed) {
  float *values = allocate(count * sizeof *values);
  for (int i = 0; i < count; ++i)
    values[i] = small_integer(i % 1009, seed);
  return values;
}

static uint16_t *make_bf16(int count, int seed) {
  uint16_t *values = allocate(count * sizeof *values);
  for (int i = 0; i < count; ++i) {
    const float value = small_integer(i % 1009, seed);
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    values[i] = bits >> 16;
  }
  return values;
}

static float widen(uint16_t bf16) {
  const uint32_t bits = (uint32_t)bf16 << 16;
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static float dot(const uint16_t *row_of_a, const uint16_t *column_of_b) {
  float sum = 0;
  for (int k = 0; k < kK; ++k)
    sum += widen(row_of_a[k]) * widen(column_of_b[k]);
  return sum;
}

static float relu(float x) { return x < 0 ? 0 : x; }

// A batch that shares B. With a null kernel, the catalog selects one.
static void linear(const net_kernel *kernel, int lda) {
  const uint16_t *a = make_bf16(kBatch * kM * lda, 1);
  const uint16_t *b = make_bf16(kN * kK, 2);
  const float *c = make_f32(kBatch * kM * kN, 3);
  float *d = allocate(kBatch * kM * kN * sizeof *d);
  net_linear_args g = net_linear_init(kM, kN, kK);
  g.batch = kBatch;
  g.a = a;
  g.lda = lda;
  g.stride_a = kM * lda;
  g.b = b;
  g.stride_b = 0;
  g.c = c;
  g.d = d;
  g.alpha = 2;
  g.beta = -3;
  if (lda != kK)
    EXPECT(net_linear(&g, NULL) == NET_ERROR_WORKSPACE_TOO_SMALL);
  g.workspace_bytes = net_linear_workspace_max(&g);
  EXPECT(net_linear_workspace(&g) <= g.workspace_bytes);
  g.workspace = g.workspace_bytes > 0 ? allocate(g.workspace_bytes) : NULL;
  EXPECT((kernel ? net_linear_with(kernel, &g, NULL) : net_linear(&g, NULL)) == NET_OK);

  bool right = true;
  for (int i = 0; i < kBatch * kM * kN; ++i)
    right &= d[i] == 2 * dot(&a[i / kN * lda], &b[i % kN * kK]) - 3 * c[i];
  EXPECT(right);

  char why[2000];
  const net_kernel *selected = net_linear_select(&g);
  EXPECT(net_linear_why(&g, why, sizeof why) == strlen(why));
  EXPECT(selected && strstr(why, selected->name));
}

static void fused(void) {
  const uint16_t *a = make_bf16(kM * kK, 1);
  const uint16_t *b = make_bf16(kN * kK, 2);
  const float *bias = make_f32(kN, 3);
  const uint16_t *gain = make_bf16(kM, 4);
  const float *residual = make_f32(kM * kN, 5);
  const float *shift = make_f32(1, 6);
  int32_t *pre = allocate(kM * kN * sizeof *pre);
  float *d = allocate(kM * kN * sizeof *d);
  net_fused_args g = net_fused_init(kM, kN, kK);
  g.a = a;
  g.b = b;
  g.d = d;
  EXPECT(net_fused(&g, NULL) == NET_ERROR_INVALID_BIAS);
  EXPECT(strstr(net_strerror(NET_ERROR_INVALID_BIAS), "bias") != NULL);
  g.bias = bias;
  g.gain = gain;
  g.residual = residual;
  g.scale = 0.5f;
  g.shift = shift;
  EXPECT(net_fused(&g, NULL) == NET_ERROR_INVALID_PRE);
  g.pre = pre;
  g.ld_residual = kN - 1;
  EXPECT(net_fused(&g, NULL) == NET_ERROR_INVALID_LD_RESIDUAL);
  g.ld_residual = kN;
  EXPECT(net_fused(&g, NULL) == NET_OK);

  bool right = true;
  for (int i = 0; i < kM * kN; ++i) {
    const int row = i / kN;
    const int column = i % kN;
    const float value = dot(&a[row * kK], &b[column * kK]) * widen(gain[row]) + bias[column];
    right &= pre[i] == value && d[i] == relu(value) * 0.5f + residual[i] + *shift;
  }
  EXPECT(right);
}

static void gated(void) {
  const uint16_t *a = make_bf16(kM * kK, 1);
  const uint16_t *b = make_bf16(kN * kK, 2);
  const uint16_t *b2 = make_bf16(kN * kK, 3);
  float *d = allocate(kM * kN * sizeof *d);
  net_gated_args g = net_gated_init(kM, kN, kK);
  g.a = a;
  g.b = b;
  g.d = d;
  EXPECT(net_gated(&g, NULL) == NET_ERROR_INVALID_B2);
  g.b2 = b2;
  EXPECT(net_gated(&g, NULL) == NET_OK);

  bool right = true;
  for (int i = 0; i < kM * kN; ++i) {
    const uint16_t *row = &a[i / kN * kK];
    right &= d[i] == relu(dot(row, &b[i % kN * kK])) * dot(row, &b2[i % kN * kK]);
  }
  EXPECT(right);
}

static void eight_bit(void) {
  float *d = allocate(kM * kN * sizeof *d);
  net_eight_bit_args g = net_eight_bit_init(kM, kN, kK);
  g.a = memset(allocate(kM * kK), kE4m3Two, kM * kK);
  g.b = memset(allocate(kN * kK), kE5m2One, kN * kK);
  g.d = d;
  EXPECT(net_eight_bit(&g, NULL) == NET_OK);

  bool right = true;
  for (int i = 0; i < kM * kN; ++i)
    right &= d[i] == 2 * kK;
  EXPECT(right);
}

static void statuses(const net_kernel *gated_kernel) {
  net_linear_args g = net_linear_init(kM, kN, kK);
  EXPECT(net_linear(NULL, NULL) == NET_ERROR_INVALID_ARGS);
  EXPECT(net_linear(&g, NULL) == NET_ERROR_INVALID_A);
  g.a = make_bf16(kM * kK, 1);
  g.b = make_bf16(kN * kK, 2);
  EXPECT(net_linear(&g, NULL) == NET_ERROR_INVALID_D);
  g.d = make_f32(kM * kN, 3);
  EXPECT(net_linear_with(gated_kernel, &g, NULL) == NET_ERROR_INVALID_KERNEL);
  g.ldb = kK - 1;
  EXPECT(net_linear(&g, NULL) == NET_ERROR_INVALID_LDB);
  g.ldb = kK;
  g.a = g.d;
  EXPECT(net_linear(&g, NULL) == NET_ERROR_OVERLAP);
  g.m = -1;
  EXPECT(net_linear(&g, NULL) == NET_ERROR_INVALID_M);
}

int main(void) {
  EXPECT(net_prepare() == NET_OK);
  int count = 0;
  const net_kernel *kernels = net_kernels(&count);
  const net_kernel *gated_kernel = NULL;
  int linear_kernels = 0;
  for (int i = 0; i < count; ++i) {
    if (strcmp(kernels[i].name, "net_gated_sm90a_wgmma_64x16x32_bd23dd67") == 0)
      gated_kernel = &kernels[i];
    if (strcmp(kernels[i].operation, "linear") == 0) {
      linear(&kernels[i], kK);
      ++linear_kernels;
    }
  }
  EXPECT(count == 7 && linear_kernels == 4 && gated_kernel);
  if (failures > 0)
    return 1;
  EXPECT(strcmp(gated_kernel->arch, "sm_90a") == 0 && strcmp(gated_kernel->mma, "wgmma") == 0);
  EXPECT(gated_kernel->tile_m == 64 && gated_kernel->tile_n == 16 && gated_kernel->tile_k == 32);

  linear(NULL, kK);
  linear(NULL, kK + 1); // only the kernel that repacks serves unaligned rows
  fused();
  gated();
  eight_bit();
  statuses(gated_kernel);
  return failures > 0;
}
