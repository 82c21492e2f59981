#include "tune/candidates.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "bench/timing.h"
#include "plan/recipe.h"

// Of one kernel: how many are timed, and more than its clusters times its splits can come to.
enum { kMostVariants = 5, kAllVariants = 128 };
// The estimate is seldom further off than this.
static const double kWorstRatio = 1.35;

static void add_recipe(Arena *arena, SearchSpace *space, Setting arch, Recipe recipe) {
  const Operation *operation = &space->catalog->config.operations[space->operation];
  KernelRequest request;
  Refusal refusal;
  Plan plan;
  if (recipe_request(recipe, operation, arch, &request) &&
      plan_kernel(operation, &request, &plan, &refusal))
    *ARENA_PUSH(arena, space->plans, space->count) = plan;
}

// Small tiles also take longer steps, and a second block. Only large ones gain by ping-pong.
static void add_wgmma(Arena *arena, SearchSpace *space, Setting arch) {
  static const int kHeights[] = {8, 16, 32, 64, 128, 192, 256};
  static const unsigned kModes[] = {0, RECIPE_SPLIT, RECIPE_STREAM, RECIPE_PING_PONG};
  for (int i = 0; i < COUNT_OF(kHeights); ++i) {
    const int m = kHeights[i], unit = m < kWgmmaRows ? kWgmmaRows : 8;
    for (int n = unit; n <= 256; n += n < 64 ? unit : max_int(unit, 16)) {
      for (int steps = 4; steps <= 16 && (m + n) * steps <= 1600 + (steps == 4) * 448; steps *= 2) {
        for (int mode = 0; mode < COUNT_OF(kModes); ++mode) {
          const unsigned options =
              kModes[mode] | RECIPE_REPACK | (m >= kWgmmaRows ? RECIPE_CLUSTER : 0);
          add_recipe(arena, space, arch, (Recipe){{m, n, steps}, 16, options});
          if ((m + n) * steps <= 640)
            add_recipe(arena, space, arch,
                       (Recipe){{m, n, steps}, 16, options | RECIPE_TWO_BLOCKS});
        }
      }
    }
  }
}

static void add_blocks(Arena *arena, SearchSpace *space, Setting arch, bool tensor_cores) {
  for (int m = 16; m <= 256; m *= 2)
    for (int n = 32; n <= 256; n *= 2)
      for (int steps = tensor_cores ? 2 : 8; steps <= (tensor_cores ? 4 : 16); steps *= 2)
        add_recipe(
            arena, space, arch,
            (Recipe){{m, n, steps}, 16, RECIPE_REPACK | (m * n <= 128 * 128 ? RECIPE_SPLIT : 0)});
}

SearchSpace search_space(Arena *arena, const Catalog *catalog, int operation,
                         const LauncherDevice *device) {
  SearchSpace space = {catalog, operation, device, NULL, 0};
  const KernelRange *range = &catalog->ranges[operation];
  const Plan *newest = NULL;
  for (int i = range->first; i < range->first + range->count; ++i) {
    const Plan *plan = &catalog->kernels[i].plan;
    const LauncherKernel kernel = plan_launcher_kernel(plan);
    *ARENA_PUSH(arena, space.plans, space.count) = *plan;
    if (launcher_check_device(&kernel, device) == LAUNCHER_OK &&
        (!newest || plan->arch > newest->arch))
      newest = plan;
  }
  if (!newest)
    return (SearchSpace){catalog, operation, device, NULL, 0};
  const Setting arch = newest->resolved.settings[KEY_ARCH];
  Refusal refusal;
  const MmaId mma = plan_derive_mma(newest->operation,
                                    &(KernelRequest){.settings = {[KEY_ARCH] = arch}}, &refusal);
  if (mma == MMA_WGMMA)
    add_wgmma(arena, &space, arch);
  else
    add_blocks(arena, &space, arch, mma != MMA_SIMT);
  return space;
}

// Only the driver knows, once a kernel is compiled. Clusters of more than two leave SMs unused.
static LauncherResidency guess_residency(const LauncherKernel *kernel,
                                         const LauncherDevice *device) {
  LauncherResidency residency = {.status = launcher_check_device(kernel, device)};
  for (int blocks = 1; blocks <= LAUNCHER_MAX_CLUSTER_BLOCKS; ++blocks) {
    const int sms = blocks <= 2 ? device->sm_count : device->sm_count * 10 / 11;
    residency.resident_blocks[blocks - 1] = sms * kernel->blocks_per_sm / blocks * blocks;
  }
  return residency;
}

static int compare_cycles(const void *first, const void *second) {
  const Candidate *x = first, *y = second;
  return x->cycles != y->cycles ? (x->cycles > y->cycles) - (x->cycles < y->cycles)
                                : x->kernel - y->kernel;
}

typedef struct {
  Candidate *items;
  int count;
} Candidates;

