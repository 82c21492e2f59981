// Finds how cuBLASLt can compute an operation. A route, as bench's output calls it, is one cuBLASLt
// GEMM, perhaps with a built-in epilogue, followed by an elementwise kernel for whatever is left.
#ifndef BENCH_BASELINE_ROUTES_H
#define BENCH_BASELINE_ROUTES_H

#include "config/config.h"

enum { kMaxRoutes = 2 };

// What cuBLASLt can fuse: activation(alpha * scales * acc + addend + bias). Each part points to a
// term of the operation's expression, or is null.
typedef struct {
  const Term *alpha;     // `alpha`, or a scalar input that is passed by value
  const Term *scales[2]; // A's and B's, for 8-bit floats only: both scalars or both vectors
  const Term *addend;    // C, or an input with D's shape and type
  bool addend_has_beta;
  const Term *bias, *activation;
  bool stores_aux; // the operation's only output besides D is the activation's operand
} BuiltinEpilogue;

typedef struct {
  const Operation *operation;
  BuiltinEpilogue builtin;
  TypeId result; // the type that cuBLASLt's GEMM stores
  // What is left for the elementwise kernel, with the GEMM's result as `acc`. Null if nothing is.
  const Operation *rest;
} Route;

// cuBLASLt takes no routing from the device and reduces nothing, so such operations have no routes.
bool routes_exist(const Operation *operation);
// Returns how many there are. The first leaves all of a fused epilogue to the elementwise kernel.
int routes_find(Arena *arena, const Operation *operation, Route routes[kMaxRoutes]);
// Such as "own bias + GELU, then elementwise".
const char *route_describe(Arena *arena, const Route *route);

#endif
