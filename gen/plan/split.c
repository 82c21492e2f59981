#include "plan/split.h"

#include "base/numbers.h"

// `reduce` alone asks for `split_k: auto`.
static Setting asked_split(const KernelRequest *request) {
  if (request->settings[KEY_SPLIT_K].given)
    return request->settings[KEY_SPLIT_K];
  return request->settings[KEY_REDUCE].given ? setting_of_word(SPLIT_AUTO) : setting_of_one(1);
}

bool split_is_asked(const KernelRequest *request) { return asked_split(request).part[0] != 1; }

int split_received_bytes(const Plan *plan, int splits) {
  const int team_threads = split_team_warps(plan) * kWarpThreads;
  const int owned_teams = divide_up(plan->mma_threads / team_threads, splits);
  return owned_teams * (splits - 1) * team_threads * plan_accumulator_words(plan) * 4;
}

static bool cluster_can_reduce(Planner *planner, int splits) {
  const Plan *plan = planner->plan;
  const int blocks = plan->cluster_m * plan->cluster_n * splits;
  if (plan->loader != LOADER_TMA)
    return planner_refuse(planner, KEY_REDUCE, "only wgmma kernels have clusters to reduce in");
  if (plan->ping_pong)
    return planner_refuse(planner, KEY_REDUCE,
                          "a cluster that reduces has one tile, which leaves ping_pong nothing to "
                          "take turns at");
  if (blocks > kMaxClusterBlocks)
    return planner_refuse(planner, KEY_REDUCE,
                          "%d splits of cluster %dx%d make a cluster of %d blocks; the most is %d",
                          splits, plan->cluster_m, plan->cluster_n, blocks, kMaxClusterBlocks);
  const int bytes = split_received_bytes(plan, splits), room = plan->stages * plan->stage_bytes;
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
  if (!split_is_asked(request))
    return true;

  const Setting asked = asked_split(request);
  const bool fixed = asked.part[0] != kPartOmitted, stream = setting_word(&asked) == SPLIT_STREAM;
  const int splits = fixed ? asked.part[0] : 2;
  if (splits < 1 || splits > kMaxSplits)
    return planner_refuse(planner, KEY_SPLIT_K,
                          "split_k must be from 1 to %d, auto or stream, not %d", kMaxSplits,
                          splits);
  if (stream && plan->loader != LOADER_TMA)
    return planner_refuse(planner, KEY_SPLIT_K,
                          "stream-K needs persistent blocks, which only wgmma kernels have");
  const bool in_cluster =
      !stream && cluster_can_reduce(planner, splits); // leaves its reason in the refusal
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
  plan->resolved.settings[KEY_SPLIT_K] = asked;
  plan->resolved.settings[KEY_REDUCE] = setting_of_one(reduce);
  return true;
}
