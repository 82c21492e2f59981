#include "tune/candidates.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "bench/timing.h"
#include "launcher/rank.h"
#include "plan/recipe.h"

enum {
  kMostVariants = 5,  // of one kernel that are timed
  kAlignBytes = 16,   // of A and B in every searched kernel, which repacks less aligned ones
  kLargestTile = 256, // along M or N
};
// A candidate is dropped if its estimate exceeds the best by this ratio. The cost model seldom errs
// by more.
static const double kWorstRatio = 1.35;

// As in a Recipe, the tile's K counts instructions, not elements.
static void add_recipe(Arena *arena, SearchSpace *space, Setting arch, Shape tile,
                       unsigned options) {
  const Recipe recipe = {.tile = tile, .align_bytes = kAlignBytes, .options = options};
  const Operation *operation = &space->catalog->config.operations[space->operation];
  KernelRequest request;
  Refusal refusal;
  Plan plan;
  if (recipe_request(recipe, operation, arch, &request) &&
      plan_kernel(operation, &request, &plan, &refusal))
    *ARENA_PUSH(arena, space->plans, space->count) = plan;
}

// Adds one wgmma tile with each schedule and each depth of k-tile that leaves room for enough
// stages.
static void add_wgmma_tile(Arena *arena, SearchSpace *space, Setting arch, int m, int n) {
  enum { kLeastDepth = 4, kMostDepth = 16 }; // in instructions along K
  enum { kInstructionKBytes = 32 };
  enum { kDeepStageBytes = 50 << 10, kTwoBlockStageBytes = 20 << 10 }; // the most that is tried
  static const unsigned kSchedules[] = {0, RECIPE_SPLIT, RECIPE_STREAM, RECIPE_PING_PONG};
  for (int depth = kLeastDepth; depth <= kMostDepth; depth *= 2) {
    const Shape tile = {.m = m, .n = n, .k = depth};
    const int stage_bytes = (m + n) * depth * kInstructionKBytes;
    if (depth > kLeastDepth && stage_bytes > kDeepStageBytes)
      break;
    for (int i = 0; i < COUNT_OF(kSchedules); ++i) {
      const unsigned options =
          kSchedules[i] | RECIPE_WGMMA | RECIPE_REPACK | (m >= kWgmmaRows ? RECIPE_CLUSTER : 0);
      add_recipe(arena, space, arch, tile, options);
      if (stage_bytes <= kTwoBlockStageBytes)
        add_recipe(arena, space, arch, tile, options | RECIPE_TWO_BLOCKS);
    }
  }
}

static void add_wgmma_tiles(Arena *arena, SearchSpace *space, Setting arch) {
  static const int kHeights[] = {8, 16, 32, 64, 128, 192, kLargestTile};
  // Wide tiles are tried at coarser intervals than the instruction allows.
  enum { kInstructionColumns = 8, kWideColumns = 64, kWideInterval = 16 };
  for (int i = 0; i < COUNT_OF(kHeights); ++i) {
    const int m = kHeights[i];
    // A tile with fewer rows than the instruction is swapped, so that its N runs along those rows.
    const int interval = m < kWgmmaRows ? kWgmmaRows : kInstructionColumns;
    for (int n = interval; n <= kLargestTile;
         n += n < kWideColumns ? interval : max_int(interval, kWideInterval))
      add_wgmma_tile(arena, space, arch, m, n);
  }
}

// For the back ends other than wgmma: powers of two, with two depths of k-tile.
static void add_other_tiles(Arena *arena, SearchSpace *space, Setting arch, bool tensor_cores) {
  enum { kLeastM = 16, kLeastN = 32, kLargestSplitElements = 128 * 128 };
  enum { kTensorCoreDepth = 2, kSimtDepth = 8 }; // in instructions along K
  const int least_depth = tensor_cores ? kTensorCoreDepth : kSimtDepth;
  for (int m = kLeastM; m <= kLargestTile; m *= 2)
    for (int n = kLeastN; n <= kLargestTile; n *= 2)
      for (int depth = least_depth; depth <= 2 * least_depth; depth *= 2)
        add_recipe(arena, space, arch, (Shape){.m = m, .n = n, .k = depth},
                   RECIPE_REPACK | (m * n <= kLargestSplitElements ? RECIPE_SPLIT : 0));
}

