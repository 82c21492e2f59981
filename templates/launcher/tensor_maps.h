// The driver's opaque description of a matrix and of the box that one TMA instruction copies.
typedef struct TensorMap {
  alignas(128) unsigned long long opaque[16];
} TensorMap;

// The second argument of a kernel that uses TMA.
typedef struct TensorMaps {
  TensorMap a, b, d;
  int has_d; // whether D is aligned enough to have a tensor map
} TensorMaps;
