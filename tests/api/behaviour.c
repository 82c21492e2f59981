// What every kernel must do at the edges.
#include <stdlib.h>
#include <string.h>

#include "harness.h"

static void run(const Operation *op, Layout layout, double alpha, double beta) {
  Pool pool = pool_make(op, layout, beta != 0);
  pool.args.alpha = alpha;
  pool.args.beta = beta;
  expect_right(&pool);
  pool_free(&pool);
}

static void partial_tiles(const Operation *op) {
  run(op, (Layout){.m = 100, .n = 99, .k = 101, .batch = 1, .padding = 5}, 1, 0);
  // The same sizes with aligned lines, so that every kernel serves them.
  Pool pool = pool_make(op, (Layout){.m = 104, .n = 104, .k = 104, .batch = 1, .padding = 8}, true);
  for (int i = 0; i < 104 * 104; ++i) {
    const int first = i / 104, second = i % 104;
    if (first >= 100 || second >= 101)
      memset(pool_at(&pool, A, 0, first, second), 0xFF, (size_t)element_bytes(op, A));
    if (first >= 101 || second >= 99)
      memset(pool_at(&pool, B, 0, first, second), 0xFF, (size_t)element_bytes(op, B));
  }
  pool.args.m = 100;
  pool.args.n = 99;
  pool.args.k = 101;
  pool.args.alpha = 2;
  pool.args.beta = -1;
  expect_right(&pool);
  pool_free(&pool);
}

static void any_number_of_k_tiles(const Operation *op) {
  const int extents[] = {1, 8, 9, 32, 33, 64, 65, 600};
  for (size_t i = 0; i < sizeof extents / sizeof *extents; ++i) {
    Pool pool = pool_make(op, (Layout){.m = 24, .n = 16, .k = 600, .batch = 1}, false);
    pool.args.k = extents[i];
    expect_right(&pool);
    pool_free(&pool);
  }
}

static void beta_zero_does_not_read_c(const Operation *op) {
  Pool pool = pool_make(op, (Layout){.m = 72, .n = 40, .k = 16, .batch = 1}, false); // C is all NaN
  expect_right(&pool);
  pool.args.c = NULL;
  pool.args.ldc = -1;
  pool.args.alpha = 3;
  expect_right(&pool);
  pool_free(&pool);
}

static void alpha_zero_is_a_factor(const Operation *op) {
  run(op, (Layout){.m = 16, .n = 16, .k = 16, .batch = 1}, 0, 2);
  Pool pool = pool_make(op, (Layout){.m = 16, .n = 16, .k = 16, .batch = 1}, true);
  memset(pool_at(&pool, A, 0, 0, 0), 0xFF, (size_t)element_bytes(op, A));
  pool.args.alpha = 0;
  pool_upload(&pool);
  EXPECT(op->call(NULL, &pool.args, NULL) == API_OK);
  EXPECT(cudaMemcpy(pool.host, pool.device, pool.bytes, cudaMemcpyDeviceToHost) == cudaSuccess);
  const double poisoned = get(op->output, pool_at(&pool, D, 0, 0, 5));
  EXPECT(poisoned != poisoned && get(op->output, pool_at(&pool, D, 0, 1, 5)) == 0);
  pool_free(&pool);
}

static void empty_k_runs_the_epilogue(const Operation *op) {
  for (int beta = 0; beta <= 1; ++beta) {
    Pool pool = pool_make(op,
                          beta ? (Layout){.m = 3, .n = 3, .k = 0, .batch = 1}
                               : (Layout){.m = 300, .n = 264, .k = 0, .batch = 2},
                          true);
    pool.args.a = pool.args.b = NULL;
    pool.args.beta = beta;
    expect_right(&pool);
    pool_free(&pool);
  }
}

static void empty_d_launches_nothing(const Operation *op) {
  Pool pool = pool_make(op, (Layout){.m = 8, .n = 8, .k = 8, .batch = 1}, false);
  pool_upload(&pool);
  for (int i = 0; i < 3; ++i) {
    Args g = pool.args, without_pointers = op->init(i == 0 ? 0 : 8, i == 1 ? 0 : 8, 8);
    *(i == 0 ? &g.m : i == 1 ? &g.n : &g.batch) = 0;
    without_pointers.batch = g.batch;
    EXPECT(op->call(NULL, &g, NULL) == API_OK && op->call(NULL, &without_pointers, NULL) == API_OK);
  }
  EXPECT(pool_matches(&pool));
  pool_free(&pool);
}

