// Tensor maps, TMA copies and mbarriers. A copy completes as late as the hardware allows. A load
// poisons its destination when it is issued, and delivers only when a thread waits for its barrier.
// A store reads shared memory only when its thread waits for it.
#include <algorithm>
#include <cstdio>
#include <cstring>

#include "machine.h"

using namespace model;

namespace {

constexpr int kMaxTransactionBytes = (1 << 20) - 1;
constexpr unsigned kMbarrierBytes = 8;
constexpr size_t kMaxMbarriers = 1024;
constexpr int kGlobalAlignBytes = 16;    // of a tensor's address and strides, and of a box's start
constexpr unsigned kBoxAlignBytes = 128; // in shared memory

unsigned box_bytes(const TensorDescription &tensor) {
  return static_cast<unsigned>(tensor.stride_bytes[0] * tensor.box[0] * tensor.box[1] *
                               tensor.box[2]);
}

void expect_settled(const unsigned char *address) {
  const ModelRange *constants = machine.launch->constants;
  const auto holds = [address](const ModelRange &range) {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(range.start) <
           range.bytes;
  };
  if (!machine.current->previous_grid_done &&
      std::none_of(constants, constants + machine.launch->constant_count, holds))
    fail("uses TMA while the stream's previous kernel may still be running");
}

BoxCopy describe_copy(const void *map, unsigned address, int x, int y, int z) {
  BoxCopy copy = {};
  copy.corner[0] = x;
  copy.corner[1] = y;
  copy.corner[2] = z;
  std::memcpy(&copy.tensor, map, sizeof copy.tensor);
  expect_settled(copy.tensor.address);
  if (!copy.tensor.address)
    fail("uses a tensor map that was never encoded");
  if (x * copy.tensor.stride_bytes[0] % kGlobalAlignBytes != 0)
    fail("a TMA box starts at element %d of a line, which is no multiple of 16 bytes", x);
  copy.shared_offset = shared_offset(address, box_bytes(copy.tensor), kBoxAlignBytes);
  return copy;
}

// Calls `move` with each element's place in shared and in global memory. The latter is null for an
// element outside the tensor.
template <typename Move>
void for_each_element(const BoxCopy &copy, unsigned char *shared, Move move) {
  const TensorDescription &tensor = copy.tensor;
  const auto bytes = static_cast<unsigned>(tensor.stride_bytes[0]);
  unsigned offset = copy.shared_offset;
  for (long long z = copy.corner[2]; z < copy.corner[2] + tensor.box[2]; ++z) {
    for (long long y = copy.corner[1]; y < copy.corner[1] + tensor.box[1]; ++y) {
      for (long long x = copy.corner[0]; x < copy.corner[0] + tensor.box[0]; ++x, offset += bytes) {
        const bool inside = x >= 0 && x < tensor.extents[0] && y >= 0 && y < tensor.extents[1] &&
                            z >= 0 && z < tensor.extents[2];
        move(shared + swizzle(offset, static_cast<unsigned>(tensor.swizzle_bytes)),
             inside ? tensor.address + x * bytes + y * tensor.stride_bytes[1] +
                          z * tensor.stride_bytes[2]
                    : nullptr,
             bytes);
      }
    }
  }
}

Mbarrier &find_mbarrier(unsigned address, unsigned rank) {
  if (rank >= machine.blocks.size() || machine.blocks[rank].live_threads == 0)
    fail("signals block %u of its cluster, which has exited or does not exist", rank);
  const unsigned offset = shared_offset(address, kMbarrierBytes, kMbarrierBytes);
  for (Mbarrier &barrier : machine.blocks[rank].mbarriers)
    if (barrier.offset == offset)
      return barrier;
  fail("uses the mbarrier at byte %u of block %u before it is initialised", offset, rank);
}

void complete_phase_if_due(Mbarrier &barrier) {
  if (barrier.pending_bytes > kMaxTransactionBytes || barrier.pending_bytes < -kMaxTransactionBytes)
    fail("the byte count of the mbarrier at byte %u overflows", barrier.offset);
  if (barrier.pending_arrivals == 0 && barrier.pending_bytes == 0 && barrier.holding.empty()) {
    barrier.phase ^= 1;
    barrier.pending_arrivals = barrier.arrivals;
    wake(barrier.waiters);
  }
}

void arrive(unsigned address, unsigned rank, unsigned expected_bytes) {
  preempt();
  Mbarrier &barrier = find_mbarrier(address, rank);
  if (barrier.pending_arrivals == 0)
    fail("arrives at the mbarrier at byte %u, whose phase already has all its arrivals",
         barrier.offset);
  barrier.pending_bytes += expected_bytes;
  --barrier.pending_arrivals;
  complete_phase_if_due(barrier);
}

// Copies land in no particular order.
void deliver_one(Mbarrier &barrier) {
  std::vector<BoxCopy> &copies = barrier.in_flight;
  std::swap(copies[random_below(static_cast<unsigned>(copies.size()))], copies.back());
  const bool tf32 = copies.back().tensor.tf32;
  for_each_element(copies.back(), machine.current->block->shared,
                   [tf32](unsigned char *shared, const unsigned char *global, unsigned bytes) {
                     if (global)
                       std::memcpy(shared, global, bytes);
                     else
                       std::memset(shared, 0, bytes);
                     if (tf32)
                       *reinterpret_cast<float *>(shared) =
                           round_tf32(*reinterpret_cast<float *>(shared));
                   });
  barrier.pending_bytes -= box_bytes(copies.back().tensor);
  copies.pop_back();
  complete_phase_if_due(barrier);
}

void start_load(const BoxCopy &copy, unsigned address, unsigned rank) {
  Mbarrier &barrier = find_mbarrier(address, rank);
  std::memset(machine.blocks[rank].shared + copy.shared_offset, kPoison, box_bytes(copy.tensor));
  barrier.in_flight.push_back(copy);
  wake(barrier.waiters);
}

} // namespace

