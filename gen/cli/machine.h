// The cards of this machine.
#ifndef CLI_MACHINE_H
#define CLI_MACHINE_H

#include "cuda/runner.h"

enum { kMaxCards = 64 };

// In the driver's order, so verify, bench and tune use the first.
typedef struct {
  LauncherDevice cards[kMaxCards];
  int count;
  bool searched;
} Machine;

// Asks the driver, unless `machine` has been searched already. Without a driver it has no cards.
void machine_search(Machine *machine);
// The architectures that serve its cards.
ArchSet machine_archs(const Machine *machine);

#endif
