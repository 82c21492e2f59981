// A JSON Schema of the config, for editors, from the same tables that the reader uses.
#ifndef CONFIG_SCHEMA_H
#define CONFIG_SCHEMA_H

#include <jansson.h>

#include "base/arena.h"

json_t *schema_describe(Arena *arena);

#endif
