// With `batch_invariant`, a row of D has the same bits in any call, with any default kernel.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "buffers.h"

// K is long enough for other operations to split it.
#ifdef ON_CPU_MODEL
enum { kMostM = 20, kStepM = 9, kN = 24, kK = 640 };
#else
enum { kMostM = 4096, kStepM = 1, kN = 136, kK = 4224 };
#endif
enum { kBlock = 128, kBlocks = kK / kBlock, kWorkspaceBytes = 1 << 20 };

static struct {
  const unsigned short *a, *b;
  const unsigned char *a_codes, *b_codes;
  const float *scales;
  void *packed, *workspace;
  float *d;
} device;

// Some consecutive rows of A.
typedef struct {
  int first, m;
  bool has_workspace;
  const api_kernel *kernel; // null to select one
} Call;

#define FINISH(op, g, call)                                                                        \
  ((g).d = device.d, (g).workspace = (call).has_workspace ? device.workspace : NULL,               \
   (g).workspace_bytes = (call).has_workspace ? kWorkspaceBytes : 0,                               \
   (call).kernel ? api_##op##_with((call).kernel, &(g), NULL) : api_##op(&(g), NULL))

static int call_bf16(Call call) {
  api_steady_args g = api_steady_init(call.m, kN, kK);
  g.a = device.a + (size_t)call.first * kK;
  g.b = device.b;
  return FINISH(steady, g, call);
}

static int call_blocks(Call call) {
  api_steady_blocks_args g = api_steady_blocks_init(call.m, kN, kK);
  g.a = device.a_codes + (size_t)call.first * kK;
  g.b = device.b_codes;
  g.a_scale = device.scales + (size_t)call.first * kBlocks;
  g.b_scale = device.scales;
  return FINISH(steady_blocks, g, call);
}

static int call_int4(Call call) {
  api_steady_int4_args g = api_steady_int4_init(call.m, kN, kK);
  g.a = device.a + (size_t)call.first * kK;
  g.b = device.packed;
  return FINISH(steady_int4, g, call);
}

// Of either sign and of many magnitudes, so that the order of a sum shows.
static void *reals_on_device(Type type, size_t element_bytes, size_t count) {
  static unsigned state = 1;
  enum { kDistinct = 65521 }; // a prime, so that no two rows are alike
  unsigned char *host = malloc(count * element_bytes);
  for (size_t i = 0; i < count && i < kDistinct; ++i) {
    state = state * 1103515245 + 12345;
    put(type, host + i * element_bytes, ((state >> 22) - 511.5) / (4 << (state >> 16 & 7)));
  }
  for (size_t i = kDistinct * element_bytes; i < count * element_bytes; ++i)
    host[i] = host[i - kDistinct * element_bytes];
  void *copy = on_device(host, count * element_bytes);
  free(host);
  return copy;
}

static void make_operands(void) {
  device.a = reals_on_device(BF16, 2, (size_t)kMostM * kK);
  device.b = reals_on_device(BF16, 2, (size_t)kN * kK);
  device.a_codes = reals_on_device(E4M3, 1, (size_t)kMostM * kK);
  device.b_codes = reals_on_device(E4M3, 1, (size_t)kN * kK);
  device.scales = reals_on_device(F32, 4, (size_t)kMostM * kBlocks);
  device.d = on_device(NULL, sizeof(float[kMostM][kN]));
  device.workspace = on_device(NULL, kWorkspaceBytes);
  api_steady_int4_weights weights = api_steady_int4_weights_init(kN, kK);
  weights.codes = (const void *)device.b_codes;
  weights.scales = device.b;
  device.packed = on_device(NULL, api_steady_int4_packed_bytes(&weights));
  EXPECT(api_steady_int4_pack(&weights, device.packed, NULL) == API_OK);
}

static void expect_invariant(const char *operation, int (*run)(Call)) {
  static unsigned whole[kMostM][kN], part[kMostM][kN];
  EXPECT(run((Call){.m = kMostM}) == API_OK);
  download(whole, device.d, sizeof whole);
  EXPECT(whole[0][0] != whole[1][0]);

  static Call calls[2 * kMostM + 1000];
  int count = 0;
  for (const api_kernel *kernel = NULL; (kernel = next_kernel(operation, kernel));)
    calls[count++] = (Call){.first = 3, .m = kMostM - 3, .has_workspace = true, .kernel = kernel};
  for (int m = 1; m <= kMostM; m += kStepM)
    for (int turn = 0; turn < 2; ++turn)
      calls[count++] =
          (Call){.first = m * (37 + turn) % (kMostM - m + 1), .m = m, .has_workspace = turn};
  for (const Call *call = calls; call < calls + count; ++call) {
    const size_t bytes = (size_t)call->m * sizeof *part;
    EXPECT(cudaMemset(device.d, 0xFF, bytes) == cudaSuccess && run(*call) == API_OK);
    download(part, device.d, bytes);
    if (!EXPECT(memcmp(part, whole[call->first], bytes) == 0)) {
      printf("%s at M = %d\n", call->kernel ? call->kernel->name : operation, call->m);
      return;
    }
  }
}

static void rows_keep_their_bits(void) {
  make_operands();
  expect_invariant("steady", call_bf16);
  expect_invariant("steady_blocks", call_blocks);
  expect_invariant("steady_int4", call_int4);
  free_buffers();
}

const Test kInvarianceTests[] = {
    {"with batch_invariant, a row has the same bits at any M, position and workspace",
     .run_once = rows_keep_their_bits},
    {0}};