static void add_sliced_tiles(Arena *arena, SearchSpace *space, Setting arch) {
  enum { kLongestSide = 8, kMostSteps = 2 };
  for (int m = 1; m <= kLongestSide; m *= 2)
    for (int n = 1; n <= kLongestSide; n *= 2)
      for (int steps = 1; steps <= kMostSteps; ++steps)
        add_recipe(arena, space, arch, (Shape){.m = m, .n = n, .k = steps}, RECIPE_SLICED);
}

SearchSpace search_space(Arena *arena, const Catalog *catalog, int operation,
                         const LauncherDevice *device) {
  const SearchSpace empty = {.catalog = catalog, .operation = operation, .device = device};
  SearchSpace space = empty;
  const KernelRange *range = &catalog->ranges[operation];
  bool runs = false;
  for (int i = range->first; i < range->first + range->count; ++i) {
    const Plan *plan = &catalog->kernels[i].plan;
    const LauncherKernel kernel = plan_launcher_kernel(plan);
    *ARENA_PUSH(arena, space.plans, space.count) = *plan;
    runs |= launcher_check_device(&kernel, device) == LAUNCHER_OK;
  }
  if (!runs)
    return empty;
  const Setting arch = choices_of_archs(arena, arch_serving(device->compute_capability)).values[0];
  const MmaId mma = recipe_in_place_mma(&catalog->config.operations[operation], arch);
  add_wgmma_tiles(arena, &space, arch);
  if (mma != MMA_WGMMA)
    add_other_tiles(arena, &space, arch, mma != MMA_SIMT);
  add_sliced_tiles(arena, &space, arch);
  return space;
}

// Only the driver knows how many blocks are resident, and only once a kernel is compiled. The guess
// for clusters of more than two blocks is the H100's: they can use 120 of its 132 SMs.
static LauncherResidency guess_residency(const LauncherKernel *kernel,
                                         const LauncherDevice *device) {
  enum { kUsableSms = 120, kAllSms = 132 };
  LauncherResidency residency = {.status = launcher_check_device(kernel, device)};
  for (int blocks = 1; blocks <= LAUNCHER_MAX_CLUSTER_BLOCKS; ++blocks) {
    const int sms = blocks <= 2 ? device->sm_count : device->sm_count * kUsableSms / kAllSms;
    residency.resident_blocks[blocks - 1] = sms * kernel->blocks_per_sm / blocks * blocks;
  }
  return residency;
}

static int compare_cycles(const void *first, const void *second) {
  const Candidate *x = first, *y = second;
  return x->cycles != y->cycles ? (x->cycles > y->cycles) - (x->cycles < y->cycles)
                                : x->kernel - y->kernel;
}

void candidates_sort(Candidates candidates) {
  if (candidates.count > 0)
    qsort(candidates.items, (size_t)candidates.count, sizeof(Candidate), compare_cycles);
}

// Appends the variants that have the requested cluster and slices, with each count of splits.
static void add_splits(Arena *arena, const LauncherChoices *choices, const LauncherJob *job,
                       int kernel, LauncherVariant requested, Candidates *all) {
  const LauncherKernel *descriptor = &choices->kernels[kernel];
  const bool wants_cluster = requested.cluster_m * requested.cluster_n > 1;
  LauncherChoice choice;
  int most = 0;
  for (requested.splits = descriptor->most_splits;
       requested.splits >= descriptor->least_splits &&
       launcher_weigh(choices, job, kernel, requested, &choice) == LAUNCHER_OK &&
       (!wants_cluster || choice.partition.worker_blocks > 1);
       requested.splits =
           launcher_fewer_splits(descriptor, choice.partition.variant.splits, most)) {
    most = max_int(most, choice.partition.variant.splits);
    *ARENA_PUSH(arena, all->items, all->count) =
        (Candidate){.kernel = kernel, .variant = choice.partition.variant, .cycles = choice.cycles};
  }
}

