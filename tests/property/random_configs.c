// Draws random configs. Each must be refused with a located message and a suggestion that works, or
// run right on its edge cases and on random sizes. A seed gives the same configs on either device.
//
// usage: random_configs cpu|gpu|print SEED COUNT [scaled|narrow|routed|reduced]
//
// COUNT counts accepted configs. With `scaled`, all of them have scales; with `narrow`, narrow
// weights; with `routed`, groups, gather or scatter; and with `reduced`, reduced outputs.
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cuda/cache.h"
#include "random.h"
#include "verify/verify.h"

enum { kRandomTrials = 4 };
enum { kSeedStride = 7919 }; // between the seeds of two kernels' trials

typedef enum { FOCUS_NONE, FOCUS_SCALED, FOCUS_NARROW, FOCUS_ROUTED, FOCUS_REDUCED } Focus;

// One operation with one kernel, as YAML.
typedef struct {
  const char *matrices;
  const char *values[KEY_COUNT]; // null where a key is left out
} Draft;

static void draw_wgmma(Random *r, Arena *arena, int step_k, const char **values) {
  const int m = 64 * PICK(r, int, 1, 1, 2, 2, 2, 3, 4, 6),
            n = 8 * (1 + below(r, one_in(r, 6) ? 64 : 32));
  const int k = step_k * PICK(r, int, 1, 2, 3, 4, 4, 4, 6, 8, 12, 17);
  values[KEY_TILE] = arena_format(arena, "%dx%dx%d", m, n, k);
  if (one_in(r, 3)) {
    const int down = PICK(r, int, 1, 2, 2, 3, 4), across = PICK(r, int, 1, 1, 2, 3);
    values[KEY_WARP] = arena_format(arena, "%dx%d", m / down, n / across);
  }
  if (one_in(r, 2))
    values[KEY_CLUSTER] = PICK(r, Word, "2x1", "1x2", "2x2", "3x1", "1x3", "4x1", "1x4", "2x3",
                               "4x2", "1x8", "5x1", "7x1", "3x3", "auto", "auto", "auto", "auto");
  if (one_in(r, 2))
    values[KEY_STAGES] = arena_format(arena, "%d", 1 + below(r, 9));
  if (one_in(r, 2))
    values[KEY_STORE] = PICK(r, Word, "direct", "staged", "tma");
  if (one_in(r, 6))
    values[KEY_ALIGN] = PICK(r, Word, "8", "16", "64", "12");
}

static const char *draw_map(Random *r) { return thread_map_name(below(r, MAP_COUNT)); }

// For the back ends in which a block's warps both copy and multiply.
static void draw_block(Random *r, Arena *arena, MmaId mma, int step_k, const char **values) {
  int warp[2];
  for (int i = 0; i < 2; ++i) {
    const int multiple = mma == MMA_SIMT ? 2 << below(r, 5) : mma == MMA_VOLTA ? 32 : 16;
    warp[i] = multiple * (1 + below(r, mma == MMA_VOLTA ? 2 : 4));
  }
  const int down = 1 + below(r, 4), across = 1 + below(r, 4);
  const int k_multiple =
      mma == MMA_SIMT ? PICK(r, int, 2, 4, 6, 8, 8, 10, 16, 32) : PICK(r, int, 2, 2, 3, 4, 4, 6, 8);
  values[KEY_ARCH] = PICK(r, Word, "sm_70", "sm_75", "sm_80", "sm_86", "sm_89", "sm_90a");
  values[KEY_MMA] = kKernelKeys[KEY_MMA].keywords->words[mma];
  const int warp_k = k_multiple * step_k, slices = PICK(r, int, 1, 1, 1, 1, 2, 3, 4);
  values[KEY_TILE] =
      arena_format(arena, "%dx%dx%d", warp[0] * down, warp[1] * across, warp_k * slices);
  if (slices > 1)
    values[KEY_WARP] = arena_format(arena, "%dx%dx%d", warp[0], warp[1], warp_k);
  else if (one_in(r, 2))
    values[KEY_WARP] = arena_format(arena, "%dx%d", warp[0], warp[1]);
  if (one_in(r, 2))
    values[KEY_ALIGN] = PICK(r, Word, "1", "2", "4", "8", "16");
  if (one_in(r, 2)) {
    const char *a = draw_map(r), *b = draw_map(r);
    values[KEY_THREAD_MAP] = arena_format(arena,
                                          one_in(r, 2)   ? "{a: %s, b: %s}"
                                          : one_in(r, 2) ? "{a: %s}"
                                                         : "{b: %s}",
                                          a, b);
  }
  if (one_in(r, 3))
    values[KEY_RESIDUE] = "loop";
  if (one_in(r, 2))
    values[KEY_STORE] = PICK(r, Word, "direct", "staged");
  if (mma != MMA_VOLTA && one_in(r, 3))
    values[KEY_STAGES] = arena_format(arena, "%d", 2 + below(r, 5));
}

