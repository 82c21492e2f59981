// Checks gen/cuda and gen/bench against the real toolkit. Compiling this file compares their
// declarations with NVIDIA's headers. Running it compiles a config's kernels with NVRTC.
//
// usage: toolkit CONFIG
#include <cuda.h>
#include <stddef.h>
#include <stdlib.h>

#include "bench/baseline_routes.h"
#include "bench/cublaslt_api.h"
#include "config/load.h"
#include "cuda/driver.h"
#include "cuda/nvrtc.h"
#include "emit/emit.h"

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours)

SAME(kDriverNotReady, CUDA_ERROR_NOT_READY);
SAME(kDriverInvalidClusterSize, CUDA_ERROR_INVALID_CLUSTER_SIZE);
SAME(kDriverSmCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
SAME(kDriverSmKhz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
SAME(kDriverMemoryKhz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
SAME(kDriverMemoryBusBits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
SAME(kDriverCapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
SAME(kDriverCapabilityMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
SAME(kDriverSharedBytesOptIn, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
SAME(kDriverMaxDynamicSharedBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
SAME(kDriverClusterDimension, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
SAME(kDriverProgrammaticSerialization, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
SAME(kDriverCaptureRelaxed, CU_STREAM_CAPTURE_MODE_RELAXED);
SAME(sizeof(DriverLaunchAttribute), sizeof(CUlaunchAttribute));
SAME(offsetof(DriverLaunchAttribute, value), offsetof(CUlaunchAttribute, value));
SAME(sizeof(DriverLaunchConfig), sizeof(CUlaunchConfig));
SAME(offsetof(DriverLaunchConfig, attributes), offsetof(CUlaunchConfig, attrs));
SAME(sizeof(TensorMap), sizeof(CUtensorMap));
#if CUDA_VERSION >= 12040
SAME(LAUNCHER_RESOURCE_SMS, CU_DEV_RESOURCE_TYPE_SM);
SAME(offsetof(LauncherResource, sm_count), offsetof(CUdevResource, sm.smCount));
_Static_assert(sizeof(LauncherResource) >= sizeof(CUdevResource), "LauncherResource");
#endif

#if __has_include(<cublasLt.h>)
#include <cublasLt.h>
SAME(kLtF32, CUDA_R_32F);
SAME(kLtF64, CUDA_R_64F);
SAME(kLtF16, CUDA_R_16F);
SAME(kLtBf16, CUDA_R_16BF);
SAME(kLtS8, CUDA_R_8I);
SAME(kLtU8, CUDA_R_8U);
SAME(kLtS32, CUDA_R_32I);
SAME(kLtE4m3, CUDA_R_8F_E4M3);
SAME(kLtE5m2, CUDA_R_8F_E5M2);
SAME(kLtComputeF16, CUBLAS_COMPUTE_16F);
SAME(kLtComputeS32, CUBLAS_COMPUTE_32I);
SAME(kLtComputeTf32, CUBLAS_COMPUTE_32F_FAST_TF32);
SAME(kLtFastAccum, CUBLASLT_MATMUL_DESC_FAST_ACCUM);
SAME(kLtComputeF32, CUBLAS_COMPUTE_32F);
SAME(kLtComputeF64, CUBLAS_COMPUTE_64F);
SAME(kLtTransposeA, CUBLASLT_MATMUL_DESC_TRANSA);
SAME(kLtTransposeB, CUBLASLT_MATMUL_DESC_TRANSB);
SAME(kLtBatchCount, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT);
SAME(kLtBatchStride, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET);
SAME(kLtMaxWorkspaceBytes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES);
SAME(kLtEpilogue, CUBLASLT_MATMUL_DESC_EPILOGUE);
SAME(kLtBias, CUBLASLT_MATMUL_DESC_BIAS_POINTER);
SAME(kLtBiasStride, CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE);
SAME(kLtBiasType, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE);
SAME(kLtAux, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER);
SAME(kLtAuxLd, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD);
SAME(kLtAuxStride, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE);
SAME(kLtScaleA, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER);
SAME(kLtScaleB, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER);
SAME(kLtScaleModeA, CUBLASLT_MATMUL_DESC_A_SCALE_MODE);
SAME(kLtScaleModeB, CUBLASLT_MATMUL_DESC_B_SCALE_MODE);
SAME(kLtScaleByVector, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F);
SAME(kLtScaleBy1x128, CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F);
SAME(kLtScaleBy128x128, CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F);
SAME(kLtEpilogueDefault, CUBLASLT_EPILOGUE_DEFAULT);
SAME(kLtEpilogueRelu, CUBLASLT_EPILOGUE_RELU);
SAME(kLtEpilogueBias, CUBLASLT_EPILOGUE_BIAS);
SAME(kLtEpilogueGelu, CUBLASLT_EPILOGUE_GELU);
SAME(kLtEpilogueGeluAux, CUBLASLT_EPILOGUE_GELU_AUX);
SAME(kLtEpilogueGeluAux | kLtEpilogueBias, CUBLASLT_EPILOGUE_GELU_AUX_BIAS);
SAME(sizeof(LtHeuristicResult), sizeof(cublasLtMatmulHeuristicResult_t));
static const int kSkipped = 0;
#else
static const int kSkipped = 1;
#endif

int main(int argc, char **argv) {
  Arena arena = {0};
  Diagnostics diagnostics = {.arena = &arena, .path = argv[argc - 1]};
  const Catalog catalog = catalog_plan(config_load(&diagnostics), &diagnostics);
  const TemplateSet templates = {.files = kBuiltinTemplates};
  Runner runner = {.arena = &arena,
                   .templates = &templates,
                   .catalog = &catalog,
                   .error = "the config has errors"};

  int count = catalog.kernel_count;
  const int most = count + 2 + kMaxRoutes * catalog.config.operation_count;
  Compilation *compilations = ARENA_ARRAY(&arena, Compilation, most);
  const void **cubins = ARENA_ARRAY(&arena, const void *, most);
  for (int i = 0; i < count; ++i) {
    const Kernel *kernel = &catalog.kernels[i];
    compilations[i] =
        (Compilation){.name = kernel->name,
                      .source = emit_kernel(&arena, &templates, &catalog, kernel, &runner.error),
                      .arch = kernel->plan.arch->name,
                      .cubin = &cubins[i]};
  }
  for (int i = 0; i < catalog.config.operation_count; ++i) {
    Route routes[kMaxRoutes];
    for (int r = routes_find(&arena, &catalog.config.operations[i], routes) - 1; r >= 0; --r) {
      if (!routes[r].rest || operation_scales_d(routes[r].rest)) // a scaled D has no baseline
        continue;
      compilations[count] = (Compilation){
          .name = "elementwise",
          .source = emit_elementwise(&arena, &templates, routes[r].rest, routes[r].result,
                                     kArchs[ARCH_SM90A].compute_capability, &runner.error),
          .arch = "sm_90",
          .cubin = &cubins[count]};
      ++count;
    }
  }
  compilations[count] = (Compilation){.name = "timing",
                                      .source = emit_timing(&arena, &templates, &runner.error),
                                      .arch = "sm_80",
                                      .cubin = &cubins[count]};
  ++count;
  compilations[count] = (Compilation){.name = "reference",
                                      .source = emit_reference(&arena, &templates),
                                      .arch = "sm_80",
                                      .cubin = &cubins[count]};
  bool emitted = diagnostics.error_count == 0;
  for (int i = 0; i <= count; ++i)
    emitted &= compilations[i].source != NULL;
  const bool ok = emitted && nvrtc_compile(&runner, compilations, count + 1);
  if (!ok)
    printf("%s: %s\n", runner.missing ? "skipped" : "FAILED", runner.error);
  if (kSkipped)
    puts("skipped the comparison with cublasLt.h: this toolkit has no cuBLAS");
  const int failed = !ok && !runner.missing;
  printf("%d passed, %d failed, %d skipped\n", ok ? count + 1 : 0, failed,
         kSkipped + runner.missing);
  arena_free(&arena);
  return failed;
}
