#include "config/operation.h"

#include "base/text.h"
#include "config/weight_keys.h"

// alpha * acc + beta * c
static const Term kAcc = {.kind = TERM_ACC, .count = 1};
static const Term kC = {.kind = TERM_C, .count = 1};
static const Term kAlpha = {.kind = TERM_ALPHA, .count = 1};
static const Term kBeta = {.kind = TERM_BETA, .count = 1};
static const Term kScaledAcc = {.kind = TERM_MULTIPLY, .operands = {&kAlpha, &kAcc}, .count = 3};
static const Term kScaledC = {.kind = TERM_MULTIPLY, .operands = {&kBeta, &kC}, .count = 3};
static const Term kLinear = {.kind = TERM_ADD, .operands = {&kScaledAcc, &kScaledC}, .count = 7};

static Tensor *add_tensor(Operation *operation, const char *name, LauncherRole role, Matrix matrix,
                          LauncherAxis row_axis, LauncherAxis column_axis) {
  const int index = operation->tensor_count++;
  operation->tensors[index] = (Tensor){.name = name,
                                       .type = matrix.type,
                                       .role = role,
                                       .use = LAUNCHER_USE_ALWAYS,
                                       .row_axis = row_axis,
                                       .column_axis = column_axis,
                                       .block_rows = 1,
                                       .block_columns = 1,
                                       .row_major = matrix.row_major,
                                       .constant = matrix.constant,
                                       .scale = matrix.scale,
                                       .weights = matrix.weights,
                                       .strides_from = index};
  return &operation->tensors[index];
}

void operation_set_linear(Operation *operation, Matrix a, Matrix b, Matrix d, TypeId accumulator) {
  operation->tensor_count = 0;
  operation->named_count = 0;
  add_tensor(operation, "a", LAUNCHER_ROLE_OPERAND, a, LAUNCHER_AXIS_M, LAUNCHER_AXIS_K);
  add_tensor(operation, "b", LAUNCHER_ROLE_OPERAND, b, LAUNCHER_AXIS_K, LAUNCHER_AXIS_N);
  add_tensor(operation, "c", LAUNCHER_ROLE_INPUT, d, LAUNCHER_AXIS_M, LAUNCHER_AXIS_N);
  add_tensor(operation, "d", LAUNCHER_ROLE_OUTPUT, d, LAUNCHER_AXIS_M, LAUNCHER_AXIS_N);
  operation->b.narrow = operation_takes_narrow(a, b);
  operation->c.use = LAUNCHER_USE_WITH_BETA;
  operation->c.scale = (Scale){0};
  operation->d.value = scale_exists(d.scale) ? &kScaledAcc : &kLinear;
  operation->accumulator = accumulator;
  operation->scalar = operation_sum(operation);
  operation->fused = false;
  operation->gated = false;
  operation->routing = (LauncherRouting){0};
}

Tensor *operation_add_named(Operation *operation, const char *name, LauncherRole role, Per per) {
  const bool has_rows = per == PER_ROW || per == PER_ELEMENT;
  const bool has_columns = per == PER_COLUMN || per == PER_ELEMENT;
  const Matrix matrix = {.type = operation->d.type,
                         .row_major = per == PER_ELEMENT ? operation->d.row_major : has_columns};
  ++operation->named_count;
  return add_tensor(operation, name, role, matrix, has_rows ? LAUNCHER_AXIS_M : LAUNCHER_AXIS_NONE,
                    has_columns ? LAUNCHER_AXIS_N : LAUNCHER_AXIS_NONE);
}

void operation_add_second_b(Operation *operation) {
  Tensor *second = &operation->tensors[operation->tensor_count++];
  *second = operation->b; // so it also has B's strides
  second->name = "b2";
  operation->gated = true;
}

static void add_scales(Operation *operation, Tensor *owner, const char *name) {
  const Scale scale = owner->scale;
  if (!scale_exists(scale))
    return;
  const Matrix matrix = {.type = scale.type, .row_major = scale.row_major};
  owner->scales_at = operation->tensor_count;
  Tensor *scales =
      add_tensor(operation, name,
                 owner->role == LAUNCHER_ROLE_OUTPUT ? LAUNCHER_ROLE_OUTPUT : LAUNCHER_ROLE_SCALE,
                 matrix, owner->row_axis, owner->column_axis);
  scales->block_rows = scale.block_rows;
  scales->block_columns = scale.block_columns;
  scales->strides_from = operation->tensors[owner->strides_from].scales_at;
  if (scale.computed)
    scales->use = LAUNCHER_USE_NEVER; // of the caller's memory
}

void operation_add_scales(Operation *operation) {
  Tensor *last = &operation->tensors[operation->tensor_count - 1];
  add_scales(operation, &operation->a, "a_scale");
  add_scales(operation, &operation->b, "b_scale");
  if (operation->gated)
    add_scales(operation, last, "b2_scale");
  add_scales(operation, &operation->d, "d_scale");
}

static void add_indices(Operation *operation, const char *name, LauncherAxis axis) {
  add_tensor(operation, name, LAUNCHER_ROLE_INDEX, (Matrix){.type = TYPE_S32}, axis,
             LAUNCHER_AXIS_NONE)
      ->unbatched = true;
}