void ptx::mbarrier_init(unsigned barrier, unsigned arrivals) {
  std::vector<Mbarrier> &barriers = machine.current->block->mbarriers;
  barriers.reserve(kMaxMbarriers); // waiting threads point into it, so it must never move
  Mbarrier added = {};
  added.offset = shared_offset(barrier, kMbarrierBytes, kMbarrierBytes);
  added.arrivals = added.pending_arrivals = static_cast<int>(arrivals);
  barriers.push_back(added);
}

void ptx::mbarrier_arrive(unsigned barrier) { arrive(barrier, machine.current->block->rank, 0); }

void ptx::mbarrier_arrive_cluster(unsigned barrier, unsigned rank) { arrive(barrier, rank, 0); }

void ptx::mbarrier_arrive_expect(unsigned barrier, unsigned bytes) {
  arrive(barrier, machine.current->block->rank, bytes);
}

void ptx::cp_async_hold(unsigned address) {
  preempt();
  Mbarrier &barrier = find_mbarrier(address, machine.current->block->rank);
  Groups<Copy> &own = machine.current->copies;
  barrier.holding.insert(barrier.holding.end(), own.items.begin(), own.items.end());
  own = {};
  wake(barrier.waiters);
}

void ptx::mbarrier_wait(unsigned address, unsigned parity) {
  preempt();
  Mbarrier &barrier = find_mbarrier(address, machine.current->block->rank);
  while (barrier.phase == parity) {
    if (!barrier.in_flight.empty()) {
      deliver_one(barrier);
      continue;
    }
    if (!barrier.holding.empty()) {
      for (const Copy &copy : barrier.holding)
        copy.land();
      barrier.holding.clear();
      complete_phase_if_due(barrier);
      continue;
    }
    if (!barrier.remote_stores.empty()) {
      const RemoteStore &store = barrier.remote_stores.back();
      std::memcpy(machine.current->block->shared + store.shared_offset, store.bytes,
                  sizeof store.bytes);
      barrier.pending_bytes -= static_cast<long long>(sizeof store.bytes);
      barrier.remote_stores.pop_back();
      complete_phase_if_due(barrier);
      continue;
    }
    if (!barrier.waiters.first)
      std::snprintf(barrier.waiters.subject, sizeof barrier.waiters.subject,
                    "a phase of parity %u on the mbarrier at byte %u", parity, barrier.offset);
    suspend(barrier.waiters);
  }
}

void ptx::tma_load_multicast(unsigned to, const void *map, unsigned address, int x, int y, int z,
                             unsigned long long /* l2_policy */, unsigned short ranks) {
  preempt();
  const BoxCopy copy = describe_copy(map, to, x, y, z);
  for (unsigned rank = 0; ranks >> rank != 0; ++rank)
    if ((ranks >> rank & 1) != 0)
      start_load(copy, address, rank);
}

// It is the load of a box that has one line of chunks, and no swizzle.
void ptx::bulk_load(unsigned to, const void *from, unsigned bytes, unsigned barrier,
                    unsigned long long /* l2_policy */) {
  preempt();
  if (bytes == 0 || (bytes | reinterpret_cast<uintptr_t>(from)) % kGlobalAlignBytes != 0)
    fail("a bulk copy of %u bytes is empty, or not aligned to 16", bytes);
  const int chunks = static_cast<int>(bytes) / kGlobalAlignBytes;
  BoxCopy copy = {};
  copy.tensor = {static_cast<unsigned char *>(const_cast<void *>(from)),
                 {chunks, 1, 1},
                 {kGlobalAlignBytes, 0, 0},
                 {chunks, 1, 1},
                 kGlobalAlignBytes,
                 false};
  expect_settled(copy.tensor.address);
  copy.shared_offset = shared_offset(to, bytes, kGlobalAlignBytes);
  start_load(copy, barrier, machine.current->block->rank);
}

