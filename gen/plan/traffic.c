#include "plan/traffic.h"

#include "base/numbers.h"
#include "plan/layout.h"

// Any aligned leading dimension that keeps lines out of each other's sectors.
enum { kFarLineBytes = 1 << 14 };

static bool seen_before(const int *values, int first, int index) {
  for (int i = first; i < index; ++i)
    if (values[i] == values[index])
      return true;
  return false;
}

int traffic_bank_ways(const int offsets[kWarpThreads], int width_bytes) {
  // Shared memory delivers 128 bytes a cycle, so wider accesses go a half or quarter warp at a
  // time.
  const int words = max_int(1, min_int(width_bytes, kMaxVectorBytes) / 4);
  const int group = kWarpThreads / words;
  int first_words[kWarpThreads], ways = 1;
  for (int lane = 0; lane < kWarpThreads; ++lane)
    first_words[lane] = offsets[lane] / 4;
  for (int first = 0; first < kWarpThreads; first += group) {
    int load[kSharedBanks] = {0};
    for (int lane = first; lane < first + group; ++lane)
      if (offsets[lane] >= 0 && !seen_before(first_words, first, lane))
        for (int word = 0; word < words; ++word)
          ways = max_int(ways, ++load[(first_words[lane] + word) % kSharedBanks]);
  }
  return ways;
}

static Coalescing count_sectors(const int offsets[kWarpThreads], int width_bytes) {
  int sectors[kWarpThreads], active = 0;
  Coalescing result = {0};
  for (int lane = 0; lane < kWarpThreads; ++lane) {
    if (offsets[lane] >= 0) {
      sectors[active] = offsets[lane] / kSectorBytes;
      result.sectors += !seen_before(sectors, 0, active++);
    }
  }
  result.ideal_sectors = divide_up(active * width_bytes, kSectorBytes);
  return result;
}

// Later accesses of a thread map only shift the first one's pattern, but warps can differ.
int traffic_commit_ways(const Plan *plan, const OperandPlan *operand) {
  const ThreadMap *map = &operand->registers.map;
  const int width_bytes = (operand->k_major ? 1 : map->elements_per_access) *
                          kTypes[plan->operation->accumulator].bytes;
  int ways = 1;
  for (int first = 0; first < plan->threads; first += kWarpThreads) {
    int offsets[kWarpThreads];
    for (int lane = 0; lane < kWarpThreads; ++lane) {
      const PitchCoord at = thread_map_position(map, first + lane, 0);
      offsets[lane] =
          at.strided < map->shape.strided ? operand_offset_bytes(plan, operand, at) : -1;
    }
    ways = max_int(ways, traffic_bank_ways(offsets, width_bytes));
  }
  return ways;
}

static void count_register_stream(const Plan *plan, int index, Traffic *traffic) {
  const OperandPlan *operand = &plan->operands[index];
  const ThreadMap *map = &operand->registers.map;
  const int input_bytes = kTypes[plan->operation->a.type].bytes;
  int offsets[kWarpThreads];
  for (int first = 0; first < plan->threads; first += kWarpThreads) {
    for (int lane = 0; lane < kWarpThreads; ++lane) {
      const PitchCoord at = thread_map_position(map, first + lane, 0);
      offsets[lane] = at.strided < map->shape.strided
                          ? at.strided * kFarLineBytes + at.contiguous * input_bytes
                          : -1;
    }
    const Coalescing warp = count_sectors(offsets, map->elements_per_access * input_bytes);
    if (warp.sectors > traffic->load[index].sectors)
      traffic->load[index] = warp;
  }
  traffic->commit_ways[index] = traffic_commit_ways(plan, operand);

  for (int lane = 0; lane < kWarpThreads; ++lane) {
    const TileCoord own = plan->backend->accumulator(plan, lane, 0);
    const int mn = index == 0 ? own.row : own.column;
    offsets[lane] = operand_offset_bytes(
        plan, operand, operand->k_major ? (PitchCoord){0, mn} : (PitchCoord){mn, 0});
  }
  traffic->fragment_ways[index] = traffic_bank_ways(
      offsets, operand->registers.run * kTypes[plan->operation->accumulator].bytes);
}

// TMA asks for whole lines, and wgmma reads 16 bytes from each of 8 lines at a time.
static void count_tma_stream(const Plan *plan, int index, Traffic *traffic) {
  const OperandPlan *operand = &plan->operands[index];
  const int sectors = operand->tma.line_bytes / kSectorBytes;
  traffic->load[index] = (Coalescing){sectors, sectors};
  traffic->commit_ways[index] = 1;
  int offsets[kWarpThreads];
  for (int lane = 0; lane < kWarpThreads; ++lane)
    offsets[lane] = operand_offset_bytes(plan, operand, (PitchCoord){0, lane % 8});
  traffic->fragment_ways[index] = traffic_bank_ways(offsets, kMaxVectorBytes);
}

static void count_store(const Plan *plan, Traffic *traffic) {
  const bool row_major = plan->operation->d.row_major;
  const int bytes = kTypes[plan->operation->d.type].bytes;
  const int run = plan->backend->uses_tma ? 1 + row_major : plan->operands[row_major].registers.run;
  int offsets[kWarpThreads];
  for (int lane = 0; lane < kWarpThreads; ++lane) {
    const TileCoord own = plan->backend->accumulator(plan, lane, 0);
    const PitchCoord at =
        row_major ? (PitchCoord){own.column, own.row} : (PitchCoord){own.row, own.column};
    if (plan->store == STORE_DIRECT)
      offsets[lane] = at.strided * kFarLineBytes + at.contiguous * bytes;
    else
      offsets[lane] =
          panel_offset_bytes(plan, plan->panel.stmatrix ? (PitchCoord){0, lane % 8} : at);
  }
  if (plan->store == STORE_DIRECT) {
    traffic->store = count_sectors(offsets, run * bytes);
    return;
  }
  traffic->panel_ways =
      traffic_bank_ways(offsets, plan->panel.stmatrix ? kMaxVectorBytes : run * bytes);

  const int width = min_int(panel_shape(plan).contiguous, kWarpThreads);
  for (int lane = 0; lane < kWarpThreads; ++lane)
    offsets[lane] = lane / width * kFarLineBytes + lane % width * bytes;
  traffic->store = count_sectors(offsets, bytes);
}

Traffic traffic_count(const Plan *plan) {
  Traffic traffic = {0};
  for (int i = 0; i < 2; ++i)
    (plan->backend->uses_tma ? count_tma_stream : count_register_stream)(plan, i, &traffic);
  count_store(plan, &traffic);
  return traffic;
}
