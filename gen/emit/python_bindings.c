// The operations as the PyTorch module declares them.
#include "base/text.h"
#include "emit/bindings.h"

static const char *const kDtypes[TYPE_COUNT] = {
    [TYPE_F64] = "float64",      [TYPE_F32] = "float32",   [TYPE_TF32] = "float32",
    [TYPE_F16] = "float16",      [TYPE_BF16] = "bfloat16", [TYPE_E4M3] = "float8_e4m3fn",
    [TYPE_E5M2] = "float8_e5m2", [TYPE_S8] = "int8",       [TYPE_U8] = "uint8",
    [TYPE_S32] = "int32"};

// Python's keywords that are not also C's, and the names that the module or torch.ops has a use
// for.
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

static const char *spell_matrix(Arena *arena, const Tensor *matrix) {
  return arena_format(arena, "_binding.Matrix(torch.%s, row_major=%s)", kDtypes[matrix->type],
                      matrix->row_major ? "True" : "False");
}

typedef struct {
  json_t *parameters, *arguments, *names;
} Signature;

static void add_parameter(Arena *arena, Signature *signature, const char *name, const char *type) {
  json_array_append_new(signature->parameters,
                        json_string(arena_format(arena, "%s: %s", name, type)));
  json_array_append_new(signature->arguments,
                        json_string(arena_format(arena, "%s=%s", name, name)));
  json_array_append_new(signature->names, json_string(name));
}

static json_t *bind_python_operation(Arena *arena, const Catalog *catalog, int index) {
  static const char *const kUses[] = {[LAUNCHER_USE_WITH_BETA] = "with_beta",
                                      [LAUNCHER_USE_ALWAYS] = "always",
                                      [LAUNCHER_USE_NEVER] = "never"};
  const Operation *op = &catalog->config.operations[index];
  Signature signature = {json_array(), json_array(), json_array()};
  json_t *extras = json_array(), *factors = json_array(), *results = json_pack("[s]", "D"),
         *indices = json_pack("[i]", 0);
  const char *returns = "Tensor";
  for (int i = 0; i < 2 + op->gated; ++i)
    add_parameter(arena, &signature, (const char *[]){"a", "b", "b2"}[i], "Tensor");
  for (int i = 0; i < op->named_count; ++i) {
    const Tensor *x = operation_named(op, i);
    json_array_append_new(
        extras, json_string(arena_format(arena, "_binding.Extra(\"%s\", \"%s\", torch.%s)", x->name,
                                         x->value      ? "output"
                                         : x->by_value ? "value"
                                                       : per_name(tensor_per(x)),
                                         kDtypes[x->type])));
    if (x->value) {
      returns = arena_format(arena, "%s, Tensor", returns);
      json_array_append_new(indices, json_integer((json_int_t)json_array_size(results)));
      json_array_append_new(results, json_string(x->name));
    } else {
      add_parameter(arena, &signature, x->name, x->by_value ? python_type(x->type) : "Tensor");
    }
  }
  const LauncherUse c_use = op->c.use;
  if (c_use != LAUNCHER_USE_NEVER)
    add_parameter(arena, &signature, "c",
                  c_use == LAUNCHER_USE_ALWAYS ? "Tensor" : "Tensor | None = None");
  for (TermKind kind = TERM_ALPHA; kind <= TERM_BETA; ++kind) {
    if (!operation_has_factor(op, kind))
      continue;
    json_array_append_new(factors, json_string(kTerms[kind].name));
    add_parameter(arena, &signature, kTerms[kind].name,
                  arena_format(arena, kind == TERM_ALPHA ? "%s = 1" : "%s | None = None",
                               python_type(op->scalar)));
  }
  const bool several = json_array_size(results) > 1;
  return BIND(
      bind_operation(op), {"parameters", signature.parameters}, {"arguments", signature.arguments},
      {"extras", extras}, {"names", signature.names}, {"indices", indices}, {"factors", factors},
      {"results", results}, {"several", json_boolean(several)},
      {"returns", json_string(several ? arena_format(arena, "tuple[%s]", returns) : returns)},
      {"matrices", json_pack("[sss]", spell_matrix(arena, &op->a), spell_matrix(arena, &op->b),
                             spell_matrix(arena, &op->d))},
      {"scalar", json_string(kDtypes[op->scalar])}, {"c_use", json_string(kUses[c_use])},
      {"gated", json_boolean(op->gated)},
      {"expression", json_string(operation_format_term(arena, op, op->d.value))},
      {"hash", json_string(catalog->kernels[catalog->ranges[index].first].hash)},
      {"kernel", json_string(catalog->kernels[catalog->ranges[index].first].name)});
}

bool bind_python(Arena *arena, const Catalog *catalog, json_t *names, const char **error) {
  json_t *operations = json_array();
  json_object_set_new(names, "python_operations", operations);
  if (!check_name(arena, catalog->config.name, false, error))
    return false;
  for (int i = 0; i < catalog->config.operation_count; ++i) {
    const Operation *op = &catalog->config.operations[i];
    bool ok = check_name(arena, op->name, true, error);
    for (int j = 0; ok && j < op->named_count; ++j)
      ok = check_name(arena, operation_named(op, j)->name, false, error);
    if (!ok)
      return false;
    json_array_append_new(operations, bind_python_operation(arena, catalog, i));
  }
  return true;
}