static void draw_sliced(Random *r, Arena *arena, int step_k, const char **values) {
  const int m = PICK(r, int, 1, 1, 2, 3, 4, 4, 8), n = PICK(r, int, 1, 1, 2, 4, 4, 6, 8);
  values[KEY_ARCH] = PICK(r, Word, "sm_70", "sm_75", "sm_80", "sm_89", "sm_90a", "sm_90a");
  values[KEY_MMA] = "sliced";
  values[KEY_TILE] = arena_format(arena, "%dx%dx%d", m, n, (1 + below(r, 3)) * step_k);
  if (one_in(r, 12))
    values[KEY_ALIGN] = PICK(r, Word, "1", "4");
  if (one_in(r, 12))
    values[KEY_STAGES] = PICK(r, Word, "0", "2");
  if (one_in(r, 12))
    values[KEY_STORE] = PICK(r, Word, "direct", "staged");
  if (one_in(r, 12))
    values[KEY_THREAD_MAP] = draw_map(r);
}

// The keys that divide the work among blocks and consumers, and `repack`.
static void draw_sharing(Random *r, MmaId mma, const char **values) {
  if (one_in(r, 3))
    values[KEY_SPLIT_K] = PICK(r, Word, "2", "3", "5", "9", "auto", "auto", "stream");
  if (one_in(r, 8))
    values[KEY_REDUCE] = PICK(r, Word, "workspace", "cluster");
  if (one_in(r, 4))
    values[KEY_REPACK] = "true";
  if (mma == MMA_WGMMA && one_in(r, 4))
    values[KEY_SCHEDULE] = "ping_pong";
}

// "MxNxK" as "NxMxK". Null and `auto` stay as they are.
static const char *mirrored(Arena *arena, const char *shape) {
  const char *x = shape ? strchr(shape, 'x') : NULL;
  if (!x)
    return shape;
  const int length = (int)strcspn(x + 1, "x");
  return arena_format(arena, "%.*sx%.*s%s", length, x + 1, (int)(x - shape), shape, x + 1 + length);
}

static TypeId draw_type(Random *r, TypeChoices choices) {
  return choices.of[below(r, choices.count)];
}

static Scale draw_scale(Random *r, bool is_a) {
  const int mn = one_in(r, 2) ? 1 : kScaleBlock;
  Scale scale = {.block_rows = is_a ? mn : kScaleBlock, .block_columns = is_a ? kScaleBlock : mn};
  scale.type = PICK(r, TypeId, TYPE_F32, TYPE_BF16);
  scale.row_major = one_in(r, 2);
  return scale;
}

