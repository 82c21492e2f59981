#include "config/config.h"

#include <stdint.h>
#include <string.h>

#include "config/backward.h"
#include "config/epilogue_keys.h"
#include "config/names.h"
#include "config/operands.h"
#include "config/routing.h"
#include "config/scales.h"

enum { TOP_VERSION, TOP_NAME, TOP_ARCH, TOP_OPERATIONS, TOP_FIELD_COUNT };
const Vocabulary kTopKeys = {.noun = "top-level key",
                             .words = {[TOP_VERSION] = "version",
                                       [TOP_NAME] = "name",
                                       [TOP_ARCH] = "arch",
                                       [TOP_OPERATIONS] = "operations"}};

enum { LIST_SIZES, LIST_KERNELS, LIST_TUNED, LIST_FIELD_COUNT };
#define KERNEL_LIST_KEYS "sizes", "kernels", "tuned"
const Vocabulary kKernelListKeys = {.noun = "key of a step", .words = {KERNEL_LIST_KEYS}};

enum {
  OP_ROUTING = OPERAND_FIELD_COUNT + EPILOGUE_FIELD_COUNT,
  OP_BACKWARD = OP_ROUTING + ROUTING_FIELD_COUNT,
  OP_LISTS,
  OP_FIELD_COUNT = OP_LISTS + LIST_FIELD_COUNT
};
const Vocabulary kOperationKeys = {
    .noun = "operation key",
    .words = {OPERAND_KEYS, EPILOGUE_KEYS, ROUTING_KEYS, "backward", KERNEL_LIST_KEYS}};

typedef struct {
  Diagnostics *diagnostics;
  Choices archs; // the top level's
  bool archs_valid;
  double kernel_count; // so far, counting each point of a sweep
  const char *catalog; // the catalog's name
  json_t *symbols;     // the catalog's public names so far
} Reader;

static void read_sizes(Diagnostics *diagnostics, const Node *node, Operation *op) {
  const int count = choice_count(node, true);
  op->sizes = ARENA_ARRAY(diagnostics->arena, Size, count);
  for (int i = 0; i < count; ++i)
    if (size_read(diagnostics, choice_at(node, true, i), &op->sizes[op->size_count]))
      ++op->size_count;
}

// No checkpoint has such a size, so every call at it would fail.
static bool check_stored_sizes(Diagnostics *diagnostics, const Item *sizes, const Operation *op) {
  const Weights *weights = &op->b.weights;
  for (int i = 0; weights->format && i < op->size_count; ++i) {
    const Size size = op->sizes[i];
    const bool fits_n = size.n % weights_n_multiple(weights) == 0;
    if (fits_n && size.k % weights_k_multiple(weights) == 0)
      continue;
    diagnose_error(diagnostics, sizes->key->location,
                   "%s cannot store the weights of %s: %s must be a multiple of %d",
                   weights->format->name, size_format(diagnostics->arena, size), fits_n ? "K" : "N",
                   fits_n ? weights_k_multiple(weights) : weights_n_multiple(weights));
    return false;
  }
  return true;
}

static void count_kernels(Reader *reader, double count, Location location) {
  const bool was_within_limit = reader->kernel_count <= kMaxKernels;
  reader->kernel_count += count;
  if (reader->kernel_count > kMaxKernels && was_within_limit)
    diagnose_error(reader->diagnostics, location,
                   "this entry brings the config to %.0f kernels; the limit is %d",
                   reader->kernel_count, kMaxKernels);
}

// Leaves out an entry that could not be planned: one past the limit, or one that would take its
// `arch` from a top level that has an error.
static void add_entry(Reader *reader, Operation *op, const KernelEntry *entry) {
  count_kernels(reader, kernel_entry_points(entry), entry->location);
  const bool inherits_archs = entry->choices[KEY_ARCH].values == reader->archs.values;
  if (reader->kernel_count <= kMaxKernels && (reader->archs_valid || !inherits_archs))
    *ARENA_PUSH(reader->diagnostics->arena, op->entries, op->entry_count) = *entry;
}

static void read_kernels(Reader *reader, const Node *node, Operation *op) {
  const int count = node->kind == NODE_NULL ? 0 : choice_count(node, false);
  if (count == 0)
    diagnose_error(reader->diagnostics, node->location,
                   "`kernels` is empty; leave it out to get the default kernels");
  for (int i = 0; i < count; ++i) {
    KernelEntry entry;
    if (kernel_entry_read(reader->diagnostics, choice_at(node, false, i), reader->archs, &entry))
      add_entry(reader, op, &entry);
  }
}

