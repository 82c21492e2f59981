#include "config/schema.h"
#include "cli/command.h"
#include "emit/manifest.h"

ExitStatus command_schema(Run *run, const Options *options) {
  (void)options;
  json_t *schema = schema_describe(run->arena);
  manifest_write(schema, stdout);
  json_decref(schema);
  return EXIT_OK;
}