// For A, for B or for both.
static void draw_scales(Random *r, Matrix *a, Matrix *b) {
  const int lacking = below(r, 8);
  if (lacking != 0)
    a->scale = draw_scale(r, true);
  if (lacking != 1)
    b->scale = draw_scale(r, false);
  a->scale.computed = a->scale.block_rows == 1 && a->type != TYPE_U8 && one_in(r, 2);
  a->scale.from = PICK(r, TypeId, TYPE_BF16, TYPE_F16);
  a->scale.rounds_up = a->scale.computed && one_in(r, 2);
}

static void draw_scaled_d(Random *r, Matrix *d) {
  *d = (Matrix){.type = PICK(r, TypeId, TYPE_E4M3, TYPE_E5M2, TYPE_S8),
                .row_major = true,
                .scale = {.block_rows = 1, .block_columns = kScaleBlock, .type = TYPE_F32}};
  d->scale.row_major = one_in(r, 2);
  d->scale.rounds_up = one_in(r, 2);
}

// "MxNxK" as "Mx128xK".
static const char *one_block_wide(Arena *arena, const char *tile) {
  return arena_format(arena, "%.*sx%d%s", (int)strcspn(tile, "x"), tile, kScaleBlock,
                      strrchr(tile, 'x'));
}

// The drawn K of a tile counts these. Packed weights make few multiples of a step legal.
static int k_unit(const Operation *op, MmaId mma) {
  enum { kSimtUnit = 8 };
  if (!operation_is_packed(op))
    return plan_step_k(op, mma);
  return mma == MMA_SIMT ? kSimtUnit : 2 * plan_step_k(op, mma);
}

