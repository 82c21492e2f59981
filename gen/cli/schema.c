#include "config/schema.h"
#include "cli/command.h"
#include "emit/manifest.h"

ExitStatus command_schema(Runner *runner, const Options *options) {
  (void)options;
  json_t *schema = schema_describe(runner->arena);
  manifest_write(schema, stdout);
  json_decref(schema);
  return EXIT_OK;
}
