// The state of the cluster that the model is running. Clusters run one after another.
#ifndef SIMULATOR_MACHINE_H
#define SIMULATOR_MACHINE_H

#include <csetjmp>
#include <vector>

#include "device.h"
#include "interface.h"

namespace model {

constexpr int kWarpThreads = 32, kWarpgroupThreads = 128, kMaxBlockWarps = 32, kNamedBarriers = 16;
constexpr int kTensorRank = 3;
// Fills memory that must not be read. It makes a NaN in every floating-point type.
constexpr int kPoison = 0xFF;
// As on the hardware, dynamic shared memory starts after a reserved kilobyte, and a shared address
// carries the block's rank in its top byte.
constexpr unsigned kSharedBase = 1024, kRankShift = 24;

struct Block;
struct Thread;

// The threads that are suspended on one object, and what a deadlock report calls that object.
struct Waiters {
  Thread *first = nullptr;
  char subject[120] = "";
};

// A barrier that opens each time a given number of threads have arrived.
struct Meeting {
  int arrived = 0;
  unsigned openings = 0;
  Waiters waiters;
};

// What model_encode leaves in a tensor map's 128 bytes.
struct TensorDescription {
  unsigned char *address;
  long long extents[kTensorRank], stride_bytes[kTensorRank];
  int box[kTensorRank];
  int swizzle_bytes;
  bool tf32; // a load rounds each element to tf32
};

// One box on its way between global and shared memory.
struct BoxCopy {
  TensorDescription tensor;
  int corner[kTensorRank];
  unsigned shared_offset;
};

// One st.async, on its way to the block that has its barrier.
struct RemoteStore {
  unsigned shared_offset;
  unsigned char bytes[16];
};

// One cp.async. It reads `read_bytes`, and fills the rest of `bytes` with zeros.
struct Copy {
  unsigned char *to;
  const void *from;
  unsigned bytes, read_bytes;

  void land() const;
};

struct Mbarrier {
  unsigned offset;
  int arrivals, pending_arrivals;
  long long pending_bytes;
  unsigned phase;
  std::vector<BoxCopy> in_flight;
  std::vector<RemoteStore> remote_stores;
  std::vector<Copy> holding; // the phase cannot complete before these have landed
  Waiters waiters;
};

// Asynchronous work that a thread commits in groups, and later waits for, oldest group first.
template <typename Item> struct Groups {
  std::vector<Item> items;
  std::vector<size_t> ends; // of each committed group, as an index into `items`

  void commit() { ends.push_back(items.size()); }

  template <typename Complete> void retire(size_t pending_groups, Complete complete) {
    for (; ends.size() > pending_groups; ends.erase(ends.begin())) {
      const size_t count = ends.front();
      for (size_t i = 0; i < count; ++i)
        complete(items[i]);
      items.erase(items.begin(), items.begin() + static_cast<long>(count));
      for (size_t &end : ends)
        end -= count;
    }
  }
};

struct Warp {
  Meeting meeting;
  void *operands[kWarpThreads]; // each lane's, during a collective instruction
  // A lazy warp runs only while all threads of the others, the eager ones, are blocked. Thus it
  // falls as far behind as the kernel's synchronisation allows.
  bool lazy;
};

struct Thread {
  std::jmp_buf resume;
  Block *block;
  Warp *warp;
  unsigned index;
  bool previous_grid_done;
  unsigned cluster_arrivals, cluster_waits; // at the cluster's barrier
  const Waiters *blocked_on;
  Thread *next_waiter;
  Groups<Product> products;
  Groups<BoxCopy> stores;
  Groups<Copy> copies;
};

struct Block {
  Coordinates index;
  unsigned rank;
  int live_threads;
  unsigned char *shared;
  Warp warps[kMaxBlockWarps];
  Meeting named_barriers[kNamedBarriers];
  std::vector<Mbarrier> mbarriers;
};

struct Machine {
  const ModelLaunch *launch;
  std::vector<Block> blocks;
  Thread *current;
};

extern Machine machine;

void run_grid(const ModelLaunch &launch);
// Ends the launch with a report that names the running thread.
[[noreturn]] void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

unsigned random_below(unsigned limit);
// At random, switches to another thread.
void preempt();
void suspend(Waiters &waiters);
void wake(Waiters &waiters);

// An instruction that a warp runs together. The last lane to arrive does the work for all, and is
// given a function from a lane's number to its operands.
template <typename Operands, typename Work> void collective(Operands own, Work work) {
  Warp &warp = *machine.current->warp;
  warp.operands[machine.current->index % kWarpThreads] = &own;
  if (warp.meeting.arrived == kWarpThreads - 1)
    work([&warp](unsigned lane) -> Operands & {
      return *static_cast<Operands *>(warp.operands[lane]);
    });
  __syncwarp();
  warp.operands[machine.current->index % kWarpThreads] = nullptr;
}

unsigned element_bytes(Format format);
// Adds the dot product of `a` and `b` to one of an array of sums, or else overwrites it.
void add_products(const Formats &formats, void *sums, unsigned index, const double *a,
                  const double *b, unsigned count, bool accumulate = true);

// Whether these bytes run past a buffer's end. Because of alignment, the unmapped page may start a
// little later, and would miss that.
bool crosses_buffer_end(const void *first, unsigned bytes);
// Turns an address of the running block into an offset, checking its alignment and range.
unsigned shared_offset(unsigned address, unsigned bytes, unsigned align_bytes);
// The same range check for an address that holds no block rank, as in a matrix descriptor.
unsigned char *shared_at(unsigned address, unsigned bytes);

// Swizzling XORs address bits 7 to 9 into bits 4 to 6, as many of them as the width calls for.
inline unsigned swizzle(unsigned address, unsigned width_bytes) {
  return address ^ (address >> 3 & (width_bytes - 16) & 0x70);
}

} // namespace model

#endif
