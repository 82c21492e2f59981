#include "bench/baseline.h"

// The problem that cuBLASLt is given.
static Problem product_of(const Rival *rival, Problem problem) {
  const Operation *op = rival->route->operation;
  if (!rival->sums)
    return problem;
  problem.n *= operation_products(op);
  problem.d = rival->sums;
  problem.ldd = op->d.row_major ? problem.n : problem.m;
  problem.stride_d = problem.m * problem.n;
  return problem;
}

bool rival_open(Rival *rival, Gpu *gpu, Peer *peer, const Route *route, const Problem *problem) {
  const Operation *op = route->operation;
  *rival = (Rival){.gpu = gpu, .route = route};
  if (op->gated || route->result != op->d.type) {
    rival->sums_bytes = (size_t)(problem->m * problem->n * problem->batch * operation_products(op) *
                                 type_bytes(route->result));
    if (!(rival->sums = gpu->device.allocate(&gpu->device, rival->sums_bytes, 256)))
      return false;
  }
  const Problem product = product_of(rival, *problem);
  rival->product = peer_prepare(peer, route, &product, &rival->choices);
  if (rival->choices == 0)
    return runner_fail(gpu->device.runner, "it has no algorithm for this problem");
  return !route->rest || elementwise_load(gpu, route, &rival->elementwise);
}

void rival_close(Rival *rival) {
  if (rival->product)
    peer_forget(rival->product);
  if (rival->sums)
    rival->gpu->device.release(&rival->gpu->device, rival->sums, rival->sums_bytes);
}

typedef struct {
  const Rival *rival;
  int choice;
  bool bare;
} Way;

static bool launch(void *context, const Problem *problem) {
  const Way *way = context;
  const Rival *rival = way->rival;
  const Route *route = rival->route;
  const Problem product = product_of(rival, *problem);
  if (!peer_launch(rival->product, way->choice, &product))
    return false;
  if (way->bare || !route->rest)
    return true;
  Problem rest = *problem;
  rest.a = product.d, rest.lda = product.ldd, rest.stride_a = product.stride_d;
  rest.b = (const char *)product.d + problem->n *
                                         (route->operation->d.row_major ? 1 : product.ldd) *
                                         type_bytes(route->result);
  return elementwise_launch(rival->gpu, &rival->elementwise, rest);
}

Contender rival_contender(Rival *rival, int choice, bool bare) {
  enum { kOwnGeluBits = 9 };
  Way *way = ARENA_ARRAY(rival->gpu->device.runner->arena, Way, 1);
  *way = (Way){rival, choice, bare};
  // It rounds the product before it finishes it, and cuBLASLt's own GELU is a coarse one.
  const Route *route = rival->route;
  const int bits = kTypes[route->result].fraction_bits;
  const double slack =
      type_is_integer(route->result)
          ? 0
          : ldexp(1, route->own.activation && bits > kOwnGeluBits ? -kOwnGeluBits : -bits);
  return (Contender){launch, way, 0, slack};
}
