// Users' names become C symbols and file names, so only those that are safe as both are accepted.
#ifndef CONFIG_NAMES_H
#define CONFIG_NAMES_H

#include <jansson.h>

#include "config/yaml_tree.h"

enum { kMaxNameBytes = 64 };

// Each name_check function reports what it refuses, and then returns false.
bool name_check_catalog(Diagnostics *diagnostics, const Node *node);
// `symbols` is a set that gathers the catalog's public names. Start it with name_symbols().
bool name_check_operation(Diagnostics *diagnostics, const Node *node, const char *catalog,
                          json_t *symbols);
// For the further symbols of an operation whose weights are packed.
bool name_check_packing(Diagnostics *diagnostics, const Node *node, const char *catalog,
                        json_t *symbols);
// For an epilogue's input or output, whose name becomes part of fields and statuses.
bool name_check_tensor(Diagnostics *diagnostics, const Node *node, const char *catalog,
                       json_t *symbols);
json_t *name_symbols(Arena *arena, const char *catalog);

// The fields of a named tensor (pointer, leading dimension, stride) have these before its name.
extern const char *const kTensorFieldPrefixes[3];
// The message for a bad value in one of those fields.
const char *name_tensor_field_fault(Arena *arena, const char *name, int field);

// For a catalog name that is legal, but is also that of a system header.
void name_warn_of_header(Diagnostics *diagnostics, const char *name, Location location);

// The stem of a config's path, made an identifier that name_check_catalog would accept.
const char *name_from_path(Arena *arena, const char *path);

#endif
