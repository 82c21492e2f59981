// The cards that the stand-ins for the CUDA runtime and the driver can show.
#ifndef CARDS_H
#define CARDS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  const char *id, *name;
  int compute_capability, sm_count, sm_threads, block_shared_kib;
  int memory_khz, bus_bits, sm_khz;
  int most_cluster_blocks; // larger clusters are an invalid size
} Card;

// The variable CARDS lists the machine's cards by id, as in "a100,rtx5090". Null past its end.
const Card *card_at(int ordinal);
// The runtime and the driver number their attributes alike.
int card_attribute(const Card *card, int attribute);
int card_blocks_per_sm(const Card *card, int threads, size_t shared_bytes);

// The first card's current context: its primary one, or a green one with kGreenSms SMs.
enum { kGreenSms = 16 };
extern bool card_in_green_context;
int card_context_sms(void);
// cuCtxGetCurrent and cuCtxGetDevResource.
int card_get_context(void **context);
int card_get_resource(void *context, void *resource, int type);

// What the stand-in for the runtime has seen.
enum { kMaxLoads = 1024 };
typedef struct {
  const void *loaded[kMaxLoads]; // the functions that were given shared memory
  int loaded_count;
  const void *launched; // the latest such function to be launched
  unsigned grid_blocks;
  int pending_error; // for cudaGetLastError
} RuntimeRecord;
extern RuntimeRecord runtime_record;

#endif
