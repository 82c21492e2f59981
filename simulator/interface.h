// What a host program, in C or C++, sees of the CPU model.
#ifndef SIMULATOR_INTERFACE_H
#define SIMULATOR_INTERFACE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Under the model, a kernel takes its arguments by reference.
typedef void (*ModelEntry)(const void *, const void *, const void *);

typedef struct ModelRange {
  const void *start;
  size_t bytes;
} ModelRange;

typedef struct ModelLaunch {
  ModelEntry entry;
  void *arguments[3];
  unsigned grid_x, grid_y;
  int threads, cluster_blocks, shared_bytes;
  // The tensors that TMA may load before the previous kernel has ended.
  const ModelRange *constants;
  int constant_count;
  uint64_t seed; // of the scheduler
  unsigned timeout_seconds;
} ModelLaunch;

// Runs a grid to its end in a child process. Returns 0, or 1 with a report in `fault`.
int model_launch(const ModelLaunch *launch, char *fault, size_t fault_bytes);

// Allocates global memory. It is shared with the child process, whose writes to any other memory
// are lost. It is filled with 0xFF, and ends as close to an unmapped page as its alignment allows.
// Null if there is not enough.
void *model_allocate(size_t bytes, size_t align_bytes);
void model_release(void *memory, size_t bytes);

// Stands in for the driver's cuTensorMapEncodeTiled, and rejects the arguments that the driver
// would.
int model_encode(void *map, int type, uint32_t rank, uintptr_t address, const uint64_t *extents,
                 const uint64_t *stride_bytes, const uint32_t *box, const uint32_t *element_strides,
                 int interleave, int swizzle, int l2_promotion, int fill);

#ifdef __cplusplus
}
#endif

#endif
