#include "config/routing.h"

#include <strings.h>

#include "base/text.h"
#include "config/matrix_words.h"

enum { GROUPS_M, GROUPS_K };
const Vocabulary kGroupsWords = {
    .noun = "axis of groups", .words = {[GROUPS_M] = "m", [GROUPS_K] = "k"}, .never_guess = true};

static bool read_groups(Diagnostics *diagnostics, const Item *item, LauncherAxis *axis) {
  int word = 0;
  if (!item)
    return true;
  if (!read_keyword(diagnostics, item->value, &kGroupsWords, &word))
    return false;
  *axis = word == GROUPS_K ? LAUNCHER_AXIS_K : LAUNCHER_AXIS_M;
  return true;
}

// A tile may start at any row of A, or take its rows from anywhere.
static const char *a_scales_fault(const Operation *op) {
  return op->a.scale.block_rows > 1 ? "each row of A needs scales of its own, as in `scale: 1x128`"
                                    : NULL;
}

// Why the key cannot go with the rest of the operation, or null.
static const char *groups_fault(const Operation *op) {
  if (operation_groups_k(op))
    return operation_is_scaled(op)
               ? "a group may start within a block of K, so A and B cannot have `scale`"
           : operation_is_narrow(op) ? "B has activations, and cannot be narrow weights"
           : op->routing.gathers     ? "A cannot be gathered"
                                     : NULL;
  return !op->a.row_major || !op->d.row_major ? "A and D must be row-major"
         : a_scales_fault(op)                 ? a_scales_fault(op)
         : operation_reorders(op) ? "B cannot have `act_order`, since each group would reorder A"
                                  : NULL;
}

static const char *gather_fault(const Operation *op) {
  return op->a.row_major ? a_scales_fault(op) : "A must be row-major";
}

static const char *scatter_fault(const Operation *op) {
  return !operation_stores_d(op) ? "there must be a D to scatter"
         : op->d.row_major       ? NULL
                                 : "D must be row-major";
}

// `field_names` are those that the key adds to the operation's arguments.
static bool check_key(Diagnostics *diagnostics, const Item *item, const Operation *op,
                      const char *fault, const char *const field_names[2]) {
  for (int i = 0; i < 2 * op->named_count && !fault; ++i)
    if (strcasecmp(operation_named(op, i / 2)->name, field_names[i % 2]) == 0)
      fault = arena_format(diagnostics->arena,
                           "`%s` is a field of the arguments, so the input or output of that name "
                           "needs another",
                           field_names[i % 2]);
  if (fault)
    diagnose_error(diagnostics, item->key->location, "with `%s: %s`, %s", item->key->text,
                   item->value->text, fault);
  return !fault;
}

bool routing_read(Diagnostics *diagnostics, const Item **fields, Operation *op) {
  LauncherRouting routing = {0};
  bool ok = read_groups(diagnostics, fields[ROUTING_GROUPS], &routing.groups);
  ok &= read_flag(diagnostics, fields[ROUTING_GATHER], &routing.gathers);
  ok &= read_flag(diagnostics, fields[ROUTING_SCATTER], &routing.scatters);
  if (!ok)
    return false;
  operation_add_routing(op, routing);
  if (operation_groups_k(op) && !groups_fault(op) && (op->a.row_major || !op->b.row_major))
    diagnose_warning(diagnostics, fields[ROUTING_GROUPS]->key->location,
                     "with `groups: k`, a row-major A or a column-major B is loaded element by "
                     "element, which is slow",
                     NULL);
  return (!launcher_is_grouped(routing) ||
          check_key(diagnostics, fields[ROUTING_GROUPS], op, groups_fault(op),
                    (const char *[]){"groups", "group_ends"})) &&
         (!routing.gathers || check_key(diagnostics, fields[ROUTING_GATHER], op, gather_fault(op),
                                        (const char *[]){"a_rows", "a_row_count"})) &&
         (!routing.scatters ||
          check_key(diagnostics, fields[ROUTING_SCATTER], op, scatter_fault(op),
                    (const char *[]){"d_rows", "d_row_count"}));
}