// `fields` starts with the items of KERNEL_LIST_KEYS, and `location` is the operation's.
static void read_kernel_lists(Reader *reader, const Item **fields, Location location,
                              Operation *op) {
  if (fields[LIST_SIZES]) {
    op->size_count = 0;
    read_sizes(reader->diagnostics, fields[LIST_SIZES]->value, op);
  }
  if (fields[LIST_KERNELS]) {
    read_kernels(reader, fields[LIST_KERNELS]->value, op);
  } else {
    const KernelEntry entry = kernel_entry_default(reader->archs, location);
    add_entry(reader, op, &entry);
  }
  if (fields[LIST_TUNED] && reader->archs_valid && reader->kernel_count <= kMaxKernels) {
    tuned_read(reader->diagnostics, fields[LIST_TUNED]->value, reader->archs, &op->tuned);
    count_kernels(reader, op->tuned.count, fields[LIST_TUNED]->key->location);
  }
}

// The keys that say what it computes.
static bool read_computation(const Reader *reader, Diagnostics *diagnostics, const Item **fields,
                             Location location, Operation *op) {
  return operands_read(diagnostics, fields, location, op) &&
         epilogue_read(diagnostics, fields + OPERAND_FIELD_COUNT, location, reader->catalog,
                       reader->symbols, op) &&
         scales_add(diagnostics, location, reader->catalog, reader->symbols, op) &&
         routing_read(diagnostics, fields + OP_ROUTING, op);
}

// Reads the text that `backward` has made for one step. The user has not written it, so any error
// in it is reported at that key.
static bool read_derived(Reader *reader, const char *text, Location location, Operation *op) {
  Diagnostics own = {.arena = reader->diagnostics->arena, .path = ""};
  const Node name = {.kind = NODE_SCALAR, .text = op->name};
  const Node *root = yaml_tree_parse(text, strlen(text), &own);
  const Item *fields[OP_FIELD_COUNT];
  if (root && name_check_operation(&own, &name, reader->catalog, reader->symbols) &&
      read_fields(&own, root, "an operation", &kOperationKeys, fields) &&
      read_computation(reader, &own, fields, location, op) && fields[OP_LISTS + LIST_SIZES])
    read_sizes(&own, fields[OP_LISTS + LIST_SIZES]->value, op);
  const Diagnostic *error = diagnostics_first_error(&own);
  if (error)
    diagnose_error(reader->diagnostics, location, "`backward` cannot derive the operation `%s`: %s",
                   op->name, error->message);
  return !error;
}

// Appends the operations that are derived from the config's last one. `backward` is a flag, or has
// the sizes and the kernels of some of them.
static void read_backward(Reader *reader, const Item *item, Config *config) {
  Diagnostics *diagnostics = reader->diagnostics;
  Arena *arena = diagnostics->arena;
  Operation *op = &config->operations[config->operation_count - 1];
  const Item *steps[STEP_COUNT] = {0};
  bool wanted = true;
  const bool is_valid = item->value->kind == NODE_MAP
                            ? read_fields(diagnostics, item->value, "`backward`", &kStepKeys, steps)
                            : read_flag(diagnostics, item, &wanted);
  if (!is_valid || !wanted)
    return;
  const char *fault = backward_fault(arena, op);
  if (fault) {
    diagnose_advice(diagnostics, item->key->location,
                    arena_format(arena, "with `backward`, %s", fault), "backward: false");
    return;
  }
  op->gradients = gradients_derive(arena, op);
  for (Step step = 0; step < STEP_COUNT; ++step) {
    const char *text = backward_format_step(arena, op, step), *word = kStepKeys.words[step];
    if (!text && steps[step])
      diagnose_warning(
          diagnostics, steps[step]->key->location,
          arena_format(arena, "this operation needs no `%s`, so that key has no effect", word),
          NULL);
    if (!text)
      continue;
    Operation *derived = &config->operations[config->operation_count];
    *derived = (Operation){.name = arena_format(arena, "%s_%s", op->name, word),
                           .purpose = backward_describe_step(arena, op, step)};
    const Item *lists[LIST_FIELD_COUNT] = {0};
    if (!read_derived(reader, text, item->key->location, derived) ||
        (steps[step] &&
         !read_fields(diagnostics, steps[step]->value, "a step", &kKernelListKeys, lists)))
      return;
    derived->replaces = step == STEP_FORWARD ? op : NULL;
    read_kernel_lists(reader, lists, item->key->location, derived);
    op->step_distances[step] = (int)(derived - op);
    ++config->operation_count;
  }
}

