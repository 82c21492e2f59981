// The language of epilogues: how it reads, what it means, and how it says what is wrong.
#include "bench/baseline_routes.h"
#include "support.h"
#include "verify/postfix.h"

#define S8 MATRICES("s8", "row", "col")
#define FP8 MATRICES("e4m3", "row", "col")

static Planned plan_keys(const char *matrices, const char *keys) {
  return plan_yaml(
      arena_format(&arena, "operations:\n op:\n  <<: {%s, kernels: {}}\n  %s\n", matrices, keys));
}

static const Operation *read_keys(const char *matrices, const char *keys) {
  const Planned planned = plan_keys(matrices, keys);
  ck_assert_msg(planned.error_count == 0, "%s", planned.messages);
  return planned.catalog.config.operations;
}

static const char *const kRewritten[][2] = {
    {"((acc))*2", "acc * 2"},
    {"acc - (c - 1) - (c * 2)", "acc - (c - 1) - c * 2"},
    {"acc + (c + 1)", "acc + (c + 1)"},
    {"acc / (2 * c) / -(c + .5)", "acc / (2 * c) / -(c + 0.5)"},
    {"+--acc", "- -acc"},
    {"ReLU( ACC )\t*1.50f", "relu(acc) * 1.5"},
    {"leaky_relu(acc) + 1e-3 + 010", "leaky_relu(acc, 0.01) + 0.001 + 10"},
    {">\n    gelu(acc)\n    + c", "gelu(acc) + c"},
};

START_TEST(an_expression_is_written_anew) {
  const Operation *op = read_keys(F32, arena_format(&arena, "epilogue: %s", kRewritten[_i][0]));
  ck_assert_str_eq(operation_format_term(&arena, op, op->d.value), kRewritten[_i][1]);
}

static const char *const kMistakes[][2] = {
    {"epilogue: acc + bais\n  inputs: {bias: column}",
     "4:19: error: unknown name `bais`; did you mean `bias`?"},
    {"epilogue: \"acc + bias\"", "4:20: error: unknown name `bias`; declare it under `inputs`"},
    {"epilogue: >\n    acc\n    + gelu_tan(c)",
     "6:7: error: unknown function `gelu_tan`; did you mean `gelu_tanh`?"},
    {"epilogue: relu(acc", "error: the expression ends where it needs `)`"},
    {"epilogue: relu(acc, 1)", "4:21: error: relu takes 1 argument"},
    {"epilogue: clamp(acc, 1)", "4:25: error: clamp takes 3 arguments"},
    {"epilogue: 2acc", "4:13: error: this is no decimal number"},
    {"epilogue: acc * 9007199254740992", "4:19: error: an integer must be below 2^53"},
    {"epilogue: acc * 1e39", "4:19: error: this number is beyond"},
    {"epilogue: acc \u2212 c", "4:17: error: expected `+`, `-`, `*` or `/`, not `<U+2212>`; an "
                               "expression is written in ASCII"},
    {"epilogue: acc; exit(1)", "4:16: error: expected"},
    {"epilogue: acc */ c", "4:18: error: expected a name"},
    {"epilogue: relu", "`relu` is a function, as in relu(acc)"},
    {"epilogue: c + 1", "no expression uses `acc`"},
    {"epilogue: [acc]", "an expression is text"},
    {"inputs: {bias: colum}", "did you mean `column`?"},
    {"inputs: {bias: {type: f32}}", "an input needs a `per`"},
    {"inputs: {bias: {per: row, on: host}}", "only a scalar can be passed by value"},
    {"inputs: {s: {per: scalar, type: f16}}", "passed by value is f32, f64 or s32"},
    {"inputs: {lda: row}", "collides with a name that tilegen gives"},
    {"inputs: {stride_x: row}", "collides with a name that tilegen gives"},
    {"inputs: {errno: row}", "could be one of C's macros"},
    {"inputs: {int: row}", "error: the name `int`"},
    {"inputs: {kernel: row}", "collides with"},
    {"inputs: {x: row}\n  outputs: {X: acc}", "5:13: error: the name `x` is taken on line 4"},
    {"outputs: {y: y + acc}", "unknown name `y`"},
    {"outputs: {p: acc, q: acc, r: acc, s: acc, t: acc}", "up to 4 names"},
};

START_TEST(a_mistake_is_named_at_its_column) {
  const Planned planned = plan_keys(F32, kMistakes[_i][0]);
  ck_assert_int_eq(planned.error_count, 1);
  ASSERT_CONTAINS(planned.messages, kMistakes[_i][1]);
}

static const char *nested(const char *before, const char *inner, const char *after, int levels) {
  for (int i = 0; i < levels; ++i)
    inner = arena_format(&arena, "%s%s%s", before, inner, after);
  return inner;
}

