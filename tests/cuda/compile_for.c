// Compiles a config with libtilegen for a card that need not be there.
//
// usage: compile_for COMPUTE_CAPABILITY CACHE_FOLDER CONFIG_TEXT
#include <stdio.h>
#include <stdlib.h>
#include <tilegen.h>

int main(int argc, char **argv) {
  if (argc != 4)
    return 2;
  const tilegen_options options = {.size = sizeof options,
                                   .compute_capability = (int)strtol(argv[1], NULL, 10),
                                   .cache_directory = argv[2]};
  tilegen_catalog *catalog = NULL;
  const int status = tilegen_compile(argv[3], &options, &catalog);
  fputs(tilegen_diagnostics(catalog), stdout);
  tilegen_destroy(catalog);
  return status != TILEGEN_OK;
}
