// Reduced outputs as a user calls them: their edges, and their bits.
#include <math.h>
#include <string.h>

#include "buffers.h"

#ifdef ON_CPU_MODEL
enum { kM = 70, kN = 136, kK = 200, kRepeats = 2 };
#else
enum { kM = 1000, kN = 2104, kK = 328, kRepeats = 200 };
#endif

typedef struct {
  float lse[kM], sum[kN], most;
} Results;

static unsigned short a[kM][kK], b[kN][kK];

static void fill_with_reals(void) {
  for (int i = 0; i < kM * kK; ++i)
    put(BF16, &a[i / kK][i % kK], sin(i) / 4);
  for (int i = 0; i < kN * kK; ++i)
    put(BF16, &b[i / kK][i % kK], cos(i * 0.7));
}

static api_reduced_args arguments(int m, int n) {
  api_reduced_args g = api_reduced_init(m, n, kK);
  Results *results = on_device(NULL, sizeof *results);
  g.a = on_device(a, sizeof a);
  g.b = on_device(b, sizeof b);
  g.lse = results->lse;
  g.sum = results->sum;
  g.most = &results->most;
  g.workspace_bytes = api_reduced_workspace_max(&g); // enough for any of the kernels
  g.workspace = on_device(NULL, g.workspace_bytes);
  return g;
}

static const Results *run(const api_kernel *kernel, const api_reduced_args *g) {
  static Results results;
  EXPECT(cudaMemset(g->lse, 0xFF, sizeof results) == cudaSuccess);
  EXPECT(api_reduced_with(kernel, g, NULL) == API_OK);
  download(&results, g->lse, sizeof results);
  return &results;
}

static void every_call_gives_the_same_bits(void) {
  fill_with_reals();
  const api_reduced_args g = arguments(kM, kN);
  for (const api_kernel *kernel = NULL; (kernel = next_kernel("reduced", kernel));) {
    unsigned char first[sizeof(Results)];
    const Results *results = run(kernel, &g);
    EXPECT(isfinite(results->lse[kM - 1] + results->sum[kN - 1] + results->most));
    memcpy(first, results, sizeof first);
    for (int i = 1; i < kRepeats; ++i)
      EXPECT(memcmp(first, (const void *)run(kernel, &g), sizeof first) == 0);
  }
  free_buffers();
}

static void nothing_reduces_to_the_identity(void) {
  for (const api_kernel *kernel = NULL; (kernel = next_kernel("reduced", kernel));) {
    const api_reduced_args no_rows = arguments(0, kN), no_columns = arguments(kM, 0);
    const Results *results = run(kernel, &no_rows);
    EXPECT(results->sum[0] == 0 && results->sum[kN - 1] == 0 && results->most == -INFINITY);
    EXPECT(isnan(results->lse[0])); // as it was
    results = run(kernel, &no_columns);
    EXPECT(results->lse[0] == -INFINITY && results->lse[kM - 1] == -INFINITY);
    EXPECT(results->most == -INFINITY && isnan(results->sum[0]));
    free_buffers();
  }
}

static void extremes_stay_in_their_rows(void) {
  enum { kHuge, kTiny, kNan, kInfinite, kZero };
  // In bf16: 2^100, its negative, a NaN and minus infinity.
  static const unsigned short kProducts[] = {0x7180, 0xF180, 0x7FC0, 0xFF80};
  memset(a, 0, sizeof a);
  memset(b, 0, sizeof b);
  for (int i = 0; i < kZero; ++i)
    a[i][0] = kProducts[i];
  for (int j = 0; j < kN; ++j)
    put(BF16, &b[j][0], 1);
  const api_reduced_args g = arguments(kM, kN);
  for (const api_kernel *kernel = NULL; (kernel = next_kernel("reduced", kernel));) {
    const Results *results = run(kernel, &g);
    EXPECT(results->lse[kHuge] == 0x1p100 && results->lse[kTiny] == -0x1p100);
    EXPECT(isnan(results->lse[kNan]) && results->lse[kInfinite] == -INFINITY);
    EXPECT(fabs(results->lse[kZero] - log(kN)) < 1e-5);
    EXPECT(isnan(results->most) && isnan(results->sum[kN - 1]));
  }
  free_buffers();
}

static void what_is_missing_is_named(void) {
  const api_reduced_args good = arguments(kM, kN);
  api_reduced_args g = good;
  g.workspace_bytes = api_reduced_workspace(&good);
  EXPECT(g.workspace_bytes > 0 && api_reduced(&g, NULL) == API_OK);
  g.workspace = NULL;
  g.workspace_bytes = 0;
  EXPECT(api_reduced(&g, NULL) == API_ERROR_WORKSPACE_TOO_SMALL);
  g = good;
  g.sum = NULL;
  EXPECT(api_reduced(&g, NULL) == API_ERROR_INVALID_SUM);
  g.sum = g.lse;
  EXPECT(api_reduced(&g, NULL) == API_ERROR_OVERLAP);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
  free_buffers();
}

const Test kReductionTests[] = {
    {"reductions give the same bits each time", .run_once = every_call_gives_the_same_bits},
    {"a reduction over no elements gives its identity",
     .run_once = nothing_reduces_to_the_identity},
    {"log-sum-exp does not overflow, and a NaN stays in its row",
     .run_once = extremes_stay_in_their_rows},
    {"a missing reduced output or workspace is named", .run_once = what_is_missing_is_named},
    {0}};
