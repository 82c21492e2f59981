// The program's commands. Only these and main.c print; the rest of gen/ returns its errors.
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "cli/machine.h"

typedef enum { EXIT_OK, EXIT_FAILED, EXIT_USAGE, EXIT_MISSING } ExitStatus;

// The options of `map`, each as it was typed, or null.
typedef struct {
  const char *shape, *threads, *vector, *warp, *source, *source_warp;
  bool masked;
} MapOptions;

typedef struct {
  const char *subject; // the config's path, or a thread map's name
  char *const *others; // the paths of any further configs
  int other_count;
  const char *output, *template_directory, *svg_path, *budget, *shard;
  Machine *machine; // searched by whoever first needs it
  MapOptions map;
  Size *sizes;
  int size_count;
  long long routing_seed;
  bool json, cpu, all, quick, list, skipped, python;
} Options;

ExitStatus command_map(Runner *runner, const Options *options);
ExitStatus command_schema(Runner *runner, const Options *options);
// Each of the others gets a catalog that planned without errors.
ExitStatus command_generate(Runner *runner, const Options *options);
ExitStatus command_check(Runner *runner, const Options *options);
ExitStatus command_explain(Runner *runner, const Options *options);
ExitStatus command_verify(Runner *runner, const Options *options);
ExitStatus command_bench(Runner *runner, const Options *options);
ExitStatus command_tune(Runner *runner, const Options *options);
ExitStatus command_merge(Runner *runner, const Options *options);

// Plans a config for the machine, and prints what is wrong with it. With `takes_card`, a config
// without `arch` has that of the machine's first card.
bool command_load(Arena *arena, const char *path, Machine *machine, bool takes_card,
                  Catalog *catalog);
// Such as "3 illegal sweep points skipped".
const char *command_count_skipped(const Runner *runner);
// Both warn if the catalog has no kernels of a card's own architecture.
void command_warn_of_card(const Runner *runner, const LauncherDevice *card);
void command_warn_of_machine(const Runner *runner, Machine *machine);
// Prints the runner's error, and returns the status that goes with it.
ExitStatus command_fail(const Runner *runner);
ExitStatus command_usage_error(const char *format, ...) PRINTF_LIKE(1, 2);
// Prints the reason if it fails.
bool command_write_picture(Arena *arena, const char *path, const char *svg);
// Prints progress, such as "compiled 3 of 8 files".
void command_show_count(const char *verb, int done, int total, const char *noun);
void command_show_progress(int done, int total);
static inline const char *plural(int count) { return count == 1 ? "" : "s"; }

#endif
