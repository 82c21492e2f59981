// A kernel's arguments as the templates see them: their declarations, and how the standalone
// launcher and the catalog fill them in.
#include "emit/argument_bindings.h"

#include <string.h>

#include "base/text.h"
#include "emit/bindings.h"
#include "emit/interface.h"
#include "plan/arguments.h"

// The kernel's structures have the names of the launcher's.
static const char *const kStructures[LAUNCHER_MAX_ARGUMENTS] = {[LAUNCHER_PROBLEM] = "Problem",
                                                                [LAUNCHER_SCHEDULE] = "Schedule",
                                                                [LAUNCHER_TENSOR_MAPS] =
                                                                    "TensorMaps"};

static const char *spell(Arena *arena, const char *pattern, const char *tensor_name) {
  const char *at = strchr(pattern, '@');
  return at ? arena_format(arena, "%.*s%s%s", (int)(at - pattern), pattern, tensor_name, at + 1)
            : pattern;
}

// Such as "lda" or "in_bias.stride".
static const char *field_path(Arena *arena, const ArgumentField *field) {
  const char *name = spell(arena, field->name, field->own_name);
  return field->member ? arena_format(arena, "%s.%s", name, field->member) : name;
}

// The same value in the standalone launcher's Problem, which is in the operation's terms and has a
// structure for each named tensor.
static const char *standalone_path(Arena *arena, const Operation *op, const ArgumentField *field) {
  if (!field->owner)
    return field->source;
  const char *name = spell(arena, field->name, field->owner->name);
  return operation_is_named(op, field->tensor) ? arena_format(arena, "%s.%s", name, field->source)
                                               : name;
}

// What a field declares, such as "const void" and "*a".
typedef struct {
  const char *type, *declarator, *comment;
} Declaration;

static Declaration declare(Arena *arena, const ArgumentField *field) {
  const char *name = spell(arena, field->name, field->own_name);
  const char *comment = field->comment ? field->comment : "";
  if (field->member)
    return (Declaration){.type = "EpilogueTensor", .declarator = name, .comment = comment};
  const char *star = strchr(field->type, '*');
  const int count = field->place.bytes / field->type_bytes;
  return (Declaration){
      .type = star ? arena_copy(arena, field->type, (size_t)(star - 1 - field->type)) : field->type,
      .declarator = count > 1 ? arena_format(arena, "%s[%d]", name, count)
                              : arena_format(arena, "%s%s", star ? "*" : "", name),
      .comment = comment};
}

static json_t *bind_line(Arena *arena, Declaration line) {
  return json_string(arena_format(arena, "%s %s;%s%s", line.type, line.declarator,
                                  *line.comment ? " // " : "", line.comment));
}

// The lines between a structure's braces.
static json_t *bind_declarations(Arena *arena, const ArgumentList *list) {
  enum { kMostDeclaratorBytes = 40 }; // on one line, which then still has room for its comment
  json_t *lines = json_array();
  Declaration line = {0};
  for (int i = 0; i < list->count; ++i) {
    const ArgumentField *field = &list->fields[i];
    if (field->member && strcmp(field->member, "data") != 0)
      continue; // the first member has declared the whole tensor
    const Declaration next = declare(arena, field);
    if (line.type && field->padding_bytes == 0 && strcmp(line.type, next.type) == 0 &&
        strcmp(line.comment, next.comment) == 0 &&
        strlen(line.declarator) + strlen(next.declarator) <= kMostDeclaratorBytes) {
      line.declarator = arena_format(arena, "%s, %s", line.declarator, next.declarator);
      continue;
    }
    if (line.type)
      json_array_append_new(lines, bind_line(arena, line));
    for (size_t bytes = 0; bytes < (size_t)field->padding_bytes; bytes += sizeof(int))
      json_array_append_new(lines,
                            json_string("int : 32; // aligns what follows for 64-bit loads"));
    line = next;
  }
  if (line.type)
    json_array_append_new(lines, bind_line(arena, line));
  return lines;
}

static json_t *bind_field(Arena *arena, const Operation *op, const ArgumentField *field) {
  const char *source = field->owner
                           ? arena_format(arena, "tensors[%d].%s", field->tensor, field->source)
                           : field->source;
  return BIND(json_object(), {"path", json_string(field_path(arena, field))},
              {"standalone_path", json_string(standalone_path(arena, op, field))},
              {"source", json_string(source)},
              {"offset_bytes", json_integer(field->place.to_bytes)},
              {"bytes", json_integer(field->place.bytes)});
}

static json_t *bind_argument_list(Arena *arena, const Operation *op, const ArgumentList *list,
                                  LauncherArgument argument) {
  json_t *fields = json_array();
  bool has_divisor = false;
  for (int i = 0; i < list->count; ++i) {
    json_array_append_new(fields, bind_field(arena, op, &list->fields[i]));
    has_divisor |= strcmp(list->fields[i].type, "Divisor") == 0;
  }
  return BIND(json_object(), {"name", json_string(kStructures[argument])},
              {"declarations", bind_declarations(arena, list)}, {"fields", fields},
              {"has_divisor", json_boolean(has_divisor)},
              {"field_count", json_integer(list->count)}, {"bytes", json_integer(list->bytes)},
              {"tensors_have_ld", json_boolean(list->tensors_have_ld)});
}

