// The ways to compute an operation with cuBLASLt: a product, perhaps with one of its own epilogues,
// and an elementwise kernel for what that leaves.
#ifndef BENCH_BASELINE_ROUTES_H
#define BENCH_BASELINE_ROUTES_H

#include "config/config.h"

enum { kMaxRoutes = 2 };

// activation(alpha * scales * acc + addend + bias). Each part is a term of the operation's, or
// null.
typedef struct {
  const Term *alpha;     // or a scalar that is passed by value
  const Term *scales[2]; // of 8-bit floats: A's and B's, both scalars or both vectors
  const Term *addend;    // C or a like input
  bool addend_has_beta;
  const Term *bias, *activation;
  bool keeps_operand; // the activation's operand is the operation's only other output
} BuiltinEpilogue;

typedef struct {
  const Operation *operation;
  BuiltinEpilogue own;
  TypeId result;         // of cuBLASLt's product
  const Operation *rest; // with that product as `acc`; null if nothing is left
} Route;

// The first is the bare product's. Returns how many there are.
int routes_find(Arena *arena, const Operation *operation, Route routes[kMaxRoutes]);
// Such as "own bias + GELU, then elementwise".
const char *route_describe(Arena *arena, const Route *route);

#endif
