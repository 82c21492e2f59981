// What a call says when it cannot be served, and the functions that only answer questions.
#include <string.h>

#include "harness.h"

// Changes one argument, and expects a status whose message starts with `named`.
#define EXPECT_REFUSED(change, status, named)                                                      \
  do {                                                                                             \
    Args g = pool.args;                                                                            \
    (change);                                                                                      \
    EXPECT(op->call(NULL, &g, NULL) == (status) && op->select(&g) == NULL);                        \
    EXPECT(strncmp(api_strerror(status), named, strlen(named)) == 0);                              \
  } while (0)

static void bad_arguments_are_named(const Operation *op) {
  Pool pool = pool_make(op, (Layout){.m = 16, .n = 24, .k = 32, .batch = 2}, true);
  pool.args.beta = 1;
  pool_upload(&pool);
  EXPECT_REFUSED(g.m = -1, API_ERROR_INVALID_M, "m ");
  EXPECT_REFUSED(g.n = -1, API_ERROR_INVALID_N, "n ");
  EXPECT_REFUSED(g.k = INT64_MIN, API_ERROR_INVALID_K, "k ");
  EXPECT_REFUSED(g.batch = -1, API_ERROR_INVALID_BATCH, "batch ");
  EXPECT_REFUSED(g.a = NULL, API_ERROR_INVALID_A, "a ");
  EXPECT_REFUSED(g.b = NULL, API_ERROR_INVALID_B, "b ");
  EXPECT_REFUSED(g.c = NULL, API_ERROR_INVALID_C, "c ");
  EXPECT_REFUSED(g.d = NULL, API_ERROR_INVALID_D, "d ");
  if (element_bytes(op, A) > 1) // any address suits a byte
    EXPECT_REFUSED(g.a = (const char *)g.a + 1, API_ERROR_INVALID_A, "a ");
  EXPECT_REFUSED(g.d = (char *)g.d + 1, API_ERROR_INVALID_D, "d ");
  EXPECT_REFUSED(--g.lda, API_ERROR_INVALID_LDA, "lda ");
  EXPECT_REFUSED(--g.ldb, API_ERROR_INVALID_LDB, "ldb ");
  EXPECT_REFUSED(--g.ldc, API_ERROR_INVALID_LDC, "ldc ");
  EXPECT_REFUSED(g.ldd = -g.ldd, API_ERROR_INVALID_LDD, "ldd ");
  EXPECT_REFUSED(g.stride_a = -8, API_ERROR_INVALID_STRIDE_A, "stride_a ");
  EXPECT_REFUSED(g.stride_d = 0, API_ERROR_INVALID_STRIDE_D, "stride_d ");
  EXPECT_REFUSED(--g.stride_d, API_ERROR_INVALID_STRIDE_D, "stride_d ");
  EXPECT_REFUSED(g.workspace = pool.device + 16, API_ERROR_INVALID_WORKSPACE, "workspace ");
  EXPECT_REFUSED((g.workspace = pool.device, g.workspace_bytes = pool.bytes),
                 API_ERROR_INVALID_WORKSPACE, "workspace ");
  EXPECT_REFUSED(g.lda = INT64_MAX, API_ERROR_TOO_LARGE, "a size or stride ");
  EXPECT_REFUSED(g.d = (void *)g.a, API_ERROR_OVERLAP, "an output overlaps ");
  EXPECT_REFUSED(g.d = (void *)g.b, API_ERROR_OVERLAP, "an output overlaps ");
  EXPECT_REFUSED((g.c = g.d, g.ldc += 8), API_ERROR_OVERLAP, "an output overlaps ");
  EXPECT(pool_matches(&pool));
  pool_free(&pool);
}

static void null_and_foreign_arguments(void) {
  const api_f32_args g = api_f32_init(0, 0, 0);
  const api_kernel *first = api_kernels(NULL), copy = *first;
  EXPECT(api_f32(NULL, NULL) == API_ERROR_INVALID_ARGS && api_f32_select(NULL) == NULL);
  EXPECT(api_f32_with(NULL, &g, NULL) == API_ERROR_INVALID_KERNEL);
  EXPECT(api_f32_with(first, &g, NULL) == API_ERROR_INVALID_KERNEL);
  EXPECT(api_f32_with(&copy, &g, NULL) == API_ERROR_INVALID_KERNEL);
  EXPECT(strcmp(api_strerror(-1), "unknown status") == 0 &&
         strcmp(api_strerror(API_OK), "success") == 0);
}

