#include "config/epilogue_keys.h"

#include <float.h>
#include <string.h>

#include "config/names.h"
#include "config/operands.h"

// YAML 1.1 reads `on` as a boolean, so a config that has been through PyYAML has `true` for it.
const Vocabulary kInputKeys = {.noun = "input key", .words = {"per", "type", "on|true"}};

const Vocabulary kPerWords = {.noun = "`per`",
                              .words = {[PER_SCALAR] = "scalar|tensor",
                                        [PER_ROW] = "row",
                                        [PER_COLUMN] = "column|col",
                                        [PER_ELEMENT] = "element"}};

const Vocabulary kOnWords = {.noun = "place", .words = {"host|cpu", "device|gpu"}};

const Vocabulary kOutputKeys = {.noun = "output key", .words = {"value", "type", "reduce", "per"}};

const Vocabulary kReductionWords = {.noun = "reduction",
                                    .words = {[REDUCTION_SUM] = "sum",
                                              [REDUCTION_MAX] = "max|maximum",
                                              [REDUCTION_MIN] = "min|minimum",
                                              [REDUCTION_LOGSUMEXP] = "logsumexp|lse"},
                                    .never_guess = true}; // amax, argmax and mean are other things

typedef struct {
  Diagnostics *diagnostics;
  const char *catalog;
  json_t *symbols;
  Operation *op;
  // For each named tensor.
  const char *names[kMaxNamedTensors];
  const Term *terms[kMaxNamedTensors]; // what its name stands for in an expression, if anything
  Location locations[kMaxNamedTensors];
  bool follows_alpha[kMaxNamedTensors]; // a scalar without a `type` has that of alpha
} Reader;

static Tensor *named(const Reader *reader, int index) {
  return &reader->op->tensors[TENSOR_FIRST_NAMED + index];
}

static bool read_tensor_type(Reader *reader, const Item *field, Tensor *tensor) {
  return read_stored_type(reader->diagnostics, field->value, &tensor->type);
}

static bool check_input(Reader *reader, const Item *item, const Item *type, const Item *on,
                        const Tensor *input) {
  Diagnostics *diagnostics = reader->diagnostics;
  const Per per = tensor_per(input);
  if (on && per != PER_SCALAR && input->by_value)
    return diagnose_advice(diagnostics, on->value->location, "only a scalar can be passed by value",
                           "on: device");
  if (type && input->by_value && kTypes[input->type].bits < 32)
    return diagnose_advice(diagnostics, type->value->location,
                           "a scalar that is passed by value is f32, f64 or s32; with `on: device` "
                           "it may have any type",
                           "type: f32");
  if (!type && per != PER_SCALAR &&
      (kTypes[reader->op->a.type].bits == 8 || kTypes[reader->op->d.type].bits == 8))
    return diagnose_advice(diagnostics, item->key->location,
                           "beside 8-bit matrices, an input needs a `type`",
                           arena_format(diagnostics->arena, "{per: %s, type: f32}", per_name(per)));
  return true;
}

// `bias: column` is short for `bias: {per: column}`.
static bool read_input(Reader *reader, const Item *item, int index) {
  enum { PER, TYPE, ON, FIELD_COUNT };
  enum { ON_HOST, ON_DEVICE };
  Diagnostics *diagnostics = reader->diagnostics;
  const Item *fields[FIELD_COUNT] = {[PER] = item};
  const int errors_before = diagnostics->error_count;
  if (item->value->kind != NODE_SCALAR)
    read_fields(diagnostics, item->value, "an input", &kInputKeys, fields);
  if (diagnostics->error_count > errors_before)
    return false;
  if (!fields[PER])
    return diagnose_advice(diagnostics, item->key->location,
                           "an input needs a `per`: scalar, row, column or element", "per: column");

  int per = PER_SCALAR;
  bool ok = read_keyword(diagnostics, fields[PER]->value, &kPerWords, &per);
  Tensor *input = operation_add_named(reader->op, item->key->text, LAUNCHER_ROLE_INPUT, per);
  int on = per == PER_SCALAR ? ON_HOST : ON_DEVICE;
  ok &= !fields[ON] || read_keyword(diagnostics, fields[ON]->value, &kOnWords, &on);
  ok &= !fields[TYPE] || read_tensor_type(reader, fields[TYPE], input);
  input->by_value = on == ON_HOST;
  reader->follows_alpha[index] = per == PER_SCALAR && !fields[TYPE];
  Term *term = ARENA_ARRAY(diagnostics->arena, Term, 1);
  *term = (Term){.kind = TERM_INPUT, .count = 1, .input = index};
  reader->terms[index] = term;
  return ok && check_input(reader, item, fields[TYPE], fields[ON], input);
}

// The expression may use the first `declared` named tensors.
static const Term *read_expression(const Reader *reader, const Node *node, int declared) {
  const Scope scope = {.names = reader->names,
                       .terms = reader->terms,
                       .count = declared,
                       .largest_number =
                           operation_real(reader->op) == TYPE_F64 ? DBL_MAX : FLT_MAX};
  return expression_parse(reader->diagnostics, node, &scope);
}