START_TEST(limits_count_the_outputs_that_are_named) {
  const char *deepest = nested("relu(", "acc", ")", kMaxExpressionDepth);
  read_keys(F32, arena_format(&arena, "epilogue: %s", deepest));
  ASSERT_CONTAINS(plan_keys(F32, arena_format(&arena, "epilogue: -%s", deepest)).messages,
                  "limit of 32 levels");
  ASSERT_CONTAINS(
      plan_keys(F32, arena_format(&arena, "outputs: {y: %s}\n  epilogue: -y", deepest)).messages,
      "limit of 32 levels");
  ASSERT_CONTAINS(plan_keys(F32, arena_format(&arena, "outputs: {y: %s}\n  epilogue: y * y",
                                              nested("", "acc", " + 1", 100)))
                      .messages,
                  "limit of 256 terms");
}

START_TEST(the_default_spelled_out_is_the_default) {
  ck_assert_str_eq(
      generate_all("operations: {op: {" F32 ", kernels: {}, epilogue: (alpha*acc) + beta*c}}"),
      generate_all("operations: {op: {" F32 ", kernels: {}}}"));
}

START_TEST(a_formatted_config_generates_the_same) {
  const char *yaml =
      "operations: {op: {" S8
      ", d: {type: u8}, kernels: {}, outputs: {y: {value: acc2 * v, type: s32}}, "
      "inputs: {v: {per: row, type: s8}, s: {per: scalar, true: device}, t: scalar}, "
      "epilogue: 'clamp(y * s, 0.1, t) - acc'}}";
  const Planned planned = plan_yaml(yaml);
  ck_assert_str_eq(generate_all(config_format(&arena, &planned.catalog.config, "test.yaml")),
                   generate_all(yaml));
}

static const struct {
  const char *expression;
  LauncherUse use;
} kUsesOfC[] = {
    {"relu(acc)", LAUNCHER_USE_NEVER},       {"relu(acc - c * 2 * beta)", LAUNCHER_USE_WITH_BETA},
    {"acc + c", LAUNCHER_USE_ALWAYS},        {"acc + beta * c + c", LAUNCHER_USE_ALWAYS},
    {"acc + c / beta", LAUNCHER_USE_ALWAYS}, {"acc + beta * exp(c)", LAUNCHER_USE_ALWAYS}};

START_TEST(c_is_skipped_only_where_beta_multiplies_it) {
  ck_assert_int_eq(
      read_keys(F32, arena_format(&arena, "epilogue: %s", kUsesOfC[_i].expression))->c.use,
      kUsesOfC[_i].use);
}

// With acc -1.5, or 2^30 + 1 for integers. The activations' values are from Python's math module.
static const struct {
  const char *matrices, *expression;
  double value, most_error;
} kValues[] = {
    {F32, "1 - 2 - 12 / 3 / 2 * -acc", -4, 0},
    {F32, "clamp(acc, 2, 1) + leaky_relu(acc, 2) + abs(acc) + min(acc, 0) + relu(acc)", -2, 0},
    {F32, "gelu(acc)", -0.10021080190328713, 2e-6},
    {F32, "gelu_tanh(acc)", -0.10042842301976707, 1e-6},
    {F32, "silu(acc)", -0.2736382857095345, 1e-6},
    {F64, "tanh(acc) + exp(acc) * sigmoid(acc)", -0.8644436173027929, 1e-14},
    {S8, "acc * 4096 - (acc - 1) * 4096 + 1", 4097, 0},
    {S8, "acc / 2", 536870912.5, 200}};

START_TEST(the_reference_gives_known_values_within_tight_bounds) {
  const Operation *op =
      read_keys(kValues[_i].matrices, arena_format(&arena, "epilogue: %s", kValues[_i].expression));
  const CheckExpression expression = postfix_of(op, op->d.value);
  const CheckBall leaves[kCheckFirstInput] = {
      check_ball(type_is_integer(op->a.type) ? 0x1p30 + 1 : -1.5, 0)};
  const CheckBall result = check_evaluate(&expression, leaves);
  ck_assert_double_eq_tol(result.value, kValues[_i].value, 1e-14);
  ck_assert(result.error <= kValues[_i].most_error);
}

static const char *const kRoutes[][3] = {
    {BF16, "epilogue: gelu_tanh(acc + b1) + r", "own bias + GELU, then elementwise"},
    {BF16, "epilogue: relu(r + alpha * acc + b1)", "own alpha + C + bias + ReLU"},
    {BF16, "epilogue: gelu(b1 + acc)", "own bias, then elementwise"},
    {BF16, "epilogue: gelu_tanh(y)\n  outputs: {y: acc + b1}", "own bias + GELU + aux"},
    {BF16, "epilogue: relu(acc) + acc", "bare GEMM, then elementwise"},
    {BF16, "epilogue: relu(acc) * acc2", "bare GEMM, then elementwise"},
    {FP8, "epilogue: acc * sa * sb", "own scales"},
    {FP8, "epilogue: acc * sa", "bare GEMM, then elementwise"}};

