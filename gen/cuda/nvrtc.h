// Compiles CUDA source to machine code in memory, or to PTX for a card that is newer than NVRTC.
// It needs no GPU.
#ifndef CUDA_NVRTC_H
#define CUDA_NVRTC_H

#include "cuda/runner.h"

typedef struct {
  const char *name, *source;
  const char *arch;   // such as sm_90a
  const void **cubin; // where the result goes; it lives in the runner's arena
} Compilation;

// The compilation of the catalog's kernel `index`. Its source is null on failure.
Compilation nvrtc_kernel_compilation(Runner *runner, int compute_capability, int index,
                                     const void **cubin);

// Lists a compilation for each of the catalog's kernels that the device can run. Its result will go
// to `cubins`, at the kernel's index. Returns their number, or 0 on failure.
int nvrtc_list_kernels(Runner *runner, const LauncherDevice *device, const void **cubins,
                       Compilation *compilations);

// Compiles in parallel, and through the runner's cache if it has one. Fails if any does not
// compile, or if ptxas has serialised its wgmma; the others still get their results.
bool nvrtc_compile(Runner *runner, Compilation *compilations, int count);

#endif
