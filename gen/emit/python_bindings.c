// The operations as the PyTorch module declares them.
#include "base/text.h"
#include "config/backward.h"
#include "emit/bindings.h"
#include "emit/interface.h"

static const char *const kDtypes[TYPE_COUNT] = {
    [TYPE_F64] = "float64",      [TYPE_F32] = "float32",   [TYPE_TF32] = "float32",
    [TYPE_F16] = "float16",      [TYPE_BF16] = "bfloat16", [TYPE_E4M3] = "float8_e4m3fn",
    [TYPE_E5M2] = "float8_e5m2", [TYPE_S8] = "int8",       [TYPE_U8] = "uint8",
    [TYPE_S32] = "int32"};

// Refuses Python's keywords, and the names that the module or torch.ops needs for itself. The
// config has already refused C's keywords.
static bool check_name(Arena *arena, const char *name, bool is_operation, const char **error) {
  static const char kAnywhere[] =
      " False None True as assert async await def del elif except "
      "finally from global import in is lambda "
      "nonlocal pass raise with yield self torch Tensor NoneType Ellipsis from_buffer_copy ";
  if (!text_lists(arena, kAnywhere, name) &&
      !(is_operation && (*name == '_' || text_lists(arena, " custom_ops tuple ", name))))
    return true;
  *error = arena_format(arena, "with --python, nothing can be named `%s`; rename it in the config",
                        name);
  return false;
}

static const char *python_type(TypeId type) { return type_is_integer(type) ? "int" : "float"; }

// As `_binding.Operand` has them. The rows that indices pick from have an axis of their own.
static const char *format_axes(Arena *arena, const Tensor *x) {
  static const char *const kAxes[] = {[LAUNCHER_AXIS_NONE] = "",
                                      [LAUNCHER_AXIS_M] = "m",
                                      [LAUNCHER_AXIS_N] = "n",
                                      [LAUNCHER_AXIS_K] = "k",
                                      [LAUNCHER_AXIS_BATCH] = "g"};
  const char *rows = !x->indexed ? kAxes[x->row_axis] : x->role == LAUNCHER_ROLE_OUTPUT ? "d" : "a";
  return arena_format(arena, "%s%s", rows, kAxes[x->column_axis]);
}

// The fields of a `_binding.Operand` that have a default.
static const char *format_options(Arena *arena, const Tensor *x) {
  return arena_format(arena, "%s%s%s", tensor_is_packed(x) ? ", packed=True" : "",
                      tensor_holds_scales(x) ? arena_format(arena, ", blocks=(%d, %d)",
                                                            x->block_rows, x->block_columns)
                                             : "",
                      x->unbatched ? ", unbatched=True" : "");
}

// Appends the tensors of one role that are in memory, as `_binding.Operand`s.
static json_t *bind_operands(Arena *arena, const Operation *op, LauncherRole role, json_t *list) {
  for (int i = 0; i < op->tensor_count; ++i) {
    const Tensor *x = &op->tensors[i];
    if (x->role != role || x->by_value || tensor_is_internal(x) ||
        (role == LAUNCHER_ROLE_OUTPUT && !tensor_is_used(x)))
      continue;
    json_array_append_new(
        list,
        BIND(json_object(), {"name", json_string(x->name)},
             {"dtype", json_string(kDtypes[tensor_given_type(x)])},
             {"options", json_string(format_options(arena, x))},
             {"axes", json_string(format_axes(arena, x))},
             {"row_major", json_string(x->row_major ? "True" : "False")},
             {"ld", json_string(interface_ld_field(arena, op, i))},
             {"stride",
              json_string(role == LAUNCHER_ROLE_INDEX ? "" : interface_stride_field(arena, op, i))},
             {"strides_from", json_string(op->tensors[x->strides_from].name)}));
  }
  return list;
}

