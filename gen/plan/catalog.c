#include "plan/catalog.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "config/weight_keys.h"
#include "plan/defaults.h"
#include "plan/proof.h"
#include "plan/suggest.h"

typedef struct {
  Catalog catalog;
  Diagnostics *diagnostics;
  json_t *indices; // of the kernels, by name
  // What is being planned.
  const Operation *operation;
  const KernelEntry *entry;
  KernelRange *range;
  int latest;               // the kernel that the last legal request resolved to
  TunedTable default_sizes; // the tuned sizes that come with the operation's `default` kernels
} Builder;

static const char *describe_scale(Arena *arena, const Tensor *matrix) {
  if (tensor_is_packed(matrix))
    return arena_format(arena, " %s", weights_format_keys(arena, &matrix->weights));
  return scale_exists(matrix->scale)
             ? arena_format(arena, " %s%s", matrix->name, operation_format_scale(arena, matrix))
             : "";
}

// All that a kernel's name depends on. Names are stable across releases, so a key added later may
// only appear here when it differs from what these kernels did without it. Of a source, only the
// file's name counts, so that neither an edit nor a move to another folder renames the kernel.
static const char *identity(Arena *arena, const char *catalog, const Plan *plan) {
  const Operation *op = plan->operation;
  const KernelSource *source = plan->resolved.source;
  return arena_format(
      arena, "%s %s %s %d %s %d %s %d %s%s%s%s%s%s%s%s%s %s%s%s", catalog, op->name,
      kTypes[op->a.type].name, op->a.row_major, kTypes[op->b.type].name, op->b.row_major,
      kTypes[op->d.type].name, op->d.row_major, kTypes[op->accumulator].name,
      op->fast_accum ? " fast" : "", op->b.constant ? " constant" : "", op->tf32x3 ? " tf32x3" : "",
      op->batch_invariant ? " invariant" : "", operation_format_routing(arena, op, " "),
      describe_scale(arena, &op->a), describe_scale(arena, &op->b), describe_scale(arena, &op->d),
      request_format(arena, &plan->resolved),
      op->fused ? operation_format_epilogue(arena, op, " ") : "",
      source ? kernel_source_file_name(source) : "");
}

Kernel kernel_make(Arena *arena, const char *catalog, const Plan *plan) {
  Arena scratch = {0};
  const uint64_t wide_hash = text_hash(identity(&scratch, catalog, plan));
  const char *hash = arena_format(arena, "%08x", (unsigned)(wide_hash ^ (wide_hash >> 32)));
  const char *name =
      arena_format(arena, "%s_%s_sm%s_%s_%s_%s%s", catalog, plan->operation->name,
                   plan->arch->name + strlen("sm_"), plan_keyword(plan, KEY_MMA),
                   setting_format(&scratch, KEY_TILE, &plan->resolved.settings[KEY_TILE]),
                   plan->resolved.source ? "edited_" : "", hash);
  arena_free(&scratch);
  return (Kernel){.plan = *plan, .name = name, .hash = hash};
}

// Reports a plan that has the name of an earlier one without being the same kernel.
static void check_same_kernel(Builder *builder, const Kernel *earlier, const Plan *plan) {
  Arena scratch = {0};
  const char *catalog = builder->catalog.config.name;
  const KernelSource *source = plan->resolved.source;
  if (strcmp(identity(&scratch, catalog, &earlier->plan), identity(&scratch, catalog, plan)) != 0)
    diagnose_error(builder->diagnostics, builder->entry->location,
                   "two different kernels would be named %s; rename the operation", earlier->name);
  else if (source && source->file != earlier->plan.resolved.source->file)
    diagnose_error(builder->diagnostics, source->location,
                   "the sources %s and %s have the same file name and keys, so both would be named "
                   "%s; rename one file",
                   earlier->plan.resolved.source->path, source->path, earlier->name);
  arena_free(&scratch);
}