// Appends it, and those that are derived from it, unless it has an error.
static void read_operation(Reader *reader, const Item *item, Config *config) {
  Diagnostics *diagnostics = reader->diagnostics;
  const bool named = name_check_operation(diagnostics, item->key, config->name, reader->symbols);
  Operation *op = &config->operations[config->operation_count];
  // It is still planned for the sake of further errors, under a name that is safe to print.
  *op = (Operation){
      .name = named ? item->key->text
                    : arena_format(diagnostics->arena, "unnamed%d", config->operation_count)};
  const Item *fields[OP_FIELD_COUNT];
  if (!read_fields(diagnostics, item->value, "an operation", &kOperationKeys, fields))
    return;
  read_kernel_lists(reader, fields + OP_LISTS, item->key->location, op);
  const bool ok = read_computation(reader, diagnostics, fields, item->key->location, op) &&
                  check_stored_sizes(diagnostics, fields[OP_LISTS + LIST_SIZES], op);
  if (named && operation_is_packed(op))
    name_check_packing(diagnostics, item->key, config->name, reader->symbols);
  config->operation_count += ok;
  if (ok && fields[OP_BACKWARD])
    read_backward(reader, fields[OP_BACKWARD], config);
}

static void read_operations(Reader *reader, const Node *node, Config *config) {
  Diagnostics *diagnostics = reader->diagnostics;
  if (node->kind != NODE_MAP || node->count == 0) {
    diagnose_error(diagnostics, node->location,
                   "`operations` must map at least one name to an operation; it is %s",
                   node->kind == NODE_MAP ? "empty" : node_describe(diagnostics->arena, node));
    return;
  }
  if (node->count > kMaxOperations) {
    diagnose_error(diagnostics, node->location, "there are %d operations; the limit is %d",
                   node->count, kMaxOperations);
    return;
  }
  config->operations = ARENA_ARRAY(diagnostics->arena, Operation, (1 + STEP_COUNT) * node->count);
  reader->symbols = name_symbols(diagnostics->arena, config->name);
  for (int i = 0; i < node->count; ++i)
    read_operation(reader, &node->items[i], config);
  json_decref(reader->symbols);
}

// A newer format may have keys that mean nothing here, so its version is the only error to give.
static bool read_version(Diagnostics *diagnostics, const Node *root) {
  for (int i = 0; i < root->count; ++i) {
    const Item *item = &root->items[i];
    long long version = 0;
    if (!item->key || !is_word(item->key, "version"))
      continue;
    if (!read_integer(diagnostics, item->value, "`version`", INT32_MAX, &version))
      return false;
    if (version != kConfigVersion) {
      diagnose_error(diagnostics, item->value->location,
                     "this config has version %lld; this tilegen reads version %d", version,
                     kConfigVersion);
      return false;
    }
  }
  return true;
}

// Drops the keys that start with `x-`, which are only there to hold anchors.
static Node without_extensions(Arena *arena, const Node *root) {
  Node rest = *root;
  rest.items = ARENA_ARRAY(arena, Item, root->count);
  rest.count = 0;
  for (int i = 0; i < root->count; ++i)
    if (!root->items[i].key || strncasecmp(root->items[i].key->text, "x-", 2) != 0)
      rest.items[rest.count++] = root->items[i];
  return rest;
}

Config config_parse(const char *bytes, size_t length, Diagnostics *diagnostics) {
  Arena *arena = diagnostics->arena;
  Config config = {.name = name_from_path(arena, diagnostics->path)};
  const Node *root = yaml_tree_parse(bytes, length, diagnostics);
  if (!root || !read_version(diagnostics, root))
    return config;
  const Node top = without_extensions(arena, root);
  const Item *fields[TOP_FIELD_COUNT];
  if (!read_fields(diagnostics, &top, "a config", &kTopKeys, fields))
    return config;

  if (fields[TOP_NAME] && name_check_catalog(diagnostics, fields[TOP_NAME]->value))
    config.name = fields[TOP_NAME]->value->text;
  name_warn_of_header(diagnostics, config.name,
                      fields[TOP_NAME] ? fields[TOP_NAME]->value->location : root->location);
  Reader reader = {.diagnostics = diagnostics,
                   .archs = choices_of_archs(arena, arch_bit(ARCH_SM90A)),
                   .archs_valid = true,
                   .catalog = config.name};
  if (fields[TOP_ARCH])
    reader.archs_valid =
        choices_read(diagnostics, fields[TOP_ARCH]->value, KEY_ARCH, &reader.archs);
  config.archs = reader.archs;
  config.names_arch = fields[TOP_ARCH] != NULL;
  if (fields[TOP_OPERATIONS])
    read_operations(&reader, fields[TOP_OPERATIONS]->value, &config);
  else
    diagnose_error(diagnostics, root->location, "a config needs `operations`");
  return config;
}
