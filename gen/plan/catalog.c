#include "plan/catalog.h"

#include <jansson.h>
#include <string.h>

#include "base/text.h"
#include "plan/defaults.h"
#include "plan/proof.h"
#include "plan/suggest.h"

typedef struct {
  Catalog catalog;
  Diagnostics *diagnostics;
  json_t *identities; // by kernel name
  const Operation *operation;
  const KernelEntry *entry;
} Builder;

// All that a kernel's name depends on. Names are stable across releases, so a key added later may
// only appear here when it differs from what these kernels did without it.
static const char *identity(Arena *arena, const char *catalog, const Plan *plan) {
  const Operation *op = plan->operation;
  return arena_format(arena, "%s %s %s %d %s %d %s %d %s%s %s", catalog, op->name,
                      kTypes[op->a.type].name, op->a.row_major, kTypes[op->b.type].name,
                      op->b.row_major, kTypes[op->d.type].name, op->d.row_major,
                      kTypes[op->accumulator].name, op->fast_accum ? " fast" : "",
                      request_format(arena, &plan->resolved));
}

// Entries that resolve to the same kernel give it once.
static void add_kernel(Builder *builder, const KernelRequest *request, const Plan *plan) {
  Arena *arena = builder->diagnostics->arena, scratch = {0};
  Catalog *catalog = &builder->catalog;
  const char *text = identity(&scratch, catalog->config.name, plan);
  const uint64_t wide_hash = text_hash(text);
  const char *hash = arena_format(arena, "%08x", (unsigned)(wide_hash ^ wide_hash >> 32));
  const char *name =
      arena_format(arena, "%s_%s_sm%s_%s_%dx%dx%d_%s", catalog->config.name, plan->operation->name,
                   plan->arch->name + strlen("sm_"), plan_keyword(plan, KEY_MMA), plan->tile.m,
                   plan->tile.n, plan->tile.k, hash);

  const char *earlier = json_string_value(json_object_get(builder->identities, name));
  const char *fault = earlier ? NULL : plan_prove(&scratch, plan);
  if (earlier && strcmp(earlier, text) != 0) {
    diagnose_error(builder->diagnostics, builder->entry->location,
                   "two different kernels would be named %s; rename the operation", name);
  } else if (fault) {
    diagnose_error(builder->diagnostics, builder->entry->location,
                   "the plan for %s fails its proof: %s. That is a fault in tilegen",
                   request_format(&scratch, &plan->resolved), fault);
  } else if (!earlier) {
    json_object_set_new(builder->identities, name, json_string(text));
    Kernel *kernel = ARENA_PUSH(arena, catalog->kernels, catalog->kernel_count);
    *kernel = (Kernel){*plan, name, hash, {0}};
    for (int key = 0; key < KEY_COUNT; ++key)
      kernel->given[key] = request->settings[key].given && builder->entry->kind != ENTRY_DEFAULT;
  }
  arena_free(&scratch);
}

static void warn_of_simt(Builder *builder, const char *reason) {
  diagnose(builder->diagnostics,
           (Diagnostic){SEVERITY_WARNING, builder->entry->location,
                        arena_format(builder->diagnostics->arena,
                                     "%s runs on SIMT here, without tensor cores: %s",
                                     kTypes[builder->operation->a.type].name, reason),
                        builder->entry->kind == ENTRY_DEFAULT ? NULL : "mma: simt"});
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
    // The kernel was most likely meant for a faster back end, so advise the way back to it.
    message = arena_format(diagnostics->arena, "%s. It is %s because %s", message,
                           kKernelKeys[KEY_MMA].keywords->words[refusal->mma], fallback->message);
    first_to_change = fallback->key == KEY_ALIGN ? KEY_ALIGN : cause->key;
  }
  // A sweep needs only one legal point, and so only one architecture.
  Choices archs = builder->entry->choices[KEY_ARCH];
  if (builder->entry->kind == ENTRY_SWEEP)
    archs.count = 1;
  diagnose(diagnostics,
           (Diagnostic){SEVERITY_ERROR, blamed->given ? blamed->location : builder->entry->location,
                        message,
                        suggest_change(diagnostics->arena, builder->operation, request, archs,
                                       first_to_change)});
}

