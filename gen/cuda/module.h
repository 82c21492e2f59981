// Loads a cubin and launches its functions.
//
// A module is what the driver calls a library. Unlike a CUmodule it belongs to no context, so any
// thread may launch it in whichever context is current, even after a cudaDeviceReset.
#ifndef CUDA_MODULE_H
#define CUDA_MODULE_H

#include "cuda/driver.h"

enum { kModuleFunctions = LAUNCHER_PASSES };

// The functions to look up in a cubin. Entries may be null.
typedef struct {
  const char *of[kModuleFunctions];
} ModuleNames;

typedef struct {
  void *library;                     // null if nothing is loaded
  void *functions[kModuleFunctions]; // in the order of their names
} Module;

// The names of a GEMM kernel's functions, indexed by pass.
ModuleNames module_kernel_names(Arena *arena, const Kernel *kernel);

// `module` must start zeroed. Unload it even if this fails.
bool module_load(const Driver *driver, const void *cubin, ModuleNames names, Module *module,
                 DriverError *error);
void module_unload(const Driver *driver, const Module *module);

// Makes a GEMM kernel ready to launch on `device`, whose context must be current, and records how
// many of its blocks can be resident there. If none can, that is `residency`'s status, not a
// failure.
bool module_prepare_kernel(const Driver *driver, const Module *module, const LauncherKernel *kernel,
                           int device, const LauncherDevice *limits, LauncherResidency *residency,
                           DriverError *error);

// Enqueues the module's function number `function`.
bool module_launch(const Driver *driver, const Module *module, int function,
                   const LauncherGrid *grid, void **arguments, void *stream, DriverError *error);
// Enqueues one pass of a GEMM kernel.
bool module_launch_pass(const Driver *driver, const Module *module, LauncherPass pass,
                        LauncherLaunch *launch, void *stream, DriverError *error);

#endif