static void any_alignment(const Operation *op) {
  run(op, (Layout){.m = 2, .n = 4, .k = 3, .batch = 1}, 1, 0);
  run(op, (Layout){.m = 64, .n = 64, .k = 64, .batch = 1, .padding = 1}, 1, 1);
  run(op, (Layout){.m = 64, .n = 64, .k = 64, .batch = 1, .shift = 1}, 1, 1);
  // One misaligned pointer or stride at a time.
  for (int i = 0; i < 12; ++i) {
    Pool pool = pool_make(op, (Layout){.m = 24, .n = 24, .k = 16, .batch = 3, .padding = 8}, true);
    Args *g = &pool.args;
    g->m = g->n = 16;
    g->k = 8;
    g->batch = 2;
    g->beta = 1;
    const void **pointers[] = {&g->a, &g->b, &g->c, (const void **)&g->d};
    int64_t *strides[] = {&g->lda,      &g->ldb,      &g->ldc,      &g->ldd,
                          &g->stride_a, &g->stride_b, &g->stride_c, &g->stride_d};
    // Whatever the changed strides lead to must be a number.
    for (size_t at = 0; at < pool.bytes; at += 2)
      if (pool.host[at] == 0xFF && pool.host[at + 1] == 0xFF)
        pool.host[at] = pool.host[at + 1] = 0;
    if (i < 4)
      *pointers[i] = (const char *)*pointers[i] + element_bytes(op, i);
    else
      ++*strides[i - 4];
    expect_right(&pool);
    pool_free(&pool);
  }
}

static void unused_strides_are_ignored(const Operation *op) {
  Pool pool = pool_make(op, (Layout){.m = 1, .n = 1, .k = 64, .batch = 1}, true);
  Args *g = &pool.args;
  const api_kernel *selected = op->select(g);
  g->stride_a = g->stride_b = g->stride_c = g->stride_d = -7;
  g->ldc = g->ldd = -3;
  g->lda = op->row_major[A] ? 3 : g->lda;
  g->ldb = op->row_major[B] ? g->ldb : 3;
  g->beta = 1;
  EXPECT(op->select(g) == selected);
  expect_right(&pool);
  pool_free(&pool);
}

static void zero_stride_broadcasts(const Operation *op) {
  for (int operand = A; operand <= C; ++operand) {
    Pool pool = pool_make(op, (Layout){.m = 24, .n = 16, .k = 40, .batch = 8}, true);
    *(operand == A   ? &pool.args.stride_a
      : operand == B ? &pool.args.stride_b
                     : &pool.args.stride_c) = 0;
    pool.args.beta = 1;
    expect_right(&pool);
    pool_free(&pool);
  }
}

// As attention heads lie side by side in each row.
static void batches_may_interleave(const Operation *op) {
  Pool pool = pool_make(op, (Layout){.m = 96, .n = 96, .k = 96, .batch = 1}, true);
  Args *g = &pool.args;
  g->m = g->n = g->k = 24;
  g->batch = 4;
  g->beta = 1;
  g->stride_a = g->stride_b = g->stride_c = g->stride_d = 24;
  expect_right(&pool);
  pool_free(&pool);
}

// A22 -= A21 A12, with all three in one matrix.
static void trailing_update_in_place(const Operation *op) {
  enum { kOrder = 168, kBlock = 32 };
  Pool pool = pool_make(op, (Layout){.m = kOrder, .n = kOrder, .k = kOrder, .batch = 1}, true);
  Args *g = &pool.args;
  const void *below = pool.device + (pool_at(&pool, D, 0, kBlock, 0) - pool.host);
  const void *right = pool.device + (pool_at(&pool, D, 0, 0, kBlock) - pool.host);
  if (op->input == op->output) {
    // An operand in the other layout sees the block across the diagonal as its own.
    g->a = op->row_major[A] == op->row_major[D] ? below : right;
    g->b = op->row_major[B] == op->row_major[D] ? right : below;
  }
  g->d = pool.device + (pool_at(&pool, D, 0, kBlock, kBlock) - pool.host);
  g->c = g->d;
  g->m = g->n = kOrder - kBlock;
  g->k = kBlock;
  g->alpha = -1;
  g->beta = 1;
  expect_right(&pool);
  pool_free(&pool);
}

static void workspace_is_never_read(const Operation *op) {
  Pool pool = pool_make(op, (Layout){.m = 16, .n = 16, .k = 200, .batch = 1}, false);
  pool.args.workspace = pool.device;
  pool.args.workspace_bytes = 1024; // the guard, full of 0xFF
  expect_right(&pool);
  pool_free(&pool);
}

// Few tiles and a long K, where kernels split; and fewer k-tiles than splits.
static void splits_are_added_once(const Operation *op) {
  if (!op->gets_workspace)
    return;
  run(op, (Layout){.m = 24, .n = 40, .k = 1000, .batch = 1}, 2, -1);
  run(op, (Layout){.m = 70, .n = 33, .k = 333, .batch = 2, .padding = 1, .shift = 1}, 1, 1);
  run(op, (Layout){.m = 16, .n = 16, .k = 40, .batch = 1}, 1, 1);
}

static void odd_tile_counts_in_clusters(void) {
  run(&kOperations[OP_CLUSTERED], (Layout){.m = 704, .n = 352, .k = 8, .batch = 3}, 1,
      0); // 11 x 11 tiles of 64 x 32
}

