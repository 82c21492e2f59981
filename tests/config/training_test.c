// Reduced outputs, `d: none`, `backward` and `batch_invariant`: what they refuse and what they add.
#include "config/backward.h"
#include "plan/reductions.h"
#include "support.h"

#define OP(body) "operations: {op: {" body "}}"
#define SUM "outputs: {s: {value: acc, reduce: sum, per: row}}"
#define BLOCKS "a: {type: e4m3, layout: row, scale: 1x128}, b: {type: e4m3, layout: col}"

static const char *const kMistakes[][2] = {
    {OP(BF16 ", epilogue: 0 < acc < 1"), "comparisons cannot be chained"},
    {OP(BF16 ", epilogue: acc = 1"), "a test for equality is `==`"},
    {OP(BF16 ", epilogue: acc + row"), "`row` is a function, as in row()"},
    {OP(BF16 ", epilogue: acc + row(1)"), "row takes no arguments"},
    {OP(BF16 ", outputs: {s: {value: acc, reduce: sum}}"), "try: per: row"},
    {OP(BF16 ", outputs: {s: {value: acc, per: row}}"), "try: reduce: sum"},
    {OP(BF16 ", outputs: {s: {value: acc, reduce: mean, per: row}}"), "unknown reduction `mean`"},
    {OP(BF16 ", outputs: {s: {value: acc, reduce: sum, per: row, type: s32}}"), "try: type: f32"},
    {OP(BF16 ", " SUM ", epilogue: acc / s"), "`s` is only complete when the call is"},
    {OP(BF16 ", " SUM ", kernels: {split_k: stream}"), "rules out stream-K"},
    {OP(BF16 ", d: none"), "needs `outputs`"},
    {OP(BF16 ", d: none, epilogue: acc"), "`epilogue` gives D"},
    {OP(BF16 ", d: none, scatter: true, " SUM), "there must be a D to scatter"},
    {OP(BF16 ", d: none, " SUM ", kernels: {store: tma}"), "there is nothing to store"},
    {OP(BF16 ", batch_invariant: true, kernels: {split_k: 2}"), "does not split K"},
    {OP(BF16 ", batch_invariant: true, kernels: {mma: mma_sync}"), "they are wgmma, not mma_sync"},
    {OP(GPTQ ", backward: true"), "narrow weights have no gradients"},
    {OP(BLOCKS ", backward: true"), "matrices with `scale` have no gradients"},
    {OP(MATRICES("s8", "row", "col") ", backward: true"), "A and B cannot be s8"},
    {OP(BF16 ", backward: true, epilogue: silu_grad(acc)"), "cannot have `silu_grad`"},
    {OP(BF16 ", backward: true, d: {type: e4m3}, epilogue: acc"), "some output must have a"},
    {OP(F64 ", backward: true, groups: k"), "needs a column-major A and a row-major B"},
    {OP(BF16 ", backward: true, inputs: {kept: row}, epilogue: acc * kept"), "rename `kept`"},
    {OP(BF16 ", backward: {grad_c: {}}"), "unknown step of `backward` `grad_c`"},
    {OP(BF16 ", backward: true}, op_grad_a: {" BF16), "`op_grad_a` collides"}};

START_TEST(a_mistake_is_named) {
  const Planned planned = plan_yaml(kMistakes[_i][0]);
  ck_assert_int_eq(planned.error_count, 1);
  ASSERT_CONTAINS(planned.messages, kMistakes[_i][1]);
}

// Release 0.1.0 accepted these names.
START_TEST(an_input_may_have_a_functions_name) {
  generate_all(OP(BF16 ", inputs: {row: row, column: column, log: column, where: scalar},"
                       " epilogue: acc * row + column + log(log) + where + row(), kernels: {}"));
}

START_TEST(keys_that_ask_for_nothing_change_nothing) {
  ck_assert(strcmp(generate_all(OP(BF16 ", backward: false, batch_invariant: no, kernels: {}")),
                   generate_all(OP(BF16 ", kernels: {}"))) == 0);
}

// An operation's keys, and then the text of its steps `forward` and `grad_acc`, or null for none.
static const char *const kSteps[][3] = {
    {"", NULL, NULL},
    {", inputs: {skip: element}, epilogue: acc + skip", NULL, NULL},
    {", inputs: {bias: column}, epilogue: acc + bias", NULL, "d: none"},
    {", inputs: {bias: column}, epilogue: gelu(acc + bias)",
     "kept: {type: bf16, value: \"gelu_grad(acc + bias)\"}", "(acc + beta * c) * kept"},
    {", epilogue: silu(acc) * acc2", "kept2: {type: bf16, value: \"silu(acc)\"}", "grad_acc2"},
    {", inputs: {x: row, y: column}, epilogue: relu(acc * x + y)",
     "kept: {type: f32, value: \"acc\"}", "grad_y"},
    {", d: none, outputs: {s: {value: acc, reduce: logsumexp, per: row}}", NULL,
     "grad_s * exp(acc - s)"}};

