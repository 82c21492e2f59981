#include "harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIELDS(g, Scalar)                                                                          \
  {                                                                                                \
    (g)->m, (g)->n, (g)->k, (g)->batch, (g)->a, (g)->b, (g)->c, (g)->d, (g)->lda, (g)->ldb,        \
        (g)->ldc, (g)->ldd, (g)->stride_a, (g)->stride_b, (g)->stride_c, (g)->stride_d,            \
        (Scalar)(g)->alpha, (Scalar)(g)->beta, (g)->workspace, (g)->workspace_bytes                \
  }

#define ADAPT(name, Scalar)                                                                        \
  static Args init_##name(int64_t m, int64_t n, int64_t k) {                                       \
    const api_##name##_args own = api_##name##_init(m, n, k);                                      \
    return (Args)FIELDS(&own, double);                                                             \
  }                                                                                                \
  static int call_##name(const api_kernel *kernel, const Args *args, cudaStream_t stream) {        \
    const api_##name##_args own = FIELDS(args, Scalar);                                            \
    return kernel ? api_##name##_with(kernel, &own, stream) : api_##name(&own, stream);            \
  }                                                                                                \
  static const api_kernel *select_##name(const Args *args) {                                       \
    const api_##name##_args own = FIELDS(args, Scalar);                                            \
    return api_##name##_select(&own);                                                              \
  }                                                                                                \
  static size_t workspace_##name(const Args *args, bool for_smaller_m) {                           \
    const api_##name##_args own = FIELDS(args, Scalar);                                            \
    return for_smaller_m ? api_##name##_workspace_max(&own) : api_##name##_workspace(&own);        \
  }
ADAPT(bf16, float)
ADAPT(f16, float)
ADAPT(f32, float)
ADAPT(f64, double)
ADAPT(clustered, float)
ADAPT(warps, float)
ADAPT(fp8, float)
ADAPT(splits, float)
ADAPT(tuned, float)
ADAPT(s8, int32_t)
ADAPT(strict, float)
ADAPT(future, float)
ADAPT(mixed, float)

#define OPERATION_WITH(workspace, name, input, output, a, b, d)                                    \
  {                                                                                                \
#name, input, output,                                                                          \
        {a, b, d, d }, init_##name, call_##name, select_##name, workspace_##name, workspace        \
  }
#define OPERATION(...) OPERATION_WITH(false, __VA_ARGS__)
const Operation kOperations[] = {OPERATION(bf16, BF16, BF16, true, false, true),
                                 OPERATION(f16, F16, F16, false, true, false),
                                 OPERATION(f32, F32, F32, true, true, true),
                                 OPERATION(f64, F64, F64, false, false, false),
                                 OPERATION(clustered, F16, F32, true, false, true),
                                 OPERATION(warps, F16, F16, true, true, true),
                                 OPERATION(fp8, E4M3, F32, true, false, true),
                                 OPERATION_WITH(true, splits, F16, F16, true, false, true),
                                 OPERATION_WITH(true, bf16, BF16, BF16, true, false, true),
                                 OPERATION(s8, S8, S32, true, false, true),
                                 OPERATION(strict, BF16, BF16, true, false, true),
                                 OPERATION(future, F32, F32, true, true, true),
                                 OPERATION(mixed, F32, F32, true, true, true),
                                 OPERATION(tuned, BF16, BF16, true, false, true)};

static Type type_of(const Operation *op, int operand) {
  return operand <= B ? op->input : op->output;
}

static const struct {
  int bytes, fraction_bits, bias; // the last two of narrow floats only
} kFormats[] = {[F64] = {.bytes = 8},
                [F32] = {.bytes = 4},
                [F16] = {.bytes = 2, .fraction_bits = 10, .bias = 15},
                [BF16] = {.bytes = 2, .fraction_bits = 7, .bias = 127},
                [E4M3] = {.bytes = 1, .fraction_bits = 3, .bias = 7},
                [S8] = {.bytes = 1},
                [S32] = {.bytes = 4}};

int element_bytes(const Operation *op, int operand) { return kFormats[type_of(op, operand)].bytes; }

// Subnormals become zero.
static int64_t encode_narrow(Type type, double value) {
  const int fraction_bits = kFormats[type].fraction_bits;
  int exponent = 0;
  const long significand = lrint(ldexp(frexp(fabs(value), &exponent), fraction_bits + 1));
  exponent += kFormats[type].bias - 2;
  if (value == 0 || exponent < 0)
    return 0;
  return ((value < 0) << (8 * kFormats[type].bytes - 1)) + (exponent << fraction_bits) +
         significand;
}

