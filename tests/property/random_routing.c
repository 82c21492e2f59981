#include "random.h"

LauncherRouting draw_routing(Random *r, Matrix *a, Matrix *b, Matrix *d) {
  const bool can_cut_k =
      !scale_exists(a->scale) && !scale_exists(b->scale) && !operation_takes_narrow(*a, *b);
  LauncherRouting routing = {.groups = LAUNCHER_AXIS_M};
  if (one_in(r, 4))
    routing.groups = LAUNCHER_AXIS_NONE;
  else if (can_cut_k && one_in(r, 2))
    routing.groups = LAUNCHER_AXIS_K;
  routing.gathers = routing.groups != LAUNCHER_AXIS_K && one_in(r, 2);
  routing.scatters = one_in(r, 3) || !launcher_is_routed(routing);

  const bool cuts_m = routing.groups == LAUNCHER_AXIS_M;
  if (cuts_m || routing.gathers) {
    a->row_major = true;
    a->scale.block_rows = scale_exists(a->scale);
  }
  d->row_major |= cuts_m || routing.scatters;
  b->weights.act_order &= !cuts_m;
  if (routing.groups == LAUNCHER_AXIS_K && !one_in(r, 4)) { // as in a weight gradient
    a->row_major = false;
    b->row_major = true;
  }
  return routing;
}
