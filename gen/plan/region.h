// The regions into which a plan divides a block's shared memory.
#ifndef PLAN_REGION_H
#define PLAN_REGION_H

#include <stdbool.h>

// In the order of their addresses.
typedef enum {
  REGION_STAGES,
  REGION_D_BUFFERS,        // D passes through them, a subtile at a time
  REGION_EPILOGUE_BUFFERS, // and so do the epilogue's other matrices; one for each warp
  REGION_SCALES,           // of each block of K in each stage
  REGION_BARRIERS,
  REGION_RECEIVED_SUMS, // of the other blocks, in a cluster that splits K
  REGION_SLICE_SUMS,    // of the warps that share a sliced tile
  REGION_WARP_SUMS,     // of the warps that multiply the later slices of each k-tile
  REGION_MAGNITUDES,    // that the warps find in the lines of a scaled D
  REGION_COUNT
} RegionId;

// An array of equal items. A kernel that has no use for a region leaves it at zero.
typedef struct {
  int count, item_bytes;
  int align_bytes;    // of each item
  bool reuses_stages; // it is only used after the main loop; such regions start where the stages do
  int offset_bytes;
} Region;

// For people: "the stages".
const char *region_name(RegionId id);

static inline long long region_bytes(const Region *region) {
  return (long long)region->count * region->item_bytes;
}

// Sets the offsets of all REGION_COUNT regions, and returns the bytes that they need together. That
// can be more than an int holds, and the offsets then mean nothing.
long long regions_place(Region *regions);

#endif