void put(Type type, void *at, double value) {
  if (type == F64) {
    *(double *)at = value;
  } else if (type == F32) {
    *(float *)at = (float)value;
  } else {
    const int64_t bits = kFormats[type].bias ? encode_narrow(type, value) : (int64_t)value;
    memcpy(at, &bits, (size_t)kFormats[type].bytes);
  }
}

double get(Type type, const void *at) {
  if (type == F64 || type == F32)
    return type == F64 ? *(const double *)at : *(const float *)at;
  if (type == S8 || type == S32)
    return type == S8 ? *(const int8_t *)at : *(const int32_t *)at;
  const int fraction_bits = kFormats[type].fraction_bits, bias = kFormats[type].bias;
  const int bits = type == E4M3 ? *(const uint8_t *)at : *(const uint16_t *)at;
  const int sign = type == E4M3 ? 0x80 : 0x8000, exponent = bits % sign >> fraction_bits;
  const int fraction = bits & ((1 << fraction_bits) - 1);
  const double magnitude = exponent == 0         ? ldexp(fraction, 1 - bias - fraction_bits)
                           : exponent > 2 * bias ? NAN
                                                 : ldexp(fraction + (1 << fraction_bits),
                                                         exponent - bias - fraction_bits);
  return bits & sign ? -magnitude : magnitude;
}

static int64_t rows_of(const Args *g, int operand) { return operand == B ? g->k : g->m; }
static int64_t columns_of(const Args *g, int operand) { return operand == A ? g->k : g->n; }

unsigned char *pool_at(const Pool *pool, int operand, int64_t batch, int64_t row, int64_t column) {
  const Args *g = &pool->args;
  const unsigned char *const data[] = {g->a, g->b, g->c, g->d};
  const int64_t ld[] = {g->lda, g->ldb, g->ldc, g->ldd},
                stride[] = {g->stride_a, g->stride_b, g->stride_c, g->stride_d};
  const int64_t index =
      batch * stride[operand] +
      (pool->op->row_major[operand] ? row * ld[operand] + column : column * ld[operand] + row);
  return pool->host + (data[operand] - pool->device) + index * element_bytes(pool->op, operand);
}

static void fill(const Pool *pool, int operand) {
  uint64_t state = (uint64_t)operand + 1;
  for (int64_t batch = 0; batch < pool->args.batch; ++batch) {
    for (int64_t row = 0; row < rows_of(&pool->args, operand); ++row) {
      for (int64_t column = 0; column < columns_of(&pool->args, operand); ++column) {
        state = state * 6364136223846793005ULL + 1442695040888963407ULL;
        put(type_of(pool->op, operand), pool_at(pool, operand, batch, row, column),
            (double)((state >> 33) % 9) - 4);
      }
    }
  }
}

Pool pool_make(const Operation *op, Layout layout, bool fill_outputs) {
  enum { kGuardBytes = 1024 };
  Pool pool = {.op = op, .args = op->init(layout.m, layout.n, layout.k), .bytes = kGuardBytes};
  Args *g = &pool.args;
  int64_t *ld[] = {&g->lda, &g->ldb, &g->ldc, &g->ldd},
          *stride[] = {&g->stride_a, &g->stride_b, &g->stride_c, &g->stride_d};
  size_t offsets[4];
  g->batch = layout.batch;
  for (int i = A; i <= D; ++i) {
    *ld[i] += layout.padding;
    *stride[i] += layout.padding * (op->row_major[i] ? rows_of(g, i) : columns_of(g, i));
    offsets[i] = pool.bytes + (size_t)layout.shift * (size_t)element_bytes(op, i);
    pool.bytes = (offsets[i] + (size_t)(*stride[i] * g->batch * element_bytes(op, i))) /
                     kGuardBytes * kGuardBytes +
                 2 * (size_t)kGuardBytes;
  }
  pool.host = malloc(pool.bytes);
  if (!pool.host || cudaMalloc((void **)&pool.device, pool.bytes) != cudaSuccess) {
    fprintf(stderr, "cannot allocate %zu bytes\n", pool.bytes);
    exit(1);
  }
  memset(pool.host, 0xFF, pool.bytes);
  g->a = pool.device + offsets[A];
  g->b = pool.device + offsets[B];
  g->c = pool.device + offsets[C];
  g->d = pool.device + offsets[D];
  for (int i = A; i <= (fill_outputs ? D : B); ++i)
    fill(&pool, i);
  if (op->gets_workspace) { // enough for a test that misaligns the operands later
    Args misaligned = *g;
    misaligned.a = (const char *)g->a + 2;
    misaligned.b = (const char *)g->b + 2;
    g->workspace_bytes = op->workspace(&misaligned, true) + op->workspace(g, true) + 256;
    EXPECT(cudaMalloc(&pool.workspace, g->workspace_bytes) == cudaSuccess);
    g->workspace = pool.workspace;
  }
  return pool;
}

