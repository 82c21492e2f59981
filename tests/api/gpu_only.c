// Huge sizes, graphs, threads and long repeats, which the CPU model cannot run.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

#ifdef ON_CPU_MODEL
static void needs_a_gpu(void) { skip("it needs a GPU"); }
#define GPU_TEST(name, each, once)                                                                 \
  { name, NULL, needs_a_gpu }
#else
#define GPU_TEST(name, each, once)                                                                 \
  { name, each, once }

static void no_grid_limit_shows(const Operation *op) {
  const Layout layouts[] = {
      {2, 8, 16, 70000, 0, 0}, {3000000, 2, 2, 1, 0, 0}, {8, 9000000, 1, 1, 0, 0}};
  for (int i = 0; i < (op == &kOperations[OP_BF16] ? 3 : 2); ++i) {
    Pool pool = pool_make(op, layouts[i], false);
    if (i == 2)
      pool.args.k = 0;
    expect_right(&pool);
    pool_free(&pool);
  }
}

// Runs each kernel of the pool's operation on `g`. D's lines from `first_line` on must equal the
// pool's D, which is dense.
static void expect_lines(Pool *pool, const Args *g, int64_t first_line, int64_t lines,
                         int64_t length) {
  const size_t bytes = (size_t)element_bytes(pool->op, D), line_bytes = (size_t)length * bytes;
  unsigned char *first = (unsigned char *)g->d + (size_t)(first_line * g->ldd) * bytes;
  int count = 0;
  const api_kernel *kernels = api_kernels(&count);
  for (const api_kernel *kernel = kernels; kernel < kernels + count; ++kernel) {
    if (strcmp(kernel->operation, pool->op->name) != 0)
      continue;
    for (int64_t line = 0; line < lines; ++line)
      cudaMemset(first + (size_t)(line * g->ldd) * bytes, 0xFF, line_bytes);
    const int status = pool->op->call(kernel, g, NULL);
    for (int64_t line = 0; line < lines; ++line)
      cudaMemcpy((unsigned char *)pool->args.d + (size_t)line * line_bytes,
                 first + (size_t)(line * g->ldd) * bytes, line_bytes, cudaMemcpyDeviceToDevice);
    EXPECT(status == API_ERROR_ARCH || (status == API_OK && pool_matches(pool)));
  }
}

// D has 46400 x 46400 elements. Its last 100 rows, which lie past 2^31, are checked.
static void huge_d(void) {
  enum { kOrder = 46400, kChecked = 100 };
  const Operation *op = &kOperations[OP_BF16];
  Pool pool = pool_make(op, (Layout){.m = kChecked, .n = kOrder, .k = 8, .batch = 1}, false);
  Args g = pool.args;
  unsigned char *a = NULL;
  const size_t row_bytes = 16;
  g.m = kOrder;
  if (cudaMalloc(&g.d, (size_t)kOrder * kOrder * 2) == cudaSuccess &&
      cudaMalloc((void **)&a, kOrder * row_bytes) == cudaSuccess) {
    pool_upload(&pool);
    pool_multiply(&pool);
    cudaMemset(a, 0, kOrder * row_bytes);
    cudaMemcpy(a + (kOrder - kChecked) * row_bytes, pool.args.a, kChecked * row_bytes,
               cudaMemcpyDeviceToDevice);
    g.a = a;
    expect_lines(&pool, &g, kOrder - kChecked, kChecked, kOrder);
    cudaFree(g.d);
    cudaFree(a);
  } else {
    skip("the device has too little memory");
  }
  pool_free(&pool);
}

