// The part of the proof about a sliced kernel's loads, and about where its slices' sums meet.
#ifndef PLAN_PROOF_SLICES_H
#define PLAN_PROOF_SLICES_H

#include "plan/cover.h"

bool prove_slices(Proof *proof);

#endif
