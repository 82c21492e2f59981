#include "plan/defaults.h"

#include "plan/plan.h"

typedef struct {
  MmaId mma;
  Shape tile;
  int cluster_m;   // 0 to derive it
  int align_bytes; // likewise
} Choice;

// Each list ends with an empty tile.
static const Choice kTensorCore[] = {{MMA_WGMMA, {128, 256, 64}, 2, 0},
                                     {MMA_WGMMA, {128, 128, 64}, 0, 0},
                                     {MMA_WGMMA, {64, 64, 64}, 0, 0},
                                     {0}};
static const Choice kAlignedF32[] = {{MMA_SIMT, {128, 128, 8}, 0, 16}, {0}};
static const Choice kAnyAlignment[] = {
    {MMA_SIMT, {128, 128, 8}, 0, 0}, {MMA_SIMT, {64, 64, 8}, 0, 0}, {0}};

static int add(const Choice *choice, const Operation *operation, Setting arch,
               KernelRequest *requests) {
  int count = 0;
  for (; choice->tile.m != 0; ++choice) {
    Setting *settings = requests[count].settings;
    requests[count++] = (KernelRequest){0};
    settings[KEY_ARCH] = arch;
    settings[KEY_MMA] = setting_of((int)choice->mma, kPartOmitted, kPartOmitted);
    settings[KEY_TILE] = setting_of(choice->tile.m, choice->tile.n, choice->tile.k);
    if (choice->cluster_m)
      settings[KEY_CLUSTER] = setting_of(choice->cluster_m, 1, kPartOmitted);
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