// `reduce` and `per` only come together.
static bool read_reduction(Diagnostics *diagnostics, const Item *reduce, const Item *per_item,
                           int *reduction, int *per) {
  if ((reduce && !read_keyword(diagnostics, reduce->value, &kReductionWords, reduction)) ||
      (per_item && !read_keyword(diagnostics, per_item->value, &kPerWords, per)))
    return false;
  if (reduce && *per == PER_ELEMENT)
    return diagnose_advice(diagnostics,
                           per_item ? per_item->value->location : reduce->key->location,
                           "a reduced output has a value `per` row, column or scalar", "per: row");
  return reduce || *per == PER_ELEMENT ||
         diagnose_advice(
             diagnostics, per_item->key->location,
             "an output with fewer values than D needs a `reduce`: sum, max, min or logsumexp",
             "reduce: sum");
}

// `pre: acc + bias` is short for `pre: {value: acc + bias}`.
static bool read_output(Reader *reader, const Item *item, int index) {
  enum { VALUE, TYPE, REDUCE, PER, FIELD_COUNT };
  const Item *fields[FIELD_COUNT] = {[VALUE] = item};
  if (item->value->kind == NODE_MAP)
    read_fields(reader->diagnostics, item->value, "an output", &kOutputKeys, fields);
  if (!fields[VALUE])
    return diagnose_advice(reader->diagnostics, item->key->location, "an output needs a `value`",
                           "value: acc");
  int reduction = 0, per = PER_ELEMENT;
  if (!read_reduction(reader->diagnostics, fields[REDUCE], fields[PER], &reduction, &per))
    return false;
  Tensor *output = operation_add_named(reader->op, item->key->text, LAUNCHER_ROLE_OUTPUT, per);
  const bool reduced = tensor_is_reduced(output);
  output->reduction = reduction;
  output->type = reduced ? operation_real(reader->op) : output->type;
  output->value = read_expression(reader, fields[VALUE]->value, index);
  reader->terms[index] = reduced ? NULL : output->value;
  if (!fields[TYPE])
    return output->value;
  if (!read_tensor_type(reader, fields[TYPE], output))
    return false;
  if (reduced && (type_is_integer(output->type) || type_is_fp8(output->type)))
    return diagnose_advice(reader->diagnostics, fields[TYPE]->value->location,
                           "a reduced output is f64, f32, f16 or bf16", "type: f32");
  return output->value;
}

static bool check_name(Reader *reader, const Node *key) {
  for (int i = 0; i < reader->op->named_count; ++i) {
    if (strcasecmp(reader->names[i], key->text) == 0) {
      diagnose_error(reader->diagnostics, key->location,
                     "the name `%s` is taken on line %d; names must differ in more than case",
                     reader->names[i], reader->locations[i].line);
      return false;
    }
  }
  return name_check_tensor(reader->diagnostics, key, reader->catalog, reader->symbols);
}

// Stops at the first error, since every expression that used that name would fail too.
static bool read_named_tensors(Reader *reader, const Item *field, const char *key, int most,
                               bool (*read)(Reader *reader, const Item *item, int index)) {
  Diagnostics *diagnostics = reader->diagnostics;
  const Node *node = field ? field->value : NULL;
  if (!node || node->kind == NODE_NULL)
    return true;
  if (node->kind != NODE_MAP || node->count > most) {
    diagnose_error(diagnostics, node->location,
                   "`%s` must map up to %d names to what they are, not %s", key, most,
                   node->kind == NODE_MAP ? arena_format(diagnostics->arena, "%d", node->count)
                                          : node_describe(diagnostics->arena, node));
    return false;
  }
  for (const Item *item = node->items; item < node->items + node->count; ++item) {
    const int index = reader->op->named_count;
    reader->names[index] = item->key->text;
    reader->locations[index] = item->key->location;
    if (!check_name(reader, item->key) || !read(reader, item, index))
      return false;
  }
  return true;
}

// Whether a term is a product that has a term of this kind as one of its factors.
static bool has_factor(const Term *term, TermKind kind) {
  if (term->kind == TERM_MULTIPLY)
    return has_factor(term->operands[0], kind) || has_factor(term->operands[1], kind);
  if (term->kind == TERM_NEGATE)
    return has_factor(term->operands[0], kind);
  return term->kind == kind;
}

// Whether C could matter when beta is 0. `scaled` says that beta multiplies this term.
static bool needs_c(const Term *term, bool scaled) {
  const bool product = term->kind == TERM_MULTIPLY || term->kind == TERM_NEGATE;
  bool needed = term->kind == TERM_C && !scaled;
  for (int i = 0; i < kTerms[term->kind].operands; ++i)
    needed |= needs_c(term->operands[i], product && (scaled || has_factor(term, TERM_BETA)));
  return needed;
}

static LauncherUse find_c_use(const Operation *op) {
  for (int i = 0; i < op->tensor_count; ++i)
    if (op->tensors[i].value && needs_c(op->tensors[i].value, false))
      return LAUNCHER_USE_ALWAYS;
  return operation_count_terms(op, TERM_C, 0) > 0 ? LAUNCHER_USE_WITH_BETA : LAUNCHER_USE_NEVER;
}