static void explicit_kernels_say_why_not(void) {
  const Operation *op = &kOperations[OP_STRICT];
  Pool pool = pool_make(op, (Layout){.m = 64, .n = 64, .k = 64, .batch = 1, .padding = 8}, false);
  pool_upload(&pool);
  EXPECT_REFUSED(--g.lda, API_ERROR_ALIGNMENT_A, "a, lda ");
  EXPECT_REFUSED(g.b = (const char *)g.b + 2, API_ERROR_ALIGNMENT_B, "b, b2, ldb ");
  EXPECT_REFUSED(--g.ldd, API_ERROR_ALIGNMENT_D, "d, ldd");
  EXPECT(pool_matches(&pool));
  if (compute_capability() == 90)
    expect_right(&pool);
  pool_free(&pool);
}

static void other_architectures_are_passed_over(void) {
  if (compute_capability() >= 120) {
    skip("this device runs every kernel");
    return;
  }
  const Operation *op = &kOperations[OP_FUTURE];
  Pool pool = pool_make(op, (Layout){.m = 8, .n = 8, .k = 8, .batch = 1}, false);
  EXPECT_REFUSED(g.alpha = 1, API_ERROR_ARCH, "the kernel was built for ");
  pool.op = &kOperations[OP_MIXED];
  EXPECT(strcmp(pool.op->select(&pool.args)->arch, "sm_80") == 0);
  expect_right(&pool);
  pool_free(&pool);
}

static void selection_explains_itself(void) {
  if (compute_capability() != 90) {
    skip("this device has no wgmma");
    return;
  }
  Pool pool =
      pool_make(&kOperations[OP_BF16], (Layout){.m = 512, .n = 512, .k = 256, .batch = 1}, false);
  api_bf16_args g = api_bf16_init(512, 512, 128);
  g.a = pool.args.a;
  g.b = pool.args.b;
  g.d = pool.args.d;
  EXPECT(strcmp(api_bf16_select(&g)->mma, "wgmma") == 0);
  EXPECT(api_bf16_workspace(&g) == 0);

  char text[8192], start[8];
  ++g.lda;
  const api_kernel *selected = api_bf16_select(&g);
  const size_t length = api_bf16_why(&g, text, sizeof text);
  const char *line = strstr(text, selected->name);
  EXPECT(strcmp(selected->mma, "mma_sync") == 0 && length == strlen(text));
  EXPECT(line && strncmp(line + strlen(selected->name), ": selected", 10) == 0);
  EXPECT(strstr(text, api_strerror(API_ERROR_ALIGNMENT_A)) != NULL);
  EXPECT(strstr(text, api_strerror(API_ERROR_WORKSPACE_TOO_SMALL)) != NULL);
  EXPECT(api_bf16_why(&g, start, sizeof start) == length && strlen(start) == sizeof start - 1);
  EXPECT(api_bf16_why(&g, NULL, 0) == length);
  pool_free(&pool);
}

static const api_kernel *find_kernel(const char *operation, const char *mma) {
  const api_kernel *kernel = api_kernels(NULL);
  while (strcmp(kernel->operation, operation) != 0 || strcmp(kernel->mma, mma) != 0)
    ++kernel;
  return kernel;
}

static void workspace_is_asked_for_before_allocating(void) {
  const Operation *op = &kOperations[OP_BF16];
  Args g = op->init(300, 296, 301); // with null pointers
  const size_t bytes = op->workspace(&g, false), most = op->workspace(&g, true);
  EXPECT(compute_capability() != 90 || bytes >= (size_t)(300 + 296) * 301 * 2);
  for (int64_t m = 0; m <= 300; ++m) {
    g = op->init(m, 296, 301);
    EXPECT(op->workspace(&g, false) <= most);
  }
  // A column-major A is only unaligned for some M.
  g = kOperations[OP_F16].init(256, 256, 4096);
  const size_t most_for_columns = kOperations[OP_F16].workspace(&g, true);
  for (int64_t m = 1; m <= 256; ++m) {
    g = kOperations[OP_F16].init(m, 256, 4096);
    EXPECT(kOperations[OP_F16].workspace(&g, false) <= most_for_columns);
  }
  g = op->init(-1, 8, 8);
  EXPECT(op->workspace(&g, false) == 0 && op->workspace(&g, true) == 0 &&
         api_bf16_workspace(NULL) == 0);
}