static void add_stored(json_t *object, const char *name, const char *dtype, StoredFields fields,
                       int per_element, int k_step) {
  json_array_append_new(json_object_get(object, "stored_names"), json_string(name));
  json_array_append_new(json_object_get(object, "stored"),
                        json_pack("{ss ss ss si s[ii]}", "name", name, "dtype", dtype, "k_major",
                                  fields.k_major ? "True" : "False", "k_step", k_step,
                                  "per_element", fields.packs_along_k ? 1 : per_element,
                                  fields.packs_along_k ? per_element : 1));
}

// Adds the checkpoint's tensors, as `_binding.Stored`s.
static json_t *bind_stored(const Weights *weights, json_t *object) {
  static const char *const kScaleDtypes[GROUP_SCALE_COUNT] = {[GROUP_SCALE_F16] = "float16",
                                                              [GROUP_SCALE_BF16] = "bfloat16",
                                                              [GROUP_SCALE_F32] = "float32",
                                                              [GROUP_SCALE_E4M3] = "float8_e4m3fn",
                                                              [GROUP_SCALE_E8M0] =
                                                                  "float8_e8m0fnu"};
  const WeightFormat *format = weights->format;
  if (!format)
    return object;
  const TypeId word = format->e2m1 ? TYPE_U8 : TYPE_S32;
  const int fields = kTypes[word].bits / weights->bits;
  BIND(object, {"stored", json_array()}, {"stored_names", json_array()});
  add_stored(object, "codes", format->e2m1 ? "float4_e2m1fn_x2" : kDtypes[word], format->codes,
             fields, 1);
  add_stored(object, "scales", kScaleDtypes[weights->scale_type],
             (StoredFields){.k_major = format->scales_k_major}, 1, weights->group);
  if (!weights->symmetric)
    add_stored(object, "zeros", kDtypes[word], format->zeros, fields, weights->group);
  if (weights->act_order)
    add_stored(object, "order", kDtypes[TYPE_S32], (StoredFields){0}, 1, 1);
  return object;
}

// The C structure's fields, with their types in ctypes.
static json_t *bind_fields(Interface interface) {
  static const char *const kCtypes[] = {
      [INTERFACE_INT64] = "c_int64",    [INTERFACE_SIZE] = "c_size_t",
      [INTERFACE_POINTER] = "c_void_p", [INTERFACE_INT32] = "c_int32",
      [INTERFACE_FLOAT] = "c_float",    [INTERFACE_DOUBLE] = "c_double"};
  json_t *fields = json_array();
  for (int i = 0; i < interface.count; ++i) {
    const InterfaceField *field = &interface.fields[i];
    json_array_append_new(fields,
                          json_pack("{ss ss si}", "name", field->name, "type", kCtypes[field->type],
                                    "offset_bytes", field->offset_bytes));
  }
  return fields;
}

typedef struct {
  json_t *names, *parameters; // of the custom op
  json_t *schema;             // each one's name and type, as an item of a dict
  // The public function takes more than the custom op does, and passes on what that takes.
  json_t *public_parameters, *passed_on;
  bool has_bias, has_out;
} Signature;

static void append_text(json_t *list, const char *text) {
  json_array_append_new(list, json_string(text));
}

static void replace_last(json_t *list, const char *text) {
  json_array_set_new(list, json_array_size(list) - 1, json_string(text));
}

static void add_parameter(Arena *arena, Signature *signature, const char *name, const char *type) {
  const char *schema_type = text_starts_with(type, "Tensor")  ? "Tensor"
                            : text_starts_with(type, "float") ? "float"
                                                              : "SymInt";
  append_text(signature->names, name);
  append_text(signature->parameters, arena_format(arena, "%s: %s", name, type));
  append_text(signature->schema, arena_format(arena, "\"%s\": \"%s%s\"", name, schema_type,
                                              strstr(type, "None") ? "?" : ""));
  append_text(signature->public_parameters, arena_format(arena, "%s: %s", name, type));
  append_text(signature->passed_on, name);
}