// Appends a kernel's cheapest variants.
static void add_variants(const LauncherChoices *choices, const LauncherJob *job, int kernel,
                         Candidates *all) {
  const LauncherKernel *own = &choices->kernels[kernel];
  const int first = all->count;
  for (int i = 0; i < launcher_cluster_count(own); ++i) {
    LauncherVariant wish = launcher_clusters[i];
    LauncherChoice choice;
    int most = 0;
    for (wish.splits = own->most_splits;
         wish.splits >= own->least_splits &&
         launcher_weigh(choices, job, kernel, wish, &choice) == LAUNCHER_OK &&
         (i == 0 || choice.way.unit_blocks > 1);
         wish.splits = launcher_fewer_splits(own, choice.way.variant.splits, most)) {
      most = max_int(most, choice.way.variant.splits);
      all->items[all->count++] = (Candidate){kernel, choice.way.variant, choice.cycles};
    }
  }
  if (all->count > first)
    qsort(all->items + first, (size_t)(all->count - first), sizeof(Candidate), compare_cycles);
  // A new kernel that could split, but would rather not, is no better than its plain twin.
  const bool idle = kernel >= choices->count && own->most_splits > 1 && all->count > first &&
                    all->items[first].variant.splits == 1;
  all->count = min_int(all->count, first + (idle ? 0 : kMostVariants));
}

// Returns the plan's place in the shortlist's catalog, or -1 if that is full.
static int admit(Arena *arena, const SearchSpace *space, Shortlist *list, int plan,
                 int most_kernels) {
  const Kernel kernel = kernel_make(arena, space->catalog->config.name, &space->plans[plan]);
  Catalog *catalog = &list->catalog;
  for (int i = 0; i < catalog->kernel_count; ++i)
    if (strcmp(catalog->kernels[i].name, kernel.name) == 0)
      return i;
  if (catalog->kernel_count == most_kernels)
    return -1;
  *ARENA_PUSH(arena, catalog->kernels, catalog->kernel_count) = kernel;
  return catalog->kernel_count - 1;
}

static void add_candidate(Arena *arena, const SearchSpace *space, Shortlist *list,
                          Candidate candidate, int most_kernels) {
  candidate.kernel = admit(arena, space, list, candidate.kernel, most_kernels);
  for (int i = 0; i < list->count; ++i)
    if (list->candidates[i].kernel == candidate.kernel &&
        memcmp(&list->candidates[i].variant, &candidate.variant, sizeof candidate.variant) == 0)
      return;
  if (candidate.kernel >= 0)
    *ARENA_PUSH(arena, list->candidates, list->count) = candidate;
}

Shortlist shortlist_make(Arena *arena, const SearchSpace *space, Size size, int most_kernels) {
  const Operation *op = &space->catalog->config.operations[space->operation];
  const KernelRange *range = &space->catalog->ranges[space->operation];
  LauncherKernel *kernels = ARENA_ARRAY(arena, LauncherKernel, space->count);
  LauncherResidency *residency = ARENA_ARRAY(arena, LauncherResidency, space->count);
  for (int i = 0; i < space->count; ++i) {
    kernels[i] = plan_launcher_kernel(&space->plans[i]);
    residency[i] = guess_residency(&kernels[i], space->device);
  }
  const LauncherOperation operation = plan_launcher_operation(op);
  const Problem problem = trial_problem(op, &(Trial){.size = size, .alpha = 1});
  const LauncherJob job =
      launcher_with_workspace(launcher_job(&operation, &problem), kTimedWorkspaceBytes);
  const LauncherChoices choices = {kernels,      range->count,       range->general_count,
                                   range->tuned, range->tuned_count, space->device,
                                   residency};

  Shortlist list = {.catalog = {.config = space->catalog->config}};
  LauncherChoice now;
  if (launcher_select(&choices, &job, &now) == LAUNCHER_OK)
    add_candidate(arena, space, &list, (Candidate){now.kernel, now.way.variant, now.cycles},
                  most_kernels);
  Candidates all = {
      ARENA_ARRAY(arena, Candidate, (space->count + 1) * kMostVariants + kAllVariants), 0};
  for (int i = 0; i < space->count; ++i)
    add_variants(&choices, &job, i, &all);
  if (all.count == 0)
    return list;
  qsort(all.items, (size_t)all.count, sizeof(Candidate), compare_cycles);
  // The operation's own kernels get up to half of the places, since they add nothing to its
  // catalog.
  for (int own = 1; own >= 0; --own)
    for (int i = 0; i < all.count && all.items[i].cycles <= kWorstRatio * all.items[0].cycles; ++i)
      if (!own || all.items[i].kernel < range->count)
        add_candidate(arena, space, &list, all.items[i],
                      own ? max_int(list.catalog.kernel_count, most_kernels / 2) : most_kernels);
  qsort(list.candidates + 1, (size_t)(list.count - 1), sizeof(Candidate), compare_cycles);
  return list;
}
