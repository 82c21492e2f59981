// A plan's groups, gathering and scattering as templates see them.
#include "emit/bindings.h"
#include "plan/fusion.h"
#include "plan/routing.h"

json_t *bind_routing_keys(const Operation *operation) {
  return BIND(json_object(), {"any", json_boolean(operation_is_routed(operation))},
              {"grouped", json_boolean(operation_is_grouped(operation))},
              {"groups_rows", json_boolean(operation_groups_rows(operation))},
              {"groups_k", json_boolean(operation_groups_k(operation))},
              {"axis", json_string(operation_groups_k(operation) ? "k" : "m")},
              {"gathers", json_boolean(operation->routing.gathers)},
              {"scatters", json_boolean(operation->routing.scatters)});
}

// One of the kernel's two axes of D.
static json_t *bind_axis(bool is_m) {
  return BIND(json_object(), {"axis", json_string(is_m ? "M" : "N")},
              {"size", json_string(is_m ? "m" : "n")},
              {"line_name", json_string(is_m ? "row" : "column")},
              {"Name", json_string(is_m ? "Row" : "Column")});
}

json_t *bind_routing(json_t *object, const Plan *plan) {
  const Operation *op = &plan->product;
  const bool grouped = plan_is_grouped(plan);
  const bool cuts_k = plan->split != LAUNCHER_SPLIT_NONE || operation_groups_k(op);
  // A scattered D has a window of its own, which leaves the plain one to the epilogue's matrices.
  const bool has_plain_window = operation_stores_d(op) && (!op->routing.scatters || !op->fused);
  const bool has_matrices = fusion_matrix_bytes(op).total > 0;
  // `rows` is the axis along which the operation's rows lie, and `columns` the other.
  json_t *routing =
      BIND(bind_routing_keys(op), {"rows", bind_axis(!plan->swapped)},
           {"columns", bind_axis(plan->swapped)},
           {"window_addresses", json_boolean(has_plain_window || has_matrices)},
           {"window_serves_threads",
            json_boolean(has_plain_window || (has_matrices && !plan->epilogue.buffered))},
           {"bounds_stores", json_boolean(plan_bounds_stores(plan))},
           {"gathers_scales",
            json_boolean(op->routing.gathers && scale_exists(plan->operation->a.scale))},
           {"d_window", json_string(op->routing.scatters ? "ScatteredWindow" : "Window<Output>")});
  return BIND(object, {"routing", routing}, {"has_helpers", json_boolean(plan_has_helpers(plan))},
              {"cuts_k", json_boolean(cuts_k)},
              {"skips_warpgroups", json_boolean(routing_skips_warpgroups(plan))},
              {"skips_passes", json_boolean(routing_skips_passes(plan))},
              {"work_tile", json_string(grouped ? "work.tile" : "order.at(work.number)")},
              {"work_k", json_string(cuts_k ? "work.first_k + k" : "k")},
              {"first_k", json_string(cuts_k ? "work.first_k" : "0")},
              {"part", json_string(cuts_k ? "part" : "problem")});
}
