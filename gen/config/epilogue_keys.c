#include "config/epilogue_keys.h"

#include <float.h>
#include <string.h>

#include "config/names.h"
#include "config/operands.h"

// YAML 1.1 reads `on` as a boolean, so a config that has been through PyYAML has `true` for it.
const Vocabulary kInputKeys = {"input key", {"per", "type", "on|true"}, NULL};

const Vocabulary kPerWords = {"`per`",
                              {[PER_SCALAR] = "scalar|tensor",
                               [PER_ROW] = "row",
                               [PER_COLUMN] = "column|col",
                               [PER_ELEMENT] = "element"},
                              NULL};

const Vocabulary kOnWords = {"place", {"host|cpu", "device|gpu"}, NULL};

const Vocabulary kOutputKeys = {"output key", {"value", "type"}, NULL};

static const Term kAcc = {TERM_ACC, .count = 1}, kC = {TERM_C, .count = 1},
                  kAlpha = {TERM_ALPHA, .count = 1}, kBeta = {TERM_BETA, .count = 1};
static const Term kScaledAcc = {TERM_MULTIPLY, {&kAlpha, &kAcc}, .count = 3},
                  kScaledC = {TERM_MULTIPLY, {&kBeta, &kC}, .count = 3};
static const Term kLinear = {TERM_ADD, {&kScaledAcc, &kScaledC}, .count = 7};

typedef struct {
  Diagnostics *diagnostics;
  const char *catalog;
  json_t *symbols;
  const Operation *op;
  Epilogue *epilogue;
  // For each extra.
  const char *names[LAUNCHER_MAX_EXTRAS];
  const Term *terms[LAUNCHER_MAX_EXTRAS];
  Location locations[LAUNCHER_MAX_EXTRAS];
  bool follows_alpha[LAUNCHER_MAX_EXTRAS]; // a scalar without a `type`
} Reader;

static bool read_extra_type(Reader *reader, const Item *field, Extra *extra) {
  return operands_read_stored_type(reader->diagnostics, field->value, &extra->type);
}

static bool check_input(Reader *reader, const Item *item, const Item *type, const Item *on,
                        const Extra *extra) {
  Diagnostics *diagnostics = reader->diagnostics;
  if (on && extra->per != PER_SCALAR && extra->by_value)
    return diagnose_advice(diagnostics, on->value->location, "only a scalar can be passed by value",
                           "on: device");
  if (type && extra->by_value && kTypes[extra->type].bytes < 4)
    return diagnose_advice(diagnostics, type->value->location,
                           "a scalar that is passed by value is f32, f64 or s32; with `on: device` "
                           "it may have any type",
                           "type: f32");
  if (!type && extra->per != PER_SCALAR &&
      (kTypes[reader->op->a.type].bytes == 1 || kTypes[reader->op->d.type].bytes == 1))
    return diagnose_advice(
        diagnostics, item->key->location, "beside 8-bit matrices, an input needs a `type`",
        arena_format(diagnostics->arena, "{per: %s, type: f32}", per_name(extra->per)));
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

  Extra *extra = &reader->epilogue->extras[index];
  int per = PER_SCALAR;
  bool ok = read_keyword(diagnostics, fields[PER]->value, &kPerWords, &per);
  int on = per == PER_SCALAR ? ON_HOST : ON_DEVICE;
  ok &= !fields[ON] || read_keyword(diagnostics, fields[ON]->value, &kOnWords, &on);
  ok &= !fields[TYPE] || read_extra_type(reader, fields[TYPE], extra);
  extra->per = per;
  extra->by_value = on == ON_HOST;
  reader->follows_alpha[index] = per == PER_SCALAR && !fields[TYPE];
  Term *term = ARENA_ARRAY(diagnostics->arena, Term, 1);
  *term = (Term){TERM_INPUT, .count = 1, .input = index};
  reader->terms[index] = term;
  return ok && check_input(reader, item, fields[TYPE], fields[ON], extra);
}

// It sees the first `declared` extras.
static const Term *read_expression(const Reader *reader, const Node *node, int declared) {
  const Scope scope = {reader->names, reader->terms, declared,
                       operation_real(reader->op) == TYPE_F64 ? DBL_MAX : FLT_MAX};
  return expression_parse(reader->diagnostics, node, &scope);
}

// `pre: acc + bias` is short for `pre: {value: acc + bias}`.
static bool read_output(Reader *reader, const Item *item, int index) {
  enum { VALUE, TYPE, FIELD_COUNT };
  const Item *fields[FIELD_COUNT] = {[VALUE] = item};
  if (item->value->kind == NODE_MAP)
    read_fields(reader->diagnostics, item->value, "an output", &kOutputKeys, fields);
  if (!fields[VALUE])
    return diagnose_advice(reader->diagnostics, item->key->location, "an output needs a `value`",
                           "value: acc");
  Extra *extra = &reader->epilogue->extras[index];
  extra->per = PER_ELEMENT;
  extra->value = reader->terms[index] = read_expression(reader, fields[VALUE]->value, index);
  return (!fields[TYPE] || read_extra_type(reader, fields[TYPE], extra)) && extra->value;
}

static bool check_name(Reader *reader, const Node *key) {
  for (int i = 0; i < reader->epilogue->extra_count; ++i) {
    if (strcasecmp(reader->names[i], key->text) == 0) {
      diagnose_error(reader->diagnostics, key->location,
                     "the name `%s` is taken on line %d; names must differ in more than case",
                     reader->names[i], reader->locations[i].line);
      return false;
    }
  }
  return name_check_extra(reader->diagnostics, key, reader->catalog, reader->symbols);
}

