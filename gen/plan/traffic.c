#include "plan/traffic.h"

#include "base/numbers.h"
#include "plan/block.h"
#include "plan/copy.h"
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

static int far_offset_bytes(PitchCoord at, int element_bytes) {
  return at.strided * kFarLineBytes + at.contiguous * element_bytes;
}

// Later loads of a thread map only shift the first one's pattern, but warps can differ.
Coalescing traffic_load(const Plan *plan, const OperandPlan *operand, int first_thread) {
  const int bytes = plan_input_bytes(plan);
  int offsets[kWarpThreads];
  for (int lane = 0; lane < kWarpThreads; ++lane) {
    PitchCoord at;
    offsets[lane] = copy_load_at(&operand->copy, first_thread + lane, 0, &at)
                        ? far_offset_bytes(at, bytes)
                        : -1;
  }
  return count_sectors(offsets, operand->copy.load_elements * bytes);
}

static int write_ways(const OperandPlan *operand, int first_thread, int store) {
  const OperandCoord piece = operand->copy.piece;
  int offsets[kWarpThreads];
  for (int lane = 0; lane < kWarpThreads; ++lane) {
    OperandCoord at;
    offsets[lane] = copy_store_at(operand, first_thread + lane, store, &at)
                        ? operand_offset_bytes(operand, at)
                        : -1;
  }
  return traffic_bank_ways(offsets, piece.mn * piece.k * operand->layout.element_bytes);
}

int traffic_first_write_ways(const OperandPlan *operand) { return write_ways(operand, 0, 0); }

static int read_ways(const Plan *plan, int index, int first_thread, int load) {
  const OperandPlan *operand = &plan->operands[index];
  int offsets[kWarpThreads];
  for (int lane = 0; lane < kWarpThreads; ++lane)
    offsets[lane] =
        operand_offset_bytes(operand, block_fragment_at(plan, index, first_thread + lane, load));
  return traffic_bank_ways(offsets, operand->fragments.load_bytes);
}

static void count_thread_stream(const Plan *plan, int index, Traffic *traffic) {
  const OperandPlan *operand = &plan->operands[index];
  int *writes = &traffic->commit_ways[index], *reads = &traffic->fragment_ways[index];
  for (int first = 0; first < plan->threads; first += kWarpThreads) {
    const Coalescing warp = traffic_load(plan, operand, first);
    if (warp.sectors > traffic->load[index].sectors)
      traffic->load[index] = warp;
    for (int store = 0; store < copy_stores(&operand->copy); ++store)
      *writes = max_int(*writes, write_ways(operand, first, store));
    for (int load = 0; load < block_fragment_loads(plan, index); ++load)
      *reads = max_int(*reads, read_ways(plan, index, first, load));
  }
}

// TMA asks for whole lines, and wgmma reads 16 bytes from each of 8 lines at a time.
static void count_tma_stream(const Plan *plan, int index, Traffic *traffic) {
  const OperandPlan *operand = &plan->operands[index];
  const int sectors = operand->layout.line_bytes / kSectorBytes;
  traffic->load[index] = (Coalescing){sectors, sectors};
  traffic->commit_ways[index] = 1;
  int offsets[kWarpThreads];
  for (int lane = 0; lane < kWarpThreads; ++lane)
    offsets[lane] =
        operand_offset_bytes(operand, operand_coord(operand->k_major, (PitchCoord){0, lane % 8}));
  traffic->fragment_ways[index] = traffic_bank_ways(offsets, kMaxVectorBytes);
}

// A thread's adjacent accumulators along D's lines.
static int run_bytes(const Plan *plan) {
  return plan->operands[plan->product.d.row_major].fragments.run * plan_output_bytes(plan);
}

static PitchCoord first_output(const Plan *plan, int lane) {
  return output_coord(plan, plan->backend->accumulator(plan, lane, 0));
}

Coalescing traffic_direct_store(const Plan *plan) {
  int offsets[kWarpThreads];
  for (int lane = 0; lane < kWarpThreads; ++lane)
    offsets[lane] = far_offset_bytes(first_output(plan, lane), plan_output_bytes(plan));
  return count_sectors(offsets, run_bytes(plan));
}

// The lanes' first vectors when they run along lines of `places`, `pitch_bytes` apart.
static void sweep_lines(const Plan *plan, PitchCoord shape, int vector_elements, int pitch_bytes,
                        int offsets[kWarpThreads]) {
  for (int lane = 0; lane < kWarpThreads; ++lane) {
    const int line = lane * vector_elements / shape.contiguous,
              place = lane * vector_elements % shape.contiguous;
    offsets[lane] =
        line < shape.strided ? line * pitch_bytes + place * plan_output_bytes(plan) : -1;
  }
}

int traffic_slice_write_ways(const Plan *plan) {
  int offsets[kWarpThreads];
  for (int lane = 0; lane < kWarpThreads; ++lane)
    offsets[lane] = slice_offset_bytes(plan, lane, 0);
  return traffic_bank_ways(offsets, run_bytes(plan));
}

int traffic_slice_read_ways(const Plan *plan) {
  const SliceStore *slice = &plan->slice;
  int offsets[kWarpThreads];
  sweep_lines(plan, (PitchCoord){slice->places, slice->lines}, slice->vector_elements,
              slice->pitch_bytes, offsets);
  return traffic_bank_ways(offsets, slice->vector_elements * plan_output_bytes(plan));
}

static Coalescing count_drain(const Plan *plan, PitchCoord shape, int vector_elements) {
  int offsets[kWarpThreads];
  sweep_lines(plan, shape, vector_elements, kFarLineBytes, offsets);
  return count_sectors(offsets, vector_elements * plan_output_bytes(plan));
}

static void count_panel_store(const Plan *plan, Traffic *traffic) {
  const bool stmatrix = plan->panel.stmatrix;
  const PitchCoord shape = panel_shape(plan);
  int writes[kWarpThreads], reads[kWarpThreads];
  for (int lane = 0; lane < kWarpThreads; ++lane) {
    writes[lane] =
        panel_offset_bytes(plan, stmatrix ? (PitchCoord){0, lane % 8} : first_output(plan, lane));
    reads[lane] =
        panel_offset_bytes(plan, (PitchCoord){lane % shape.contiguous, lane / shape.contiguous});
  }
  traffic->d_write_ways = traffic_bank_ways(writes, stmatrix ? kMaxVectorBytes : run_bytes(plan));
  traffic->d_read_ways = traffic_bank_ways(reads, plan_output_bytes(plan));
  traffic->store = count_drain(plan, shape, 1);
}

Traffic traffic_count(const Plan *plan) {
  const bool tma = plan->loader == LOADER_TMA;
  const SliceStore *slice = &plan->slice;
  Traffic traffic = {0};
  for (int i = 0; i < 2; ++i)
    (tma ? count_tma_stream : count_thread_stream)(plan, i, &traffic);
  if (plan->store == STORE_DIRECT) {
    traffic.store = traffic_direct_store(plan);
  } else if (tma) {
    count_panel_store(plan, &traffic);
  } else {
    traffic.d_write_ways = traffic_slice_write_ways(plan);
    traffic.d_read_ways = traffic_slice_read_ways(plan);
    traffic.store =
        count_drain(plan, (PitchCoord){slice->places, slice->lines}, slice->vector_elements);
  }
  return traffic;
}
