#include "bench/baseline.h"

// The problem that cuBLASLt is given.
static Problem gemm_problem(const Baseline *baseline, Problem problem) {
  const Operation *op = baseline->route->operation;
  if (operation_is_scaled(op)) {
    problem.tensors[op->a.scales_at].data = baseline->scales.memory[SIDE_A];
    problem.tensors[op->b.scales_at].data = baseline->scales.memory[SIDE_B];
  }
  if (!baseline->intermediate)
    return problem;
  problem.n *= operation_products(op);
  problem.tensors[TENSOR_D] = (ProblemTensor){.data = baseline->intermediate,
                                              .ld = op->d.row_major ? problem.n : problem.m,
                                              .stride = problem.m * problem.n};
  return problem;
}

bool baseline_open(Baseline *baseline, Gpu *gpu, CublasLt *cublaslt, const Route *route,
                   const Problem *problem) {
  const Operation *op = route->operation;
  Device *device = &gpu->device;
  *baseline = (Baseline){.gpu = gpu, .route = route};
  if (!block_scales_open(&baseline->scales, device, op, problem))
    return false;
  if (op->gated || route->result != op->d.type) {
    const long long elements = problem->m * problem->n * problem->batch * operation_products(op);
    baseline->intermediate_bytes = (size_t)(elements * type_bytes(route->result));
    baseline->intermediate = device->allocate(device, baseline->intermediate_bytes, kGpuAlignBytes);
    if (!baseline->intermediate)
      return false;
  }
  const Problem gemm = gemm_problem(baseline, *problem);
  baseline->gemm = cublaslt_create_gemm(cublaslt, route, &gemm, &baseline->algorithm_count);
  if (baseline->algorithm_count == 0)
    return runner_fail(device->runner, "it has no algorithm for this problem");
  return !route->rest || elementwise_load(gpu, route, &baseline->elementwise);
}

void baseline_close(Baseline *baseline) {
  Device *device = &baseline->gpu->device;
  block_scales_close(&baseline->scales, device);
  if (baseline->gemm)
    cublaslt_destroy_gemm(baseline->gemm);
  if (baseline->intermediate)
    device->release(device, baseline->intermediate, baseline->intermediate_bytes);
}

typedef struct {
  const Baseline *baseline;
  int algorithm;
  bool gemm_only;
} LaunchContext;

static bool launch(void *opaque, const Problem *problem) {
  const LaunchContext *context = opaque;
  const Baseline *baseline = context->baseline;
  const Route *route = baseline->route;
  const Problem gemm = gemm_problem(baseline, *problem);
  if (!cublaslt_launch(baseline->gemm, context->algorithm, &gemm))
    return false;
  if (context->gemm_only || !route->rest)
    return true;

  // A gated operation's second product starts N columns after its first.
  const ProblemTensor product = gemm.tensors[TENSOR_D];
  const long long column_elements = route->operation->d.row_major ? 1 : product.ld;
  Problem rest = *problem;
  rest.tensors[TENSOR_A] = product;
  rest.tensors[TENSOR_B].data =
      (const char *)product.data + problem->n * column_elements * type_bytes(route->result);
  return elementwise_launch(baseline->gpu, &baseline->elementwise, rest);
}

// A route is less exact than a fused kernel: it rounds the product to its result type before the
// elementwise kernel reads it, and cuBLASLt's GELU is a coarse approximation.
static double relative_slack(const Route *route) {
  enum { kBuiltinGeluBits = 9 };
  if (type_is_integer(route->result))
    return 0;
  const int bits = kTypes[route->result].fraction_bits;
  return ldexp(1, route->builtin.activation && bits > kBuiltinGeluBits ? -kBuiltinGeluBits : -bits);
}

Implementation baseline_implementation(Baseline *baseline, int algorithm, bool gemm_only) {
  LaunchContext *context = ARENA_ARRAY(baseline->gpu->device.runner->arena, LaunchContext, 1);
  *context = (LaunchContext){.baseline = baseline, .algorithm = algorithm, .gemm_only = gemm_only};
  return (Implementation){
      .launch = launch, .context = context, .slack = relative_slack(baseline->route)};
}
