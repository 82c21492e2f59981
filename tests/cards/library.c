// Compiles a config with libtilegen, and prints the diagnostics and the kernel that its operation
// `op` selects.
//
// usage: library CONFIG_TEXT
#include <stdio.h>
#include <tilegen.h>

int main(int argc, char **argv) {
  static _Alignas(256) char operands[256];
  const tilegen_options options = {.size = sizeof options, .cache_directory = ""};
  tilegen_catalog *catalog = NULL;
  tilegen_args g;
  tilegen_compile(argc > 1 ? argv[1] : NULL, &options, &catalog);
  fputs(tilegen_diagnostics(catalog), stdout);
  int status = tilegen_init(&g, sizeof g, catalog, "op", 512, 4096, 4096);
  g.a = g.b = operands;
  g.d = (void *)((uintptr_t)1 << 60); // NOLINT(performance-no-int-to-ptr): it is never read
  if (status == TILEGEN_OK)
    status = tilegen_call(&g, NULL);
  puts(status == TILEGEN_OK ? tilegen_select(&g) : tilegen_strerror(catalog, status));
  tilegen_destroy(catalog);
  return status != TILEGEN_OK;
}