static void add_operand(Arena *arena, Signature *signature, const Operation *op, const Tensor *x) {
  add_parameter(arena, signature, x->name, "Tensor");
  if (!tensor_is_packed(x))
    return;
  replace_last(signature->public_parameters, arena_format(arena, "%s: Packed", x->name));
  replace_last(signature->passed_on, arena_format(arena, "_packers[\"%s\"].open(\"%s\", %s, a)",
                                                  op->name, x->name, x->name));
}

// As in F.linear, a bias may be None.
static void add_input(Arena *arena, Signature *signature, const Tensor *x) {
  add_parameter(arena, signature, x->name, x->by_value ? python_type(x->type) : "Tensor");
  if (strcmp(x->name, "bias") == 0 && tensor_per(x) == PER_COLUMN) {
    signature->has_bias = true;
    replace_last(signature->public_parameters, "bias: Tensor | None");
  }
  signature->has_out &= strcmp(x->name, "out") != 0;
}

// The operands come first, then their scales, then the routing's arrays, then the named inputs, and
// then C, the factors and D's rows, which may have defaults.
static Signature signature_of(Arena *arena, const Operation *op) {
  Signature signature = {.parameters = json_array(),
                         .schema = json_array(),
                         .names = json_array(),
                         .public_parameters = json_array(),
                         .passed_on = json_array(),
                         .has_out = tensor_is_used(&op->tensors[TENSOR_D])};
  for (int i = 0; i < op->tensor_count; ++i)
    if (op->tensors[i].role == LAUNCHER_ROLE_OPERAND)
      add_operand(arena, &signature, op, &op->tensors[i]);
  for (const Tensor *x = op->tensors; x < op->tensors + op->tensor_count; ++x)
    if ((x->role == LAUNCHER_ROLE_SCALE && !tensor_is_internal(x)) ||
        x->role == LAUNCHER_ROLE_INDEX)
      add_parameter(arena, &signature, x->name, "Tensor");
  for (int i = TENSOR_FIRST_NAMED; i < op->tensor_count; ++i)
    if (op->tensors[i].role == LAUNCHER_ROLE_INPUT)
      add_input(arena, &signature, &op->tensors[i]);
  if (tensor_is_used(&op->c))
    add_parameter(arena, &signature, "c",
                  op->c.use == LAUNCHER_USE_ALWAYS ? "Tensor" : "Tensor | None = None");
  for (TermKind kind = TERM_ALPHA; kind <= TERM_BETA; ++kind) {
    if (!operation_has_factor(op, kind))
      continue;
    add_parameter(arena, &signature, kTerms[kind].name,
                  arena_format(arena, kind == TERM_ALPHA ? "%s = 1" : "%s | None = None",
                               python_type(op->scalar)));
  }
  if (op->routing.scatters)
    add_parameter(arena, &signature, "d_row_count", "int | None = None");
  if (signature.has_out)
    append_text(signature.public_parameters, "*, out: Tensor | None = None");
  return signature;
}

// Adds what the function returns: D, or a tuple of D and the other outputs.
static json_t *bind_results(Arena *arena, const Operation *op, json_t *object) {
  json_t *results = json_array();
  const char *types = NULL;
  for (int i = 0; i < op->tensor_count; ++i) {
    if (op->tensors[i].role != LAUNCHER_ROLE_OUTPUT || !tensor_is_used(&op->tensors[i]))
      continue;
    types = types ? arena_format(arena, "%s, Tensor", types) : "Tensor";
    json_array_append_new(results, json_string(i == TENSOR_D ? "D" : op->tensors[i].name));
  }
  const bool several = json_array_size(results) > 1;
  return BIND(object, {"results", results},
              {"returns", json_string(several ? arena_format(arena, "tuple[%s]", types) : types)});
}

