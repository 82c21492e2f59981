#include "hw/arch.h"

#include "base/numbers.h"

// clang-format off
const Arch kArchs[ARCH_COUNT] = {
    [ARCH_SM70] =  {"sm_70",   70,  98304,  98304, 2048,  64, 32,  512,   0, false, false},
    [ARCH_SM75] =  {"sm_75",   75,  65536,  65536, 1024,  64,  2,  512,   0, false, false},
    [ARCH_SM80] =  {"sm_80",   80, 166912, 167936, 2048,  64, 32, 1024,  64, true,  false},
    [ARCH_SM86] =  {"sm_86",   86, 101376, 102400, 1536, 128,  2,  512,   2, true,  false},
    [ARCH_SM89] =  {"sm_89",   89, 101376, 102400, 1536, 128,  2,  512,   2, true,  false},
    [ARCH_SM90A] = {"sm_90a",  90, 232448, 233472, 2048, 128, 64, 1280, 128, true,  true},
    [ARCH_SM100] = {"sm_100", 100, 232448, 233472, 2048, 128, 64, 1024,  64, true,  false},
    [ARCH_SM120] = {"sm_120", 120, 101376, 102400, 1536, 128,  2,  512,   2, true,  false},
};
// clang-format on

int arch_registers_per_thread(int sm_threads) {
  // Each quarter of an SM has its own register file, and hands it out in units of 8 a thread.
  const int registers = kSmRegisters / round_up(sm_threads, 4 * kWarpThreads) / 8 * 8;
  return min_int(registers, kMaxThreadRegisters);
}

int arch_blocks_by_shared(const Arch *arch, int shared_bytes) {
  const int reserved_bytes = arch->sm_shared_bytes - arch->block_shared_bytes; // the driver's
  return arch->sm_shared_bytes / (round_up(shared_bytes, 256) + reserved_bytes);
}
