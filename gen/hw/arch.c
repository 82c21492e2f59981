#include "hw/arch.h"

#include "base/numbers.h"
#include "launcher/arch.h"

enum { kKiB = 1024 };

const Arch kArchs[ARCH_COUNT] = {
    [ARCH_SM70] = {.name = "sm_70",
                   .compute_capability = 70,
                   .block_shared_bytes = 96 * kKiB,
                   .sm_shared_bytes = 96 * kKiB,
                   .sm_threads = 2048,
                   .f32_lanes = 64,
                   .f64_lanes = 32,
                   .f16_mma_lanes = 512},
    [ARCH_SM75] = {.name = "sm_75",
                   .compute_capability = 75,
                   .block_shared_bytes = 64 * kKiB,
                   .sm_shared_bytes = 64 * kKiB,
                   .sm_threads = 1024,
                   .f32_lanes = 64,
                   .f64_lanes = 2,
                   .f16_mma_lanes = 512},
    [ARCH_SM80] = {.name = "sm_80",
                   .compute_capability = 80,
                   .block_shared_bytes = 163 * kKiB,
                   .sm_shared_bytes = 164 * kKiB,
                   .sm_threads = 2048,
                   .f32_lanes = 64,
                   .f64_lanes = 32,
                   .f16_mma_lanes = 1024,
                   .f64_mma_lanes = 64,
                   .from_ampere = true},
    [ARCH_SM86] = {.name = "sm_86",
                   .compute_capability = 86,
                   .block_shared_bytes = 99 * kKiB,
                   .sm_shared_bytes = 100 * kKiB,
                   .sm_threads = 1536,
                   .f32_lanes = 128,
                   .f64_lanes = 2,
                   .f16_mma_lanes = 512,
                   .f64_mma_lanes = 2,
                   .from_ampere = true},
    [ARCH_SM89] = {.name = "sm_89",
                   .compute_capability = 89,
                   .block_shared_bytes = 99 * kKiB,
                   .sm_shared_bytes = 100 * kKiB,
                   .sm_threads = 1536,
                   .f32_lanes = 128,
                   .f64_lanes = 2,
                   .f16_mma_lanes = 512,
                   .f64_mma_lanes = 2,
                   .from_ampere = true},
    [ARCH_SM90A] = {.name = "sm_90a",
                    .compute_capability = 90,
                    .block_shared_bytes = 227 * kKiB,
                    .sm_shared_bytes = 228 * kKiB,
                    .sm_threads = 2048,
                    .f32_lanes = 128,
                    .f64_lanes = 64,
                    .f16_mma_lanes = 1280,
                    .f64_mma_lanes = 128,
                    .from_ampere = true,
                    .has_wgmma = true},
    [ARCH_SM100] = {.name = "sm_100",
                    .compute_capability = 100,
                    .block_shared_bytes = 227 * kKiB,
                    .sm_shared_bytes = 228 * kKiB,
                    .sm_threads = 2048,
                    .f32_lanes = 128,
                    .f64_lanes = 64,
                    .f16_mma_lanes = 1024,
                    .f64_mma_lanes = 64,
                    .from_ampere = true},
    [ARCH_SM120] = {.name = "sm_120",
                    .compute_capability = 120,
                    .block_shared_bytes = 99 * kKiB,
                    .sm_shared_bytes = 100 * kKiB,
                    .sm_threads = 1536,
                    .f32_lanes = 128,
                    .f64_lanes = 2,
                    .f16_mma_lanes = 512,
                    .f64_mma_lanes = 2,
                    .from_ampere = true},
};

ArchSet arch_serving(int compute_capability) {
  for (ArchId arch = 0; arch < ARCH_COUNT; ++arch)
    if (kArchs[arch].compute_capability == launcher_arch_for(compute_capability).compute_capability)
      return arch_bit(arch);
  return 0;
}

int arch_registers_per_thread(int sm_threads) {
  // Each quarter of an SM has its own register file, and gives a thread a multiple of 8 registers.
  enum { kSmQuarters = 4, kRegisterGranularity = 8 };
  const int share = kSmRegisters / round_up(sm_threads, kSmQuarters * kWarpThreads);
  const int registers = share / kRegisterGranularity * kRegisterGranularity;
  return min_int(registers, kMaxThreadRegisters);
}

int arch_blocks_by_shared(const Arch *arch, int shared_bytes) {
  enum { kGranularityBytes = 256 };
  // The driver takes this much for each block.
  const int reserved_bytes = arch->sm_shared_bytes - arch->block_shared_bytes;
  return arch->sm_shared_bytes / (round_up(shared_bytes, kGranularityBytes) + reserved_bytes);
}
