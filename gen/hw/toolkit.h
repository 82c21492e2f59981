// What tilegen asks of the CUDA toolkit and of the driver.
#ifndef HW_TOOLKIT_H
#define HW_TOOLKIT_H

#include "base/arena.h"

// CUDA releases, numbered as CUDA numbers them: 12040 is 12.4.
enum {
  kCudaMajorStep = 1000,
  kCudaMinorStep = 10,
  kCudaOfRuntimeCalls = 12000, // the first with wgmma, tensor maps and cuLibraryLoadData
  kCudaOfStAsync = 12010,
  kCudaOfFp8ConversionOnSm89 = 12010,
  kCudaOfFp8MmaSync = 12040,
  kOldestSupportedCuda = kCudaOfFp8MmaSync, // the first that compiles every kernel
};

// The newest compute capability that every supported toolkit knows. Kernels for newer cards use no
// newer instruction, so a toolkit that does not know such a card can give it PTX for this one.
enum { kPortableCapability = 90 };

static inline int cuda_release(int major, int minor) {
  return major * kCudaMajorStep + minor * kCudaMinorStep;
}
static inline int cuda_major(int release) { return release / kCudaMajorStep; }

// Such as "12.4".
static inline const char *cuda_release_name(Arena *arena, int release) {
  return arena_format(arena, "%d.%d", cuda_major(release),
                      release % kCudaMajorStep / kCudaMinorStep);
}

#endif
