#include "plan/traffic.h"

#include "base/numbers.h"
#include "plan/accesses.h"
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
  const int words = max_int(1, min_int(width_bytes, kMaxVectorBytes) / kWordBytes);
  const int group = kWarpThreads / words;
  int first_words[kWarpThreads], ways = 1;
  for (int lane = 0; lane < kWarpThreads; ++lane)
    first_words[lane] = offsets[lane] / kWordBytes;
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
Coalescing traffic_load(const Stream *stream, int first_thread) {
  int offsets[kWarpThreads];
  for (int lane = 0; lane < kWarpThreads; ++lane) {
    PitchCoord at;
    offsets[lane] = copy_load_at(&stream->copy, first_thread + lane, 0, &at)
                        ? far_offset_bytes(at, stream_element_bytes(stream))
                        : -1;
  }
  return count_sectors(offsets, copy_load_bytes(stream));
}

static int write_ways(const Stream *stream, int first_thread, int store) {
  int offsets[kWarpThreads];
  for (int lane = 0; lane < kWarpThreads; ++lane) {
    OperandCoord at;
    offsets[lane] = copy_store_at(stream, first_thread + lane, store, &at)
                        ? stream_offset_bytes(stream, at)
                        : -1;
  }
  return traffic_bank_ways(offsets, copy_store_bytes(stream));
}

int traffic_first_write_ways(const Stream *stream) { return write_ways(stream, 0, 0); }

static int read_ways(const Plan *plan, const Stream *stream, int first_thread, int load) {
  int offsets[kWarpThreads];
  for (int lane = 0; lane < kWarpThreads; ++lane)
    offsets[lane] =
        stream_offset_bytes(stream, fragment_load_at(plan, stream, first_thread + lane, load));
  return traffic_bank_ways(offsets, stream->fragments.load_bytes);
}

static StreamTraffic count_thread_stream(const Plan *plan, const Stream *stream) {
  StreamTraffic worst = {0};
  for (int first = 0; first < plan->threads; first += kWarpThreads) {
    const Coalescing warp = traffic_load(stream, first);
    if (warp.sectors > worst.load.sectors)
      worst.load = warp;
    for (int store = 0; store < copy_stores(&stream->copy); ++store)
      worst.write_ways = max_int(worst.write_ways, write_ways(stream, first, store));
    for (int load = 0; load < fragment_loads(plan, stream); ++load)
      worst.read_ways = max_int(worst.read_ways, read_ways(plan, stream, first, load));
  }
  return worst;
}

// wgmma and stmatrix move a core matrix at a time: 16 bytes from each of 8 lines.
static PitchCoord core_matrix_line(int lane) {
  return (PitchCoord){.strided = lane % kCoreMatrixLines};
}

// TMA asks for whole lines, and writes them without conflicts.
static StreamTraffic count_tma_stream(const Stream *stream) {
  const int sectors = stream->layout.line_bytes / kSectorBytes;
  int offsets[kWarpThreads];
  for (int lane = 0; lane < kWarpThreads; ++lane)
    offsets[lane] =
        stream_offset_bytes(stream, operand_coord(stream->k_major, core_matrix_line(lane)));
  return (StreamTraffic){.load = {.sectors = sectors, .ideal_sectors = sectors},
                         .write_ways = 1,
                         .read_ways = traffic_bank_ways(offsets, kMaxVectorBytes)};
}

// Packed weights are loaded, and read from a stage, in whole runs of bytes.
static StreamTraffic count_packed_stream(void) {
  const int sectors = kWarpThreads * kMaxVectorBytes / kSectorBytes;
  return (StreamTraffic){
      .load = {.sectors = sectors, .ideal_sectors = sectors}, .write_ways = 1, .read_ways = 1};
}

// Of a thread's adjacent accumulators along D's lines.
static int output_vector_bytes(const Plan *plan) {
  return plan->ownership[plan_line_side(plan)].vector_elements * plan_output_bytes(plan);
}

static PitchCoord first_output(const Plan *plan, int lane) {
  return output_coord(plan, plan->backend->accumulator(plan, lane, 0));
}

