// libtilegen as a program sees it. With a folder as its argument, it only compiles into that cache.
// A second argument is the text of the config to compile.
#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <tilegen.h>

static const char kConfig[] = "operations:\n"
                              "  scaled:\n"
                              "    a: {type: s8, layout: row}\n"
                              "    b: {type: s8, layout: col}\n"
                              "    inputs: {bias: {per: column, type: s32}, scale: scalar}\n"
                              "    epilogue: acc * scale + bias\n"
                              "    kernels: {tile: 64x16x32, repack: true}\n";

static _Atomic int passed, failed;

#define EXPECT(condition) expect(condition, #condition, __LINE__)
static void expect(bool condition, const char *text, int line) {
  if (!condition)
    printf("FAILED  line %d: %s\n", line, text);
  ++*(condition ? &passed : &failed);
}

static int compile(const char *config, const char *cache, tilegen_catalog **catalog) {
  const tilegen_options options = {.size = sizeof options,
                                   .source_name = "my.yaml",
                                   .cache_directory = cache,
                                   .compute_capability = 90};
  return tilegen_compile(config, &options, catalog);
}

static void errors_come_back_as_text(void) {
  tilegen_catalog *catalog = NULL;
  tilegen_args g;
  EXPECT(compile("operations: {op: {a: {type: bf17}}}", "", &catalog) == TILEGEN_ERROR_CONFIG);
  EXPECT(strstr(tilegen_diagnostics(catalog), "my.yaml:1:29: error: unknown type `bf17`") != NULL);
  EXPECT(tilegen_prepare(catalog) == TILEGEN_ERROR_CONFIG);
  EXPECT(tilegen_init(&g, sizeof g, catalog, "op", 1, 1, 1) == TILEGEN_ERROR_CONFIG);
  EXPECT(tilegen_call(&g, NULL) == TILEGEN_ERROR_INVALID_ARGS && !tilegen_select(&g) &&
         !tilegen_workspace(&g));
  EXPECT(tilegen_why(&g, NULL, 0) > 0 && !tilegen_extra_of(&g, "bias"));
  tilegen_destroy(catalog);

  char for_hopper[2 * sizeof kConfig];
  snprintf(for_hopper, sizeof for_hopper, "arch: sm_90a\n%s", kConfig);
  EXPECT(
      tilegen_compile(for_hopper,
                      &(tilegen_options){.size = sizeof(tilegen_options), .compute_capability = 80},
                      &catalog) == TILEGEN_ERROR_ARCH);
  EXPECT(strstr(tilegen_diagnostics(catalog), "none of the kernels can run") != NULL);
  tilegen_destroy(catalog);
  EXPECT(tilegen_compile(kConfig, &(tilegen_options){0}, &catalog) == TILEGEN_ERROR_INVALID_ARGS);
  tilegen_destroy(catalog);
  EXPECT(tilegen_compile(NULL, NULL, &catalog) == TILEGEN_ERROR_INVALID_ARGS);
  tilegen_destroy(catalog);
  tilegen_destroy(NULL);
  EXPECT(strcmp(tilegen_version(), TILEGEN_VERSION) == 0);
}

// An input may still be named as scales are, in an operation that has none.
static void scales_have_fields_of_their_own(void) {
  static const char kScaled[] =
      "operations:\n"
      "  blocks: {a: {type: s8, layout: row, scale: 1x128}, b: &b {type: s8, layout: col},\n"
      "           kernels: {tile: 64x8x128}}\n"
      "  rows: {a: {type: s8, layout: row}, b: *b, inputs: {a_scale: {per: row, type: s32}},\n"
      "         epilogue: acc * a_scale, kernels: {tile: 64x8x128}}\n";
  static _Alignas(16) int memory[3][256];
  tilegen_catalog *catalog = NULL;
  tilegen_args g;
  EXPECT(compile(kScaled, "", &catalog) == TILEGEN_OK);
  EXPECT(tilegen_init(&g, offsetof(tilegen_args, a_scale), catalog, "blocks", 2, 2, 144) ==
         TILEGEN_ERROR_INVALID_ARGS);
  for (int named = 0; named < 2; ++named) {
    EXPECT(tilegen_init(&g, sizeof g, catalog, named ? "rows" : "blocks", 2, 2, 144) == TILEGEN_OK);
    EXPECT(g.ld_a_scale == (named ? 0 : 2) && !tilegen_extra_of(&g, "a_scale") == !named);
    g.a = memory[0];
    g.b = memory[1];
    g.d = memory[2];
    g.a_scale = named ? memory[0] : NULL;
    EXPECT(strstr(tilegen_strerror(catalog, tilegen_call(&g, NULL)), "a_scale is null") != NULL);
  }
  tilegen_destroy(catalog);
}