// Stops at the first error, since expressions would stumble over the name that it leaves out.
static bool read_extras(Reader *reader, const Item *field, const char *key, int most,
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
    const int index = reader->epilogue->extra_count;
    reader->epilogue->extras[index] = (Extra){item->key->text, .type = reader->op->d.type};
    reader->names[index] = item->key->text;
    reader->locations[index] = item->key->location;
    if (!check_name(reader, item->key) || !read(reader, item, index))
      return false;
    ++reader->epilogue->extra_count;
  }
  return true;
}

static bool has_factor(const Term *term, TermKind kind) {
  return term->kind == TERM_MULTIPLY
             ? has_factor(term->operands[0], kind) || has_factor(term->operands[1], kind)
             : term->kind == kind ||
                   (term->kind == TERM_NEGATE && has_factor(term->operands[0], kind));
}

// Whether C could matter when beta is 0. `scaled` says that beta multiplies this term.
static bool needs_c(const Term *term, bool scaled) {
  const bool product = term->kind == TERM_MULTIPLY || term->kind == TERM_NEGATE;
  bool needed = term->kind == TERM_C && !scaled;
  for (int i = 0; i < kTerms[term->kind].operands; ++i)
    needed |= needs_c(term->operands[i], product && (scaled || has_factor(term, TERM_BETA)));
  return needed;
}

static LauncherUse find_c_use(const Epilogue *epilogue) {
  bool needed = needs_c(epilogue->value, false);
  for (int i = 0; i < epilogue->extra_count; ++i)
    needed |= epilogue->extras[i].value && needs_c(epilogue->extras[i].value, false);
  return needed                                    ? LAUNCHER_USE_ALWAYS
         : epilogue_count(epilogue, TERM_C, 0) > 0 ? LAUNCHER_USE_WITH_BETA
                                                   : LAUNCHER_USE_NEVER;
}

static void set_scalar(Reader *reader, TypeId type) {
  reader->epilogue->scalar = type;
  for (int i = 0; i < reader->epilogue->extra_count; ++i)
    if (reader->follows_alpha[i])
      reader->epilogue->extras[i].type = type;
}

// Scalars are integers if that leaves every expression an integer one, with an integer to store.
static void settle_scalar(Reader *reader, Location location) {
  const Operation *op = reader->op;
  const Epilogue *epilogue = reader->epilogue;
  set_scalar(reader, TYPE_S32);
  bool integer =
      type_is_integer(op->d.type) && operation_arithmetic(op, epilogue->value) == TYPE_S32;
  const bool exact_alone = integer && op->d.type == TYPE_S32;
  bool has_scalar =
      epilogue_count(epilogue, TERM_ALPHA, 0) + epilogue_count(epilogue, TERM_BETA, 0) > 0;
  for (int i = 0; i < epilogue->extra_count; ++i) {
    const Extra *extra = &epilogue->extras[i];
    has_scalar |= reader->follows_alpha[i];
    integer &= !extra->value ||
               (type_is_integer(extra->type) && operation_arithmetic(op, extra->value) == TYPE_S32);
  }
  if (!integer)
    set_scalar(reader, operation_real(op));
  if (exact_alone && operation_arithmetic(op, epilogue->value) != TYPE_S32)
    diagnose(reader->diagnostics,
             (Diagnostic){SEVERITY_WARNING, location,
                          "another output makes the scalars floats, so D is computed in f32 and is "
                          "not exact; a typed input would keep it so",
                          "{per: scalar, type: s32}"});
  else if (integer && has_scalar && kTypes[op->d.type].bytes == 1)
    diagnose(reader->diagnostics,
             (Diagnostic){SEVERITY_WARNING, location,
                          "this epilogue is all integers, and so are its scalars; one that should "
                          "hold a fraction needs a `type`",
                          "{per: scalar, type: f32}"});
}

static void mark_used(Reader *reader) {
  for (int i = 0; i < reader->epilogue->extra_count; ++i) {
    Extra *extra = &reader->epilogue->extras[i];
    extra->used = extra->value || epilogue_count(reader->epilogue, TERM_INPUT, i) > 0;
    if (!extra->used)
      diagnose(reader->diagnostics,
               (Diagnostic){SEVERITY_WARNING, reader->locations[i],
                            arena_format(reader->diagnostics->arena,
                                         "no expression uses the input `%s`, so it has no effect",
                                         extra->name),
                            NULL});
  }
}

bool epilogue_read(Diagnostics *diagnostics, const Item **fields, Location location,
                   const char *catalog, json_t *symbols, Operation *op) {
  Epilogue *epilogue = ARENA_ARRAY(diagnostics->arena, Epilogue, 1);
  Reader reader = {diagnostics, catalog, symbols, op, .epilogue = epilogue};
  if (!read_extras(&reader, fields[OP_INPUTS], "inputs", kMaxInputs, read_input) ||
      !read_extras(&reader, fields[OP_OUTPUTS], "outputs", kMaxOutputs, read_output))
    return false;
  const Node *node = fields[OP_EPILOGUE] ? fields[OP_EPILOGUE]->value : NULL;
  epilogue->value = node ? read_expression(&reader, node, epilogue->extra_count) : &kLinear;
  if (!epilogue->value)
    return false;
  location = node ? node->location : location;
  if (epilogue_count(epilogue, TERM_ACC, 0) == 0) {
    diagnose_error(diagnostics, location, "no expression uses `acc`, the product of A and B");
    return false;
  }
  if (epilogue->extra_count == 0 && expression_equals(epilogue->value, &kLinear) &&
      type_choices_have(kTypes[op->a.type].outputs, op->d.type))
    return true;

  op->epilogue = epilogue;
  op->gated = epilogue_count(epilogue, TERM_ACC2, 0) > 0;
  epilogue->c_use = find_c_use(epilogue);
  mark_used(&reader);
  settle_scalar(&reader, location);
  return true;
}
