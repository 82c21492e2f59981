#include "plan/split.h"

#include "base/numbers.h"

// `reduce` alone asks for `split_k: auto`.
static Setting requested_split(const KernelRequest *request) {
  if (request->settings[KEY_SPLIT_K].given)
    return request->settings[KEY_SPLIT_K];
  return request->settings[KEY_REDUCE].given ? setting_of_word(SPLIT_AUTO) : setting_of_one(1);
}

bool split_is_requested(const KernelRequest *request) {
  return requested_split(request).part[0] != 1;
}

// What the busiest block of a cluster receives: for each warp of the store groups that it finishes,
// the sums of that warp in every other split.
static Region received_sums(const Plan *plan, int splits) {
  const int group_warps = split_group_warps(plan);
  const int groups = divide_up(plan_mma_warps(plan) / group_warps, splits);
  return (Region){.count = groups * group_warps * (splits - 1),
                  .item_bytes = kWarpThreads * plan_accumulator_words(plan) * kWordBytes,
                  .align_bytes = kMaxVectorBytes,
                  .reuses_stages = true};
}

// With more splits a block finishes fewer groups, so the largest region is not always the last.
static Region most_received_sums(const Plan *plan) {
  Region most = {0};
  for (int splits = plan->least_splits; splits <= plan->most_splits; ++splits) {
    const Region region = received_sums(plan, splits);
    most = region.count > most.count ? region : most;
  }
  return most;
}

static bool cluster_can_reduce(Planner *planner, int splits) {
  const Plan *plan = planner->plan;
  const int blocks = plan->cluster_m * plan->cluster_n * splits;
  if (!plan_traits(plan)->clusters)
    return planner_refuse(planner, KEY_REDUCE, "only wgmma kernels have clusters to reduce in");
  if (plan->ping_pong)
    return planner_refuse(planner, KEY_REDUCE,
                          "a cluster that reduces has one tile, which leaves ping_pong nothing to "
                          "take turns at");
  if (plan->regions[REGION_MAGNITUDES].count > 0)
    return planner_refuse(planner, KEY_REDUCE,
                          "a cluster would leave the warps that share a scale of D in different "
                          "blocks");
  if (blocks > kMaxClusterBlocks)
    return planner_refuse(planner, KEY_REDUCE,
                          "%d splits of cluster %dx%d make a cluster of %d blocks; the most is %d",
                          splits, plan->cluster_m, plan->cluster_n, blocks, kMaxClusterBlocks);
  const Region sums = received_sums(plan, splits);
  const int bytes = (int)region_bytes(&sums);
  const int room = (int)region_bytes(&plan->regions[REGION_STAGES]);
  return bytes <= room ||
         planner_refuse(planner, KEY_REDUCE,
                        "with %d splits a block receives %d bytes of sums, and its stages have "
                        "room for %d",
                        splits, bytes, room);
}

bool plan_split(Planner *planner) {
  Plan *plan = planner->plan;
  const KernelRequest *request = planner->request;
  plan->least_splits = plan->most_splits = 1;
  if (!split_is_requested(request))
    return true;

  const Setting requested = requested_split(request);
  const bool fixed = requested.part[0] != kPartOmitted,
             stream = setting_word(&requested) == SPLIT_STREAM;
  const int splits = fixed ? requested.part[0] : 2;
  if (splits < 1 || splits > kMaxSplits)
    return planner_refuse(planner, KEY_SPLIT_K,
                          "split_k must be from 1 to %d, auto or stream, not %d", kMaxSplits,
                          splits);
  if (stream && !plan_traits(plan)->persistent)
    return planner_refuse(planner, KEY_SPLIT_K,
                          "stream-K needs persistent blocks, which only wgmma kernels have");
  // If a cluster cannot reduce, this leaves the reason in the refusal.
  const bool in_cluster = !stream && cluster_can_reduce(planner, splits);
  const int reduce =
      request_get(request, KEY_REDUCE, in_cluster ? REDUCE_CLUSTER : REDUCE_WORKSPACE);
  if (reduce == REDUCE_CLUSTER && !in_cluster)
    return stream && planner_refuse(planner, KEY_REDUCE, "stream-K reduces through the workspace");

  plan->split = reduce == REDUCE_CLUSTER ? LAUNCHER_SPLIT_CLUSTER
                : stream                 ? LAUNCHER_SPLIT_STREAM
                                         : LAUNCHER_SPLIT_WORKSPACE;
  plan->least_splits = fixed ? splits : 1;
  plan->most_splits = reduce == REDUCE_WORKSPACE && !fixed ? kMaxSplits : splits;
  while (reduce == REDUCE_CLUSTER && !fixed && cluster_can_reduce(planner, plan->most_splits + 1))
    ++plan->most_splits;
  if (reduce == REDUCE_CLUSTER)
    plan->regions[REGION_RECEIVED_SUMS] = most_received_sums(plan);
  plan->resolved.settings[KEY_SPLIT_K] = requested;
  plan->resolved.settings[KEY_REDUCE] = setting_of_one(reduce);
  return true;
}
