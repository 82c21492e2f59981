// Remembers recent selections, since programs repeat their sizes. Any thread may use it at any
// time.
#ifndef LAUNCHER_MEMO_H
#define LAUNCHER_MEMO_H

#include <stdatomic.h>

#include "select.h"

enum { LAUNCHER_MEMO_SLOTS = 4096, LAUNCHER_MEMO_WAYS = 8 };

// A slot holds half of its job's hash, and then the kernel, its cluster and its splits.
typedef struct {
  _Atomic uint64_t slots[LAUNCHER_MEMO_SLOTS];
} LauncherMemo;

static inline uint64_t launcher_mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9E3779B97F4A7C15ULL;
  return hash ^ hash >> 32;
}

// Of all that selection looks at. It sees no more of an address than its alignment, up to 256
// bytes.
static inline uint64_t launcher_hash_job(int operation, const LauncherJob *job) {
  const Problem *p = &job->problem;
  const uint64_t words[] = {(uint64_t)p->m, (uint64_t)p->n, (uint64_t)p->k, (uint64_t)p->batch,
                            p->workspace ? p->workspace_bytes : 0};
  uint64_t hash = launcher_mix(1, (uint64_t)operation << 1);
  for (size_t i = 0; i < sizeof words / sizeof *words; ++i)
    hash = launcher_mix(hash, words[i]);
  for (LauncherOperand i = LAUNCHER_A; i <= LAUNCHER_D; i += i == LAUNCHER_B ? 2 : 1) {
    const LauncherMatrix *x = &job->matrices[i];
    const uint64_t bits = x->address | x->twin_address | 256;
    hash = launcher_mix(launcher_mix(hash, (uint64_t)x->ld << 9 | (bits & -bits)),
                        (uint64_t)x->stride);
  }
  return launcher_mix(hash, 0);
}

// Checks all that selection does, so even a clash of hashes gives a kernel that serves the job.
static inline bool launcher_replay(const LauncherChoices *choices, const LauncherJob *job,
                                   unsigned packed, LauncherChoice *choice) {
  const int index = (int)(packed >> 15), cluster = (int)(packed >> 12 & 7),
            splits = (int)(packed >> 1 & 0x7FF);
  if (index >= choices->count)
    return false;
  const LauncherKernel *kernel = &choices->kernels[index];
  const LauncherResidency *residency = &choices->residency[index];
  LauncherWay *way = &choice->way;
  choice->kernel = index, choice->cycles = 0, choice->tuned = packed & 1;
  return residency->status == LAUNCHER_OK && cluster < launcher_cluster_count(kernel) &&
         launcher_fit(job, kernel, &way->fit) == LAUNCHER_OK &&
         launcher_group(job, kernel, residency, cluster, way) && splits >= kernel->least_splits &&
         splits <= launcher_most_splits(kernel, way) &&
         launcher_split(job, kernel, residency, splits, way) == LAUNCHER_OK;
}

// As launcher_select, but a choice that is recalled has no estimate.
static inline LauncherStatus launcher_recall(LauncherMemo *memo, int operation,
                                             const LauncherChoices *choices, const LauncherJob *job,
                                             LauncherChoice *choice) {
  const uint64_t hash = launcher_hash_job(operation, job), tag = hash >> 32 | 1;
  _Atomic uint64_t *slot = &memo->slots[hash % LAUNCHER_MEMO_SLOTS];
  for (unsigned i = 0; i < LAUNCHER_MEMO_WAYS; ++i) {
    _Atomic uint64_t *neighbour = &memo->slots[hash % LAUNCHER_MEMO_SLOTS ^ i];
    const uint64_t known = atomic_load_explicit(neighbour, memory_order_relaxed);
    if (known >> 32 == tag && launcher_replay(choices, job, (unsigned)known, choice))
      return LAUNCHER_OK;
    slot = known == 0 ? neighbour : slot;
  }
  const LauncherStatus status = launcher_select(choices, job, choice);
  if (status == LAUNCHER_OK) {
    const LauncherVariant variant = choice->way.variant;
    const unsigned packed =
        (unsigned)choice->kernel << 15 |
        (unsigned)launcher_cluster_index(&choices->kernels[choice->kernel], variant) << 12 |
        (unsigned)variant.splits << 1 | choice->tuned;
    atomic_store_explicit(slot, tag << 32 | packed, memory_order_relaxed);
  }
  return status;
}

#endif
