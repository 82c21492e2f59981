#include "plan/region.h"

#include "base/numbers.h"

const char *region_name(RegionId id) {
  static const char *const kNames[REGION_COUNT] = {
      [REGION_STAGES] = "the stages",
      [REGION_D_BUFFERS] = "the buffers of D",
      [REGION_EPILOGUE_BUFFERS] = "the epilogue's buffers",
      [REGION_SCALES] = "the scales",
      [REGION_BARRIERS] = "the barriers",
      [REGION_RECEIVED_SUMS] = "the other splits' sums",
      [REGION_SLICE_SUMS] = "the slices' sums",
      [REGION_WARP_SUMS] = "the other warps' sums",
      [REGION_MAGNITUDES] = "the magnitudes of D"};
  return kNames[id];
}

long long regions_place(Region *regions) {
  long long own_end_bytes = 0, reused_end_bytes = 0, total_bytes = 0;
  for (Region *region = regions; region < regions + REGION_COUNT; ++region) {
    long long *next_bytes = region->reuses_stages ? &reused_end_bytes : &own_end_bytes;
    if (region->reuses_stages)
      *next_bytes = round_up((int)*next_bytes, region->align_bytes);
    const long long end_bytes = *next_bytes + region_bytes(region);
    region->offset_bytes = (int)*next_bytes;
    *next_bytes = end_bytes;
    if (end_bytes > total_bytes)
      total_bytes = end_bytes;
  }
  return total_bytes;
}