Candidates candidates_of_kernel(Arena *arena, const LauncherChoices *choices,
                                const LauncherJob *job, int kernel) {
  const LauncherKernel *descriptor = &choices->kernels[kernel];
  Candidates all = {0};
  if (descriptor->sliced) {
    for (int slices = 1; slices <= launcher_most_slices(&job->problem); slices *= 2)
      add_splits(arena, choices, job, kernel, (LauncherVariant){.slices = slices}, &all);
  } else {
    for (int i = 0; i < launcher_cluster_count(descriptor); ++i)
      add_splits(arena, choices, job, kernel, launcher_clusters[i], &all);
  }
  candidates_sort(all);
  return all;
}

// Appends a kernel's cheapest variants.
static void add_variants(Arena *arena, const LauncherChoices *choices, const LauncherJob *job,
                         int kernel, Candidates *all) {
  const Candidates own = candidates_of_kernel(arena, choices, job, kernel);
  // A searched kernel that can split K, but is cheapest unsplit, adds nothing: the search space
  // also has the same tile without splitting, unless it is sliced.
  const bool redundant = kernel >= choices->count && choices->kernels[kernel].most_splits > 1 &&
                         !choices->kernels[kernel].sliced && own.count > 0 &&
                         own.items[0].variant.splits == 1;
  for (int i = 0; !redundant && i < min_int(own.count, kMostVariants); ++i)
    *ARENA_PUSH(arena, all->items, all->count) = own.items[i];
}

// Returns the plan's index in the shortlist's catalog, adding it if need be, or -1 if that is full.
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
      launcher_with_workspace(launcher_job(&operation, &problem), timed_workspace_bytes(op, size));
  const LauncherChoices choices = {.kernels = kernels,
                                   .count = range->count,
                                   .general_count = range->general_count,
                                   .tuned = range->tuned,
                                   .tuned_count = range->tuned_count,
                                   .device = space->device,
                                   .residency = residency};

  launcher_rank(&choices, residency);

  Shortlist list = {.catalog = {.config = space->catalog->config}};
  LauncherChoice untuned;
  if (launcher_select(&choices, &job, &untuned) == LAUNCHER_OK)
    add_candidate(arena, space, &list,
                  (Candidate){.kernel = untuned.kernel,
                              .variant = untuned.partition.variant,
                              .cycles = untuned.cycles},
                  most_kernels);
  Candidates all = {0};
  // Estimates of different architectures cannot be compared, so only the card's own are searched.
  const int own_capability =
      launcher_arch_for(space->device->compute_capability).compute_capability;
  for (int i = 0; i < space->count; ++i)
    if (kernels[i].compute_capability == own_capability)
      add_variants(arena, &choices, &job, i, &all);
  if (all.count == 0)
    return list;
  candidates_sort(all);
  int promising = 0;
  while (promising < all.count && all.items[promising].cycles <= kWorstRatio * all.items[0].cycles)
    ++promising;
  // The operation's own kernels go first and get up to half of the places, since choosing one of
  // them adds nothing to its catalog.
  const int own_places = max_int(list.catalog.kernel_count, most_kernels / 2);
  for (int i = 0; i < promising; ++i)
    if (all.items[i].kernel < range->count)
      add_candidate(arena, space, &list, all.items[i], own_places);
  for (int i = 0; i < promising; ++i)
    add_candidate(arena, space, &list, all.items[i], most_kernels);
  candidates_sort((Candidates){.items = list.candidates + 1, .count = list.count - 1});
  return list;
}
