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
  return arena_format(arena, "%s %s %s %d %s %d %s %d %s %s", catalog, op->name,
                      kTypes[op->a.type].name, op->a.row_major, kTypes[op->b.type].name,
                      op->b.row_major, kTypes[op->d.type].name, op->d.row_major,
                      kTypes[op->accumulator].name, request_format(arena, &plan->resolved));
}

// Entries that resolve to the same kernel give it once.
static void add_kernel(Builder *builder, const Plan *plan) {
  Arena *arena = builder->diagnostics->arena, scratch = {0};
  Catalog *catalog = &builder->catalog;
  const char *text = identity(&scratch, catalog->config.name, plan);
  const uint64_t wide_hash = text_hash(text);
  const char *hash = arena_format(arena, "%08x", (unsigned)(wide_hash ^ wide_hash >> 32));
  const char *name =
      arena_format(arena, "%s_%s_sm%s_%s_%dx%dx%d_%s", catalog->config.name, plan->operation->name,
                   plan->arch->name + strlen("sm_"),
                   setting_format(&scratch, KEY_MMA, &plan->resolved.settings[KEY_MMA]),
                   plan->tile.m, plan->tile.n, plan->tile.k, hash);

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
    *ARENA_PUSH(arena, catalog->kernels, catalog->kernel_count) = (Kernel){*plan, name, hash};
  }
  arena_free(&scratch);
}

static void warn_of_simt(Builder *builder, const Plan *plan) {
  Arena *arena = builder->diagnostics->arena;
  const Type *input = &kTypes[plan->operation->a.type];
  if (plan->backend != &kSimtBackend || input->bytes > 2)
    return;
  const char *reason = plan->arch->has_wgmma
                           ? "wgmma needs 16-byte `align` and no `thread_map`"
                           : arena_format(arena, "this version has none for %s", plan->arch->name);
  diagnose(builder->diagnostics,
           (Diagnostic){SEVERITY_WARNING, builder->entry->location,
                        arena_format(arena, "%s runs on SIMT here, without tensor cores: %s",
                                     input->name, reason),
                        builder->entry->kind == ENTRY_DEFAULT ? NULL : "mma: simt"});
}

static void report_refusal(Builder *builder, const KernelRequest *request, const Refusal *refusal,
                           const char *preface) {
  Diagnostics *diagnostics = builder->diagnostics;
  if (diagnostics_full(diagnostics)) {
    ++diagnostics->error_count;
    return;
  }
  const Setting *blamed = &request->settings[refusal->key];
  // A sweep needs only one legal point, and so only one architecture.
  Choices archs = builder->entry->choices[KEY_ARCH];
  if (builder->entry->kind == ENTRY_SWEEP)
    archs.count = 1;
  diagnose(diagnostics,
           (Diagnostic){SEVERITY_ERROR, blamed->given ? blamed->location : builder->entry->location,
                        arena_format(diagnostics->arena, "%s%s", preface, refusal->message),
                        suggest_change(diagnostics->arena, builder->operation, request, archs,
                                       refusal->key)});
}

static bool try_request(Builder *builder, const KernelRequest *request, Refusal *refusal) {
  Plan plan;
  if (!plan_kernel(builder->operation, request, &plan, refusal))
    return false;
  if (builder->entry->kind == ENTRY_DEFAULT ? !plan.arch->has_wgmma
                                            : !request->settings[KEY_MMA].given)
    warn_of_simt(builder, &plan);
  // Proofs are the slow part, and no one will use the catalog.
  if (builder->diagnostics->error_count == 0)
    add_kernel(builder, &plan);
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
  Refusal refusal, first_refusal;
  int legal = 0;
  for (int i = 0; i < points; ++i) {
    const KernelRequest request = kernel_entry_point(builder->entry, i);
    if (try_request(builder, &request, &refusal)) {
      ++legal;
      continue;
    }
    if (i == 0)
      first_refusal = refusal;
    *ARENA_PUSH(arena, catalog->skipped, catalog->skipped_count) =
        (SkippedPoint){builder->operation, request_format(arena, &request),
                       arena_format(arena, "%s", refusal.message)};
  }
  if (legal == 0 && points > 0) {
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
