// The part of the proof that follows the operands into a stage and out of it.
#ifndef PLAN_PROOF_STREAMS_H
#define PLAN_PROOF_STREAMS_H

#include "plan/cover.h"

bool prove_streams(Proof *proof);

#endif
