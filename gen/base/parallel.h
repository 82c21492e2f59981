// A loop whose iterations run on all cores.
#ifndef BASE_PARALLEL_H
#define BASE_PARALLEL_H

#include "base/interrupts.h"

// How many cores this process may use.
int parallel_core_count(void);

// Calls `job` for each index below `count`, and returns when all have finished. `progress` may be
// null. It is called after each job, by one thread at a time.
void parallel_for(int count, void (*job)(void *context, int index), void *context,
                  void (*progress)(int done, int total));

// The same, but once one of these interrupts is pending, no further job starts or is reported.
void parallel_for_until(const Interrupts *interrupts, int count,
                        void (*job)(void *context, int index), void *context,
                        void (*progress)(int done, int total));

#endif
