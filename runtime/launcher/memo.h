// Remembers recent selections, since programs repeat their sizes. Any thread may use it at any
// time.
#ifndef LAUNCHER_MEMO_H
#define LAUNCHER_MEMO_H

#include <stdatomic.h>

#include "select.h"

// A job may be remembered in any of LAUNCHER_MEMO_PROBES neighbouring entries.
enum { LAUNCHER_MEMO_ENTRIES = 4096, LAUNCHER_MEMO_PROBES = 8 };

// An entry is one word, so that it is read and written without a lock. It is 0 while unused.
typedef union {
  uint64_t word;
  struct {
    uint32_t tag; // the upper half of the job's hash, made odd so that it is never 0
    // `shape` is the cluster's index or, for a sliced kernel, the logarithm of its slices.
    unsigned tuned : 1, splits : 11, shape : 4, kernel : 16;
  };
} LauncherMemoEntry;

_Static_assert(sizeof(LauncherMemoEntry) == sizeof(uint64_t), "an entry is one word");

typedef struct {
  _Atomic uint64_t entries[LAUNCHER_MEMO_ENTRIES];
} LauncherMemo;

enum { LAUNCHER_HALF_WORD_BITS = 32 };

static inline uint64_t launcher_mix(uint64_t hash, uint64_t word) {
  const uint64_t golden_ratio = 0x9E3779B97F4A7C15ULL; // its fraction, times 2^64
  hash = (hash ^ word) * golden_ratio;
  return hash ^ hash >> LAUNCHER_HALF_WORD_BITS;
}

// Selection sees no more of an address than its alignment, up to 256 bytes.
static inline uint64_t launcher_mix_matrix(uint64_t hash, const LauncherMatrix *x) {
  enum { kMostAlignBytes = 256 };
  const uint64_t align_bytes = launcher_lowest_bit(x->address_bits | kMostAlignBytes);
  hash = launcher_mix(hash, (uint64_t)x->ld * 2 * kMostAlignBytes | align_bytes);
  return launcher_mix(hash, (uint64_t)x->stride);
}

// A hash of all that selection looks at.
static inline uint64_t launcher_hash_job(int operation, const LauncherJob *job) {
  const Problem *p = &job->problem;
  const uint64_t words[] = {(uint64_t)p->m, (uint64_t)p->n, (uint64_t)p->k, (uint64_t)p->batch,
                            launcher_given_workspace_bytes(p)};
  uint64_t hash = launcher_mix(1, (uint64_t)operation << 1); // never 0, which mixing would keep
  for (size_t i = 0; i < sizeof words / sizeof *words; ++i)
    hash = launcher_mix(hash, words[i]);
  for (int i = 0; i < job->operand_count; ++i)
    hash = launcher_mix_matrix(hash, &job->matrices[job->operands[i]]);
  hash = launcher_mix_matrix(hash, &job->matrices[LAUNCHER_D]);
  if (p->a_row_count | p->d_row_count)
    hash = launcher_mix(launcher_mix(hash, (uint64_t)p->a_row_count), (uint64_t)p->d_row_count);
  return launcher_mix(hash, 0);
}

// Rebuilds a remembered choice. It makes every check that selection makes, so that even two jobs
// with the same hash each get a kernel that serves them.
static inline bool launcher_replay(const LauncherChoices *choices, const LauncherJob *job,
                                   LauncherMemoEntry entry, LauncherChoice *choice) {
  if (entry.kernel >= choices->count)
    return false;
  const LauncherKernel *kernel = &choices->kernels[entry.kernel];
  const LauncherResidency *residency = &choices->residency[entry.kernel];
  LauncherPartition *partition = &choice->partition;
  choice->kernel = entry.kernel;
  choice->cycles = 0;
  choice->tuned = entry.tuned;
  const int shapes = kernel->sliced ? LAUNCHER_MOST_SLICE_BITS + 1 : launcher_cluster_count(kernel);
  return residency->status == LAUNCHER_OK && entry.shape < shapes &&
         launcher_fit(job, kernel, &partition->fit) == LAUNCHER_OK &&
         (kernel->sliced ? launcher_set_slices(job, kernel, residency, 1 << entry.shape, partition)
                         : launcher_set_cluster(job, kernel, residency, entry.shape, partition)) &&
         entry.splits >= kernel->least_splits &&
         entry.splits <= launcher_most_splits(kernel, partition) &&
         launcher_set_splits(job, kernel, residency, entry.splits, partition) == LAUNCHER_OK;
}

// As launcher_select, but a choice that is recalled has no estimate.
static inline LauncherStatus launcher_recall(LauncherMemo *memo, int operation,
                                             const LauncherChoices *choices, const LauncherJob *job,
                                             LauncherChoice *choice) {
  const uint64_t hash = launcher_hash_job(operation, job);
  const uint32_t tag = (uint32_t)(hash >> LAUNCHER_HALF_WORD_BITS) | 1;
  const unsigned home = hash % LAUNCHER_MEMO_ENTRIES;
  unsigned vacant = home; // which is overwritten if no neighbour is unused
  for (unsigned i = 0; i < LAUNCHER_MEMO_PROBES; ++i) {
    const LauncherMemoEntry known = {
        .word = atomic_load_explicit(&memo->entries[home ^ i], memory_order_relaxed)};
    if (known.tag == tag && launcher_replay(choices, job, known, choice))
      return LAUNCHER_OK;
    if (known.word == 0)
      vacant = home ^ i;
  }
  const LauncherStatus status = launcher_select(choices, job, choice);
  if (status != LAUNCHER_OK)
    return status;
  const LauncherKernel *kernel = &choices->kernels[choice->kernel];
  const LauncherVariant variant = choice->partition.variant;
  const LauncherMemoEntry entry = {
      .tag = tag,
      .tuned = choice->tuned,
      .splits = (unsigned)variant.splits,
      .shape = (unsigned)(kernel->sliced ? __builtin_ctz((unsigned)variant.slices)
                                         : launcher_cluster_index(kernel, variant)),
      .kernel = (unsigned)choice->kernel};
  atomic_store_explicit(&memo->entries[vacant], entry.word, memory_order_relaxed);
  return LAUNCHER_OK;
}

#endif
