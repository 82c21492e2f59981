// The keys `groups`, `gather` and `scatter`: what they refuse, and which kernels they get.
#include "support.h"

#define OP(body) "operations: {op: {" body "}}"
#define GRADIENT MATRICES("bf16", "col", "row") ", d: {layout: row}, groups: k"
#define FP8(a) "a: {type: e4m3, layout: row, scale: " a "}, b: {type: e4m3, layout: col}"

static const char *const kMistakes[][2] = {
    {OP(BF16 ", groups: n"), "unknown axis of groups `n`"},
    {OP(BF16 ", groups: 128"), "unknown axis of groups `128`"},
    {OP(BF16 ", d: {layout: col}, groups: m"), "with `groups: m`, A and D must be row-major"},
    {OP(BF16 ", d: {layout: col}, scatter: true"), "with `scatter: true`, D must be row-major"},
    {OP(MATRICES("f16", "col", "col") ", d: {layout: row}, gather: yes"), "A must be row-major"},
    {OP(FP8("128x128") ", groups: m"), "each row of A needs scales of its own"},
    {OP(FP8("128x128") ", gather: true"), "each row of A needs scales of its own"},
    {OP(FP8("1x128") ", groups: k"), "A and B cannot have `scale`"},
    {OP(GPTQ ", groups: k"), "cannot be narrow weights"},
    {OP(BF16 ", groups: k, gather: true"), "A cannot be gathered"},
    {OP(NARROW("format: gptq, act_order: true") ", groups: m"), "B cannot have `act_order`"},
    {OP(BF16 ", groups: m, inputs: {groups: row}, epilogue: acc * groups"), "`groups` is a field"},
    {OP(BF16 ", groups: m, kernels: {split_k: 2}"), "does not split K\n  try: "},
    {OP(BF16 ", groups: m, kernels: {store: tma}"),
     "cannot stop at the end of a group\n  try: store: "},
    {OP(BF16 ", gather: true, kernels: {mma: sliced}"), "has no groups, gather or scatter"},
    {OP(BF16 ", groups: k, kernels: {arch: sm_80, align: 8}"),
     "align must be 1, not 8\n  try: align: 1"},
    {OP(BF16 ", groups: k, kernels: {mma: wgmma}"), "a column-major A and a row-major B"},
    {OP(MATRICES("tf32", "row", "col") ", gather: true, kernels: {mma: wgmma}"),
     "cannot gather tf32"}};

START_TEST(a_mistake_is_named) {
  const Planned planned = plan_yaml(kMistakes[_i][0]);
  ck_assert_int_eq(planned.error_count, 1);
  ASSERT_CONTAINS(planned.messages, kMistakes[_i][1]);
}

START_TEST(slow_layouts_get_a_warning) {
  ASSERT_CONTAINS(plan_yaml(OP(BF16 ", groups: k")).messages, "warning: with `groups: k`");
  ck_assert_str_eq(plan_yaml(OP(GRADIENT)).messages, "");
}

// Release 0.1.0 accepted these names.
START_TEST(other_operations_leave_the_routings_names_free) {
  generate_all("operations: {plain: {" BF16 ", inputs: {a_rows: row, groups: scalar},"
               " epilogue: acc * a_rows * groups, kernels: {}},"
               " routed: {" BF16 ", groups: m, gather: true, kernels: {}}}");
}

START_TEST(keys_that_ask_for_nothing_change_nothing) {
  ck_assert(strcmp(generate_all(OP(BF16 ", gather: false, scatter: no, kernels: {}")),
                   generate_all(OP(BF16 ", kernels: {}"))) == 0);
}

static const char *const kOperations[] = {
    BF16 ", groups: M",
    BF16 ", gather: true",
    BF16 ", scatter: true",
    BF16 ", groups: m, gather: true, scatter: true, epilogue: silu(acc) * acc2",
    BF16 ", groups: k",
    GRADIENT,
    FP8("1x128, from: bf16") ", d: {type: e4m3, scale: 1x128}, groups: m, gather: true",
    NARROW("format: mxfp4") ", groups: m, gather: true",
    MATRICES("s8", "col", "row") ", d: {layout: row}, groups: k",
    TF32X3 ", groups: m, gather: true",
    F64 ", groups: k"};

START_TEST(default_sets_take_any_alignment_and_survive_being_written) {
  const Planned planned = plan_yaml(arena_format(
      &arena, "arch: [70, 75, 80, 86, 89, 90, 100, 120]\noperations: {op: {%s}}", kOperations[_i]));
  assert_every_arch_takes_any_alignment(&planned);
  const Planned again = plan_yaml(config_format(&arena, &planned.catalog.config, "test.yaml"));
  ck_assert_str_eq(again.catalog.kernels[0].name, planned.catalog.kernels[0].name);
  const LauncherRouting routing = again.catalog.config.operations->routing;
  ck_assert(launcher_is_routed(routing));
}

void add_routing_tests(TCase *tests) {
  ADD_TABLE_TEST(tests, a_mistake_is_named, kMistakes);
  tcase_add_test(tests, other_operations_leave_the_routings_names_free);
  tcase_add_test(tests, slow_layouts_get_a_warning);
  tcase_add_test(tests, keys_that_ask_for_nothing_change_nothing);
  ADD_TABLE_TEST(tests, default_sets_take_any_alignment_and_survive_being_written, kOperations);
}
