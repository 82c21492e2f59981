#include "config/backward.h"

#include "base/text.h"
#include "config/derivative.h"

const Vocabulary kStepKeys = {.noun = "step of `backward`",
                              .words = {[STEP_FORWARD] = "forward",
                                        [STEP_GRAD_ACC] = "grad_acc",
                                        [STEP_GRAD_A] = "grad_a",
                                        [STEP_GRAD_B] = "grad_b"}};

const char *backward_fault(Arena *arena, const Operation *operation) {
  if (operation_is_narrow(operation))
    return "narrow weights have no gradients";
  if (operation_has_any_scales(operation))
    return "matrices with `scale` have no gradients";
  if (!gradients_reach(&operation->a))
    return arena_format(arena, "A and B cannot be %s", kTypes[operation->a.type].name);
  if (operation_groups_k(operation) && (operation->a.row_major || !operation->b.row_major))
    return "`groups: k` needs a column-major A and a row-major B";
  static const char *const kOwnPrefixes[] = {"kept", "grad_", "forward_"};
  for (int i = 0; i < operation->named_count; ++i)
    for (int j = 0; j < COUNT_OF(kOwnPrefixes); ++j)
      if (text_starts_with(operation_named(operation, i)->name, kOwnPrefixes[j]))
        return arena_format(arena, "names that start with `%s` are taken, so rename `%s`",
                            kOwnPrefixes[j], operation_named(operation, i)->name);
  bool has_result = false;
  for (const Tensor *x = operation->tensors; x < operation->tensors + operation->tensor_count;
       ++x) {
    if (!x->value || !gradients_reach(x))
      continue;
    const Term *obstacle = derivative_find_obstacle(x->value);
    if (obstacle)
      return arena_format(arena, "an expression cannot have `%s`, whose derivative is not built in",
                          kTerms[obstacle->kind].name);
    has_result = true;
  }
  return has_result ? NULL
                    : "some output must have a gradient; 8-bit types, s32, `reduce: max` and "
                      "`reduce: min` have none";
}

static void write_matrix(FILE *out, const char *name, TypeId type, bool row_major) {
  fprintf(out, "%s: {type: %s, layout: %s}\n", name, kTypes[type].name, row_major ? "row" : "col");
}

static void write_math(FILE *out, const Operation *op) {
  fputs(op->tf32x3 ? "math: tf32x3\n" : "", out);
}

static void write_forward(Arena *arena, FILE *out, const Operation *op) {
  const Gradients *gradients = op->gradients;
  const char *keys = operation_format_keys(arena, op, ""),
             *epilogue = strstr(keys, "\nepilogue:") + 1;
  fprintf(out, "%.*s%s", (int)(epilogue - keys), keys,
          strstr(keys, "\noutputs:") ? "" : "outputs:\n");
  for (int i = 0; i < gradients->kept_count; ++i) {
    const GradientTensor *x = &gradients->kept[i];
    fprintf(out, "  %s: {type: %s, value: \"%s\"}\n", x->name, kTypes[x->type].name, x->value);
  }
  fputs(epilogue, out);
}

// Where acc's gradient is D's own, it need not be stored again. But `d: none` leaves the other
// matrices row-major, and some expression must still read `acc`.
static bool stores_acc_gradient(const Operation *op) {
  const Gradients *gradients = op->gradients;
  return !gradients->passes_acc || !op->d.row_major || !gradients->outputs_read_acc;
}

// Unless it recomputes, its A and B are laid out for the `grad_a` of a next layer like this one.
static void write_grad_acc(FILE *out, const Operation *op) {
  const Gradients *gradients = op->gradients;
  const bool recomputes = gradients->recomputes, stores = stores_acc_gradient(op);
  write_matrix(out, "a", op->a.type, recomputes ? op->a.row_major : op->d.row_major);
  write_matrix(out, "b", op->b.type, recomputes == op->b.row_major);
  if (stores)
    write_matrix(out, "d", gradients_type(op), op->d.row_major);
  else
    fputs("d: none\n", out);
  write_math(out, op);
  if (operation_groups_rows(op) || (operation_groups_k(op) && recomputes))
    fprintf(out, "groups: %s\n", operation_groups_k(op) ? "k" : "m");
  fputs(op->routing.gathers && recomputes ? "gather: true\n" : "", out);
  fputs("inputs:\n", out);
  for (int i = 0; i < gradients->input_count; ++i) {
    const GradientTensor *x = &gradients->inputs[i];
    fprintf(out, "  %s: {type: %s, per: %s, on: %s}\n", x->name, kTypes[x->type].name,
            per_name(x->per), x->by_value ? "host" : "device");
  }
  fputs("outputs:\n", out);
  for (int i = 0; i < gradients->output_count; ++i) {
    const GradientTensor *x = &gradients->outputs[i];
    fprintf(out, "  %s: {type: %s, per: %s, %svalue: \"%s\"}\n", x->name, kTypes[x->type].name,
            per_name(x->per), x->per == PER_ELEMENT ? "" : "reduce: sum, ", x->value);
  }
  if (stores)
    fprintf(out, "epilogue: \"%s\"\n", gradients->of_acc);
}