static bool prove(Builder *builder, const Plan *plan) {
  Arena scratch = {0};
  const char *fault = plan_prove(&scratch, plan);
  if (fault)
    diagnose_error(builder->diagnostics, builder->entry->location,
                   "the plan for %s fails its proof: %s. That is a fault in tilegen",
                   request_format(&scratch, &plan->resolved), fault);
  arena_free(&scratch);
  return !fault;
}

// Entries that resolve to the same kernel give it once.
static void add_kernel(Builder *builder, const KernelRequest *request, const Plan *plan) {
  Arena *arena = builder->diagnostics->arena;
  Catalog *catalog = &builder->catalog;
  Kernel kernel = kernel_make(arena, catalog->config.name, plan);
  const json_t *earlier = json_object_get(builder->indices, kernel.name);
  if (earlier) {
    builder->latest = (int)json_integer_value(earlier);
    check_same_kernel(builder, &catalog->kernels[builder->latest], plan);
    return;
  }
  if (!prove(builder, plan))
    return;
  for (int key = 0; key < KEY_COUNT; ++key)
    kernel.given[key] = request->settings[key].given && builder->entry->kind != ENTRY_DEFAULT;
  builder->latest = catalog->kernel_count;
  json_object_set_new(builder->indices, kernel.name, json_integer(builder->latest));
  *ARENA_PUSH(arena, catalog->kernels, catalog->kernel_count) = kernel;
}

static const char *describe_setting(Arena *arena, KernelKey key, const Setting *setting) {
  return setting->given ? setting_format(arena, key, setting) : "left at its default";
}

// templates/launch_checks.cuh.in compares some keys with the constants in an edited file. For the
// others, a difference from the file's banner is the only sign that the launch may not suit it.
static void warn_of_unchecked_keys(Builder *builder, const KernelRequest *resolved) {
  static const bool kMayDiffer[KEY_COUNT] = {[KEY_ARCH] = true,
                                             [KEY_TILE] = true,
                                             [KEY_WARP] = true,
                                             [KEY_CLUSTER] = true,
                                             [KEY_STAGES] = true};
  Arena *arena = builder->diagnostics->arena;
  const KernelSource *source = resolved->source;
  for (int key = 0; key < KEY_COUNT; ++key) {
    const char *own = describe_setting(arena, key, &resolved->settings[key]);
    const char *banner = describe_setting(arena, key, &source->file->keys.settings[key]);
    if (!kMayDiffer[key] && strcmp(own, banner) != 0)
      diagnose_warning(
          builder->diagnostics, source->location,
          arena_format(arena,
                       "`%s` is %s here and %s in the banner of %s. No constant shows "
                       "which the code needs; if it is this one, change the banner too",
                       kKernelKeys[key].name, own, banner, source->local_path),
          NULL);
  }
}

static void warn_of_simt(Builder *builder, const char *reason) {
  diagnose_warning(builder->diagnostics, builder->entry->location,
                   arena_format(builder->diagnostics->arena,
                                "%s runs on SIMT here, without tensor cores: %s",
                                kTypes[builder->operation->a.type].name, reason),
                   builder->entry->kind == ENTRY_DEFAULT ? NULL : "mma: simt");
}

static void report_refusal(Builder *builder, const KernelRequest *request, const Refusal *refusal,
                           const char *preface) {
  Diagnostics *diagnostics = builder->diagnostics;
  if (diagnostics_full(diagnostics)) {
    ++diagnostics->error_count;
    return;
  }
  const Reason *cause = &refusal->cause, *fallback = &refusal->fallback;
  const Setting *blamed = &request->settings[cause->key];
  const char *message = arena_format(diagnostics->arena, "%s%s", preface, cause->message);
  KernelKey first_to_change = cause->key;
  if (*fallback->message) {
    // The kernel was most likely meant for a faster back end. If its `align` ruled that one out,
    // the advice should change `align` first.
    message = arena_format(diagnostics->arena, "%s. It is %s because %s", message,
                           kKernelKeys[KEY_MMA].keywords->words[refusal->mma], fallback->message);
    first_to_change = fallback->key == KEY_ALIGN ? KEY_ALIGN : cause->key;
  }
  // Advice must hold on all of an entry's architectures, but a sweep, `native` and `all` need only
  // one legal point.
  Choices archs = builder->entry->choices[KEY_ARCH];
  if (builder->entry->kind == ENTRY_SWEEP || archs.implied)
    archs = choices_of_archs(diagnostics->arena, arch_bit(request->settings[KEY_ARCH].part[0]));
  diagnose_advice(
      diagnostics, blamed->given ? blamed->location : builder->entry->location, message,
      suggest_change(diagnostics->arena, builder->operation, request, archs, first_to_change));
}