void ptx::tma_load(unsigned to, const void *map, unsigned barrier, int x, int y, int z,
                   unsigned long long l2_policy) {
  tma_load_multicast(to, map, barrier, x, y, z, l2_policy,
                     static_cast<unsigned short>(1U << machine.current->block->rank));
}

// Like a load, it poisons its destination at once and delivers when a wait needs it.
void ptx::st_async(unsigned to, const void *sums, unsigned barrier) {
  preempt();
  const unsigned rank = to >> kRankShift;
  // Turns an address in the other block into the same offset in this one, as shared_offset expects.
  const unsigned shift = (machine.current->block->rank - rank) << kRankShift;
  if (barrier >> kRankShift != rank)
    fail("stores in block %u of its cluster, but signals block %u", rank, barrier >> kRankShift);
  Mbarrier &remote = find_mbarrier(barrier + shift, rank);
  RemoteStore store = {shared_offset(to + shift, sizeof store.bytes, sizeof store.bytes), {}};
  std::memcpy(store.bytes, sums, sizeof store.bytes);
  std::memset(machine.blocks[rank].shared + store.shared_offset, kPoison, sizeof store.bytes);
  remote.remote_stores.push_back(store);
  wake(remote.waiters);
}

void ptx::tma_store(const void *map, unsigned from, int x, int y, int z,
                    unsigned long long /* l2_policy */) {
  if (x < 0 || y < 0 || z < 0)
    fail("a TMA store starts at a negative coordinate");
  // As seen on an H100, a store clips a line only at a multiple of 16 bytes.
  BoxCopy copy = describe_copy(map, from, x, y, z);
  const long long chunk = kGlobalAlignBytes / copy.tensor.stride_bytes[0];
  copy.tensor.extents[0] = (copy.tensor.extents[0] + chunk - 1) / chunk * chunk;
  machine.current->stores.items.push_back(copy);
}

void ptx::tma_store_commit() { machine.current->stores.commit(); }

void model::await_stores(int pending_groups) {
  preempt();
  machine.current->stores.retire(static_cast<size_t>(pending_groups), [](const BoxCopy &copy) {
    for_each_element(copy, machine.current->block->shared,
                     [](const unsigned char *shared, unsigned char *global, unsigned bytes) {
                       if (global)
                         std::memcpy(global, shared, bytes);
                     });
  });
}

int model_encode(void *map, int type, uint32_t rank, uintptr_t address, const uint64_t *extents,
                 const uint64_t *stride_bytes, const uint32_t *box, const uint32_t *element_strides,
                 int interleave, int swizzle, int /* l2_promotion */, int fill) {
  constexpr int kInvalidValue = 1;
  constexpr int kUint8 = 0, kUint16 = 1, kUint32 = 2, kUint64 = 4, kTf32 = 11; // the driver's types
  constexpr int kSwizzle128Bytes = 3; // after none, 32 and 64 bytes
  constexpr uint64_t kMaxExtent = 1ULL << 32, kStrideLimitBytes = 1ULL << 40;
  constexpr uint32_t kMaxBoxExtent = 256, kMapAlignBytes = 64;
  const int element_bytes = type == kUint8                     ? 1
                            : type == kUint16                  ? 2
                            : type == kUint32 || type == kTf32 ? 4
                            : type == kUint64                  ? 8
                                                               : 0;
  // The model has only those types, three dimensions, and boxes whose lines are as wide as the
  // swizzle, or have 16 bytes without one.
  if (element_bytes == 0 || rank != kTensorRank || interleave != 0 || fill != 0 || swizzle < 0 ||
      swizzle > kSwizzle128Bytes || box[0] * element_bytes != 16U << swizzle || address == 0 ||
      address % kGlobalAlignBytes != 0 || reinterpret_cast<uintptr_t>(map) % kMapAlignBytes != 0)
    return kInvalidValue;
  TensorDescription tensor = {};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a device address is an integer to the driver.
  tensor.address = reinterpret_cast<unsigned char *>(address);
  tensor.stride_bytes[0] = element_bytes;
  tensor.swizzle_bytes = 16 << swizzle;
  tensor.tf32 = type == kTf32;
  for (int i = 0; i < kTensorRank; ++i) {
    if (extents[i] == 0 || extents[i] > kMaxExtent || box[i] == 0 || box[i] > kMaxBoxExtent ||
        element_strides[i] != 1 ||
        (i > 0 && (stride_bytes[i - 1] % kGlobalAlignBytes != 0 ||
                   stride_bytes[i - 1] >= kStrideLimitBytes)))
      return kInvalidValue;
    tensor.extents[i] = static_cast<long long>(extents[i]);
    tensor.box[i] = static_cast<int>(box[i]);
    if (i > 0)
      tensor.stride_bytes[i] = static_cast<long long>(stride_bytes[i - 1]);
  }
  static_assert(sizeof tensor <= 128, "the size of a tensor map");
  std::memcpy(map, &tensor, sizeof tensor);
  return 0;
}
