// The part of the proof that concerns groups, gathering and scattering.
#ifndef PLAN_PROOF_ROUTING_H
#define PLAN_PROOF_ROUTING_H

#include "plan/cover.h"

bool prove_routing(Proof *proof);

#endif