// The arguments of a `_backward.Backward`. An operation that keeps nothing is its own forward pass.
static json_t *bind_backward(const Operation *op) {
  const Gradients *gradients = op->gradients;
  json_t *steps = json_array(), *results = json_array(), *passed = json_array();
  for (Step step = 0; step < STEP_COUNT; ++step) {
    const Operation *own =
        backward_step(op, step) || step != STEP_FORWARD ? backward_step(op, step) : op;
    json_array_append_new(steps, json_pack("{ss sb ss}", "key", kStepKeys.words[step], "exists",
                                           own != NULL, "name", own ? own->name : ""));
  }
  for (const Tensor *x = op->tensors; x < op->tensors + op->tensor_count; ++x)
    if (x->value && gradients_reach(x))
      json_array_append_new(results, json_string(x->name));
  for (int i = 0; i < gradients->passed_count; ++i)
    json_array_append_new(passed, json_sprintf("\"%s\": \"%s\"", gradients->passed[i].variable,
                                               gradients->passed[i].factor));
  return BIND(json_object(), {"steps", steps}, {"results", results}, {"passed", passed},
              {"recomputes", json_string(gradients->recomputes ? "True" : "False")},
              {"groups", json_string(!operation_is_grouped(op) ? ""
                                     : operation_groups_k(op)  ? "k"
                                                               : "m")});
}

static json_t *bind_python_operation(Arena *arena, const Catalog *catalog, int index,
                                     InterfaceOf interface) {
  const Operation *op = &catalog->config.operations[index];
  const Kernel *first_kernel = &catalog->kernels[catalog->ranges[index].first];
  const Signature signature = signature_of(arena, op);
  const Operation *keeping = backward_step(op, STEP_FORWARD);
  json_t *inputs = bind_operands(arena, op, LAUNCHER_ROLE_INDEX, json_array());
  bind_operands(arena, op, LAUNCHER_ROLE_OPERAND, inputs);
  bind_operands(arena, op, LAUNCHER_ROLE_SCALE, inputs);
  return BIND(bind_results(arena, op, bind_stored(&op->b.weights, bind_operation(arena, op))),
              {"parameters", signature.parameters}, {"schema", signature.schema},
              {"passed_on", signature.passed_on}, {"names", signature.names},
              {"public_parameters", signature.public_parameters},
              {"gated", json_boolean(op->gated)}, {"has_bias", json_boolean(signature.has_bias)},
              {"out", json_string(signature.has_out ? ", out" : "")},
              {"inputs", bind_operands(arena, op, LAUNCHER_ROLE_INPUT, inputs)},
              {"outputs", bind_operands(arena, op, LAUNCHER_ROLE_OUTPUT, json_array())},
              {"fields", bind_fields(interface(arena, op))},
              {"beta_needs_c", json_string(op->c.use == LAUNCHER_USE_WITH_BETA ? "True" : "False")},
              {"reads_rows", json_boolean(operation_count_terms(op, TERM_ROW, 0) > 0)},
              {"has_backward", json_boolean(op->gradients)},
              {"recorded", json_string((keeping ? keeping : op)->name)},
              {"backward", op->gradients ? bind_backward(op) : json_object()},
              {"hash", json_string(first_kernel->hash)},
              {"kernel", json_string(first_kernel->name)});
}

bool bind_python(Arena *arena, const Catalog *catalog, InterfaceOf interface, json_t *names,
                 const char **error) {
  json_t *operations = json_array();
  BIND(names, {"python_operations", operations}, {"has_backward", json_false()},
       {"at_run_time", json_boolean(interface != interface_of)});
  if (!check_name(arena, catalog->config.name, false, error))
    return false;
  for (int i = 0; i < catalog->config.operation_count; ++i) {
    const Operation *op = &catalog->config.operations[i];
    bool ok = check_name(arena, op->name, true, error);
    if (ok && json_is_true(json_object_get(names, "packs")) && strcmp(op->name, "Packed") == 0) {
      *error = "with --python, `Packed` is the type of packed weights; rename that operation";
      return false;
    }
    for (int j = 0; ok && j < op->named_count; ++j)
      ok = check_name(arena, operation_named(op, j)->name, false, error);
    if (!ok)
      return false;
    if (op->gradients)
      BIND(names, {"has_backward", json_true()});
    json_array_append_new(operations, bind_python_operation(arena, catalog, i, interface));
  }
  return true;
}
