// What every kernel must do at the edges.
#include <stdlib.h>
#include <string.h>

#include "harness.h"

static void run(const Operation *op, Layout layout, double alpha, double beta) {
  Pool pool = pool_make(op, layout, beta != 0);
  pool.args.alpha = alpha, pool.args.beta = beta;
  expect_right(&pool);
  pool_free(&pool);
}

static void partial_tiles(const Operation *op) {
  run(op, (Layout){100, 99, 101, 1, 5, 0}, 1, 0);
  // The same sizes with aligned lines, so that every kernel serves them.
  Pool pool = pool_make(op, (Layout){104, 104, 104, 1, 8, 0}, true);
  for (int i = 0; i < 104 * 104; ++i) {
    const int first = i / 104, second = i % 104;
    if (first >= 100 || second >= 101)
      memset(pool_at(&pool, A, 0, first, second), 0xFF, (size_t)element_bytes(op, A));
    if (first >= 101 || second >= 99)
      memset(pool_at(&pool, B, 0, first, second), 0xFF, (size_t)element_bytes(op, B));
  }
  pool.args.m = 100, pool.args.n = 99, pool.args.k = 101, pool.args.alpha = 2, pool.args.beta = -1;
  expect_right(&pool);
  pool_free(&pool);
}

static void any_number_of_steps(const Operation *op) {
  const int extents[] = {1, 8, 9, 32, 33, 64, 65, 600};
  for (size_t i = 0; i < sizeof extents / sizeof *extents; ++i) {
    Pool pool = pool_make(op, (Layout){24, 16, 600, 1, 0, 0}, false);
    pool.args.k = extents[i];
    expect_right(&pool);
    pool_free(&pool);
  }
}

static void beta_zero_does_not_read_c(const Operation *op) {
  Pool pool = pool_make(op, (Layout){72, 40, 16, 1, 0, 0}, false); // C is all NaN
  expect_right(&pool);
  pool.args.c = NULL, pool.args.ldc = -1, pool.args.alpha = 3;
  expect_right(&pool);
  pool_free(&pool);
}

static void alpha_zero_is_a_factor(const Operation *op) {
  run(op, (Layout){16, 16, 16, 1, 0, 0}, 0, 2);
  Pool pool = pool_make(op, (Layout){16, 16, 16, 1, 0, 0}, true);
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
    Pool pool =
        pool_make(op, beta ? (Layout){3, 3, 0, 1, 0, 0} : (Layout){300, 264, 0, 2, 0, 0}, true);
    pool.args.a = pool.args.b = NULL, pool.args.beta = beta;
    expect_right(&pool);
    pool_free(&pool);
  }
}