// As cuda.h names it. Apart from rounding tf32, TMA only moves bytes.
static const char *tensor_map_type(Arena *arena, TypeId type) {
  return type == TYPE_TF32 ? "TFLOAT32" : arena_format(arena, "UINT%d", kTypes[type].bits);
}

// An operand for the standalone launcher. `name`, `side` and `size` are in the kernel's terms, and
// the fields of that launcher's Problem in the operation's.
static json_t *bind_standalone_operand(Arena *arena, const Plan *plan, const Stream *stream) {
  const Operation *product = &plan->product;
  const int index = stream->tensor;
  const Tensor *tensor = &product->tensors[index];
  const bool on_a = tensor->row_axis == LAUNCHER_AXIS_M;
  return BIND(json_object(), {"name", json_string(plan->operation->tensors[index].name)},
              {"side", json_string(on_a ? "A" : "B")}, {"size", json_string(on_a ? "m" : "n")},
              {"owns_strides", json_boolean(tensor->strides_from == index)},
              {"data", json_string(tensor->name)},
              {"ld", json_string(interface_ld_field(arena, product, index))},
              {"stride", json_string(interface_stride_field(arena, product, index))},
              {"align_bytes", json_integer(stream->align_elements * stream_element_bytes(stream))},
              {"map_type", json_string(tensor_map_type(arena, stream->type))});
}

// The standalone launcher never splits K, so these divisors are 1 where a kernel takes them.
static json_t *bind_divisors_of_one(const Plan *plan) {
  const ArgumentList schedule = arguments_of_kernel(plan, LAUNCHER_SCHEDULE);
  json_t *names = json_array();
  for (int i = 0; i < schedule.count; ++i) {
    const char *name = schedule.fields[i].name;
    if (strcmp(name, "k_tiles_per_tile") == 0 || strcmp(name, "cluster_splits") == 0)
      json_array_append_new(names, json_string(name));
  }
  return names;
}

json_t *bind_standalone(Arena *arena, const Plan *plan) {
  const Operation *op = &plan->product;
  json_t *operands = json_array();
  json_t *named = json_array(), *scales = json_array();
  FOR_EACH_STREAM (stream, plan)
    json_array_append_new(operands, bind_standalone_operand(arena, plan, stream));
  for (int i = 0; i < op->tensor_count; ++i) {
    const Tensor *tensor = &op->tensors[i];
    const char *prefix = tensor->role == LAUNCHER_ROLE_OUTPUT ? "out" : "in";
    if (tensor_holds_scales(tensor))
      json_array_append_new(
          scales, json_pack("{ss ss sb}", "name", tensor->name, "pointer",
                            tensor->role == LAUNCHER_ROLE_OUTPUT ? "void *" : "const void *",
                            "owns_strides", tensor->strides_from == i));
    else if (operation_is_named(op, i))
      json_array_append_new(named, json_string(arena_format(arena, "%s_%s", prefix, tensor->name)));
  }
  return BIND(json_object(), {"align_bytes", json_integer(plan->align * plan_input_bytes(plan))},
              {"operands", operands}, {"named", named}, {"scales", scales},
              {"divisors_of_one", bind_divisors_of_one(plan)},
              {"output_type", json_string(tensor_map_type(arena, op->d.type))},
              {"length", json_string(op->d.row_major ? "n" : "m")},
              {"lines", json_string(op->d.row_major ? "m" : "n")});
}

json_t *bind_arguments(Arena *arena, const Plan *plan) {
  static const char *const kKeys[LAUNCHER_MAX_ARGUMENTS] = {[LAUNCHER_PROBLEM] = "problem",
                                                            [LAUNCHER_SCHEDULE] = "schedule",
                                                            [LAUNCHER_TENSOR_MAPS] = "tensor_maps"};
  json_t *taken = json_array();
  json_t *arguments = BIND(json_object(), {"taken", taken});
  for (LauncherArgument argument = 0; argument < LAUNCHER_MAX_ARGUMENTS; ++argument) {
    const ArgumentList list = arguments_of_kernel(plan, argument);
    json_t *structure = BIND(bind_argument_list(arena, plan->operation, &list, argument),
                             {"KEY", json_string(text_upper(arena, kKeys[argument]))});
    json_object_set_new(arguments, kKeys[argument], structure);
    if (list.count > 0)
      json_array_append(taken, structure);
  }
  return arguments;
}

json_t *bind_elementwise_arguments(Arena *arena, const Operation *operation) {
  const ArgumentList list = arguments_of_elementwise(operation);
  return BIND(json_object(),
              {"problem", bind_argument_list(arena, operation, &list, LAUNCHER_PROBLEM)});
}
