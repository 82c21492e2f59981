// What kernels need of the CUDA toolkit that compiles them.
#include "base/numbers.h"
#include "emit/bindings.h"
#include "hw/toolkit.h"

const char *bind_gencode(Arena *arena, const Plan *plan) {
  const int capability = plan->arch->compute_capability;
  // -arch=sm_90a would also make a pass for plain sm_90, to no use. -arch=sm_NN embeds PTX too.
  return plan_traits(plan)->exact_architecture
             ? arena_format(arena, "-gencode=arch=compute_%da,code=sm_%da", capability, capability)
             : arena_format(arena, "-arch=sm_%d", capability);
}

static bool converts_fp8(const Operation *op) {
  for (const Tensor *x = op->tensors; x < op->tensors + op->tensor_count; ++x)
    if (x->role == LAUNCHER_ROLE_OUTPUT || x->scale.computed ? type_is_fp8(x->type)
                                                             : x->type == TYPE_E4M3)
      return true;
  return operation_is_packed(op) && op->a.weights.scale_type == GROUP_SCALE_E4M3;
}

static int least_cuda(const Plan *plan) {
  const bool uses_mma_sync =
      plan_traits(plan)->tensor_cores && !plan_traits(plan)->exact_architecture;
  if (uses_mma_sync && type_is_fp8(plan->product.a.type))
    return kCudaOfFp8MmaSync;
  if (plan->arch == &kArchs[ARCH_SM89] && converts_fp8(&plan->product))
    return kCudaOfFp8ConversionOnSm89;
  return plan->split == LAUNCHER_SPLIT_CLUSTER ? kCudaOfStAsync : kCudaOfRuntimeCalls;
}

// Messages advise the oldest supported release, so that one upgrade serves every kernel.
static json_t *bind_releases(Arena *arena, int least) {
  return BIND(json_object(), {"least_number", json_integer(least)},
              {"least", json_string(cuda_release_name(arena, least))},
              {"supported", json_string(cuda_release_name(arena, kOldestSupportedCuda))});
}

json_t *bind_kernel_toolkit(Arena *arena, const Plan *plan) {
  enum { kCudaArchPerCapability = 10 }; // __CUDA_ARCH__ is 800 for sm_80
  const int capability = min_int(plan->arch->compute_capability, kPortableCapability);
  return BIND(bind_releases(arena, least_cuda(plan)),
              {"cuda_arch", json_integer((json_int_t)capability * kCudaArchPerCapability)},
              {"exact_architecture", json_boolean(plan_traits(plan)->exact_architecture)});
}

json_t *bind_catalog_toolkit(Arena *arena, const Catalog *catalog) {
  int least = kCudaOfRuntimeCalls;
  for (int i = 0; i < catalog->kernel_count; ++i)
    least = max_int(least, least_cuda(&catalog->kernels[i].plan));
  return bind_releases(arena, least);
}