// With G for acc's gradient, A's is G B' and B's is A' G. With groups along K, only rows can be cut
// into groups, so the former is transposed: B G'.
static void write_product(FILE *out, const Operation *op, Step step) {
  // Whether each is row-major. The transpose of a matrix has the other layout.
  const bool a = op->a.row_major, b = op->b.row_major, g = op->d.row_major;
  const bool along_k = operation_groups_k(op);
  typedef struct {
    bool left, right, result;
  } Layouts;
  const Layouts layouts = step == STEP_GRAD_B ? (Layouts){!a, g, b}
                          : along_k           ? (Layouts){b, !g, !a}
                                              : (Layouts){g, !b, a};
  write_matrix(out, "a", op->a.type, layouts.left);
  write_matrix(out, "b", op->a.type, layouts.right);
  write_matrix(out, "d", gradients_type(op), layouts.result);
  write_math(out, op);
  if (operation_is_grouped(op))
    fprintf(out, "groups: %s\n", step == STEP_GRAD_A || along_k ? "m" : "k");
}

// A step's size, for one of the operation's. Of a range of M, it takes the largest.
static Size size_of_step(const Operation *op, Step step, Size size) {
  const long long m = size.m, n = size.n, k = size.k, batch = size.batch;
  if (step == STEP_GRAD_B)
    return (Size){.m = k, .n = n, .k = m, .batch = batch};
  if (step != STEP_GRAD_A)
    return (Size){.m = m, .n = n, .k = k, .batch = batch};
  return operation_groups_k(op) ? (Size){.m = k, .n = m, .k = n, .batch = batch}
                                : (Size){.m = m, .n = k, .k = n, .batch = batch};
}

static void write_sizes(Arena *arena, FILE *out, const Operation *op, Step step) {
  fputs(op->size_count > 0 ? "sizes:\n" : "", out);
  for (int i = 0; i < op->size_count; ++i)
    fprintf(out, "  - %s\n", size_format(arena, size_of_step(op, step, op->sizes[i])));
}

const char *backward_format_step(Arena *arena, const Operation *operation, Step step) {
  const Gradients *gradients = operation->gradients;
  if ((step == STEP_FORWARD && gradients->kept_count == 0) ||
      (step == STEP_GRAD_ACC && gradients->passes_acc && gradients->output_count == 0))
    return NULL;
  Text text;
  text_open(&text);
  if (step == STEP_FORWARD)
    write_forward(arena, text.stream, operation);
  else if (step == STEP_GRAD_ACC)
    write_grad_acc(text.stream, operation);
  else
    write_product(text.stream, operation, step);
  write_sizes(arena, text.stream, operation, step);
  return text_close(&text, arena);
}

static const char *describe_passed(Arena *arena, const Gradients *gradients) {
  const char *text = "";
  for (int i = 0; i < gradients->passed_count; ++i) {
    const PassedGradient *x = &gradients->passed[i];
    text = arena_format(arena, "%s The gradient of %s is that of D%s%s.", text, x->variable,
                        *x->factor ? ", times " : "", x->factor);
  }
  return text;
}

const char *backward_describe_step(Arena *arena, const Operation *operation, Step step) {
  const char *name = operation->name;
  if (step == STEP_FORWARD)
    return arena_format(
        arena, "It takes the place of %s in training, and keeps what the gradients need.", name);
  if (step == STEP_GRAD_ACC)
    return arena_format(
        arena, "It gives the gradients of what %s's expressions read; its D is that of acc. %s",
        name,
        operation->gradients->recomputes
            ? "A and B are those of that call."
            : "Its own acc is added to the gradient of that call's D, so k may be 0.");
  if (step == STEP_GRAD_B)
    return arena_format(
        arena, "It gives the gradient of %s's B, from its A transposed and the gradient of acc.",
        name);
  return arena_format(
      arena,
      operation_groups_k(operation)
          ? "It gives the gradient of %s's A transposed, from its B and the gradient of acc "
            "transposed.%s"
          : "It gives the gradient of %s's A, from the gradient of acc and its B transposed.%s",
      name, describe_passed(arena, operation->gradients));
}

const Operation *backward_step(const Operation *operation, Step step) {
  return operation->step_distances[step] ? operation + operation->step_distances[step] : NULL;
}
