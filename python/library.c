// What the Python package needs of its copy of libtilegen, beyond the public functions.
#include <stddef.h>

#include "emit/emit.h"
#include "library/launcher_hooks.h"
#include "python/torch_operator.h"

#pragma GCC visibility push(default)
// The text of the module that a generated package would have, which lives as long as the catalog.
// If there can be none, it returns null, and the catalog's diagnostics say why.
const char *tilegen_python_module(tilegen_catalog *catalog);
const char *tilegen_python_name(const tilegen_catalog *catalog);
TorchKernel tilegen_python_add_operator(TorchOperator *op);
#pragma GCC visibility pop

_Static_assert(sizeof(tilegen_args) <= TORCH_ARGUMENTS_BYTES, "a layout holds the arguments");
_Static_assert((int)kMaxTensors <= (int)TORCH_MAX_BUFFERS, "a call can allocate every tensor");

#define FIELD(name)                                                                                \
  { #name, offsetof(tilegen_args, name) }

// Where tilegen_args has the field of this name.
static size_t find_offset(Arena *arena, const Operation *op, const char *name) {
  static const struct {
    const char *name;
    size_t offset_bytes;
  } kOfNoTensor[] = {FIELD(m),
                     FIELD(n),
                     FIELD(k),
                     FIELD(batch),
                     FIELD(groups),
                     FIELD(alpha),
                     FIELD(beta),
                     FIELD(a_row_count),
                     FIELD(d_row_count),
                     FIELD(workspace),
                     FIELD(workspace_bytes)};
  // The tensors come first, since an input may have the name of a field that its operation lacks.
  for (int i = 0; i < op->tensor_count; ++i) {
    const TensorFields fields = library_tensor_fields(op, i);
    if (strcmp(name, op->tensors[i].name) == 0)
      return op->tensors[i].by_value ? fields.value : fields.data;
    if (strcmp(name, interface_ld_field(arena, op, i)) == 0)
      return fields.ld;
    if (strcmp(name, interface_stride_field(arena, op, i)) == 0)
      return fields.stride;
  }
  for (int i = 0; i < COUNT_OF(kOfNoTensor); ++i)
    if (strcmp(name, kOfNoTensor[i].name) == 0)
      return kOfNoTensor[i].offset_bytes;
  abort();
}

static Interface interface_in_tilegen_args(Arena *arena, const Operation *op) {
  const Interface interface = interface_of(arena, op);
  for (InterfaceField *field = interface.fields; field < interface.fields + interface.count;
       ++field) {
    field->offset_bytes = (int)find_offset(arena, op, field->name);
    if (field->type == INTERFACE_INT32 || field->type == INTERFACE_FLOAT)
      field->type = INTERFACE_DOUBLE;
  }
  return interface;
}

const char *tilegen_python_module(tilegen_catalog *catalog) {
  Runner runner = library_runner(catalog, &catalog->arena);
  const char *text = emit_python_module(runner.arena, runner.templates, runner.catalog,
                                        interface_in_tilegen_args, &runner.error);
  if (!text)
    catalog->diagnostics = runner.error;
  return text;
}

const char *tilegen_python_name(const tilegen_catalog *catalog) {
  return catalog->planned.config.name;
}

TorchKernel tilegen_python_add_operator(TorchOperator *op) { return torch_add_operator(op); }
