#include "plan/defaults.h"

#include "base/numbers.h"
#include "plan/plan.h"

typedef struct {
  Shape tile;      // K counts steps
  int align_bytes; // at least one element
} Choice;

// Each list ends with an empty tile. None has a cluster, since multicast measures no faster on an
// H100 and costs short problems about a microsecond.
static const Choice kWgmma[] = {
    {{128, 256, 4}, 16}, {{128, 128, 4}, 16}, {{64, 128, 4}, 16}, {{64, 64, 4}, 16}, {{0}, 0}};
static const Choice kMmaSync[] = {
    {{128, 256, 4}, 16}, {{128, 128, 2}, 16}, {{64, 64, 4}, 16}, {{0}, 0}};
static const Choice kMmaSyncF64[] = {{{128, 128, 4}, 16}, {{64, 64, 4}, 16}, {{0}, 0}};
static const Choice kVolta[] = {{{128, 128, 4}, 16}, {{64, 64, 4}, 16}, {{0}, 0}};
static const Choice kSimt[] = {{{128, 128, 8}, 16}, {{128, 128, 8}, 1}, {{64, 64, 8}, 1}, {{0}, 0}};
// For rows that only the narrowest cp.async can copy: the first that fits.
static const Choice kWordAligned[] = {{{128, 128, 4}, 4}, {{128, 64, 2}, 4}, {{0}, 0}};
// The last is small enough for the shared memory of every later GPU.
static const Choice kUnaligned[] = {{{128, 64, 2}, 1}, {{64, 64, 2}, 1}, {{0}, 0}};

// `mma` is left to be derived, so that a narrow type without tensor cores gets its warning. A
// choice that does not fit the architecture or the type is left out.
static int add(const Choice *choice, int most, const Operation *operation, Setting arch,
               KernelRequest *requests) {
  int count = 0;
  for (; choice->tile.m != 0 && count < most; ++choice) {
    KernelRequest *request = &requests[count];
    const int align = max_int(1, choice->align_bytes / kTypes[operation->a.type].bytes);
    *request = (KernelRequest){
        .settings = {
            [KEY_ARCH] = arch, [KEY_ALIGN] = setting_of(align, kPartOmitted, kPartOmitted)}};
    Refusal refusal;
    Plan plan;
    const int step_k = plan_step_k(operation, plan_derive_mma(operation, request, &refusal));
    request->settings[KEY_TILE] =
        setting_of(choice->tile.m, choice->tile.n, choice->tile.k * step_k);
    count += plan_kernel(operation, request, &plan, &refusal);
  }
  return count;
}

int default_requests(const Operation *operation, Setting arch,
                     KernelRequest requests[kMaxDefaultKernels]) {
  static const Choice *const kAligned[MMA_COUNT] = {
      [MMA_SIMT] = kSimt, [MMA_VOLTA] = kVolta, [MMA_MMA_SYNC] = kMmaSync, [MMA_WGMMA] = kWgmma};
  Refusal refusal;
  const MmaId mma =
      plan_derive_mma(operation, &(KernelRequest){.settings = {[KEY_ARCH] = arch}}, &refusal);
  const bool f64 = mma == MMA_MMA_SYNC && operation->a.type == TYPE_F64;
  int count = add(f64 ? kMmaSyncF64 : kAligned[mma], kMaxDefaultKernels, operation, arch, requests);
  if (mma == MMA_SIMT) // its list takes any alignment
    return count;
  count += add(kWordAligned, 1, operation, arch, requests + count);
  return count + add(kUnaligned, kMaxDefaultKernels - count, operation, arch, requests + count);
}
