#include "plan/defaults.h"

#include "plan/plan.h"

typedef struct {
  MmaId mma;
  Shape tile;
  int align_bytes; // 0 to derive it
} Choice;

// Each list ends with an empty tile. None has a cluster, since multicast measures no faster on an
// H100 and costs short problems about a microsecond.
static const Choice kTensorCore[] = {{MMA_WGMMA, {128, 256, 64}, 0},
                                     {MMA_WGMMA, {128, 128, 64}, 0},
                                     {MMA_WGMMA, {64, 128, 64}, 0},
                                     {MMA_WGMMA, {64, 64, 64}, 0},
                                     {0}};
static const Choice kAlignedF32[] = {{MMA_SIMT, {128, 128, 8}, 16}, {0}};
static const Choice kAnyAlignment[] = {
    {MMA_SIMT, {128, 128, 8}, 0}, {MMA_SIMT, {64, 64, 8}, 0}, {0}};

static int add(const Choice *choice, const Operation *operation, Setting arch,
               KernelRequest *requests) {
  int count = 0;
  for (; choice->tile.m != 0; ++choice) {
    Setting *settings = requests[count].settings;
    requests[count++] = (KernelRequest){0};
    settings[KEY_ARCH] = arch;
    // Without wgmma, `mma` is left to be derived, so that a 16-bit type gets its warning.
    if (kArchs[arch.part[0]].has_wgmma)
      settings[KEY_MMA] = setting_of((int)choice->mma, kPartOmitted, kPartOmitted);
    settings[KEY_TILE] = setting_of(choice->tile.m, choice->tile.n, choice->tile.k);

    if (choice->align_bytes)
      settings[KEY_ALIGN] = setting_of(choice->align_bytes / kTypes[operation->a.type].bytes,
                                       kPartOmitted, kPartOmitted);
  }
  return count;
}

int default_requests(const Operation *operation, Setting arch,
                     KernelRequest requests[kMaxDefaultKernels]) {
  const bool tensor_cores = kArchs[arch.part[0]].has_wgmma && kTypes[operation->a.type].bytes == 2;
  int count = 0;
  if (tensor_cores)
    count = add(kTensorCore, operation, arch, requests);
  else if (operation->accumulator == TYPE_F32)
    count = add(kAlignedF32, operation, arch, requests);
  return count + add(kAnyAlignment, operation, arch, requests + count);
}
