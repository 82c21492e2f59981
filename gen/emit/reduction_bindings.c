// How a kernel reduces its outputs, as templates see it. epilogue_bindings.c has the outputs.
#include "emit/bindings.h"
#include "plan/reductions.h"

static json_t *bind_cell(const Plan *plan) {
  const Cell cell = reductions_cell(plan);
  const char *fields = "{ss ss ss ss ss}";
  return BIND(
      json_object(), {"m", json_integer(cell.extent.row)}, {"n", json_integer(cell.extent.column)},
      {"is_subtile",
       json_boolean(plan_is_warp_specialized(plan) && cell.extent.column < plan->warp.n)},
      {"row_lanes", json_integer(cell.lane_masks.row)},
      {"column_lanes", json_integer(cell.lane_masks.column)},
      {"has_nan_extremes",
       json_boolean(plan->arch->from_ampere && operation_real(&plan->product) == TYPE_F32)},
      {"extremes", json_pack("[oo]",
                             json_pack(fields, "type", "JoinMax", "name", "max", "sign", ">",
                                       "result", "largest", "identity", "-infinity()"),
                             json_pack(fields, "type", "JoinMin", "name", "min", "sign", "<",
                                       "result", "smallest", "identity", "infinity()"))});
}

json_t *bind_reductions(json_t *object, const Plan *plan) {
  const bool reduces = operation_reduces(&plan->product);
  return BIND(object, {"reduces", json_boolean(reduces)},
              {"dependent_join", json_boolean(plan_joins_early(plan))},
              {"cell", reduces ? bind_cell(plan) : json_object()});
}