void pool_free(Pool *pool) {
  free(pool->host);
  cudaFree(pool->device);
  if (pool->workspace)
    cudaFree(pool->workspace);
}

void pool_upload(const Pool *pool) {
  EXPECT(cudaMemcpy(pool->device, pool->host, pool->bytes, cudaMemcpyHostToDevice) == cudaSuccess);
  if (pool->workspace && pool->args.workspace == pool->workspace)
    EXPECT(cudaMemset(pool->workspace, 0xFF, pool->args.workspace_bytes) == cudaSuccess);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
}

void pool_multiply(Pool *pool) {
  const Args *g = &pool->args;
  const Operation *op = pool->op;
  double *a = malloc((size_t)(g->k + 1) * sizeof *a),
         *b = malloc((size_t)(g->k * g->n + 1) * sizeof *b);
  for (int64_t batch = 0; batch < g->batch; ++batch) {
    for (int64_t column = 0; column < g->n; ++column)
      for (int64_t k = 0; k < g->k; ++k)
        b[column * g->k + k] = get(op->input, pool_at(pool, B, batch, k, column));
    for (int64_t row = 0; row < g->m; ++row) {
      for (int64_t k = 0; k < g->k; ++k)
        a[k] = get(op->input, pool_at(pool, A, batch, row, k));
      for (int64_t column = 0; column < g->n; ++column) {
        double sum = 0;
        for (int64_t k = 0; k < g->k; ++k)
          sum += a[k] * b[column * g->k + k];
        const double c = g->beta == 0 ? 0 : get(op->output, pool_at(pool, C, batch, row, column));
        put(op->output, pool_at(pool, D, batch, row, column), g->alpha * sum + g->beta * c);
      }
    }
  }
  free(a);
  free(b);
}

bool pool_matches(const Pool *pool) {
  const Type type = pool->op->output;
  const size_t step = (size_t)element_bytes(pool->op, D);
  static unsigned char found[4 << 20];
  bool same = cudaDeviceSynchronize() == cudaSuccess;
  for (size_t first = 0; same && first < pool->bytes; first += sizeof found) {
    const size_t bytes = pool->bytes - first < sizeof found ? pool->bytes - first : sizeof found;
    const unsigned char *wanted = pool->host + first;
    same = cudaMemcpy(found, pool->device + first, bytes, cudaMemcpyDeviceToHost) == cudaSuccess;
    if (memcmp(found, wanted, bytes) == 0)
      continue;
    // Zero's sign may differ.
    for (size_t at = 0; same && at < bytes; at += step)
      same = memcmp(found + at, wanted + at, step) == 0 ||
             (get(type, found + at) == 0 && get(type, wanted + at) == 0);
  }
  return same;
}

void expect_right(Pool *pool) {
  Pool before = *pool;
  before.host = memcpy(malloc(pool->bytes), pool->host, pool->bytes);
  pool_multiply(pool);
  int count = 0;
  const api_kernel *kernels = api_kernels(&count), *selected = pool->op->select(&pool->args);
  EXPECT(selected != NULL);
  for (const api_kernel *kernel = kernels; kernel < kernels + count; ++kernel) {
    if (strcmp(kernel->operation, pool->op->name) != 0)
      continue;
#ifdef ON_CPU_MODEL // which is slow, and has run these kernels as OP_BF16
    if (pool->op == &kOperations[OP_BF16_WITH_WORKSPACE] && kernel != selected)
      continue;
#endif
    pool_upload(&before);
    const int status = pool->op->call(kernel == selected ? NULL : kernel, &pool->args, NULL);
    const bool passed_over =
        kernel != selected && (status == API_ERROR_ALIGNMENT_A || status == API_ERROR_ALIGNMENT_B ||
                               status == API_ERROR_ARCH ||
                               (status == API_ERROR_WORKSPACE_TOO_SMALL &&
                                (!pool->workspace || pool->args.workspace != pool->workspace)));
    if (!EXPECT(passed_over ? pool_matches(&before) : status == API_OK && pool_matches(pool)))
      printf("  with %s at %lldx%lldx%lld: %s\n", kernel->name, (long long)pool->args.m,
             (long long)pool->args.n, (long long)pool->args.k, api_strerror(status));
  }
  free(before.host);
}
