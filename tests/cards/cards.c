#include "cards.h"

#include <cuda.h>
#include <stdlib.h>
#include <string.h>

// clang-format off
static const Card kCards[] = {
    // id       name                                 cc  SMs threads KiB memory kHz  bus   SM kHz cluster
    {"gtx1080", "NVIDIA GeForce GTX 1080",           61,  20, 2048,  48,  5005000,  256, 1733000, 1},
    {"v100",    "Tesla V100-SXM2-16GB",              70,  80, 2048,  96,   877000, 4096, 1530000, 1},
    {"a100",    "NVIDIA A100-SXM4-80GB",             80, 108, 2048, 163,  1593000, 5120, 1410000, 1},
    {"rtx3090", "NVIDIA GeForce RTX 3090",           86,  82, 1536,  99,  9751000,  384, 1695000, 1},
    {"orin",    "Orin",                              87,  16, 1536, 163,  3200000,  256, 1300000, 1},
    {"rtx4090", "NVIDIA GeForce RTX 4090",           89, 128, 1536,  99, 10501000,  384, 2520000, 1},
    {"h100",    "NVIDIA H100 80GB HBM3",             90, 132, 2048, 227,  2619000, 5120, 1980000, 8},
    {"mig",     "NVIDIA H100 80GB HBM3 MIG 1g.10gb", 90,  16, 2048, 227,  2619000,  640, 1980000, 2},
    {"b200",    "NVIDIA B200",                      100, 148, 2048, 227,  3996000, 7680, 1965000, 8},
    {"thor",    "NVIDIA Thor",                      110,  20, 1536, 227,  4266000,  256, 1575000, 8},
    {"rtx5090", "NVIDIA GeForce RTX 5090",          120, 170, 1536,  99, 14001000,  512, 2407000, 8},
    {"gb10",    "NVIDIA GB10",                      121,  48, 1536,  99,  4266000,  256, 2418000, 8}};
// clang-format on

bool card_in_green_context;

const Card *card_at(int ordinal) {
  const char *id = getenv("CARDS");
  for (; id && ordinal > 0; --ordinal)
    id = strchr(id, ',') ? strchr(id, ',') + 1 : NULL;
  for (size_t i = 0; id && i < sizeof kCards / sizeof *kCards; ++i)
    if (strncmp(id, kCards[i].id, strlen(kCards[i].id)) == 0)
      return &kCards[i];
  return NULL;
}

int card_attribute(const Card *card, int attribute) {
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
    return card->compute_capability / 10;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
    return card->compute_capability % 10;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
    return card->sm_count;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
    return card->block_shared_kib << 10;
  case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE:
    return card->memory_khz;
  case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH:
    return card->bus_bits;
  case CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
    return card->sm_khz;
  default:
    return 0;
  }
}

// Registers are taken to hold no more than two blocks.
int card_blocks_per_sm(const Card *card, int threads, size_t shared_bytes) {
  const bool two_fit =
      2 * threads <= card->sm_threads && 2 * shared_bytes < (size_t)card->block_shared_kib << 10;
  return two_fit ? 2 : 1;
}

int card_context_sms(void) { return card_in_green_context ? kGreenSms : card_at(0)->sm_count; }

int card_get_context(void **context) {
  static char handles[2];
  *context = &handles[card_in_green_context];
  return CUDA_SUCCESS;
}

int card_get_resource(void *context, void *resource, int type) {
  (void)context;
  ((CUdevResource *)resource)->sm.smCount = (unsigned)card_context_sms();
  return type == CU_DEV_RESOURCE_TYPE_SM ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