Coalescing traffic_direct_store(const Plan *plan) {
  int offsets[kWarpThreads];
  for (int lane = 0; lane < kWarpThreads; ++lane)
    offsets[lane] = far_offset_bytes(first_output(plan, lane), plan_output_bytes(plan));
  return count_sectors(offsets, output_vector_bytes(plan));
}

// Where each lane's first vector lies when the lanes sweep a subtile line by line.
static void sweep_lines(const Plan *plan, PitchCoord shape, int vector_elements, int pitch_bytes,
                        int offsets[kWarpThreads]) {
  for (int lane = 0; lane < kWarpThreads; ++lane) {
    const int line = lane * vector_elements / shape.contiguous;
    const int position = lane * vector_elements % shape.contiguous;
    offsets[lane] =
        line < shape.strided ? line * pitch_bytes + position * plan_output_bytes(plan) : -1;
  }
}

int traffic_staged_write_ways(const Plan *plan) {
  int offsets[kWarpThreads];
  for (int lane = 0; lane < kWarpThreads; ++lane)
    offsets[lane] = staged_offset_bytes(plan, lane, 0);
  return traffic_bank_ways(offsets, output_vector_bytes(plan));
}

static PitchCoord staged_shape(const StagedStore *store) {
  return (PitchCoord){.contiguous = store->line_elements, .strided = store->lines};
}

int traffic_staged_read_ways(const Plan *plan) {
  const StagedStore *store = &plan->staged_store;
  int offsets[kWarpThreads];
  sweep_lines(plan, staged_shape(store), store->vector_elements, store->pitch_bytes, offsets);
  return traffic_bank_ways(offsets, store->vector_elements * plan_output_bytes(plan));
}

static Coalescing count_drain(const Plan *plan, PitchCoord shape, int vector_elements) {
  int offsets[kWarpThreads];
  sweep_lines(plan, shape, vector_elements, kFarLineBytes, offsets);
  return count_sectors(offsets, vector_elements * plan_output_bytes(plan));
}

static void count_subtile_store(const Plan *plan, Traffic *traffic) {
  const bool stmatrix = plan->subtile_store.stmatrix;
  const PitchCoord shape = subtile_shape(plan);
  int writes[kWarpThreads], reads[kWarpThreads];
  for (int lane = 0; lane < kWarpThreads; ++lane) {
    writes[lane] =
        subtile_offset_bytes(plan, stmatrix ? core_matrix_line(lane) : first_output(plan, lane));
    reads[lane] =
        subtile_offset_bytes(plan, (PitchCoord){lane % shape.contiguous, lane / shape.contiguous});
  }
  traffic->d_write_ways =
      traffic_bank_ways(writes, stmatrix ? kMaxVectorBytes : output_vector_bytes(plan));
  traffic->d_read_ways = traffic_bank_ways(reads, plan_output_bytes(plan));
  traffic->store = count_drain(plan, shape, 1);
}

static void count_staged_store(const Plan *plan, Traffic *traffic) {
  const StagedStore *store = &plan->staged_store;
  traffic->d_write_ways = traffic_staged_write_ways(plan);
  traffic->d_read_ways = traffic_staged_read_ways(plan);
  traffic->store = count_drain(plan, staged_shape(store), store->vector_elements);
}

Traffic traffic_count(const Plan *plan) {
  Traffic traffic = {0};
  if (plan_is_sliced(plan))
    return traffic;
  FOR_EACH_STREAM (stream, plan)
    traffic.streams[stream - plan->streams] = stream->packed ? count_packed_stream()
                                              : stream->loader == LOADER_TMA
                                                  ? count_tma_stream(stream)
                                                  : count_thread_stream(plan, stream);
  if (plan_stages_d(plan, STAGING_OWN_BUFFERS))
    count_subtile_store(plan, &traffic);
  else if (plan_stages_d(plan, STAGING_IN_STAGES))
    count_staged_store(plan, &traffic);
  else
    traffic.store = traffic_direct_store(plan);
  return traffic;
}