static bool try_request(Builder *builder, const KernelRequest *request, Refusal *refusal) {
  Plan plan;
  if (!plan_kernel(builder->operation, request, &plan, refusal))
    return false;
  if (*refusal->fallback.message && !plan.backend->tensor_cores && plan_input_bytes(&plan) <= 2)
    warn_of_simt(builder, refusal->fallback.message);
  // Proofs are the slow part, and no one will use the catalog.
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

static void plan_sweep(Builder *builder, int points) {
  Arena *arena = builder->diagnostics->arena;
  Catalog *catalog = &builder->catalog;
  Refusal refusal, first_refusal = {0};
  unsigned asked_archs = 0, served_archs = 0;
  for (int i = 0; i < points; ++i) {
    const KernelRequest request = kernel_entry_point(builder->entry, i);
    const unsigned arch = 1U << request.settings[KEY_ARCH].part[0];
    asked_archs |= arch;
    if (try_request(builder, &request, &refusal)) {
      served_archs |= arch;
      continue;
    }
    if (i == 0)
      first_refusal = refusal;
    *ARENA_PUSH(arena, catalog->skipped, catalog->skipped_count) =
        (SkippedPoint){builder->operation, request_format(arena, &request),
                       arena_format(arena, "%s", refusal.cause.message)};
  }
  for (int arch = 0; served_archs && arch < ARCH_COUNT; ++arch)
    if ((asked_archs & ~served_archs) >> arch & 1)
      diagnose(builder->diagnostics,
               (Diagnostic){
                   SEVERITY_WARNING, builder->entry->location,
                   arena_format(arena, "no point of this sweep is legal on %s", kArchs[arch].name),
                   NULL});
  if (!served_archs && points > 0) {
    const KernelRequest first = kernel_entry_point(builder->entry, 0);
    report_refusal(
        builder, &first, &first_refusal,
        arena_format(arena, "this sweep is empty: none of its %d points is legal. In the first, ",
                     points));
  }
}

static void plan_entry(Builder *builder) {
  const KernelEntry *entry = builder->entry;
  const int points = (int)kernel_entry_points(entry);
  if (entry->kind == ENTRY_SWEEP) {
    plan_sweep(builder, points);
    return;
  }
  // The points are the architectures. One error for the entry is enough.
  const int errors_before = builder->diagnostics->error_count;
  for (int i = 0; i < points && builder->diagnostics->error_count == errors_before; ++i) {
    KernelRequest requests[kMaxDefaultKernels] = {kernel_entry_point(entry, i)};
    const int count =
        entry->kind == ENTRY_DEFAULT
            ? default_requests(builder->operation, requests[0].settings[KEY_ARCH], requests)
            : 1;
    plan_explicit(builder, requests, count);
  }
}

Catalog catalog_plan(Config config, Diagnostics *diagnostics) {
  Builder builder = {
      .catalog = {.config = config}, .diagnostics = diagnostics, .identities = json_object()};
  Catalog *catalog = &builder.catalog;
  catalog->ranges = ARENA_ARRAY(diagnostics->arena, KernelRange, config.operation_count);
  for (int i = 0; i < config.operation_count; ++i) {
    builder.operation = &config.operations[i];
    const int first = catalog->kernel_count;
    for (int j = 0; j < builder.operation->entry_count; ++j) {
      builder.entry = &builder.operation->entries[j];
      plan_entry(&builder);
    }
    catalog->ranges[i] = (KernelRange){first, catalog->kernel_count - first};
  }
  json_decref(builder.identities);
  return builder.catalog;
}
