// The part of the proof that is about the scales of A, B and D.
#ifndef PLAN_PROOF_SCALES_H
#define PLAN_PROOF_SCALES_H

#include "plan/cover.h"

bool prove_scales(Proof *proof);

#endif
