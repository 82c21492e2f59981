// Runs each thread as a fibre, in a seeded order, and implements the barriers between threads.
#undef _FORTIFY_SOURCE // its longjmp refuses to change stacks

#include <cstdio>
#include <cstring>
#include <sys/mman.h>
#include <ucontext.h>

#include "machine.h"

model::Coordinates threadIdx, blockIdx, gridDim;

namespace model {

Machine machine;

namespace {

constexpr size_t kStackBytes = 256 << 10;
constexpr size_t kSharedAlignBytes = 1024, kDeadlockReportBytes = 2000;

std::jmp_buf scheduler;
std::vector<Thread> threads;
std::vector<Thread *> runnable_eager, runnable_lazy;
Meeting cluster_barrier;
uint64_t random_state;
unsigned preempt_sixteenths; // the chance that preempt() switches threads

void make_runnable(Thread *thread) {
  (thread->warp->lazy ? runnable_lazy : runnable_eager).push_back(thread);
}

// Switches back to the scheduler. swapcontext could do this, but it makes a system call each time.
void leave() {
  if (_setjmp(machine.current->resume) == 0)
    _longjmp(scheduler, 1);
}

void finish_thread() {
  Thread &thread = *machine.current;
  if (!thread.products.items.empty())
    fail("exits without waiting for its wgmma");
  if (!thread.stores.items.empty())
    fail("exits while a TMA store still has to read its shared memory");
  if (!thread.copies.items.empty())
    fail("exits without waiting for its cp.async");
  thread.copies.ends.clear(); // empty groups need no wait
  if (--thread.block->live_threads > 0)
    return;
  for (const Mbarrier &barrier : thread.block->mbarriers)
    if (!barrier.in_flight.empty() || !barrier.remote_stores.empty())
      fail("its block exits with a TMA load or a remote store that no one has waited for");
}

// Fibres are reused: each runs the thread at the same position in one cluster after another.
[[noreturn]] void run_fibre() {
  for (;;) {
    leave();
    void *const *arguments = machine.launch->arguments;
    machine.launch->entry(arguments[0], arguments[1], arguments[2]);
    finish_thread();
  }
}

void create_fibre(Thread &thread, void *stack) {
  ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = stack;
  context.uc_stack.ss_size = kStackBytes;
  makecontext(&context, run_fibre, 0);
  machine.current = &thread;
  if (_setjmp(scheduler) == 0)
    setcontext(&context);
}

void resume(Thread *thread) {
  machine.current = thread;
  threadIdx = {thread->index, 0};
  blockIdx = thread->block->index;
  if (_setjmp(scheduler) == 0)
    _longjmp(thread->resume, 1);
}

[[noreturn]] void report_deadlock() {
  std::vector<char> report(kDeadlockReportBytes);
  size_t length = 0;
  for (size_t first = 0, last = 0; first < threads.size() && length < report.size();
       first = ++last) {
    const Thread &thread = threads[first];
    while (last + 1 < threads.size() && threads[last + 1].block == thread.block &&
           threads[last + 1].blocked_on == thread.blocked_on)
      ++last;
    if (thread.blocked_on)
      length += static_cast<size_t>(std::snprintf(
          &report[length], report.size() - length, "\n  block %u, threads %u to %u: %s",
          thread.block->index.x, thread.index, threads[last].index, thread.blocked_on->subject));
  }
  machine.current = nullptr;
  fail("deadlock; these threads wait for ever:%s", report.data());
}

// The padding stays poisoned, unless a block writes past the end of its shared memory.
size_t padded_shared_bytes() {
  return (static_cast<size_t>(machine.launch->shared_bytes) / kSharedAlignBytes + 1) *
         kSharedAlignBytes;
}

void start_cluster(Coordinates first_block) {
  const ModelLaunch &launch = *machine.launch;
  // Each cluster's threads are switched never, seldom or often.
  const unsigned chances[] = {0, 1, 8};
  preempt_sixteenths = chances[random_below(std::size(chances))];
  cluster_barrier = {};
  Thread *thread = threads.data();
  for (Block &block : machine.blocks) {
    block.index = {first_block.x + block.rank, first_block.y};
    block.live_threads = launch.threads;
    block.mbarriers.clear();
    std::memset(block.shared, kPoison, padded_shared_bytes());
    for (Warp &warp : block.warps)
      warp.lazy = random_below(2);
    for (int i = 0; i < launch.threads; ++i, ++thread) {
      thread->block = &block;
      thread->previous_grid_done = false;
      thread->cluster_arrivals = thread->cluster_waits = 0;
      thread->warp = &block.warps[i / kWarpThreads];
      thread->index = static_cast<unsigned>(i);
      make_runnable(thread);
    }
  }
}

void run_cluster(Coordinates first_block) {
  start_cluster(first_block);
  while (!runnable_eager.empty() || !runnable_lazy.empty()) {
    std::vector<Thread *> &queue = runnable_eager.empty() ? runnable_lazy : runnable_eager;
    std::swap(queue[random_below(static_cast<unsigned>(queue.size()))], queue.back());
    Thread *thread = queue.back();
    queue.pop_back();
    resume(thread);
  }
  machine.current = nullptr;
  for (const Block &block : machine.blocks) {
    if (block.live_threads > 0)
      report_deadlock();
    for (auto i = static_cast<size_t>(machine.launch->shared_bytes); i < padded_shared_bytes(); ++i)
      if (block.shared[i] != kPoison)
        fail("block %u wrote past the end of its shared memory, at byte %zu", block.index.x, i);
  }
}

// Returns whether this arrival opened the barrier.
bool arrive(Meeting &meeting, int count) {
  if (++meeting.arrived < count)
    return false;
  meeting.arrived = 0;
  ++meeting.openings;
  wake(meeting.waiters);
  make_runnable(machine.current); // the last to arrive must not always be the first to go on
  leave();
  return true;
}

void await_opening(Meeting &meeting, const char *subject) {
  if (!meeting.waiters.first)
    std::strncpy(meeting.waiters.subject, subject, sizeof meeting.waiters.subject - 1);
  suspend(meeting.waiters);
}

void meet(Meeting &meeting, int count, const char *subject) {
  if (!arrive(meeting, count))
    await_opening(meeting, subject);
}

Meeting &named_barrier(int id, int count) {
  if (id < 0 || id >= kNamedBarriers || count % kWarpThreads != 0)
    fail("there is no named barrier %d for %d threads", id, count);
  return machine.current->block->named_barriers[id];
}

} // namespace

// A linear congruential generator, with Knuth's constants.
unsigned random_below(unsigned limit) {
  random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
  return static_cast<unsigned>((random_state >> 32) * limit >> 32);
}

void preempt() {
  if (random_below(16) < preempt_sixteenths) {
    make_runnable(machine.current);
    leave();
  }
}

void suspend(Waiters &waiters) {
  machine.current->blocked_on = &waiters;
  machine.current->next_waiter = waiters.first;
  waiters.first = machine.current;
  leave();
}

void wake(Waiters &waiters) {
  for (; waiters.first; waiters.first = waiters.first->next_waiter) {
    waiters.first->blocked_on = nullptr;
    make_runnable(waiters.first);
  }
}

unsigned char *shared_at(unsigned address, unsigned bytes) {
  if (address < kSharedBase ||
      address + bytes > kSharedBase + static_cast<unsigned>(machine.launch->shared_bytes))
    fail("touches %u bytes at byte %d of its %d bytes of shared memory", bytes,
         static_cast<int>(address - kSharedBase), machine.launch->shared_bytes);
  return machine.current->block->shared + (address - kSharedBase);
}

unsigned shared_offset(unsigned address, unsigned bytes, unsigned align_bytes) {
  const Block &block = *machine.current->block;
  const auto offset =
      static_cast<unsigned>(shared_at(address - (block.rank << kRankShift), bytes) - block.shared);
  if (offset % align_bytes != 0)
    fail("byte %u of shared memory is not aligned to %u", offset, align_bytes);
  return offset;
}

void run_grid(const ModelLaunch &launch) {
  const auto cluster_blocks = static_cast<unsigned>(launch.cluster_blocks);
  machine.launch = &launch;
  random_state = launch.seed;
  gridDim = {launch.grid_x, launch.grid_y};
  if (launch.grid_x % cluster_blocks != 0)
    fail("a grid of %u blocks is no multiple of the cluster's %u", launch.grid_x, cluster_blocks);

  machine.blocks.resize(cluster_blocks);
  threads.resize(cluster_blocks * static_cast<size_t>(launch.threads));
  void *stacks = mmap(nullptr, threads.size() * kStackBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  for (unsigned rank = 0; rank < cluster_blocks; ++rank) {
    Block &block = machine.blocks[rank];
    block.rank = rank;
    block.shared =
        static_cast<unsigned char *>(model_allocate(padded_shared_bytes(), kSharedAlignBytes));
    if (!block.shared || stacks == MAP_FAILED)
      fail("the host is out of memory");
  }
  for (size_t i = 0; i < threads.size(); ++i)
    create_fibre(threads[i], static_cast<char *>(stacks) + i * kStackBytes);

  // The hardware promises no order among clusters, so start anywhere.
  const unsigned across = launch.grid_x / cluster_blocks, start = random_below(across);
  for (unsigned y = 0; y < launch.grid_y; ++y)
    for (unsigned i = 0; i < across; ++i)
      run_cluster({(start + i) % across * cluster_blocks, y});
}

} // namespace model

using namespace model;

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names.
void __syncthreads() {
  meet(machine.current->block->named_barriers[0], machine.launch->threads, "__syncthreads");
}

void __syncwarp() { meet(machine.current->warp->meeting, kWarpThreads, "the rest of their warp"); }
// NOLINTEND(bugprone-reserved-identifier)

void ptx::named_barrier_sync(int id, int count) {
  meet(named_barrier(id, count), count, "a named barrier");
}

void ptx::named_barrier_arrive(int id, int count) { arrive(named_barrier(id, count), count); }

void ptx::cluster_arrive() {
  if (machine.current->cluster_arrivals++ != machine.current->cluster_waits)
    fail("arrives at the cluster's barrier twice, without waiting in between");
  arrive(cluster_barrier, static_cast<int>(threads.size()));
}

void ptx::cluster_wait() {
  if (cluster_barrier.openings == machine.current->cluster_waits++)
    await_opening(cluster_barrier, "the cluster's barrier");
}

unsigned ptx::cluster_rank() { return machine.current->block->rank; }

unsigned ptx::cluster_address(unsigned address, unsigned rank) {
  return (rank << kRankShift) + kSharedBase + shared_offset(address, 1, 1);
}

void ptx::wait_for_previous_grid() { machine.current->previous_grid_done = true; }

int ptx::uniform(int value) { return shuffle(value, 0); }

unsigned char *ptx::shared_memory() { return machine.current->block->shared; }

unsigned ptx::shared_address(const void *pointer) {
  const Block &block = *machine.current->block;
  return (block.rank << kRankShift) + kSharedBase +
         static_cast<unsigned>(static_cast<const unsigned char *>(pointer) - block.shared);
}
