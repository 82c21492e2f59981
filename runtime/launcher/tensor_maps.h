// Describes to TMA each tensor that a kernel moves with it.
#ifndef LAUNCHER_TENSOR_MAPS_H
#define LAUNCHER_TENSOR_MAPS_H

#include "cost_weights.h"
#include "split.h"

// The driver's cuTensorMapEncodeTiled, spelled out so that no CUDA header is needed.
typedef int (*LauncherEncode)(TensorMap *map, int type, uint32_t rank, uintptr_t address,
                              const uint64_t *extents, const uint64_t *stride_bytes,
                              const uint32_t *box, const uint32_t *element_strides, int interleave,
                              int swizzle, int l2_promotion, int fill);

// The cache policies that PTX's createpolicy gives for a whole access.
#define LAUNCHER_EVICT_NORMAL 0x1000000000000000ULL
#define LAUNCHER_EVICT_FIRST 0x12F0000000000000ULL

// The driver's CUtensorMapDataType. TMA rounds tf32 as it loads, where wgmma would truncate.
// Otherwise it only moves bytes, so an unsigned integer of the right size will do.
static inline int launcher_map_type(const LauncherTensor *tensor, int bits) {
  enum { kUint8 = 0, kUint16 = 1, kUint32 = 2, kUint64 = 4, kTf32 = 11 };
  return tensor->rounds_to_tf32 ? kTf32
         : bits == 64           ? kUint64
         : bits == 32           ? kUint32
         : bits == 16           ? kUint16
                                : kUint8;
}

// The driver's CUtensorMapSwizzle.
static inline int launcher_map_swizzle(int line_bytes) {
  enum { kNone = 0, k32Bytes = 1, k64Bytes = 2, k128Bytes = 3 };
  return line_bytes == 128  ? k128Bytes
         : line_bytes == 64 ? k64Bytes
         : line_bytes == 32 ? k32Bytes
                            : kNone;
}

// A map has three dimensions: along a line, across lines, and across batches. Returns 0, or the
// driver's error.
static inline int launcher_encode(LauncherEncode encode, const LauncherTensor *tensor,
                                  const LauncherMatrix *x, long long batch, LauncherBox box,
                                  bool read_once, TensorMap *map) {
  enum { kRank = 3, kNoInterleave = 0, kFillWithZeros = 0 };
  // Fetching 256 bytes at a time suits device memory, but for an operand that many SMs read it adds
  // half again to the traffic between the L2's partitions.
  enum { kPromote128Bytes = 2, kPromote256Bytes = 3 };
  const uint64_t extents[kRank] = {(uint64_t)x->length, (uint64_t)x->lines,
                                   (uint64_t)launcher_batches(x, batch)};
  const uint64_t stride_bytes[kRank - 1] = {(uint64_t)launcher_bytes(x, x->ld),
                                            (uint64_t)launcher_bytes(x, x->stride)};
  const uint32_t box_length = (uint32_t)(box.line_bytes * LAUNCHER_BYTE_BITS / x->element_bits);
  const uint32_t box_extents[kRank] = {box_length, (uint32_t)box.lines, 1};
  const uint32_t element_strides[kRank] = {1, 1, 1};
  return encode(map, launcher_map_type(tensor, x->element_bits), kRank, x->address, extents,
                stride_bytes, box_extents, element_strides, kNoInterleave,
                launcher_map_swizzle(box.line_bytes),
                read_once ? kPromote256Bytes : kPromote128Bytes, kFillWithZeros);
}

// Whether only one worker reads each element of a side's main operand.
static inline bool launcher_has_one_reader(const Problem *p, const LauncherPartition *partition,
                                           LauncherSide side) {
  const ProblemTensor *operand = &p->tensors[side == LAUNCHER_SIDE_M ? LAUNCHER_A : LAUNCHER_B];
  return launcher_tiles_along(partition, launcher_other_side(side)) == 1 &&
         (operand->stride != 0 || p->batch == 1);
}

// An operand as the kernel loads it. `p` has the address and the strides of any copy.
static inline LauncherMatrix launcher_loaded_matrix(const LauncherOperation *operation,
                                                    const Problem *p, const LauncherAccess *access,
                                                    int index) {
  LauncherMatrix x = launcher_matrix(operation, p, index);
  const long long lines = launcher_loaded_lines(&x, access);
  x.length = launcher_loaded_length(&x, access);
  x.lines = lines;
  x.element_bits = launcher_loaded_bits(&x, access);
  x.ld = p->tensors[operation->tensors[index].strides_from].ld;
  return x;
}

