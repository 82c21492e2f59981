// An operation's `tuned` tables: for each card and size, the kernel to run.
#ifndef CONFIG_TUNED_H
#define CONFIG_TUNED_H

#include "base/index.h"
#include "config/kernel_entry.h"
#include "config/size.h"
#include "launcher/device.h"

typedef struct {
  const char *card; // as the driver names it
  Size size;
  KernelRequest request;
  LauncherVariant variant;
  Location location;
} TunedSize;

typedef struct {
  TunedSize *items;
  int count;
  Index index; // by card and size
} TunedTable;

extern const Vocabulary kTunedKeys;

void tuned_read(Diagnostics *diagnostics, const Node *node, Choices default_archs,
                TunedTable *table);

// Null if the table has no entry for exactly this card and range.
TunedSize *tuned_find(const TunedTable *table, const char *card, Size size);
// Adds the entry, or replaces the one that has the same card and size.
void tuned_put(Arena *arena, TunedTable *table, TunedSize entry);

#endif