// A matrix's scales have its rows.
static void mark_indexed(Operation *operation, Tensor *matrix) {
  matrix->indexed = true;
  if (matrix->scales_at)
    operation->tensors[matrix->scales_at].indexed = true;
}

void operation_add_routing(Operation *operation, LauncherRouting routing) {
  operation->routing = routing;
  if (launcher_is_grouped(routing)) {
    for (Tensor *x = operation->tensors; x < operation->tensors + operation->tensor_count; ++x)
      x->unbatched = x->row_axis == routing.groups || x->column_axis == routing.groups;
    add_indices(operation, "group_ends", LAUNCHER_AXIS_BATCH);
  }
  if (routing.gathers) {
    mark_indexed(operation, &operation->a);
    add_indices(operation, "a_rows", LAUNCHER_AXIS_M);
  }
  if (routing.scatters) {
    mark_indexed(operation, &operation->d);
    add_indices(operation, "d_rows", LAUNCHER_AXIS_M);
  }
}

// The transposed product's M is the operation's N, and its N is the operation's M.
static LauncherAxis transposed_axis(LauncherAxis axis) {
  if (axis == LAUNCHER_AXIS_M)
    return LAUNCHER_AXIS_N;
  return axis == LAUNCHER_AXIS_N ? LAUNCHER_AXIS_M : axis;
}

Operation operation_transposed(const Operation *operation) {
  Operation product = *operation;
  product.routing.groups = transposed_axis(operation->routing.groups);
  for (int i = 0; i < operation->tensor_count; ++i) {
    const Tensor *from = &operation->tensors[i];
    Tensor *to = &product.tensors[operation_transposed_index(i)];
    *to = *from;
    to->row_axis = transposed_axis(from->column_axis);
    to->column_axis = transposed_axis(from->row_axis);
    to->block_rows = from->block_columns;
    to->block_columns = from->block_rows;
    to->row_major = !from->row_major;
    to->scale.block_rows = from->scale.block_columns;
    to->scale.block_columns = from->scale.block_rows;
    to->scale.row_major = !from->scale.row_major;
    to->strides_from = operation_transposed_index(from->strides_from);
  }
  return product;
}

int operation_count_terms(const Operation *operation, TermKind kind, int input) {
  int count = 0;
  for (int i = 0; i < operation->tensor_count; ++i)
    if (operation->tensors[i].value)
      count += expression_count(operation->tensors[i].value, kind, input);
  return count;
}

int operation_count_reduced(const Operation *operation) {
  int count = 0;
  for (int i = 0; i < operation->named_count; ++i)
    count += tensor_is_reduced(operation_named(operation, i));
  return count;
}

bool operation_reduces_per(const Operation *operation, Per per) {
  for (int i = 0; i < operation->named_count; ++i)
    if (tensor_is_reduced(operation_named(operation, i)) &&
        tensor_per(operation_named(operation, i)) == per)
      return true;
  return false;
}

TypeId operation_leaf_type(const Operation *operation, const Term *leaf) {
  switch (leaf->kind) {
  case TERM_NUMBER:
    return leaf->whole ? TYPE_S32 : TYPE_F64;
  case TERM_INPUT:
    return operation_named(operation, leaf->input)->type;
  case TERM_ROW:
  case TERM_COLUMN:
    return TYPE_S32;
  case TERM_C:
    return operation->d.type;
  case TERM_ALPHA:
  case TERM_BETA:
    return operation->scalar;
  default:
    return operation_sum(operation);
  }
}

static bool is_all_integer(const Operation *operation, const Term *term) {
  const TermInfo *info = &kTerms[term->kind];
  bool integer =
      info->operands > 0 ? info->integer : type_is_integer(operation_leaf_type(operation, term));
  for (int i = 0; integer && i < info->operands; ++i)
    integer = is_all_integer(operation, term->operands[i]);
  return integer;
}

TypeId operation_arithmetic(const Operation *operation, const Term *term) {
  return type_is_integer(operation->accumulator) && is_all_integer(operation, term)
             ? TYPE_S32
             : operation_real(operation);
}

bool operation_compares_integers(const Operation *operation, const Term *term) {
  return term_is_comparison(term) && is_all_integer(operation, term);
}

static const char *spell_leaf(Arena *arena, const Term *term, const void *operation) {
  if (kTerms[term->kind].operands > 0)
    return NULL;
  if (term->kind >= TERM_FIRST_FUNCTION)
    return arena_format(arena, "%s()", kTerms[term->kind].name);
  if (term->kind == TERM_NUMBER)
    return term->whole ? arena_format(arena, "%.0f", term->number)
                       : expression_format_real(arena, term->number, false);
  return term->kind == TERM_INPUT ? operation_named(operation, term->input)->name
                                  : kTerms[term->kind].name;
}

const char *operation_format_term(Arena *arena, const Operation *operation, const Term *term) {
  const Spelling spelling = {.own = spell_leaf, .context = operation, .function_prefix = ""};
  return expression_format(arena, term, &spelling);
}

