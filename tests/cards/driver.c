// A stand-in for the driver, NVRTC and cuBLASLt, with the cards of cards.h. It compiles and runs
// nothing, finds every result right, and times every kernel alike. It prints the name of each file
// that it is given to compile. The functions that have nothing to do come from the test's script.
#include <stdio.h>
#include <string.h>

#include "cards.h"
#include "cuda/driver.h"

enum { kInvalidValue = 1, kNoDevice = 100, kInvalidDevice = 101 };

int cuInit(unsigned flags) {
  (void)flags;
  return card_at(0) ? 0 : kNoDevice;
}

int cuDriverGetVersion(int *release) {
  *release = 13000;
  return 0;
}

int cuDeviceGet(int *device, int ordinal) {
  *device = ordinal;
  return card_at(ordinal) ? 0 : kInvalidDevice;
}

int cuCtxGetDevice(int *device) { return cuDeviceGet(device, 0); }
int cuCtxGetCurrent(void **context) { return card_get_context(context); }

int cuDeviceGetName(char *name, int bytes, int device) {
  snprintf(name, (size_t)bytes, "%s", card_at(device)->name);
  return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  *value = card_attribute(card_at(device), attribute);
  return 0;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device) {
  (void)device;
  *bytes = (size_t)1 << 30;
  return 0;
}

// The address is never read.
int cuMemAlloc_v2(uintptr_t *memory, size_t bytes) {
  static uintptr_t next = (uintptr_t)1 << 44;
  *memory = next;
  next += (bytes / 4096 + 1) * 4096;
  return 0;
}

int cuMemcpyDtoH_v2(void *to, const void *from, size_t bytes) {
  (void)from;
  memset(to, 0, bytes);
  return 0;
}

int cuLibraryLoadData(const void **library, const void *image) {
  *library = image;
  return 0;
}

int cuLibraryGetKernel(void **kernel, void *library) {
  *kernel = library;
  return 0;
}

int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, void *function, int threads,
                                                size_t shared_bytes) {
  (void)function;
  *blocks = card_blocks_per_sm(card_at(0), threads, shared_bytes);
  return 0;
}

int cuOccupancyMaxActiveClusters(int *clusters, void *function, const DriverLaunchConfig *config) {
  (void)function;
  const int blocks = (int)config->attributes[0].value[0];
  *clusters = card_context_sms() / blocks;
  return blocks > card_at(0)->most_cluster_blocks ? kDriverInvalidClusterSize : 0;
}

// The stream's clock. A graph's handle is the time of what was captured.
enum { kLaunchMicroseconds = 2, kCublasLtMicroseconds = 4 };
static uintptr_t now_microseconds, capture_microseconds, event_microseconds[2];

int cuLaunchKernelEx(void) {
  now_microseconds += kLaunchMicroseconds;
  return 0;
}

int cublasLtMatmul(void) {
  now_microseconds += kCublasLtMicroseconds;
  return 0;
}

int cuStreamBeginCapture_v2(void) {
  capture_microseconds = now_microseconds;
  return 0;
}

int cuStreamEndCapture(void *stream, uintptr_t *graph) {
  (void)stream;
  *graph = now_microseconds - capture_microseconds;
  return 0;
}

int cuGraphInstantiateWithFlags(uintptr_t *executable, uintptr_t graph) {
  *executable = graph;
  return 0;
}

int cuGraphLaunch(uintptr_t executable) {
  now_microseconds += executable;
  return 0;
}

int cuEventRecord(void) {
  event_microseconds[0] = event_microseconds[1];
  event_microseconds[1] = now_microseconds;
  return 0;
}

int cuEventElapsedTime(float *milliseconds) {
  *milliseconds = (float)(event_microseconds[1] - event_microseconds[0]) / 1000;
  return 0;
}

int cublasLtMatmulAlgoGetHeuristic(void *handle, void *description, void *a, void *b, void *c,
                                   void *d, void *preference, int most, void *results, int *count) {
  (void)handle, (void)description, (void)a, (void)b, (void)c, (void)d, (void)preference;
  (void)results;
  *count = most;
  return 0;
}

static const int kCompilerArchs[] = {70, 75, 80, 86, 87, 89, 90, 100, 110, 120, 121};

int nvrtcVersion(int *major, int *minor) {
  *major = 13;
  *minor = 0;
  return 0;
}

int nvrtcGetNumSupportedArchs(int *count) {
  *count = COUNT_OF(kCompilerArchs);
  return 0;
}

int nvrtcGetSupportedArchs(int *capabilities) {
  memcpy(capabilities, kCompilerArchs, sizeof kCompilerArchs);
  return 0;
}

int nvrtcCreateProgram(void **program, const char *source, const char *name) {
  (void)program;
  fprintf(stderr, "compiling %s\n", name);
  return source ? 0 : kInvalidValue;
}