static Draft draw(Random *r, Arena *arena, Focus focus) {
  const bool always_scaled = focus == FOCUS_SCALED;
  const MmaId mma = PICK(r, MmaId, MMA_SLICED, MMA_SLICED, MMA_SIMT, MMA_SIMT, MMA_VOLTA,
                         MMA_MMA_SYNC, MMA_MMA_SYNC, MMA_MMA_SYNC, MMA_MMA_SYNC, MMA_WGMMA,
                         MMA_WGMMA, MMA_WGMMA, MMA_WGMMA, MMA_WGMMA);
  const TypeId a_type = always_scaled ? PICK(r, TypeId, TYPE_E4M3, TYPE_E5M2, TYPE_S8, TYPE_U8)
                        : focus == FOCUS_NARROW ? PICK(r, TypeId, TYPE_F16, TYPE_BF16)
                        : mma == MMA_VOLTA      ? TYPE_F16
                        : focus == FOCUS_ROUTED && one_in(r, 3) ? TYPE_BF16
                                                                : (TypeId)below(r, TYPE_S32);
  const Type *input = &kTypes[a_type];
  const bool scaled = always_scaled || (input->bits == 8 && one_in(r, 2));
  const Type *family = scaled ? &kTypes[TYPE_E4M3] : input;
  const bool any_layout = mma != MMA_WGMMA || input->bits == 16 || one_in(r, 2);
  Matrix a = {.type = a_type};
  Matrix b = {.type = draw_type(r, input->partners)};
  Matrix d = {.type = draw_type(r, family->outputs)};
  const bool narrow = focus == FOCUS_NARROW || (input->bits == 16 && one_in(r, 4));
  const TypeId accumulator = narrow ? TYPE_F32 : draw_type(r, family->accumulators);
  a.row_major = !any_layout || one_in(r, 2);
  b.row_major = any_layout && one_in(r, 2);
  d.row_major = one_in(r, 2);
  b.constant = one_in(r, 3);
  if (scaled)
    draw_scales(r, &a, &b);
  if (narrow)
    draw_weights(r, &b);
  if (narrow && !b.weights.format && one_in(r, 2))
    b.scale = draw_scale(r, false);
  if (one_in(r, always_scaled ? 3 : 8))
    draw_scaled_d(r, &d);
  const LauncherRouting routing =
      focus == FOCUS_ROUTED || one_in(r, 8) ? draw_routing(r, &a, &b, &d) : (LauncherRouting){0};
  Operation op = {0};
  operation_set_linear(&op, a, b, d, accumulator);
  op.fast_accum = type_is_fp8(op.a.type) && !scaled && one_in(r, 3);
  op.tf32x3 = a_type == TYPE_F32 && (mma == MMA_WGMMA || one_in(r, 4));
  const bool needs_d = scale_exists(d.scale) || routing.scatters;
  const Results results = focus != FOCUS_REDUCED && !one_in(r, 8) ? RESULTS_PLAIN
                          : needs_d || one_in(r, 2)               ? RESULTS_REDUCED
                                                                  : RESULTS_WITHOUT_D;
  const char *epilogue =
      results != RESULTS_PLAIN || one_in(r, 2) ? draw_epilogue(r, arena, &op, results) : "";
  Draft draft = {.matrices = arena_format(
                     arena, "a: %s, b: %s, d: %s, accumulator: %s, fast_accum: %d%s%s",
                     operation_format_matrix(arena, &op.a), operation_format_matrix(arena, &op.b),
                     results == RESULTS_WITHOUT_D ? "none" : operation_format_matrix(arena, &op.d),
                     kTypes[op.accumulator].name, op.fast_accum, op.tf32x3 ? ", math: tf32x3" : "",
                     epilogue)};
  if (one_in(r, 6))
    draft.matrices = arena_format(arena, "%s, batch_invariant: true", draft.matrices);
  if (launcher_is_grouped(routing))
    draft.matrices = arena_format(arena, "%s, groups: %s", draft.matrices,
                                  routing.groups == LAUNCHER_AXIS_K ? "k" : "m");
  if (launcher_is_routed(routing))
    draft.matrices = arena_format(arena, "%s, gather: %d, scatter: %d", draft.matrices,
                                  routing.gathers, routing.scatters);
  if (mma == MMA_WGMMA)
    draw_wgmma(r, arena, k_unit(&op, mma), draft.values);
  else if (mma == MMA_SLICED)
    draw_sliced(r, arena, plan_step_k(&op, mma), draft.values);
  else
    draw_block(r, arena, mma, k_unit(&op, mma), draft.values);
  if (mma == MMA_WGMMA && any_layout && input->bits != 16)
    draft.values[KEY_MMA] = "wgmma"; // which these layouts would not derive

  draw_sharing(r, mma, draft.values);
  if (narrow || one_in(r, 4)) {
    draft.values[KEY_SWAP] = narrow && one_in(r, 16) ? "false" : "true";
    for (int key = KEY_TILE; key <= KEY_CLUSTER; ++key)
      draft.values[key] = mirrored(arena, draft.values[key]);
  }
  if (scale_exists(d.scale))
    draft.values[KEY_TILE] = one_block_wide(arena, draft.values[KEY_TILE]);

  // Now and then, an arbitrary value that is most likely illegal.
  const int first = below(r, 300), second = below(r, 300), third = below(r, 80);
  if (one_in(r, 8))
    draft.values[PICK(r, int, KEY_TILE, KEY_WARP)] =
        arena_format(arena, "%dx%dx%d", first, second, third);
  if (one_in(r, 12))
    draft.values[KEY_RESIDUE] = PICK(r, Word, "prologue", "loop");
  if (one_in(r, 12))
    draft.values[KEY_TILE] = NULL;
  return draft;
}

static const char *entry_of(Arena *arena, const Draft *draft) {
  const char *entry = "";
  for (int key = 0; key < KEY_COUNT; ++key)
    if (draft->values[key])
      entry = arena_format(arena, "%s%s%s: %s", entry, *entry ? ", " : "", kKernelKeys[key].name,
                           draft->values[key]);
  return arena_format(arena, "{%s}", entry);
}

static const char *operation_of(Arena *arena, int number, const Draft *draft, const char *entry) {
  return arena_format(arena, "  op%d: {%s, kernels: [%s]}\n", number, draft->matrices, entry);
}

