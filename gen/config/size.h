// A problem's size, as in `sizes`, `tuned` and --size.
#ifndef CONFIG_SIZE_H
#define CONFIG_SIZE_H

#include "config/values.h"

typedef struct {
  long long m, n, k, batch;
  const char *text;  // for messages: as typed after --size, and otherwise from size_format
  long long least_m; // of a range such as 1-16x4096x4096, which is run at its largest M; else 0
} Size;

bool size_read(Diagnostics *diagnostics, const Node *node, Size *size);
// In its canonical spelling.
const char *size_format(Arena *arena, Size size);

static inline long long size_least_m(Size size) { return size.least_m ? size.least_m : size.m; }

#endif