START_TEST(the_forward_pass_keeps_little) {
  const Planned planned =
      plan_yaml(arena_format(&arena, OP(BF16 ", kernels: {}, backward: true%s"), kSteps[_i][0]));
  ck_assert_str_eq(planned.messages, "");
  for (Step step = STEP_FORWARD; step <= STEP_GRAD_ACC; ++step) {
    const char *text = backward_format_step(&arena, planned.catalog.config.operations, step);
    ck_assert((text != NULL) == (kSteps[_i][1 + step] != NULL));
    if (text)
      ASSERT_CONTAINS(text, kSteps[_i][1 + step]);
  }
}

START_TEST(only_bounded_slopes_are_kept_in_f16) {
  const Planned planned =
      plan_yaml("operations: {small: {" F16 ", backward: true, epilogue: gelu(acc)},"
                " large: {" F16 ", backward: true, epilogue: exp(acc)}}");
  const Config *config = &planned.catalog.config;
  for (int i = 0; i < config->operation_count; ++i) {
    const Operation *op = &config->operations[i];
    if (op->gradients)
      ck_assert_int_eq(op->gradients->kept->type, i == 0 ? TYPE_F16 : TYPE_F32);
  }
  ck_assert_int_eq(config->operation_count, 10);
}

START_TEST(an_invariant_forward_step_reduces_as_its_operation_does) {
  const Planned planned =
      plan_yaml(OP(BF16 ", batch_invariant: true, backward: true, epilogue: acc,"
                        " outputs: {s: {value: acc, reduce: logsumexp, per: row}}"));
  ck_assert_str_eq(planned.messages, "");
  const Catalog *catalog = &planned.catalog;
  const KernelRange *forward = &catalog->ranges[1 + STEP_FORWARD];
  ck_assert_int_gt(forward->count, 1);
  for (int i = 0; i < forward->first + forward->count; ++i)
    ck_assert_int_eq(reductions_cell(&catalog->kernels[i].plan).extent.column,
                     reductions_cell(&catalog->kernels[0].plan).extent.column);
}

static const char *const kOperations[] = {BF16 ", d: none, " SUM,
                                          F64 ", " SUM ", groups: m, gather: true",
                                          GPTQ ", " SUM,
                                          BF16 ", backward: true, epilogue: silu(acc) * acc2",
                                          BF16 ", backward: {grad_b: {sizes: 8x8x8}}, groups: m",
                                          TF32X3 ", backward: true, sizes: [1-16x32x64]"};

START_TEST(default_sets_take_any_alignment_and_survive_being_written) {
  const Planned planned =
      plan_yaml(arena_format(&arena, "arch: [70, all]\noperations: {op: {%s}}", kOperations[_i]));
  assert_every_arch_takes_any_alignment(&planned);
  const Planned again = plan_yaml(config_format(&arena, &planned.catalog.config, "test.yaml"));
  ck_assert_int_eq(again.catalog.kernel_count, planned.catalog.kernel_count);
  for (int i = 0; i < planned.catalog.kernel_count; ++i)
    ck_assert_str_eq(again.catalog.kernels[i].name, planned.catalog.kernels[i].name);
}

static const char *const kInvariant[] = {BF16, BLOCKS, GPTQ, TF32X3, F64, BF16 ", d: none, " SUM};

START_TEST(every_architecture_has_invariant_defaults) {
  const Planned planned = plan_yaml(arena_format(
      &arena,
      "arch: [70, 75, 80, 86, 89, 90, 100, 120]\noperations: {op: {%s, batch_invariant: true}}",
      kInvariant[_i]));
  ck_assert_int_eq(planned.error_count, 0);
  int arch_count = 0;
  for (int i = 0; i < planned.catalog.kernel_count; ++i) {
    const Plan *plan = &planned.catalog.kernels[i].plan;
    const Plan *before = i > 0 ? &planned.catalog.kernels[i - 1].plan : NULL;
    const bool is_first = !before || before->arch != plan->arch;
    arch_count += is_first;
    ck_assert(is_first || before->backend == plan->backend);
  }
  ck_assert_int_eq(arch_count, 8);
}

void add_training_tests(TCase *tests) {
  ADD_TABLE_TEST(tests, a_mistake_is_named, kMistakes);
  tcase_add_test(tests, an_input_may_have_a_functions_name);
  tcase_add_test(tests, keys_that_ask_for_nothing_change_nothing);
  ADD_TABLE_TEST(tests, the_forward_pass_keeps_little, kSteps);
  tcase_add_test(tests, only_bounded_slopes_are_kept_in_f16);
  tcase_add_test(tests, an_invariant_forward_step_reduces_as_its_operation_does);
  ADD_TABLE_TEST(tests, default_sets_take_any_alignment_and_survive_being_written, kOperations);
  ADD_TABLE_TEST(tests, every_architecture_has_invariant_defaults, kInvariant);
}
