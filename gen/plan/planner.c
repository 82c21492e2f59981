#include "plan/planner.h"

bool planner_refuse(Planner *planner, KernelKey key, const char *format, ...) {
  va_list values;
  va_start(values, format);
  Reason *cause = &planner->refusal->cause;
  cause->key = key;
  vsnprintf(cause->message, sizeof cause->message, format, values);
  va_end(values);
  return false;
}

bool planner_allows_no_cluster(Planner *planner) {
  const Setting *cluster = &planner->request->settings[KEY_CLUSTER];
  return !cluster->given ||
         (cluster->part[0] == 1 && cluster->part[1] == 1 &&
          (cluster->part[2] == 1 || cluster->part[2] == kPartOmitted)) ||
         planner_refuse(planner, KEY_CLUSTER, "only wgmma kernels have clusters");
}

int planner_given_map(const Planner *planner, Side side) {
  const Setting *maps = &planner->request->settings[KEY_THREAD_MAP];
  return maps->given ? maps->part[side] : kPartOmitted;
}

void planner_set_warp(Planner *planner, int m, int n) {
  planner->plan->warp = (Shape){.m = m, .n = n, .k = planner->plan->tile.k};
}

bool planner_take_warp(Planner *planner) {
  const Plan *plan = planner->plan;
  const int *given = planner->request->settings[KEY_WARP].part;
  const Shape tile = plan->tile;
  const Shape warp = {
      .m = given[0], .n = given[1], .k = given[2] == kPartOmitted ? tile.k : given[2]};
  planner->plan->warp = warp;
  if (warp.k != tile.k && plan_traits(plan)->reads_stages)
    return planner_refuse(planner, KEY_WARP,
                          "the warpgroup's K is %d and the tile's is %d; they must be equal",
                          warp.k, tile.k);
  if (warp.k == 0 || tile.k % warp.k != 0)
    return planner_refuse(planner, KEY_WARP, "the warp's K of %d does not divide the tile's, %d",
                          warp.k, tile.k);
  if (warp.m == 0 || warp.n == 0 || tile.m % warp.m != 0 || tile.n % warp.n != 0)
    return planner_refuse(planner, KEY_WARP, "%ss of %dx%d do not cover tile %dx%d exactly",
                          plan->backend->warp_name, warp.m, warp.n, tile.m, tile.n);
  return true;
}
