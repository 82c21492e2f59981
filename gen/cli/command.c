#include "cli/command.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/replace.h"
#include "config/load.h"
#include "plan/cards.h"
#include "plan/standing.h"

ExitStatus command_usage_error(const char *format, ...) {
  va_list values;
  va_start(values, format);
  fputs("tilegen: ", stderr);
  vfprintf(stderr, format, values);
  fputs("\nRun `tilegen --help` for usage.\n", stderr);
  va_end(values);
  return EXIT_USAGE;
}

// Whether a path names a pipe or a terminal, as /dev/stdout may. Neither can be replaced.
static bool is_stream(const char *path) {
  struct stat file;
  return stat(path, &file) == 0 && (S_ISFIFO(file.st_mode) || S_ISCHR(file.st_mode));
}

bool command_write_picture(Arena *arena, const char *path, const char *svg) {
  const char *error = NULL;
  bool ok = false;
  if (is_stream(path)) {
    ok = file_write(path, svg);
  } else {
    const char *destination = replace_destination(arena, path, &error);
    ok = destination && replace_file(arena, destination, svg, strlen(svg));
  }
  if (error)
    fprintf(stderr, "tilegen: %s\n", error);
  else if (!ok)
    fprintf(stderr, "tilegen: cannot write %s: %s\n", path, strerror(errno));
  return ok;
}

ExitStatus command_fail(const Runner *runner) {
  fprintf(stderr, "tilegen: %s\n", runner->error);
  return runner->missing ? EXIT_MISSING : EXIT_FAILED;
}

// On a terminal this overwrites one line. In a log it prints a line after each quarter of the work.
void command_show_count(const char *verb, int done, int total, const char *noun) {
  enum { kLogLines = 4 };
  if (isatty(STDERR_FILENO))
    fprintf(stderr, "\r%s %d of %d %s%s", verb, done, total, noun, done == total ? "\n" : "");
  else if (kLogLines * done / total != kLogLines * (done - 1) / total)
    fprintf(stderr, "%s %d of %d %s\n", verb, done, total, noun);
}

void command_show_progress(int done, int total) {
  command_show_count("compiled", done, total, "files");
}

static void apply_cards(Arena *arena, const char *path, Machine *machine, bool takes_card,
                        Config *config) {
  const bool says_native = cards_are_asked_for(config);
  if (!says_native && (!takes_card || config->names_arch))
    return;
  machine_search(machine);
  if (says_native && !machine_archs(machine))
    fprintf(stderr, "%s: note: this machine has no GPU%s, so `arch: native` means `all`\n", path,
            machine->count > 0 ? " from sm_70 on" : "");
  cards_apply_to_native(arena, config, machine_archs(machine));
  if (takes_card && machine->count > 0)
    cards_apply_to_default(arena, config, arch_serving(machine->cards[0].compute_capability));
}

bool command_load(Arena *arena, const char *path, Machine *machine, bool takes_card,
                  Catalog *catalog) {
  Diagnostics diagnostics = {.arena = arena, .path = path};
  Config config = config_load(&diagnostics);
  apply_cards(arena, path, machine, takes_card, &config);
  *catalog = catalog_plan(config, &diagnostics);
  diagnostics_write(&diagnostics, stderr);
  return diagnostics.error_count == 0;
}

const char *command_count_skipped(const Runner *runner) {
  const Catalog *catalog = runner->catalog;
  bool only_sweeps = true;
  for (int i = 0; i < catalog->skipped_count; ++i)
    only_sweeps &= catalog->skipped[i].in_sweep;
  return arena_format(runner->arena, "%d illegal %s%s skipped", catalog->skipped_count,
                      only_sweeps ? "sweep point" : "kernel", plural(catalog->skipped_count));
}

void command_warn_of_card(const Runner *runner, const LauncherDevice *card) {
  const char *complaint = standing_complaint(runner->arena, runner->catalog, card);
  if (complaint)
    fprintf(stderr, "tilegen: warning: %s\n", complaint);
}

void command_warn_of_machine(const Runner *runner, Machine *machine) {
  machine_search(machine);
  ArchSet seen = 0;
  for (int i = 0; i < machine->count; ++i) {
    const ArchSet arch = arch_serving(machine->cards[i].compute_capability);
    if (arch & ~seen)
      command_warn_of_card(runner, &machine->cards[i]);
    seen |= arch;
  }
}
