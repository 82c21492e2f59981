// cp.async. A copy completes as late as the hardware allows: it poisons its destination when it is
// issued, and delivers its data only when its thread waits for its group, or any for a barrier that
// it holds.
#include <cstring>

#include "machine.h"

void model::issue_copy(unsigned to, const void *from, unsigned bytes, unsigned read_bytes) {
  if ((bytes != 4 && bytes != 8 && bytes != 16) || read_bytes > bytes)
    fail("there is no cp.async of %u bytes that reads %u", bytes, read_bytes);
  if (reinterpret_cast<uintptr_t>(from) % bytes != 0)
    fail("the source of a cp.async is not aligned to %u bytes", bytes);
  if (read_bytes > 0 && crosses_buffer_end(from, bytes))
    fail("a cp.async of %u bytes reaches outside its buffer", bytes);
  unsigned char *shared = machine.current->block->shared + shared_offset(to, bytes, bytes);
  std::memset(shared, kPoison, bytes);
  machine.current->copies.items.push_back({shared, from, bytes, read_bytes});
}

void model::Copy::land() const {
  std::memset(to, 0, bytes);
  std::memcpy(to, from, read_bytes);
}

void ptx::cp_async_commit() { model::machine.current->copies.commit(); }

void model::await_copies(int pending_groups) {
  preempt();
  machine.current->copies.retire(static_cast<size_t>(pending_groups),
                                 [](const Copy &copy) { copy.land(); });
}
