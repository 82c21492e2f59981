// cuBLASLt, as the peer that bench compares with.
#ifndef RUN_PEER_H
#define RUN_PEER_H

#include "run/timing.h"

enum { kMaxPeerChoices = 16 };

typedef struct Peer Peer;

// Null if the library is missing.
Peer *peer_open(Gpu *gpu);
void peer_close(Peer *peer);
const char *peer_version(const Peer *peer);

// Asks the heuristics for a problem with beta 0, and returns how many choices they gave.
int peer_prepare(Peer *peer, const Operation *operation, const Problem *problem);
// Enqueues one of those choices, on a problem that differs only in its addresses.
bool peer_launch(Peer *peer, int choice, const Problem *problem);

#endif