static Catalog plan_text(const char *operations, const char *arch, Diagnostics *diagnostics) {
  const char *text = arena_format(diagnostics->arena, "arch: %s\noperations:\n%s",
                                  arch ? arch : "sm_90a", operations);
  return catalog_plan(config_parse(text, strlen(text), diagnostics), diagnostics);
}

// Whether the error has a location, and a suggestion that makes the kernel legal.
static bool refusal_helps(Arena *arena, Draft draft, const Diagnostics *refusal) {
  const Diagnostic *error = diagnostics_first_error(refusal);
  if (error->location.line == 0 || !error->suggestion)
    return false;
  for (int key = 0; key < KEY_COUNT; ++key)
    if (text_starts_with(error->suggestion, arena_format(arena, "%s: ", kKernelKeys[key].name)))
      draft.values[key] = strchr(error->suggestion, ' ') + 1;
  Diagnostics again = {.arena = arena, .path = "random"};
  plan_text(operation_of(arena, 0, &draft,
                         error->suggestion[0] == '{' ? error->suggestion : entry_of(arena, &draft)),
            draft.values[KEY_ARCH], &again);
  return again.error_count == 0;
}

typedef struct {
  int passed, failed, skipped, refused;
} Tally;

// The accepted configs, as the operations of one.
static const char *draw_operations(Arena *arena, Random *random, int count, Focus focus,
                                   Tally *tally) {
  Text operations;
  text_open(&operations);
  for (int accepted = 0; accepted < count;) {
    Arena scratch = {0};
    const Draft draft = draw(random, &scratch, focus);
    const char *operation = operation_of(&scratch, accepted, &draft, entry_of(&scratch, &draft));
    Diagnostics diagnostics = {.arena = &scratch, .path = "random"};
    plan_text(operation, NULL, &diagnostics);
    if (diagnostics.error_count == 0) {
      fputs(operation, operations.stream);
      ++accepted;
    } else if (refusal_helps(&scratch, draft, &diagnostics)) {
      ++tally->refused;
    } else {
      printf("FAILED: no working suggestion for\n%s", operation);
      diagnostics_write(&diagnostics, stdout);
      ++tally->failed;
    }
    arena_free(&scratch);
  }
  return text_close(&operations, arena);
}

static Placement draw_placement(Random *r) {
  const int align = PICK(r, int, 1, 1, 8), padding = below(r, 3) * 5;
  return (Placement){.align = align, .padding = padding, .shift = below(r, 2) * align};
}

static Trial draw_trial(Random *r, const Plan *plan) {
  Trial trial = {0};
  const LauncherKernel kernel = plan_launcher_kernel(plan);
  trial.variant = launcher_clusters[below(r, launcher_cluster_count(&kernel))];
  trial.variant.splits = 1 + below(r, 8);
  trial.size.m = 1 + below(r, (kernel.cluster_m * trial.variant.cluster_m + 1) * kernel.tile_m);
  trial.size.n = 1 + below(r, (kernel.cluster_n * trial.variant.cluster_n + 1) * kernel.tile_n);
  trial.size.k = below(r, (plan->stages + 2) * plan->tile.k);
  trial.size.batch = PICK(r, int, 1, 1, 2, 3);
  if (operation_is_routed(plan->operation)) {
    trial.indices = PICK(r, Indices, INDICES_UNEVEN, INDICES_GAPS, INDICES_WILD);
    trial.size.batch = operation_is_grouped(plan->operation) ? 1 + below(r, 9) : trial.size.batch;
  }
  trial.inputs = draw_placement(r);
  trial.outputs = draw_placement(r);
  trial.alpha = PICK(r, double, 1, 1, 0, -2, 0.5);
  trial.beta = PICK(r, double, 0, 0, 1, -1.5);
  trial.in_place = one_in(r, 3);
  for (int i = 0; i < COUNT_OF(trial.broadcast); ++i)
    trial.broadcast[i] = one_in(r, 4) && !(i == LAUNCHER_C && trial.in_place);
  trial.unguarded = one_in(r, 3);
  trial.integers = !one_in(r, 3);
  return trial_adapt(plan, trial);
}