// 257 and 259 lie midway between two bf16, as do 2049 and 2051 between two f16.
static void narrowing_rounds_to_even(void) {
  for (int i = OP_BF16; i <= OP_F16; ++i) {
    const Operation *op = &kOperations[i];
    const double base = op->output == BF16 ? 256 : 2048;
    Pool pool = pool_make(op, (Layout){.m = 8, .n = 8, .k = 8, .batch = 1}, false);
    for (int j = 0; j < 64; ++j) {
      const int outer = j / 8, k = j % 8;
      put(op->input, pool_at(&pool, A, 0, outer, k), k == 0 ? base : k == 1 ? outer : 0);
      put(op->input, pool_at(&pool, B, 0, k, outer), 1);
    }
    expect_right(&pool);
    EXPECT(get(op->output, pool_at(&pool, D, 0, 1, 0)) == base &&
           get(op->output, pool_at(&pool, D, 0, 3, 0)) == base + 4);
    pool_free(&pool);
  }
}

// The sums pass 2^18, where the tensor cores' own format drops the last bits of these products.
static void fp8_is_summed_in_f32(void) {
  enum { kDepth = 8192 };
  Pool pool =
      pool_make(&kOperations[OP_FP8], (Layout){.m = 8, .n = 8, .k = kDepth, .batch = 1}, false);
  for (int i = 0; i < 8 * kDepth; ++i) {
    put(E4M3, pool_at(&pool, A, 0, i / kDepth, i % kDepth), 5 + i % 5);
    put(E4M3, pool_at(&pool, B, 0, i % kDepth, i / kDepth), 5 + i % 3);
  }
  expect_right(&pool);
  EXPECT(get(F32, pool_at(&pool, D, 0, 0, 0)) > 0x1p18);
  pool_free(&pool);
}

// No f32 holds these factors.
static void integers_are_exact_and_wrap(void) {
  run(&kOperations[OP_S8], (Layout){.m = 40, .n = 24, .k = 80, .batch = 2}, 0x10000001,
      -0x40000003);
  run(&kOperations[OP_S8], (Layout){.m = 33, .n = 7, .k = 5, .batch = 1, .padding = 1, .shift = 1},
      3, 0);
}

static void a_sliced_kernel_adds_up_its_splits(void) {
  Pool pool = pool_make(&kOperations[OP_BF16_WITH_WORKSPACE],
                        (Layout){.m = 2, .n = 1, .k = 1000001, .batch = 1}, false);
  for (int64_t i = 0; i < pool.args.m * pool.args.k; ++i)
    if (i % 100003 != 0) // so that D stays exact
      put(BF16, pool_at(&pool, A, 0, i / pool.args.k, i % pool.args.k), 0);
  EXPECT(strstr(pool.op->select(&pool.args)->name, "sliced") &&
         pool.op->workspace(&pool.args, false) > 0);
  expect_right(&pool);
  pool_free(&pool);
}

static void each_device_gets_its_attributes(void) {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess || count < 2)
    skip("there is one device");
  for (int device = count - 1; count > 1 && device >= 0; --device) {
    EXPECT(cudaSetDevice(device) == cudaSuccess);
    run(&kOperations[OP_BF16], (Layout){.m = 16, .n = 16, .k = 16, .batch = 1}, 1, 0);
  }
}

const Test kBehaviourTests[] = {
    {"nothing outside a matrix is used or written", .run = partial_tiles},
    {"any number of k-tiles works", .run = any_number_of_k_tiles},
    {"with beta 0, C is not read and may be null", .run = beta_zero_does_not_read_c},
    {"alpha 0 is an ordinary factor", .run = alpha_zero_is_a_factor},
    {"with K 0, the epilogue still runs", .run = empty_k_runs_the_epilogue},
    {"with M, N or batch 0, nothing is launched", .run = empty_d_launches_nothing},
    {"the default kernels serve any alignment", .run = any_alignment},
    {"strides that are never used are ignored", .run = unused_strides_are_ignored},
    {"a batch stride of 0 broadcasts", .run = zero_stride_broadcasts},
    {"batches may interleave", .run = batches_may_interleave},
    {"C may be D, beside A and B in one matrix", .run = trailing_update_in_place},
    {"a workspace's contents do not matter", .run = workspace_is_never_read},
    {"the epilogue is applied once to the splits' sum", .run = splits_are_added_once},
    {"a sliced kernel adds up its splits", .run_once = a_sliced_kernel_adds_up_its_splits},
    {"clusters take odd tile counts and batches", .run_once = odd_tile_counts_in_clusters},
    {"narrowing rounds to nearest even", .run_once = narrowing_rounds_to_even},
    {"8-bit floats are summed in f32", .run_once = fp8_is_summed_in_f32},
    {"integers are exact, and wrap", .run_once = integers_are_exact_and_wrap},
    {"each device gets its function attributes", .run_once = each_device_gets_its_attributes},
    {.name = NULL}};
