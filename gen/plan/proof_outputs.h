// The part of the proof that follows the accumulators on their way to D.
#ifndef PLAN_PROOF_OUTPUTS_H
#define PLAN_PROOF_OUTPUTS_H

#include "plan/cover.h"

bool prove_outputs(Proof *proof);

#endif