static void run_kernels(Device *device, uint64_t seed, Tally *tally) {
  Runner *runner = device->runner;
  for (int i = 0; i < runner->catalog->kernel_count && !device->lost; ++i) {
    const Plan *plan = &runner->catalog->kernels[i].plan;
    Random random = {.state = seed + (uint64_t)i * kSeedStride};
    Trial trials[kRandomTrials];
    for (int j = 0; j < kRandomTrials; ++j)
      trials[j] = draw_trial(&random, plan);
    Verdict verdict = verify_edges(device, i);
    if (verdict.outcome == VERDICT_RIGHT)
      verdict = verify_trials(device, i, trials, kRandomTrials);
    if (verdict.outcome == VERDICT_RIGHT) {
      ++tally->passed;
      continue;
    }
    const bool skipped = device->residency[i].status != LAUNCHER_OK;
    if (skipped)
      ++tally->skipped;
    else
      ++tally->failed;
    printf("%s %s %s: %s\n", skipped ? "skipped" : "FAILED", plan->operation->name,
           request_format(runner->arena, &plan->resolved), verdict.reason);
    fflush(stdout);
  }
}

static bool run_operations(Arena *arena, const char *operations, bool gpu, uint64_t seed,
                           Tally *tally) {
  Diagnostics diagnostics = {.arena = arena, .path = "random"};
  const Catalog catalog = plan_text(operations, NULL, &diagnostics);
  const TemplateSet templates = {.files = kBuiltinTemplates};
  Runner runner = {.arena = arena,
                   .templates = &templates,
                   .catalog = &catalog,
                   .cache_directory = cache_named_directory(arena),
                   .routing_seed = seed,
                   .error = "the configs do not plan together"};
  Device *device = diagnostics.error_count > 0 ? NULL
                   : gpu                       ? gpu_open(&runner)
                                               : model_open(&runner);
  if (!device) {
    printf("FAILED: %s\n", runner.error);
    return false;
  }
  run_kernels(device, seed, tally);
  printf("%d configs were refused with a suggestion that works; the accepted ones ran on %s\n",
         tally->refused, device->name);
  device->close(device);
  return true;
}

int main(int argc, char **argv) {
  const char *word = argc == 5 ? argv[4] : "";
  const Focus focus = strcmp(word, "scaled") == 0    ? FOCUS_SCALED
                      : strcmp(word, "narrow") == 0  ? FOCUS_NARROW
                      : strcmp(word, "routed") == 0  ? FOCUS_ROUTED
                      : strcmp(word, "reduced") == 0 ? FOCUS_REDUCED
                                                     : FOCUS_NONE;
  const long count = argc == 4 || focus != FOCUS_NONE ? strtol(argv[3], NULL, 10) : 0;
  if (count < 1 || count > kMaxOperations) {
    fprintf(stderr,
            "usage: random_configs cpu|gpu|print SEED COUNT [scaled|narrow|routed|reduced], with "
            "COUNT up to %d\n",
            kMaxOperations);
    return 2;
  }
  const uint64_t seed = strtoull(argv[2], NULL, 10);
  Arena arena = {0};
  Tally tally = {0};
  const char *operations = draw_operations(&arena, &(Random){seed}, (int)count, focus, &tally);
  if (strcmp(argv[1], "print") == 0) {
    printf("name: random\noperations:\n%s", operations);
  } else {
    tally.failed += !run_operations(&arena, operations, strcmp(argv[1], "gpu") == 0, seed, &tally);
    printf("%d passed, %d failed, %d skipped\n", tally.passed, tally.failed, tally.skipped);
  }
  arena_free(&arena);
  return tally.failed > 0;
}