const char *operation_describe_output(Arena *arena, const Operation *operation,
                                      const Tensor *output) {
  const char *value = operation_format_term(arena, operation, output->value);
  if (!tensor_is_reduced(output))
    return value;
  const Per per = tensor_per(output);
  return arena_format(arena, "the %s of %s over %s %s", reduction_name(output->reduction), value,
                      per == PER_SCALAR ? "all" : "each",
                      per == PER_SCALAR ? "elements" : per_name(per));
}

const char *operation_format_formula(Arena *arena, const Operation *operation) {
  if (operation_stores_d(operation))
    return arena_format(arena, "D = %s",
                        operation_format_term(arena, operation, operation->d.value));
  const Tensor *last = operation_named(operation, operation->named_count - 1);
  return arena_format(arena, "There is no D, and %s = %s", last->name,
                      operation_describe_output(arena, operation, last));
}

const char *operation_format_epilogue(Arena *arena, const Operation *operation,
                                      const char *indent) {
  Text text;
  text_open(&text);
  for (int i = 0; i < operation->named_count; ++i) {
    const Tensor *tensor = operation_named(operation, i);
    const bool is_output = tensor->role == LAUNCHER_ROLE_OUTPUT;
    if (i == 0 || tensor->role != operation_named(operation, i - 1)->role)
      fprintf(text.stream, "%s%s:\n", indent, is_output ? "outputs" : "inputs");
    fprintf(text.stream, "%s  %s: {type: %s, ", indent, tensor->name, kTypes[tensor->type].name);
    if (tensor_is_reduced(tensor))
      fprintf(text.stream, "reduce: %s, per: %s, ", reduction_name(tensor->reduction),
              per_name(tensor_per(tensor)));
    if (is_output)
      fprintf(text.stream, "value: \"%s\"}\n",
              operation_format_term(arena, operation, tensor->value));
    else
      fprintf(text.stream, "per: %s%s}\n", per_name(tensor_per(tensor)),
              tensor_per(tensor) == PER_SCALAR && !tensor->by_value ? ", on: device" : "");
  }
  if (operation_stores_d(operation))
    fprintf(text.stream, "%sepilogue: \"%s\"\n", indent,
            operation_format_term(arena, operation, operation->d.value));
  const char *lines = text_close(&text, arena);
  return arena_copy(arena, lines, text.length - 1); // without the last line's break
}

const char *operation_format_scale(Arena *arena, const Tensor *matrix) {
  const Scale scale = matrix->scale;
  if (!scale_exists(scale))
    return "";
  const char *start =
      arena_format(arena, ", scale: {block: %dx%d%s", scale.block_rows, scale.block_columns,
                   scale.rounds_up ? ", round: power_of_two" : "");
  if (scale.computed)
    return arena_format(arena, "%s}, from: %s", start, kTypes[scale.from].name);
  return arena_format(arena, "%s, type: %s, layout: %s}", start, kTypes[scale.type].name,
                      scale.row_major ? "row" : "col");
}

const char *operation_format_matrix(Arena *arena, const Tensor *matrix) {
  const char *constant = matrix->constant ? ", constant: true" : "";
  if (!tensor_is_used(matrix))
    return "none";
  if (tensor_is_packed(matrix))
    return arena_format(arena, "{%s%s}", weights_format_keys(arena, &matrix->weights), constant);
  return arena_format(arena, "{type: %s, layout: %s%s%s}", kTypes[matrix->type].name,
                      matrix->row_major ? "row" : "col", operation_format_scale(arena, matrix),
                      constant);
}

const char *operation_format_routing(Arena *arena, const Operation *operation, const char *indent) {
  Text text;
  text_open(&text);
  if (operation_is_grouped(operation))
    fprintf(text.stream, "%sgroups: %s\n", indent, operation_groups_k(operation) ? "k" : "m");
  if (operation->routing.gathers)
    fprintf(text.stream, "%sgather: true\n", indent);
  if (operation->routing.scatters)
    fprintf(text.stream, "%sscatter: true\n", indent);
  return text_close(&text, arena);
}

const char *operation_format_keys(Arena *arena, const Operation *operation, const char *indent) {
  const Tensor *const matrices[] = {&operation->a, &operation->b, &operation->d};
  Text text;
  text_open(&text);
  for (int i = 0; i < COUNT_OF(matrices); ++i)
    fprintf(text.stream, "%s%s: %s\n", indent, matrices[i]->name,
            operation_format_matrix(arena, matrices[i]));
  fprintf(text.stream, "%saccumulator: %s\n", indent, kTypes[operation->accumulator].name);
  if (operation->fast_accum)
    fprintf(text.stream, "%sfast_accum: true\n", indent);
  if (operation->tf32x3)
    fprintf(text.stream, "%smath: tf32x3\n", indent);
  if (operation->batch_invariant)
    fprintf(text.stream, "%sbatch_invariant: true\n", indent);
  fputs(operation_format_routing(arena, operation, indent), text.stream);
  if (operation->fused)
    fprintf(text.stream, "%s\n", operation_format_epilogue(arena, operation, indent));
  return text_close(&text, arena);
}
