// cuBLASLt, as the peer that bench compares with.
#ifndef BENCH_CUBLASLT_H
#define BENCH_CUBLASLT_H

#include "bench/route.h"
#include "bench/timing.h"

enum { kMaxPeerChoices = 16 };

typedef struct Peer Peer;

// Null if the library is missing.
Peer *peer_open(Gpu *gpu);
void peer_close(Peer *peer);
const char *peer_version(const Peer *peer);

// A route's product for one problem. A gated operation's is one product with both B matrices,
// which must be joined.
typedef struct PeerProduct PeerProduct;

// Asks the heuristics, and sets `choices` to how many they gave. The problem is packed.
PeerProduct *peer_prepare(Peer *peer, const Route *route, const Problem *problem, int *choices);
void peer_forget(PeerProduct *product);
// Enqueues one of those choices, on a problem that differs only in its addresses.
bool peer_launch(PeerProduct *product, int choice, const Problem *problem);

#endif
