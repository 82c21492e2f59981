// Compiling each kernel only when a call selects it.
#ifndef LIBRARY_ON_DEMAND_H
#define LIBRARY_ON_DEMAND_H

#include "library/catalog.h"

// Takes the place of compiling the catalog's kernels. Returns a status.
int on_demand_start(tilegen_catalog *catalog, Runner *runner);

// How many of a kernel's blocks the device would hold. It needs no machine code, and is the same
// once there is some, so that a call's kernel does not depend on the calls before it.
bool on_demand_estimate_residency(const tilegen_catalog *catalog, const LauncherLoaded *loaded,
                                  int index, LauncherResidency *residency);

// Makes a kernel ready to launch in the current context, whose state is `loaded`. Returns a status.
int on_demand_require(LauncherCatalog *launcher, const LauncherLoaded *loaded, int index);

#endif