static void routing_has_fields_of_its_own(void) {
  static const char kRouted[] =
      "operations: {op: {a: {type: f16, layout: row}, b: {type: f16, layout: col},\n"
      "  groups: m, gather: true, kernels: {tile: 8x64x64}}}\n";
  static _Alignas(16) int memory[5][256];
  tilegen_catalog *catalog = NULL;
  tilegen_args g;
  EXPECT(compile(kRouted, "", &catalog) == TILEGEN_OK);
  EXPECT(tilegen_init(&g, offsetof(tilegen_args, group_ends), catalog, "op", 4, 8, 8) ==
         TILEGEN_ERROR_INVALID_ARGS);
  EXPECT(tilegen_init(&g, sizeof g, catalog, "op", 4, 8, 8) == TILEGEN_OK);
  g.a = memory[0];
  g.b = memory[1];
  g.d = memory[2];
  EXPECT(tilegen_call(&g, NULL) == TILEGEN_ERROR_ROUTING_GROUPS);
  g.groups = 3;
  EXPECT(tilegen_call(&g, NULL) == TILEGEN_ERROR_ROUTING_A_ROW_COUNT);
  g.a_row_count = 2;
  EXPECT(tilegen_call(&g, NULL) == TILEGEN_ERROR_ROUTING_GROUP_ENDS);
  g.group_ends = memory[3];
  EXPECT(tilegen_call(&g, NULL) == TILEGEN_ERROR_ROUTING_A_ROWS);
  g.a_rows = memory[2];
  EXPECT(tilegen_call(&g, NULL) == TILEGEN_ERROR_OVERLAP);
  tilegen_destroy(catalog);
}

// Every code is 9, every zero point 7 and every scale 1, so every weight is 2.
static void multiply_by_packed(tilegen_catalog *catalog, tilegen_weights weights) {
  enum { kOneInF16 = 0x3C00, kBytes = 4096 };
  static unsigned short ones[kBytes / 2];
  for (int i = 0; i < kBytes / 2; ++i)
    ones[i] = kOneInF16;
  void *codes = NULL, *zeros = NULL, *halves = NULL, *packed = NULL;
  tilegen_args g;
  EXPECT(tilegen_init(&g, sizeof g, catalog, "packed", 1, weights.n, weights.k) == TILEGEN_OK);
  void **const buffers[] = {&codes, &zeros, &halves, &packed, &g.d};
  for (size_t i = 0; i < sizeof buffers / sizeof *buffers; ++i)
    cudaMalloc(buffers[i], kBytes);
  cudaMemset(codes, 0x99, kBytes);
  cudaMemset(zeros, 0x77, kBytes);
  cudaMemcpy(halves, ones, kBytes, cudaMemcpyHostToDevice);
  weights.codes = codes;
  weights.zeros = zeros;
  g.a = weights.scales = halves;
  g.b = packed;
  float last = 0;
  EXPECT(tilegen_pack(&weights, packed, NULL) == TILEGEN_OK &&
         tilegen_call(&g, NULL) == TILEGEN_OK);
  cudaMemcpy(&last, (float *)g.d + weights.n - 1, sizeof last, cudaMemcpyDeviceToHost);
  EXPECT(last == 2 * (float)weights.k);
}

static void weights_are_packed(bool has_gpu) {
  static const char kPacked[] =
      "operations:\n"
      "  packed: {a: &a {type: f16, layout: row}, b: {format: awq, group: 64}, d: {type: f32},\n"
      "           kernels: {tile: 8x64x64}}\n"
      "  plain: {a: *a, b: {type: s8, layout: col}, kernels: {tile: 8x64x64}}\n";
  static _Alignas(16) int memory[4][1024];
  tilegen_catalog *catalog = NULL;
  tilegen_weights w;
  EXPECT(compile(kPacked, "", &catalog) == TILEGEN_OK);
  EXPECT(tilegen_weights_init(&w, sizeof w, catalog, "plain", 8, 64) == TILEGEN_ERROR_NO_FORMAT);
  EXPECT(tilegen_pack(&w, memory, NULL) == TILEGEN_ERROR_INVALID_ARGS && !tilegen_packed_bytes(&w));
  EXPECT(tilegen_weights_init(&w, sizeof w, catalog, "other", 8, 64) == TILEGEN_ERROR_OPERATION);
  EXPECT(tilegen_weights_init(&w, sizeof w, catalog, "packed", 12, 64) == TILEGEN_OK);
  EXPECT(tilegen_pack(&w, memory, NULL) == TILEGEN_ERROR_WEIGHTS_N);
  EXPECT(tilegen_weights_init(&w, sizeof w, catalog, "packed", 32, 128) == TILEGEN_OK);
  EXPECT(tilegen_packed_bytes(&w) == 32 * 128 / 2 + 32 * 2 * 3); // codes, scales and zero points
  w.codes = memory[1];
  w.scales = memory[2];
  EXPECT(strstr(tilegen_strerror(catalog, tilegen_pack(&w, memory, NULL)), "zeros") != NULL);
  w.zeros = memory[3];
  EXPECT(tilegen_pack(&w, memory[1], NULL) == TILEGEN_ERROR_WEIGHTS_PACKED);
  if (has_gpu)
    multiply_by_packed(catalog, w);
  else
    EXPECT(tilegen_pack(&w, memory, NULL) == TILEGEN_ERROR_NO_DEVICE);
  tilegen_destroy(catalog);
}

