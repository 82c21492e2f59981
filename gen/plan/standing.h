// How a planned catalog stands on one device, as far as that is known before anything is compiled.
#ifndef PLAN_STANDING_H
#define PLAN_STANDING_H

#include "launcher/rank.h"
#include "plan/catalog.h"

// What a call of one operation chooses from. `residency` is that of the operation's kernels.
LauncherChoices standing_choices(Arena *arena, const Catalog *catalog, int operation,
                                 const LauncherDevice *device, const LauncherResidency *residency);

// For each of the catalog's kernels its status, its rank and whether it is spare.
LauncherResidency *standing_of_kernels(Arena *arena, const Catalog *catalog,
                                       const LauncherDevice *device);

// If an operation has no kernel of the device's own architecture, a sentence that says what the
// device gets instead, and which `arch` to set. Otherwise null.
const char *standing_complaint(Arena *arena, const Catalog *catalog, const LauncherDevice *device);
// Such as "set `arch: sm_89` for it".
const char *standing_advice(Arena *arena, const LauncherDevice *device);

#endif
