// Puts off Ctrl-C, and the other signals that ask a process to end, until it has tidied up.
#ifndef BASE_INTERRUPTS_H
#define BASE_INTERRUPTS_H

#include <signal.h>
#include <stdbool.h>

typedef struct {
  sigset_t held;
  sigset_t earlier_mask; // which a child process should start with
} Interrupts;

// Holds them in the calling thread, and in the threads that it starts from then on.
Interrupts interrupts_hold(void);
// Whether one is waiting, so that long work should stop early.
bool interrupts_pending(const Interrupts *interrupts);
// One that is waiting takes effect here, which normally ends the process.
void interrupts_release(const Interrupts *interrupts);

#endif
