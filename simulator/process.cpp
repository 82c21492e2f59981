// Keeps a kernel in a process of its own, where a wild access or an endless loop becomes a report.
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <set>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "machine.h"

namespace {

constexpr size_t kReportBytes = 4096;
char *report; // where the child writes its fault, in memory that the parent shares
std::set<uintptr_t> buffer_ends;

size_t page_bytes() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }
size_t round_up(size_t bytes, size_t multiple) {
  return (bytes + multiple - 1) / multiple * multiple;
}

// Formatting is not async-signal-safe, but the process ends here in any case.
void on_signal(int signal) {
  if (signal == SIGALRM)
    model::fail("still runs after %u s", model::machine.launch->timeout_seconds);
  if (signal == SIGFPE)
    model::fail("divides by zero");
  // The compiler's alignment check traps with an illegal instruction or a breakpoint.
  model::fail(signal == SIGILL || signal == SIGTRAP ? "makes a misaligned access"
                                                    : "touches memory outside its buffers");
}

[[noreturn]] void run_child(const ModelLaunch &launch) {
  for (const int signal : {SIGALRM, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP})
    std::signal(signal, on_signal);
  alarm(launch.timeout_seconds);
  model::run_grid(launch);
  _exit(0);
}

} // namespace

void model::fail(const char *format, ...) {
  size_t length = 0;
  if (machine.current && machine.current->block)
    length =
        static_cast<size_t>(std::snprintf(report, kReportBytes, "block %u, thread %u: ",
                                          machine.current->block->index.x, machine.current->index));
  va_list values;
  va_start(values, format);
  std::vsnprintf(report + length, kReportBytes - length, format, values);
  va_end(values);
  _exit(1);
}

int model_launch(const ModelLaunch *launch, char *fault, size_t fault_bytes) {
  char *page = static_cast<char *>(model_allocate(kReportBytes, 1));
  if (page)
    std::snprintf(page, kReportBytes, "the model's process could not start, or was killed");
  const pid_t child = page ? fork() : -1;
  if (child == 0) {
    report = page;
    run_child(*launch);
  }
  int status = -1;
  while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (status != 0)
    std::snprintf(fault, fault_bytes, "%s", page ? page : "the host is out of memory");
  if (page)
    model_release(page, kReportBytes);
  return status != 0;
}

// The buffer lies between two pages that fault on any access.
void *model_allocate(size_t bytes, size_t align_bytes) {
  const size_t page = page_bytes(), mapped = round_up(bytes, page);
  void *region = mmap(nullptr, mapped + 2 * page, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (region == MAP_FAILED)
    return nullptr;
  char *first = static_cast<char *>(region) + page;
  mprotect(first, mapped, PROT_READ | PROT_WRITE);
  std::memset(first, model::kPoison, mapped);
  char *buffer = first + mapped - round_up(bytes, align_bytes);
  buffer_ends.insert(reinterpret_cast<uintptr_t>(buffer) + bytes);
  return buffer;
}

bool model::crosses_buffer_end(const void *first, unsigned bytes) {
  const auto address = reinterpret_cast<uintptr_t>(first);
  const auto end = buffer_ends.upper_bound(address);
  return end != buffer_ends.end() && *end < address + bytes;
}

void model_release(void *memory, size_t bytes) {
  const size_t page = page_bytes();
  char *first = static_cast<char *>(memory) - reinterpret_cast<uintptr_t>(memory) % page;
  buffer_ends.erase(reinterpret_cast<uintptr_t>(memory) + bytes);
  munmap(first - page, round_up(bytes, page) + 2 * page);
}
