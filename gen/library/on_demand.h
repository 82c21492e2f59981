// Compiling each kernel only when a call selects it.
#ifndef LIBRARY_ON_DEMAND_H
#define LIBRARY_ON_DEMAND_H

#include "library/catalog.h"

// Takes the place of compiling the catalog's kernels. Returns a status.
int on_demand_start(tilegen_catalog *catalog, Runner *runner);

// Makes a kernel ready to launch in the current context, whose state is `loaded`. Returns a status.
int on_demand_require(LauncherCatalog *launcher, const LauncherLoaded *loaded, int index);

#endif
