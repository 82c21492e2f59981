#include "plan/region.h"

const char *region_name(RegionId id) {
  static const char *const kNames[REGION_COUNT] = {
      [REGION_STAGES] = "the stages",
      [REGION_D_BUFFERS] = "the buffers of D",
      [REGION_EPILOGUE_BUFFERS] = "the epilogue's buffers",
      [REGION_BARRIERS] = "the barriers",
      [REGION_RECEIVED_SUMS] = "the other splits' sums",
      [REGION_SLICE_SUMS] = "the slices' sums"};
  return kNames[id];
}

long long regions_place(Region *regions) {
  long long next_bytes = 0, total_bytes = 0;
  for (Region *region = regions; region < regions + REGION_COUNT; ++region) {
    const long long offset_bytes = region->reuses_stages ? 0 : next_bytes;
    const long long end_bytes = offset_bytes + region_bytes(region);
    region->offset_bytes = (int)offset_bytes;
    if (!region->reuses_stages)
      next_bytes = end_bytes;
    if (end_bytes > total_bytes)
      total_bytes = end_bytes;
  }
  return total_bytes;
}