// TMA is slow to fill a box with zeros past the end of M or N. So a K-major operand gets a second
// map, whose box ends with the operand's last line.
static inline int launcher_map_operand(const LauncherOperation *operation, const Problem *p,
                                       const LauncherKernel *kernel,
                                       const LauncherPartition *partition, int index,
                                       LauncherEncode encode, TensorMaps *maps) {
  const LauncherTensor *tensor = &operation->tensors[index];
  const LauncherAccess *access = &kernel->tensors[index];
  const LauncherSide side = launcher_side(tensor);
  MappedTensor *mapped = &maps->tensors[index];

  // An operand that is read once should not push the other out of the L2. In a batched problem
  // where both are read once, neither is marked.
  const bool read_once =
      launcher_has_one_reader(p, partition, side) &&
      (p->batch == 1 || !launcher_has_one_reader(p, partition, launcher_other_side(side)));
  mapped->policy = read_once ? LAUNCHER_EVICT_FIRST : LAUNCHER_EVICT_NORMAL;
  if (p->k == 0 || tensor->packed)
    return 0;

  const LauncherMatrix x = launcher_loaded_matrix(operation, p, access, index);
  LauncherBox box = access->box;
  if (kernel->auto_cluster)
    box.lines /= launcher_multicast_blocks(partition->variant, side);
  // A group's boxes start anywhere, so no second map could suit its last.
  const bool has_edge = launcher_loads_k_major(tensor, access) && !tensor->unbatched;
  const LauncherBox edge = {.line_bytes = box.line_bytes,
                            .lines = has_edge ? (int)(x.lines % box.lines) : 0};
  maps->has_edges |= edge.lines != 0;
  const bool only_edge = edge.lines == x.lines;
  const int error = launcher_encode(encode, tensor, &x, p->batch, only_edge ? edge : box, read_once,
                                    &mapped->maps[0]);
  if (error || edge.lines == 0 || only_edge) {
    mapped->maps[1] = mapped->maps[0];
    return error;
  }
  return launcher_encode(encode, tensor, &x, p->batch, edge, read_once, &mapped->maps[1]);
}

static inline int launcher_map_output(const LauncherJob *job, const LauncherKernel *kernel,
                                      int index, LauncherEncode encode, MappedTensor *mapped) {
  const LauncherMatrix *x = &job->matrices[index];
  // An output should not push the operands out of the L2 if it is most of the traffic, and is too
  // large for the next kernel to find it there anyway.
  const double bytes = launcher_matrix_bytes(x, job->problem.batch);
  const double operand_bytes =
      job->operand_bytes[LAUNCHER_SIDE_M] + job->operand_bytes[LAUNCHER_SIDE_N];
  mapped->policy = bytes > LAUNCHER_L2_BYTES && bytes > 2 * operand_bytes ? LAUNCHER_EVICT_FIRST
                                                                          : LAUNCHER_EVICT_NORMAL;
  mapped->is_mapped = launcher_check_store_map(x) == LAUNCHER_OK;
  if (!mapped->is_mapped)
    return 0;
  return launcher_encode(encode, &job->operation->tensors[index], x, job->problem.batch,
                         kernel->tensors[index].box, false, &mapped->maps[0]);
}

// `p` is the problem as it is multiplied, after any repacking. Returns 0, or the driver's error.
static inline int launcher_map_tensors(const LauncherJob *job, const Problem *p,
                                       const LauncherKernel *kernel,
                                       const LauncherPartition *partition, LauncherEncode encode,
                                       TensorMaps *maps) {
  const LauncherOperation *operation = job->operation;
  int error = 0;
  maps->has_edges = false;
  for (int i = 0; i < operation->tensor_count && !error; ++i)
    if (launcher_has_box(kernel, i) || (operation->tensors[i].packed && kernel->persistent))
      error = operation->tensors[i].role == LAUNCHER_ROLE_OUTPUT
                  ? launcher_map_output(job, kernel, i, encode, &maps->tensors[i])
                  : launcher_map_operand(operation, p, kernel, partition, i, encode, maps);
  return error;
}

#endif
