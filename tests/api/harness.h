// Calls any operation of api.yaml, and checks the whole of memory against a plain host product.
#ifndef TESTS_API_HARNESS_H
#define TESTS_API_HARNESS_H

#include <cuda_runtime_api.h>
#include <stdbool.h>

#include "api.h"

// Every operation's arguments have these fields. Only the type of alpha and beta differs.
typedef api_f64_args Args;

typedef enum { F64, F32, F16, BF16, E4M3, S8, S32 } Type;
enum { A, B, C, D };

typedef struct {
  const char *name;
  Type input, output;
  bool row_major[4];
  Args (*init)(int64_t m, int64_t n, int64_t k);
  int (*call)(const api_kernel *kernel, const Args *args, cudaStream_t stream); // null to select
  const api_kernel *(*select)(const Args *args);
  size_t (*workspace)(const Args *args, bool for_smaller_m);
  bool gets_workspace; // from pool_make
} Operation;

// The first kGeneralOperations serve any problem.
enum {
  OP_BF16,
  OP_F16,
  OP_F32,
  OP_F64,
  OP_CLUSTERED,
  OP_WARPS,
  OP_FP8,
  OP_SPLITS,
  OP_BF16_WITH_WORKSPACE,
  kGeneralOperations,
  OP_S8 = kGeneralOperations, // which has no NaN
  OP_STRICT,
  OP_FUTURE,
  OP_MIXED,
  OP_TUNED
};
extern const Operation kOperations[];

int element_bytes(const Operation *op, int operand);
void put(Type type, void *at, double value); // rounds to nearest even, or wraps
double get(Type type, const void *at);

// One allocation that holds all operands, with NaN between and around them, and its host copy.
typedef struct {
  const Operation *op;
  Args args; // with device pointers
  unsigned char *host, *device;
  size_t bytes;
  void *workspace; // an allocation of its own, or null
} Pool;

typedef struct {
  int64_t m, n, k, batch;
  int padding; // elements after each line
  int shift;   // elements by which each matrix misses its alignment
} Layout;

// Fills A and B with small integers, and C and D too if asked. alpha is 1 and beta 0.
Pool pool_make(const Operation *op, Layout layout, bool fill_outputs);
void pool_free(Pool *pool);
// The host's copy of an element.
unsigned char *pool_at(const Pool *pool, int operand, int64_t batch, int64_t row, int64_t column);
void pool_upload(const Pool *pool);
// Does the product in the host's copy.
void pool_multiply(Pool *pool);
// Whether the device's memory equals the host's copy, everywhere.
bool pool_matches(const Pool *pool);

// Runs the pool's product with the selected kernel, and with each other one that serves it.
void expect_right(Pool *pool);

// A failed expectation is reported, and its test goes on.
#define EXPECT(condition) expect(condition, #condition, __FILE__, __LINE__)
bool expect(bool condition, const char *text, const char *file, int line);
void skip(const char *reason);
int compute_capability(void); // 90 for 9.0; 0 without a device

typedef struct {
  const char *name;
  void (*run)(const Operation *op); // once for each general operation
  void (*run_once)(void);           // or just once
} Test;

// Each ends with a null name.
extern const Test kBehaviourTests[], kStatusTests[], kFusedTests[], kTf32x3Tests[], kScaleTests[],
    kFormatTests[], kNarrowTests[], kRoutingTests[], kReductionTests[], kInvarianceTests[],
    kGpuTests[];

#endif
