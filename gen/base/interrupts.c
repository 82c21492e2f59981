#include "base/interrupts.h"

#include "base/arena.h"

static const int kSignals[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM};

// A signal that is ignored, as SIGHUP is under nohup, or already blocked, is no request to end.
Interrupts interrupts_hold(void) {
  Interrupts interrupts;
  pthread_sigmask(SIG_BLOCK, NULL, &interrupts.earlier_mask);
  sigemptyset(&interrupts.held);
  for (int i = 0; i < COUNT_OF(kSignals); ++i) {
    struct sigaction action;
    sigaction(kSignals[i], NULL, &action);
    if (action.sa_handler != SIG_IGN && !sigismember(&interrupts.earlier_mask, kSignals[i]))
      sigaddset(&interrupts.held, kSignals[i]);
  }
  pthread_sigmask(SIG_BLOCK, &interrupts.held, NULL);
  return interrupts;
}

bool interrupts_pending(const Interrupts *interrupts) {
  sigset_t pending;
  sigpending(&pending);
  for (int i = 0; i < COUNT_OF(kSignals); ++i)
    if (sigismember(&pending, kSignals[i]) && sigismember(&interrupts->held, kSignals[i]))
      return true;
  return false;
}

void interrupts_release(const Interrupts *interrupts) {
  pthread_sigmask(SIG_SETMASK, &interrupts->earlier_mask, NULL);
}
