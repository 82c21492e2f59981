// The driver's opaque description of a matrix and of the box that one TMA instruction copies.
typedef struct TensorMap {
  alignas(128) unsigned long long opaque[16];
} TensorMap;

// The third argument of a kernel that uses TMA. Each kernel declares as much of it as it uses.
typedef struct TensorMaps {
  TensorMap a[2], b[2], d; // an operand's second has a box that ends with its last line
  unsigned long long a_policy, b_policy, d_policy; // how the L2 should keep them
  int has_edges;                                   // whether either second map is used
  int has_d;       // whether D is aligned enough to have a tensor map
  TensorMap b2[2]; // of a gated operation, whether the kernel has it beside its A or its B
} TensorMaps;