// `all` brings architectures that have no tensor cores for a type, which is no news to anyone.
static bool expects_simt(const Builder *builder, const Plan *plan) {
  const ArchSet implied = builder->entry->choices[KEY_ARCH].implied;
  const ArchSet own = arch_serving(plan->arch->compute_capability);
  return (implied & own) && implied != own &&
         plan->arch->compute_capability < kTypes[builder->operation->a.type].mma_sync_capability;
}

static bool try_request(Builder *builder, const KernelRequest *request, Refusal *refusal) {
  Plan plan;
  if (!plan_kernel(builder->operation, request, &plan, refusal))
    return false;
  plan.resolved.source = request->source;
  if (request->source)
    warn_of_unchecked_keys(builder, &plan.resolved);
  if (*refusal->fallback.message && !plan_traits(&plan)->tensor_cores &&
      kTypes[builder->operation->a.type].bits <= 16 && !expects_simt(builder, &plan))
    warn_of_simt(builder, refusal->fallback.message);
  // After an error the catalog will not be used, so its proofs, the slow part, are skipped.
  if (builder->diagnostics->error_count == 0)
    add_kernel(builder, request, &plan);
  return true;
}

static void plan_explicit(Builder *builder, const KernelRequest *requests, int count) {
  Refusal refusal;
  for (int i = 0; i < count; ++i) {
    if (!try_request(builder, &requests[i], &refusal)) {
      report_refusal(builder, &requests[i], &refusal, "");
      return;
    }
  }
}

static void skip_point(Builder *builder, const KernelRequest *request, const Refusal *refusal) {
  Arena *arena = builder->diagnostics->arena;
  Catalog *catalog = &builder->catalog;
  *ARENA_PUSH(arena, catalog->skipped, catalog->skipped_count) =
      (SkippedPoint){.operation = builder->operation,
                     .request = request_format(arena, request),
                     .reason = arena_format(arena, "%s", refusal->cause.message),
                     .in_sweep = builder->entry->kind == ENTRY_SWEEP};
}

static void plan_sweep(Builder *builder, int points) {
  Arena *arena = builder->diagnostics->arena;
  const Choices *archs = &builder->entry->choices[KEY_ARCH];
  ArchSet served = 0;
  for (int i = 0; i < points; ++i) {
    const KernelRequest request = kernel_entry_point(builder->entry, i);
    Refusal refusal;
    if (try_request(builder, &request, &refusal))
      served |= arch_bit(request.settings[KEY_ARCH].part[0]);
    else
      skip_point(builder, &request, &refusal);
  }
  for (ArchId arch = 0; arch < ARCH_COUNT; ++arch)
    if (choices_archs(*archs) & ~archs->implied & ~served & arch_bit(arch))
      diagnose_warning(
          builder->diagnostics, builder->entry->location,
          arena_format(arena, "no point of this sweep is legal on %s", kArchs[arch].name), NULL);
}

// An explicit kernel must be legal on each architecture that it has by name.
static void plan_on_each_arch(Builder *builder, int points) {
  const ArchSet implied = builder->entry->choices[KEY_ARCH].implied;
  for (int i = 0; i < points; ++i) {
    const KernelRequest request = kernel_entry_point(builder->entry, i);
    Refusal refusal;
    if (try_request(builder, &request, &refusal))
      continue;
    if (!(implied & arch_bit(request.settings[KEY_ARCH].part[0]))) {
      report_refusal(builder, &request, &refusal, "");
      return;
    }
    skip_point(builder, &request, &refusal);
  }
}

