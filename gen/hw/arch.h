// The GPU architectures, as far as planning needs them.
#ifndef HW_ARCH_H
#define HW_ARCH_H

#include <stdbool.h>

// Limits that every architecture here shares.
enum {
  kWarpThreads = 32,
  kWarpgroupThreads = 128,
  kWgmmaRows = 64,
  kWgmmaWarpRows = 16,  // each of a warpgroup's warps has so many of them
  kWgmmaColumnStep = 8, // an instruction's N is a multiple of it
  kCoreMatrixLines = 8, // of 16 bytes each: what wgmma, ldmatrix and stmatrix move at a time
  kMaxBlockThreads = 1024,
  kMaxThreadRegisters = 255,
  kSmRegisters = 65536,
  kMaxClusterBlocks = 8,
  kMaxBoxExtent = 256, // of what one TMA instruction copies
  kSmSchedulers = 4,
  kWordBytes = 4, // of a register, and of a bank
  kSharedBanks = 32,
  kSharedRowBytes = 128, // one word of each bank
  kSectorBytes = 32,
  kMaxVectorBytes = 16,
};

typedef enum {
  ARCH_SM70,
  ARCH_SM75,
  ARCH_SM80,
  ARCH_SM86,
  ARCH_SM89,
  ARCH_SM90A,
  ARCH_SM100,
  ARCH_SM120,
  ARCH_COUNT
} ArchId;

typedef unsigned ArchSet; // a bit for each ArchId

static inline ArchSet arch_bit(ArchId arch) { return 1U << arch; }

// What `arch: all` means. It leaves out sm_70, for which CUDA 13 cannot build.
enum { kAllArchs = (1 << ARCH_COUNT) - (1 << ARCH_SM75) };

typedef struct {
  const char *name;
  int compute_capability;                  // 90 for 9.0
  int block_shared_bytes, sm_shared_bytes; // the most that a block may have, and an SM's total
  int sm_threads;
  // Rough multiply-adds per SM and cycle, which only serve to rank kernels.
  int f32_lanes, f64_lanes, f16_mma_lanes, f64_mma_lanes;
  bool from_ampere; // it has cp.async, mma.sync's large shapes, and conversions to bf16 and tf32
  bool has_wgmma;
} Arch;

extern const Arch kArchs[ARCH_COUNT];

// The one architecture that serves a card best, or none if the card is older than them all.
ArchSet arch_serving(int compute_capability);

// The registers that a thread can have when an SM holds this many threads.
int arch_registers_per_thread(int sm_threads);
// How many blocks of this size an SM's shared memory holds.
int arch_blocks_by_shared(const Arch *arch, int shared_bytes);

#endif
