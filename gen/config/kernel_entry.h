// One item of `kernels`: an explicit kernel, a sweep, or the word `default`.
#ifndef CONFIG_KERNEL_ENTRY_H
#define CONFIG_KERNEL_ENTRY_H

#include "config/choices.h"
#include "config/kernel_source.h"

// The most kernels in one config, counting each sweep point and each architecture.
enum { kMaxKernels = 10000 };

typedef enum { ENTRY_EXPLICIT, ENTRY_SWEEP, ENTRY_DEFAULT } EntryKind;

typedef struct {
  EntryKind kind;
  Location location;
  Choices choices[KEY_COUNT]; // outside a sweep, only `arch` can have several
  KernelSource *source;       // with one, even `arch` may be left out
} KernelEntry;

// An entry's keys are the kernel keys and then these. A sweep has only the kernel keys.
enum { FIELD_SWEEP = KEY_COUNT, FIELD_SOURCE, ENTRY_FIELD_COUNT };
Vocabulary kernel_entry_keys(bool in_sweep);

KernelEntry kernel_entry_default(Choices archs, Location location);
// The explicit entry that asks for `request`. It points into the request.
KernelEntry kernel_entry_of(KernelRequest *request, Location location);
bool kernel_entry_read(Diagnostics *diagnostics, const Node *node, Choices default_archs,
                       KernelEntry *entry);

// The number of combinations. A double, since a sweep can ask for more than any integer holds.
double kernel_entry_points(const KernelEntry *entry);
// Combination number `index`. The architecture varies fastest.
KernelRequest kernel_entry_point(const KernelEntry *entry, int index);

#endif
