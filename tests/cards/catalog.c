// The catalog of fleet.yaml on the stand-in runtime. It prints what it finds, for the test's script
// to judge.
//
// usage: catalog types|loads|OPERATION [K]|force|green
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cards.h"
#include "fleet.h"

typedef struct {
  int status;
  const fleet_kernel *kernel; // that was selected
  char why[1 << 16];
} Result;

// Far from each other, and never read.
static void *address(uintptr_t index) {
  return (void *)(index << 40); // NOLINT(performance-no-int-to-ptr)
}

// `forced` may be null.
typedef const Result *(*Call)(int m, int k, const fleet_kernel *forced);

#define TYPES(X) X(bf16) X(f16) X(tf32) X(f32) X(f64) X(e4m3) X(e5m2) X(s8) X(u8)
#define OTHERS(X) X(hopper) X(ampere_and_hopper) X(newest_aligned_only)

#define DEFINE_CALL(op)                                                                            \
  static const Result *call_##op(int m, int k, const fleet_kernel *forced) {                       \
    static Result result;                                                                          \
    fleet_##op##_args g = fleet_##op##_init(m, 4096, k);                                           \
    g.a = address(1);                                                                              \
    g.b = address(2);                                                                              \
    g.d = address(3);                                                                              \
    result.status = forced ? fleet_##op##_with(forced, &g, NULL) : fleet_##op(&g, NULL);           \
    result.kernel = fleet_##op##_select(&g);                                                       \
    fleet_##op##_why(&g, result.why, sizeof result.why);                                           \
    return &result;                                                                                \
  }
TYPES(DEFINE_CALL)
OTHERS(DEFINE_CALL)

#define ENTRY(op) {#op, call_##op},
static const struct {
  const char *name;
  Call call;
} kTypes[] = {TYPES(ENTRY)}, kOthers[] = {OTHERS(ENTRY)};

// The script defines these. They are the host stubs of the kernels, in the catalog's order.
extern const void *const kStubs[];

static void print_result(const Result *result) {
  puts(result->status == FLEET_OK ? result->kernel->name : fleet_strerror(result->status));
}

static void print_selections(void) {
  static const int kRows[] = {16, 512, 4096};
  for (size_t i = 0; i < sizeof kTypes / sizeof *kTypes; ++i)
    for (size_t j = 0; j < sizeof kRows / sizeof *kRows; ++j)
      print_result(kTypes[i].call(kRows[j], 4096, NULL));
}

static void print_loaded(void) {
  int count = 0;
  const fleet_kernel *kernels = fleet_kernels(&count);
  fleet_prepare();
  for (int i = 0; i < count; ++i)
    for (int j = 0; j < runtime_record.loaded_count; ++j)
      if (runtime_record.loaded[j] == kStubs[i])
        puts(kernels[i].name);
}

// Forces bf16's first kernel for sm_80 that fits the card, before and after a reset of the device.
static bool force_older_kernel(void) {
  const fleet_kernel *kernels = fleet_kernels(NULL);
  int index = 0;
  while (strcmp(kernels[index].arch, "sm_80") != 0 ||
         kernels[index].shared_bytes > card_at(0)->block_shared_kib << 10)
    ++index;
  for (int turn = 0; turn < 2; ++turn) {
    runtime_record = (RuntimeRecord){0};
    fleet_prepare();
    const Result *result = call_bf16(512, 4096, &kernels[index]);
    if (result->status != FLEET_OK || runtime_record.launched != kStubs[index])
      return false;
    print_result(result);
  }
  return true;
}

// The grids of a persistent kernel in the primary context, a green one and the primary one again.
static void print_grids(void) {
  for (int turn = 0; turn < 3; ++turn) {
    card_in_green_context = turn == 1;
    call_hopper(4096, 4096, NULL);
    printf("%u ", runtime_record.grid_blocks);
  }
}

int main(int argc, char **argv) {
  const char *task = argc > 1 ? argv[1] : "";
  if (strcmp(task, "types") == 0)
    print_selections();
  if (strcmp(task, "loads") == 0)
    print_loaded();
  if (strcmp(task, "force") == 0 && !force_older_kernel())
    return EXIT_FAILURE;
  if (strcmp(task, "green") == 0)
    print_grids();
  for (size_t i = 0; i < sizeof kOthers / sizeof *kOthers; ++i) {
    if (strcmp(task, kOthers[i].name) == 0) {
      const Result *result =
          kOthers[i].call(4096, argc > 2 ? (int)strtol(argv[2], NULL, 10) : 4096, NULL);
      print_result(result);
      fputs(result->why, stdout);
    }
  }
  return runtime_record.pending_error; // the application must see none
}