// All four operands share one matrix whose 16 lines span more than 2^32 elements.
static void huge_leading_dimensions(const Operation *op) {
  enum { kOrder = 16 };
  const int64_t ld = (1LL << 32) / (kOrder - 1) / 8 * 8 + 8;
  const size_t pitch_bytes = (size_t)ld * (size_t)element_bytes(op, D);
  unsigned char *far = NULL;
  if (cudaMalloc((void **)&far, pitch_bytes * kOrder) != cudaSuccess) {
    skip("the device has too little memory");
    return;
  }
  Pool pool = pool_make(op, (Layout){.m = kOrder, .n = kOrder, .k = kOrder, .batch = 1}, true);
  pool.args.beta = 1;
  pool_upload(&pool);
  pool_multiply(&pool);
  Args g = pool.args;
  const unsigned char *const near[] = {g.a, g.b, g.c};
  for (int i = A; i <= C; ++i) {
    const size_t line_bytes = kOrder * (size_t)element_bytes(op, i);
    for (size_t line = 0; line < kOrder; ++line)
      cudaMemcpy(far + line * pitch_bytes + 256 * (size_t)i, near[i] + line * line_bytes,
                 line_bytes, cudaMemcpyDeviceToDevice);
  }
  g.a = far;
  g.b = far + 256;
  g.c = far + 512;
  g.d = far + 768;
  g.lda = g.ldb = (int64_t)pitch_bytes / element_bytes(op, A);
  g.ldc = g.ldd = ld;
  expect_lines(&pool, &g, 0, kOrder, kOrder);
  cudaFree(far);
  pool_free(&pool);
}

static void expect_same_bits(const Operation *op, Layout layout) {
  enum { kRepeats = 200 };
  Pool pool = pool_make(op, layout, false);
  for (int64_t i = 0; i < pool.args.m * pool.args.k; ++i) // sums that round
    put(op->input, pool_at(&pool, A, 0, i / pool.args.k, i % pool.args.k),
        (double)(i * 7919 % 1009 + 1) / 1013);
  const size_t d_bytes = (size_t)(pool.args.stride_d * element_bytes(op, D));
  void *first = NULL, *again = NULL; // pinned, since the copies are most of this test's time
  EXPECT(cudaMallocHost(&first, d_bytes) == cudaSuccess &&
         cudaMallocHost(&again, d_bytes) == cudaSuccess);
  pool_upload(&pool);
  int count = 0;
  const api_kernel *kernels = api_kernels(&count), *selected = op->select(&pool.args);
  for (const api_kernel *kernel = kernels; first && again && kernel < kernels + count; ++kernel) {
    bool same = true;
    int i = 0;
    for (; same && i < kRepeats && op->call(kernel, &pool.args, NULL) == API_OK; ++i) {
      same = cudaMemcpy(i ? again : first, pool.args.d, d_bytes, cudaMemcpyDeviceToHost) ==
                 cudaSuccess &&
             (i == 0 || memcmp(first, again, d_bytes) == 0);
      cudaMemset(pool.args.d, 0xFF, d_bytes);
    }
    EXPECT(same && (i == kRepeats || (i == 0 && kernel != selected)));
  }
  cudaFreeHost(first);
  cudaFreeHost(again);
  pool_free(&pool);
}

static void same_call_same_bits(const Operation *op) {
  expect_same_bits(op, (Layout){.m = 2200, .n = 2104, .k = 328, .batch = 1});
  expect_same_bits(op, (Layout){.m = 130, .n = 136, .k = 4104, .batch = 1}); // which kernels split
}

static void three_splits_of_a_long_k(void) {
  Pool pool = pool_make(&kOperations[OP_SPLITS],
                        (Layout){.m = 512, .n = 512, .k = 14336, .batch = 1}, false);
  expect_right(&pool);
  pool_free(&pool);
}

// Each launch reads what the one before wrote, while it may already start beside it.
static void graph_of_dependent_calls(const Operation *op) {
  // With a workspace, these sizes are repacked and split. Most of A is zero, so that D stays exact.
  Pool pool = pool_make(op,
                        op->gets_workspace ? (Layout){.m = 64, .n = 72, .k = 20001, .batch = 1}
                                           : (Layout){.m = 256, .n = 264, .k = 8, .batch = 1},
                        true);
  for (int64_t i = 0; op->gets_workspace && i < pool.args.m * pool.args.k; ++i)
    if (i % 2503 != 0)
      put(op->input, pool_at(&pool, A, 0, i / pool.args.k, i % pool.args.k), 0);
  Args add = pool.args, subtract;
  add.c = add.d;
  add.beta = 1;
  if (!op->gets_workspace) {
    add.workspace = pool.device;
    add.workspace_bytes = 1024;
  }
  subtract = add;
  subtract.alpha = -1;
  pool_upload(&pool);
  cudaStream_t stream = NULL;
  cudaGraph_t graph = NULL;
  cudaGraphExec_t executable = NULL;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int i = 0; i < 4; ++i)
    EXPECT(op->call(NULL, i % 2 ? &subtract : &add, stream) == API_OK);
  EXPECT(cudaStreamEndCapture(stream, &graph) == cudaSuccess &&
         cudaGraphInstantiate(&executable, graph, 0) == cudaSuccess);
  for (int i = 0; i < 1000; ++i)
    cudaGraphLaunch(executable, stream);
  EXPECT(op->call(NULL, &add, stream) == API_OK);
  pool.args = add;
  pool_multiply(&pool);
  EXPECT(pool_matches(&pool));
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
  pool_free(&pool);
}

