#include "bench/baseline.h"

// The problem that cuBLASLt is given.
static Problem product_of(const Baseline *baseline, Problem problem) {
  const Operation *op = baseline->route->operation;
  if (!baseline->sums)
    return problem;
  problem.n *= operation_products(op);
  problem.d = baseline->sums;
  problem.ldd = op->d.row_major ? problem.n : problem.m;
  problem.stride_d = problem.m * problem.n;
  return problem;
}

bool baseline_open(Baseline *baseline, Gpu *gpu, CublasLt *cublaslt, const Route *route,
                   const Problem *problem) {
  const Operation *op = route->operation;
  *baseline = (Baseline){.gpu = gpu, .route = route};
  if (op->gated || route->result != op->d.type) {
    baseline->sums_bytes = (size_t)(problem->m * problem->n * problem->batch *
                                    operation_products(op) * type_bytes(route->result));
    if (!(baseline->sums = gpu->device.allocate(&gpu->device, baseline->sums_bytes, 256)))
      return false;
  }
  const Problem product = product_of(baseline, *problem);
  baseline->product = cublaslt_create_gemm(cublaslt, route, &product, &baseline->choices);
  if (baseline->choices == 0)
    return runner_fail(gpu->device.runner, "it has no algorithm for this problem");
  return !route->rest || elementwise_load(gpu, route, &baseline->elementwise);
}

void baseline_close(Baseline *baseline) {
  if (baseline->product)
    cublaslt_destroy_gemm(baseline->product);
  if (baseline->sums)
    baseline->gpu->device.release(&baseline->gpu->device, baseline->sums, baseline->sums_bytes);
}

typedef struct {
  const Baseline *baseline;
  int choice;
  bool bare;
} Way;

static bool launch(void *context, const Problem *problem) {
  const Way *way = context;
  const Baseline *baseline = way->baseline;
  const Route *route = baseline->route;
  const Problem product = product_of(baseline, *problem);
  if (!cublaslt_launch(baseline->product, way->choice, &product))
    return false;
  if (way->bare || !route->rest)
    return true;
  Problem rest = *problem;
  rest.a = product.d, rest.lda = product.ldd, rest.stride_a = product.stride_d;
  rest.b = (const char *)product.d + problem->n *
                                         (route->operation->d.row_major ? 1 : product.ldd) *
                                         type_bytes(route->result);
  return elementwise_launch(baseline->gpu, &baseline->elementwise, rest);
}

Contender baseline_contender(Baseline *baseline, int choice, bool bare) {
  enum { kOwnGeluBits = 9 };
  Way *way = ARENA_ARRAY(baseline->gpu->device.runner->arena, Way, 1);
  *way = (Way){baseline, choice, bare};
  // It rounds the product before it finishes it, and cuBLASLt's own GELU is a coarse one.
  const Route *route = baseline->route;
  const int bits = kTypes[route->result].fraction_bits;
  const double slack =
      type_is_integer(route->result)
          ? 0
          : ldexp(1, route->own.activation && bits > kOwnGeluBits ? -kOwnGeluBits : -bits);
  return (Contender){launch, way, 0, slack};
}
