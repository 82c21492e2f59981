// What a call can return. The numbers are public, so new entries go at the end.
#ifndef LAUNCHER_STATUS_H
#define LAUNCHER_STATUS_H

#define LAUNCHER_WRONG_ARCH "the kernel was built for an architecture that this device cannot run"
#define LAUNCHER_TOO_SMALL                                                                         \
  "the device lacks the shared memory or cluster size that the kernel needs"

// clang-format off
#define LAUNCHER_STATUSES(X) \
  X(OK, "success") \
  X(ERROR_INVALID_ARGS, "the argument structure is null") \
  X(ERROR_INVALID_M, "m is negative") \
  X(ERROR_INVALID_N, "n is negative") \
  X(ERROR_INVALID_K, "k is negative") \
  X(ERROR_INVALID_BATCH, "batch is negative") \
  X(ERROR_INVALID_A, "a is null or not aligned to its element size") \
  X(ERROR_INVALID_B, "b is null or not aligned to its element size") \
  X(ERROR_INVALID_C, "c is null or not aligned to its element size, and the epilogue reads it") \
  X(ERROR_INVALID_D, "d is null or not aligned to its element size") \
  X(ERROR_INVALID_LDA, "lda is shorter than a row (column, if column-major) of A") \
  X(ERROR_INVALID_LDB, "ldb is shorter than a row (column, if column-major) of B") \
  X(ERROR_INVALID_LDC, "ldc is shorter than a row (column, if column-major) of C") \
  X(ERROR_INVALID_LDD, "ldd is shorter than a row (column, if column-major) of D") \
  X(ERROR_INVALID_STRIDE_A, "stride_a is negative") \
  X(ERROR_INVALID_STRIDE_B, "stride_b is negative") \
  X(ERROR_INVALID_STRIDE_C, "stride_c is negative") \
  X(ERROR_INVALID_STRIDE_D, "stride_d is negative or makes batches of D overlap") \
  X(ERROR_INVALID_WORKSPACE, "workspace is not aligned to 256 bytes, or overlaps a matrix") \
  X(ERROR_INVALID_KERNEL, "the kernel is null or belongs to another operation") \
  X(ERROR_OVERLAP, "an output overlaps another operand, other than exactly over c or a like input") \
  X(ERROR_TOO_LARGE, "a size or stride is beyond what the kernel can address") \
  X(ERROR_ALIGNMENT_A, "a, lda or stride_a is less aligned than the kernel needs") \
  X(ERROR_ALIGNMENT_B, "b, b2, ldb or stride_b is less aligned than the kernel needs") \
  X(ERROR_ALIGNMENT_D, "d, ldd, stride_d or the row length is less aligned than store: tma needs") \
  X(ERROR_NO_DEVICE, "no CUDA device is available, or its driver is missing or too old") \
  X(ERROR_ARCH, LAUNCHER_WRONG_ARCH) \
  X(ERROR_RESOURCES, LAUNCHER_TOO_SMALL) \
  X(ERROR_CUDA, "a CUDA call failed; the stream may be invalid, or earlier work may have faulted") \
  X(ERROR_WORKSPACE_TOO_SMALL, "the kernel needs a larger workspace") \
  X(ERROR_INVALID_B2, "b2 is null or not aligned to its element size")

// Only the header of a catalog with packed weights lists these.
#define LAUNCHER_WEIGHT_STATUSES(X) \
  X(ERROR_WEIGHTS_N, "the weights' format cannot store this n") \
  X(ERROR_WEIGHTS_K, "the weights' format cannot store this k") \
  X(ERROR_WEIGHTS_CODES, "codes is null") \
  X(ERROR_WEIGHTS_SCALES, "scales is null or not aligned to its element size") \
  X(ERROR_WEIGHTS_ZEROS, "zeros is null, and the config does not say `symmetric: true`") \
  X(ERROR_WEIGHTS_ORDER, "order is null or not aligned to 4 bytes") \
  X(ERROR_WEIGHTS_PACKED, "packed is null, is not aligned to 16 bytes, or overlaps a stored tensor")

// Only the header of a catalog with `groups`, `gather` or `scatter` lists these.
#define LAUNCHER_ROUTING_STATUSES(X) \
  X(ERROR_ROUTING_GROUPS, "groups is negative, or has not been set") \
  X(ERROR_ROUTING_GROUP_ENDS, "group_ends is null or not aligned to 4 bytes") \
  X(ERROR_ROUTING_A_ROWS, "a_rows is null or not aligned to 4 bytes") \
  X(ERROR_ROUTING_A_ROW_COUNT, "a_row_count is negative, or has not been set") \
  X(ERROR_ROUTING_D_ROWS, "d_rows is null or not aligned to 4 bytes") \
  X(ERROR_ROUTING_D_ROW_COUNT, "d_row_count is negative, or has not been set")

#define LAUNCHER_ALL_STATUSES(X) \
  LAUNCHER_STATUSES(X) LAUNCHER_WEIGHT_STATUSES(X) LAUNCHER_ROUTING_STATUSES(X)
// clang-format on

#define LAUNCHER_ENUMERATOR(name, message) LAUNCHER_##name,
typedef enum {
  LAUNCHER_ALL_STATUSES(LAUNCHER_ENUMERATOR) LAUNCHER_STATUS_COUNT,
  // From here on a catalog has its own, three for each name of an input or output: for its
  // pointer, its leading dimension and its stride.
  LAUNCHER_FIRST_OWN_STATUS = 1000
} LauncherStatus;

// What a status means, as the catalog's header lists it.
static inline const char *launcher_status_meaning(int status) {
#define LAUNCHER_MESSAGE(name, message) message,
  static const char *const messages[] = {LAUNCHER_ALL_STATUSES(LAUNCHER_MESSAGE)};
  return status >= 0 && status < LAUNCHER_STATUS_COUNT ? messages[status] : "unknown status";
}

// The same, and for a status that another `arch` would mend, which one.
static inline const char *launcher_strerror(int status) {
  if (status == LAUNCHER_ERROR_ARCH)
    return LAUNCHER_WRONG_ARCH "; generate it on this machine with `arch: native`";
  if (status == LAUNCHER_ERROR_RESOURCES)
    return LAUNCHER_TOO_SMALL "; `arch: native` plans kernels for this machine's cards";
  return launcher_status_meaning(status);
}

#endif
