#include "hw/arch.h"

#include "base/numbers.h"

const Arch kArchs[ARCH_COUNT] = {
    [ARCH_SM70] = {"sm_70", 70, 98304, 98304, 64, 32, false, false},
    [ARCH_SM75] = {"sm_75", 75, 65536, 65536, 64, 2, false, false},
    [ARCH_SM80] = {"sm_80", 80, 166912, 167936, 64, 32, true, false},
    [ARCH_SM86] = {"sm_86", 86, 101376, 102400, 128, 2, true, false},
    [ARCH_SM89] = {"sm_89", 89, 101376, 102400, 128, 2, true, false},
    [ARCH_SM90A] = {"sm_90a", 90, 232448, 233472, 128, 64, true, true},
    [ARCH_SM100] = {"sm_100", 100, 232448, 233472, 128, 64, true, false},
    [ARCH_SM120] = {"sm_120", 120, 101376, 102400, 128, 2, true, false},
};

int arch_registers_per_thread(int sm_threads) {
  // Each quarter of an SM has its own register file, and hands it out in units of 8 a thread.
  const int registers = kSmRegisters / round_up(sm_threads, 4 * kWarpThreads) / 8 * 8;
  return min_int(registers, kMaxThreadRegisters);
}
