// The part of the proof that is about a stream of packed weights.
#ifndef PLAN_PROOF_PACKED_H
#define PLAN_PROOF_PACKED_H

#include "plan/cover.h"

// Marks the stream's bytes in `stage`, which all the streams share.
bool prove_packed_stream(Proof *proof, const Stream *stream, Cover *stage);

#endif