// Each D is the next launch's A, and B rotates its columns by one.
static void chain_through_a(const Operation *op) {
  enum { kOrder = 256 };
  if (op->input != op->output)
    return;
  Pool pool = pool_make(op, (Layout){.m = 8192, .n = kOrder, .k = kOrder, .batch = 1}, false);
  for (int i = 0; i < kOrder * kOrder; ++i)
    put(op->input, pool_at(&pool, B, 0, i / kOrder, i % kOrder),
        (i / kOrder + 1) % kOrder == i % kOrder);
  Args back = pool.args;
  back.a = pool.args.d;
  back.d = (void *)pool.args.a;
  pool_upload(&pool);
  for (int i = 0; i <= 4 * kOrder; ++i)
    EXPECT(op->call(NULL, i % 2 ? &back : &pool.args, NULL) == API_OK);
  pool_multiply(&pool);
  EXPECT(pool_matches(&pool));
  pool_free(&pool);
}

typedef struct {
  Pool pool;
  cudaStream_t stream;
  int status;
} Caller;

// The call is the first thing that its thread asks of CUDA.
static void *call_repeatedly(void *argument) {
  Caller *caller = argument;
  for (int i = 0; i < 100 && caller->status == API_OK; ++i)
    caller->status = caller->pool.op->call(NULL, &caller->pool.args, caller->stream);
  return NULL;
}

static void threads_and_streams(void) {
  enum { kCallers = 2 * kGeneralOperations };
  Caller callers[kCallers];
  pthread_t threads[kCallers];
  for (int i = 0; i < kCallers; ++i) {
    callers[i] = (Caller){pool_make(&kOperations[i / 2],
                                    (Layout){.m = 200 + 8 * i,
                                             .n = 136,
                                             .k = kOperations[i / 2].gets_workspace ? 4099 : 72,
                                             .batch = 1},
                                    false),
                          NULL, API_OK};
    cudaStreamCreateWithFlags(&callers[i].stream, cudaStreamNonBlocking);
    pool_upload(&callers[i].pool);
    pool_multiply(&callers[i].pool);
  }
  for (int i = 0; i < kCallers; ++i)
    pthread_create(&threads[i], NULL, call_repeatedly, &callers[i]);
  for (int i = 0; i < kCallers; ++i) {
    pthread_join(threads[i], NULL);
    EXPECT(callers[i].status == API_OK && pool_matches(&callers[i].pool));
    cudaStreamDestroy(callers[i].stream);
    pool_free(&callers[i].pool);
  }
}

static void prepare_after_a_reset(void) {
  EXPECT(cudaDeviceReset() == cudaSuccess && api_prepare() == API_OK);
  Pool pool =
      pool_make(&kOperations[OP_BF16], (Layout){.m = 64, .n = 64, .k = 64, .batch = 1}, false);
  expect_right(&pool);
  pool_free(&pool);
}
#endif

const Test kGpuTests[] = {
    // First, so that the kernels are loaded during a capture.
    GPU_TEST("a graph of dependent calls replays 1000 times", graph_of_dependent_calls, NULL),
    GPU_TEST("no grid limit shows", no_grid_limit_shows, NULL),
    GPU_TEST("D may have more than 2^31 elements", NULL, huge_d),
    GPU_TEST("offsets may pass 2^32 elements", huge_leading_dimensions, NULL),
    GPU_TEST("the same call gives the same bits 200 times", same_call_same_bits, NULL),
    GPU_TEST("512x512x14336 is right in 3 splits", NULL, three_splits_of_a_long_k),
    GPU_TEST("a call may read the D of the call before as its A", chain_through_a, NULL),
    GPU_TEST("threads and streams do not meet", NULL, threads_and_streams),
    GPU_TEST("prepare works after a device reset", NULL, prepare_after_a_reset),
    {.name = NULL}};