static void a_short_workspace_is_named(void) {
  const Operation *op = &kOperations[OP_SPLITS];
  const api_kernel *kernel = find_kernel("splits", "mma_sync");
  Pool pool = pool_make(op, (Layout){.m = 32, .n = 32, .k = 96, .batch = 1}, false);
  Args g = pool.args;
  pool_upload(&pool);
  g.workspace_bytes = 3 * sizeof(float[32][32]) - 1;
  EXPECT(op->call(kernel, &g, NULL) == API_ERROR_WORKSPACE_TOO_SMALL);
  ++g.workspace_bytes;
  g.workspace = NULL;
  EXPECT(op->call(kernel, &g, NULL) == API_ERROR_WORKSPACE_TOO_SMALL && pool_matches(&pool));
  g.workspace = pool.workspace;
  pool_multiply(&pool);
  EXPECT(op->call(kernel, &g, NULL) == API_OK && pool_matches(&pool));
  pool_free(&pool);
}

static void tuned_sizes_get_their_kernels(void) {
  struct cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  if (strcmp(properties.name, "CPU model") != 0 &&
      strcmp(properties.name, "NVIDIA H100 80GB HBM3") != 0) {
    skip("the table has no entry for this card");
    return;
  }
  const struct {
    int m, padding;
    int tile_m; // of the kernel that is expected; 0 for the one that serves all other sizes
  } cases[] = {{.m = 1, .tile_m = 32},
               {.m = 16, .tile_m = 16},
               {.m = 32, .tile_m = 32},
               {.m = 33},
               {.m = 64},
               {.m = 16, .padding = 1}};
  // Each case comes twice, so that the second selection is a remembered one.
  for (size_t i = 0; i < 2 * sizeof cases / sizeof *cases; ++i) {
    const int tile_m = cases[i / 2].tile_m;
    const Layout layout = {
        .m = cases[i / 2].m, .n = 64, .k = 256, .batch = 1, .padding = cases[i / 2].padding};
    Pool pool = pool_make(&kOperations[OP_TUNED], layout, false);
    const api_kernel *kernel = pool.op->select(&pool.args);
    EXPECT(tile_m ? kernel->tile_m == tile_m && kernel->tile_n == 64
                  : kernel == find_kernel("tuned", "mma_sync"));
    expect_right(&pool);
    pool_free(&pool);
  }
}

static void init_packs_the_matrices(void) {
  const api_bf16_args rows = api_bf16_init(2, 3, 5);
  const api_f16_args columns = api_f16_init(2, 3, 5);
  EXPECT(rows.lda == 5 && rows.ldb == 5 && rows.ldc == 3 && rows.ldd == 3);
  EXPECT(columns.lda == 2 && columns.ldb == 3 && columns.ldc == 2 && columns.ldd == 2);
  EXPECT(rows.stride_a == 10 && rows.stride_b == 15 && rows.stride_c == 6 && rows.stride_d == 6);
  EXPECT(rows.batch == 1 && rows.alpha == 1 && rows.beta == 0 && !rows.c && !rows.workspace);
}

const Test kStatusTests[] = {
    {"a bad argument is named, and D is untouched", .run = bad_arguments_are_named},
    {"null arguments and foreign kernels are refused", .run_once = null_and_foreign_arguments},
    {"explicit kernels say why they cannot serve", .run_once = explicit_kernels_say_why_not},
    {"kernels for other architectures are passed over",
     .run_once = other_architectures_are_passed_over},
    {"selection explains itself", .run_once = selection_explains_itself},
    {"a workspace can be sized before anything is allocated",
     .run_once = workspace_is_asked_for_before_allocating},
    {"a workspace that is too small is named", .run_once = a_short_workspace_is_named},
    {"tuned sizes get their kernels, and no others do", .run_once = tuned_sizes_get_their_kernels},
    {"init packs the matrices", .run_once = init_packs_the_matrices},
    {.name = NULL}};
