// A route, made ready for one problem: cuBLASLt's product and then the elementwise kernel.
#ifndef BENCH_BASELINE_H
#define BENCH_BASELINE_H

#include "bench/cublaslt.h"
#include "bench/elementwise.h"

typedef struct {
  Gpu *gpu;
  const Route *route;
  PeerProduct *product;
  int choices;
  Elementwise elementwise;
  unsigned char *sums; // for a product that D cannot hold meanwhile
  size_t sums_bytes;
} Rival;

// The problem is packed, with any second B joined to the first. Close it even if this fails.
bool rival_open(Rival *rival, Gpu *gpu, Peer *peer, const Route *route, const Problem *problem);
void rival_close(Rival *rival);
// With one of cuBLASLt's choices. A bare one stops after the product.
Contender rival_contender(Rival *rival, int choice, bool bare);

#endif
