#include "support.h"

#include "base/text.h"
#include "config/load.h"
#include "emit/emit.h"

Arena arena;
const TemplateSet kTemplates = {.files = kBuiltinTemplates};

const LauncherDevice kH100 = {.compute_capability = 90,
                              .sm_count = 132,
                              .shared_limit_bytes = 232448,
                              .memory_bytes_per_cycle = 1910,
                              .name = "NVIDIA H100 80GB HBM3"};

// A linear congruential generator, with Knuth's constants.
long long draw(uint64_t *state, int limit) {
  *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
  return (long long)((*state >> 33) % (unsigned)limit);
}

Planned plan_yaml(const char *yaml) {
  Diagnostics diagnostics = {.arena = &arena, .path = "test.yaml"};
  const Catalog catalog =
      catalog_plan(config_load_text(yaml, strlen(yaml), &diagnostics), &diagnostics);
  Text messages;
  text_open(&messages);
  diagnostics_write(&diagnostics, messages.stream);
  return (Planned){.catalog = catalog,
                   .error_count = diagnostics.error_count,
                   .messages = text_close(&messages, &arena)};
}

Planned plan_kernels(const char *matrices, const char *kernels) {
  return plan_yaml(
      arena_format(&arena, "operations: {op: {%s,\n  kernels: %s}}", matrices, kernels));
}

Plan plan_one(const char *matrices, const char *kernel) {
  const Planned planned = plan_kernels(matrices, kernel);
  ck_assert_msg(planned.error_count == 0 && planned.catalog.kernel_count == 1, "%s",
                planned.messages);
  return planned.catalog.kernels[0].plan;
}

void assert_every_arch_takes_any_alignment(const Planned *planned) {
  ck_assert_msg(planned->error_count == 0, "%s", planned->messages);
  unsigned covered = 0;
  for (int i = 0; i < planned->catalog.kernel_count; ++i) {
    const Plan *plan = &planned->catalog.kernels[i].plan;
    covered |= (unsigned)(plan->align == 1) << (plan->arch - kArchs);
  }
  ck_assert_uint_eq(covered, (1U << ARCH_COUNT) - 1);
}

const char *generate_all(const char *yaml) {
  const Planned planned = plan_yaml(yaml);
  ck_assert_msg(planned.error_count == 0, "%s", planned.messages);
  OutputFiles files;
  const char *error = NULL;
  ck_assert_msg(emit_catalog(&arena, &kTemplates, &planned.catalog, false, &files, &error), "%s",
                error);
  Text all;
  text_open(&all);
  for (int i = 0; i < files.count; ++i)
    fprintf(all.stream, "== %s\n%s", files.items[i].path, files.items[i].text);
  return text_close(&all, &arena);
}