static void arguments_are_checked_before_the_device(tilegen_catalog *catalog) {
  static _Alignas(16) int memory[4][64];
  tilegen_args g;
  EXPECT(tilegen_init(&g, sizeof g, catalog, "other", 2, 4, 16) == TILEGEN_ERROR_OPERATION);
  const size_t released_bytes = offsetof(tilegen_args, a_scale);
  EXPECT(tilegen_init(&g, released_bytes - 8, catalog, "scaled", 2, 4, 16) ==
         TILEGEN_ERROR_INVALID_ARGS);
  g.a_scale = memory;
  EXPECT(tilegen_init(&g, released_bytes, catalog, "scaled", 2, 4, 16) == TILEGEN_OK);
  EXPECT(g.a_scale == memory);
  EXPECT(tilegen_init(&g, sizeof g, catalog, "scaled", 2, 4, 16) == TILEGEN_OK);
  EXPECT(g.lda == 16 && g.ldb == 16 && g.ldd == 4 && g.stride_b == 64 && g.batch == 1 &&
         g.alpha == 1);
  EXPECT(tilegen_call(&g, NULL) == TILEGEN_ERROR_INVALID_A && !tilegen_extra_of(&g, "bais"));
  g.a = memory[0];
  g.b = memory[1];
  g.d = memory[2];
  const char *message = tilegen_strerror(catalog, tilegen_call(&g, NULL));
  EXPECT(strstr(message, "bias is null") == message);
  tilegen_extra_of(&g, "bias")->data = memory[3];
  tilegen_extra_of(&g, "scale")->value = 0.5;
  EXPECT(tilegen_call(&g, NULL) == TILEGEN_ERROR_INVALID_ARGS);
}

// Each thread starts without a CUDA context. The rows are unaligned, so the call needs a workspace.
static void *multiply(void *catalog) {
  enum { kM = 70, kN = 20, kK = 45 };
  tilegen_args g;
  EXPECT(tilegen_init(&g, sizeof g, catalog, "scaled", kM, kN, kK) == TILEGEN_OK);
  g.workspace_bytes = tilegen_workspace(&g);
  EXPECT(g.workspace_bytes > 0 && g.workspace_bytes <= tilegen_workspace_max(&g));
  int d[kM * kN];
  void *twos = NULL;
  cudaMalloc(&twos, sizeof d);
  cudaMalloc(&g.d, sizeof d);
  cudaMalloc(&g.workspace, g.workspace_bytes);
  cudaMemset(twos, 2, sizeof d);
  g.a = g.b = tilegen_extra_of(&g, "bias")->data = twos;
  tilegen_extra_of(&g, "scale")->value = -3;
  EXPECT(tilegen_call(&g, cudaStreamPerThread) == TILEGEN_OK);
  EXPECT(cudaMemcpy(d, g.d, sizeof d, cudaMemcpyDeviceToHost) == cudaSuccess);
  // Every byte of A, B and the bias is 2.
  const int bias = 0x02020202, sum = 2 * 2 * kK;
  int wrong = 0;
  for (int i = 0; i < kM * kN; ++i)
    wrong += d[i] != bias - 3 * sum;
  EXPECT(wrong == 0);
  return NULL;
}

static void *compile_privately(void *unused) {
  tilegen_catalog *catalog = NULL;
  EXPECT(compile(kConfig, "", &catalog) == TILEGEN_OK && !*tilegen_diagnostics(catalog));
  tilegen_destroy(catalog);
  return unused;
}

static void in_threads(void *(*work)(void *), void *argument) {
  enum { kThreads = 4 };
  pthread_t threads[kThreads];
  for (int i = 0; i < kThreads; ++i)
    pthread_create(&threads[i], NULL, work, argument);
  for (int i = 0; i < kThreads; ++i)
    pthread_join(threads[i], NULL);
}

int main(int argc, char **argv) {
  tilegen_catalog *catalog = NULL;
  const int status = compile(argc > 2 ? argv[2] : kConfig, argc > 1 ? argv[1] : "", &catalog);
  fputs(tilegen_diagnostics(catalog), stdout);
  if (argc > 1 || status != TILEGEN_OK)
    return status != TILEGEN_OK;

  errors_come_back_as_text();
  scales_have_fields_of_their_own();
  routing_has_fields_of_its_own();
  arguments_are_checked_before_the_device(catalog);
  in_threads(compile_privately, NULL);
  int devices = 0;
  const bool has_gpu = cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0;
  weights_are_packed(has_gpu);
  if (has_gpu) {
    in_threads(multiply, catalog);
    EXPECT(cudaDeviceReset() == cudaSuccess && cudaFree(NULL) == cudaSuccess &&
           tilegen_prepare(catalog) == TILEGEN_OK);
    multiply(catalog);
  } else {
    EXPECT(tilegen_prepare(catalog) == TILEGEN_ERROR_NO_DEVICE);
    puts("skipped calls through libtilegen: they need a GPU");
  }
  tilegen_destroy(catalog);
  printf("%d passed, %d failed, %d skipped\n", passed, failed, !has_gpu);
  return failed > 0;
}