START_TEST(cublaslt_is_given_all_that_it_can_fuse) {
  const Operation *op = read_keys(
      kRoutes[_i][0],
      arena_format(&arena,
                   "%s\n  inputs: {b1: {per: column, type: bf16}, r: {per: element, type: bf16}, "
                   "sa: {per: row, type: f32}, sb: {per: column, type: f32}}",
                   kRoutes[_i][1]));
  Route routes[kMaxRoutes];
  ck_assert_str_eq(route_describe(&arena, &routes[routes_find(&arena, op, routes) - 1]),
                   kRoutes[_i][2]);
}

START_TEST(stores_suit_the_narrowest_and_the_widest_d) {
  ck_assert_int_eq(plan_one(FP8 ", d: {type: e5m2}", "{tile: 128x136x32}").store, STORE_STAGED);
  ck_assert_int_eq(plan_one(FP8 ", d: {type: e5m2}", "{tile: 64x8x32}").store, STORE_DIRECT);
  ASSERT_CONTAINS(plan_kernels(FP8 ", d: {type: s8}", "{tile: 64x24x32, store: tma}").messages,
                  "rows of D have 24");
  const Plan wide = plan_one(F32 ", d: {type: f64, layout: col}",
                             "{tile: 32x128x32, warp: 16x64, store: staged}");
  ck_assert_int_eq(wide.staged_store.pitch_bytes % 32, 0);
}

#define WIDE "{per: element, type: f64}"
static const char *const kDemands[] = {
    "epilogue: silu(acc) * acc2",
    "inputs: {x: {per: column, type: f32}}, epilogue: gelu(acc + x) + c",
    "inputs: {p: " WIDE ", q: " WIDE ", r: " WIDE ", s: " WIDE ", t: " WIDE ", u: " WIDE
    ", v: " WIDE ", w: " WIDE "}, "
    "outputs: {x: &y {value: acc, type: f64}, y: *y, z: *y}, epilogue: acc2 + p + q + r + s + t + "
    "u + v + w + c"};

START_TEST(the_defaults_serve_any_alignment) {
  static const char *const kOperations[] = {BF16,
                                            BF16 ", d: {layout: col}",
                                            MATRICES("f16", "col", "row") ", d: {layout: row}",
                                            FP8 ", d: {type: e4m3}",
                                            S8,
                                            F32,
                                            F64};
  for (int i = 0; i < 2 * COUNT_OF(kOperations); ++i) {
    const Planned planned =
        plan_yaml(arena_format(&arena, "arch: %s\noperations: {op: {%s, %s}}",
                               i % 2 ? "sm_75" : "sm_90a", kOperations[i / 2], kDemands[_i]));
    ck_assert_msg(planned.error_count == 0, "%s", planned.messages);
    int unaligned = 0;
    for (int k = 0; k < planned.catalog.kernel_count; ++k)
      unaligned += planned.catalog.kernels[k].plan.align == 1;
    ck_assert_msg(unaligned > 0, "%s", kOperations[i / 2]);
  }
}

START_TEST(what_is_likely_unintended_gets_a_warning) {
  ASSERT_CONTAINS(plan_keys(S8, "outputs: {f: {value: acc, type: f32}}").messages,
                  "D is computed in f32");
  ASSERT_CONTAINS(plan_keys(F32, "inputs: {bias: column}").messages,
                  "4:12: warning: no expression uses the input `bias`");
  ASSERT_CONTAINS(plan_keys(S8 ", d: {type: s8}", "epilogue: alpha * acc").messages,
                  "warning: this epilogue is all integers");
}

void add_epilogue_tests(TCase *tests) {
  ADD_TABLE_TEST(tests, an_expression_is_written_anew, kRewritten);
  ADD_TABLE_TEST(tests, a_mistake_is_named_at_its_column, kMistakes);
  tcase_add_test(tests, limits_count_the_outputs_that_are_named);
  tcase_add_test(tests, the_default_spelled_out_is_the_default);
  tcase_add_test(tests, a_formatted_config_generates_the_same);
  ADD_TABLE_TEST(tests, c_is_skipped_only_where_beta_multiplies_it, kUsesOfC);
  ADD_TABLE_TEST(tests, the_reference_gives_known_values_within_tight_bounds, kValues);
  ADD_TABLE_TEST(tests, cublaslt_is_given_all_that_it_can_fuse, kRoutes);
  tcase_add_test(tests, stores_suit_the_narrowest_and_the_widest_d);
  ADD_TABLE_TEST(tests, the_defaults_serve_any_alignment, kDemands);
  tcase_add_test(tests, what_is_likely_unintended_gets_a_warning);
}
