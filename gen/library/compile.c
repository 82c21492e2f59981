// From a config's text to a catalog that can be called.
#include <limits.h>
#include <stddef.h>

#include "base/text.h"
#include "config/load.h"
#include "config/names.h"
#include "cuda/cache.h"
#include "cuda/nvrtc.h"
#include "library/launcher_hooks.h"
#include "library/on_demand.h"
#include "plan/cards.h"
#include "plan/standing.h"

const char *tilegen_version(void) { return TILEGEN_VERSION; }

// Gives a tensor three statuses of its own.
static LauncherFaults add_statuses(tilegen_catalog *catalog, const char *name) {
  const int first = TILEGEN_ERROR_FIRST_EXTRA + catalog->extra_message_count;
  for (int field = 0; field < COUNT_OF(kTensorFieldPrefixes); ++field)
    *ARENA_PUSH(&catalog->arena, catalog->extra_messages, catalog->extra_message_count) =
        name_tensor_field_fault(&catalog->arena, name, field);
  return plan_own_faults(first);
}

static void describe_operation(tilegen_catalog *catalog, int index) {
  const Operation *op = &catalog->planned.config.operations[index];
  const KernelRange *range = &catalog->planned.ranges[index];
  struct tilegen_operation *own = &catalog->operations[index];
  own->operation = op;
  own->function = (LauncherFunction){.catalog = &catalog->launcher,
                                     .operation = plan_launcher_operation(op),
                                     .first = range->first,
                                     .count = range->count,
                                     .general_count = range->general_count,
                                     .tuned = range->tuned,
                                     .tuned_count = range->tuned_count};
  for (int i = 0; i < op->tensor_count; ++i) {
    own->fields[i] = library_tensor_fields(op, i);
    if (operation_has_own_statuses(op, i))
      own->function.operation.tensors[i].faults = add_statuses(catalog, op->tensors[i].name);
  }
}

static void describe(tilegen_catalog *catalog) {
  Arena *arena = &catalog->arena;
  const Catalog *planned = &catalog->planned;
  LauncherKernel *kernels = ARENA_ARRAY(arena, LauncherKernel, planned->kernel_count);
  for (int i = 0; i < planned->kernel_count; ++i)
    kernels[i] = plan_launcher_kernel(&planned->kernels[i].plan);
  catalog->launcher.kernels = kernels;
  catalog->launcher.count = planned->kernel_count;
  catalog->modules = ARENA_ARRAY(arena, Module, planned->kernel_count);
  catalog->operations =
      ARENA_ARRAY(arena, struct tilegen_operation, planned->config.operation_count);
  const LauncherFunction **functions =
      ARENA_ARRAY(arena, const LauncherFunction *, planned->config.operation_count + 1);
  for (int i = 0; i < planned->config.operation_count; ++i) {
    describe_operation(catalog, i);
    functions[i] = &catalog->operations[i].function;
  }
  catalog->launcher.functions = functions;
}

// Describes the device to compile for. If the caller names a compute capability, no GPU is needed.
static bool find_target(tilegen_catalog *catalog, Runner *runner, int compute_capability,
                        LauncherDevice *target) {
  catalog->has_driver = driver_open(runner, &catalog->driver);
  *target = (LauncherDevice){.name = "the one in options.compute_capability",
                             .compute_capability = compute_capability,
                             .shared_limit_bytes = INT_MAX};
  if (compute_capability != 0)
    return true;
  if (!catalog->has_driver)
    return false;
  LauncherPlace place;
  DriverError error;
  return (launcher_current_place(&catalog->launcher, &place) &&
          driver_read_limits(&catalog->driver, place.ordinal, target, &error)) ||
         runner_lacks(runner, "no GPU is available");
}

