/* libtilegen compiles a config's kernels at run time, and calls them as a generated catalog would.
 * Every function is safe across threads, streams and devices, but for destroying a catalog that is
 * in use. */
#ifndef TILEGEN_H
#define TILEGEN_H

#include <stddef.h>
#include <stdint.h>

#define TILEGEN_VERSION "0.1.0"

#ifdef __cplusplus
extern "C" {
#endif

struct CUstream_st; /* what a cudaStream_t points to; null is the default stream */

enum {
  /* As in a generated catalog. */
  TILEGEN_OK = 0,
  TILEGEN_ERROR_INVALID_ARGS = 1,
  TILEGEN_ERROR_INVALID_M = 2,
  TILEGEN_ERROR_INVALID_N = 3,
  TILEGEN_ERROR_INVALID_K = 4,
  TILEGEN_ERROR_INVALID_BATCH = 5,
  TILEGEN_ERROR_INVALID_A = 6,
  TILEGEN_ERROR_INVALID_B = 7,
  TILEGEN_ERROR_INVALID_C = 8,
  TILEGEN_ERROR_INVALID_D = 9,
  TILEGEN_ERROR_INVALID_LDA = 10,
  TILEGEN_ERROR_INVALID_LDB = 11,
  TILEGEN_ERROR_INVALID_LDC = 12,
  TILEGEN_ERROR_INVALID_LDD = 13,
  TILEGEN_ERROR_INVALID_STRIDE_A = 14,
  TILEGEN_ERROR_INVALID_STRIDE_B = 15,
  TILEGEN_ERROR_INVALID_STRIDE_C = 16,
  TILEGEN_ERROR_INVALID_STRIDE_D = 17,
  TILEGEN_ERROR_INVALID_WORKSPACE = 18,
  TILEGEN_ERROR_INVALID_KERNEL = 19,
  TILEGEN_ERROR_OVERLAP = 20,
  TILEGEN_ERROR_TOO_LARGE = 21,
  TILEGEN_ERROR_ALIGNMENT_A = 22,
  TILEGEN_ERROR_ALIGNMENT_B = 23,
  TILEGEN_ERROR_ALIGNMENT_D = 24,
  TILEGEN_ERROR_NO_DEVICE = 25,
  TILEGEN_ERROR_ARCH = 26,
  TILEGEN_ERROR_RESOURCES = 27,
  TILEGEN_ERROR_CUDA = 28,
  TILEGEN_ERROR_WORKSPACE_TOO_SMALL = 29,
  TILEGEN_ERROR_INVALID_B2 = 30,
  TILEGEN_ERROR_WEIGHTS_N = 31,
  TILEGEN_ERROR_WEIGHTS_K = 32,
  TILEGEN_ERROR_WEIGHTS_CODES = 33,
  TILEGEN_ERROR_WEIGHTS_SCALES = 34,
  TILEGEN_ERROR_WEIGHTS_ZEROS = 35,
  TILEGEN_ERROR_WEIGHTS_ORDER = 36,
  TILEGEN_ERROR_WEIGHTS_PACKED = 37,
  TILEGEN_ERROR_ROUTING_GROUPS = 38,
  TILEGEN_ERROR_ROUTING_GROUP_ENDS = 39,
  TILEGEN_ERROR_ROUTING_A_ROWS = 40,
  TILEGEN_ERROR_ROUTING_A_ROW_COUNT = 41,
  TILEGEN_ERROR_ROUTING_D_ROWS = 42,
  TILEGEN_ERROR_ROUTING_D_ROW_COUNT = 43,

  TILEGEN_ERROR_CONFIG = 500,    /* the config has errors */
  TILEGEN_ERROR_COMPILER = 501,  /* NVRTC is missing, or cannot compile a kernel */
  TILEGEN_ERROR_OPERATION = 502, /* the catalog has no operation of that name */
  TILEGEN_ERROR_NO_FORMAT = 503, /* the operation's B has no `format`, and so nothing to pack */
  /* From here on, a status names an input or output of an epilogue, or scales. */
  TILEGEN_ERROR_FIRST_EXTRA = 1000
};

enum { TILEGEN_MAX_EXTRAS = 12 };

typedef struct tilegen_catalog tilegen_catalog;

/* Zero is the default of every field but the first. */
typedef struct tilegen_options {
  size_t size;                 /* sizeof(tilegen_options) */
  const char *source_name;     /* what diagnostics call the config, and the default of its `name` */
  const char *cache_directory; /* "" for no cache */
  int compute_capability; /* 90 for 9.0, which then needs no GPU; by default the current device's */
  int64_t on_demand;      /* if not 0, a kernel is compiled by the first call that selects it */
} tilegen_options;

/* An input of the epilogue, or an output beside D. */
typedef struct tilegen_extra {
  const void *data;
  int64_t ld, stride;
  double value; /* of a scalar that is passed by value */
} tilegen_extra;

/* Start from tilegen_init. The fields from m on are those of a generated catalog's arguments. */
typedef struct tilegen_args {
  size_t size;
  const struct tilegen_operation *operation;
  int64_t m, n, k, batch;
  const void *a, *b, *b2, *c;
  void *d;
  int64_t lda, ldb, ldc, ldd;
  int64_t stride_a, stride_b, stride_c, stride_d;
  double alpha, beta; /* whole numbers, where the epilogue's arithmetic is on integers */
  void *workspace;
  size_t workspace_bytes;
  tilegen_extra extras[TILEGEN_MAX_EXTRAS]; /* find one with tilegen_extra_of */
  const void *a_scale, *b_scale, *b2_scale; /* of the matrices that have the key `scale` */
  void *d_scale;
  int64_t ld_a_scale, ld_b_scale, ld_d_scale;
  int64_t stride_a_scale, stride_b_scale, stride_d_scale;
  /* For the keys `groups`, `gather` and `scatter`. With the first, `batch` is not read. */
  const void *group_ends, *a_rows, *d_rows;
  int64_t groups, a_row_count, d_row_count;
} tilegen_args;

/* One layer's tensors in device memory, as its checkpoint stores them. Start from
 * tilegen_weights_init. The fields from n on are those of a generated catalog's weights. */
typedef struct tilegen_weights {
  size_t size;
  const struct tilegen_operation *operation;
  int64_t n, k;
  const void *codes, *scales, *zeros, *order;
} tilegen_weights;

/* Of the library that is running. */
const char *tilegen_version(void);

/* Plans the YAML text and compiles its kernels, or takes them from the cache. `options` may be
 * null. Even after an error it gives a catalog, which has the diagnostics and must be destroyed. */
int tilegen_compile(const char *config, const tilegen_options *options, tilegen_catalog **result);
/* Errors and warnings, as the tilegen program prints them; empty if there are none. With
 * `on_demand`, a call that cannot compile its kernel replaces them. */
const char *tilegen_diagnostics(const tilegen_catalog *catalog);
/* Its kernels must have finished, and no graph may hold them. Null is allowed. */
void tilegen_destroy(tilegen_catalog *catalog);

/* A sentence for a status. Never null. With the catalog, it can name an input or output. */
const char *tilegen_strerror(const tilegen_catalog *catalog, int status);

/* Loads the kernels on the current device, which the first call does otherwise. */
int tilegen_prepare(tilegen_catalog *catalog);

/* Arguments for the operation of this name: dense matrices of these sizes, with batch 1 and
 * alpha 1. All else is 0 or null. Pass sizeof(tilegen_args), so that a later library knows which
 * fields the program has. */
int tilegen_init(tilegen_args *args, size_t size, tilegen_catalog *catalog, const char *name,
                 int64_t m, int64_t n, int64_t k);
/* Null if the operation has no input or output of that name. */
tilegen_extra *tilegen_extra_of(tilegen_args *args, const char *name);

/* Enqueues the operation and returns TILEGEN_OK, or returns an error and leaves D untouched. */
int tilegen_call(const tilegen_args *args, struct CUstream_st *stream);

/* The name of the kernel that a call would pick on the current device, or null. */
const char *tilegen_select(const tilegen_args *args);
/* Writes a line for each kernel: selected, or why not. Truncates and returns a length as snprintf
 * does. */
size_t tilegen_why(const tilegen_args *args, char *buffer, size_t size);
/* The workspace bytes that the fastest kernel wants, and enough for every m up to args->m. */
size_t tilegen_workspace(const tilegen_args *args);
size_t tilegen_workspace_max(const tilegen_args *args);

/* Weights of these sizes, with null pointers, for an operation whose B has a `format`. Pass
 * sizeof(tilegen_weights). */
int tilegen_weights_init(tilegen_weights *weights, size_t size, tilegen_catalog *catalog,
                         const char *name, int64_t n, int64_t k);
/* The size of the packed weights, which is a multiple of 16. */
size_t tilegen_packed_bytes(const tilegen_weights *weights);
/* Enqueues their packing into device memory of that size. The result is the operation's B. It is
 * for this library alone, and is no format to store. */
int tilegen_pack(const tilegen_weights *weights, void *packed, struct CUstream_st *stream);

#ifdef __cplusplus
}
#endif

#endif
