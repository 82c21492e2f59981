// The scales of A and B as cuBLASLt takes them: in f32, with M or N contiguous where each line has
// its own, and otherwise with K contiguous and padded to a multiple of 4.
#ifndef BENCH_BLOCK_SCALES_H
#define BENCH_BLOCK_SCALES_H

#include "verify/device.h"

typedef struct {
  unsigned char *memory[SIDE_COUNT];
  size_t bytes[SIDE_COUNT];
} BlockScales;

// Fills them with the values that a trial on reals has at this size, with those of a second B after
// the first's. Fails, with the reason, where cuBLASLt has no such product. Close them even then.
bool block_scales_open(BlockScales *scales, Device *device, const Operation *operation,
                       const Problem *problem);
void block_scales_close(BlockScales *scales, Device *device);

#endif