bool catalog_entry_is_legal(const Operation *operation, const KernelEntry *entry) {
  bool legal = entry->kind == ENTRY_DEFAULT;
  for (int i = 0; !legal && i < kernel_entry_points(entry); ++i) {
    const KernelRequest request = kernel_entry_point(entry, i);
    Plan plan;
    Refusal refusal;
    legal = plan_kernel(operation, &request, &plan, &refusal);
  }
  return legal;
}

// The first point of an entry that has no legal one, and why it is illegal. Of implied
// architectures it takes sm_90a, which allows the most, so that the reason is the kernel's own.
static KernelRequest first_refused(const Builder *builder, Refusal *refusal) {
  KernelRequest request = kernel_entry_point(builder->entry, 0);
  const Choices *archs = &builder->entry->choices[KEY_ARCH];
  if (archs->implied == choices_archs(*archs) && (archs->implied & arch_bit(ARCH_SM90A)))
    request.settings[KEY_ARCH] = setting_of_one(ARCH_SM90A);
  Plan plan;
  plan_kernel(builder->operation, &request, &plan, refusal);
  return request;
}

static void report_illegal_entry(Builder *builder, int points) {
  Refusal refusal;
  const KernelRequest first = first_refused(builder, &refusal);
  report_refusal(
      builder, &first, &refusal,
      builder->entry->kind != ENTRY_SWEEP
          ? ""
          : arena_format(builder->diagnostics->arena,
                         "this sweep is empty: none of its %d points is legal. In the first, ",
                         points));
}

// A config must open on every machine. So where the cards that `native` found allow nothing of the
// entry, it is planned as on a machine with none.
static void widen_native(Builder *builder, KernelEntry *entry) {
  Arena *arena = builder->diagnostics->arena;
  Refusal refusal;
  first_refused(builder, &refusal);
  entry->choices[KEY_ARCH] = choices_for_cards(arena, entry->choices[KEY_ARCH], /*cards=*/0);
  if (catalog_entry_is_legal(builder->operation, entry))
    diagnose_warning(builder->diagnostics, entry->location,
                     arena_format(arena,
                                  "this entry is illegal on this machine's cards, so for it `arch: "
                                  "native` means `all`: %s",
                                  refusal.cause.message),
                     NULL);
}

static void plan_defaults(Builder *builder, Setting arch) {
  Arena scratch = {0};
  Defaults *defaults = ARENA_ARRAY(&scratch, Defaults, 1);
  defaults_choose(builder->operation, arch, defaults);
  plan_explicit(builder, defaults->requests, defaults->count);
  for (int i = 0; i < defaults->tuned_count; ++i)
    tuned_put(builder->diagnostics->arena, &builder->default_sizes, defaults->tuned[i]);
  arena_free(&scratch);
}

// Plans a request that is an entry of its own: a tuned size's kernel, or one with a source.
static void plan_single(Builder *builder, KernelRequest asked, Location location) {
  if (asked.source && !asked.source->file)
    return; // its error has been reported
  KernelRequest request = kernel_source_complete(asked);
  const KernelEntry entry = kernel_entry_of(&request, location);
  builder->entry = &entry;
  plan_explicit(builder, &request, 1);
  builder->entry = NULL;
}

static void plan_entry(Builder *builder, const KernelEntry *entry) {
  if (entry->source) {
    plan_single(builder, kernel_entry_point(entry, 0), entry->location);
    return;
  }
  KernelEntry own = *entry;
  builder->entry = &own;
  const Choices *archs = &own.choices[KEY_ARCH];
  if (archs->says_native && !catalog_entry_is_legal(builder->operation, &own))
    widen_native(builder, &own);
  const int points = (int)kernel_entry_points(&own);
  // Outside a sweep, the points differ only in `arch`. The entry's first error is enough.
  const int errors_before = builder->diagnostics->error_count;
  if (own.kind == ENTRY_DEFAULT)
    for (int i = 0; i < points && builder->diagnostics->error_count == errors_before; ++i)
      plan_defaults(builder, archs->values[i]);
  else if (!catalog_entry_is_legal(builder->operation, &own))
    report_illegal_entry(builder, points);
  else if (own.kind == ENTRY_SWEEP)
    plan_sweep(builder, points);
  else
    plan_on_each_arch(builder, points);
  builder->entry = NULL;
}