static void set_scalar(Reader *reader, TypeId type) {
  reader->op->scalar = type;
  for (int i = 0; i < reader->op->named_count; ++i)
    if (reader->follows_alpha[i])
      named(reader, i)->type = type;
}

static bool is_integer_output(const Operation *op, const Tensor *output) {
  return type_is_integer(output->type) && !scale_exists(output->scale) &&
         operation_arithmetic(op, output->value) == TYPE_S32;
}

// Chooses the type of alpha, beta and the scalars without a `type`. It is s32 if, with that choice,
// every output has an integer expression and an integer type.
static void settle_scalar(Reader *reader, Location location) {
  const Operation *op = reader->op;
  set_scalar(reader, TYPE_S32);
  bool integer = !operation_stores_d(op) || is_integer_output(op, &op->d);
  const bool d_would_be_exact = operation_stores_d(op) && integer && op->d.type == TYPE_S32;
  bool has_scalar = operation_has_factor(op, TERM_ALPHA) || operation_has_factor(op, TERM_BETA);
  for (int i = 0; i < op->named_count; ++i) {
    has_scalar |= reader->follows_alpha[i];
    integer &= !named(reader, i)->value || is_integer_output(op, named(reader, i));
  }
  if (!integer)
    set_scalar(reader, operation_real(op));
  if (d_would_be_exact && operation_arithmetic(op, op->d.value) != TYPE_S32)
    diagnose_warning(reader->diagnostics, location,
                     "another output makes the scalars floats, so D is computed in f32 and is "
                     "not exact; a typed input would keep it so",
                     "{per: scalar, type: s32}");
  else if (integer && has_scalar && kTypes[op->d.type].bits == 8)
    diagnose_warning(reader->diagnostics, location,
                     "this epilogue is all integers, and so are its scalars; one that should "
                     "hold a fraction needs a `type`",
                     "{per: scalar, type: f32}");
}

static void mark_unused_inputs(Reader *reader) {
  for (int i = 0; i < reader->op->named_count; ++i) {
    Tensor *tensor = named(reader, i);
    if (tensor->value || operation_count_terms(reader->op, TERM_INPUT, i) > 0)
      continue;
    tensor->use = LAUNCHER_USE_NEVER;
    diagnose_warning(reader->diagnostics, reader->locations[i],
                     arena_format(reader->diagnostics->arena,
                                  "no expression uses the input `%s`, so it has no effect",
                                  tensor->name),
                     NULL);
  }
}

// `item` is null if the key is left out.
static bool read_d_value(Reader *reader, const Item *item, Location location) {
  Operation *op = reader->op;
  if (operation_stores_d(op))
    return !item || (op->d.value = read_expression(reader, item->value, op->named_count));
  op->d.value = NULL;
  if (item)
    return diagnose_advice(reader->diagnostics, item->key->location,
                           "`epilogue` gives D, so with `d: none` it has no meaning; write the "
                           "expression in an output's `value`",
                           NULL);
  return (op->named_count > 0 && operation_named(op, op->named_count - 1)->value) ||
         diagnose_advice(reader->diagnostics, location,
                         "with `d: none`, an operation needs `outputs`",
                         "outputs: {total: {value: acc, reduce: sum, per: row}}");
}

bool epilogue_read(Diagnostics *diagnostics, const Item **fields, Location location,
                   const char *catalog, json_t *symbols, Operation *op) {
  Reader reader = {.diagnostics = diagnostics, .catalog = catalog, .symbols = symbols, .op = op};
  if (!read_named_tensors(&reader, fields[OP_INPUTS], "inputs", kMaxInputs, read_input) ||
      !read_named_tensors(&reader, fields[OP_OUTPUTS], "outputs", kMaxOutputs, read_output))
    return false;
  const Term *linear = op->d.value;
  if (!read_d_value(&reader, fields[OP_EPILOGUE], location))
    return false;
  location = fields[OP_EPILOGUE] ? fields[OP_EPILOGUE]->value->location : location;
  if (operation_count_terms(op, TERM_ACC, 0) == 0) {
    diagnose_error(diagnostics, location, "no expression uses `acc`, the product of A and B");
    return false;
  }
  if (operation_scales_d(op) && operation_count_terms(op, TERM_C, 0) > 0)
    return diagnose_advice(
        diagnostics, location,
        "`c` would be codes without their scales; beside a scaled D, use an input",
        "inputs: {residual: {per: element, type: bf16}}");
  op->fused = op->named_count > 0 || !expression_equals(op->d.value, linear) ||
              !type_choices_have(operation_family(op)->outputs, op->d.type);
  if (!op->fused)
    return true;

  if (operation_count_terms(op, TERM_ACC2, 0) > 0)
    operation_add_second_b(op);
  op->c.use = find_c_use(op);
  mark_unused_inputs(&reader);
  settle_scalar(&reader, location);
  return true;
}