locale_t library_enter_plain_locale(void) {
  return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

void library_leave_plain_locale(locale_t previous) { freelocale(uselocale(previous)); }

Runner library_runner(const tilegen_catalog *catalog, Arena *arena) {
  static const TemplateSet kTemplates = {.files = kBuiltinTemplates};
  return (Runner){.arena = arena,
                  .templates = &kTemplates,
                  .catalog = &catalog->planned,
                  .cache_directory = catalog->cache_directory,
                  .skips_spares = true};
}

bool library_load_kernel(tilegen_catalog *catalog, Runner *runner, int index, const void *cubin) {
  const Kernel *kernel = &catalog->planned.kernels[index];
  DriverError error;
  return module_load(&catalog->driver, cubin, module_kernel_names(runner->arena, kernel),
                     &catalog->modules[index], &error) ||
         runner_fail(runner,
                     "the driver cannot load %s (CUDA error %d); it may be older than NVRTC",
                     kernel->name, error.code);
}

static int build(tilegen_catalog *catalog, Runner *runner, const LauncherDevice *target) {
  const int kernels = catalog->planned.kernel_count;
  catalog->compute_capability = target->compute_capability;
  if (catalog->on_demand)
    return on_demand_start(catalog, runner);
  const void **cubins = ARENA_ARRAY(runner->arena, const void *, kernels);
  Compilation *compilations = ARENA_ARRAY(runner->arena, Compilation, kernels);
  const int count = nvrtc_list_kernels(runner, target, cubins, compilations);
  if (count == 0) {
    launcher_note_status(&catalog->launcher, target, LAUNCHER_ERROR_ARCH);
    return TILEGEN_ERROR_ARCH;
  }
  if (!nvrtc_compile(runner, compilations, count))
    return TILEGEN_ERROR_COMPILER;
  for (int i = 0; catalog->has_driver && i < kernels; ++i)
    if (cubins[i] && !library_load_kernel(catalog, runner, i, cubins[i]))
      return TILEGEN_ERROR_CUDA;
  return TILEGEN_OK;
}

// `card` is what `arch: native` means, and the default of `arch`.
static bool plan(tilegen_catalog *catalog, const char *text, const tilegen_options *options,
                 ArchSet card, FILE *report) {
  Arena *arena = &catalog->arena;
  Diagnostics diagnostics = {
      .arena = arena,
      .path = arena_format(arena, "%s", options->source_name ? options->source_name : "config")};
  Config config = config_load_text(text, strnlen(text, kMaxConfigBytes + 1), &diagnostics);
  cards_apply_to_native(arena, &config, card);
  cards_apply_to_default(arena, &config, card);
  catalog->planned = catalog_plan(config, &diagnostics);
  diagnostics_write(&diagnostics, report);
  return diagnostics.error_count == 0;
}

// Returns a status, and writes errors and warnings to `report`.
static int compile(tilegen_catalog *catalog, const char *config, const tilegen_options *options,
                   FILE *report) {
  Arena *arena = &catalog->arena;
  if (!config || options->size < offsetof(tilegen_options, compute_capability) + sizeof(int)) {
    fputs(config ? "error: options.size must be sizeof(tilegen_options)\n"
                 : "error: the config is null\n",
          report);
    return TILEGEN_ERROR_INVALID_ARGS;
  }
  const char *directory =
      options->cache_directory ? options->cache_directory : cache_default_directory(arena);
  catalog->cache_directory = directory && *directory ? arena_format(arena, "%s", directory) : NULL;
  catalog->on_demand = options->size > offsetof(tilegen_options, on_demand) && options->on_demand;
  Runner runner = library_runner(catalog, arena);
  // A missing GPU is only reported for a config that has no errors.
  LauncherDevice target;
  const bool has_target = find_target(catalog, &runner, options->compute_capability, &target);
  const ArchSet card = has_target ? arch_serving(target.compute_capability) : 0;
  if (!plan(catalog, config, options, card, report))
    return TILEGEN_ERROR_CONFIG;
  describe(catalog);

  const int status = has_target ? build(catalog, &runner, &target) : TILEGEN_ERROR_NO_DEVICE;
  const char *complaint =
      status == TILEGEN_OK ? standing_complaint(arena, &catalog->planned, &target) : NULL;
  if (complaint)
    fprintf(report, "warning: %s\n", complaint);
  if (status != TILEGEN_OK)
    fprintf(report, "error: %s\n", runner.error);
  return status;
}

int tilegen_compile(const char *config, const tilegen_options *options, tilegen_catalog **result) {
  static const tilegen_options kDefaults = {.size = sizeof kDefaults};
  if (!result)
    return TILEGEN_ERROR_INVALID_ARGS;
  Arena arena = {0};
  tilegen_catalog *catalog = *result = ARENA_ARRAY(&arena, tilegen_catalog, 1);
  catalog->arena = arena;
  pthread_mutex_init(&catalog->launcher.loading, NULL);

  const locale_t previous = library_enter_plain_locale();
  Text report;
  text_open(&report);
  catalog->status = compile(catalog, config, options ? options : &kDefaults, report.stream);
  catalog->diagnostics = text_close(&report, &catalog->arena);
  library_leave_plain_locale(previous);
  return catalog->status;
}

const char *tilegen_diagnostics(const tilegen_catalog *catalog) {
  return catalog ? catalog->diagnostics : "";
}

void tilegen_destroy(tilegen_catalog *catalog) {
  if (!catalog)
    return;
  for (int i = 0; i < catalog->launcher.count; ++i)
    module_unload(&catalog->driver, &catalog->modules[i]);
  module_unload(&catalog->driver, &catalog->probe);
  for (int i = 0; i < LAUNCHER_MAX_DEVICES; ++i)
    launcher_free_loaded(catalog->launcher.loaded[i]);
  pthread_mutex_destroy(&catalog->launcher.loading);
  Arena arena = catalog->arena;
  arena_free(&arena);
}