static void plan_tuned(Builder *builder, const TunedSize *tuned) {
  Diagnostics *diagnostics = builder->diagnostics;
  plan_single(builder, tuned->request, tuned->location);
  if (diagnostics->error_count > 0 || !builder->catalog.kernels)
    return;
  const char *fault =
      plan_variant_fault(&builder->catalog.kernels[builder->latest].plan, tuned->variant);
  if (fault)
    diagnose_error(diagnostics, tuned->location, "%s", fault);
  const Size *size = &tuned->size;
  KernelRange *range = builder->range;
  *ARENA_PUSH(diagnostics->arena, range->tuned, range->tuned_count) =
      (LauncherTuned){.card = tuned->card,
                      .least_m = size_least_m(*size),
                      .m = size->m,
                      .n = size->n,
                      .k = size->k,
                      .batch = size->batch,
                      .kernel = builder->latest - range->first,
                      .variant = tuned->variant};
}

// The launcher's order ignores M. Breaking its ties makes the output the same with every qsort.
static int compare_tuned(const void *first, const void *second) {
  const LauncherTuned *x = first, *y = second;
  const int order = launcher_compare_tuned(x, y);
  const long long difference = x->m != y->m ? x->m - y->m : x->least_m - y->least_m;
  return order != 0 ? order : (difference > 0) - (difference < 0);
}

// Whether the config's own table covers a size that the defaults have an entry for, and so replaces
// it.
static bool is_retuned(const TunedTable *own, const TunedSize *entry) {
  for (int i = 0; i < own->count; ++i) {
    const Size *x = &own->items[i].size, *y = &entry->size;
    if (size_least_m(*x) <= y->m && y->m <= x->m && x->n == y->n && x->k == y->k &&
        x->batch == y->batch && strcmp(own->items[i].card, entry->card) == 0)
      return true;
  }
  return false;
}

static void plan_operation(Builder *builder) {
  const Operation *op = builder->operation;
  KernelRange *range = builder->range;
  range->first = builder->catalog.kernel_count;
  builder->default_sizes = (TunedTable){0};
  for (int i = 0; i < op->entry_count; ++i)
    plan_entry(builder, &op->entries[i]);
  range->general_count = builder->catalog.kernel_count - range->first;
  for (int i = 0; i < builder->default_sizes.count; ++i)
    if (!is_retuned(&op->tuned, &builder->default_sizes.items[i]))
      plan_tuned(builder, &builder->default_sizes.items[i]);
  for (int i = 0; i < op->tuned.count; ++i)
    plan_tuned(builder, &op->tuned.items[i]);
  range->count = builder->catalog.kernel_count - range->first;
  if (range->tuned_count > 0)
    qsort(range->tuned, (size_t)range->tuned_count, sizeof *range->tuned, compare_tuned);
}

Catalog catalog_plan(Config config, Diagnostics *diagnostics) {
  Builder builder = {
      .catalog = {.config = config}, .diagnostics = diagnostics, .indices = json_object()};
  builder.catalog.ranges = ARENA_ARRAY(diagnostics->arena, KernelRange, config.operation_count);
  for (int i = 0; i < config.operation_count; ++i) {
    builder.operation = &config.operations[i];
    builder.range = &builder.catalog.ranges[i];
    plan_operation(&builder);
  }
  json_decref(builder.indices);
  return builder.catalog;
}

const char *kernel_function(Arena *arena, const Kernel *kernel, LauncherPass pass) {
  const LauncherKernel descriptor = plan_launcher_kernel(&kernel->plan);
  return launcher_has_pass(&descriptor, pass)
             ? arena_format(arena, "%s%s", kernel->name, launcher_pass_suffix(pass))
             : NULL;
}