static void empty_d_launches_nothing(const Operation *op) {
  Pool pool = pool_make(op, (Layout){8, 8, 8, 1, 0, 0}, false);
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
  run(op, (Layout){2, 4, 3, 1, 0, 0}, 1, 0);
  run(op, (Layout){64, 64, 64, 1, 1, 0}, 1, 1);
  run(op, (Layout){64, 64, 64, 1, 0, 1}, 1, 1);
  // One misaligned pointer or stride at a time.
  for (int i = 0; i < 12; ++i) {
    Pool pool = pool_make(op, (Layout){24, 24, 16, 3, 8, 0}, true);
    Args *g = &pool.args;
    g->m = g->n = 16, g->k = 8, g->batch = 2, g->beta = 1;
    const void **pointers[] = {&g->a, &g->b, &g->c, (const void **)&g->d};
    int64_t *strides[] = {&g->lda,      &g->ldb,      &g->ldc,      &g->ldd,
                          &g->stride_a, &g->stride_b, &g->stride_c, &g->stride_d};
    for (size_t at = 0; at < pool.bytes;
         at += 2) // whatever the new strides lead to must be a number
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
  Pool pool = pool_make(op, (Layout){1, 1, 64, 1, 0, 0}, true);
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
    Pool pool = pool_make(op, (Layout){24, 16, 40, 8, 0, 0}, true);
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
  Pool pool = pool_make(op, (Layout){96, 96, 96, 1, 0, 0}, true);
  Args *g = &pool.args;
  g->m = g->n = g->k = 24, g->batch = 4, g->beta = 1;
  g->stride_a = g->stride_b = g->stride_c = g->stride_d = 24;
  expect_right(&pool);
  pool_free(&pool);
}

// A22 -= A21 A12, with all three in one matrix.
static void trailing_update_in_place(const Operation *op) {
  enum { kOrder = 168, kPanel = 32 };
  Pool pool = pool_make(op, (Layout){kOrder, kOrder, kOrder, 1, 0, 0}, true);
  Args *g = &pool.args;
  const void *below = pool.device + (pool_at(&pool, D, 0, kPanel, 0) - pool.host);
  const void *right = pool.device + (pool_at(&pool, D, 0, 0, kPanel) - pool.host);
  if (op->input == op->output) {
    // An operand in the other layout sees the block across the diagonal as its own.
    g->a = op->row_major[A] == op->row_major[D] ? below : right;
    g->b = op->row_major[B] == op->row_major[D] ? right : below;
  }
  g->d = pool.device + (pool_at(&pool, D, 0, kPanel, kPanel) - pool.host);
  g->c = g->d, g->m = g->n = kOrder - kPanel, g->k = kPanel, g->alpha = -1, g->beta = 1;
  expect_right(&pool);
  pool_free(&pool);
}

static void workspace_is_never_read(const Operation *op) {
  Pool pool = pool_make(op, (Layout){16, 16, 200, 1, 0, 0}, false);
  pool.args.workspace = pool.device, pool.args.workspace_bytes = 1024; // the guard, full of 0xFF
  expect_right(&pool);
  pool_free(&pool);
}

// Few tiles and a long K, where kernels split; and fewer steps than splits.
static void splits_are_added_once(const Operation *op) {
  if (!op->gets_workspace)
    return;
  run(op, (Layout){24, 40, 1000, 1, 0, 0}, 2, -1);
  run(op, (Layout){70, 33, 333, 2, 1, 1}, 1, 1);
  run(op, (Layout){16, 16, 40, 1, 0, 0}, 1, 1);
}

static void odd_tile_counts_in_clusters(void) {
  run(&kOperations[OP_CLUSTERED], (Layout){704, 352, 8, 3, 0, 0}, 1, 0); // 11 x 11 tiles of 64 x 32
}

// 257 and 259 lie midway between two bf16, as do 2049 and 2051 between two f16.
static void narrowing_rounds_to_even(void) {
  for (int i = OP_BF16; i <= OP_F16; ++i) {
    const Operation *op = &kOperations[i];
    const double base = op->output == BF16 ? 256 : 2048;
    Pool pool = pool_make(op, (Layout){8, 8, 8, 1, 0, 0}, false);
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
  Pool pool = pool_make(&kOperations[OP_FP8], (Layout){8, 8, kDepth, 1, 0, 0}, false);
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
  run(&kOperations[OP_S8], (Layout){40, 24, 80, 2, 0, 0}, 0x10000001, -0x40000003);
  run(&kOperations[OP_S8], (Layout){33, 7, 5, 1, 1, 1}, 3, 0);
}

static void each_device_gets_its_attributes(void) {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess || count < 2)
    skip("there is one device");
  for (int device = count - 1; count > 1 && device >= 0; --device) {
    EXPECT(cudaSetDevice(device) == cudaSuccess);
    run(&kOperations[OP_BF16], (Layout){16, 16, 16, 1, 0, 0}, 1, 0);
  }
}

const Test kBehaviourTests[] = {
    {"nothing outside a matrix is used or written", partial_tiles, NULL},
    {"any number of steps along K works", any_number_of_steps, NULL},
    {"with beta 0, C is not read and may be null", beta_zero_does_not_read_c, NULL},
    {"alpha 0 is an ordinary factor", alpha_zero_is_a_factor, NULL},
    {"with K 0, the epilogue still runs", empty_k_runs_the_epilogue, NULL},
    {"with M, N or batch 0, nothing is launched", empty_d_launches_nothing, NULL},
    {"the default kernels serve any alignment", any_alignment, NULL},
    {"strides that are never used are ignored", unused_strides_are_ignored, NULL},
    {"a batch stride of 0 broadcasts", zero_stride_broadcasts, NULL},
    {"batches may interleave", batches_may_interleave, NULL},
    {"C may be D, beside A and B in one matrix", trailing_update_in_place, NULL},
    {"a workspace's contents do not matter", workspace_is_never_read, NULL},
    {"the epilogue is applied once to the splits' sum", splits_are_added_once, NULL},
    {"clusters take odd tile counts and batches", NULL, odd_tile_counts_in_clusters},
    {"narrowing rounds to nearest even", NULL, narrowing_rounds_to_even},
    {"8-bit floats are summed in f32", NULL, fp8_is_summed_in_f32},
    {"integers are exact, and wrap", NULL, integers_are_exact_and_wrap},
    {"each device gets its function attributes", NULL, each_device_gets_its_attributes},
    {NULL, NULL, NULL}};
